--- Reads and writes TIFF. libtiff gives the samples as they are stored, and this gives them their meaning.

local core = require "lunacl.core"
local create = require "lunacl.array.create"
local dtypes = require "lunacl.base.dtypes"
local join = require "lunacl.array.join"
local operands = require "lunacl.array.operands"
local picture = require "lunacl.image.picture"
local shapes = require "lunacl.base.shapes"
local transfer = require "lunacl.runtime.transfer"
local views = require "lunacl.array.views"

local op = core.operations
local tiff = {}

-- These numbers are from the TIFF 6.0 specification.
local WHITE_IS_ZERO, BLACK_IS_ZERO, RGB, PALETTE, CMYK, YCBCR = 0, 1, 2, 3, 5, 6
local UNCOMPRESSED, OLD_JPEG, JPEG, DEFLATE = 1, 6, 7, 8
local STRAIGHT_ALPHA, INTERLEAVED, CMYK_INKS = 2, 1, 1
local KINDS = { "uint", "int", "float", "uint", nil, "complex" }
local FORMATS = { bool = 1, unsigned = 1, signed = 2, float = 3 }
local OTHER_COLOURS = {
  [4] = "a transparency mask",
  [YCBCR] = "YCbCr colours outside JPEG",
  [8] = "CIE Lab colours",
  [9] = "ICC Lab colours",
  [10] = "ITU Lab colours",
  [32803] = "a camera's raw samples",
  [34892] = "a camera's raw samples",
}

--- A tile may be larger than its picture, but not by more than this.
local SPARE_BLOCK_BYTES = 1 << 28

--- A classic file's offsets have 32 bits. This leaves room for the tags, and for data that deflate enlarges.
local LARGEST_CLASSIC, PAGE_OVERHEAD = 4e9, 1024

--- A page's tags, as src/tiff/pages.c names them, and what it loads as.
---@class lunacl.TiffPage: lunacl.PictureHeader
---@field stored string the dtype of its samples
---@field samples integer those of each pixel in the file
---@field [string] any

--- Names what is special about a page that cannot be read.
---@param page table
---@return string?
local function obstacle(page)
  local kind, bits, colours = KINDS[page.format], page.bits, page.photometric or BLACK_IS_ZERO
  local is_packed = kind == "uint" and bits <= 16
  if not (is_packed or kind and core.is_dtype(kind .. bits) and dtypes.facts(kind .. bits).is_scalar) or bits == 0 then
    return ("samples of %d bits in format %d"):format(bits, page.format)
  end
  if page.depth > 1 then return "a depth within one page" end
  if page.compression == OLD_JPEG then return "the old kind of JPEG compression" end
  if not page.has_decoder then return ("compression %d"):format(page.compression) end
  if colours == YCBCR and page.compression == JPEG and page.planes == INTERLEAVED then return nil end
  if colours == PALETTE and not (is_packed and page.red and page.channels == 1) then return "that kind of palette" end
  local has_four_inks = (page.inks or CMYK_INKS) == CMYK_INKS and page.channels == 4
  if colours == CMYK and not (is_packed and has_four_inks and bits % 8 == 0) then return "inks other than CMYK" end
  if colours > PALETTE and colours ~= CMYK then return OTHER_COLOURS[colours] or ("colour space %d"):format(colours) end
  return nil
end

--- Adds to a page's tags what it loads as.
---@param page table
---@return lunacl.TiffPage?
---@return string? problem
function tiff.interpret(page)
  local special = obstacle(page)
  if special then return nil, ("a TIFF with %s is not supported"):format(special) end
  local kind, colours = KINDS[page.format], page.photometric
  page.samples, page.stored =
    page.channels, kind .. (page.bits < 8 and 8 or page.bits < 16 and page.bits > 8 and 16 or page.bits)
  page.dtype = colours == PALETTE and "uint8" or page.bits == 1 and "bool" or page.stored
  page.channels = (colours == PALETTE or colours == CMYK) and 3 or page.samples
  page.orientation = page.orientation or 1
  local bytes = page.width * 1.0 * page.height * page.samples * dtypes.facts(page.stored).size
  if bytes == 0 or page.block_size > bytes + SPARE_BLOCK_BYTES then return nil, "damaged TIFF: its sizes are absurd" end
  return page
end

--- Reads the tags of the first pages, and gives them as a list.
---@param file table
---@param most number how many
---@return table[]?
---@return string? problem
function tiff.list(file, most)
  local pages = { file:tags() }
  while #pages < most do
    local has_next, problem = file:next_page()
    if has_next == nil then return nil, ("damaged TIFF: page %d: %s"):format(#pages + 1, problem) end
    if not has_next then break end
    -- Only the first page's profile and description are used.
    pages[#pages + 1] = file:tags()
    pages[#pages].icc, pages[#pages].description = nil, nil
  end
  -- tifffile marks a mask as white where it is 0, though it stores and reads its bits as they are.
  for _, page in ipairs((pages[1].description or ""):find '^{"shape":' and pages or {}) do
    if page.bits == 1 and page.photometric == WHITE_IS_ZERO then page.photometric = BLACK_IS_ZERO end
  end
  -- Past 4 GB, ImageJ gives only the first page its tags.
  local images = most > #pages and tonumber((pages[1].description or ""):match "^ImageJ=.-\nimages=(%d+)" or "")
  if images and images > 1 and #pages == 1 then
    return nil, ("an ImageJ stack of %.0f images with only one page is not supported"):format(images)
  end
  if most > #pages and (pages[1].description or ""):find '^{.*"truncated": true' then
    return nil, "a stack whose frames have no pages (tifffile's `truncate`) is not supported"
  end
  return pages
end

--- Looks the samples up in a palette, whose entries have 16 bits.
---@param a lunacl.Array with one channel
---@param page lunacl.TiffPage
---@return lunacl.Array
local function through_palette(a, page)
  local levels = create.frombytes(
    page.red .. page.green .. page.blue,
    { dtype = "uint16", queue = a.queue },
    { 3, 1 << page.bits }
  )
  -- Some writers give them only 8.
  local colours = views.transpose(core.cast(levels >> (levels:max() > 255 and 8 or 0), "uint8")):copy()
  return core.gather(colours, 1, core.cast(a, "int64"), { page.height, page.width, 3 })
end

--- Turns stored samples into grey or RGB, with straight alpha.
---@param a lunacl.Array of shape {height, width, samples}
---@param page lunacl.TiffPage
---@return lunacl.Array
local function to_colours(a, page)
  local facts, count = dtypes.facts(a.dtype), page.samples
  local white = facts.category == "unsigned" and -1 >> 64 - page.bits or nil
  if page.photometric == PALETTE then return through_palette(a, page) end
  if page.photometric == CMYK then
    local light = core.cast(white - a, "float32")
    return picture.round_to(views.stretch(light, 3, 0, 3) * views.stretch(light, 3, 3, 1) / white, a.dtype)
  end
  local places = core.positions(a.queue, count)
  if page.photometric == WHITE_IS_ZERO and white then a = op.where(op.eq(places, 0), a ~ white, a) end
  if page.premultiplied_by and page.colour_samples > 0 and (white or facts.is_float) then
    local values = core.cast(a, operands.float_for(a))
    local alpha = views.stretch(values, 3, page.premultiplied_by, 1) / (white and 2.0 ^ page.bits - 1 or 1)
    local straight = op.where(op.gt(alpha, 0) & op.lt(places, page.colour_samples), values / alpha, values)
    a = picture.round_to(white and op.minimum(straight, 2.0 ^ page.bits - 1) or straight, a.dtype)
  end
  -- As in a PNG, a few levels of grey are spread over a whole byte.
  if page.bits > 1 and page.bits < 8 then return picture.round_to(a * (255 / white), "uint8") end
  return operands.cast(a, page.dtype)
end

--- Decodes a page.
---@param file table
---@param page lunacl.TiffPage
---@param size integer of the file
---@param queue lunacl.Queue
---@return lunacl.Array? pixels of shape {height, width, channels}
---@return string? problem
function tiff.read(file, page, size, queue)
  local shape = { page.height, page.width, page.samples }
  if page.compression == UNCOMPRESSED and shapes.size(shape) * (page.bits / 8) > size then
    return nil, "damaged TIFF: it is cut short"
  end
  local host <close> = core.host(page.stored, shapes.size(shape))
  local is_read, problem = file:read_page(page.offset, host)
  if not is_read then return nil, "damaged TIFF: " .. problem end
  local samples = core.empty(queue, shape, page.stored)
  transfer.write(samples.buffer, host)
  return to_colours(samples, page)
end

--- Packs each row's bits into bytes, from the highest bit.
---@param mask lunacl.Array one page
---@return lunacl.Array
local function packed(mask)
  local rows = views.reshape(mask, { #mask, -1 })
  local bits = views.reshape(join.pad(core.cast(rows, "uint8"), { 0, { 0, -rows.shape[2] % 8 } }), { #mask, -1, 8 })
  return (bits << core.cast(7 - core.positions(mask.queue, 8), "uint8")):sum { axis = 3, dtype = "uint8" }
end

--- Gives the bytes of a file.
---@param pages lunacl.Array of shape {pages, height, width, channels}
---@param opts {icc: string?, compress: boolean?}
---@return lunacl.Host?
---@return string? problem
function tiff.encode(pages, opts)
  local facts, count, height, width, channels = dtypes.facts(pages.dtype), table.unpack(pages.shape)
  local is_colour = channels == 3 or channels == 4
  local has_alpha, extras = channels == 2 or channels == 4, channels - (is_colour and 3 or 1)
  local tags = {
    width = width,
    height = height,
    channels = channels,
    bits = pages.dtype == "bool" and 1 or 8 * facts.size,
    format = FORMATS[facts.category],
    photometric = is_colour and RGB or BLACK_IS_ZERO,
    compression = opts.compress and DEFLATE or UNCOMPRESSED,
    planes = INTERLEAVED,
    extras = string.pack("=I2", has_alpha and STRAIGHT_ALPHA or 0):rep(extras),
    icc = opts.icc,
  }
  local overhead = count * (PAGE_OVERHEAD + #tags.extras * 4 + #(opts.icc or ""))
  local file <close>, problem = core.write_tiff(pages.size * facts.size + overhead > LARGEST_CLASSIC)
  if not file then return nil, problem end
  for place = 1, count do
    local page <close> = pages:eval()[place]
    local host <close> = core.tohost(page.dtype == "bool" and packed(page) or page, true)
    local is_written, failure = file:write_page(tags, host)
    if not is_written then return nil, failure end
  end
  return file:finish()
end

return tiff

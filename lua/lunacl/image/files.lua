--- Loads, saves, decodes and encodes pictures as PNG, JPEG and TIFF.

local channels = require "lunacl.image.channels"
local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local disk = require "lunacl.base.files"
local dtypes = require "lunacl.base.dtypes"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local parts = require "lunacl.base.parts"
local picture = require "lunacl.image.picture"
local readers = require "lunacl.image.readers"
local shapes = require "lunacl.base.shapes"
local tiff = require "lunacl.image.tiff"
local views = require "lunacl.array.views"

local check, fail = options.check, options.fail
local files = {}

local MAX_PIXELS, MOST_TIFF_CHANNELS = 1 << 30, 65535
local DEFAULT_QUALITY = 90

local READ_OPTIONS =
  { channels = "positive", max_pixels = "positive", page = "positive", pages = "boolean", queue = "queue" }
local WRITE_OPTIONS = { quality = "positive", pages = "boolean", icc = "string", compress = "boolean" }

--- The format of each extension.
local FORMATS = { png = "png", jpeg = "jpeg", jpg = "jpeg", tif = "tiff", tiff = "tiff" }

--- How to undo each EXIF orientation: first transpose, then flip the listed axes.
---@type table<integer, {transpose: boolean?, flip: integer[]?}>
local CORRECTIONS = {
  [2] = { flip = { 2 } },
  [3] = { flip = { 1, 2 } },
  [4] = { flip = { 1 } },
  [5] = { transpose = true },
  [6] = { transpose = true, flip = { 2 } },
  [7] = { transpose = true, flip = { 1, 2 } },
  [8] = { transpose = true, flip = { 1 } },
}

---@param a lunacl.Array with three axes
---@param orientation integer
---@return lunacl.Array
local function upright(a, orientation)
  local correction = CORRECTIONS[orientation]
  if not correction then return a:eval() end
  if correction.transpose then a = views.transpose(a, { 2, 1, 3 }) end
  if correction.flip then a = views.flip(a, correction.flip) end
  return a:copy()
end

---@param header lunacl.PictureHeader
---@return integer height
---@return integer width
local function upright_sizes(header)
  if (CORRECTIONS[header.orientation] or {}).transpose then return header.width, header.height end
  return header.height, header.width
end

---@param header lunacl.PictureHeader
---@return string
local function describe(header)
  local height, width = upright_sizes(header)
  return ("%s of %s"):format(shapes.describe { height, width, header.channels }, header.dtype)
end

--- Reads the headers of the pages that are asked for, so that a huge picture is refused before it is allocated.
---@param reader lunacl.PictureReader
---@param opts table
---@return lunacl.PictureHeader[]?
---@return string? problem
local function read_headers(reader, opts)
  local first, headers = opts.page or 1, {}
  local count, problem = reader.count(opts.pages and math.huge or first)
  if not count then return nil, problem end
  if count < first then return nil, ("it has no page %d, but only %d"):format(first, count) end
  for page = first, count do
    local header, cause = reader.header(page)
    if not header then return nil, cause end
    table.insert(headers, header)
    if describe(header) ~= describe(headers[1]) then
      return nil,
        ("page %d is %s, and page 1 is %s; load each by itself"):format(page, describe(header), describe(headers[1]))
    end
  end
  local header, most = headers[1], opts.max_pixels or MAX_PIXELS
  -- Each four channels count as a pixel.
  if header.width * 1.0 * header.height * #headers * math.max(header.channels / 4, 1) > most then
    local more = (header.channels > 4 and (" of %d channels"):format(header.channels) or "")
      .. (#headers > 1 and (" on %d pages"):format(#headers) or "")
    local message = "%d by %d pixels%s is more than the limit of %d (max_pixels raises it)"
    return nil, message:format(header.width, header.height, more, most)
  end
  if opts.channels and header.channels > 4 then
    return nil, ("its %d channels cannot be converted to %d"):format(header.channels, opts.channels)
  end
  return headers
end

--- Gives the function that loads what the options ask for.
---@param caller string
---@param given any
---@return fun(reader: lunacl.PictureReader): lunacl.Array?, string?
local function loader_for(caller, given)
  local opts = options.read(caller, given, READ_OPTIONS)
  if opts.channels and opts.channels > 4 then
    fail("%s: channels must be from 1 to 4, got %d", caller, opts.channels)
  end
  if opts.page and opts.pages then fail("%s: give page or pages, but not both", caller) end
  return function(reader)
    local headers, problem = read_headers(reader, opts)
    local queue, stack = opts.queue or device.current(), nil
    for place, header in ipairs(headers or {}) do
      local pixels <close>, cause = reader.pixels(opts.page or place, queue)
      if not pixels then return nil, opts.pages and ("page %d: %s"):format(place, cause) or cause end
      local turned <close> = upright(pixels, header.orientation)
      local page = header.channels == 1 and views.squeeze(turned, 3) or core.on_queue(turned, queue)
      if opts.channels then page = channels.convert(page, opts.channels) end
      if not opts.pages then return page end
      stack = stack or core.empty(queue, shapes.joined({ #headers }, page.shape), page.dtype)
      stack[place] = page
      page:release()
    end
    return stack, problem
  end
end

--- Decodes the bytes of a PNG, JPEG or TIFF file, and turns the picture upright. On failure, returns nil and the cause.
---@param bytes string
---@param given? lunacl.LoadOptions
---@return lunacl.Array?
---@return string? problem
function files.decode(bytes, given)
  return readers.of_bytes(check("decode", "the data", bytes, "string"), loader_for("decode", given))
end

--- Loads a PNG, JPEG or TIFF file, and turns the picture upright. On failure, returns nil and a message.
---@param path string
---@param given? lunacl.LoadOptions
---@return lunacl.Array?
---@return string? problem
function files.load(path, given)
  local loader = loader_for("load", given)
  return readers.of_file(check("load", "the path", path, "string"), loader)
end

--- Describes a file's first page as `load` would give it, without decoding the pixels. On failure, returns nil
--- and a message.
---@param path string
---@return lunacl.PictureInfo?
---@return string? problem
function files.info(path)
  return readers.of_file(check("info", "the path", path, "string"), function(reader)
    local count, problem = reader.count(math.huge)
    if not count then return nil, problem end
    local header, cause = reader.header(1)
    if not header then return nil, cause end
    local info =
      { format = reader.format, channels = header.channels, dtype = header.dtype, pages = count, icc = header.icc }
    info.height, info.width = upright_sizes(header)
    return core.printable(info)
  end)
end

--- Converts a picture to 8-bit samples, or keeps 16-bit ones if the format can store them.
---@param caller string
---@param a lunacl.Array
---@param format string
---@return lunacl.Array
local function samples_of(caller, a, format)
  if a.dtype == "uint8" or a.dtype == "uint16" and format == "png" then return a end
  if a.dtype == "uint16" then return picture.round_to(a / 257, "uint8") end
  if dtypes.facts(a.dtype).is_integer then
    fail(
      "%s: a picture is uint8, uint16, bool, or floats from 0 to 1, got %s; convert it with :astype, or use TIFF",
      caller,
      a.dtype
    )
  end
  return picture.round_to(operands.cast(a, dtypes.facts(a.dtype).computed) * 255.0, "uint8")
end

---@param caller string
---@param a lunacl.Array
---@param format string
---@param given any
---@return string|lunacl.Host?
---@return string? problem
local function encode(caller, a, format, given)
  local opts = options.read(caller, given, WRITE_OPTIONS)
  local sizes, count = picture.measure(caller, a, opts.pages and 3 or 2)
  local height, width = sizes[#sizes - 1], sizes[#sizes]
  if (opts.quality or 0) > 100 then fail("%s: quality must be from 1 to 100, got %d", caller, opts.quality) end
  if opts.icc == "" then fail("%s: icc is the bytes of a profile, got an empty string", caller) end
  if count > (format == "tiff" and MOST_TIFF_CHANNELS or 4) then
    fail("%s: a picture has 1 to %d channels, got %d", caller, format == "tiff" and MOST_TIFF_CHANNELS or 4, count)
  end
  if format ~= "tiff" and (opts.pages and #a > 1 or opts.compress ~= nil) then
    fail("%s: only TIFF has %s", caller, opts.pages and "several pages" or "the option compress")
  end
  if format == "jpeg" and count % 2 == 0 then
    fail("%s: JPEG has no alpha channel; use PNG, or leave it out", caller)
  end
  local missing = parts.problem(format == "tiff" and "tiff" or "codec")
  if missing then return nil, missing end
  if format == "tiff" then return tiff.encode(views.reshape(a, { -1, height, width, count }), opts) end
  local samples = samples_of(caller, a, format)
  return require("lunacl.codec").encode(format, {
    height = height,
    width = width,
    channels = count,
    sample_size = dtypes.facts(samples.dtype).size,
    pixels = samples:tobytes(),
    icc = opts.icc,
  }, opts.quality or DEFAULT_QUALITY)
end

--- Encodes a picture as the bytes of a file.
---@param a lunacl.Array
---@param format "png"|"jpeg"|"jpg"|"tiff"|"tif"
---@param given? lunacl.SaveOptions
---@return string
function files.encode(a, format, given)
  local name =
    check("encode", "format", check("encode", "the format", format, "string"):lower(), options.sorted_keys(FORMATS))
  local bytes, problem = encode("encode", a, FORMATS[name], given)
  if not bytes then return fail("encode: %s", problem) end
  return type(bytes) == "string" and bytes or bytes:tobytes()
end

--- Writes the format that the extension names. A failure leaves any existing file intact.
---@param path string
---@param a lunacl.Array
---@param given? lunacl.SaveOptions
---@return true?
---@return string? problem
function files.save(path, a, given)
  local format = FORMATS[check("save", "the path", path, "string"):lower():match "%.(%a+)$"]
  if not format then return nil, path .. ": the name must end in .png, .jpg, .jpeg, .tif or .tiff" end
  local bytes, problem = encode("save", check("save", "the second argument", a, "array"), format, given)
  if not bytes then return nil, ("%s: %s"):format(path, problem) end
  return disk.write(path, bytes)
end

return files

--- Loads, saves, decodes and encodes pictures as PNG and JPEG.

local channels = require "lunacl.image.channels"
local create = require "lunacl.array.create"
local disk = require "lunacl.base.files"
local dtypes = require "lunacl.base.dtypes"
local exif = require "lunacl.image.exif"
local formats = require "lunacl.image.formats"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local picture = require "lunacl.image.picture"
local views = require "lunacl.array.views"

local check, fail = options.check, options.fail
local files = {}

local MAX_PIXELS = 1 << 30
local MAX_FILE_BYTES = 1 << 33
local DEFAULT_QUALITY = 90

local READ_OPTIONS = { channels = "positive", max_pixels = "positive", queue = "queue" }

--- A file format that can be read and written.
---@class lunacl.FileFormat
---@field codec string its name in src/codec/module.c
---@field has_alpha boolean
---@field has_16_bits boolean

local PNG = { codec = "png", has_alpha = true, has_16_bits = true }
local JPEG = { codec = "jpeg", has_alpha = false, has_16_bits = false }

--- The keys are file extensions, and the names that `formats.identify` returns, in lower case.
---@type table<string, lunacl.FileFormat>
local FORMATS = { png = PNG, jpeg = JPEG, jpg = JPEG }
local UNSUPPORTED = "%s is not supported; convert the picture to a standard PNG or an 8-bit JPEG"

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

---@return table
local function codec()
  local found, module = pcall(require, "lunacl.codec")
  if not found then
    fail("image files need the lunacl.codec module, built with libpng and libjpeg: %s", module:match "[^\n]*\n?[^\n]*")
  end
  return module
end

---@param a lunacl.Array
---@param orientation integer
---@return lunacl.Array
local function upright(a, orientation)
  local correction = CORRECTIONS[orientation]
  if not correction then return a end
  if correction.transpose then a = views.transpose(a, a.ndim == 3 and { 2, 1, 3 } or { 2, 1 }) end
  if correction.flip then a = views.flip(a, correction.flip) end
  return a:copy()
end

---@param caller string
---@param given any
---@return table
local function read_options(caller, given)
  local opts = options.read(caller, given, READ_OPTIONS)
  if opts.channels and opts.channels > 4 then
    fail("%s: channels must be from 1 to 4, got %d", caller, opts.channels)
  end
  return opts
end

---@param bytes string
---@param opts table
---@return lunacl.Array?
---@return string? problem
local function decode(bytes, opts)
  local name = formats.identify(bytes)
  if not name then return nil, #bytes == 0 and "it is empty" or "not a PNG or JPEG picture" end
  local format = FORMATS[name:lower()]
  if not format then return nil, UNSUPPORTED:format(name) end
  -- Decode only the header first, so that a huge picture is refused before its pixels are allocated.
  local decoded, problem, is_unsupported = codec().decode(format.codec, bytes, true)
  if decoded then
    local most = opts.max_pixels or MAX_PIXELS
    if decoded.width * decoded.height > most then
      local message = "%d by %d pixels is more than the limit of %d (max_pixels raises it)"
      return nil, message:format(decoded.width, decoded.height, most)
    end
    decoded, problem, is_unsupported = codec().decode(format.codec, bytes)
  end
  if is_unsupported then return nil, UNSUPPORTED:format(problem) end
  if not decoded then return nil, ("damaged %s: %s"):format(name, problem) end
  local shape = { decoded.height, decoded.width, decoded.channels > 1 and decoded.channels or nil }
  local a = create.frombytes(decoded.pixels, { dtype = "uint" .. 8 * decoded.sample_size, queue = opts.queue }, shape)
  return channels.convert(upright(a, exif.orientation(decoded)), opts.channels or decoded.channels)
end

--- Decodes the bytes of a PNG or JPEG file, and turns the picture upright. On failure, returns nil and the cause.
---@param bytes string
---@param given? lunacl.LoadOptions
---@return lunacl.Array?
---@return string? problem
function files.decode(bytes, given)
  return decode(check("decode", "the data", bytes, "string"), read_options("decode", given))
end

--- Loads a PNG or JPEG file, and turns the picture upright. On failure, returns nil and a message.
---@param path string
---@param given? lunacl.LoadOptions
---@return lunacl.Array?
---@return string? problem
function files.load(path, given)
  local opts = read_options("load", given)
  local bytes, problem = disk.read(check("load", "the path", path, "string"), MAX_FILE_BYTES)
  if not bytes then return nil, problem end
  local a, cause = decode(bytes, opts)
  if not a then return nil, ("%s: %s"):format(path, cause) end
  return a
end

--- Converts a picture to 8-bit samples, or keeps 16-bit ones if the format can store them.
---@param caller string
---@param a lunacl.Array
---@param format lunacl.FileFormat
---@return lunacl.Array
local function samples_of(caller, a, format)
  if a.dtype == "uint8" or a.dtype == "uint16" and format.has_16_bits then return a end
  if a.dtype == "uint16" then return picture.round_to(a / 257, "uint8") end
  if dtypes.facts(a.dtype).is_integer then
    fail(
      "%s: a picture is uint8, uint16, bool, or floats from 0 to 1, got %s; convert it with :astype",
      caller,
      a.dtype
    )
  end
  return picture.round_to(operands.cast(a, dtypes.facts(a.dtype).computed) * 255.0, "uint8")
end

---@param caller string
---@param a lunacl.Array
---@param format lunacl.FileFormat
---@param given any
---@return string?
---@return string? problem
local function encode(caller, a, format, given)
  local sizes, count = picture.measure(caller, a)
  local quality = options.read(caller, given, { quality = "positive" }).quality or DEFAULT_QUALITY
  if quality > 100 then fail("%s: quality must be from 1 to 100, got %d", caller, quality) end
  if count > 4 then fail("%s: a picture has 1 to 4 channels, got %d", caller, count) end
  if count % 2 == 0 and not format.has_alpha then
    fail("%s: %s has no alpha channel; use PNG, or leave it out", caller, format.codec:upper())
  end
  local samples = samples_of(caller, a, format)
  return codec().encode(format.codec, {
    height = sizes[1],
    width = sizes[2],
    channels = count,
    sample_size = dtypes.facts(samples.dtype).size,
    pixels = samples:tobytes(),
  }, quality)
end

--- Encodes a picture as the bytes of a file.
---@param a lunacl.Array
---@param format "png"|"jpeg"|"jpg"
---@param given? {quality: integer?}
---@return string
function files.encode(a, format, given)
  local name =
    check("encode", "format", check("encode", "the format", format, "string"):lower(), options.sorted_keys(FORMATS))
  local bytes, problem = encode("encode", a, FORMATS[name], given)
  return bytes or fail("encode: %s", problem)
end

--- Writes the format that the extension names. A failure leaves any existing file intact.
---@param path string
---@param a lunacl.Array
---@param given? {quality: integer?}
---@return true?
---@return string? problem
function files.save(path, a, given)
  local format = FORMATS[check("save", "the path", path, "string"):lower():match "%.(%a+)$"]
  if not format then return nil, path .. ": the name must end in .png, .jpg or .jpeg" end
  local bytes, problem = encode("save", a, format, given)
  if not bytes then return nil, ("%s: %s"):format(path, problem) end
  return disk.write(path, bytes)
end

return files

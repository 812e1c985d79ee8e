--- Opens a picture file of any format as a list of pages.

local core = require "lunacl.core"
local create = require "lunacl.array.create"
local disk = require "lunacl.base.files"
local exif = require "lunacl.image.exif"
local formats = require "lunacl.image.formats"
local operands = require "lunacl.array.operands"
local parts = require "lunacl.base.parts"
local tiff = require "lunacl.image.tiff"

local readers = {}

local MAX_FILE_BYTES = 1 << 33
local UNSUPPORTED = "%s is not supported; convert the picture to a standard PNG, an 8-bit JPEG or a TIFF"

--- What a page loads as, before it is turned upright.
---@class lunacl.PictureHeader
---@field width integer
---@field height integer
---@field channels integer
---@field dtype string
---@field orientation integer as in EXIF
---@field icc? string

--- Each function gives nil and the cause if it fails. Close a reader after its use.
---@class lunacl.PictureReader
---@field format "png"|"jpeg"|"tiff"
---@field count fun(most: number): integer?, string? counts the pages, but no more than so many
---@field header fun(page: integer): lunacl.PictureHeader?, string? of a page that has been counted
---@field pixels fun(page: integer, queue: lunacl.Queue): lunacl.Array?, string? of shape {height, width, channels}

--- Moves a PNG's chunks of text and EXIF before its pixels, so that reading the header finds them.
---@param bytes string
---@return string start as much as holds the header
local function png_header(bytes)
  local chunks, at = { bytes:sub(1, 8) }, 9
  while at + 7 <= #bytes do
    local size, name = string.unpack(">I4c4", bytes, at)
    if name == "IEND" or at + size + 11 > #bytes then break end
    if name ~= "IDAT" then chunks[#chunks + 1] = bytes:sub(at, at + size + 11) end
    at = at + size + 12
  end
  return table.concat(chunks) .. "\0\0\0\0IDAT"
end

---@param name "PNG"|"JPEG"
---@param bytes string
---@return table
local function with_codec(name, bytes)
  local format, codec = name:lower(), require "lunacl.codec"
  local function decode(data, is_header)
    local decoded, problem, is_unsupported = codec.decode(format, data, is_header)
    if decoded then return decoded end
    return nil, is_unsupported and UNSUPPORTED:format(problem) or ("damaged %s: %s"):format(name, problem)
  end
  local reader = { format = format }
  function reader.count()
    return 1
  end
  function reader.header()
    local header, problem = decode(bytes, true)
    if not header then return nil, problem end
    header = name == "PNG" and decode(png_header(bytes), true) or header
    header.dtype, header.orientation = "uint" .. 8 * header.sample_size, exif.orientation(header)
    return header
  end
  function reader.pixels(_, queue)
    local decoded, problem = decode(bytes, false)
    if not decoded then return nil, problem end
    local shape = { decoded.height, decoded.width, decoded.channels }
    return create.frombytes(decoded.pixels, { dtype = "uint" .. 8 * decoded.sample_size, queue = queue }, shape)
  end
  return reader
end

---@param source lunacl.File|string
---@param size integer
---@param keep lunacl.Temporaries
---@return table?
---@return string? problem
local function with_libtiff(source, size, keep)
  local file, failure = core.read_tiff(source, size)
  if not file then return nil, "damaged TIFF: " .. failure end
  local reader, pages = { format = "tiff" }, {}
  keep(file)
  function reader.count(most)
    local listed, problem = tiff.list(file, most)
    pages = listed or {}
    return listed and #listed, problem
  end
  function reader.header(page)
    return tiff.interpret(pages[page])
  end
  function reader.pixels(page, queue)
    return tiff.read(file, pages[page], size, queue)
  end
  return reader
end

---@param source lunacl.File|string
---@param size integer
---@param name? string the format's
---@param keep lunacl.Temporaries
---@return table?
---@return string? problem
local function open(source, size, name, keep)
  if not name then return nil, size == 0 and "it is empty" or "not a PNG or JPEG picture, nor a TIFF" end
  if name ~= "TIFF" and name ~= "PNG" and name ~= "JPEG" then return nil, UNSUPPORTED:format(name) end
  local missing = parts.problem(name == "TIFF" and "tiff" or "codec")
  if missing then return nil, missing end
  if name == "TIFF" then return with_libtiff(source, size, keep) end
  return with_codec(name, source --[[@as string]])
end

--- Calls a function with a reader of some bytes, and gives what it does, or else nil and the cause.
---@param bytes string
---@param use fun(reader: lunacl.PictureReader): any, string?
---@return any
---@return string? problem
function readers.of_bytes(bytes, use)
  local keep <close> = operands.temporaries()
  local reader, problem = open(bytes, #bytes, formats.identify(bytes), keep)
  if not reader then return nil, problem end
  return use(reader)
end

--- Does the same for a file. Of a TIFF, only what is needed is read.
---@param path string
---@param use fun(reader: lunacl.PictureReader): any, string?
---@return any
---@return string? problem
function readers.of_file(path, use)
  local file <close>, failure = core.open_file(path, "read")
  if not file then return nil, failure end
  local keep <close>, size, result = operands.temporaries(), (core.file_info(path) or {}).size, nil
  local start, problem = file:read(formats.SIGNATURE_BYTES)
  if start and size and formats.identify(start) == "TIFF" then
    result, problem = open(file, size, "TIFF", keep)
    if result then
      result, problem = use(result)
    end
  elseif start then
    result, problem = disk.read_rest(file, start, MAX_FILE_BYTES, size)
    if result then
      result, problem = readers.of_bytes(result, use)
    end
  end
  if not result then return nil, ("%s: %s"):format(path, problem) end
  return result
end

return readers

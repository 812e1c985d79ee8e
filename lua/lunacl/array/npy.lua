--- Saves and loads NumPy's `.npy` files, in pieces so that little host memory is needed.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local header = require "lunacl.array.npy_header"
local options = require "lunacl.base.options"
local shapes = require "lunacl.base.shapes"
local strings = require "lunacl.array.npy_strings"
local transfer = require "lunacl.runtime.transfer"
local types = require "lunacl.array.types"
local views = require "lunacl.array.views"

local npy = {}

local PIECE_BYTES, LONGEST_HEADER = 1 << 24, 1 << 20

--- The magic string and the version.
npy.START_BYTES = 8

--- Gives the bytes that come before an array's data, and the array as it is stored: a vector's lanes become a
--- last axis.
---@param a lunacl.Array
---@return string
---@return lunacl.Array
function npy.header_of(a)
  local dtype = core.dtype(a.dtype)
  if dtype.category == "vector" then
    local lane_size = dtypes.facts(dtype.element).size
    a =
      views.within_elements(a, { dtype = dtype.element, offset = 0, shape = { dtype.lanes }, strides = { lane_size } })
  end
  return header.format(a.dtype, a.shape), a
end

---@param path string
---@param given lunacl.Array
---@return true?
---@return string? problem
function npy.save(path, given)
  local start, a = npy.header_of(given)
  local file <close>, problem = core.open_file(path, "write")
  if not file then return nil, problem end
  local is_written, failure = file:write(start)
  local flat <close> = views.flatten(a)
  local step = math.max(PIECE_BYTES // dtypes.facts(a.dtype).size, 1)
  for first = 1, flat.size, step do
    if not is_written then break end
    local host <close> = core.tohost(flat[{ { first, first + step - 1 } }], true)
    is_written, failure = file:write(host)
  end
  if not is_written then return nil, failure end
  return file:commit()
end

---@param start string
---@param file lunacl.File
---@return lunacl.NpyHeader?
---@return string|integer problem or the header's size
---@return boolean? is_unsupported
local function read_header(start, file)
  if #start < 8 or start:sub(1, 6) ~= header.MAGIC then return nil, "not an .npy file" end
  local version = start:byte(7)
  if version < 1 or version > 3 then return nil, ("version %d of .npy is not known"):format(version) end
  local width = version == 1 and 2 or 4
  local digits = file:read(width) or ""
  local length = #digits == width and string.unpack("<I" .. width, digits) or 0
  if length > LONGEST_HEADER then return nil, ("its header claims %d bytes"):format(length) end
  local text = file:read(length) or ""
  if #text < length or length == 0 then return nil, "it is cut short within its header" end
  local parsed, cause, is_unsupported = header.parse(version < 3 and strings.from_latin1(text) or text)
  return parsed, cause or 8 + width + length, is_unsupported
end

--- Whether a file's elements have the names, shapes and bytes of a type.
---@param record lunacl.Record
---@param name string
---@return boolean
local function has_layout_of(record, name)
  if not record.fields then return record.dtype == name and not record.is_swapped end
  local dtype = core.dtype(name)
  if dtype.category ~= "struct" or dtype.size ~= record.size or #dtype.members ~= #record.fields then return false end
  for index, member in ipairs(dtype.members) do
    local field, element, shape = record.fields[index], header.stored_as(member)
    -- A file may also store an array of vectors with all its lanes on one axis.
    local is_flat = element ~= member.dtype and shapes.equal(field.shape, { shapes.size(shape) })
    if field.name ~= member.name or field.offset ~= member.offset then return false end
    if not (is_flat or shapes.equal(field.shape, shape)) or not has_layout_of(field.record, element) then
      return false
    end
  end
  return true
end

--- Returns the dtype for a file's elements. For a struct, that is a registered one with the same layout,
--- or else a newly registered one with the same members.
---@param record lunacl.Record
---@return string dtype
---@return boolean has_file_layout whether the file's bytes can be used without conversion
local function type_of(record)
  if record.dtype then return record.dtype, not record.is_swapped end
  for _, name in ipairs(types.struct_names()) do
    if dtypes.facts(name).size == record.size and has_layout_of(record, name) then return name, true end
  end
  local members, texts = {}, {}
  for index, field in ipairs(record.fields) do
    local dtype = type_of(field.record)
    local lengths = #field.shape > 0 and "[" .. table.concat(field.shape, "][") .. "]" or ""
    members[index] = { name = field.name, dtype = dtype, shape = field.shape }
    -- Quoting an odd name keeps two different structs from getting the same text.
    local spelling = field.name:find "^[%w_]+$" and field.name or strings.quote(field.name)
    texts[index] = ("%s %s%s;"):format(dtype, spelling, lengths)
  end
  return types.define(("npy_%016x"):format(core.checksum(table.concat(texts))), members).name, false
end

--- Views the bytes of each number as two extra axes: its parts (two if it is complex), and their bytes.
---@param a lunacl.Array
---@param record lunacl.Record of one number
---@param is_reversed? boolean whether to reverse the bytes of each part
---@return lunacl.Array
local function bytes_of(a, record, is_reversed)
  local size = dtypes.facts(dtypes.facts(record.dtype).part).size
  return views.within_elements(a, {
    dtype = "uint8",
    offset = is_reversed and size - 1 or 0,
    shape = { record.size // size, size },
    strides = { size, is_reversed and -1 or 1 },
  })
end

--- Copies each number from the file's layout to the device's, and swaps its bytes if necessary.
---@param to lunacl.Array with any number of axes
---@param from lunacl.Array of the same shape, pointing at the first byte of each element from the file
---@param record lunacl.Record
local function convert_layout(to, from, record)
  if not record.fields then
    bytes_of(to, record):set(bytes_of(from, record, record.is_swapped))
    return
  end
  for index, member in ipairs(core.dtype(to.dtype).members) do
    local field, element = record.fields[index], header.stored_as(member)
    -- Flatten the field's dimensions into one axis, because an array can have only eight.
    local count = shapes.size(field.shape)
    local shape = count > 1 and { count } or {}
    local on_device =
      { dtype = element, offset = member.offset, shape = shape, strides = { dtypes.facts(element).size } }
    local in_file = { dtype = "uint8", offset = field.offset, shape = shape, strides = { field.record.size } }
    convert_layout(views.within_elements(to, on_device), views.within_elements(from, in_file), field.record)
  end
end

--- Creates the array for a file's data, with the axes in the order that the file stores them.
---@param parsed lunacl.NpyHeader
---@param queue lunacl.Queue
---@return lunacl.Array
---@return boolean has_file_layout
local function allocate(parsed, queue)
  local dtype, has_file_layout = type_of(parsed.record)
  local shape, ndim = {}, #parsed.shape
  for axis, extent in ipairs(parsed.shape) do
    shape[parsed.is_column_major and ndim + 1 - axis or axis] = extent
  end
  return core.empty(queue, shape, dtype), has_file_layout
end

--- Fills an array from a file. Elements that need converting go through a staging array on the device.
---@param file lunacl.File
---@param a lunacl.Array
---@param record lunacl.Record
---@param has_file_layout boolean
---@return boolean is_complete
local function read_elements(file, a, record, has_file_layout)
  local step = math.max(PIECE_BYTES // record.size, 1)
  local host <close> = core.host("uint8", math.min(step, a.size) * record.size)
  local staging <close> = not has_file_layout and core.empty(a.queue, #host, "uint8") or nil
  for done = 0, a.size - 1, step do
    local count = math.min(step, a.size - done)
    local bytes = count * record.size
    if file:read(host, bytes) ~= bytes then return false end
    if staging then
      transfer.write(staging.buffer, host, { offset = 0, size = bytes })
      local elements = core.view(staging, count, { record.size }, 0, "uint8")
      convert_layout(views.stretch(views.flatten(a), 1, done, count), elements, record)
    else
      transfer.write(a.buffer, host, { offset = done * record.size, size = bytes })
    end
  end
  return true
end

--- Reads the array in a file, or in an archive's member.
---@param first_bytes string those that have been read already, as many as START_BYTES
---@param file lunacl.File
---@param size? integer of the whole file, if that is known
---@param queue lunacl.Queue
---@return lunacl.Array?
---@return string? problem
---@return boolean? is_unsupported true if the file is sound, but holds what no array can
function npy.read(first_bytes, file, size, queue)
  local parsed, start, is_unsupported = read_header(first_bytes, file)
  if not parsed then return nil, tostring(start), is_unsupported end
  local shape = parsed.shape
  if size and parsed.bytes > size - start then
    local problem = "it is cut short: shape %s needs %.0f bytes, and it has %d"
    return nil, problem:format(shapes.describe(shape), parsed.bytes, size - start)
  end
  if #shape > shapes.MAX_AXES then
    return nil, ("it has %d axes, and an array at most %d"):format(#shape, shapes.MAX_AXES), true
  end
  local is_allocated, a, has_file_layout = pcall(allocate, parsed, queue)
  if not is_allocated then return nil, options.reason(a) end
  if not read_elements(file, a, parsed.record, has_file_layout) then return nil, "it is cut short" end
  return parsed.is_column_major and #shape > 1 and views.transpose(a):copy() or a
end

return npy

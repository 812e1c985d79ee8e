--- Arrays to and from NumPy's `.npy` files, a piece at a time.

local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local dtypes = require "lunacl.base.dtypes"
local header = require "lunacl.array.npy_header"
local options = require "lunacl.base.options"
local shapes = require "lunacl.base.shapes"
local strings = require "lunacl.array.npy_strings"
local transfer = require "lunacl.runtime.transfer"
local types = require "lunacl.array.types"
local views = require "lunacl.array.views"

local check = options.check
local npy = {}

local PIECE, LONGEST_HEADER, MOST_AXES = 1 << 24, 1 << 20, 8

--- Writes an array. A vector's lanes become a last axis. A failure leaves the old file whole.
---@param path string
---@param a lunacl.Array
---@return true?
---@return string? problem
function npy.save(path, a)
  check("save", "the path", path, "text")
  local dtype = core.dtype(check("save", "the second argument", a, "array").dtype)
  if dtype.category == "vector" then
    local lane_size = dtypes.facts(dtype.element).size
    a =
      views.within_elements(a, { dtype = dtype.element, offset = 0, shape = { dtype.lanes }, strides = { lane_size } })
  end
  local file <close>, problem = core.open_file(path, "write")
  if not file then return nil, problem end
  local is_written, failure = file:write(header.format(a.dtype, a.shape))
  local flat <close> = views.flatten(a)
  local step = math.max(PIECE // dtypes.facts(a.dtype).size, 1)
  for first = 1, flat.size, step do
    if not is_written then break end
    local host <close> = core.tohost(flat[{ { first, first + step - 1 } }], true)
    is_written, failure = file:write(host)
  end
  if not is_written then return nil, failure end
  return file:commit()
end

---@param file lunacl.File
---@return lunacl.NpyHeader?
---@return string|integer problem or the header's size
local function read_header(file)
  local start, problem = file:read(8)
  if not start then return nil, tostring(problem):match ".*: (.*)" end
  if start:find "^PK" then return nil, "it is a zip archive, such as an .npz; take the .npy files out of it" end
  if #start < 8 or start:sub(1, 6) ~= header.MAGIC then return nil, "not an .npy file" end
  local version = start:byte(7)
  if version < 1 or version > 3 then return nil, ("version %d of .npy is not known"):format(version) end
  local width = version == 1 and 2 or 4
  local digits = file:read(width) or ""
  local length = #digits == width and string.unpack("<I" .. width, digits) or 0
  if length > LONGEST_HEADER then return nil, ("its header claims %d bytes"):format(length) end
  local text = file:read(length) or ""
  if #text < length or length == 0 then return nil, "it is cut short within its header" end
  local parsed, cause = header.parse(version < 3 and strings.from_latin1(text) or text)
  return parsed, cause or 8 + width + length
end

--- Whether a file's elements have the names, shapes and bytes of a type.
---@param record lunacl.Record
---@param name string
---@return boolean
local function has_layout_of(record, name)
  if not record.fields then return record.dtype == name and not record.is_swapped end
  local dtype = core.dtype(name)
  if dtype.category ~= "struct" or dtype.size ~= record.size or #dtype.members ~= #record.fields then return false end
  for place, member in ipairs(dtype.members) do
    local field, element, shape = record.fields[place], header.stored_as(member)
    -- An array of vectors is also known with all its lanes on one axis.
    local is_flat = element ~= member.dtype and shapes.equal(field.shape, { shapes.size(shape) })
    if field.name ~= member.name or field.offset ~= member.offset then return false end
    if not (is_flat or shapes.equal(field.shape, shape)) or not has_layout_of(field.record, element) then
      return false
    end
  end
  return true
end

--- A registered struct that NumPy describes so, or else a new one with the same members.
---@param record lunacl.Record
---@return string dtype
---@return boolean has_own_layout whether its bytes are the file's
local function type_of(record)
  if record.dtype then return record.dtype, not record.is_swapped end
  for _, name in ipairs(types.struct_names()) do
    if dtypes.facts(name).size == record.size and has_layout_of(record, name) then return name, true end
  end
  local members, texts = {}, {}
  for place, field in ipairs(record.fields) do
    local dtype = type_of(field.record)
    local lengths = #field.shape > 0 and "[" .. table.concat(field.shape, "][") .. "]" or ""
    members[place] = { field.name, dtype, field.shape }
    -- Quoting an odd name keeps two different structs from getting the same text.
    local spelling = field.name:find "^[%w_]+$" and field.name or strings.quote(field.name)
    texts[place] = ("%s %s%s;"):format(dtype, spelling, lengths)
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
    -- Flatten the field's dimensions into one axis, because an array can have only MOST_AXES.
    local count = shapes.size(field.shape)
    local shape = count > 1 and { count } or {}
    local on_device =
      { dtype = element, offset = member.offset, shape = shape, strides = { dtypes.facts(element).size } }
    local in_file = { dtype = "uint8", offset = field.offset, shape = shape, strides = { field.record.size } }
    convert_layout(views.within_elements(to, on_device), views.within_elements(from, in_file), field.record)
  end
end

---@param path string
---@param file lunacl.File
---@param queue lunacl.Queue
---@return lunacl.Array?
---@return string? problem
local function read(path, file, queue)
  local parsed, start = read_header(file)
  if not parsed then return nil, tostring(start) end
  local info, record, shape = core.file_info(path), parsed.record, parsed.shape
  if info and parsed.bytes > info.size - start then
    return nil,
      ("it is cut short: shape %s needs %.0f bytes, and it has %d"):format(
        shapes.describe(shape),
        parsed.bytes,
        info.size - start
      )
  end
  if #shape > MOST_AXES then return nil, ("it has %d axes, and an array at most %d"):format(#shape, MOST_AXES) end
  local is_made, dtype, has_own_layout = pcall(type_of, record)
  local stored = {}
  for axis, extent in ipairs(shape) do
    stored[parsed.is_column_major and #shape + 1 - axis or axis] = extent
  end
  local a = dtype --[[@as any]]
  if is_made then
    is_made, a = pcall(core.empty, queue, stored, dtype)
  end
  if not is_made then return nil, options.reason(a) end

  local step = math.max(PIECE // record.size, 1)
  local host <close> = core.host("uint8", math.min(step, a.size) * record.size)
  local staging <close> = not has_own_layout and core.empty(queue, #host, "uint8") or nil
  for done = 0, a.size - 1, step do
    local count = math.min(step, a.size - done)
    if file:read(host, count * record.size) ~= count * record.size then return nil, "it is cut short" end
    transfer.write(
      (staging or a).buffer,
      host,
      { offset = staging and 0 or done * record.size, size = count * record.size }
    )
    if staging then
      convert_layout(
        views.flatten(a)[{ { done + 1, done + count } }],
        core.view(staging, count, { record.size }, 0, "uint8"),
        record
      )
    end
  end
  return parsed.is_column_major and #shape > 1 and views.transpose(a):copy() or a
end

--- The array in a file; or nil and a message.
---@param path string
---@param given? {queue: lunacl.Queue?}
---@return lunacl.Array?
---@return string? problem
function npy.load(path, given)
  local queue = options.read("load", given, { queue = "queue" }).queue or device.current()
  local file <close>, problem = core.open_file(check("load", "the path", path, "text"), "read")
  if not file then return nil, problem end
  local a, cause = read(path, file, queue)
  if not a then return nil, ("%s: %s"):format(path, cause) end
  return a
end

return npy

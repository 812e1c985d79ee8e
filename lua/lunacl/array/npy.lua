--- Arrays to and from NumPy's `.npy` files, a piece at a time.

local core = require "lunacl.core"
local device = require "lunacl.device"
local dtypes = require "lunacl.dtypes"
local header = require "lunacl.array.npy_header"
local options = require "lunacl.options"
local shapes = require "lunacl.shapes"
local transfer = require "lunacl.transfer"
local types = require "lunacl.types"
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
    local shape, strides = a.shape, a.strides
    shape[#shape + 1], strides[#strides + 1] = dtype.lanes, dtypes.facts(dtype.element).size
    a = core.view(a, shape, strides, a.offset, dtype.element)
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
  local parsed, cause = header.parse(text)
  return parsed, cause or 8 + width + length
end

--- A registered struct that NumPy describes so, or else a new one with the same members.
---@param record lunacl.Record
---@return string dtype
---@return boolean has_own_layout whether its bytes are the file's
local function type_of(record)
  if record.dtype then return record.dtype, not record.is_swapped end
  local function is_alike(a, b)
    if not (a.fields and b.fields) then return a.dtype == b.dtype and a.is_swapped == b.is_swapped end
    for place, field in ipairs(a.fields) do
      local other = b.fields[place] or {}
      if
        field.name ~= other.name
        or field.offset ~= other.offset
        or field.count ~= other.count
        or not is_alike(field.record, other.record)
      then
        return false
      end
    end
    return #a.fields == #b.fields and a.size == b.size
  end
  for _, name in ipairs(types.struct_names()) do
    if is_alike(record, header.parse(header.format(name, {}):match "{.*").record) then return name, true end
  end
  local members = ""
  for _, field in ipairs(record.fields) do
    if not field.name:find "^[%a_][%w_]*$" then
      options.fail("the field %s has no name in OpenCL C", core.describe(field.name))
    end
    members = ("%s%s %s%s;"):format(
      members,
      type_of(field.record),
      field.name,
      field.count > 0 and ("[%d]"):format(field.count) or ""
    )
  end
  return types.struct(("npy_%016x"):format(core.checksum(members)), members).name, false
end

--- Copies each number from the file's layout to the device's, reversing its bytes where need be.
---@param to lunacl.Array of any number of axes
---@param from lunacl.Array with the same shape; its elements start at those of the file
---@param record lunacl.Record
local function unpack(to, from, record)
  for _, field in ipairs(record.fields or {}) do
    local member, strides = types.field(to, field.name), from.strides
    if field.count > 0 then strides[#strides + 1] = field.record.size end
    local lanes = core.dtype(member.dtype)
    if lanes.category == "vector" then
      member = views.view(views.unsqueeze(member, -1), lanes.element)[{ {}, { 1, field.count } }]
    end
    unpack(member, core.view(from, member.shape, strides, from.offset + field.offset, "uint8"), field.record)
  end
  if record.fields then return end
  local size = dtypes.facts(dtypes.facts(record.dtype).part).size
  local function bytes_of(a, step)
    local shape, strides = a.shape, a.strides
    table.move({ record.size // size, size }, 1, 2, #shape + 1, shape)
    table.move({ size, step }, 1, 2, #strides + 1, strides)
    return core.view(a, shape, strides, a.offset + (step < 0 and size - 1 or 0), "uint8")
  end
  bytes_of(to, 1):set(bytes_of(from, record.is_swapped and -1 or 1))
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
      unpack(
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

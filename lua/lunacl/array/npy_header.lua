--- The header of NumPy's `.npy` format: a Python literal, and the element type that it describes.

local core = require "lunacl.core"
local dtypes = require "lunacl.dtypes"

local header = {}

header.MAGIC = "\x93NUMPY"

local DEEPEST = 40
local OWN_ORDER = string.pack("=I2", 1) == "\1\0" and "<" or ">"
local LETTERS = { bool = "b", signed = "i", unsigned = "u", float = "f", complex = "c" }

local SCALARS = {}
for name in
  ("bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128"):gmatch "%S+"
do
  SCALARS[LETTERS[dtypes.facts(name).category] .. dtypes.facts(name).size] = name
end

--- An element as a file holds it.
---@class lunacl.Record
---@field size integer
---@field dtype? string if it is one number
---@field is_swapped? boolean
---@field fields? {name: string, offset: integer, count: integer, record: lunacl.Record}[] count is 0 unless an array

---@param format string
---@param ... any
---@return any never
local function refuse(format, ...)
  error({ problem = format:format(...) })
end

--- Reads strings, integers, True, False, and tuples, lists and dictionaries of them.
---@param text string
---@param at integer
---@param depth integer
---@return any value
---@return integer next
local function parse_literal(text, at, depth)
  at = text:match("^%s*()", at)
  local closing = ({ ["("] = ")", ["["] = "]", ["{"] = "}" })[text:sub(at, at)]
  if not closing then
    local _, word, stop = text:match("^u?(['\"])([^\\\n]-)%1()", at)
    if word then return word, stop end
    word, stop = text:match("^(%w+)()", at)
    local number = word and word:find "^%d+L?$" and math.tointeger(tonumber(word:match "%d+"))
    if not number and word ~= "True" and word ~= "False" then refuse "its header is damaged" end
    return number or word == "True", stop
  end
  if depth > DEEPEST then refuse "its header nests too deep" end
  local items = {}
  at = text:match("^%s*()", at + 1)
  while text:sub(at, at) ~= closing do
    local key
    if closing == "}" then
      key, at = parse_literal(text, at, depth + 1)
      at = text:match("^%s*:()", at) or refuse "its header is damaged"
    end
    items[key or #items + 1], at = parse_literal(text, at, depth + 1)
    at = text:match("^%s*,%s*()", at) or text:match("^%s*()%" .. closing, at) or refuse "its header is damaged"
  end
  return items, at + 1
end

--- The product of a shape, as a float, so that it cannot overflow.
---@param shape any
---@return number
local function count_of(shape)
  local count = 1.0
  for key, extent in pairs(type(shape) == "table" and shape or refuse "its header has no shape") do
    if math.type(key) ~= "integer" or math.type(extent) ~= "integer" then refuse "its shape is damaged" end
    count = count * extent
  end
  return count
end

---@param descr any
---@return lunacl.Record
local function parse_record(descr)
  if type(descr) == "string" then
    local order, code = descr:match "^([<>|=]?)(.*)"
    if code:find "^O" then refuse "it holds pickled Python objects, which are not read" end
    local dtype = SCALARS[code == "?" and "b1" or code]
      or refuse("its element type %s is not supported", core.describe(descr))
    return {
      dtype = dtype,
      size = dtypes.facts(dtype).size,
      is_swapped = order:find "[<>]" ~= nil and order ~= OWN_ORDER,
    }
  end
  local record = { size = 0, fields = {} }
  for _, entry in ipairs(type(descr) == "table" and descr or {}) do
    if type(entry) ~= "table" or type(entry[1]) ~= "string" then refuse "its element type is damaged" end
    local padding = type(entry[2]) == "string" and entry[1] == "" and tonumber(entry[2]:match "^|V(%d+)$" or "")
    local field = not padding and parse_record(entry[2])
    local count = entry[3] and count_of(entry[3]) or 1
    local size = record.size + (field and field.size * count or padding)
    if size > 1 << 20 or count < 1 then refuse "its elements are too large, or have an empty field" end
    if field then
      table.insert(
        record.fields,
        { name = entry[1], offset = record.size, count = entry[3] and math.tointeger(count) or 0, record = field }
      )
    end
    record.size = math.tointeger(size)
  end
  return #record.fields > 0 and record or refuse "its header has no element type"
end

---@class lunacl.NpyHeader
---@field record lunacl.Record
---@field shape integer[]
---@field is_column_major boolean
---@field bytes number of the data

---@param text string
---@return lunacl.NpyHeader?
---@return string? problem
function header.parse(text)
  local is_read, result = pcall(function()
    local fields, at = parse_literal(text, 1, 0)
    if type(fields) ~= "table" or type(fields.fortran_order) ~= "boolean" or text:find("%S", at) then
      refuse "its header is damaged"
    end
    local record = parse_record(fields.descr)
    return {
      record = record,
      shape = fields.shape,
      is_column_major = fields.fortran_order,
      bytes = count_of(fields.shape) * record.size,
    }
  end)
  if is_read then return result end
  return nil, type(result) == "table" and result.problem or error(result, 0)
end

--- A type as NumPy describes it. Within a struct, a vector is an array of its lanes.
---@param name string
---@return string
function header.describe(name)
  local dtype, facts = core.dtype(name), dtypes.facts(name)
  if facts.is_scalar then
    return ("'%s%s%d'"):format(facts.size == 1 and "|" or OWN_ORDER, LETTERS[facts.category], facts.size)
  end
  local entries, size = {}, 0
  local function pad_to(offset)
    if offset > size then entries[#entries + 1] = ("('', '|V%d')"):format(offset - size) end
  end
  for _, member in ipairs(dtype.members) do
    local own = core.dtype(member.dtype)
    local lane = own.category == "vector" and dtypes.facts(own.element) or own
    local lanes = own.category ~= "vector" and 1 or member.count == 0 and own.lanes or own.size // lane.size
    local count = math.max(member.count, 1) * lanes
    pad_to(member.offset)
    local shape = (member.count > 0 or lanes > 1) and (", (%d,)"):format(count) or ""
    entries[#entries + 1] = ("('%s', %s%s)"):format(member.name, header.describe(lane.name), shape)
    size = member.offset + count * lane.size
  end
  pad_to(dtype.size)
  return "[" .. table.concat(entries, ", ") .. "]"
end

--- Everything before the data.
---@param dtype string
---@param shape integer[]
---@return string
function header.format(dtype, shape)
  local text = ("{'descr': %s, 'fortran_order': False, 'shape': (%s%s), }"):format(
    header.describe(dtype),
    table.concat(shape, ", "),
    #shape == 1 and "," or ""
  )
  local layout = #text < 65000 and "<c6BBs2" or "<c6BBs4"
  local padding = (" "):rep(-(#layout:pack(header.MAGIC, 0, 0, text) + 1) % 64)
  return layout:pack(header.MAGIC, #text < 65000 and 1 or 2, 0, text .. padding .. "\n")
end

return header

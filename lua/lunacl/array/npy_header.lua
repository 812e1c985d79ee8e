--- Parses and formats the header of an `.npy` file, which is a Python literal that gives the dtype and shape.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local strings = require "lunacl.array.npy_strings"

local header = {}

header.MAGIC = "\x93NUMPY"

local DEEPEST_NESTING, LARGEST_ELEMENT = 40, 1 << 20
local NATIVE_ORDER = string.pack("=I2", 1) == "\1\0" and "<" or ">"
local LETTERS = { bool = "b", signed = "i", unsigned = "u", float = "f", complex = "c" }

local SCALARS = {}
for name in
  ("bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128"):gmatch "%S+"
do
  SCALARS[LETTERS[dtypes.facts(name).category] .. dtypes.facts(name).size] = name
end

--- The layout of one element in a file.
---@class lunacl.Record
---@field size integer
---@field dtype? string if it is one number
---@field is_swapped? boolean whether its byte order is the opposite of the host's
---@field fields? lunacl.RecordField[]

---@alias lunacl.RecordField {name: string, offset: integer, shape: integer[], record: lunacl.Record}

--- Abandons parsing. `header.parse` catches the error and returns its message.
---@param format string
---@param ... any
---@return any never
local function refuse(format, ...)
  error({ problem = format:format(...) })
end

--- Does the same for a header that is sound, but describes no numbers.
---@param problem string
---@return any never
local function decline(problem)
  error { problem = problem, is_unsupported = true }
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
    local word, stop = strings.parse(text, at)
    if word then return word, stop end
    word, stop = text:match("^(%w+)()", at)
    local number = word and word:find "^%d+L?$" and math.tointeger(tonumber(word:match "%d+"))
    if not number and word ~= "True" and word ~= "False" then refuse "its header is damaged" end
    return number or word == "True", stop
  end
  if depth > DEEPEST_NESTING then refuse "its header nests too deep" end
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

--- Checks a shape and returns its element count, as a float so that it cannot overflow.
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

---@param descr string a NumPy type string such as "<f4"
---@return lunacl.Record
local function parse_scalar(descr)
  local order, code = descr:match "^([<>|=]?)(.*)"
  if code:find "^O" then decline "it holds pickled Python objects, which are not read" end
  local dtype = SCALARS[code == "?" and "b1" or code]
    or decline(("its element type %s is not supported"):format(core.describe(descr)))
  return {
    dtype = dtype,
    size = dtypes.facts(dtype).size,
    is_swapped = order:find "[<>]" ~= nil and order ~= NATIVE_ORDER,
  }
end

---@param descr any a NumPy type string, or a list of (name, descr) or (name, descr, shape) tuples
---@return lunacl.Record
local function parse_record(descr)
  if type(descr) == "string" then return parse_scalar(descr) end
  local record, seen = { size = 0, fields = {} }, {}
  for _, entry in ipairs(type(descr) == "table" and descr or {}) do
    if type(entry) ~= "table" then refuse "its element type is damaged" end
    local name, field_descr, shape = entry[1], entry[2], entry[3]
    -- A field that has a title is written as (title, name).
    if type(name) == "table" then name = name[2] end
    if type(name) ~= "string" then refuse "its element type is damaged" end
    -- NumPy writes padding as a field of raw bytes with an empty name.
    local padding = type(field_descr) == "string" and name == "" and tonumber(field_descr:match "^|V(%d+)$" or "")
    local field = not padding and parse_record(field_descr)
    local count = shape and count_of(shape) or 1
    local size = record.size + (field and field.size * count or padding)
    if size > LARGEST_ELEMENT or count < 1 then refuse "its elements are too large, or have an empty field" end
    if field then
      if seen[name] then refuse("it has two fields named %s", core.describe(name)) end
      seen[name] = true
      table.insert(record.fields, { name = name, offset = record.size, shape = shape or {}, record = field })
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

---@param text string in UTF-8
---@return lunacl.NpyHeader?
---@return string? problem
---@return boolean? is_unsupported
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
  return nil, type(result) == "table" and result.problem or error(result, 0), result.is_unsupported
end

--- Returns the dtype and shape that a struct's member has in a file, where a vector's lanes are a last axis.
--- For an array of three-lane vectors, that axis includes the padding, since NumPy's fields cannot have gaps.
---@param member table
---@return string dtype
---@return integer[] shape
function header.stored_as(member)
  local own, shape = core.dtype(member.dtype), { table.unpack(member.shape) }
  if own.category ~= "vector" then return own.name, shape end
  shape[#shape + 1] = #shape == 0 and own.lanes or own.size // dtypes.facts(own.element).size
  return own.element, shape
end

---@param shape integer[]
---@return string
local function tuple_of(shape)
  return ("(%s%s)"):format(table.concat(shape, ", "), #shape == 1 and "," or "")
end

--- Returns NumPy's `descr` for a dtype.
---@param name string
---@return string
function header.describe(name)
  local dtype, facts = core.dtype(name), dtypes.facts(name)
  if facts.is_scalar then
    return ("'%s%s%d'"):format(facts.size == 1 and "|" or NATIVE_ORDER, LETTERS[facts.category], facts.size)
  end
  local entries, size = {}, 0
  local function pad_to(offset)
    if offset > size then entries[#entries + 1] = ("('', '|V%d')"):format(offset - size) end
  end
  for _, member in ipairs(dtype.members) do
    local element, shape = header.stored_as(member)
    pad_to(member.offset)
    entries[#entries + 1] = ("(%s, %s%s)"):format(
      strings.quote(member.name),
      header.describe(element),
      #shape > 0 and ", " .. tuple_of(shape) or ""
    )
    size = member.offset + math.tointeger(count_of(shape)) * dtypes.facts(element).size
  end
  pad_to(dtype.size)
  return "[" .. table.concat(entries, ", ") .. "]"
end

--- Returns all the bytes that precede the data, padded to a multiple of 64.
---@param dtype string
---@param shape integer[]
---@return string
function header.format(dtype, shape)
  local text = ("{'descr': %s, 'fortran_order': False, 'shape': %s, }"):format(header.describe(dtype), tuple_of(shape))
  -- Version 2 allows a longer header, and version 3 also has it in UTF-8.
  local version = text:find "[\x80-\xff]" and 3 or #text >= 65000 and 2 or 1
  local layout = version == 1 and "<c6BBs2" or "<c6BBs4"
  local padding = (" "):rep(-(#layout:pack(header.MAGIC, 0, 0, text) + 1) % 64)
  return layout:pack(header.MAGIC, version, 0, text .. padding .. "\n")
end

return header

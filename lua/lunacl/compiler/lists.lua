--- Makes Lua lists behave as a kernel's arrays do, for the interpreter.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local options = require "lunacl.base.options"

local lists = {}

--- What all the rows and members of one list share.
---@class lunacl.ListOwner
---@field name string
---@field on_bad_index? fun(index: number, extent: integer, name: string)
---@field is_written? boolean

--- Converts a value as storing it in an array does. A plain list has no dtype.
---@param value any
---@param dtype? string
---@return any
local function converted(value, dtype)
  if not dtype then return value end
  local facts = dtypes.facts(dtype)
  if dtype == "bool" then return value ~= 0 and value ~= false end
  value = value == true and 1 or value == false and 0 or value
  if facts.is_integer and math.type(value) == "integer" then
    return ((facts.category == "signed" and "<i" or "<I") .. facts.size):unpack(("<i8"):pack(value))
  end
  return core.list_as(value, dtype)
end

--- Each list's function that finds an entry, and converts a value for it.
local converters = setmetatable({}, { __mode = "k" })

--- Wraps a list. Out of range it reads as 0, and drops writes.
---@param data table
---@param owner lunacl.ListOwner
---@param dtype? string
---@param axes integer how many there are before the dtype's members
---@param is_outside? boolean whether it stands for a row that is out of range
---@return table
function lists.wrap(data, owner, dtype, axes, is_outside)
  local function locate(key)
    if type(key) == "string" then
      for _, member in ipairs(dtype and axes == 0 and dtypes.members(dtype) or {}) do
        if member.name == key then return member.lane or key, not is_outside, member.dtype, #member.shape end
      end
      return key, not is_outside, nil, 0
    end
    local index = math.tointeger(key)
    local is_inside = index and index >= 1 and index <= #data
    if not is_inside and owner.on_bad_index then owner.on_bad_index(key, #data, owner.name) end
    local inner = dtype and (axes > 0 and dtype or core.dtype(dtype).element)
    return is_inside and index or 1, is_inside and not is_outside, inner, math.max(axes - 1, 0)
  end
  local function get(_, key)
    if key == "dtype" and axes > 0 then return dtype end
    local place, is_inside, inner, inner_axes = locate(key)
    local value = data[place]
    if type(value) == "table" then return lists.wrap(value, owner, inner, inner_axes, not is_inside) end
    if is_inside then return value end
    return type(value) ~= "boolean" and (math.type(value) == "float" and 0.0 or 0)
  end
  local function set(_, key, value)
    local place, is_inside, inner = locate(key)
    if inner and type(data[place]) == "table" then
      options.fail "cannot assign to a whole row or element; assign each member"
    end
    if is_inside then
      data[place], owner.is_written = converted(value, inner), true
    end
  end
  local function length()
    return #data
  end
  local list = setmetatable({}, { __index = get, __newindex = set, __len = length })
  converters[list] = function(key, value)
    return converted(value, (select(3, locate(key))))
  end
  return list
end

--- Gives a value as it would be if it were stored at `list[key]`.
---@param list any
---@param key number
---@param value number
---@return number
function lists.as_element(list, key, value)
  return converters[list] and converters[list](key, value) or value
end

return lists

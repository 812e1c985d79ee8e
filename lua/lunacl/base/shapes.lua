--- Shapes and axes, as lists of integers.

local core = require "lunacl.core"
local options = require "lunacl.base.options"

local shapes = {}

shapes.MAX_AXES = 8

--- A function refuses to make a Lua list of more arrays than this.
shapes.LONGEST_LIST = 1 << 22

---@param shape integer[]
---@return integer
function shapes.size(shape)
  local size = 1
  for _, extent in ipairs(shape) do
    size = size * extent
  end
  return size
end

---@param shape integer[]
---@return string
function shapes.describe(shape)
  return "{" .. table.concat(shape, ", ") .. "}"
end

---@param a integer[]
---@param b integer[]
---@return boolean
function shapes.equal(a, b)
  for axis = 1, math.max(#a, #b) do
    if a[axis] ~= b[axis] then return false end
  end
  return true
end

---@param caller string
---@param a integer[]
---@param b integer[]
---@return integer[]
function shapes.broadcast(caller, a, b)
  local shape = core.broadcast(a, b)
  if not shape then
    options.fail("%s: shapes %s and %s do not broadcast", caller, shapes.describe(a), shapes.describe(b))
  end
  return shape
end

--- An axis from 1, given from either end.
---@param caller string
---@param given any
---@param ndim integer
---@return integer
function shapes.axis(caller, given, ndim)
  local axis = options.check(caller, "axis", given, "integer")
  if axis == 0 or axis > ndim or axis < -ndim then
    options.fail(
      "%s: axis %d is out of range for an array of %d %s%s",
      caller,
      axis,
      ndim,
      ndim == 1 and "axis" or "axes",
      axis == 0 and " (axes count from 1)" or ""
    )
  end
  return axis < 0 and ndim + 1 + axis or axis
end

--- The set of axes named by a number or a list; nil names them all.
---@param caller string
---@param given any
---@param ndim integer
---@return table<integer, true>
function shapes.axis_set(caller, given, ndim)
  local set = {}
  if given == nil then
    for axis = 1, ndim do
      set[axis] = true
    end
    return set
  end
  for key, entry in pairs(type(given) == "table" and core.plain(given) or { given }) do
    if math.type(key) ~= "integer" then
      options.fail("%s: a list of axes cannot have the key %s", caller, core.describe(key))
    end
    local axis = shapes.axis(caller, entry, ndim)
    if set[axis] then options.fail("%s: axis %d is given twice", caller, axis) end
    set[axis] = true
  end
  return set
end

--- The axes named by a number or a list, in that order, and their set.
---@param caller string
---@param given any
---@param ndim integer
---@return integer[]
---@return table<integer, true>
function shapes.axis_list(caller, given, ndim)
  local list = {}
  for place, entry in ipairs(type(given) == "table" and core.check_list(given) or { given or false }) do
    list[place] = shapes.axis(caller, entry, ndim)
  end
  return list, shapes.axis_set(caller, list, ndim)
end

--- A new list with the entries of one, and then those of another.
---@generic T
---@param first T[]
---@param second T[]
---@return T[]
function shapes.joined(first, second)
  return table.move(second, 1, #second, #first + 1, { table.unpack(first) })
end

--- The axes that a reduction keeps, those that it reduces, and how many elements go into each result.
---@param shape integer[]
---@param reduced table<integer, true>
---@return integer[] across
---@return integer[] along
---@return integer length
function shapes.split(shape, reduced)
  local across, along, length = {}, {}, 1
  for axis, extent in ipairs(shape) do
    table.insert(reduced[axis] and along or across, axis)
    if reduced[axis] then length = length * extent end
  end
  return across, along, length
end

--- The shape that a reduction leaves.
---@param shape integer[]
---@param reduced table<integer, true>
---@param keepdims? boolean whether the reduced axes stay, with extent 1
---@return integer[]
function shapes.reduced(shape, reduced, keepdims)
  local left = {}
  for axis, extent in ipairs(shape) do
    if keepdims or not reduced[axis] then left[#left + 1] = reduced[axis] and 1 or extent end
  end
  return left
end

--- Strides in bytes of a row-major array.
---@param shape integer[]
---@param item_size integer
---@return integer[]
function shapes.strides(shape, item_size)
  local strides, step = {}, item_size
  for axis = #shape, 1, -1 do
    strides[axis] = step
    step = step * math.max(shape[axis], 1)
  end
  return strides
end

--- How many pieces of `size` cover `count`.
---@param count integer
---@param size integer
---@return integer
function shapes.pieces(count, size)
  return (count + size - 1) // size
end

return shapes

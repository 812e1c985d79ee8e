--- Computes with shapes, strides and axes, which are plain integers and lists of them.

local core = require "lunacl.core"
local options = require "lunacl.base.options"

local shapes = {}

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

--- Whether `shape` broadcasts to `target` without enlarging it.
---@param shape integer[]
---@param target integer[]
---@return boolean
function shapes.fits(shape, target)
  return shapes.equal(core.broadcast(shape, target) or shape, target)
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

--- Checks an axis and returns it counted from 1. A negative axis counts from the end.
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

--- Returns the set of axes that a number or a list names. Nil names every axis.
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

--- Splits the axes into those that a reduction keeps and those that it reduces.
---@param shape integer[]
---@param is_reduced table<integer, true> by axis
---@return integer[] kept_axes
---@return integer[] reduced_axes
---@return integer length how many elements go into each result
function shapes.split(shape, is_reduced)
  local kept_axes, reduced_axes, length = {}, {}, 1
  for axis, extent in ipairs(shape) do
    table.insert(is_reduced[axis] and reduced_axes or kept_axes, axis)
    if is_reduced[axis] then length = length * extent end
  end
  return kept_axes, reduced_axes, length
end

--- Returns the shape of a reduction's result.
---@param shape integer[]
---@param is_reduced table<integer, true> by axis
---@param keepdims? boolean whether the reduced axes stay, with extent 1
---@return integer[]
function shapes.reduced(shape, is_reduced, keepdims)
  local result = {}
  for axis, extent in ipairs(shape) do
    if not is_reduced[axis] then
      result[#result + 1] = extent
    elseif keepdims then
      result[#result + 1] = 1
    end
  end
  return result
end

--- Returns the strides of a row-major array, in bytes.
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

--- Divides `count` by `size`, rounding up.
---@param count integer
---@param size integer
---@return integer
function shapes.pieces(count, size)
  return (count + size - 1) // size
end

return shapes

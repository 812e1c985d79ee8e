--- Joins arrays, and shifts them along an axis.

local core = require "lunacl.core"
local options = require "lunacl.base.options"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

local check, fail = options.check, options.fail
local join = {}

local AXIS = { axis = "integer" }

local stretch = views.stretch

--- Checks the arrays to join, and returns the shape and dtype of the result.
---@param caller string
---@param parts any[]
---@param axis integer
---@param adds_axis boolean true for `stack`
---@return integer[] shape
---@return string dtype
local function joined_type(caller, parts, axis, adds_axis)
  local shape, dtype, total = parts[1].shape, parts[1].dtype, 0
  for index = 1, #parts do
    local part = check(caller, "entry " .. index, parts[index], "array")
    local own = part.shape
    -- Concatenated arrays may differ along the joined axis, so leave it out of the comparison.
    if not adds_axis and own[axis] then
      total, own[axis] = total + own[axis], shape[axis]
    end
    if not shapes.equal(own, shape) then
      fail(
        "%s: entry %d has shape %s, which does not go with %s",
        caller,
        index,
        shapes.describe(part.shape),
        shapes.describe(shape)
      )
    end
    dtype = core.promote(dtype, part.dtype) or fail("%s: no type holds both %s and %s", caller, dtype, part.dtype)
  end
  if adds_axis then
    table.insert(shape, axis, #parts)
  else
    shape[axis] = total
  end
  return shape, dtype
end

---@param caller string
---@param parts any
---@param given any
---@param adds_axis boolean true for `stack`
---@return lunacl.Array
local function joined(caller, parts, given, adds_axis)
  if #check(caller, "the first argument", parts, "list") == 0 then fail("%s: the list is empty", caller) end
  local first = check(caller, "entry 1", parts[1], "array")
  local ndim = adds_axis and first.ndim + 1 or first.ndim
  local axis = shapes.axis(caller, options.read_with_axis(caller, given, AXIS).axis or 1, ndim)
  local result, done = core.empty(first.queue, joined_type(caller, parts, axis, adds_axis)), 0
  for index = 1, #parts do
    local part = parts[index]
    local length = adds_axis and 1 or part.shape[axis]
    local slice = stretch(result, axis, done, length)
    if adds_axis then slice = views.squeeze(slice, axis) end
    slice:set(part)
    done = done + length
  end
  return result
end

--- Joins arrays along an axis that they have; by default, the first.
---@param parts lunacl.Array[]
---@param given? integer|{axis: integer?}
---@return lunacl.Array
function join.concatenate(parts, given)
  return joined("concatenate", parts, given, false)
end

--- Joins arrays of one shape along a new axis; by default, the first.
---@param parts lunacl.Array[]
---@param given? integer|{axis: integer?}
---@return lunacl.Array
function join.stack(parts, given)
  return joined("stack", parts, given, true)
end

--- Shifts the elements by `count` positions, wrapping round. Without an axis, it shifts the flattened array.
---@param a lunacl.Array
---@param count integer
---@param given? integer|{axis: integer?}
---@return lunacl.Array
function join.roll(a, count, given)
  check("roll", "the first argument", a, "array")
  count = check("roll", "the count", count, "integer")
  local axis = options.read_with_axis("roll", given, AXIS).axis
  if not axis then return views.reshape(join.roll(views.flatten(a), count, 1), a.shape) end
  axis = shapes.axis("roll", axis, a.ndim)
  local length = a.shape[axis]
  count = count % math.max(length, 1)
  return join.concatenate({ stretch(a, axis, length - count, count), stretch(a, axis, 0, length - count) }, axis)
end

--- Subtracts from each element the one before it; by default, along the last axis.
---@param a lunacl.Array
---@param given? integer|{axis: integer?}
---@return lunacl.Array
function join.diff(a, given)
  check("diff", "the first argument", a, "array")
  local axis = shapes.axis("diff", options.read_with_axis("diff", given, AXIS).axis or -1, a.ndim)
  local count = math.max(a.shape[axis] - 1, 0)
  local later, earlier = stretch(a, axis, 1, count), stretch(a, axis, 0, count)
  return a.dtype == "bool" and later ~ earlier or later - earlier
end

return join

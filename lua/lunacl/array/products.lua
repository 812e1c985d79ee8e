--- Outer, cross and tensor products.

local core = require "lunacl.core"
local join = require "lunacl.array.join"
local matmul = require("lunacl.array.matmul").matmul
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

local check, fail = options.check, options.fail
local products = {}

--- Multiplies every element of `a`, down the rows, by every element of `b`. Both are flattened.
---@param a lunacl.Array
---@param b lunacl.Array|lunacl.List
---@return lunacl.Array
function products.outer(a, b)
  b = operands.second("outer", a, b)
  return views.reshape(a, { a.size, 1 }) * views.flatten(b)
end

--- Gives the cross products of the vectors of three along the last axis. The other axes broadcast.
---@param a lunacl.Array
---@param b lunacl.Array|lunacl.List
---@return lunacl.Array
function products.cross(a, b)
  b = operands.second("cross", a, b)
  if a.shape[a.ndim] ~= 3 or b.shape[b.ndim] ~= 3 then
    fail("cross: the last axes must have 3 elements, got %s and %s", shapes.describe(a.shape), shapes.describe(b.shape))
  end
  shapes.broadcast("cross", a.shape, b.shape)
  return join.roll(a, -1, -1) * join.roll(b, 1, -1) - join.roll(a, 1, -1) * join.roll(b, -1, -1)
end

--- Reads the axes of `tensordot` as a list for each operand.
---@param axes any
---@param a lunacl.Array
---@param b lunacl.Array
---@return any of_a
---@return any of_b
local function paired_axes(axes, a, b)
  if type(axes) == "table" then
    if #check("tensordot", "the axes", axes, "list") ~= 2 then fail "tensordot: the axes are a count, or two lists" end
    return axes[1], axes[2]
  end
  local count, of_a, of_b = check("tensordot", "the number of axes", axes, "count"), {}, {}
  if count > math.min(a.ndim, b.ndim) then
    fail("tensordot: cannot sum over %d axes of arrays that have %d and %d", count, a.ndim, b.ndim)
  end
  for place = 1, count do
    of_a[place], of_b[place] = a.ndim - count + place, place
  end
  return of_a, of_b
end

--- Sums the products over pairs of axes. The result has the other axes of `a`, and then those of `b`.
--- If none is left, it is a Lua value.
---@param a lunacl.Array
---@param b lunacl.Array|lunacl.List
---@param axes? integer|(integer|integer[])[] so many last axes of `a` and first of `b`, or those of each; 2 by default
---@return any
function products.tensordot(a, b, axes)
  b = operands.second("tensordot", a, b)
  local given_a, given_b = paired_axes(axes == nil and 2 or axes, a, b)
  local summed_a, set_a = shapes.axis_list("tensordot", given_a, a.ndim)
  local summed_b, set_b = shapes.axis_list("tensordot", given_b, b.ndim)
  for place = 1, math.max(#summed_a, #summed_b) do
    if not (summed_a[place] and summed_b[place] and a.shape[summed_a[place]] == b.shape[summed_b[place]]) then
      local message = "tensordot: axes %s of shape %s do not match axes %s of shape %s"
      local describe = shapes.describe
      fail(message, describe(summed_a), describe(a.shape), describe(summed_b), describe(b.shape))
    end
  end
  local kept_a, _, inner = shapes.split(a.shape, set_a)
  local rows, columns = shapes.reduced(a.shape, set_a), shapes.reduced(b.shape, set_b)
  local shape = core.check_shape(shapes.joined(rows, columns))
  local left = views.transpose(a, shapes.joined(kept_a, summed_a))
  local right = views.transpose(b, shapes.joined(summed_b, (shapes.split(b.shape, set_b))))
  local product =
    matmul(views.reshape(left, { shapes.size(rows), inner }), views.reshape(right, { inner, shapes.size(columns) }))
  if #shape == 0 then return product:item() end
  return views.reshape(product, shape)
end

return products

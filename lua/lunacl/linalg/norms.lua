--- Implements `norm`, of vectors and of matrices, with the orders of NumPy's.

local core = require "lunacl.core"
local decompositions = require "lunacl.linalg.decompositions"
local dtypes = require "lunacl.base.dtypes"
local moments = require "lunacl.array.moments"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local reduce = require "lunacl.array.reduce"
local reducer = require "lunacl.array.reducer"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

local cast, fail, op = operands.cast, options.fail, core.operations
local norms = {}

local OPTIONS = options.merge(reduce.OPTIONS, { ord = "any" })

---@param sizes lunacl.Array magnitudes
---@param order number positive for the greatest, and else for the least
---@param how lunacl.Reducing
---@return lunacl.Array
local function extreme(sizes, order, how)
  if how.length == 0 then
    if order < 0 then fail("norm: the array is empty (shape %s)", shapes.describe(sizes.shape)) end
    return reducer.reduce(sizes, "add", how)
  end
  return reducer.reduce(sizes, order > 0 and "maximum" or "minimum", how)
end

---@param sizes lunacl.Array magnitudes
---@param order number
---@param how lunacl.Reducing
---@return lunacl.Array
local function of_vectors(sizes, order, how)
  if order == 1 then return reducer.reduce(sizes, "add", how) end
  if order == 0 then return cast(reducer.reduce(core.cast(op.ne(sizes, 0), "int64"), "add", how), sizes.dtype) end
  if math.abs(order) == math.huge then return extreme(sizes, order, how) end
  -- The elements are scaled by the one that counts most, so that no power overflows.
  local function usable(scale)
    return op.where(op.isfinite(scale) & op.gt(scale, 0), scale, 1)
  end
  local powers = (sizes / usable(extreme(sizes, order, reducer.keeping(how)))) ^ order
  return reducer.reduce(powers, "add", how) ^ (1 / order) * usable(extreme(sizes, order, how))
end

---@param a lunacl.Array
---@param real string
---@param order number|string
---@param axes integer[] of the rows and of the columns
---@param how lunacl.Reducing
---@return lunacl.Array
local function of_matrices(a, real, order, axes, how)
  local magnitude = order ~= "nuc" and math.abs(order --[[@as number]])
  if magnitude == 1 or magnitude == math.huge then
    local sums = reduce.sum(op.abs(a), { axis = axes[magnitude == 1 and 1 or 2], keepdims = true })
    return extreme(sums, order --[[@as number]], how)
  end
  if magnitude and magnitude ~= 2 then
    fail("norm: a matrix has no norm of order %s; give one axis, or :flatten() it", order)
  end
  options.check("norm", "the first argument", a, "array")
  local s =
    decompositions.singular_values("norm", views.transpose(a, shapes.joined(shapes.split(a.shape, how.axes), axes)))
  local last = reducer.read("norm", s, { axis = -1 })
  local result = magnitude and extreme(s, order --[[@as number]], last) or reducer.reduce(s, "add", last)
  return views.reshape(cast(result, real), shapes.reduced(a.shape, how.axes, how.keepdims))
end

--- Computes a norm; by default, the root of the sum of the squares. With `ord`, two axes hold matrices, as in
--- NumPy, and any other number of axes holds vectors.
---@param a lunacl.Array
---@param given? lunacl.NormOptions
---@return any
function norms.norm(a, given)
  if type(given) ~= "table" or given.ord == nil then return moments.norm(a, given) end
  local opts = options.read_with_axis("norm", given, OPTIONS)
  local order, how = opts.ord, reducer.read("norm", operands.check_scalars("norm", a), opts)
  local axes = opts.axis and shapes.axis_list("norm", opts.axis, a.ndim) or options.sorted_keys(how.axes)
  opts.ord = nil
  if type(order) == "string" then
    if order ~= "fro" and order ~= "nuc" then
      options.fail(
        "norm: ord must be a number, such as 1 or math.huge, or 'fro' or 'nuc', got %s",
        core.describe(order)
      )
    end
    if #axes ~= 2 then fail("norm: the order '%s' needs two axes, got %d", order, #axes) end
  elseif options.check("norm", "ord", order, "number") ~= order then
    fail "norm: ord is NaN"
  end
  if order == "fro" or order == 2 and #axes ~= 2 then return moments.norm(a, opts) end
  local real, result = moments.types_for("norm", a, opts)
  local values = cast(a, dtypes.facts(a.dtype).is_complex and core.promote(real, a.dtype) or real)
  local norm = #axes == 2 and of_matrices(values, real, order, axes, how) or of_vectors(op.abs(values), order, how)
  return reducer.deliver(a, cast(norm, result), "norm", opts)
end

return norms

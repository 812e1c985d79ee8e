--- The built-in reductions.

local core = require "lunacl.core"
local create = require "lunacl.array.create"
local dtypes = require "lunacl.base.dtypes"
local memoize = require "lunacl.base.memoize"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local reduction = require("lunacl.generators.reduction").with_options
local reductions = require "lunacl.primitives.reductions"
local shapes = require "lunacl.base.shapes"

local as, operations = operands.cast, core.operations
local reduce = {}

---@class lunacl.ReduceTable
---@field axis? integer|integer[]
---@field keepdims? boolean
---@field dtype? string
---@field out? lunacl.Array

--- An axis, a list of axes, or options.
---@alias lunacl.ReduceOptions integer|integer[]|lunacl.ReduceTable

reduce.OPTIONS = { axis = "any", keepdims = "boolean", dtype = "dtype", out = "arrays" }

local plain = memoize(function(name, fold, dtype)
  return reduction(reductions.fields(name, fold, dtype), reduce.OPTIONS)
end)

--- Raises unless every result has an element to come from.
---@param caller string
---@param a lunacl.Array
---@param axis any
function reduce.check_elements(caller, a, axis)
  for folded in pairs(operands.check_real(caller, a).size == 0 and shapes.axis_set(caller, axis, a.ndim) or {}) do
    if a.shape[folded] == 0 then options.fail("%s: the array is empty (shape %s)", caller, shapes.describe(a.shape)) end
  end
end

---@param name string
---@param fold string
---@param type_for fun(dtype: string): string
---@return fun(a: lunacl.Array, given?: lunacl.ReduceOptions): any
local function builtin(name, fold, type_for)
  return function(a, given)
    local is_extreme = name == "min" or name == "max"
    if is_extreme and (options.is_arrays(given) or given == 0 or math.type(given) == "float" and given % 1 ~= 0) then
      options.fail(
        "%s: the second argument is an axis (axes count from 1) or options, got %s; to compare elementwise, use %simum",
        name,
        core.describe(given),
        name
      )
    end
    operands.check_scalars(name, a)
    if is_extreme then
      reduce.check_elements(name, a, a.size == 0 and options.read_with_axis(name, given, reduce.OPTIONS).axis or nil)
    end
    local dtype = operands.result_dtype(name, given, type_for(a.dtype))
    return plain(name, fold, dtype)(as(a, dtype), given)
  end
end

---@param dtype string
---@return string
local function unchanged(dtype)
  return dtype
end

reduce.sum = builtin("sum", "sum", dtypes.for_sums)
reduce.prod = builtin("prod", "prod", dtypes.for_sums)
reduce.min = builtin("min", "min", unchanged)
reduce.max = builtin("max", "max", unchanged)

--- A reduction of whether each element is not zero.
---@param name string
---@param fold string
---@param dtype string
---@return fun(a: lunacl.Array, given?: lunacl.ReduceOptions): any
local function of_truths(name, fold, dtype)
  local run = builtin(name, fold, function()
    return dtype
  end)
  return function(a, given)
    return run(as(operands.check_scalars(name, a), "bool"), given)
  end
end

reduce.any = of_truths("any", "max", "bool")
reduce.all = of_truths("all", "min", "bool")
reduce.count_nonzero = of_truths("count_nonzero", "sum", "int64")

local sum_products = builtin("dot", "sum", dtypes.for_sums)

--- The sum of the products. Integers multiply in 64 bits, and nothing is conjugated.
---@param a lunacl.Array
---@param b lunacl.Array|lunacl.List
---@param given? lunacl.ReduceOptions
---@return any
function reduce.dot(a, b, given)
  local opts = options.read_with_axis("dot", given, reduce.OPTIONS)
  operands.check_scalars("dot", a)
  if type(b) == "table" then b = create.beside(a, b, opts.dtype) end
  local product = (a * options.check("dot", "the second argument", b, "any")).dtype
  local dtype = operands.result_dtype("dot", opts, dtypes.for_sums(product))
  opts.dtype = dtype
  dtype = dtypes.facts(dtype).computed
  return sum_products(as(a, dtype) * (options.is_arrays(b) and as(b, dtype) or b), opts)
end

--- Whether |a - b| <= atol + rtol * |b| everywhere. Infinities must be equal; NaN is close to nothing.
---@param a lunacl.Array
---@param b lunacl.Array|number|lunacl.List
---@param given? {rtol: number?, atol: number?} by default 1e-5 and 1e-8
---@return boolean
function reduce.allclose(a, b, given)
  local facts = dtypes.facts(operands.check_scalars("allclose", a).dtype)
  local opts = options.read("allclose", given, { rtol = "finite", atol = "finite" })
  local real = facts.kind > 1 and facts.computed or dtypes.widest_float(a.queue.device)
  if not options.is_arrays(b) then
    b = core.fromvalue(a.queue, options.check("allclose", "the second argument", b, "any"), real)
  end
  real = core.promote(real, operands.check_scalars("allclose", b).dtype)
  a, b = as(a, real), as(b, real)
  local bound = operations.abs(b) * (opts.rtol or 1e-5) + (opts.atol or 1e-8)
  return reduce.all(operations.le(operations.abs(a - b), bound) & operations.isfinite(b) | operations.eq(a, b))
end

return reduce

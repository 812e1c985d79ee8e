--- The built-in reductions.

local core = require "lunacl.core"
local dtypes = require "lunacl.dtypes"
local folds = require "lunacl.array.folds"
local options = require "lunacl.options"
local reduction = require("lunacl.generators.reduction").reduction
local shapes = require "lunacl.shapes"

local reduce = {}

---@class lunacl.ReduceTable
---@field axis? integer|integer[]
---@field keepdims? boolean
---@field dtype? string
---@field out? lunacl.Array

--- An axis, a list of axes, or options.
---@alias lunacl.ReduceOptions integer|integer[]|lunacl.ReduceTable

local OPTIONS = { axis = "any", keepdims = "boolean", dtype = "dtype", out = "array" }

local plain = folds.cached(function(fold, dtype)
  return reduction(options.merge(folds.fields(fold, dtype), { name = fold }))
end)

---@param a lunacl.Array
---@param dtype string
---@return lunacl.Array
local function as(a, dtype)
  return a.dtype == dtype and a or core.cast(a, dtype)
end

---@param fold string
---@param type_for fun(dtype: string): string
---@param needs_elements? boolean
---@return fun(a: lunacl.Array, given?: lunacl.ReduceOptions): any
local function builtin(fold, type_for, needs_elements)
  return function(a, given)
    folds.check_scalars(fold, a)
    local opts = options.read_with_axis(fold, given, OPTIONS)
    if needs_elements and a.size == 0 then
      for axis in pairs(shapes.axis_set(fold, opts.axis, a.ndim)) do
        if a.shape[axis] == 0 then options.fail("%s: the array is empty (shape %s)", fold, shapes.describe(a.shape)) end
      end
    end
    local dtype = opts.dtype or type_for(a.dtype)
    return plain(fold, dtype)(as(a, dtype), opts)
  end
end

---@param dtype string
---@return string
local function unchanged(dtype)
  return dtype
end

reduce.sum = builtin("sum", dtypes.for_sums)
reduce.prod = builtin("prod", dtypes.for_sums)
reduce.min = builtin("min", unchanged, true)
reduce.max = builtin("max", unchanged, true)

local averager = folds.cached(function(sum, result)
  -- An integer sum is divided exactly first, since it may not fit a float's digits.
  local finish = not dtypes.facts(sum).is_float and "n ? (R)(a / n) + (R)(a % n) / n : (R)NAN" or "a / n"
  return reduction(options.merge(folds.fields("sum", sum), {
    name = "mean",
    result = result,
    finish = finish:gsub("%(R%)", ("(%s)"):format(dtypes.facts(result).ctype)),
  }))
end)

--- The mean. That of integers starts from their 64-bit sum.
---@param a lunacl.Array
---@param given? lunacl.ReduceOptions
---@return any
function reduce.mean(a, given)
  folds.check_scalars("mean", a)
  local opts = options.read_with_axis("mean", given, OPTIONS)
  local is_float = dtypes.facts(a.dtype).is_float
  if not is_float and next(opts) == nil then
    local sum = reduce.sum(a)
    return (sum < 0 and dtypes.for_sums(a.dtype) == "uint64" and sum + 2 ^ 64 or sum) / a.size
  end
  local result = opts.dtype or dtypes.for_fractions(a.dtype)
  local sum = is_float and result or dtypes.for_sums(a.dtype)
  return averager(sum, result)(as(a, sum), opts)
end

return reduce

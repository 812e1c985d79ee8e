--- The built-in scans.

local dtypes = require "lunacl.base.dtypes"
local folds = require "lunacl.primitives.reductions"
local options = require "lunacl.base.options"
local scan = require("lunacl.generators.scan").with_options

local accumulate = {}

---@alias lunacl.ScanOptions integer|{axis: integer?, exclusive: boolean?, dtype: string?, out: lunacl.Array?}

local OPTIONS = { axis = "integer", exclusive = "boolean", dtype = "dtype", out = "arrays" }

local scanner = folds.cached(function(fold, dtype)
  return scan(options.merge(folds.fields("cum" .. fold, fold, dtype), { commutative = true }), OPTIONS)
end)

---@param fold string
---@param widens boolean whether integers become 64-bit
---@return fun(a: lunacl.Array, given?: lunacl.ScanOptions): lunacl.Array
local function builtin(fold, widens)
  local check = widens and folds.check_scalars or folds.check_real
  local name = "cum" .. fold
  return function(a, given)
    check(name, a)
    local dtype = folds.result_dtype(name, given, widens and dtypes.for_sums(a.dtype) or a.dtype)
    return (scanner(fold, dtype)(folds.as(a, dtype), given))
  end
end

accumulate.cumsum = builtin("sum", true)
accumulate.cumprod = builtin("prod", true)
accumulate.cummin = builtin("min", false)
accumulate.cummax = builtin("max", false)

return accumulate

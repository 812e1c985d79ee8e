--- The built-in scans.

local dtypes = require "lunacl.base.dtypes"
local memoize = require "lunacl.base.memoize"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local reductions = require "lunacl.primitives.reductions"
local scan = require("lunacl.generators.scan").with_options

local accumulate = {}

---@alias lunacl.ScanOptions integer|{axis: integer?, exclusive: boolean?, dtype: string?, out: lunacl.Array?}

local OPTIONS = { axis = "integer", exclusive = "boolean", dtype = "dtype", out = "arrays" }

local scanner = memoize(function(fold, dtype)
  return scan(options.merge(reductions.fields("cum" .. fold, fold, dtype), { commutative = true }), OPTIONS)
end)

---@param fold string
---@param widens boolean whether integers become 64-bit
---@return fun(a: lunacl.Array, given?: lunacl.ScanOptions): lunacl.Array
local function builtin(fold, widens)
  local check = widens and operands.check_scalars or operands.check_real
  local name = "cum" .. fold
  return function(a, given)
    check(name, a)
    local dtype = operands.result_dtype(name, given, widens and dtypes.for_sums(a.dtype) or a.dtype)
    return (scanner(fold, dtype)(operands.cast(a, dtype), given))
  end
end

accumulate.cumsum = builtin("sum", true)
accumulate.cumprod = builtin("prod", true)
accumulate.cummin = builtin("min", false)
accumulate.cummax = builtin("max", false)

return accumulate

--- The built-in scans: cumsum, cumprod, cummin and cummax.

local dtypes = require "lunacl.base.dtypes"
local operands = require "lunacl.array.operands"
local reductions = require "lunacl.primitives.reductions"

local accumulate = {}

--- Makes the public function for one scan.
---@param op string "sum", "prod", "min" or "max"
---@param widens boolean whether integers become 64-bit
---@return fun(a: lunacl.Array, given?: lunacl.ScanOptions): lunacl.Array
local function builtin(op, widens)
  local check = widens and operands.check_scalars or operands.check_real
  local name = "cum" .. op
  return function(a, given)
    check(name, a)
    local dtype = operands.result_dtype(name, given, widens and dtypes.for_sums(a.dtype) or a.dtype)
    return (reductions.scan(op, dtype)(operands.cast(a, dtype), given))
  end
end

accumulate.cumsum = builtin("sum", true)
accumulate.cumprod = builtin("prod", true)
accumulate.cummin = builtin("min", false)
accumulate.cummax = builtin("max", false)

return accumulate

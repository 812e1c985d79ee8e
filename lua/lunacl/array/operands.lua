--- Checks and converts the arguments that array functions share.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local options = require "lunacl.base.options"

local operands = {}

--- The array itself if it has the type already.
---@param a lunacl.Array
---@param dtype string
---@return lunacl.Array
function operands.cast(a, dtype)
  return a.dtype == dtype and a or core.cast(a, dtype)
end

--- The type of a reduction's result, by options that a generator has yet to check: their `dtype`, or else
--- the usual one, with as many digits as `out` has.
---@param caller string
---@param given any
---@param usual string
---@return string
function operands.result_dtype(caller, given, usual)
  if given == nil or type(given) == "number" then return usual end
  if type(given) ~= "table" then
    options.fail("%s: expected an axis or options, got %s", caller, core.describe(given))
  end
  if given.dtype then return options.check(caller, "dtype", given.dtype, "dtype") end
  local out = options.is_arrays(given.out) and dtypes.facts(given.out.dtype)
  local are_floats = out and out.is_scalar and out.kind > 1 and dtypes.facts(usual).kind > 1
  return out and are_floats and core.promote(usual, out.part) or usual
end

--- Raises unless `a` is an array of numbers or booleans.
---@param caller string
---@param a any
---@return lunacl.Array
function operands.check_scalars(caller, a)
  options.check(caller, "the first argument", a, "arrays")
  if not dtypes.facts(a.dtype).is_scalar then
    options.fail("%s: needs an array of numbers, got one of %s", caller, a.dtype)
  end
  return a
end

--- Raises unless `a` is an array whose elements have an order.
---@param caller string
---@param a any
---@return lunacl.Array
function operands.check_real(caller, a)
  if dtypes.facts(operands.check_scalars(caller, a).dtype).is_complex then
    options.fail("%s: needs real numbers, got %s; take :real(), :imag() or :abs()", caller, a.dtype)
  end
  return a
end

return operands

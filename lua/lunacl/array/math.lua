--- Implements the math functions that are made of others, such as those of OpenCL C with two results.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local numbers = require "lunacl.base.numbers"
local operands = require "lunacl.array.operands"

local op = core.operations
local functions = {}

---@param caller string
---@param a lunacl.Array
---@return lunacl.Array
local function as_floats(caller, a)
  return operands.cast(a, dtypes.for_fractions(operands.check_real(caller, a).dtype))
end

---@param a lunacl.Array
---@return lunacl.Array fraction with the sign of the whole
---@return lunacl.Array whole
function functions.modf(a)
  if type(a) == "number" then return numbers.composed.modf(a) end
  a = as_floats("modf", a)
  local whole = op.trunc(a)
  return op.copysign(op.where(op.isinf(a), 0, a - whole), a), whole
end

---@param a lunacl.Array
---@return lunacl.Array fraction from 0 to below 1
---@return lunacl.Array floor
function functions.fract(a)
  if type(a) == "number" then return numbers.composed.fract(a) end
  a = as_floats("fract", a)
  local floor, one = op.floor(a), core.fromvalue(a.queue, 1, a.dtype)
  return op.where(op.isinf(a), 0, op.minimum(a - floor, op.nextafter(one, 0))), floor
end

---@param a lunacl.Array
---@return lunacl.Array mantissa with a magnitude from 0.5 to below 1
---@return lunacl.Array exponent
function functions.frexp(a)
  if type(a) == "number" then return numbers.composed.frexp(a) end
  a = as_floats("frexp", a)
  local exponent = op.where(op.isfinite(a) & op.ne(a, 0), op.ilogb(a) + 1, 0)
  return op.ldexp(a, -exponent), exponent
end

---@param a lunacl.Array
---@return lunacl.Array sine
---@return lunacl.Array cosine
function functions.sincos(a)
  if type(a) == "number" then return numbers.composed.sincos(a) end
  return op.sin(operands.check_scalars("sincos", a)), op.cos(a)
end

---@param a lunacl.Array
---@return lunacl.Array logarithm
---@return lunacl.Array sign of the gamma function; 0 at its poles
function functions.lgamma_r(a)
  if type(a) == "number" then return numbers.composed.lgamma_r(a) end
  a = as_floats("lgamma_r", a)
  return op.lgamma(a), core.cast(op.where(op.gt(a, 0), 1, op.sign(op.sinpi(a))), "int32")
end

---@param a lunacl.Array
---@param b lunacl.Array|number
---@return lunacl.Array remainder
---@return lunacl.Array quotient only its sign and its lowest seven bits
function functions.remquo(a, b)
  if type(a) == "number" and type(b) == "number" then return numbers.composed.remquo(a, b) end
  local remainder = op.remainder(as_floats("remquo", a), b)
  -- Reduce `a` modulo 128 * b first, so that the quotient is small enough to be exact.
  local reduced = op.fmod(a, core.cast(op.where(op.isnan(remainder), 1, b), remainder.dtype) * 128)
  return remainder, op.fmod(core.cast(op.rint((reduced - remainder) / b), "int32"), 128)
end

--- Gives log(exp(a) + exp(b)), which does not overflow on the way.
---@param a lunacl.Array|number
---@param b lunacl.Array|number|lunacl.List
---@return lunacl.Array
function functions.logaddexp(a, b)
  if type(a) == "number" and type(b) == "number" then return numbers.composed.logaddexp(a, b) end
  if type(a) == "number" then
    a, b = b, a
  end
  local dtype = op.fdim(operands.check_real("logaddexp", a), b).dtype
  a = operands.cast(a --[[@as lunacl.Array]], dtypes.facts(dtype).computed)
  -- Equal infinities have no difference, but their sum is that infinity.
  local gap = op.where(op.eq(a, b), 0, op.abs(a - b))
  return operands.cast(op.maximum(a, b) + op.log1p(op.exp(-gap)), dtype)
end

--- Gives the angle of each complex number, from -pi to pi.
---@param a lunacl.Array
---@return lunacl.Array
function functions.angle(a)
  if type(a) == "number" then return numbers.composed.angle(a) end
  return op.atan2(op.imag(operands.check_scalars("angle", a)), op.real(a))
end

return functions

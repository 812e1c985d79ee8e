--- The elementwise functions of plain numbers, which are worked in double precision on the host.

local core = require "lunacl.core"
local options = require "lunacl.base.options"

local libm, op = core.libm, core.operations
local numbers = {}

local INT_MAX = 0x7fffffff

---@param x number
---@return number
local function sinpi(x)
  -- The angle is reduced exactly, so whole turns give 0.
  local reduced = libm.remainder(x, 2)
  if math.abs(reduced) > 0.5 then reduced = libm.copysign(1, reduced) - reduced end
  return reduced == 0 and libm.copysign(0, x) or math.sin(math.pi * reduced)
end

---@param x number
---@return number
local function cospi(x)
  return math.sin(math.pi * (0.5 - math.abs(libm.remainder(x, 2))))
end

-- stylua: ignore
--- These take and give floats. In a kernel they are OpenCL C's functions.
---@type table<string, fun(...: number): number>
local OF_FLOATS = options.merge(libm, {
  round = libm.rint,
  sinpi = sinpi,
  cospi = cospi,
  tanpi = function(x) return sinpi(x) / cospi(x) end,
  asinpi = function(x) return math.asin(x) / math.pi end,
  acospi = function(x) return math.acos(x) / math.pi end,
  atanpi = function(x) return math.atan(x) / math.pi end,
  atan2pi = function(y, x) return math.atan(y, x) / math.pi end,
  exp10 = function(x) return 10 ^ x end,
  rsqrt = function(x) return 1 / math.sqrt(x) end,
  recip = function(x) return 1 / x end,
  divide = function(x, y) return x / y end,
  powr = function(x, y)
    local exponent = y * math.log(x)
    return exponent ~= exponent and exponent or math.abs(x) ^ y
  end,
  pown = libm.pow,
  rootn = function(x, n)
    if n == 0 then return 0 / 0 end
    return n % 2 == 1 and libm.copysign(math.abs(x) ^ (1 / n), x) or (x < 0 and 0 / 0 or x ^ (1 / n))
  end,
  mad = libm.fma,
  ilogb = function(x) return x == 0 and -INT_MAX - 1 or math.tointeger(libm.logb(x)) or INT_MAX end,
  signbit = function(x) return libm.copysign(1, x) < 0 end,
})

-- stylua: ignore
--- These give an integer if every operand is one.
---@type table<string, fun(...: integer): integer>
local OF_INTEGERS = {
  fmin = math.min,
  fmax = math.max,
  fmod = function(a, b) return b == 0 and 0 or math.fmod(a, b) end,
  pow = function(base, exponent)
    if exponent < 0 then return (base == 1 or base == -1) and (exponent % 2 == 0 and 1 or base) or 0 end
    local power = 1
    while exponent > 0 do
      power, base, exponent = exponent & 1 == 1 and power * base or power, base * base, exponent >> 1
    end
    return power
  end,
  popcount = function(a)
    local count = 0
    while a ~= 0 do a, count = a & a - 1, count + 1 end
    return count
  end,
  clz = function(a)
    local count = 64
    while a ~= 0 do a, count = a >> 1, count - 1 end
    return count
  end,
}
for name in ("floor ceil trunc round rint"):gmatch "%S+" do
  OF_INTEGERS[name] = math.floor
end

--- As in an array, 0 counts as false.
---@param x number|boolean
---@return boolean
local function is_true(x)
  return x ~= 0 and x ~= false
end

-- stylua: ignore
--- These are written in the subset of Lua that compiles, so a kernel runs the same code.
---@type table<string, function>
numbers.composed = {
  eq = function(a, b) return a == b end,
  ne = function(a, b) return a ~= b end,
  lt = function(a, b) return a < b end,
  le = function(a, b) return a <= b end,
  gt = function(a, b) return a > b end,
  ge = function(a, b) return a >= b end,
  logical_and = function(a, b) return is_true(a) and is_true(b) end,
  logical_or = function(a, b) return is_true(a) or is_true(b) end,
  logical_xor = function(a, b) return is_true(a) ~= is_true(b) end,
  logical_not = function(a) return not is_true(a) end,
  where = function(mask, a, b)
    if is_true(mask) then return a end
    return b
  end,
  isnan = function(x) return x ~= x end,
  isinf = function(x) return math.abs(x) == math.huge end,
  isfinite = function(x) return x - x == 0 end,
  minimum = function(a, b) return (a < b or a ~= a) and a or b end,
  maximum = function(a, b) return (a > b or a ~= a) and a or b end,
  clip = function(x, low, high)
    local raised = low and op.maximum(x, low) or x
    return high and op.minimum(raised, high) or raised
  end,
  abs = function(x) return math.abs(x) end,
  sign = function(x)
    local one = math.type(x) == "float" and 1.0 or 1
    return x > 0 and one or x < 0 and -one or x == 0 and x - x or x
  end,
  real = function(x) return x * 1 end,
  conj = function(x) return x * 1 end,
  imag = function(x) return math.type(x) == "float" and 0.0 or 0 end,
  angle = function(x) return math.atan(0, x) end,
  degrees = function(x) return math.deg(x) end,
  radians = function(x) return math.rad(x) end,
  maxmag = function(a, b)
    return op.fabs(a) > op.fabs(b) and a * 1.0 or op.fabs(b) > op.fabs(a) and b * 1.0 or op.fmax(a * 1.0, b)
  end,
  minmag = function(a, b)
    return op.fabs(a) < op.fabs(b) and a * 1.0 or op.fabs(b) < op.fabs(a) and b * 1.0 or op.fmin(a * 1.0, b)
  end,
  step = function(edge, x) return x < edge and 0.0 or 1.0 end,
  mix = function(a, b, t) return a + (b * 1.0 - a) * t end,
  smoothstep = function(low, high, x)
    local t = op.fmin(op.fmax((x * 1.0 - low) / (high * 1.0 - low), 0), 1)
    return t * t * (3 - 2 * t)
  end,
  logaddexp = function(a, b) return op.maximum(a, b) + op.log1p(op.exp(a == b and 0 or -math.abs(a * 1.0 - b))) end,
  modf = function(x)
    local whole = op.trunc(x * 1.0)
    return op.copysign(op.isinf(x) and 0 or x - whole, x), whole
  end,
  fract = function(x)
    local floor = op.floor(x * 1.0)
    return op.isinf(x) and 0.0 or op.minimum(x - floor, op.nextafter(1, 0)), floor
  end,
  frexp = function(x)
    local exponent = op.isfinite(x) and x ~= 0 and op.ilogb(x) + 1 or 0
    return op.ldexp(x, -exponent), exponent
  end,
  sincos = function(x) return op.sin(x), op.cos(x) end,
  lgamma_r = function(x) return op.lgamma(x), (x > 0 or op.sinpi(x) > 0) and 1 or op.sinpi(x) < 0 and -1 or 0 end,
  remquo = function(a, b)
    local remainder = op.remainder(a, b)
    -- The dividend is reduced first, so that the quotient is small enough to be exact.
    return remainder, math.fmod(math.tointeger(op.rint((op.fmod(a * 1.0, b * 128.0) - remainder) / b)) or 0, 128)
  end,
}

---@param name string
---@return boolean
function numbers.takes_booleans(name)
  return name == "eq" or name == "ne" or name == "where" or name:find "^logical" ~= nil
end

--- The functions whose second operand is an integer.
numbers.TAKES_EXPONENT = { ldexp = true, pown = true, rootn = true }

--- Whether the function has a form for integers, and one for floats.
---@param name string
---@return boolean
---@return boolean
function numbers.forms(name)
  return OF_INTEGERS[name] ~= nil, OF_FLOATS[name:gsub("^native_", ""):gsub("^half_", "")] ~= nil
end

--- Applies an operation of src/graph/operation.h.
---@param name string
---@param ... number|boolean
---@return number|boolean
function numbers.apply(name, ...)
  local are_integers = true
  for place, operand in ipairs { ... } do
    if not numbers.takes_booleans(name) then
      local is_exponent = place == 2 and numbers.TAKES_EXPONENT[name]
      options.check(name, "operand " .. place, operand, is_exponent and "integer" or "number")
    end
    are_integers = are_integers and math.type(operand) == "integer"
  end
  local fn = numbers.composed[name]
    or are_integers and OF_INTEGERS[name]
    or OF_FLOATS[name:gsub("^native_", ""):gsub("^half_", "")]
    or options.fail("'%s' needs %s", name, OF_INTEGERS[name] and "integers" or "an array")
  return fn(...)
end

return numbers

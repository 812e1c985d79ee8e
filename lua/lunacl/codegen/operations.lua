--- OpenCL C for the elementwise operations and casts, with lunacl's value rules.

local dtypes = require "lunacl.base.dtypes"
local numbers = require "lunacl.base.numbers"

local operations = {}

-- Each table below maps an operation of src/graph/operation.h to a template of its expression.
-- An operation with no template calls the OpenCL C function of the same name. In a template:
--
--   $1, $2, $3  are the operands
--   $T          is their C type, and $B its width in bits
--   $U          is the unsigned type of that width
--   $W          is uint or ulong, in which integer arithmetic wraps with no undefined behaviour
--
-- A function whose name ends in _$T is defined in kernels/common/arithmetic.cl, or complex.cl there.

--- These hold for every real type that has no template of its own.
local ANY = {
  eq = "$1 == $2",
  ne = "$1 != $2",
  lt = "$1 < $2",
  le = "$1 <= $2",
  gt = "$1 > $2",
  ge = "$1 >= $2",
  logical_and = "$1 & $2",
  logical_or = "$1 | $2",
  logical_xor = "$1 ^ $2",
  logical_not = "!$1",
  where = "$1 ? $2 : $3",
  cast = "$1",
  component = "$2 == 0 ? $1.x : $2 == 1 ? $1.y : $2 == 2 ? $1.z : $1.w",
  real = "$1",
  imag = "0",
  conj = "$1",
  idiv = "floor_divide_$T($1, $2)",
  mod = "modulo_$T($1, $2)",
}

--- Converts an exponent to int. One beyond that range is clamped, but stays odd or even.
local EXPONENT =
  "(int)($2 > INT_MAX ? INT_MAX - 1 + ($2 & 1) : $2 < 0 && (long)$2 < INT_MIN ? INT_MIN + 2 + ($2 & 1) : $2)"

--- Larger floats are whole already. See QUIRK_MISCOMPILES_EXTREME_CONSTANTS.
local RINT = "fabs($1) < ($B == 64 ? 0x1p52f : 0x1p23f) ? rint($1) : $1"

--- These are for floats. `divide` and `recip` stand in for their native_ and half_ forms on float64.
local FLOAT = {
  add = "$1 + $2",
  sub = "$1 - $2",
  mul = "$1 * $2",
  div = "$1 / $2",
  divide = "$1 / $2",
  recip = "1 / $1",
  complex = "($T2)($1, $2)",
  neg = "-$1",
  abs = "fabs($1)",
  round = RINT,
  rint = RINT,
  sign = "$1 > 0 ? ($T)1 : $1 < 0 ? ($T)-1 : $1 == 0 ? ($T)0 : $1",
  minimum = "($1 < $2) | ($1 != $1) ? $1 : $2",
  maximum = "($1 > $2) | ($1 != $1) ? $1 : $2",
  isnan = "$1 != $1",
  isinf = "fabs($1) == INFINITY",
  isfinite = "fabs($1) < INFINITY",
  signbit = "as_$U($1) >> ($B - 1)",
}

--- See QUIRK_MISCOMPILES_EXTREME_CONSTANTS. The other functions that have it are replaced by those of kernels/math/.
local MISHANDLES_NAN = { floor = true, ceil = true, trunc = true, exp2 = true, exp10 = true }

local TAKES_EXPONENT = numbers.TAKES_EXPONENT

--- These are for integers, and for bool unless BOOL has its own.
local INTEGER = {
  add = "($W)$1 + ($W)$2",
  sub = "($W)$1 - ($W)$2",
  mul = "($W)$1 * ($W)$2",
  neg = "-($W)$1",
  abs = "$1 < 0 ? -($W)$1 : ($W)$1",
  sign = "($1 > 0) - ($1 < 0)",
  floor = "$1",
  ceil = "$1",
  trunc = "$1",
  round = "$1",
  rint = "$1",
  minimum = "$1 < $2 ? $1 : $2",
  maximum = "$1 > $2 ? $1 : $2",
  fmin = "$1 < $2 ? $1 : $2",
  fmax = "$1 > $2 ? $1 : $2",
  band = "$1 & $2",
  bor = "$1 | $2",
  bxor = "$1 ^ $2",
  bnot = "~$1",
  isnan = "0",
  isinf = "0",
  isfinite = "1",
  signbit = "$1 < 0",
  fmod = "truncated_modulo_$T($1, $2)",
  pow = "power_$T($1, $2)",
  shl = "shift_left_$T($1, $2)",
  shr = "shift_right_$T($1, $2)",
}

--- The other operations on complex numbers are functions of kernels/common/complex.cl.
local COMPLEX = {
  add = "$1 + $2",
  sub = "$1 - $2",
  neg = "-$1",
  real = "$1.x",
  imag = "$1.y",
  conj = "($T)($1.x, -$1.y)",
  eq = "$1.x == $2.x && $1.y == $2.y",
  ne = "$1.x != $2.x || $1.y != $2.y",
  isnan = "isnan($1.x) || isnan($1.y)",
  isinf = "isinf($1.x) || isinf($1.y)",
  isfinite = "isfinite($1.x) && isfinite($1.y)",
  where = ANY.where,
  cast = ANY.cast,
}

--- These work on the bits of a float16. The others convert it to float32 first.
local HALF = { where = ANY.where, cast = ANY.cast, nextafter = "next_half($1, $2)" }

--- The file of kernels/math/ that has each function. Its forms are fast on any CPU driver.
local MATH_FILES = {}
for file, names in pairs {
  parts = "logb ilogb ldexp nextafter maxmag minmag fmod remainder",
  exponential = "exp expm1 sinh cosh tanh",
  logarithm = "log log2 log10 log1p asinh acosh atanh",
  power = "pow powr pown rootn cbrt hypot",
  trigonometry = "sin cos tan sinpi cospi tanpi",
  arcs = "asin acos atan atan2 asinpi acospi atanpi atan2pi",
  special = "erf erfc lgamma tgamma",
} do
  for name in names:gmatch "%S+" do
    MATH_FILES[name] = file
  end
end

--- A bool is a uchar that is 0 or 1.
local BOOL = { add = "$1 | $2", mul = "$1 & $2", bnot = "!$1", abs = "$1" }

---@param name string
---@return string
local function exact_name(name)
  return name:match "^native_(.*)" or name:match "^half_(.*)" or name
end

operations.exact_name = exact_name

--- How generated code names a type. A struct gets a prefix, so that a user's variable can have its name.
---@param dtype string
---@return string
function operations.ctype(dtype)
  return dtypes.facts(dtype).category == "struct" and "struct_" .. dtype or dtypes.storage_ctype(dtype)
end

--- The least float that is too large for an integer dtype.
---@param dtype string
---@return string
function operations.float_limit(dtype)
  local facts = dtypes.facts(dtype)
  return ("0x1p%df"):format(8 * facts.size - (facts.category == "signed" and 1 or 0))
end

---@param name string
---@return string?
function operations.float_template(name)
  return FLOAT[name]
end

--- Whether an operation's second operand is an integer beside a float.
---@param name string
---@return boolean
function operations.takes_exponent(name)
  return TAKES_EXPONENT[name] or false
end

--- The call of a math function that kernels/math/ has, and the line that defines it. On a CPU it also
--- stands in for the native_ and half_ forms.
---@param name string
---@param ctype string of a float or a vector of floats
---@param list string the arguments
---@return string?
---@return string?
function operations.math_call(name, ctype, list)
  local exact = exact_name(name)
  if not MATH_FILES[exact] then return nil end
  local call = exact == "pow" and ("POW_%s(%s)"):format(ctype, list) or ("MATH(%s, %s)(%s)"):format(exact, ctype, list)
  if exact ~= name then call = ("(HAS_OWN_MATH ? %s : %s(%s))"):format(call, name, list) end
  return call, ('#include "math/%s.cl" /* for %s */'):format(MATH_FILES[exact], ctype)
end

--- The lines that define the functions of kernels/common/arithmetic.cl for a type of float.
---@param ctype string
---@return string
function operations.float_functions(ctype)
  return ('#include "math/parts.cl" /* for %s */\nFLOAT_FUNCTIONS(%s, MATH(fmod, %s))'):format(ctype, ctype, ctype)
end

--- Whether an operation calls a function, and so takes much longer than an instruction.
---@param name string
---@param dtype string
---@return boolean
function operations.is_call(name, dtype)
  local template = (dtypes.facts(dtype).is_inexact and FLOAT or INTEGER)[name] or ANY[name]
  return not template or template:find "_%$T" ~= nil
end

--- The expression that converts a variable.
---@param value string
---@param from string
---@param to string
---@return string
function operations.convert(value, from, to)
  if from == to then return value end
  local source, result = dtypes.facts(from), dtypes.facts(to)
  if from == "float16" then return operations.convert(("lunacl_from_half(%s)"):format(value), "float32", to) end
  if source.is_complex then
    if to == "bool" then return ("(uchar)(%s.x != 0 || %s.y != 0)"):format(value, value) end
    if result.is_complex then return ("convert_%s(%s)"):format(result.ctype, value) end
    return operations.convert(value .. ".x", source.part, to)
  end
  if result.is_complex then
    return ("(%s)(%s, 0)"):format(result.ctype, operations.convert(value, from, result.part))
  end
  if to == "float16" then return ("lunacl_half_of_%s(%s)"):format(from == "float64" and "double" or "float", value) end
  if to == "bool" then return ("(uchar)(%s != 0)"):format(value) end
  if not (source.is_float and result.is_integer) then return ("(%s)%s"):format(result.ctype, value) end
  -- Drivers disagree on what convert_int_sat makes of NaN and of the limits.
  local least, greatest = dtypes.limits(to)
  local fields = { X = value, T = result.ctype, L = least, G = greatest, E = operations.float_limit(to) }
  return (("($T)($X >= $E ? $G : $X > $L ? ($T)$X : $X == $X ? $L : 0)"):gsub("%$(%u)", fields))
end

--- The types in which an operation is worked out: that of its operands, and that which it then gives.
---@param name string
---@param dtype string of its result
---@param operands {dtype: string}[]
---@return string operand
---@return string result
function operations.working_types(name, dtype, operands)
  local operand = operands[name == "where" and 2 or 1].dtype
  for _, each in ipairs(operands) do
    if dtypes.facts(each.dtype).is_complex then operand = each.dtype end
  end
  if HALF[name] or name == "merge" or name == "bitcast" then return operand, dtype end
  return dtypes.facts(operand).computed, dtypes.facts(dtype).computed
end

--- The expression for an operation on variables of type `dtype`, still to be cast to its result.
---@param name string
---@param dtype string
---@param operands string[]
---@param result? string needed by random draws and `bitcast`
---@return string expression
---@return string? functions the lines that define the functions which it calls
function operations.apply(name, dtype, operands, result)
  local facts, list = dtypes.facts(dtype), table.concat(operands, ", ")
  if name == "merge" then
    local staged, before, current = table.unpack(operands)
    return ("same_bytes(&%s, &%s, sizeof %s) ? %s : %s"):format(staged, before, staged, current, staged)
  end
  if name == "bitcast" then
    return ("as_%s(%s)"):format(operations.ctype(result --[[@as string]]), list)
  end
  if name:find "^random_" then
    local file = name == "random_poisson" and "poisson" or "philox"
    return ("%s_%s(%s)"):format(name, dtypes.facts(result).ctype, list), ('#include "random/%s.cl"'):format(file)
  end
  -- The native_ and half_ functions exist only for float.
  if dtype == "float64" then name = exact_name(name) end
  if facts.is_float and dtype ~= "float16" then
    if TAKES_EXPONENT[name] then
      local exponent = name == "ldexp" and ("clamp(%s, -4096, 4096)"):format(EXPONENT) or EXPONENT
      list = operands[1] .. ", " .. exponent:gsub("%$2", operands[2])
    end
    local call, needed = operations.math_call(name, facts.ctype, list)
    if call then return call, needed end
  end
  if facts.is_complex and name == "abs" then
    local call, needed =
      operations.math_call("hypot", dtypes.facts(facts.part).ctype, ("%s.x, %s.y"):format(list, list))
    return call, --[[@as string]]
      needed
  end
  local template = dtype == "bool" and BOOL[name]
    or dtype == "float16" and HALF[name]
    or facts.is_complex and (COMPLEX[name] or ("complex_%s_$T(%s)"):format(name, list))
    or (facts.is_float and FLOAT or INTEGER)[name]
    or ANY[name]
  if not template and MISHANDLES_NAN[exact_name(name)] then return ("UNLESS_NAN(%s, %s)"):format(name, list) end
  if not template then return ("%s(%s)"):format(name, list) end
  local fields = { operands[1], operands[2], operands[3], T = facts.ctype, B = 8 * facts.size }
  if facts.is_scalar and not facts.is_complex then
    fields.U, fields.W = dtypes.unsigned_ctype(dtype), facts.size == 8 and "ulong" or "uint"
  end
  local expression = template:gsub("%$(%w)", function(key)
    return fields[tonumber(key) or key]
  end)
  if not template:find "_%$T" then return expression end
  if facts.is_complex then
    local types = facts.part == "float64" and "double2, double, DBL_MAX" or "float2, float, FLT_MAX"
    return expression, ('#include "common/complex.cl"\nCOMPLEX_FUNCTIONS(%s)'):format(types)
  end
  if facts.is_float then return expression, operations.float_functions(facts.ctype) end
  return expression, ("INTEGER_FUNCTIONS(%s, %s)"):format(facts.ctype, fields.W)
end

--- Returns the code of a neutral value, which the compiler cannot take for a constant if it is a byte.
--- No launch has a third dimension, so this adds 0. See QUIRK_MISCOMPILES_BYTE_SELECT.
---@param text string
---@param dtype string
---@return string
function operations.neutral(text, dtype)
  local facts = dtypes.facts(dtype)
  return facts.is_integer and facts.size == 1 and ("(%s)(%s + get_global_id(2))"):format(facts.ctype, text) or text
end

return operations

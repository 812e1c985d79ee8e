--- OpenCL C for operations and casts on a CPU's vectors. Whatever has none here is done lane by lane.
--- The vectors are those of Clang; see QUIRK_HAS_CLANG_VECTORS. A bool is a uchar that is 0 or 1.

local dtypes = require "lunacl.base.dtypes"
local operations = require "lunacl.codegen.operations"

local vectors = {}

--- kernels/common/vectors.cl is written for this many.
vectors.LANES = 16

-- These are templates like those of codegen/operations.lua, except that $T and $U are vector types.
-- $M is the signed vector type of the same width, which a comparison gives and `?:` takes.

local COMPARISONS = { eq = "==", ne = "!=", lt = "<", le = "<=", gt = ">", ge = ">=" }

local ANY = {
  where = "CAST_16($M, $1) != ($M)0 ? $2 : $3",
  real = "$1",
  conj = "$1",
}

local FLOAT = {
  isnan = "TRUTH($1 != $1)",
  isinf = "TRUTH(fabs($1) == ($T)INFINITY)",
  isfinite = "TRUTH(fabs($1) < ($T)INFINITY)",
  signbit = "TRUTH(as_$M($1) < ($M)0)",
  abs = "as_$T(as_$U($1) << 1 >> 1)",
  sqrt = "sqrt($1)",
  rsqrt = "1 / sqrt($1)",
  round = "RINT_16($1)",
  rint = "RINT_16($1)",
  floor = "FLOOR_16($1)",
  ceil = "-FLOOR_16(-$1)",
  step = "$2 < $1 ? ($T)0 : ($T)1",
}

--- The scalar templates of these suit vectors of floats too.
local SAME_AS_SCALAR = "add sub mul div divide recip neg sign minimum maximum"

--- OpenCL C has vector forms of these, which take and give one type.
local BUILT_IN = "trunc fmin fmax fabs degrees radians copysign fdim fma mad mix smoothstep exp2 exp10"

--- The functions of kernels/common/arithmetic.cl that have vector forms.
local DIVISIONS = { idiv = "floor_divide_$T($*)", mod = "modulo_$T($*)" }

for name in (SAME_AS_SCALAR .. " " .. BUILT_IN):gmatch "%S+" do
  FLOAT[name] = operations.float_template(name) or name .. "($*)"
end
for name in ("sqrt rsqrt exp2 exp10 divide recip"):gmatch "%S+" do
  FLOAT["native_" .. name], FLOAT["half_" .. name] = "native_" .. name .. "($*)", "half_" .. name .. "($*)"
end

local INTEGER = {
  add = "as_$T(as_$U($1) + as_$U($2))",
  sub = "as_$T(as_$U($1) - as_$U($2))",
  mul = "as_$T(as_$U($1) * as_$U($2))",
  neg = "as_$T(-as_$U($1))",
  abs = "$1 < ($T)0 ? as_$T(-as_$U($1)) : $1",
  sign = "$1 > ($T)0 ? ($T)1 : $1 < ($T)0 ? ~($T)0 : ($T)0",
  minimum = "$1 < $2 ? $1 : $2",
  maximum = "$1 > $2 ? $1 : $2",
  band = "$1 & $2",
  bor = "$1 | $2",
  bxor = "$1 ^ $2",
  bnot = "~$1",
  logical_and = "$1 & $2",
  logical_or = "$1 | $2",
  logical_xor = "$1 ^ $2",
  logical_not = "$1 ^ ($T)1",
}

local BOOL = { add = "$1 | $2", mul = "$1 & $2", bnot = "$1 ^ ($T)1" }

--- A shift whose count is the same in every lane. `$2` is that one count, and `$B` the width in bits.
local SHIFT_UP = "((ulong)$N >= $B ? ($T)0 : as_$T(as_$U($1) << (int)$N))"
local SHIFT_DOWN = "((ulong)$N >= $B ? ($1 < ($T)0 ? ~($T)0 : ($T)0) : $1 >> (int)$N)"

--- The same with a vector of counts.
local EACH_UP = "(as_$U($N) >= ($U)$B ? ($T)0 : as_$T(as_$U($1) << as_$U($N)))"
local EACH_DOWN = "(as_$U($N) >= ($U)$B ? ($1 < ($T)0 ? ~($T)0 : ($T)0) : $1 >> as_$T($N))"

--- A negative count shifts the other way.
---@param forward string
---@param backward string
---@param is_each boolean
---@return string
local function either_way(forward, backward, is_each)
  local negated = is_each and "-as_$U($2)" or "-(ulong)$2"
  return ("$2 < %s ? %s : %s"):format(
    is_each and "($T)0" or "0",
    backward:gsub("%$N", negated),
    (forward:gsub("%$N", "$2"))
  )
end

local SHIFTS = { shl = either_way(SHIFT_UP, SHIFT_DOWN, false), shr = either_way(SHIFT_DOWN, SHIFT_UP, false) }
INTEGER.shl, INTEGER.shr = either_way(EACH_UP, EACH_DOWN, true), either_way(EACH_DOWN, EACH_UP, true)

--- Whether lanes of a dtype are held in a vector, and not in an array.
---@param dtype string
---@return boolean
function vectors.holds(dtype)
  local facts = dtypes.facts(dtype)
  return facts.is_scalar and not facts.is_complex
end

---@param dtype string
---@return string
function vectors.ctype(dtype)
  return dtypes.storage_ctype(dtype) .. vectors.LANES
end

--- A value as a vector, even if it is the same in every lane.
---@param value lunacl.Value
---@return string
function vectors.spread(value)
  return value.has_lanes and value.text or ("((%s)(%s))"):format(vectors.ctype(value.dtype), value.text)
end

---@param template string
---@param dtype string
---@param operands string[]
---@return string
local function fill_in(template, dtype, operands)
  local bits = 8 * dtypes.facts(dtype).size
  local fields =
    { T = vectors.ctype(dtype), U = vectors.ctype("uint" .. bits), M = vectors.ctype("int" .. bits), B = bits }
  fields["*"] = table.concat(operands, ", ")
  return (template:gsub("%$([%w*])", function(key)
    return operands[tonumber(key)] or fields[key]
  end))
end

--- The vector of the real or the imaginary parts of some complex lanes.
---@param value lunacl.Value
---@param dtype string of a part
---@param part "x"|"y"
---@return string
local function part_of(value, dtype, part)
  local lanes = {}
  for lane = 1, vectors.LANES do
    lanes[lane] = ("%s[%d].%s"):format(value.text, lane - 1, part)
  end
  return ("(%s)(%s)"):format(vectors.ctype(dtype), table.concat(lanes, ", "))
end

--- The lines that define DIVISIONS for a dtype.
---@param dtype string
---@return string ...
local function divisions_for(dtype)
  local facts = dtypes.facts(dtype)
  if facts.is_float then return operations.float_functions(vectors.ctype(dtype)) end
  local _, of_scalars = operations.apply("idiv", dtype, { "", "" })
  return of_scalars, --[[@as string]]
    ("VECTOR_DIVISIONS(%s, %s)"):format(facts.ctype, dtypes.unsigned_ctype(dtype))
end

--- The vector expression for an operation, if it has one.
---@param name string
---@param dtype string that of the operands
---@param values lunacl.Value[]
---@param result string
---@return string? expression
---@return string? ... the lines that define the functions which it calls
function vectors.apply(name, dtype, values, result)
  if name == "abs" and dtypes.facts(dtype).is_complex then
    local parts = ("%s, %s"):format(part_of(values[1], result, "x"), part_of(values[1], result, "y"))
    return operations.math_call("hypot", vectors.ctype(result), parts)
  end
  if not vectors.holds(dtype) then return nil end
  local facts, operands = dtypes.facts(dtype), {}
  for place, value in ipairs(values) do
    operands[place] = vectors.spread(value)
  end
  if name == "bitcast" then return ("as_%s(%s)"):format(vectors.ctype(result), operands[1]) end
  if operations.takes_exponent(name) then
    if dtypes.facts(values[2].dtype).size > 4 or values[2].dtype == "uint32" then return nil end
    operands[2] = ("CAST_16(int16, %s)"):format(operands[2])
  end
  if dtype == "float64" then name = operations.exact_name(name) end
  if facts.is_float and dtype ~= "float16" then
    local call, needed = operations.math_call(name, vectors.ctype(dtype), table.concat(operands, ", "))
    if call then return call, needed end
  end
  if name == "popcount" then
    return fill_in("as_$T(popcount_$U(as_$U($1)))", dtype, operands),
      ("VECTOR_POPCOUNT(%s)"):format(dtypes.unsigned_ctype(dtype))
  end
  if DIVISIONS[name] then return fill_in(DIVISIONS[name], dtype, operands), divisions_for(dtype) end
  if SHIFTS[name] and not values[2].has_lanes then
    return fill_in(SHIFTS[name], dtype, { operands[1], values[2].text })
  end
  local template = ANY[name]
    or dtype ~= "float16"
      and (COMPARISONS[name] and ("TRUTH($1 %s $2)"):format(COMPARISONS[name]) or dtype == "bool" and BOOL[name] or (
        facts.is_float and FLOAT or INTEGER
      )[name])
  return template and fill_in(template, dtype, operands) or nil
end

--- The vector expression that converts a vector, if there is one.
---@param text string
---@param from string
---@param to string
---@return string?
function vectors.convert(text, from, to)
  if not (vectors.holds(from) and vectors.holds(to)) then return nil end
  if from == "float16" then return to == "float32" and ("floats_of_halves(%s)"):format(text) or nil end
  if to == "float16" then return from == "float32" and ("halves_of_floats(%s)"):format(text) or nil end
  if to == "bool" then return ("TRUTH(%s != (%s)0)"):format(text, vectors.ctype(from)) end
  local cast = ("CAST_16(%s, %s)"):format(vectors.ctype(to), text)
  if not (dtypes.facts(from).is_float and dtypes.facts(to).is_integer) then return cast end
  local least, greatest = dtypes.limits(to)
  if dtypes.facts(to).size <= 2 then
    -- A float holds these limits exactly, so it can be clamped before it is narrowed.
    local below = dtypes.facts(to).category == "signed" and "$1 == $1 ? ($2)$3 : ($2)0" or "($2)0"
    local raised = ("($1 > ($2)$3 ? $1 : %s)"):format(below)
    local clamped = ("CAST_16($T, CAST_16(int16, %s < ($2)$4 ? %s : ($2)$4))"):format(raised, raised)
    return fill_in(clamped, to, { text, vectors.ctype(from), least, greatest })
  end
  local template =
    "CAST_16($M, $1 >= ($2)$3) ? ($T)$4 : CAST_16($M, $1 > ($2)$5) ? $6 : CAST_16($M, $1 == $1) ? ($T)$5 : ($T)0"
  return fill_in(template, to, { text, vectors.ctype(from), operations.float_limit(to), greatest, least, cast })
end

return vectors

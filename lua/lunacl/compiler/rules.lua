--- For each of Lua's operators and `math` functions, and lunacl's elementwise ones, gives the
--- kind of the result and its OpenCL C.
--- The functions that the templates call are in kernels/compiler/lua.cl.

local core = require "lunacl.core"
local kinds = require "lunacl.compiler.kinds"
local numbers = require "lunacl.base.numbers"

local INTEGER, FLOAT, BOOLEAN = kinds.INTEGER, kinds.FLOAT, kinds.BOOLEAN
local rules = {}

--- One result of an operation, as templates of OpenCL C. In a template, `$i1` is the first operand as
--- an integer, `$f1` is the same as a float, and `$t1` is its tag.
---@class lunacl.Expression
---@field kind lunacl.Kind
---@field number? string needed if the result can be a number
---@field operation? string stands for `number`: an operation of codegen/operations.lua, on floats
---@field tag? string needed if the kind is a union

---@class lunacl.OperationRule
---@field verb string as in "cannot <verb> nil"
---@field min_operands integer
---@field max_operands number further operands are ignored
---@field takes_anything? boolean otherwise every operand must be a number
---@field evaluate? function gives the first result on the host
---@field of_range? "global"|"group" the sizes of the range that it gives one of
---@field varies? boolean whether it differs between work-items, even with equal operands
---@field translate fun(...: lunacl.Kind): lunacl.Expression, lunacl.Expression?

---@param template string
---@return lunacl.Expression
local function integer(template)
  return { kind = INTEGER, number = template }
end

---@param template string
---@return lunacl.Expression
local function float(template)
  return { kind = FLOAT, number = template }
end

---@param condition string|boolean
---@return lunacl.Expression
local function truth(condition)
  if type(condition) == "boolean" then return { kind = kinds.of_constant(condition) } end
  return { kind = BOOLEAN, tag = ("(%s) ? TRUE_TAG : FALSE_TAG"):format(condition) }
end

--- Makes a rule from templates. With both, the result is an integer only if every operand is one.
--- With only one, the operands are converted to suit it.
---@param on_integers? string
---@param on_floats? string
---@return fun(...: lunacl.Kind): lunacl.Expression
local function numeric(on_integers, on_floats)
  return function(...)
    local has_float = not on_integers
    for _, kind in ipairs { ... } do
      has_float = has_float or kind == FLOAT
    end
    return has_float and on_floats and float(on_floats) or integer(on_integers --[[@as string]])
  end
end

--- Compares the operands at indices `x` and `y` exactly, even if one is an integer and one a float.
---@param symbol "<"|"<="|"=="
---@param x integer
---@param y integer
---@param all lunacl.Kind[]
---@return string
local function compare(symbol, x, y, all)
  local is_x_float, is_y_float = kinds.bits(all[x]) & FLOAT ~= 0, kinds.bits(all[y]) & FLOAT ~= 0
  if is_x_float == is_y_float then return (is_x_float and "$f%d %s $f%d" or "$i%d %s $i%d"):format(x, symbol, y) end
  -- Where the two are equal as floats, the integer's rounding error decides.
  local tie = is_x_float and ("0 %s lost_as_float($i%d)"):format(symbol, y)
    or ("lost_as_float($i%d) %s 0"):format(x, symbol)
  if symbol == "==" then return ("(%s && $f%d == $f%d)"):format(tie, x, y) end
  return ("(%s ? $f%d <= $f%d : $f%d < $f%d)"):format(tie, x, y, x, y)
end

---@param a lunacl.Kind
---@param b lunacl.Kind
---@return lunacl.Expression
local function equal(a, b)
  if type(a) == "table" or type(b) == "table" then return truth(a == b) end
  local are_numbers = a & kinds.NUMBER ~= 0 and b & kinds.NUMBER ~= 0
  if not are_numbers then return truth(a & b ~= 0 and (a == b and not kinds.is_union(a) or "$t1 == $t2")) end
  return truth(("$t1 == $t2 && ($t1 != NUMBER_TAG || %s)"):format(compare("==", 1, 2, { a, b })))
end

---@param kind lunacl.Kind
---@return lunacl.Expression
local function negation(kind)
  local truthy, falsy = kinds.split(kind)
  return truth(truthy and falsy and "$t1 < TRUE_TAG" or not truthy)
end

--- A loop is over integers if its start and step are. With a step of 0 it does not run.
---@param ... lunacl.Kind start, limit and step
---@return lunacl.Expression
local function for_starts(...)
  local all = { ... }
  if all[1] == FLOAT or all[3] == FLOAT then return truth "$f3 > 0 ? !($f2 < $f1) : $f3 != 0 && !($f1 < $f2)" end
  return truth(("$i3 > 0 ? %s : $i3 < 0 && %s"):format(compare("<=", 1, 2, all), compare("<=", 2, 1, all)))
end

---@param start lunacl.Kind
---@param limit lunacl.Kind
---@param step lunacl.Kind
---@return lunacl.Expression
local function for_limit(start, limit, step)
  if start == FLOAT or step == FLOAT then return float "$f2" end
  return integer(
    limit == FLOAT and "nearest_integer($i3 > 0 ? UNLESS_NAN(floor, $f2) : UNLESS_NAN(ceil, $f2))" or "$i2"
  )
end

---@param counter lunacl.Kind
---@return lunacl.Expression
local function for_goes_on(counter)
  return truth(counter == FLOAT and "float_loop_goes_on($f1, $f2, $f3)" or "integer_loop_goes_on($i1, $i2, $i3)")
end

--- The keys are the operator names that flow.lua uses.
---@type table<string, lunacl.OperationRule>
rules.operators = {
  eq = { verb = "compare", min_operands = 2, max_operands = 2, takes_anything = true, translate = equal },
  ["not"] = { verb = "test", min_operands = 1, max_operands = 1, takes_anything = true, translate = negation },
}

---@param verb string
---@param translators table<string, function>
local function add_operators(verb, translators)
  for name, translate in pairs(translators) do
    rules.operators[name] = { verb = verb, min_operands = 1, max_operands = 3, translate = translate }
  end
end

add_operators("do arithmetic on", {
  add = numeric("(Integer)((ulong)$i1 + $i2)", "$f1 + $f2"),
  sub = numeric("(Integer)((ulong)$i1 - $i2)", "$f1 - $f2"),
  mul = numeric("(Integer)((ulong)$i1 * $i2)", "$f1 * $f2"),
  unm = numeric("(Integer)(0 - (ulong)$i1)", "-$f1"),
  idiv = numeric("floor_divide_Integer($i1, $i2)", "floor_divide_Real($f1, $f2)"),
  mod = numeric("modulo_Integer($i1, $i2)", "modulo_Real($f1, $f2)"),
  div = numeric(nil, "$f1 / $f2"),
  pow = numeric(nil, "$f2 == 2 ? $f1 * $f1 : power_Real($f1, $f2)"),
})
add_operators("do a bitwise operation on", {
  band = numeric "$i1 & $i2",
  bor = numeric "$i1 | $i2",
  bxor = numeric "$i1 ^ $i2",
  bnot = numeric "~$i1",
  shl = numeric "logical_shift($i1, $i2)",
  shr = numeric "logical_shift($i1, 0 - (ulong)$i2)",
})
add_operators("compare", {
  lt = function(...)
    return truth(compare("<", 1, 2, { ... }))
  end,
  le = function(...)
    return truth(compare("<=", 1, 2, { ... }))
  end,
})
add_operators(
  "make a `for` loop of",
  { for_starts = for_starts, for_limit = for_limit, for_number = numeric("$i1", "$f1"), for_goes_on = for_goes_on }
)

--- Makes the rule for `min` or `max`. As in Lua, the earlier operand wins a tie, or if either is NaN.
---@param name string
---@return function
local function extreme(name)
  return function(...)
    local on_integers, on_floats = "$i1", "$f1"
    for index = 2, select("#", ...) do
      on_integers = ("%s_Integer(%s, $i%d)"):format(name, on_integers, index)
      on_floats = ("%s_Real(%s, $f%d)"):format(name, on_floats, index)
    end
    return numeric(on_integers, on_floats)(...)
  end
end

---@param name string
---@return function
local function rounding(name)
  return function(kind)
    return integer(kind == INTEGER and "$i1" or ("nearest_integer(UNLESS_NAN(%s, $f1))"):format(name))
  end
end

-- stylua: ignore
for name, evaluate in pairs {
  add = function(a, b) return a + b end, sub = function(a, b) return a - b end, mul = function(a, b) return a * b end,
  div = function(a, b) return a / b end, idiv = function(a, b) return a // b end, mod = function(a, b) return a % b end,
  pow = function(a, b) return a ^ b end, band = function(a, b) return a & b end, bor = function(a, b) return a | b end,
  shl = function(a, b) return a << b end, shr = function(a, b) return a >> b end, unm = function(a) return -a end,
} do
  rules.operators[name].evaluate = evaluate
end

--- The keys are the functions themselves, so a rule applies under whatever name one is called.
---@type table<function, lunacl.OperationRule>
rules.functions = {}

for name, place in pairs {
  id = { "GLOBAL_ID(%s) + 1", varies = true },
  local_id = { "LOCAL_ID(%s) + 1", varies = true },
  group_id = { "(Integer)get_group_id(%s) + 1" },
  group_size = { "group_size(%s)", of_range = "group" },
  global_size = { "max(GLOBAL_SIZE(%s), 1L)", of_range = "global" },
} do
  rules.functions[core.intrinsics[name]] = {
    verb = ("call cl.%s with"):format(name),
    min_operands = 0,
    max_operands = 1,
    varies = place.varies,
    of_range = place.of_range,
    translate = function(axis)
      return integer(place[1]:format(axis and "(uint)($i1 >= 1 && $i1 <= 3 ? $i1 - 1 : 3)" or "0"))
    end,
  }
end

--- The elementwise functions that are written in Lua, by the public function. They compile like any other.
---@type table<function, {name: string, fn: function}>
rules.composed = {}
for name, fn in pairs(numbers.composed) do
  -- A sharded array's method is the same function as cl's.
  rules.composed[core.methods.sharded[name]] = { name = name, fn = fn }
end

--- The forms for integers of the other elementwise functions, unless that is the operand itself.
local OF_INTEGERS = {
  fmin = "min($i1, $i2)",
  fmax = "max($i1, $i2)",
  fmod = "truncated_modulo_Integer($i1, $i2)",
  pow = "power_Integer($i1, $i2)",
  popcount = "(Integer)popcount($i1)",
  clz = "(Integer)clz($i1)",
}

for name, fn in pairs(core.operations) do
  local of_integers, of_floats = numbers.forms(name)
  local count = core.operand_counts[name]
  rules.functions[fn] = not rules.composed[fn]
      and (of_integers or of_floats)
      and {
        verb = ("call cl.%s with"):format(name),
        min_operands = count,
        max_operands = count,
        evaluate = fn,
        translate = function(a, b)
          if of_integers and (not of_floats or a == INTEGER and b ~= FLOAT) then
            return integer(OF_INTEGERS[name] or "$i1")
          end
          if name == "signbit" then return truth "signbit($f1)" end
          return { kind = name == "ilogb" and INTEGER or FLOAT, operation = name }
        end,
      }
    or nil
end

--- Adds rules for functions of `math`. Those that this build of Lua lacks are skipped.
---@param operands {min: integer, max: number}
---@param translators table<string, function>
local function add_math(operands, translators)
  for name, translate in pairs(translators) do
    if math[name] then
      rules.functions[math[name]] = {
        verb = ("call math.%s with"):format(name),
        min_operands = operands.min,
        max_operands = operands.max,
        evaluate = math[name],
        translate = translate,
      }
    end
  end
end

local UNARY = {
  -- In Lua, abs(mininteger) is negative. C compilers assume that it is not, however abs is written.
  abs = numeric("$i1 == LONG_MIN ? LONG_MIN : (Integer)abs($i1)", "fabs($f1)"),
  floor = rounding "floor",
  ceil = rounding "ceil",
  deg = numeric(nil, "$f1 * (180 / REAL_PI)"),
  rad = numeric(nil, "$f1 * (REAL_PI / 180)"),
  sqrt = numeric(nil, "sqrt($f1)"),
  sin = numeric(nil, "real_sin($f1)"),
  cos = numeric(nil, "real_cos($f1)"),
  modf = function(kind)
    return rounding "trunc"(kind), float(kind == INTEGER and "0" or "isinf($f1) ? 0 : $f1 - UNLESS_NAN(trunc, $f1)")
  end,
  frexp = function()
    return float "mantissa_of($f1)", integer "exponent_of($f1)"
  end,
  tointeger = function(kind)
    if kind == INTEGER then return integer "$i1" end
    return { kind = INTEGER | kinds.NIL, number = "$i1", tag = "is_whole_number($f1) ? NUMBER_TAG : NIL_TAG" }
  end,
  type = function(kind)
    return { kind = kinds.of_constant(kind == INTEGER and "integer" or "float") }
  end,
}
for name in ("exp tan asin acos sinh cosh tanh log10"):gmatch "%S+" do
  UNARY[name] = numeric(nil, ("UNLESS_NAN(%s, $f1)"):format(name))
end

add_math({ min = 1, max = 1 }, UNARY)
add_math({ min = 1, max = 2 }, {
  atan = function(_, x)
    return float(x and "atan2($f1, $f2)" or "atan($f1)")
  end,
  log = function(_, base)
    return float(base and "log_to_base($f1, $f2)" or "real_log($f1)")
  end,
})
add_math({ min = 2, max = 2 }, {
  fmod = numeric("truncated_modulo_Integer($i1, $i2)", "truncated_modulo_Real($f1, $f2)"),
  pow = numeric(nil, "power_Real($f1, $f2)"),
  ldexp = numeric(nil, "ldexp($f1, (int)$i2)"),
  ult = function()
    return truth "(ulong)$i1 < (ulong)$i2"
  end,
})
add_math({ min = 1, max = math.huge }, { min = extreme "least", max = extreme "greatest" })

return rules

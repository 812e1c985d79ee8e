--- Lua's operators and `math` library: the kinds that each gives, and its OpenCL C. The functions
--- that the templates call are in kernels/compiler/lua.cl.

local core = require "lunacl.core"
local kinds = require "lunacl.compiler.kinds"

local INTEGER, FLOAT, BOOLEAN = kinds.INTEGER, kinds.FLOAT, kinds.BOOLEAN
local rules = {}

--- One result. In a template `$i1` is the first operand as an integer, `$f1` as a float, and `$t1`
--- its tag. The tag is needed only where the kind has several bits.
---@alias lunacl.Outcome {kind: lunacl.Kind, number: string?, tag: string?}

--- `least` and `most` count the operands, which are all numbers unless it `takes_anything`.
---@class lunacl.OperationRule
---@field verb string as in "cannot <verb> nil"
---@field least integer
---@field most number
---@field takes_anything? boolean
---@field give fun(...: lunacl.Kind): lunacl.Outcome, lunacl.Outcome?

---@param template string
---@return lunacl.Outcome
local function integer(template)
  return { kind = INTEGER, number = template }
end

---@param template string
---@return lunacl.Outcome
local function float(template)
  return { kind = FLOAT, number = template }
end

---@param condition string|boolean
---@return lunacl.Outcome
local function truth(condition)
  if type(condition) == "boolean" then return { kind = kinds.of_constant(condition) } end
  return { kind = BOOLEAN, tag = ("(%s) ? TRUE_TAG : FALSE_TAG"):format(condition) }
end

--- Gives an integer if all operands are and there is a template for that, and else a float.
---@param on_integers? string
---@param on_floats? string
---@return fun(...: lunacl.Kind): lunacl.Outcome
local function numeric(on_integers, on_floats)
  return function(...)
    local has_float = not on_integers
    for _, kind in ipairs { ... } do
      has_float = has_float or kind == FLOAT
    end
    return has_float and on_floats and float(on_floats) or integer(on_integers --[[@as string]])
  end
end

--- Compares operands number `x` and `y` by their exact values.
---@param symbol "<"|"<="|"=="
---@param x integer
---@param y integer
---@param all lunacl.Kind[]
---@return string
local function compare(symbol, x, y, all)
  local is_x_float, is_y_float = kinds.bits(all[x]) & FLOAT ~= 0, kinds.bits(all[y]) & FLOAT ~= 0
  if is_x_float == is_y_float then return (is_x_float and "$f%d %s $f%d" or "$i%d %s $i%d"):format(x, symbol, y) end
  -- Where the two are equal as floats, what the integer lost in rounding decides.
  local tie = is_x_float and ("0 %s lost_as_float($i%d)"):format(symbol, y)
    or ("lost_as_float($i%d) %s 0"):format(x, symbol)
  if symbol == "==" then return ("(%s && $f%d == $f%d)"):format(tie, x, y) end
  return ("(%s ? $f%d <= $f%d : $f%d < $f%d)"):format(tie, x, y, x, y)
end

---@param a lunacl.Kind
---@param b lunacl.Kind
---@return lunacl.Outcome
local function equal(a, b)
  if type(a) == "table" or type(b) == "table" then return truth(a == b) end
  local are_numbers = a & kinds.NUMBER ~= 0 and b & kinds.NUMBER ~= 0
  if not are_numbers then return truth(a & b ~= 0 and (a == b and a & a - 1 == 0 or "$t1 == $t2")) end
  return truth(("$t1 == $t2 && ($t1 != NUMBER_TAG || %s)"):format(compare("==", 1, 2, { a, b })))
end

---@param kind lunacl.Kind
---@return lunacl.Outcome
local function negation(kind)
  local truthy, falsy = kinds.split(kind)
  return truth(truthy and falsy and "$t1 < TRUE_TAG" or not truthy)
end

--- A loop is over integers if its start and step are. With a step of 0 it does not run.
---@param ... lunacl.Kind start, limit and step
---@return lunacl.Outcome
local function for_starts(...)
  local all = { ... }
  if all[1] == FLOAT or all[3] == FLOAT then return truth "$f3 > 0 ? !($f2 < $f1) : $f3 != 0 && !($f1 < $f2)" end
  return truth(("$i3 > 0 ? %s : $i3 < 0 && %s"):format(compare("<=", 1, 2, all), compare("<=", 2, 1, all)))
end

---@param start lunacl.Kind
---@param limit lunacl.Kind
---@param step lunacl.Kind
---@return lunacl.Outcome
local function for_limit(start, limit, step)
  if start == FLOAT or step == FLOAT then return float "$f2" end
  return integer(limit == FLOAT and "nearest_integer($i3 > 0 ? floor($f2) : ceil($f2))" or "$i2")
end

---@param position lunacl.Kind
---@return lunacl.Outcome
local function for_goes_on(position)
  return truth(position == FLOAT and "float_loop_goes_on($f1, $f2, $f3)" or "integer_loop_goes_on($i1, $i2, $i3)")
end

--- By the names that the flow pass uses.
---@type table<string, lunacl.OperationRule>
rules.operators = {
  eq = { verb = "compare", least = 2, most = 2, takes_anything = true, give = equal },
  ["not"] = { verb = "test", least = 1, most = 1, takes_anything = true, give = negation },
}

---@param verb string
---@param givers table<string, function>
local function add_operators(verb, givers)
  for name, give in pairs(givers) do
    rules.operators[name] = { verb = verb, least = 1, most = 3, give = give }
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
  pow = numeric(nil, "$f2 == 2 ? $f1 * $f1 : pow($f1, $f2)"),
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

--- Of equals, and against a NaN, Lua keeps the earlier.
---@param name string
---@return function
local function extreme(name)
  return function(...)
    local template = "$#1"
    for place = 2, select("#", ...) do
      template = ("%s(%s, $#%d)"):format(name .. "_@", template, place)
    end
    local function typed(letter, ctype)
      return (template:gsub("#", letter):gsub("@", ctype))
    end
    return numeric(typed("i", "Integer"), typed("f", "Real"))(...)
  end
end

---@param name string
---@return function
local function rounding(name)
  return function(kind)
    return integer(kind == INTEGER and "$i1" or ("nearest_integer(%s($f1))"):format(name))
  end
end

--- Each with the least and the most arguments that it reads.
local MATH = {
  -- Compilers take an absolute value to be positive, however it is written.
  abs = { 1, 1, numeric("$i1 == LONG_MIN ? LONG_MIN : (Integer)abs($i1)", "fabs($f1)") },
  floor = { 1, 1, rounding "floor" },
  ceil = { 1, 1, rounding "ceil" },
  fmod = { 2, 2, numeric("truncated_modulo_Integer($i1, $i2)", "truncated_modulo_Real($f1, $f2)") },
  min = { 1, math.huge, extreme "least" },
  max = { 1, math.huge, extreme "greatest" },
  deg = { 1, 1, numeric(nil, "$f1 * (180 / REAL_PI)") },
  rad = { 1, 1, numeric(nil, "$f1 * (REAL_PI / 180)") },
  sin = { 1, 1, numeric(nil, "real_sin($f1)") },
  cos = { 1, 1, numeric(nil, "real_cos($f1)") },
  pow = { 2, 2, numeric(nil, "pow($f1, $f2)") },
  ldexp = { 2, 2, numeric(nil, "ldexp($f1, (int)$i2)") },
  atan = {
    1,
    2,
    function(_, x)
      return float(x and "atan2($f1, $f2)" or "atan($f1)")
    end,
  },
  log = {
    1,
    2,
    function(_, base)
      return float(base and "log_to_base($f1, $f2)" or "real_log($f1)")
    end,
  },
  modf = {
    1,
    1,
    function(kind)
      return rounding "trunc"(kind), float(kind == INTEGER and "0" or "isinf($f1) ? 0 : $f1 - trunc($f1)")
    end,
  },
  frexp = {
    1,
    1,
    function()
      return float "mantissa_of($f1)", integer "exponent_of($f1)"
    end,
  },
  tointeger = {
    1,
    1,
    function(kind)
      if kind == INTEGER then return integer "$i1" end
      return { kind = INTEGER | kinds.NIL, number = "$i1", tag = "is_whole_number($f1) ? NUMBER_TAG : NIL_TAG" }
    end,
  },
  type = {
    1,
    1,
    function(kind)
      return { kind = kinds.of_constant(kind == INTEGER and "integer" or "float") }
    end,
  },
  ult = {
    2,
    2,
    function()
      return truth "(ulong)$i1 < (ulong)$i2"
    end,
  },
}
for name in ("sqrt exp tan asin acos sinh cosh tanh log10"):gmatch "%S+" do
  MATH[name] = { 1, 1, numeric(nil, name .. "($f1)") }
end

--- By the host's own function. Some of `math` is there only if Lua was built with it.
---@type table<function, lunacl.OperationRule>
rules.functions = {
  [core.id] = {
    verb = "call cl.id with",
    least = 0,
    most = 1,
    give = function(axis)
      return integer(("(Integer)get_global_id(%s) + 1"):format(axis and "clamp($i1 - 1, -1L, 3L)" or "0"))
    end,
  },
}
for name, entry in pairs(MATH) do
  local rule = { verb = ("call math.%s with"):format(name), least = entry[1], most = entry[2], give = entry[3] }
  if math[name] then rules.functions[math[name]] = rule end
end

return rules

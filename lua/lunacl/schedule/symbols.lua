--- Symbolic integers, which let one schedule serve many shapes.
---
--- A symbol stands for an extent, a stride or an offset, and has the value that it has now. It takes
--- Lua's arithmetic and order operators, and mixes with plain integers. Each operation is recorded on
--- a tape, which the core runs for later graphs. So is each comparison, as a guard: the schedule is
--- reused only while every guard gives the same answer. `==` is identity, so use `symbols.equal`.

local symbols = {}

--- See Instruction in src/graph/schedule.h. `a` and `b` are the numbers of earlier integers.
---@alias lunacl.TapeInstruction {opcode: string, a: integer?, b: integer?, value: integer?}

---@class lunacl.Tape
---@field instructions lunacl.TapeInstruction[]
---@field inputs lunacl.Symbol[] the captured integers
---@field package known table<string|integer, lunacl.Symbol> so that nothing is recorded twice

---@class lunacl.Symbol
---@field tape lunacl.Tape
---@field number integer its place among the schedule's integers
---@field value integer
local Symbol = {}

--- A plain integer or a symbol.
---@alias lunacl.Integer any

---@param integers integer[]
---@return lunacl.Tape
function symbols.tape(integers)
  local tape = { instructions = {}, inputs = {}, known = {} }
  for number, value in ipairs(integers) do
    tape.inputs[number] = setmetatable({ tape = tape, number = number, value = value }, Symbol)
  end
  return tape
end

---@param x lunacl.Integer
---@return boolean
function symbols.is_constant(x)
  return type(x) == "number"
end

--- The present value. A decision that rests on it is not guarded, so this is only for display.
---@param x lunacl.Integer
---@return integer
local function value_of(x)
  return type(x) == "number" and x or x.value
end
symbols.value = value_of

--- A text that is the same for two integers only if they are the same symbol or constant.
---@param x lunacl.Integer
---@return string
function symbols.key(x)
  return type(x) == "number" and tostring(x) or "#" .. x.number
end

---@param tape lunacl.Tape
---@param key string|integer
---@param instruction lunacl.TapeInstruction
---@param value integer
---@return lunacl.Symbol
local function append(tape, key, instruction, value)
  table.insert(tape.instructions, instruction)
  tape.known[key] = setmetatable({ tape = tape, number = #tape.inputs + #tape.instructions, value = value }, Symbol)
  return tape.known[key]
end

--- The number by which the core knows an integer.
---@param tape lunacl.Tape
---@param x lunacl.Integer
---@return integer
function symbols.number(tape, x)
  if type(x) ~= "number" then return x.number end
  return (tape.known[x] or append(tape, x, { opcode = "constant", value = x }, x)).number
end

---@param opcode string
---@param a lunacl.Integer
---@param b lunacl.Integer
---@param value integer the result
---@return lunacl.Integer
local function record(opcode, a, b, value)
  if type(a) == "number" and type(b) == "number" then return value end
  local tape = (type(a) == "number" and b or a).tape
  a, b = symbols.number(tape, a), symbols.number(tape, b)
  local key = opcode .. a .. " " .. b
  return tape.known[key] or append(tape, key, { opcode = opcode, a = a, b = b }, value)
end

function Symbol.__add(a, b)
  return a == 0 and b or b == 0 and a or record("add", a, b, value_of(a) + value_of(b))
end

function Symbol.__sub(a, b)
  return b == 0 and a or a == b and 0 or record("subtract", a, b, value_of(a) - value_of(b))
end

function Symbol.__unm(a)
  return 0 - a
end

function Symbol.__mul(a, b)
  if a == 0 or b == 0 then return 0 end
  return a == 1 and b or b == 1 and a or record("multiply", a, b, value_of(a) * value_of(b))
end

function Symbol.__idiv(a, b)
  return b == 1 and a or record("divide", a, b, value_of(b) == 0 and 0 or value_of(a) // value_of(b))
end

function Symbol.__mod(a, b)
  return a - a // b * b
end

function Symbol.__lt(a, b)
  local is_less = value_of(a) < value_of(b)
  if a ~= b then record(is_less and "less" or "not_less", a, b, 0) end
  return is_less
end

function Symbol.__le(a, b)
  return not Symbol.__lt(b, a)
end

---@param a lunacl.Integer
---@param b lunacl.Integer
---@return boolean
function symbols.equal(a, b)
  local is_equal = value_of(a) == value_of(b)
  if a ~= b then record(is_equal and "equal" or "unequal", a, b, 0) end
  return is_equal
end

--- Gives the plain value, and guards that it stays so.
---@param x lunacl.Integer
---@return integer
function symbols.fix(x)
  symbols.equal(x, value_of(x))
  return value_of(x)
end

--- Unlike `math.min`, this needs no guard.
---@param a lunacl.Integer
---@param b lunacl.Integer
---@return lunacl.Integer
function symbols.min(a, b)
  return a == b and a or record("minimum", a, b, math.min(value_of(a), value_of(b)))
end

---@param a lunacl.Integer
---@param b lunacl.Integer
---@return lunacl.Integer
function symbols.max(a, b)
  return a == b and a or record("maximum", a, b, math.max(value_of(a), value_of(b)))
end

---@param x lunacl.Integer
---@param least lunacl.Integer
---@param greatest lunacl.Integer
---@return lunacl.Integer
function symbols.clamp(x, least, greatest)
  return symbols.min(symbols.max(x, least), greatest)
end

return symbols

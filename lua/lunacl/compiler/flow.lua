--- The second pass: turns instructions into blocks of a few plain statements, each block ending in
--- a jump, a branch or a return. Skips, loop instructions and immediate operands end here.

local flow = {}

--- A register's number, or a constant in a table.
---@alias lunacl.Operand integer|{value: any}

--- By `op`:
---   move, apply, index  `to` gets the operand, operation `name` of the operands, or `table[key]`
---   upvalue             `to` gets upvalue `number`
---   store               `table[key] = value`
---   call                register `to` is the function, with `count` arguments above it; `wanted`
---                       results replace them. Either is nil where it goes up to the last call's last.
---   refuse              something outside the subset, with `reason`
---   jump, branch        to `targets[1]`; a branch only if its operand is true, else to `targets[2]`
---   return              `count` registers from `to`
---@class lunacl.Statement
---@field op string
---@field place integer of its instruction
---@field operands lunacl.Operand[]
---@field to integer
---@field name string
---@field number integer
---@field count? integer
---@field wanted? integer
---@field reason string
---@field targets integer[]
---@field nil_test? integer a register that is nil just when the branch's operand is true

--- Blocks by label: the place of their first instruction, or less than 0 for one made here.
---@alias lunacl.Blocks table<integer, lunacl.Statement[]>

--- A register that no instruction names.
local SPARE = 999

flow.STRINGS = "a kernel has no strings; use numbers or booleans in their place"
local ASSIGNMENT = "a kernel cannot assign to an upvalue or a global; use a local, and return it"
local TABLES = "a kernel cannot make a table; use locals, several results, or an array made outside"
local GENERIC_FOR = "a kernel has no generic for; write `for i = 1, #a do`"
local VARARGS = "a kernel has no varargs; name each parameter"

local REFUSED = {
  SETUPVAL = ASSIGNMENT,
  SETTABUP = ASSIGNMENT,
  NEWTABLE = TABLES,
  SETLIST = TABLES,
  CONCAT = flow.STRINGS,
  TBC = "a kernel has no <close> variables; leave that out",
  TFORPREP = GENERIC_FOR,
  TFORCALL = GENERIC_FOR,
  TFORLOOP = GENERIC_FOR,
  CLOSURE = "a kernel cannot make a closure; define that function outside, and pass it what it needs",
  VARARG = VARARGS,
  VARARGPREP = VARARGS,
}

--- Writes the statements of one instruction.
---@class lunacl.Lowering
---@field prototype lunacl.Prototype
---@field place integer
---@field block lunacl.Statement[]
---@field blocks lunacl.Blocks
---@field made integer the last label below 0
local Lowering = {}
Lowering.__index = Lowering

---@param op string
---@param fields table
function Lowering:add(op, fields)
  fields.op, fields.place, fields.operands = op, self.place, fields.operands or {}
  table.insert(self.block, fields)
end

---@param to integer
---@param from lunacl.Operand
function Lowering:move(to, from)
  self:add("move", { to = to, operands = { from } })
end

---@param to integer
---@param name string
---@param ... lunacl.Operand
function Lowering:apply(to, name, ...)
  self:add("apply", { to = to, name = name, operands = { ... } })
end

---@param number integer
---@return lunacl.Operand
function Lowering:constant(number)
  return { value = self.prototype.constants[number] }
end

--- An instruction's operand C, which is a constant if its k is set.
---@param i lunacl.Instruction
---@return lunacl.Operand
function Lowering:third(i)
  return i.k and self:constant(i.c) or i.c
end

--- The label of a new block, which `fill` writes and which then goes on to `target`.
---@param target integer
---@param fill fun()
---@return integer
function Lowering:detour(target, fill)
  local resumed = self.block
  self.made, self.block = self.made - 1, {}
  self.blocks[self.made] = self.block
  fill()
  self:add("jump", { targets = { target } })
  self.block = resumed
  return self.made
end

--- A test goes on to the next instruction if its operand's truth is k, and else skips that.
---@param i lunacl.Instruction
---@param operand integer
---@param next_label? integer
---@param nil_test? integer
function Lowering:test(i, operand, next_label, nil_test)
  local on, past = next_label or self.place + 1, self.place + 2
  self:add("branch", { operands = { operand }, targets = i.k and { on, past } or { past, on }, nil_test = nil_test })
end

---@param count integer one more than the number, or 0 for "up to the top"
---@return integer?
local function counted(count)
  return count > 0 and count - 1 or nil
end

---@param field integer
---@return lunacl.Operand
local function immediate(field)
  return { value = field - 127 }
end

local LOWER = {}

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.MOVE(self, i)
  self:move(i.a, i.b)
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.LOADI(self, i)
  self:move(i.a, { value = i.bx - 0xffff })
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.LOADF(self, i)
  self:move(i.a, { value = i.bx - 0xffff + 0.0 })
end

--- A name that is long, or late among the constants, reaches its instruction through a register.
local TAKES_NAMES = { GETTABLE = true, SELF = true, EQ = true }

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.LOADK(self, i)
  local code = self.prototype.code
  local operand = self:constant(i.op == "LOADK" and i.bx or code[self.place + 1].ax)
  if type(operand.value) == "string" and not TAKES_NAMES[code[self.place + 1].op] then
    return self:add("refuse", { reason = flow.STRINGS })
  end
  self:move(i.a, operand)
end
LOWER.LOADKX = LOWER.LOADK

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.LOADTRUE(self, i)
  self:move(i.a, { value = i.op == "LOADTRUE" })
  if i.op == "LFALSESKIP" then self:add("jump", { targets = { self.place + 2 } }) end
end
LOWER.LOADFALSE, LOWER.LFALSESKIP = LOWER.LOADTRUE, LOWER.LOADTRUE

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.LOADNIL(self, i)
  for register = i.a, i.a + i.b do
    self:move(register, {})
  end
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.GETUPVAL(self, i)
  self:add("upvalue", { to = i.a, number = i.b + 1 })
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.GETTABUP(self, i)
  self:add("upvalue", { to = SPARE, number = i.b + 1 })
  self:add("index", { to = i.a, operands = { SPARE, self:constant(i.c) } })
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.GETTABLE(self, i)
  local key = i.op == "GETI" and { value = i.c } or i.op == "GETFIELD" and self:constant(i.c) or i.c
  self:add("index", { to = i.a, operands = { i.b, key } })
end
LOWER.GETI, LOWER.GETFIELD = LOWER.GETTABLE, LOWER.GETTABLE

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.SETTABLE(self, i)
  local key = i.op == "SETI" and { value = i.b } or i.op == "SETFIELD" and self:constant(i.b) or i.b
  self:add("store", { operands = { i.a, key, self:third(i) } })
end
LOWER.SETI, LOWER.SETFIELD = LOWER.SETTABLE, LOWER.SETTABLE

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.SELF(self, i)
  self:move(i.a + 1, i.b)
  self:add("index", { to = i.a, operands = { i.a + 1, self:third(i) } })
end

for name in ("add sub mul mod pow div idiv band bor bxor shl shr"):gmatch "%S+" do
  LOWER[name:upper()] = function(self, i)
    self:apply(i.a, name, i.b, i.c)
  end
  if not name:find "^sh" then
    LOWER[name:upper() .. "K"] = function(self, i)
      self:apply(i.a, name, i.b, self:constant(i.c))
    end
  end
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.ADDI(self, i)
  self:apply(i.a, i.op == "ADDI" and "add" or "shr", i.b, immediate(i.c))
end
LOWER.SHRI = LOWER.ADDI

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.SHLI(self, i)
  self:apply(i.a, "shl", immediate(i.c), i.b)
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.UNM(self, i)
  self:apply(i.a, i.op:lower(), i.b)
end
LOWER.BNOT, LOWER.NOT, LOWER.LEN = LOWER.UNM, LOWER.UNM, LOWER.UNM

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.JMP(self, i)
  self:add("jump", { targets = { self.place + 1 + i.ax - 0xffffff } })
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.EQ(self, i)
  self:apply(SPARE, i.op:lower(), i.a, i.b)
  self:test(i, SPARE)
end
LOWER.LT, LOWER.LE = LOWER.EQ, LOWER.EQ

for op, name in pairs { EQI = "eq", LTI = "lt", LEI = "le", GTI = "lt", GEI = "le" } do
  LOWER[op] = function(self, i)
    local is_turned = op:find "^G"
    self:apply(SPARE, name, is_turned and immediate(i.b) or i.a, is_turned and i.a or immediate(i.b))
    self:test(i, SPARE)
  end
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.EQK(self, i)
  local constant = self:constant(i.b)
  self:apply(SPARE, "eq", i.a, constant)
  self:test(i, SPARE, nil, constant.value == nil and i.a or nil)
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.TEST(self, i)
  self:test(i, i.a)
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.TESTSET(self, i)
  local copying = self:detour(self.place + 1, function()
    self:move(i.a, i.b)
  end)
  self:test(i, i.b, copying)
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.CALL(self, i)
  self:add("call", { to = i.a, count = counted(i.b), wanted = counted(i.c) })
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.TAILCALL(self, i)
  self:add("call", { to = i.a, count = counted(i.b) })
  self:add("return", { to = i.a })
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.RETURN(self, i)
  self:add("return", { to = i.a, count = i.op == "RETURN0" and 0 or i.op == "RETURN1" and 1 or counted(i.b) })
end
LOWER.RETURN0, LOWER.RETURN1 = LOWER.RETURN, LOWER.RETURN

--- A loop's registers hold its position, limit and step, and then the body's own variable.
---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.FORPREP(self, i)
  local position, limit, step = i.a, i.a + 1, i.a + 2
  self:apply(SPARE, "for_starts", position, limit, step)
  self:apply(limit, "for_limit", position, limit, step)
  self:apply(position, "for_number", position, step)
  self:apply(step, "for_number", step, position)
  self:move(i.a + 3, position)
  self:add("branch", { operands = { SPARE }, targets = { self.place + 1, self.place + i.bx + 2 } })
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.FORLOOP(self, i)
  local stepping = self:detour(self.place + 1 - i.bx, function()
    self:apply(i.a, "add", i.a, i.a + 2)
    self:move(i.a + 3, i.a)
  end)
  self:apply(SPARE, "for_goes_on", i.a, i.a + 1, i.a + 2)
  self:add("branch", { operands = { SPARE }, targets = { stepping, self.place + 1 } })
end

--- Numbers have no metamethods, and nothing here has upvalues to close.
for op in ("MMBIN MMBINI MMBINK CLOSE EXTRAARG"):gmatch "%S+" do
  LOWER[op] = function() end
end

local ENDINGS = { jump = true, branch = true, ["return"] = true, refuse = true }

--- Joins each instruction's statements to those before, unless something jumps to it.
---@param pieces lunacl.Blocks one for each instruction, and those made on the way
---@param count integer
---@return lunacl.Blocks
local function join(pieces, count)
  local is_target, open = { true }, nil
  for _, piece in pairs(pieces) do
    for _, target in ipairs(piece[1] and piece[#piece].targets or {}) do
      is_target[target] = true
    end
  end
  for place = 1, count do
    local piece = pieces[place]
    if is_target[place] then
      if open then table.insert(open, { op = "jump", place = place, operands = {}, targets = { place } }) end
      open = piece
    else
      if open then table.move(piece, 1, #piece, #open + 1, open) end
      pieces[place] = nil
    end
    if piece[1] and ENDINGS[piece[#piece].op] then open = nil end
  end
  return pieces
end

--- The function starts at label 1.
---@param prototype lunacl.Prototype
---@return lunacl.Blocks
function flow.blocks(prototype)
  local self = setmetatable({ prototype = prototype, blocks = {}, made = 0 }, Lowering)
  for place, instruction in ipairs(prototype.code) do
    self.place, self.block = place, {}
    self.blocks[place] = self.block
    if LOWER[instruction.op] then
      LOWER[instruction.op](self, instruction)
    else
      self:add("refuse", { reason = REFUSED[instruction.op] or "this instruction is unknown" })
    end
  end
  return join(self.blocks, #prototype.code)
end

return flow

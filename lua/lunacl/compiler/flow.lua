--- The second pass lowers instructions to a control-flow graph: basic blocks of simple statements.
--- It hides Lua's skipped instructions, loop opcodes and immediate operands from the later passes.

local flow = {}

--- An operand is either a register's number or a constant, which is wrapped in a table.
---@alias lunacl.Operand integer|{value: any}

--- What a statement does depends on its `op`. The last four end a block.
---   move     Copies the operand to register `to`.
---   apply    Sets `to` to the result of the operator `name`; see `rules.operators`.
---   index    Sets `to` to `table[key]`, which are the operands.
---   upvalue  Sets `to` to the upvalue `number`.
---   store    Does `table[key] = value`, which are the operands.
---   list     Sets `to` to a new list.
---   fill     Puts the `count` registers after `to` into that list, after its first `number` entries.
---   call     Calls register `to` with the `count` registers after it, and puts `wanted` results from
---            `to` on. A nil `count` takes all results of the last call, and a nil `wanted` keeps all.
---   jump     Goes to `targets[1]`.
---   branch   Goes to `targets[1]` if the operand is true, and otherwise to `targets[2]`.
---   return   Returns `count` registers from `to` on.
---   refuse   Stands for something that cannot be compiled. `reason` is the error message.
---@class lunacl.Statement
---@field op string
---@field pc integer the index of the instruction that it came from
---@field operands lunacl.Operand[]
---@field to integer
---@field name string
---@field number integer
---@field count? integer
---@field wanted? integer
---@field reason string
---@field targets integer[]
---@field nil_test? integer in a branch on `x == nil`, the register of `x`

--- Blocks by label. A label is the index of the block's first instruction, or negative for a block
--- that was added on an edge.
---@alias lunacl.Blocks table<integer, lunacl.Statement[]>

--- This register holds temporary values, and those above it are spare. Lua itself never uses more than 255.
local TEMPORARY = 999

flow.STRINGS = "a kernel has no strings; use numbers or booleans in their place"
local ASSIGNMENT = "a kernel cannot assign to an upvalue or a global; use a local, and return it"
local TABLES = "a kernel cannot make a table, but only a list such as {0, 0}; use locals, or cl.private_array"
local GENERIC_FOR = "a kernel has no generic for; write `for i = 1, #a do`"
local VARARGS = "a kernel has no varargs; name each parameter"

local REFUSED = {
  SETUPVAL = ASSIGNMENT,
  SETTABUP = ASSIGNMENT,
  CONCAT = flow.STRINGS,
  TBC = "a kernel has no <close> variables; leave that out",
  TFORPREP = GENERIC_FOR,
  TFORCALL = GENERIC_FOR,
  TFORLOOP = GENERIC_FOR,
  CLOSURE = "a kernel cannot make a closure; define that function outside, and pass it what it needs",
  VARARG = VARARGS,
  GETVARG = VARARGS,
  VARARGPREP = VARARGS,
  ERRNNIL = ASSIGNMENT,
}

--- The state of lowering a function. `pc` is the index of the current instruction.
---@class lunacl.Lowering
---@field prototype lunacl.Prototype
---@field pc integer
---@field block lunacl.Statement[]
---@field blocks lunacl.Blocks
---@field last_added integer the negative label of the last block that was added on an edge
local Lowering = {}
Lowering.__index = Lowering

---@param op string
---@param fields table
function Lowering:add(op, fields)
  fields.op, fields.pc, fields.operands = op, self.pc, fields.operands or {}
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

--- Returns an instruction's operand C, which is a constant if its k is set.
---@param i lunacl.Instruction
---@return lunacl.Operand
function Lowering:operand_c(i)
  return i.k and self:constant(i.c) or i.c
end

--- Adds a block on the way to `target`, and returns its label. `fill` writes its statements.
---@param target integer
---@param fill fun()
---@return integer
function Lowering:split_edge(target, fill)
  local resumed = self.block
  self.last_added, self.block = self.last_added - 1, {}
  self.blocks[self.last_added] = self.block
  fill()
  self:add("jump", { targets = { target } })
  self.block = resumed
  return self.last_added
end

--- Lowers one of Lua's tests. It runs the next instruction if the operand's truth equals k, and
--- otherwise skips it.
---@param i lunacl.Instruction
---@param operand integer
---@param next_label? integer where to go in place of the next instruction
---@param nil_test? integer
function Lowering:test(i, operand, next_label, nil_test)
  local on, past = next_label or self.pc + 1, self.pc + 2
  self:add("branch", { operands = { operand }, targets = i.k and { on, past } or { past, on }, nil_test = nil_test })
end

---@param count integer as Lua encodes it: one more than the count, or 0 for a variable count
---@return integer?
local function decode_count(count)
  return count > 0 and count - 1 or nil
end

--- Decodes a signed 8-bit operand, which Lua stores with a bias.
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

--- Lua loads a string into a register for these if it is too long, or its index too large, to be an
--- operand. A call's last argument may name a dtype. Those are the only cases in which a string is allowed.
local TAKES_NAMES = { GETTABLE = true, SELF = true, EQ = true, CALL = true, TAILCALL = true }

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.LOADK(self, i)
  local code = self.prototype.code
  local operand = self:constant(i.op == "LOADK" and i.bx or code[self.pc + 1].ax)
  -- For a method, Lua 5.5 first moves the object into place.
  local user, after = code[self.pc + 1], code[self.pc + 2]
  if user.op == "MOVE" and after.op == "GETTABLE" and after.c == i.a then user = after end
  if type(operand.value) == "string" and not TAKES_NAMES[user.op] then
    return self:add("refuse", { reason = flow.STRINGS })
  end
  self:move(i.a, operand)
end
LOWER.LOADKX = LOWER.LOADK

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.LOADTRUE(self, i)
  self:move(i.a, { value = i.op == "LOADTRUE" })
  if i.op == "LFALSESKIP" then self:add("jump", { targets = { self.pc + 2 } }) end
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
  self:add("upvalue", { to = TEMPORARY, number = i.b + 1 })
  self:add("index", { to = i.a, operands = { TEMPORARY, self:constant(i.c) } })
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
  self:add("store", { operands = { i.a, key, self:operand_c(i) } })
end
LOWER.SETI, LOWER.SETFIELD = LOWER.SETTABLE, LOWER.SETTABLE

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.NEWTABLE(self, i)
  self:add(i.b > 0 and "refuse" or "list", { to = i.a, reason = TABLES })
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.SETLIST(self, i)
  local reason = "this list is too long; make an array of it outside the function"
  self:add(i.k and "refuse" or "fill", { to = i.a, count = i.b > 0 and i.b or nil, number = i.c, reason = reason })
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.SELF(self, i)
  self:move(i.a + 1, i.b)
  self:add("index", { to = i.a, operands = { i.a + 1, self:operand_c(i) } })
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
  self:add("jump", { targets = { self.pc + 1 + i.ax - 0xffffff } })
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.EQ(self, i)
  self:apply(TEMPORARY, i.op:lower(), i.a, i.b)
  self:test(i, TEMPORARY)
end
LOWER.LT, LOWER.LE = LOWER.EQ, LOWER.EQ

for op, name in pairs { EQI = "eq", LTI = "lt", LEI = "le", GTI = "lt", GEI = "le" } do
  LOWER[op] = function(self, i)
    local is_swapped = op:find "^G"
    self:apply(TEMPORARY, name, is_swapped and immediate(i.b) or i.a, is_swapped and i.a or immediate(i.b))
    self:test(i, TEMPORARY)
  end
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.EQK(self, i)
  local constant = self:constant(i.b)
  self:apply(TEMPORARY, "eq", i.a, constant)
  self:test(i, TEMPORARY, nil, constant.value == nil and i.a or nil)
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.TEST(self, i)
  self:test(i, i.a)
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.TESTSET(self, i)
  local copying = self:split_edge(self.pc + 1, function()
    self:move(i.a, i.b)
  end)
  self:test(i, i.b, copying)
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.CALL(self, i)
  self:add("call", { to = i.a, count = decode_count(i.b), wanted = decode_count(i.c) })
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.TAILCALL(self, i)
  self:add("call", { to = i.a, count = decode_count(i.b) })
  self:add("return", { to = i.a })
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.RETURN(self, i)
  self:add("return", { to = i.a, count = i.op == "RETURN0" and 0 or i.op == "RETURN1" and 1 or decode_count(i.b) })
end
LOWER.RETURN0, LOWER.RETURN1 = LOWER.RETURN, LOWER.RETURN

--- Returns the registers of a loop's counter, limit and step, and of the variable that the body sees. That
--- variable has a fourth register in Lua 5.4. In Lua 5.5 it takes the third, so the step moves to a spare one.
---@param i lunacl.Instruction
---@return integer counter
---@return integer limit
---@return integer step
---@return integer variable
function Lowering:loop_registers(i)
  local variable = i.a + self.prototype.loop_variable
  return i.a, i.a + 1, variable == i.a + 2 and TEMPORARY + variable or i.a + 2, variable
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.FORPREP(self, i)
  local counter, limit, step, variable = self:loop_registers(i)
  local given_step = i.a + 2
  self:apply(TEMPORARY, "for_starts", counter, limit, given_step)
  self:apply(limit, "for_limit", counter, limit, given_step)
  self:apply(counter, "for_number", counter, given_step)
  self:apply(step, "for_number", given_step, counter)
  self:move(variable, counter)
  self:add("branch", { operands = { TEMPORARY }, targets = { self.pc + 1, self.pc + i.bx + 2 } })
end

---@param self lunacl.Lowering
---@param i lunacl.Instruction
function LOWER.FORLOOP(self, i)
  local counter, limit, step, variable = self:loop_registers(i)
  local stepping = self:split_edge(self.pc + 1 - i.bx, function()
    self:apply(counter, "add", counter, step)
    self:move(variable, counter)
  end)
  self:apply(TEMPORARY, "for_goes_on", counter, limit, step)
  self:add("branch", { operands = { TEMPORARY }, targets = { stepping, self.pc + 1 } })
end

-- These do nothing, because numbers have no metamethods and a kernel has no upvalues to close.
for op in ("MMBIN MMBINI MMBINK CLOSE EXTRAARG"):gmatch "%S+" do
  LOWER[op] = function() end
end

local TERMINATORS = { jump = true, branch = true, ["return"] = true, refuse = true }

--- Merges each instruction's block into the one before, unless something jumps to it.
---@param blocks lunacl.Blocks one for each instruction, and those that were added on edges
---@param count integer
---@return lunacl.Blocks
local function merge_blocks(blocks, count)
  local is_target, open = { true }, nil
  for _, block in pairs(blocks) do
    for _, target in ipairs(block[1] and block[#block].targets or {}) do
      is_target[target] = true
    end
  end
  for pc = 1, count do
    local block = blocks[pc]
    if is_target[pc] then
      if open then table.insert(open, { op = "jump", pc = pc, operands = {}, targets = { pc } }) end
      open = block
    else
      if open then table.move(block, 1, #block, #open + 1, open) end
      blocks[pc] = nil
    end
    if block[1] and TERMINATORS[block[#block].op] then open = nil end
  end
  return blocks
end

--- Returns a function's basic blocks. The entry block has label 1.
---@param prototype lunacl.Prototype
---@return lunacl.Blocks
function flow.blocks(prototype)
  local self = setmetatable({ prototype = prototype, blocks = {}, last_added = 0 }, Lowering)
  for pc, instruction in ipairs(prototype.code) do
    self.pc, self.block = pc, {}
    self.blocks[pc] = self.block
    if LOWER[instruction.op] then
      LOWER[instruction.op](self, instruction)
    else
      self:add("refuse", { reason = REFUSED[instruction.op] or "this instruction is unknown" })
    end
  end
  return merge_blocks(self.blocks, #prototype.code)
end

return flow

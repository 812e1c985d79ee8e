--- Infers the kinds of the statements that make arrays, and of calls to a kernel's own functions, such as `cl.barrier`.

local bytecode = require "lunacl.compiler.bytecode"
local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local kinds = require "lunacl.compiler.kinds"
local memories = require "lunacl.compiler.memories"

local intrinsics = {}

--- Gives the array that the current instruction makes, which is the same at each visit.
---@param self lunacl.Visitor
---@param to integer
---@param space string
---@param dtype? string
---@return lunacl.Memory
local function memory_here(self, to, space, dtype)
  local instance, name = self.instance, nil
  if not instance.memories[self.pc] then
    -- A variable's scope begins only after the whole statement that declares it.
    for pc = self.pc + 1, math.min(self.pc + 32, #self.prototype.code) do
      name = name or bytecode.local_name(self.prototype, to, pc)
    end
    instance.memories[self.pc] = memories.new {
      id = ("m%d_%d"):format(instance.id, self.pc),
      name = name or ("a %s array"):format(space),
      space = space,
      ndim = 1,
      dtype = dtype,
      position = self:position(),
    }
  end
  instance.is_per_call = true
  return instance.memories[self.pc]
end

--- Starts a list, such as {0, 0, 0}.
---@param self lunacl.Visitor
---@param to integer
function intrinsics.list(self, to)
  local memory = memory_here(self, to, "private") --[[@as table]]
  memory.site = memory.site or self:site()
  memory.element, memory.length = memory.element or self.inference.elements[memory.site], memory.length or 0
  self:append { op = "make", to = to, memory = memory }
  self:set(to, memory.view)
end

--- Checks a value that goes into an array. A list's kind widens to hold it, which makes earlier reads out of date.
---@param self lunacl.Visitor
---@param memory lunacl.Memory|table
---@param value lunacl.Operand
function intrinsics.admit(self, memory, value)
  local kind = self:kind(value)
  if kinds.category(kind) == "array" and not memory.dtype then
    self:refuse "lists cannot nest in a kernel; use one list"
  end
  if not kinds.is_element(kind) then self:refuse_operand("store", value) end
  memory.is_written = true
  if memory.dtype then return end
  kind = kinds.is_number(kind) and kind or kinds.BOOLEAN
  local wider = kinds.join(memory.element or kind, kind)
  if not kinds.is_element(wider) then self:refuse "a list in a kernel holds numbers or booleans, but not both" end
  if wider ~= memory.element and memory.is_read then
    self.inference.elements[memory.site], self.inference.is_stale = wider, true
  end
  memory.element = wider
end

---@param self lunacl.Visitor
---@param name string
---@param arguments integer[]
---@param count integer
local function check_count(self, name, arguments, count)
  if #arguments ~= count then self:refuse("cl.%s takes %d arguments, got %d", name, count, #arguments) end
end

--- By name, these give the kinds of the results.
local VISIT = {}

---@param self lunacl.Visitor
---@param arguments integer[]
function VISIT.barrier(self, _, arguments)
  check_count(self, "barrier", arguments, 0)
  self.inference.needs_uniformity, self.instance.is_per_call = true, true
  self:append { op = "barrier" }
  return nil
end

for _, space in ipairs { "local", "private" } do
  ---@param self lunacl.Visitor
  ---@param to integer
  ---@param arguments integer[]
  VISIT[space .. "_array"] = function(self, to, arguments)
    check_count(self, space .. "_array", arguments, 2)
    if not kinds.is_number(self:kind(arguments[1])) then
      self:refuse("cl.%s_array has one axis, so it takes one count, such as 8 * 8", space)
    end
    local dtype = self:kind(arguments[2])
    local text = type(dtype) == "table" and dtype.text
    if not (text and core.is_dtype(text)) then
      local given = text and ("'%s'"):format(text) or kinds.describe(dtype)
      self:refuse("cl.%s_array needs the name of a dtype, such as 'float32', got %s", space, given)
    end
    local memory = memory_here(self, to, space, core.dtype(text).name)
    self.inference.needs_uniformity = true
    self:append({ op = "make", to = to, memory = memory }, { arguments[1] })
    return memory.view
  end
end

for _, operation in ipairs { "add", "min", "max", "exchange", "compare_exchange" } do
  local name = "atomic_" .. operation
  ---@param self lunacl.Visitor
  ---@param to integer
  ---@param arguments integer[]
  VISIT[name] = function(self, to, arguments)
    check_count(self, name, arguments, operation == "compare_exchange" and 4 or 3)
    local step = self:step(("call cl.%s with"):format(name), arguments)
    local facts = dtypes.facts(memories.dtype(step.memory, "float32"))
    facts = step.dtype and dtypes.facts(step.dtype) or facts
    if step.memory.space == "private" then self:refuse("cl.%s needs an array that work-items share", name) end
    if step.view or facts.size < 4 then
      local given = step.view and kinds.describe(step.view) or facts.name
      self:refuse("cl.%s works on integers and floats of 32 or 64 bits, but this is %s", name, given)
    end
    for place = 3, #arguments do
      if not kinds.is_number(self:kind(arguments[place])) then self:refuse_operand("store", arguments[place]) end
    end
    step.memory.is_written = true
    self.inference.has_wide_atomics = self.inference.has_wide_atomics or facts.size == 8
    self:append(
      { op = "atomic", to = to, name = operation, step = step, result = memories.kind_after(step) },
      arguments
    )
    return memories.kind_after(step)
  end
end

local NAMES = {}
for name, fn in pairs(core.intrinsics) do
  NAMES[fn] = name
end

--- Visits a call, and returns true, if it is to one of the functions above.
---@param self lunacl.Visitor
---@param fn function
---@param statement lunacl.Statement
---@param arguments integer[]
---@return boolean
function intrinsics.call(self, fn, statement, arguments)
  local name = NAMES[fn]
  if name and name ~= "private_array" and not self.inference.is_kernel then
    self:refuse("cl.%s works only in cl.kernel%s", name, name == "id" and "; pass cl.range(1, n) instead" or "")
  end
  local last = self.block[#self.block]
  local axis = last and last.op == "copy" and last.to == arguments[1] and last.operands[1]
  if name and not VISIT[name] and type(axis) == "table" and axis.value == 0 then
    self:refuse("the axes of cl.%s count from 1", name)
  end
  if name == "barrier" or name == "local_array" then self.inference.has_barrier = true end
  if name == "local_id" or name == "group_size" or self.inference.has_barrier then self.inference.uses_group = true end
  if VISIT[name] then self:receive(statement.to, { VISIT[name](self, statement.to, arguments) }, statement.wanted) end
  return VISIT[name] ~= nil
end

return intrinsics

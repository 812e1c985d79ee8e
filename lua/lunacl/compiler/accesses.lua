--- Writes the OpenCL C of the statements that make, read and write arrays. Each is for the writer of emit.lua.

local dtypes = require "lunacl.base.dtypes"
local kinds = require "lunacl.compiler.kinds"
local memories = require "lunacl.compiler.memories"
local operations = require "lunacl.codegen.operations"
local resuming = require "lunacl.compiler.resuming"

local WRITE = {}

---@param step lunacl.Step
---@return string
local function extent_of(step)
  return step.axis and ("environment->%s_%d"):format(step.memory.id, step.axis) or tostring(step.extent)
end

--- Writes code that sets `place` to where a statement's step leads, and `is_inside` to whether that is in range.
--- Keeping them apart leaves addresses linear, so that a compiler can merge loads and drop checks.
---@param self lunacl.FunctionWriter
---@param typed lunacl.TypedStatement
local function locate(self, typed)
  local step, extent = typed.step, extent_of(typed.step)
  if step.offset then return self:line(self:fill(typed, "place = (ulong)$i1 + %d; is_inside = $t1;"), step.offset) end
  local place = step.axis and ("((ulong)$i1 * %s + $i2 - 1) * %d"):format(extent, step.stride or 1)
    or ("$i1 + ((ulong)$i2 - 1) * %d"):format(step.stride)
  self:line(
    self:fill(typed, ("place = %s; is_inside = USUALLY(($t1 != 0) & ((ulong)$i2 - 1 < %s));"):format(place, extent))
  )
  if not self.target.checks_bounds then return end
  local is_float, sites = typed.kinds[2] == kinds.FLOAT, self.output.sites
  table.insert(sites, { position = typed.position, name = step.memory.name, is_float = is_float })
  local index = self:fill(typed, is_float and "as_uint((float)$f2)" or "$i2")
  local report =
    "if (!is_inside) report_index(environment->fault, %d, %s, %s, GLOBAL_ID(0), GLOBAL_ID(1), GLOBAL_ID(2));"
  self:line(report, #sites, index, extent)
end

--- Gives a pointer to the element at `place`.
---@param step lunacl.Step
---@param ctype string
---@return string
local function address(step, ctype)
  local space = step.memory.space == "private" and "" or step.memory.space .. " "
  if step.axis then return ("((%s%s *)environment->%s + place)"):format(space, ctype, step.memory.id) end
  return ("((%s%s *)((%schar *)environment->%s + place))"):format(space, ctype, space, step.memory.id)
end

--- Gives one of a statement's operands as an element.
---@param self lunacl.FunctionWriter
---@param typed lunacl.TypedStatement
---@param index integer
---@param dtype string
---@return string
local function as_element(self, typed, index, dtype)
  local from = kinds.dtype(typed.kinds[index], self.target.real)
  local template = from == "int64" and "$i%d" or from == "bool" and "($t%d == TRUE_TAG)" or "$f%d"
  return operations.convert(self:fill(typed, template:format(index)), from, dtype)
end

---@param self lunacl.FunctionWriter
---@param typed lunacl.TypedStatement
function WRITE.length(self, typed)
  self:set_element(typed.to, kinds.INTEGER, extent_of(typed.step), "int64")
end

---@param self lunacl.FunctionWriter
---@param typed lunacl.TypedStatement
function WRITE.element(self, typed)
  local step = typed.step
  locate(self, typed)
  if step.view then
    return self:assign(typed.to, step.view, function(slot)
      return slot.suffix == "t" and "is_inside" or "place"
    end)
  end
  local dtype = step.dtype or memories.dtype(step.memory, self.target.real)
  local read = "*" .. address(step, dtypes.storage_ctype(dtype))
  -- A float16 is read as the bits that were stored, or a compiler could move the load past the store.
  if dtype == "float16" then read = operations.convert(read, dtype, "float32") end
  self:set_element(typed.to, typed.result, "!is_inside ? 0 : " .. read, dtype)
end

---@param self lunacl.FunctionWriter
---@param typed lunacl.TypedStatement
function WRITE.store(self, typed)
  local dtype = typed.step.dtype or memories.dtype(typed.step.memory, self.target.real)
  locate(self, typed)
  local pointer = address(typed.step, dtypes.storage_ctype(dtype))
  self:line("if (is_inside) *%s = %s;", pointer, as_element(self, typed, 3, dtype))
end

--- OpenCL's names for the atomics of integers. Those of 64 bits lack `min` and `max` on some devices.
local BUILT_IN = { add = "add", min = "min", max = "max", exchange = "xchg", compare_exchange = "cmpxchg" }

---@param self lunacl.FunctionWriter
---@param typed lunacl.TypedStatement
function WRITE.atomic(self, typed)
  local step, name = typed.step, typed.name
  local facts, space = dtypes.facts(step.dtype), step.memory.space
  local prefix, arguments = facts.size == 8 and "atom_" or "atomic_", { address(step, facts.ctype) }
  for index = 3, #typed.operands do
    arguments[index - 1] = as_element(self, typed, index, facts.name)
  end
  local callee = prefix .. BUILT_IN[name]
  self:need '#include "compiler/atomics.cl"'
  if facts.is_float or facts.size == 8 and (name == "min" or name == "max") then
    callee = ("looping_%s_%s_%s"):format(name, space, facts.ctype)
    self:need(
      ("LOOPING_ATOMICS(%s, %s, %s, %scmpxchg)"):format(space, facts.ctype, dtypes.unsigned_ctype(facts.name), prefix)
    )
  end
  locate(self, typed)
  self:set_element(
    typed.to,
    typed.result,
    ("!is_inside ? 0 : %s(%s)"):format(callee, table.concat(arguments, ", ")),
    facts.name
  )
end

---@param self lunacl.FunctionWriter
---@param typed lunacl.TypedStatement
function WRITE.barrier(self, typed)
  if self.target.resumes then return resuming.barrier(self, typed) end
  self:line "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);"
end

--- A new array is full of zeros, also when a loop makes it again.
---@param self lunacl.FunctionWriter
---@param typed lunacl.TypedStatement
function WRITE.make(self, typed)
  local memory = typed.memory
  if memory.length then return end
  local units = self.target.counts[memory]
    * (memories.has_members(memory.dtype) and dtypes.facts(memory.dtype).size or 1)
  if memory.space == "private" then
    return self:line("for (int k = 0; k < %d; k++) environment->%s[k] = 0;", units, memory.id)
  end
  if not self.runs_once then WRITE.barrier(self, typed) end
  self:line("FOR_SHARE_OF_GROUP(k, %d) environment->%s[k] = 0;", units, memory.id)
  -- Where work-items take turns, the first has cleared it all before another runs.
  if not self.target.resumes then WRITE.barrier(self, typed) end
end

return WRITE

--- The third pass infers the kind of every register at every statement. It is a forward dataflow
--- analysis, which revisits blocks until nothing changes. A function is instantiated once for each list
--- of argument kinds. This pass raises the errors for code that cannot be compiled.

local bytecode = require "lunacl.compiler.bytecode"
local captures = require "lunacl.compiler.captures"
local core = require "lunacl.core"
local flow = require "lunacl.compiler.flow"
local intrinsics = require "lunacl.compiler.intrinsics"
local kinds = require "lunacl.compiler.kinds"
local memories = require "lunacl.compiler.memories"
local numbers = require "lunacl.base.numbers"
local options = require "lunacl.base.options"
local rules = require "lunacl.compiler.rules"

local infer = {}

local DEEPEST_CALL, MOST_INSTANCES = 40, 10000

--- The kind of each register.
---@alias lunacl.Registers table<integer, lunacl.Kind>

--- An edge to a block, with the kinds that the registers have on it.
---@alias lunacl.Edge {label: integer, registers: lunacl.Registers}

--- A statement with its inferred kinds. Each `op` has only the fields that emit.lua needs for it.
---@class lunacl.TypedStatement
---@field op "copy"|"compute"|"capture"|"length"|"element"|"store"|"atomic"|"barrier"|"make"|"call"|"branch"|"return"
---@field position string
---@field to integer
---@field operands lunacl.Operand[]
---@field kinds any[] one for each operand
---@field expressions lunacl.Expression[]
---@field rule lunacl.OperationRule
---@field name string an atomic's operation
---@field step lunacl.Step
---@field memory lunacl.Memory
---@field wanted? integer
---@field registers? lunacl.Registers the kinds before a statement that may have a barrier
---@field result lunacl.Kind
---@field capture lunacl.Capture
---@field callee lunacl.Instance
---@field edges lunacl.Edge[] where there are two, the first is taken if the operand is true

--- A function, instantiated for one list of argument kinds.
---@class lunacl.Instance
---@field id integer
---@field parameters lunacl.Kind[]
---@field results lunacl.Kind[]
---@field is_count_fixed boolean whether every `return` has the same number of results
---@field labels integer[] the blocks that can be reached
---@field entries table<integer, lunacl.Registers> the kinds at the start of each block
---@field typed_blocks table<integer, lunacl.TypedStatement[]>
---@field memories table<integer, lunacl.Memory> the arrays that it makes, by instruction
---@field is_per_call? boolean whether each call needs an instance of its own, as it leads to an array or a barrier
---@field position string the file and line that errors about the results point to

--- The state that all functions of one compilation share.
---@class lunacl.Inference
---@field caller string
---@field is_kernel boolean
---@field roots any[]
---@field captures lunacl.Capture[]
---@field values any[] the present value of each capture
---@field children table<any, table<any, lunacl.Capture>> the captures by parent, and then by key or upvalue
---@field instances table<string, lunacl.Instance>
---@field active table<string, true> the instances in progress; a call to one is recursion
---@field depth integer how many instances are in progress
---@field count integer how many instances there are
---@field elements table<string, integer> the kinds that an earlier try found for the elements of lists
---@field is_stale? boolean whether a list was read as too narrow a kind, so that another try is needed
---@field needs_uniformity? boolean
---@field uses_group? boolean whether it gains from being built for one size of work-group
---@field has_barrier? boolean
---@field has_wide_atomics? boolean
---@field entry lunacl.Instance
---@field arguments lunacl.Capture[] empty unless it is a kernel

--- The state of visiting one function's statements.
---@class lunacl.Visitor
---@field inference lunacl.Inference
---@field capture lunacl.Capture the function itself
---@field instance lunacl.Instance
---@field prototype lunacl.Prototype
---@field pc integer
---@field registers lunacl.Registers
---@field origins table<integer, string> for errors, the name of the capture that a register was loaded from
---@field top integer the register after the last call's results
---@field block lunacl.TypedStatement[] the current block, so far
local Visitor = {}
Visitor.__index = Visitor

---@return string
function Visitor:position()
  return bytecode.position(self.prototype, self.pc)
end

--- Names the current instruction in a way that lasts from one try to the next.
---@return string
function Visitor:site()
  local parts = { captures.dump(self.inference.values[self.capture.id]), self.pc }
  for _, kind in ipairs(self.instance.parameters) do
    table.insert(parts, kinds.bits(kind))
  end
  return table.concat(parts, " ")
end

---@param format string
---@param ... any
---@return any never
function Visitor:refuse(format, ...)
  return options.fail("%s: %s: %s", self.inference.caller, self:position(), format:format(...))
end

---@param operand lunacl.Operand
---@return lunacl.Kind
function Visitor:kind(operand)
  return type(operand) == "table" and kinds.of_constant(operand.value) or self.registers[operand] or kinds.CONFLICT
end

local ADVICE = {
  array = "; index it down to an element, as in a[i] or a[i][j]",
  element = "; use its members, as in a[i].x or z[i].re",
  conflict = "; keep one array, and copy the elements into it",
  table = "; make an array of it with cl.array, outside the function",
}

---@param verb string
---@param operand lunacl.Operand
---@return any never
function Visitor:refuse_operand(verb, operand)
  local kind = self:kind(operand)
  if kinds.category(kind) == "string" then return self:refuse(flow.STRINGS) end
  local name = type(operand) == "number"
    and (bytecode.local_name(self.prototype, operand, self.pc) or self.origins[operand])
  local advice = verb ~= "call" and ADVICE[kinds.category(kind)] or ""
  local member = verb == "call" and name and name:match "^cl%.([%w_]+)$"
  if member then advice = core.suggest(member, options.sorted_keys(options.merge(core.operations, core.intrinsics))) end
  if kinds.bits(kind) & kinds.NUMBER ~= 0 and not kinds.is_number(kind) then
    advice = "; make it a number on every path, or test it first"
  end
  return self:refuse("cannot %s %s%s%s", verb, kinds.describe(kind), name and (" ('%s')"):format(name) or "", advice)
end

--- Appends a typed statement to the current block.
---@param typed table
---@param operands? lunacl.Operand[]
function Visitor:append(typed, operands)
  typed.operands, typed.kinds, typed.position = operands or {}, {}, self:position()
  for index, operand in ipairs(typed.operands) do
    typed.kinds[index] = self:kind(operand)
  end
  local may_wait = typed.op == "barrier" or typed.op == "make" or typed.callee and typed.callee.is_per_call
  typed.registers = may_wait and options.merge(self.registers) or nil
  table.insert(self.block, typed)
end

---@param register integer
---@param kind lunacl.Kind
---@param origin? string
function Visitor:set(register, kind, origin)
  self.registers[register], self.origins[register] = kind, origin
end

local SCALAR_KINDS = { integer = kinds.INTEGER, float = kinds.FLOAT, boolean = kinds.BOOLEAN, ["nil"] = kinds.NIL }

--- Returns the kind of a captured value, or nil and the reason why a kernel cannot use it.
---@param capture lunacl.Capture
---@param value any
---@return lunacl.Kind?
---@return string?
local function kind_of_capture(capture, value)
  if SCALAR_KINDS[capture.guard] then return SCALAR_KINDS[capture.guard] end
  if type(value) == "function" or type(value) == "table" then
    return { category = type(value), capture = capture, depth = 0 }
  end
  if type(value) == "string" then return kinds.of_constant(value) end
  if core.kind(value) ~= "array" then
    return nil, ("'%s' is %s; a kernel takes numbers, booleans and arrays"):format(capture.name, core.describe(value))
  end
  if value.ndim == 0 then return nil, ("'%s' is an array with no axes; take its :item()"):format(capture.name) end
  capture.memory = memories.new {
    id = "v" .. capture.id,
    name = capture.name,
    space = "global",
    ndim = value.ndim,
    dtype = value.dtype,
    capture = capture,
  }
  return capture.memory.view
end

--- Returns the capture for a path, and adds it at first use.
---@param inference lunacl.Inference
---@param path table its name, parent, and upvalue or key
---@return lunacl.Capture
---@return string? problem
local function capture_for(inference, path)
  local siblings, key = inference.children[path.parent or inference] or {}, path.upvalue or path.key
  inference.children[path.parent or inference] = siblings
  if siblings[key] then return siblings[key] end
  local capture = captures.add(inference.captures, inference.values, inference.roots, path)
  local kind, problem = kind_of_capture(capture, inference.values[capture.id])
  capture.kind = kind --[[@as lunacl.Kind]]
  siblings[key] = capture.same_as or capture
  return siblings[key], problem
end

---@param to integer
---@param path table
function Visitor:load_capture(to, path)
  local capture, problem = capture_for(self.inference, path)
  if problem then self:refuse("%s", problem) end
  -- A call's last argument may name a dtype.
  if kinds.category(capture.kind) == "string" and not self.prototype.code[self.pc + 1].op:find "CALL" then
    self:refuse("'%s' is a string: %s", path.name, flow.STRINGS)
  end
  self:append { op = "capture", to = to, capture = capture }
  self:set(to, capture.kind, path.name)
end

--- Puts results in the registers from `to` on, and pads them with nil up to `wanted`.
---@param to integer
---@param results lunacl.Kind[]
---@param wanted? integer
function Visitor:receive(to, results, wanted)
  for index = 1, math.max(wanted or 0, #results) do
    self:set(to + index - 1, results[index] or kinds.NIL)
  end
  self.top = to + #results
end

---@param rule lunacl.OperationRule
---@param to integer
---@param operands lunacl.Operand[]
---@param wanted? integer
function Visitor:compute(rule, to, operands, wanted)
  local given, results = {}, {}
  -- As in Lua, extra operands are ignored, and an optional one that is nil counts as missing.
  local count = math.min(#operands, rule.max_operands) --[[@as integer]]
  while rule.max_operands <= 2 and count > rule.min_operands and self:kind(operands[count]) == kinds.NIL do
    count = count - 1
  end
  operands = { table.unpack(operands, 1, count) }
  if #operands < rule.min_operands then self:refuse("cannot %s %d arguments", rule.verb, #operands) end
  for index, operand in ipairs(operands) do
    given[index] = self:kind(operand)
    if given[index] == kinds.CONFLICT or not (rule.takes_anything or kinds.is_number(given[index])) then
      self:refuse_operand(rule.verb, operand)
    end
  end
  local expressions = { rule.translate(table.unpack(given)) }
  for index, expression in ipairs(expressions) do
    results[index] = expression.kind
  end
  self:append({ op = "compute", to = to, rule = rule, expressions = expressions }, operands)
  self:receive(to, results, wanted)
end

--- Checks that the first operand can be indexed with the second, and returns the step that this takes.
---@param verb string
---@param operands lunacl.Operand[]
---@return lunacl.Step
function Visitor:step(verb, operands)
  local view = self:kind(operands[1]) --[[@as any]]
  local key = self:kind(operands[2])
  local name = type(key) == "table" and key.text or nil
  if kinds.is_number(view) and core.operations[name] then
    self:refuse("cannot index a number; use cl.%s(x) for x:%s()", name, name)
  end
  if type(view) ~= "table" or not view.memory then self:refuse_operand(verb, operands[1]) end
  if view.memory.length == 0 then self:refuse "a list cannot grow in a kernel; use cl.private_array(count, dtype)" end
  if not (name or kinds.is_number(key)) then self:refuse_operand("index an array with", operands[2]) end
  if name and view.category == "array" then
    self:refuse "an array has no fields or methods in a kernel; use a[i] and #a"
  end
  return memories.step(view, name)
    or self:refuse(
      "%s has %s",
      view.dtype,
      name and ("no member '%s'"):format(name) or "members with names, not places"
    )
end

---@param first integer
---@param count? integer
---@return integer[]
function Visitor:register_range(first, count)
  local range = {}
  for index = 1, count or self.top - first do
    range[index] = first + index - 1
  end
  return range
end

--- Makes an edge on which `register` is narrowed to `kind`. With no kind the edge is never taken,
--- and the result is nil.
---@param kind? lunacl.Kind
---@param label integer
---@param register? integer
---@return lunacl.Edge?
function Visitor:edge(kind, label, register)
  return kind and { label = label, registers = options.merge(self.registers, register and { [register] = kind } or {}) }
end

local VISIT = {}

---@param self lunacl.Visitor
---@param statement lunacl.Statement
function VISIT.refuse(self, statement)
  self:refuse("%s", statement.reason)
end

---@param self lunacl.Visitor
---@param statement lunacl.Statement
function VISIT.move(self, statement)
  local from = statement.operands[1]
  self:append({ op = "copy", to = statement.to }, statement.operands)
  self:set(statement.to, self:kind(from), self.origins[from])
end

---@param self lunacl.Visitor
---@param statement lunacl.Statement
function VISIT.upvalue(self, statement)
  local name = self.prototype.upvalue_names[statement.number] or ("upvalue " .. statement.number)
  self:load_capture(statement.to, { parent = self.capture, upvalue = statement.number, name = name })
end

---@param self lunacl.Visitor
---@param statement lunacl.Statement
function VISIT.apply(self, statement)
  local operands = statement.operands
  local first, second = self:kind(operands[1]), self:kind(operands[2] or {})
  if statement.name == "len" then
    local step = self:step("take the length of", { operands[1], { value = 1 } })
    self:append({ op = "length", to = statement.to, step = step }, operands)
    return self:set(statement.to, kinds.INTEGER)
  end
  -- Strings are supported only for `math.type(x) == "float"`.
  local category, other = kinds.category(first), kinds.category(second)
  if statement.name == "eq" and (category == "string") ~= (other == "string") then self:refuse(flow.STRINGS) end
  if statement.name == "eq" and category and other and category ~= "string" then
    self:refuse_operand("compare", operands[1])
  end
  self:compute(rules.operators[statement.name], statement.to, operands)
end

---@param self lunacl.Visitor
---@param statement lunacl.Statement
function VISIT.index(self, statement)
  local owner, key = self:kind(statement.operands[1]), statement.operands[2]
  local key_kind = self:kind(key)
  if kinds.category(owner) == "table" and (type(key) == "table" or kinds.category(key_kind) == "string") then
    local capture = (owner --[[@as lunacl.StaticValue]]).capture
    local name = type(key) == "table" and key.value or (key_kind --[[@as lunacl.StaticValue]]).text
    local path = (type(name) == "string" and "%s.%s" or "%s[%s]"):format(capture.name, name):gsub("^_ENV%.", "")
    return self:load_capture(statement.to, { parent = capture, key = name, name = path })
  end
  if kinds.category(owner) == "array" and key_kind == kinds.of_constant "dtype" then
    return self:set(statement.to, kinds.of_constant((owner --[[@as lunacl.View]]).dtype))
  end
  local step = self:step(kinds.category(owner) == "table" and "use a variable to index" or "index", statement.operands)
  local result = memories.kind_after(step)
  step.memory.is_read = true
  self:append({ op = "element", to = statement.to, step = step, result = result }, statement.operands)
  self:set(statement.to, result)
end

---@param self lunacl.Visitor
---@param statement {operands: lunacl.Operand[]}
function VISIT.store(self, statement)
  local step = self:step("assign into", statement.operands)
  if step.memory.space == "global" and not self.inference.is_kernel then
    self:refuse "only cl.kernel may write to an array; return the value instead"
  end
  if step.view then
    local is_row = step.view.category == "array"
    self:refuse("cannot assign to a whole %s", is_row and "row; write a[i][j]" or step.dtype .. "; assign each member")
  end
  intrinsics.admit(self, step.memory, statement.operands[3])
  self:append({ op = "store", step = step }, statement.operands)
end

---@param self lunacl.Visitor
---@param statement lunacl.Statement
function VISIT.list(self, statement)
  intrinsics.list(self, statement.to)
end

---@param self lunacl.Visitor
---@param statement lunacl.Statement
function VISIT.fill(self, statement)
  local memory = (self:kind(statement.to) --[[@as lunacl.View]]).memory
  for index, register in ipairs(self:register_range(statement.to + 1, statement.count)) do
    memory.length = math.max(memory.length, statement.number + index)
    VISIT.store(self, { operands = { statement.to, { value = statement.number + index }, register } })
  end
end

---@param capture lunacl.Capture
---@param parameters lunacl.Kind[]
---@return string
local function instance_key(capture, parameters)
  local key = tostring(capture.id)
  for _, kind in ipairs(parameters) do
    key = key .. " " .. tostring(kind)
  end
  return key
end

local instantiate

--- Checks the operands of an elementwise function that is written in Lua, and gives that function's capture.
---@param composed {name: string, fn: function}
---@param arguments integer[]
---@return lunacl.Capture
function Visitor:composed(composed, arguments)
  local name, verb = composed.name, ("call cl.%s with"):format(composed.name)
  local is_clip, takes_booleans = name == "clip", numbers.takes_booleans(name)
  if #arguments < (is_clip and 1 or core.arity(composed.fn)) then
    self:refuse("cannot %s %d arguments", verb, #arguments)
  end
  for index, register in ipairs(arguments) do
    local kind = self:kind(register)
    if
      not (
        kinds.is_number(kind)
        or takes_booleans and kinds.is_element(kind)
        or is_clip and index > 1 and kind == kinds.NIL
      )
    then
      self:refuse_operand(verb, register)
    end
  end
  return (capture_for(self.inference, { key = composed.fn, fixed = composed.fn, name = "cl." .. name }))
end

---@param self lunacl.Visitor
---@param statement lunacl.Statement
function VISIT.call(self, statement)
  local inference, to, callee = self.inference, statement.to, self:kind(statement.to)
  if kinds.category(callee) ~= "function" then self:refuse_operand("call", to) end
  local capture, arguments = (callee --[[@as lunacl.StaticValue]]).capture, self:register_range(to + 1, statement.count)
  local fn, name = inference.values[capture.id], self.origins[to] or capture.name
  if intrinsics.call(self, fn, statement, arguments) then return end
  if rules.composed[fn] then
    capture, fn = self:composed(rules.composed[fn], arguments), rules.composed[fn].fn
  end
  if rules.functions[fn] then return self:compute(rules.functions[fn], to, arguments, statement.wanted) end
  local dump = captures.dump(fn)
  local prototype = dump and bytecode.decode(dump)
  if not prototype or prototype.is_vararg then
    local advice = fn == math.random and "pass an array from cl.random"
      or fn == print and "make the kernel with `interpret = true` to see it print"
      or (fn == ipairs or fn == pairs) and "write `for i = 1, #a do`"
      or "call only `math`, lunacl's elementwise functions, and Lua functions that have no varargs"
    return self:refuse("'%s' cannot run on a device; %s", name, advice)
  end
  if inference.depth == DEEPEST_CALL then self:refuse("calls nest more than %d deep; write a loop", DEEPEST_CALL) end
  local operands, given = {}, {}
  for index = 1, prototype.parameter_count do
    operands[index] = arguments[index] or {}
    given[index] = self:kind(operands[index])
  end
  if inference.active[instance_key(capture, given)] then
    self:refuse("a kernel has no recursion, but '%s' calls itself; write a loop", name)
  end
  if inference.count == MOST_INSTANCES then
    self:refuse("there are more than %d calls; write a loop", MOST_INSTANCES)
  end
  local instance = instantiate(inference, capture, prototype, given, (" at %d %d"):format(self.instance.id, self.pc))
  self.instance.is_per_call = self.instance.is_per_call or instance.is_per_call
  if not (statement.wanted or instance.is_count_fixed) then
    self:refuse("'%s' does not always give as many results; put its call in parentheses", name)
  end
  self:append({ op = "call", to = to, callee = instance, wanted = statement.wanted }, operands)
  self:receive(to, instance.results, statement.wanted)
end

---@param self lunacl.Visitor
---@param statement lunacl.Statement
function VISIT.jump(self, statement)
  self:append { op = "branch", edges = { self:edge(kinds.TRUE, statement.targets[1]) } }
end

---@param self lunacl.Visitor
---@param statement lunacl.Statement
function VISIT.branch(self, statement)
  local register, targets = statement.operands[1], statement.targets
  if self:kind(register) == kinds.CONFLICT then self:refuse_operand("test", register) end
  local if_true, if_false = kinds.split(self:kind(register))
  local tested = statement.nil_test
  if tested and if_true and if_false then
    register, if_true, if_false = tested, kinds.NIL, kinds.bits(self:kind(tested)) & ~kinds.NIL
  end
  local edges = {}
  edges[#edges + 1] = self:edge(if_true, targets[1], register --[[@as integer]])
  edges[#edges + 1] = self:edge(if_false, targets[2], register --[[@as integer]])
  self:append({ op = "branch", edges = edges }, statement.operands)
end

VISIT["return"] = function(self, statement)
  self:append({ op = "return" }, self:register_range(statement.to, statement.count))
end

--- Joins an edge's kinds into those at the start of its block. Returns whether they changed.
---@param entries table<integer, lunacl.Registers>
---@param edge lunacl.Edge
---@return boolean
local function merge_edge(entries, edge)
  local entry, has_changed = entries[edge.label], false
  if not entry then
    entries[edge.label] = options.merge(edge.registers)
    return true
  end
  for register, kind in pairs(entry) do
    entry[register] = kinds.join(kind, edge.registers[register] or kinds.CONFLICT)
    has_changed = has_changed or entry[register] ~= kind
  end
  return has_changed
end

--- Lists the blocks that can be reached, and joins the kinds of all that they return.
---@param instance lunacl.Instance
local function collect_results(instance)
  local labels, is_listed, results = { 1 }, { true }, nil
  for _, label in ipairs(labels) do
    local last = instance.typed_blocks[label][#instance.typed_blocks[label]] --[[@as table]]
    for _, edge in ipairs(last.edges or {}) do
      if not is_listed[edge.label] then table.insert(labels, edge.label) end
      is_listed[edge.label] = true
    end
    if last.op == "return" then
      results = results or { table.unpack(last.kinds) }
      instance.is_count_fixed = instance.is_count_fixed and #results == #last.kinds
      if #last.kinds < #results or not instance.position then instance.position = last.position end
      for index = 1, math.max(#results, #last.kinds) do
        results[index] = kinds.join(results[index] or kinds.NIL, last.kinds[index] or kinds.NIL)
      end
    end
  end
  instance.labels, instance.results = labels, results or {}
end

---@param inference lunacl.Inference
---@param capture lunacl.Capture
---@param prototype lunacl.Prototype
---@param parameters lunacl.Kind[]
---@param site string tells the call from others
---@return lunacl.Instance
function instantiate(inference, capture, prototype, parameters, site)
  local key, entry = instance_key(capture, parameters), table.move(parameters, 1, #parameters, 0, {})
  local known = inference.instances[key] or inference.instances[key .. site]
  if known then return known end
  inference.count, inference.depth, inference.active[key] = inference.count + 1, inference.depth + 1, true
  local instance =
    { id = inference.count, parameters = parameters, entries = { entry }, typed_blocks = {}, is_count_fixed = true }
  local visitor = { inference = inference, capture = capture, prototype = prototype, instance = instance }
  instance.memories, visitor = {}, setmetatable(visitor, Visitor)
  local blocks, worklist, is_queued = flow.blocks(prototype), { 1 }, {}
  for _, label in ipairs(worklist) do
    is_queued[label] = nil
    visitor.registers, visitor.origins, visitor.block = options.merge(instance.entries[label]), {}, {}
    for _, statement in ipairs(blocks[label]) do
      visitor.pc = statement.pc
      VISIT[statement.op](visitor, statement)
    end
    instance.typed_blocks[label] = visitor.block
    for _, edge in ipairs(visitor.block[#visitor.block].edges or {}) do
      if merge_edge(instance.entries, edge) and not is_queued[edge.label] then
        worklist[#worklist + 1], is_queued[edge.label] = edge.label, true
      end
    end
  end
  collect_results(instance)
  instance.position = instance.position or visitor:position()
  inference.depth, inference.active[key] = inference.depth - 1, nil
  inference.instances[instance.is_per_call and key .. site or key] = instance
  return instance
end

---@param caller string
---@param fn function a Lua function
---@return lunacl.Prototype
function infer.prototype(caller, fn)
  return bytecode.decode(captures.dump(fn) --[[@as string]])
    or options.fail("%s: this Lua's bytecode is not that of Lua 5.4 or 5.5 with 64-bit numbers", caller)
end

--- Infers the kinds for the function `roots[1]`, whose arguments have the `given` kinds. With none
--- given, the function is a kernel, and its arguments are the other roots.
---@param caller string
---@param roots any[]
---@param given? lunacl.Kind[]
---@param elements? table<string, integer> what an earlier try found
---@return lunacl.Inference
function infer.entry(caller, roots, given, elements)
  local prototype = infer.prototype(caller, roots[1])
  local inference =
    { caller = caller, is_kernel = not given, roots = roots, depth = 0, count = 0, elements = elements or {} }
  inference.captures, inference.values, inference.children, inference.instances, inference.active = {}, {}, {}, {}, {}
  local root, parameters, arguments = capture_for(inference, { key = 1, name = "the function" }), {}, {}
  for index = 1, prototype.parameter_count do
    if given then
      parameters[index] = given[index] or kinds.NIL
    else
      local name = bytecode.local_name(prototype, index - 1, 1) or ("argument " .. index)
      local capture, problem = capture_for(inference, { key = index + 1, name = name })
      if kinds.category(capture.kind) == "string" then problem = ("'%s' is a string: %s"):format(name, flow.STRINGS) end
      if problem then options.fail("%s: argument %d: %s", caller, index, problem) end
      parameters[index], arguments[index] = capture.kind, capture
    end
  end
  inference.entry, inference.arguments = instantiate(inference, root, prototype, parameters, ""), arguments
  return inference.is_stale and infer.entry(caller, roots, given, inference.elements) or inference
end

return infer

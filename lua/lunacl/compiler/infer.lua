--- The third pass: finds the kind of every register at every statement, by following the blocks
--- until nothing changes. A function is worked through once for each list of argument kinds.
--- Whatever is outside the subset is found here.

local bytecode = require "lunacl.compiler.bytecode"
local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local flow = require "lunacl.compiler.flow"
local kinds = require "lunacl.compiler.kinds"
local links = require "lunacl.compiler.captures"
local options = require "lunacl.base.options"
local rules = require "lunacl.compiler.rules"

local infer = {}

local DEEPEST_CALL = 40

--- Kinds by register.
---@alias lunacl.Registers table<integer, lunacl.Kind>

--- A statement with what was found out about it. `op` is one of copy, compute, link, length,
--- element, store, call, branch and return; each has the fields that its code needs.
---@class lunacl.Typing
---@field op string
---@field to integer
---@field operands lunacl.Operand[]
---@field kinds lunacl.Kind[] of the operands
---@field outcomes lunacl.Outcome[]
---@field result lunacl.Kind
---@field link lunacl.Link
---@field callee lunacl.Instance
---@field edges {label: integer, registers: lunacl.Registers}[] if true, then if false

--- A function, for one list of argument kinds.
---@class lunacl.Instance
---@field id integer
---@field parameters lunacl.Kind[]
---@field results lunacl.Kind[]
---@field is_count_fixed boolean whether every return gives as many results
---@field labels integer[] of the blocks that can be reached
---@field entries table<integer, lunacl.Registers>
---@field typings table<integer, lunacl.Typing[]>
---@field position string of its last return

--- One compilation.
---@class lunacl.Inference
---@field caller string
---@field is_kernel boolean
---@field roots any[]
---@field links lunacl.Link[]
---@field values any[]
---@field children table<any, table<any, lunacl.Link>>
---@field instances table<string, lunacl.Instance>
---@field active table<string, true>
---@field depth integer
---@field count integer

--- The walk through one function.
---@class lunacl.Walk
---@field all lunacl.Inference
---@field link lunacl.Link
---@field prototype lunacl.Prototype
---@field place integer
---@field registers lunacl.Registers
---@field origins table<integer, string> names of what registers got from outside, within a block
---@field top integer the register after the last call's results
---@field typings lunacl.Typing[]
local Walk = {}
Walk.__index = Walk

---@return string
function Walk:position()
  return bytecode.position(self.prototype, self.place)
end

---@param format string
---@param ... any
---@return any never
function Walk:refuse(format, ...)
  return options.fail("%s: %s: %s", self.all.caller, self:position(), format:format(...))
end

---@param operand lunacl.Operand
---@return lunacl.Kind
function Walk:kind(operand)
  return type(operand) == "table" and kinds.of_constant(operand.value) or self.registers[operand] or kinds.CONFLICT
end

---@param verb string
---@param operand lunacl.Operand
---@return any never
function Walk:refuse_operand(verb, operand)
  local kind = self:kind(operand)
  if kinds.what(kind) == "text" then return self:refuse(flow.STRINGS) end
  local name = type(operand) == "number"
    and (bytecode.local_name(self.prototype, operand, self.place) or self.origins[operand])
  local advice = kinds.bits(kind) & kinds.NUMBER ~= 0
      and not kinds.is_number(kind)
      and "; make it a number on every path, or test it first"
    or kinds.what(kind) == "array" and "; index it down to an element, as in a[i] or a[i][j]"
    or kinds.what(kind) == "table" and "; make an array of it with cl.array, outside the function"
    or ""
  return self:refuse("cannot %s %s%s%s", verb, kinds.describe(kind), name and (" ('%s')"):format(name) or "", advice)
end

---@param typing table
---@param operands? lunacl.Operand[]
function Walk:note(typing, operands)
  typing.operands, typing.kinds = operands or {}, {}
  for place, operand in ipairs(typing.operands) do
    typing.kinds[place] = self:kind(operand)
  end
  table.insert(self.typings, typing)
end

---@param register integer
---@param kind lunacl.Kind
---@param origin? string
function Walk:set(register, kind, origin)
  self.registers[register], self.origins[register] = kind, origin
end

local PLAIN_CLASSES = { integer = kinds.INTEGER, float = kinds.FLOAT, boolean = kinds.BOOLEAN, ["nil"] = kinds.NIL }

--- Gives nil and the reason if a kernel cannot hold the link's value.
---@param link lunacl.Link
---@param value any
---@return lunacl.Kind?
---@return string?
local function kind_of_link(link, value)
  if PLAIN_CLASSES[link.class] then return PLAIN_CLASSES[link.class] end
  if type(value) == "function" or type(value) == "table" then return { what = type(value), link = link, depth = 0 } end
  if type(value) == "string" then return nil, ("'%s' is a string: %s"):format(link.name, flow.STRINGS) end
  if core.kind(value) ~= "array" then
    return nil, ("'%s' is %s; a kernel takes numbers, booleans and arrays"):format(link.name, core.describe(value))
  end
  link.dtype, link.ndim, link.rows = value.dtype, value.ndim, {}
  if link.ndim == 0 then return nil, ("'%s' is an array with no axes; take its :item()"):format(link.name) end
  if not kinds.of_element(dtypes.facts(link.dtype)) then
    return nil, ("'%s' is an array of %s; take a :field, or its real parts"):format(link.name, link.dtype)
  end
  for depth = 0, link.ndim - 1 do
    link.rows[depth] = { what = "array", link = link, depth = depth } --[[@as lunacl.Known]]
  end
  return link.rows[0]
end

--- The link for a step from another, made at first use.
---@param all lunacl.Inference
---@param step table
---@return lunacl.Link
---@return string? problem
local function link_for(all, step)
  local siblings, key = all.children[step.parent or all] or {}, step.upvalue or step.key
  all.children[step.parent or all] = siblings
  if siblings[key] then return siblings[key] end
  local link = links.add(all.links, all.values, all.roots, step)
  local kind, problem = kind_of_link(link, all.values[link.id])
  link.kind, siblings[key] =
    kind, --[[@as lunacl.Kind]]
    link.same_as or link
  return siblings[key], problem
end

---@param to integer
---@param step table
function Walk:read_link(to, step)
  local link, problem = link_for(self.all, step)
  if problem then self:refuse("%s", problem) end
  self:note { op = "link", to = to, link = link }
  self:set(to, link.kind, step.name)
end

--- Puts results in the registers from `to`, filling up with nil.
---@param to integer
---@param results lunacl.Kind[]
---@param wanted? integer
function Walk:receive(to, results, wanted)
  for place = 1, math.max(wanted or 0, #results) do
    self:set(to + place - 1, results[place] or kinds.NIL)
  end
  self.top = to + #results
end

---@param rule lunacl.OperationRule
---@param to integer
---@param operands lunacl.Operand[]
---@param wanted? integer
function Walk:compute(rule, to, operands, wanted)
  local given, results = {}, {}
  while
    #operands > rule.most or #operands > rule.least and self:kind(operands[#operands]) == kinds.NIL and rule.most <= 2
  do
    operands = { table.unpack(operands, 1, #operands - 1) }
  end
  if #operands < rule.least then self:refuse("cannot %s %d arguments", rule.verb, #operands) end
  for place, operand in ipairs(operands) do
    given[place] = self:kind(operand)
    if given[place] == kinds.CONFLICT or not (rule.takes_anything or kinds.is_number(given[place])) then
      self:refuse_operand(rule.verb, operand)
    end
  end
  local outcomes = { rule.give(table.unpack(given)) }
  for place, outcome in ipairs(outcomes) do
    results[place] = outcome.kind
  end
  self:note({ op = "compute", to = to, outcomes = outcomes }, operands)
  self:receive(to, results, wanted)
end

--- The array or row that is indexed, given that the key is a number.
---@param verb string
---@param statement lunacl.Statement
---@return lunacl.Known
function Walk:indexed(verb, statement)
  local row, key = self:kind(statement.operands[1]), self:kind(statement.operands[2])
  if kinds.what(row) ~= "array" then self:refuse_operand(verb, statement.operands[1]) end
  if kinds.what(key) == "text" then self:refuse "an array has no fields or methods in a kernel; use a[i] and #a" end
  if not kinds.is_number(key) then self:refuse_operand("index an array with", statement.operands[2]) end
  return row --[[@as lunacl.Known]]
end

---@param first integer
---@param count? integer
---@return integer[]
function Walk:run_of_registers(first, count)
  local run = {}
  for place = 1, count or self.top - first do
    run[place] = first + place - 1
  end
  return run
end

---@param kind? lunacl.Kind of the register, on this edge
---@param label integer
---@param register? integer
---@return table?
function Walk:edge(kind, label, register)
  return kind and { label = label, registers = options.merge(self.registers, register and { [register] = kind } or {}) }
end

local VISIT = {}

---@param self lunacl.Walk
---@param statement lunacl.Statement
function VISIT.refuse(self, statement)
  self:refuse("%s", statement.reason)
end

---@param self lunacl.Walk
---@param statement lunacl.Statement
function VISIT.move(self, statement)
  local from = statement.operands[1]
  self:note({ op = "copy", to = statement.to }, statement.operands)
  self:set(statement.to, self:kind(from), self.origins[from])
end

---@param self lunacl.Walk
---@param statement lunacl.Statement
function VISIT.upvalue(self, statement)
  local name = self.prototype.upvalue_names[statement.number] or ("upvalue " .. statement.number)
  self:read_link(statement.to, { parent = self.link, upvalue = statement.number, name = name })
end

---@param self lunacl.Walk
---@param statement lunacl.Statement
function VISIT.apply(self, statement)
  local operands = statement.operands
  local first, second = self:kind(operands[1]), self:kind(operands[2] or {})
  if statement.name == "len" then
    if kinds.what(first) ~= "array" then self:refuse_operand("take the length of", operands[1]) end
    self:note({ op = "length", to = statement.to }, operands)
    return self:set(statement.to, kinds.INTEGER)
  end
  -- Strings are there only for `math.type(x) == "float"`.
  local what, other = kinds.what(first), kinds.what(second)
  if statement.name == "eq" and (what == "text") ~= (other == "text") then self:refuse(flow.STRINGS) end
  if statement.name == "eq" and what and other and what ~= "text" then self:refuse_operand("compare", operands[1]) end
  self:compute(rules.operators[statement.name], statement.to, operands)
end

---@param self lunacl.Walk
---@param statement lunacl.Statement
function VISIT.index(self, statement)
  local owner, key = self:kind(statement.operands[1]), statement.operands[2]
  local text = self:kind(key)
  if kinds.what(owner) == "table" and (type(key) == "table" or kinds.what(text) == "text") then
    local link = (owner --[[@as lunacl.Known]]).link
    local name = type(key) == "table" and key.value or (text --[[@as lunacl.Known]]).text
    local path = (type(name) == "string" and "%s.%s" or "%s[%s]"):format(link.name, name):gsub("^_ENV%.", "")
    return self:read_link(statement.to, { parent = link, key = name, name = path })
  end
  local row = self:indexed(kinds.what(owner) == "table" and "use a variable to index" or "index", statement)
  local result = row.link.rows[row.depth + 1] or kinds.of_element(dtypes.facts(row.link.dtype))
  self:note({ op = "element", to = statement.to, result = result }, statement.operands)
  self:set(statement.to, result --[[@as lunacl.Kind]])
end

---@param self lunacl.Walk
---@param statement lunacl.Statement
function VISIT.store(self, statement)
  local row, value = self:indexed("assign into", statement), statement.operands[3]
  if not self.all.is_kernel then self:refuse "only cl.kernel may write to an array; return the value instead" end
  if row.depth + 1 < row.link.ndim then self:refuse "cannot assign to a whole row; write a[i][j]" end
  if not kinds.is_element(self:kind(value)) then self:refuse_operand("store", value) end
  row.link.is_written = true
  self:note({ op = "store" }, statement.operands)
end

---@param link lunacl.Link
---@param parameters lunacl.Kind[]
---@return string
local function instance_key(link, parameters)
  local key = tostring(link.id)
  for _, kind in ipairs(parameters) do
    key = key .. " " .. tostring(kind)
  end
  return key
end

local instantiate

---@param self lunacl.Walk
---@param statement lunacl.Statement
function VISIT.call(self, statement)
  local all, to, callee = self.all, statement.to, self:kind(statement.to)
  if kinds.what(callee) ~= "function" then self:refuse_operand("call", to) end
  local link, arguments = (callee --[[@as lunacl.Known]]).link, self:run_of_registers(to + 1, statement.count)
  local fn, name = all.values[link.id], self.origins[to] or link.name
  if fn == core.id and not all.is_kernel then
    self:refuse "cl.id works only in cl.kernel; pass cl.range(1, n) instead"
  end
  if rules.functions[fn] then return self:compute(rules.functions[fn], to, arguments, statement.wanted) end
  local dump = links.dump(fn)
  local prototype = dump and bytecode.decode(dump)
  if not prototype or prototype.is_vararg then
    local advice = fn == math.random and "pass an array from cl.random"
      or (fn == ipairs or fn == pairs) and "write `for i = 1, #a do`"
      or "call only `math` functions, and Lua functions that have no varargs"
    return self:refuse("'%s' cannot run on a device; %s", name, advice)
  end
  if all.depth == DEEPEST_CALL then self:refuse("calls nest more than %d deep; write a loop", DEEPEST_CALL) end
  local operands, given = {}, {}
  for place = 1, prototype.parameter_count do
    operands[place] = arguments[place] or {}
    given[place] = self:kind(operands[place])
  end
  if all.active[instance_key(link, given)] then
    self:refuse("a kernel has no recursion, but '%s' calls itself; write a loop", name)
  end
  local instance = instantiate(all, link, prototype, given)
  if not (statement.wanted or instance.is_count_fixed) then
    self:refuse("'%s' does not always give as many results; put its call in parentheses", name)
  end
  self:note({ op = "call", to = to, callee = instance }, operands)
  self:receive(to, instance.results, statement.wanted)
end

---@param self lunacl.Walk
---@param statement lunacl.Statement
function VISIT.jump(self, statement)
  self:note { op = "branch", edges = { self:edge(kinds.TRUE, statement.targets[1]) } }
end

---@param self lunacl.Walk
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
  self:note({ op = "branch", edges = edges }, statement.operands)
end

VISIT["return"] = function(self, statement)
  self:note({ op = "return", position = self:position() }, self:run_of_registers(statement.to, statement.count))
end

--- Widens a block's entry by what one edge brings; gives whether that changed it.
---@param entries table<integer, lunacl.Registers>
---@param edge {label: integer, registers: lunacl.Registers}
---@return boolean
local function widen(entries, edge)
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

--- Lists the blocks that the final edges reach, and joins what their returns give.
---@param instance lunacl.Instance
local function conclude(instance)
  local labels, is_listed, results = { 1 }, { true }, nil
  for _, label in ipairs(labels) do
    local ending = instance.typings[label][#instance.typings[label]] --[[@as table]]
    for _, edge in ipairs(ending.edges or {}) do
      if not is_listed[edge.label] then table.insert(labels, edge.label) end
      is_listed[edge.label] = true
    end
    if ending.op == "return" then
      results = results or { table.unpack(ending.kinds) }
      instance.is_count_fixed = instance.is_count_fixed and #results == #ending.kinds
      if #ending.kinds < #results or not instance.position then instance.position = ending.position end
      for place = 1, math.max(#results, #ending.kinds) do
        results[place] = kinds.join(results[place] or kinds.NIL, ending.kinds[place] or kinds.NIL)
      end
    end
  end
  instance.labels, instance.results = labels, results or {}
end

---@param all lunacl.Inference
---@param link lunacl.Link
---@param prototype lunacl.Prototype
---@param parameters lunacl.Kind[]
---@return lunacl.Instance
function instantiate(all, link, prototype, parameters)
  local key, entry = instance_key(link, parameters), table.move(parameters, 1, #parameters, 0, {})
  if all.instances[key] then return all.instances[key] end
  all.count, all.depth, all.active[key] = all.count + 1, all.depth + 1, true
  local instance = { id = all.count, parameters = parameters, entries = { entry }, typings = {}, is_count_fixed = true }
  local walk = setmetatable({ all = all, link = link, prototype = prototype }, Walk)
  local blocks, waiting, is_waiting = flow.blocks(prototype), { 1 }, {}
  for _, label in ipairs(waiting) do
    is_waiting[label] = nil
    walk.registers, walk.origins, walk.typings = options.merge(instance.entries[label]), {}, {}
    for _, statement in ipairs(blocks[label]) do
      walk.place = statement.place
      VISIT[statement.op](walk, statement)
    end
    instance.typings[label] = walk.typings
    for _, edge in ipairs(walk.typings[#walk.typings].edges or {}) do
      if widen(instance.entries, edge) and not is_waiting[edge.label] then
        waiting[#waiting + 1], is_waiting[edge.label] = edge.label, true
      end
    end
  end
  conclude(instance)
  instance.position = instance.position or walk:position()
  all.depth, all.active[key], all.instances[key] = all.depth - 1, nil, instance
  return instance
end

---@param caller string
---@param fn function in Lua
---@return lunacl.Prototype
function infer.prototype(caller, fn)
  return bytecode.decode(links.dump(fn) --[[@as string]])
    or options.fail("%s: this Lua's bytecode is not that of Lua 5.4 with 64-bit numbers", caller)
end

--- Works through the function that is the first root. Its arguments are of the given kinds, or,
--- with none given, it is a kernel and they are the other roots.
---@param caller string
---@param roots any[]
---@param given? lunacl.Kind[]
---@return lunacl.Instance entry
---@return lunacl.Link[] links
---@return lunacl.Link[] arguments of a kernel
function infer.entry(caller, roots, given)
  local prototype = infer.prototype(caller, roots[1])
  local all = { caller = caller, is_kernel = not given, roots = roots, depth = 0, count = 0 }
  all.links, all.values, all.children, all.instances, all.active = {}, {}, {}, {}, {}
  local root, parameters, arguments = link_for(all, { key = 1, name = "the function" }), {}, {}
  for place = 1, prototype.parameter_count do
    if given then
      parameters[place] = given[place] or kinds.NIL
    else
      local name = bytecode.local_name(prototype, place - 1, 1) or ("argument " .. place)
      local link, problem = link_for(all, { key = place + 1, name = name })
      if problem then options.fail("%s: argument %d: %s", caller, place, problem) end
      parameters[place], arguments[place] = link.kind, link
    end
  end
  return instantiate(all, root, prototype, parameters), all.links, arguments
end

return infer

--- Finds which values are the same in every work-item of a group, and which of them are known at launch. That shows
--- whether all work-items reach each barrier, and gives the count of each local or private array.

local kinds = require "lunacl.compiler.kinds"
local loops = require "lunacl.compiler.loops"
local options = require "lunacl.base.options"

local uniformity = {}

--- A value that the host can work out at launch. It is a constant, a captured value, or a function of others.
---@class lunacl.Known
---@field id integer
---@field value? any
---@field capture? lunacl.Capture
---@field axis? integer with this, it is an extent of the captured array
---@field memory? lunacl.Memory with this, it is that array's count
---@field rule? lunacl.OperationRule
---@field operands? lunacl.Known[]

--- What is found about a register. One that is known cannot vary, whatever path led to it.
---@alias lunacl.Finding {known: lunacl.Known?, varies: boolean?}

---@class lunacl.Analysis
---@field caller string
---@field knowns table<string, lunacl.Known>
---@field known_count integer
---@field results table<string, lunacl.Finding[]> by instance and arguments
---@field varying table<lunacl.Memory, true> the private arrays that hold something which varies
---@field has_changed boolean

--- The state of analysing one call.
---@class lunacl.Walk
---@field analysis lunacl.Analysis
---@field instance lunacl.Instance
---@field findings table<integer, lunacl.Finding> by register
---@field condition? string the position of a test that only some work-items passed on the way here
local Walk = {}
Walk.__index = Walk

local NOTHING = {}

---@param finding lunacl.Finding
---@return boolean
local function varies(finding)
  return finding.varies == true and not finding.known
end

--- Equal expressions are the same table.
---@param key string
---@param fields table
---@return lunacl.Finding
function Walk:known(key, fields)
  local analysis = self.analysis
  if not analysis.knowns[key] then
    analysis.known_count = analysis.known_count + 1
    analysis.knowns[key], fields.id = fields, analysis.known_count
  end
  return { known = analysis.knowns[key] }
end

---@param typed lunacl.TypedStatement
---@return lunacl.Finding[]
---@return boolean any_varies
function Walk:operands(typed)
  local list, any_varies = {}, false
  for index, operand in ipairs(typed.operands) do
    list[index] = type(operand) == "table" and self:known(("%q"):format(operand.value), { value = operand.value })
      or self.findings[operand]
      or NOTHING
    any_varies = any_varies or varies(list[index])
  end
  return list, any_varies
end

--- A function, table or whole array is not held at run time, so it cannot vary.
---@param register integer
---@param finding lunacl.Finding
---@param kind? lunacl.Kind
function Walk:set(register, finding, kind)
  local is_static = type(kind) == "table" and (kind.depth or 0) == 0
  self.findings[register] = is_static and NOTHING
    or { known = finding.known, varies = varies(finding) or self.condition ~= nil or finding.varies }
end

---@param typed lunacl.TypedStatement
---@param name string
function Walk:check_reached(typed, name)
  local problem = self.condition
    and ("only some work-items might reach this %s, because the test at %s can differ within a group"):format(
      name,
      self.condition
    )
  problem = problem
    or loops.irreducible_headers(self.instance) and "a `goto` enters a loop in a function with a " .. name
  if problem then options.fail("%s: %s: %s", self.analysis.caller, typed.position, problem) end
end

local analyse

local VISIT = {}

---@param self lunacl.Walk
---@param typed lunacl.TypedStatement
---@param operands lunacl.Finding[]
function VISIT.copy(self, typed, operands)
  self:set(typed.to, operands[1], typed.kinds[1])
end

---@param self lunacl.Walk
---@param typed lunacl.TypedStatement
function VISIT.capture(self, typed)
  local capture = typed.capture
  self:set(typed.to, self:known("capture " .. capture.id, { capture = capture }), capture.kind)
end

---@param self lunacl.Walk
---@param typed lunacl.TypedStatement
function VISIT.length(self, typed)
  local step = typed.step
  local key = ("length %s %s %s"):format(step.memory.id, step.axis, step.extent)
  local fields = step.extent and { value = step.extent }
    or step.memory.space == "global" and { capture = typed.kinds[1].memory.capture, axis = step.axis }
    or { memory = step.memory }
  self:set(typed.to, self:known(key, fields))
end

---@param self lunacl.Walk
---@param typed lunacl.TypedStatement
---@param operands lunacl.Finding[]
---@param any_varies boolean
function VISIT.compute(self, typed, operands, any_varies)
  local key, knowns, rule = tostring(typed.rule), {}, typed.rule
  for _, operand in ipairs(operands) do
    key, knowns[#knowns + 1] = operand.known and key .. " " .. operand.known.id or key, operand.known
  end
  local is_known = #knowns == #operands and (rule.evaluate or rule.of_range)
  for index, expression in ipairs(typed.expressions) do
    local finding = index == 1 and is_known and self:known(key, { rule = rule, operands = knowns })
    self:set(typed.to + index - 1, finding or { varies = any_varies or rule.varies }, expression.kind)
  end
end

--- Unless they race, work-items that read one place in shared memory get one value.
---@param self lunacl.Walk
---@param typed lunacl.TypedStatement
---@param any_varies boolean
function VISIT.element(self, typed, _, any_varies)
  self:set(typed.to, { varies = any_varies or not typed.step.view and self.analysis.varying[typed.step.memory] })
end

---@param self lunacl.Walk
---@param typed lunacl.TypedStatement
---@param any_varies boolean
function VISIT.store(self, typed, _, any_varies)
  local analysis, memory = self.analysis, typed.step.memory
  if memory.space == "private" and (any_varies or self.condition) and not analysis.varying[memory] then
    analysis.varying[memory], analysis.has_changed = true, true
  end
end

---@param self lunacl.Walk
---@param typed lunacl.TypedStatement
function VISIT.atomic(self, typed)
  self:set(typed.to, { varies = true })
end

---@param self lunacl.Walk
---@param typed lunacl.TypedStatement
function VISIT.barrier(self, typed)
  self:check_reached(typed, "barrier")
end

---@param self lunacl.Walk
---@param typed lunacl.TypedStatement
---@param operands lunacl.Finding[]
function VISIT.make(self, typed, operands)
  local memory = typed.memory
  if memory.space == "local" then self:check_reached(typed, "cl.local_array") end
  if operands[1] then
    local known = operands[1].known or false
    memory.count = (memory.count == nil or memory.count == known) and known
  end
  self:set(typed.to, NOTHING, memory.view)
end

---@param self lunacl.Walk
---@param typed lunacl.TypedStatement
---@param operands lunacl.Finding[]
function VISIT.call(self, typed, operands)
  local results = analyse(self.analysis, typed.callee, operands, self.condition)
  for index, kind in ipairs(typed.callee.results) do
    self:set(typed.to + index - 1, results[index] or NOTHING, kind)
  end
  for index = #typed.callee.results + 1, typed.wanted or 0 do
    self:set(typed.to + index - 1, NOTHING)
  end
end

--- Joins findings into those of another path. Returns whether those changed.
---@param into table<integer, lunacl.Finding>
---@param findings table<integer, lunacl.Finding>
---@return boolean
local function merge(into, findings)
  local has_changed = false
  for register, finding in pairs(findings) do
    local old = into[register]
    local new = { known = (not old or old.known == finding.known) and finding.known or nil }
    new.varies = finding.varies or old and old.varies or nil
    if not old or old.known ~= new.known or not old.varies ~= not new.varies then
      into[register], has_changed = new, true
    end
  end
  return has_changed
end

--- Gives the findings for a call's results.
---@param analysis lunacl.Analysis
---@param instance lunacl.Instance
---@param arguments lunacl.Finding[]
---@param condition? string
---@return lunacl.Finding[]
function analyse(analysis, instance, arguments, condition)
  local key = ("%d %s"):format(instance.id, condition ~= nil)
  for _, argument in ipairs(arguments) do
    key = ("%s %s"):format(key, argument.known and argument.known.id or varies(argument))
  end
  if analysis.results[key] then return analysis.results[key] end
  local walk = setmetatable({ analysis = analysis, instance = instance }, Walk)
  local entries, conditions, is_divergent, results = { table.move(arguments, 1, #arguments, 0, {}) }, {}, {}, {}
  repeat
    local has_changed = false
    for _, label in ipairs(instance.labels) do
      walk.findings, walk.condition = options.merge(entries[label]), condition or conditions[label]
      for _, typed in ipairs(instance.typed_blocks[label]) do
        local operands, any_varies = walk:operands(typed)
        if VISIT[typed.op] then VISIT[typed.op](walk, typed, operands, any_varies) end
        for index = 1, typed.op == "return" and #instance.results or 0 do
          local finding = operands[index] or NOTHING
          merge(results, { [index] = { known = finding.known, varies = finding.varies or walk.condition ~= nil } })
        end
        if typed.op == "branch" and typed.edges[2] and any_varies and not is_divergent[label] then
          is_divergent[label], has_changed = true, true
          for controlled in pairs(loops.controlled_by(instance, label)) do
            conditions[controlled] = conditions[controlled] or typed.position
          end
        end
        for _, edge in ipairs(typed.edges or {}) do
          entries[edge.label] = entries[edge.label] or {}
          has_changed = merge(entries[edge.label], walk.findings) or has_changed
        end
      end
    end
  until not has_changed
  analysis.results[key] = results
  return results
end

--- Raises for a barrier that only some work-items might reach, and sets the `count` of each array that is made.
---@param caller string
---@param entry lunacl.Instance
---@param captures lunacl.Capture[] the arguments of a kernel; those of any other function vary
function uniformity.check(caller, entry, captures)
  local analysis = { caller = caller, knowns = {}, known_count = 0, varying = {} }
  local walk, arguments = setmetatable({ analysis = analysis }, Walk), {}
  for index in ipairs(entry.parameters) do
    local capture = captures[index]
    arguments[index] = not capture and { varies = true }
      or kinds.is_element(capture.kind) and walk:known("capture " .. capture.id, { capture = capture })
      or NOTHING
  end
  repeat
    analysis.results, analysis.has_changed = {}, false
    analyse(analysis, entry, arguments)
  until not analysis.has_changed
end

--- Gives a captured value, or an extent of a captured array.
---@param known lunacl.Known
---@param values any[]
---@return any
function uniformity.captured(known, values)
  local value = values[known.capture.id]
  return known.axis and (known.axis == 1 and #value or value.shape[known.axis]) or value
end

--- Works out a known value, and notes in the target what it depends on.
---@param known lunacl.Known
---@param launch {values: any[], range: lunacl.Range?, target: lunacl.Target, [lunacl.Known]: any}
---@return any
function uniformity.evaluate(known, launch)
  if known.capture then
    local value, target = uniformity.captured(known, launch.values), launch.target
    target.inputs[known] = value
    if math.type(value) == "integer" and not known.axis then target.constants[known.capture.id] = value end
    return value
  end
  local memory, rule = known.memory, known.rule
  if memory then
    return memory.length or uniformity.evaluate(memory.count --[[@as lunacl.Known]], launch)
  end
  if not rule then return known.value end
  if launch[known] == nil then
    local operands = {}
    for index, operand in ipairs(known.operands) do
      operands[index] = uniformity.evaluate(operand, launch)
    end
    if rule.of_range then
      local sizes = launch.range and launch.range[rule.of_range] or options.fail "give the range a group"
      launch[known], launch.target.sizes[rule.of_range] = sizes[operands[1] or 1] or 1, sizes
    else
      launch[known] = rule.evaluate(table.unpack(operands, 1, #known.operands))
    end
  end
  return launch[known]
end

return uniformity

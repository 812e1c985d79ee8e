--- The last pass writes OpenCL C for typed functions. Each register becomes up to three C variables,
--- its slots: an integer, a float, and a tag. The tag tells nil, false, true and a number apart where
--- the kind is a union. A row of an array is held as its index in the integer, and the tag is 0
--- if that is out of range.

local accesses = require "lunacl.compiler.accesses"
local dtypes = require "lunacl.base.dtypes"
local kinds = require "lunacl.compiler.kinds"
local loops = require "lunacl.compiler.loops"
local operations = require "lunacl.codegen.operations"
local options = require "lunacl.base.options"
local resuming = require "lunacl.compiler.resuming"

local emit = {}

--- The suffix ends the variable's name, and also picks the slot in the templates of rules.lua.
---@alias lunacl.Slot {suffix: string, ctype: string}
local INTEGER = { suffix = "i", ctype = "Integer" }
local FLOAT = { suffix = "f", ctype = "Real" }
local TAG = { suffix = "t", ctype = "int" }
local SLOT_BY_SUFFIX = { i = INTEGER, f = FLOAT, t = TAG }

local TAGS = { [kinds.NIL] = "NIL_TAG", [kinds.FALSE] = "FALSE_TAG", [kinds.TRUE] = "TRUE_TAG" }

--- Past this many statements, helpers included, inlining could keep a compiler busy for minutes.
local MOST_INLINED = 4000
local LABEL_BITS = 0xffffff -- masks a label, because a name in C cannot hold a minus sign

--- The slot that holds the number or row of a kind, if it has one.
---@param kind lunacl.Kind
---@return lunacl.Slot?
local function number_slot(kind)
  if type(kind) == "table" then return (kind.depth or 0) > 0 and INTEGER or nil end
  return kind & kinds.INTEGER ~= 0 and INTEGER or kind & kinds.FLOAT ~= 0 and FLOAT or nil
end

---@param kind lunacl.Kind
---@return boolean
local function has_tag(kind)
  return kinds.is_union(kinds.bits(kind)) or type(kind) == "table" and (kind.depth or 0) > 0
end

---@param kind lunacl.Kind
---@return lunacl.Slot[]
local function slots_of(kind)
  local slots = { has_tag(kind) and TAG or nil }
  slots[#slots + 1] = number_slot(kind)
  return slots
end

---@param register integer
---@param slot lunacl.Slot
---@return string
local function variable_name(register, slot)
  return ("r%d%s"):format(register, slot.suffix)
end

--- What is written for a whole unit.
---@class lunacl.Emitted
---@field texts string[] its functions
---@field needed string[] the lines that define the library's functions which they call
---@field sites lunacl.IndexSite[]
---@field sizes table<lunacl.Instance, integer>
---@field entry lunacl.Instance
---@field stops integer how many barriers resuming.lua has written
---@field saved table<string, string> the C type of each variable that it saves

--- The state of writing one function.
---@class lunacl.FunctionWriter
---@field target lunacl.Target
---@field output lunacl.Emitted
---@field runs_once boolean whether the current block is the entry function's, and in no loop
---@field instance lunacl.Instance
---@field headers table<integer, true> the blocks that are entered only through the dispatcher
---@field live table<lunacl.TypedStatement, table<integer, true>> see resuming.lua
---@field formulas table<lunacl.TypedStatement, table<integer, string>> see resuming.lua
---@field resumptions string[] the lines that start the function, to resume at a barrier
---@field stops_before integer how many barriers there were before the current statement
---@field lines string[]
---@field variables table<string, string> the C type of each variable that needs declaring
local Writer = {}
Writer.__index = Writer

---@param format string
---@param ... any
function Writer:line(format, ...)
  table.insert(self.lines, "  " .. format:format(...))
end

---@param line? string
function Writer:need(line)
  local needed = self.output.needed --[[@as table]]
  if line and not needed[line] then
    needed[line], needed[#needed + 1] = true, line
  end
end

---@param register integer
---@param slot lunacl.Slot
---@return string
function Writer:variable(register, slot)
  local name = variable_name(register, slot)
  self.variables[name] = slot.ctype
  return name
end

--- Names the variables that hold a register.
---@param register integer
---@param kind? lunacl.Kind
---@return string[]
function Writer:variables_of(register, kind)
  local names = {}
  for index, slot in ipairs(slots_of(kind or kinds.NIL)) do
    names[index] = self:variable(register, slot)
  end
  return names
end

--- A float is written as its bits, because the locale could change its decimal form.
---@param value number
---@return string
function Writer:literal(value)
  if math.type(value) == "integer" then return value == math.mininteger and "LONG_MIN" or ("(%dL)"):format(value) end
  if self.target.real == "float64" then return ("as_double(0x%xUL)"):format((("i8"):unpack(("d"):pack(value)))) end
  return ("as_float(0x%xU)"):format((("I4"):unpack(("f"):pack(value))))
end

--- Returns C for one slot of an operand. An integer is converted to a float, or the reverse, as needed.
---@param operand lunacl.Operand
---@param kind lunacl.Kind
---@param slot lunacl.Slot
---@return string
function Writer:value(operand, kind, slot)
  if slot == TAG and not has_tag(kind) then return TAGS[kind] or "NUMBER_TAG" end
  local own = slot == TAG and TAG or number_slot(kind)
  if not own then return "0" end
  local text = type(operand) == "table" and self:literal(operand.value) or self:variable(operand --[[@as integer]], own)
  return own == slot and text or (slot == FLOAT and "((Real)%s)" or "exact_integer(%s)"):format(text)
end

--- As `Writer:value`, for one of a statement's operands.
---@param typed lunacl.TypedStatement
---@param index integer
---@param slot lunacl.Slot
---@return string
function Writer:operand(typed, index, slot)
  return self:value(typed.operands[index], typed.kinds[index], slot)
end

--- Substitutes a statement's operands into a template; see rules.lua.
---@param typed lunacl.TypedStatement
---@param template string
---@return string
function Writer:fill(typed, template)
  return (
    template:gsub("%$([ift])(%d+)", function(suffix, digits)
      return self:operand(typed, math.tointeger(digits) --[[@as integer]], SLOT_BY_SUFFIX[suffix])
    end)
  )
end

--- Assigns each slot of a register. Each new value may read the other slot, so the tag is set last.
---@param register integer
---@param kind lunacl.Kind
---@param value_of fun(slot: lunacl.Slot): string
function Writer:assign(register, kind, value_of)
  local slots = slots_of(kind)
  local last, has_both = slots[#slots], #slots == 2
  if has_both then self:line("tag = %s;", value_of(TAG)) end
  local value = last and value_of(last)
  if last and value ~= self:variable(register, last) then
    self:line("%s = %s;", self:variable(register, last), value)
  end
  if has_both then self:line("%s = tag;", self:variable(register, TAG)) end
end

--- Returns C for one slot of a captured value, which is read from the environment.
---@param capture lunacl.Capture
---@param slot lunacl.Slot
---@return string
local function captured(capture, slot)
  return (slot == TAG and "environment->v%d ? TRUE_TAG : FALSE_TAG" or "environment->v%d"):format(capture.id)
end

--- Returns C for one slot of an array's element.
---@param text string
---@param dtype string
---@param slot lunacl.Slot
---@return string
local function from_element(text, dtype, slot)
  return (dtype == "bool" and "(%s) ? TRUE_TAG : FALSE_TAG" or ("(%s)(%%s)"):format(slot.ctype)):format(text)
end

--- Assigns a register from the C of an array's element.
---@param register integer
---@param kind lunacl.Kind
---@param text string
---@param dtype string
function Writer:set_element(register, kind, text, dtype)
  self:assign(register, kind, function(slot)
    return from_element(text, dtype, slot)
  end)
end

--- Returns the template for an elementwise function of a statement's operands.
---@param typed lunacl.TypedStatement
---@param name string
---@return string
function Writer:operation(typed, name)
  local operands = { "$f1", operations.takes_exponent(name) and "$i2" or "$f2", "$f3" }
  local call, needed = operations.apply(name, self.target.real, { table.unpack(operands, 1, #typed.operands) })
  self:need(needed)
  return call
end

--- Gives the C of a captured value, if that is an integer.
---@param capture lunacl.Capture
---@return string?
function Writer.captured_integer(capture)
  return capture.kind == kinds.INTEGER and captured(capture, INTEGER) or nil
end

--- Writes a jump, after converting the registers to the kinds that its target expects.
---@param edge lunacl.Edge
function Writer:jump(edge)
  local entry = self.instance.entries[edge.label]
  for _, register in ipairs(options.sorted_keys(entry)) do
    local kind = edge.registers[register]
    if kind ~= entry[register] then
      self:assign(register, entry[register], function(slot)
        return self:value(register, kind, slot)
      end)
    end
  end
  self:line(self.headers[edge.label] and "head = %d; goto dispatch;" or "goto block%d;", edge.label & LABEL_BITS)
end

--- Makes irreducible loops reducible: every jump to a loop header then goes through one dispatcher.
function Writer:dispatch()
  self.headers = loops.irreducible_headers(self.instance) or {}
  if next(self.headers) then self:line "int head = 1;\ndispatch:" end
  for _, label in ipairs(options.sorted_keys(self.headers)) do
    self:line("if (head == %d) goto block%d;", label & LABEL_BITS, label & LABEL_BITS)
  end
end

local WRITE = options.merge(accesses)

---@param self lunacl.FunctionWriter
---@param typed lunacl.TypedStatement
function WRITE.copy(self, typed)
  self:assign(typed.to, typed.kinds[1], function(slot)
    return self:operand(typed, 1, slot)
  end)
end

---@param self lunacl.FunctionWriter
---@param typed lunacl.TypedStatement
function WRITE.compute(self, typed)
  for index, expression in ipairs(typed.expressions) do
    self:assign(typed.to + index - 1, expression.kind, function(slot)
      local number = expression.operation and self:operation(typed, expression.operation) or expression.number
      return self:fill(typed, slot == TAG and expression.tag or number --[[@as string]])
    end)
  end
end

---@param self lunacl.FunctionWriter
---@param typed lunacl.TypedStatement
function WRITE.capture(self, typed)
  self:assign(typed.to, typed.capture.kind, function(slot)
    return captured(typed.capture, slot)
  end)
end

--- Writes a call to an instance, or its declaration. After the environment, a C function takes each
--- slot of each parameter, and then a pointer to each slot of each result.
---@param instance lunacl.Instance
---@param environment string
---@param argument fun(index: integer, slot: lunacl.Slot): string
---@param result fun(index: integer, slot: lunacl.Slot): string
---@return string
local function invocation(instance, environment, argument, result)
  local list = { environment }
  local function add(value_kinds, text_of)
    for index, kind in ipairs(value_kinds) do
      for _, slot in ipairs(slots_of(kind)) do
        table.insert(list, text_of(index, slot))
      end
    end
  end
  add(instance.parameters, argument)
  add(instance.results, result)
  return ("function%d(%s)"):format(instance.id, table.concat(list, ", "))
end

---@param self lunacl.FunctionWriter
---@param typed lunacl.TypedStatement
function WRITE.call(self, typed)
  local call = invocation(typed.callee, "environment", function(index, slot)
    return self:operand(typed, index, slot)
  end, function(index, slot)
    return "&" .. self:variable(typed.to + index - 1, slot)
  end)
  if self.output.stops > self.stops_before then return resuming.call(self, typed, call, self.stops_before + 1) end
  self:line("%s;", call)
end

---@param self lunacl.FunctionWriter
---@param typed lunacl.TypedStatement
function WRITE.branch(self, typed)
  if typed.edges[2] then
    self:line("if (%s >= TRUE_TAG) {", self:operand(typed, 1, TAG))
    self:jump(typed.edges[1])
    self:line "}"
  end
  self:jump(typed.edges[#typed.edges])
end

WRITE["return"] = function(self, typed)
  for index, kind in ipairs(self.instance.results) do
    for _, slot in ipairs(slots_of(kind)) do
      local value = self:value(typed.operands[index] or {}, typed.kinds[index] or kinds.NIL, slot)
      self:line("*result%d%s = %s;", index, slot.suffix, value)
    end
  end
  self:line "return;"
end

--- Appends a function to the output, after those that it calls. Returns how many statements a call to it
--- adds once it is inlined.
---@param instance lunacl.Instance
---@param target lunacl.Target
---@param output lunacl.Emitted
---@return integer
local function define(instance, target, output)
  local texts, sizes, size = output.texts, output.sizes, 0
  if sizes[instance] then return sizes[instance] end
  local writer =
    setmetatable({ target = target, output = output, instance = instance, lines = {}, variables = {} }, Writer)
  writer.live, writer.resumptions = target.resumes and resuming.live_registers(instance) or {}, {}
  writer.formulas = target.resumes and resuming.formulas(writer) or {}
  writer:dispatch()
  for _, label in ipairs(instance.labels) do
    table.insert(writer.lines, ("block%d:;"):format(label & LABEL_BITS))
    for _, typed in ipairs(instance.typed_blocks[label]) do
      writer.runs_once = typed.op == "make" and instance == output.entry and not loops.repeats(instance, label)
      writer.stops_before = output.stops
      size = size + (typed.callee and define(typed.callee, target, output) or 1)
      WRITE[typed.op](writer, typed)
    end
  end
  local head = invocation(instance, "const Environment *environment", function(index, slot)
    local name = variable_name(index - 1, slot)
    writer.variables[name] = nil
    return slot.ctype .. " " .. name
  end, function(index, slot)
    return ("%s *result%d%s"):format(slot.ctype, index, slot.suffix)
  end)
  local declarations = { "  Integer place;\n  int tag;\n  bool is_inside;\n" }
  for _, name in ipairs(options.sorted_keys(writer.variables)) do
    declarations[#declarations + 1] = ("  %s %s = 0;\n"):format(writer.variables[name], name)
  end
  local linkage = size <= MOST_INLINED and "INLINE" or "static __attribute__((noinline))"
  texts[#texts + 1] = ("%s void %s {\n%s%s\n}\n"):format(
    linkage,
    head,
    table.concat(declarations) .. table.concat(writer.resumptions),
    table.concat(writer.lines, "\n")
  )
  sizes[instance] = size <= MOST_INLINED and size or 1
  return sizes[instance]
end

--- Writes the entry function and all that it calls.
---@param entry lunacl.Instance
---@param target lunacl.Target
---@return lunacl.Emitted
function emit.functions(entry, target)
  local output = { texts = {}, needed = {}, sites = {}, sizes = {}, entry = entry, stops = 0, saved = {} }
  define(entry, target, output)
  return output
end

--- Returns statements that call the entry function. They need the environment's prologue before them.
---@param entry lunacl.Instance
---@param arguments ({text: string, dtype: string}|lunacl.Capture)[] each is C for an element, or a capture
---@return string statements
---@return string[] results C for each result, as an array would hold it
function emit.call(entry, arguments)
  local declarations, results = {}, {}
  local call = invocation(entry, "environment", function(index, slot)
    local argument = arguments[index] --[[@as table]]
    return argument.id and captured(argument, slot)
      or from_element(argument.text, dtypes.facts(argument.dtype).name, slot)
  end, function(index, slot)
    local name = ("given%d%s"):format(index, slot.suffix)
    declarations[#declarations + 1] = ("%s %s; "):format(slot.ctype, name)
    results[index] = slot == TAG and name .. " == TRUE_TAG" or name
    return "&" .. name
  end)
  for index, kind in ipairs(entry.results) do
    results[index] = results[index] or tostring(kind == kinds.TRUE)
  end
  return table.concat(declarations) .. call .. ";", results
end

return emit

--- The last pass: writes OpenCL C for typed functions. Each register becomes up to three
--- variables, its slots: `i` for an integer or a row's offset, `f` for a float, and `t` for a tag
--- where only the run will tell nil, false, true and a number apart.

local dtypes = require "lunacl.base.dtypes"
local kinds = require "lunacl.compiler.kinds"
local loops = require "lunacl.compiler.loops"
local operations = require "lunacl.codegen.operations"
local options = require "lunacl.base.options"

local emit = {}

local CTYPES = { i = "Integer", f = "Real", t = "int" }
local TAGS = { [kinds.NIL] = "NIL_TAG", [kinds.FALSE] = "FALSE_TAG", [kinds.TRUE] = "TRUE_TAG" }

--- Past this many statements, helpers included, inlining could keep a compiler busy for minutes.
local MOST_INLINED = 4000
local LABEL_BITS = 0xffffff -- so that none is negative

---@param kind lunacl.Kind
---@return string[]
local function slots_of(kind)
  if type(kind) == "table" then return { kind.what == "array" and kind.depth > 0 and "i" or nil } end
  local slots = { kind & kind - 1 ~= 0 and "t" or nil }
  slots[#slots + 1] = kind & kinds.INTEGER ~= 0 and "i" or kind & kinds.FLOAT ~= 0 and "f" or nil
  return slots
end

--- Writes one function.
---@class lunacl.Writer
---@field real string the dtype of floats
---@field instance lunacl.Instance
---@field heads table<integer, true> blocks that are entered only through the dispatch
---@field lines string[]
---@field variables table<string, string> their types, by name
local Writer = {}
Writer.__index = Writer

---@param format string
---@param ... any
function Writer:line(format, ...)
  table.insert(self.lines, "  " .. format:format(...))
end

---@param register integer
---@param slot string
---@return string
function Writer:variable(register, slot)
  local name = ("r%d%s"):format(register, slot)
  self.variables[name] = CTYPES[slot]
  return name
end

--- Floats go by their bits, which no locale can change.
---@param value number
---@return string
function Writer:literal(value)
  if math.type(value) == "integer" then return value == math.mininteger and "LONG_MIN" or ("(%dL)"):format(value) end
  if self.real == "float64" then return ("as_double(0x%xUL)"):format((("i8"):unpack(("d"):pack(value)))) end
  return ("as_float(0x%xU)"):format((("I4"):unpack(("f"):pack(value))))
end

--- One slot of an operand, converted if the operand has the other kind of number.
---@param operand lunacl.Operand
---@param kind lunacl.Kind
---@param slot string
---@return string
function Writer:value(operand, kind, slot)
  local slots = slots_of(kind)
  if slot == "t" and slots[1] ~= "t" then return TAGS[kind] or "NUMBER_TAG" end
  local own = slot == "t" and "t" or slots[#slots]
  if not own or own == "t" and slot ~= "t" then return "0" end
  local text = type(operand) == "table" and self:literal(operand.value) or self:variable(operand --[[@as integer]], own)
  return own == slot and text or (slot == "f" and "((Real)%s)" or "exact_integer(%s)"):format(text)
end

---@param typing lunacl.Typing
---@param template string
---@return string
function Writer:fill(typing, template)
  return (
    template:gsub("%$([ift])(%d+)", function(slot, digits)
      local place = math.tointeger(digits)
      return self:value(typing.operands[place], typing.kinds[place], slot)
    end)
  )
end

--- Assigns each slot of a register. They may read each other, so the tag waits in a variable.
---@param register integer
---@param kind lunacl.Kind
---@param value_of fun(slot: string): string
function Writer:assign(register, kind, value_of)
  local slots = slots_of(kind)
  local last, has_both = slots[#slots], #slots == 2
  if has_both then self:line("tag = %s;", value_of "t") end
  local value = last and value_of(last)
  if last and value ~= self:variable(register, last) then
    self:line("%s = %s;", self:variable(register, last), value)
  end
  if has_both then self:line("%s = tag;", self:variable(register, "t")) end
end

--- The slots of a value of a link, in the kernel's `Outside`.
---@param link lunacl.Link
---@param slot string
---@return string
local function outside(link, slot)
  return (slot == "t" and "outside->v%d ? TRUE_TAG : FALSE_TAG" or "outside->v%d"):format(link.id)
end

--- A slot of the value of an array's element.
---@param text string
---@param dtype string
---@param slot string
---@return string
local function from_element(text, dtype, slot)
  return (dtype == "bool" and "(%s) ? TRUE_TAG : FALSE_TAG" or ("(%s)(%%s)"):format(CTYPES[slot])):format(text)
end

--- Leaves in `place` where the key leads within the first operand, or -1.
---@param typing lunacl.Typing
---@return lunacl.Link
function Writer:locate(typing)
  local row = typing.kinds[1] --[[@as lunacl.Known]]
  self:line("place = %s, outside->v%d_%d);", self:fill(typing, "place_in($i1, $i2"), row.link.id, row.depth + 1)
  return row.link
end

---@param edge {label: integer, registers: lunacl.Registers}
function Writer:go(edge)
  local entry = self.instance.entries[edge.label]
  for _, register in ipairs(options.sorted_keys(entry)) do
    local kind = edge.registers[register]
    if kind ~= entry[register] then
      self:assign(register, entry[register], function(slot)
        return self:value(register, kind, slot)
      end)
    end
  end
  self:line(self.heads[edge.label] and "head = %d; goto dispatch;" or "goto block%d;", edge.label & LABEL_BITS)
end

--- Makes tangled loops into one, with a single way in.
function Writer:dispatch()
  self.heads = loops.tangled_heads(self.instance) or {}
  if next(self.heads) then self:line "int head = 1;\ndispatch:" end
  for _, label in ipairs(options.sorted_keys(self.heads)) do
    self:line("if (head == %d) goto block%d;", label & LABEL_BITS, label & LABEL_BITS)
  end
end

local WRITE = {}

---@param self lunacl.Writer
---@param typing lunacl.Typing
function WRITE.copy(self, typing)
  self:assign(typing.to, typing.kinds[1], function(slot)
    return self:fill(typing, "$" .. slot .. "1")
  end)
end

---@param self lunacl.Writer
---@param typing lunacl.Typing
function WRITE.compute(self, typing)
  for place, outcome in ipairs(typing.outcomes) do
    self:assign(typing.to + place - 1, outcome.kind, function(slot)
      return self:fill(typing, slot == "t" and outcome.tag or outcome.number --[[@as string]])
    end)
  end
end

---@param self lunacl.Writer
---@param typing lunacl.Typing
function WRITE.link(self, typing)
  self:assign(typing.to, typing.link.kind, function(slot)
    return outside(typing.link, slot)
  end)
end

---@param self lunacl.Writer
---@param typing lunacl.Typing
function WRITE.length(self, typing)
  local row = typing.kinds[1] --[[@as lunacl.Known]]
  self:line("%s = outside->v%d_%d;", self:variable(typing.to, "i"), row.link.id, row.depth + 1)
end

---@param self lunacl.Writer
---@param typing lunacl.Typing
function WRITE.element(self, typing)
  local link = self:locate(typing)
  local read = link.dtype == "float16" and "vload_half(place, outside->v%d)" or "outside->v%d[place]"
  self:assign(typing.to, typing.result, function(slot)
    if type(typing.result) == "table" then return "place" end
    return from_element("place < 0 ? 0 : " .. read:format(link.id), link.dtype, slot)
  end)
end

---@param self lunacl.Writer
---@param typing lunacl.Typing
function WRITE.store(self, typing)
  local link, from = self:locate(typing), emit.dtype(typing.kinds[3], self.real)
  local value = self:fill(typing, from == "int64" and "$i3" or from == "bool" and "($t3 == TRUE_TAG)" or "$f3")
  local pointer = link.dtype == "float16" and "((global ushort *)outside->v%d)" or "outside->v%d"
  self:line("if (place >= 0) %s[place] = %s;", pointer:format(link.id), operations.convert(value, from, link.dtype))
end

--- The text of a call.
---@param instance lunacl.Instance
---@param argument fun(place: integer, slot: string): string
---@param result fun(place: integer, slot: string): string
---@return string
local function invocation(instance, argument, result)
  local list = { argument(0, "") }
  for _, part in ipairs { { instance.parameters, argument }, { instance.results, result } } do
    for place, kind in ipairs(part[1]) do
      for _, slot in ipairs(slots_of(kind)) do
        list[#list + 1] = part[2](place, slot)
      end
    end
  end
  return ("function%d(%s)"):format(instance.id, table.concat(list, ", "))
end

---@param self lunacl.Writer
---@param typing lunacl.Typing
function WRITE.call(self, typing)
  self:line(
    "%s;",
    invocation(typing.callee, function(place, slot)
      return place == 0 and "outside" or self:fill(typing, "$" .. slot .. place)
    end, function(place, slot)
      return "&" .. self:variable(typing.to + place - 1, slot)
    end)
  )
end

---@param self lunacl.Writer
---@param typing lunacl.Typing
function WRITE.branch(self, typing)
  if typing.edges[2] then
    self:line("if (%s >= TRUE_TAG) {", self:fill(typing, "$t1"))
    self:go(typing.edges[1])
    self:line "}"
  end
  self:go(typing.edges[#typing.edges])
end

WRITE["return"] = function(self, typing)
  for place, kind in ipairs(self.instance.results) do
    for _, slot in ipairs(slots_of(kind)) do
      local value = self:value(typing.operands[place] or {}, typing.kinds[place] or kinds.NIL, slot)
      self:line("*result%d%s = %s;", place, slot, value)
    end
  end
  self:line "return;"
end

--- Adds a function to the texts, after those that it calls; gives its size with them inlined.
---@param instance lunacl.Instance
---@param real string
---@param texts string[]
---@param sizes table<lunacl.Instance, integer>
---@return integer
local function define(instance, real, texts, sizes)
  if sizes[instance] then return sizes[instance] end
  local writer, size = setmetatable({ real = real, instance = instance, lines = {}, variables = {} }, Writer), 0
  writer:dispatch()
  for _, label in ipairs(instance.labels) do
    table.insert(writer.lines, ("block%d:;"):format(label & LABEL_BITS))
    for _, typing in ipairs(instance.typings[label]) do
      size = size + (typing.callee and define(typing.callee, real, texts, sizes) or 1)
      WRITE[typing.op](writer, typing)
    end
  end
  local head = invocation(instance, function(place, slot)
    if place == 0 then return "const Outside *outside" end
    writer.variables[("r%d%s"):format(place - 1, slot)] = nil
    return ("%s r%d%s"):format(CTYPES[slot], place - 1, slot)
  end, function(place, slot)
    return ("%s *result%d%s"):format(CTYPES[slot], place, slot)
  end)
  local declarations = { "  Integer place;\n  int tag;\n" }
  for _, name in ipairs(options.sorted_keys(writer.variables)) do
    declarations[#declarations + 1] = ("  %s %s = 0;\n"):format(writer.variables[name], name)
  end
  local linkage = size <= MOST_INLINED and "INLINE" or "static __attribute__((noinline))"
  texts[#texts + 1] = ("%s void %s {\n%s%s\n}\n"):format(
    linkage,
    head,
    table.concat(declarations),
    table.concat(writer.lines, "\n")
  )
  sizes[instance] = size <= MOST_INLINED and size or 1
  return sizes[instance]
end

--- The entry and all that it calls.
---@param entry lunacl.Instance
---@param real string
---@return string
function emit.functions(entry, real)
  local texts = {}
  define(entry, real, texts, {})
  return table.concat(texts)
end

--- The dtype of an array of results.
---@param kind lunacl.Kind
---@param real string
---@return string
function emit.dtype(kind, real)
  return kind == kinds.INTEGER and "int64" or kind == kinds.FLOAT and real or "bool"
end

--- Statements that call the entry, given `const Outside *outside`.
---@param entry lunacl.Instance
---@param arguments ({text: string, dtype: string}|lunacl.Link)[] an element in C, or a link
---@return string statements
---@return string[] results as elements in C
function emit.call(entry, arguments)
  local declarations, results = {}, {}
  local call = invocation(entry, function(place, slot)
    local argument = arguments[place] --[[@as table]]
    if place == 0 then return "outside" end
    return argument.id and outside(argument, slot)
      or from_element(argument.text, dtypes.facts(argument.dtype).name, slot)
  end, function(place, slot)
    declarations[#declarations + 1] = ("%s given%d%s; "):format(CTYPES[slot], place, slot)
    results[place] = (slot == "t" and "given%d%s == TRUE_TAG" or "given%d%s"):format(place, slot)
    return ("&given%d%s"):format(place, slot)
  end)
  for place, kind in ipairs(entry.results) do
    results[place] = results[place] or tostring(kind == kinds.TRUE)
  end
  return table.concat(declarations) .. call .. ";", results
end

return emit

--- Terms: what one kernel computes, as a graph over its loop variables. Equal terms are one object,
--- so nothing is computed twice. An index is a linear form, which shows how an access moves with each
--- variable, and so which axes can be merged and which accesses are vectors.

local dtypes = require "lunacl.base.dtypes"
local operations = require "lunacl.codegen.operations"
local symbols = require "lunacl.schedule.symbols"

---@class lunacl.Term
---@field id integer
---@field kind "variable"|"border"|"constant"|"scalar"|"index"|"inside"|"load"|"convert"|"apply"|"call"|"loop"|"reduce"
---@field dtype string
---@field mask integer a bit for each variable that it depends on
---@field level integer how many passes over a row must end before it can be computed
---@field operands lunacl.Term[]
---@field form lunacl.Form the address of a load, or what an index, a border or a test is of
---@field extent lunacl.Integer of a variable, or of the axis that a border or a test belongs to
---@field name string of an operation or a border; or the OpenCL C of a variable or a constant
---@field working string the dtype of an operation's operands
---@field node lunacl.Node a scalar's
---@field buffer lunacl.Buffering
---@field is_guarded? boolean whether a load's address may be outside its array, where its value is not used
---@field call lunacl.CallDefinition
---@field buffers lunacl.Buffering[] those that a call takes whole
---@field extents lunacl.Integer[] those of the first
---@field variable lunacl.Term that of a loop
---@field is_merged? boolean whether a variable has become part of the next one, and so counts as 0
---@field covers integer a variable's bit, with those of the variables that were merged into it

--- `offset` plus each atom times its coefficient. An atom is a variable, a border, or an int64 term.
---@class lunacl.Form
---@field [integer] {atom: lunacl.Term, coefficient: lunacl.Integer} in order of id
---@field offset lunacl.Integer
---@field key string
---@field mask integer
---@field level integer

---@class lunacl.Terms
---@field list lunacl.Term[] each after those that it uses
---@field forms lunacl.Form[] all that terms and stores have
---@field package known table<string, lunacl.Term>
local Terms = {}
Terms.__index = Terms

local terms = {}

---@param form table
---@return lunacl.Form
local function finish_form(form)
  local keys = { symbols.key(form.offset) }
  form.mask, form.level = 0, 0
  for place, part in ipairs(form) do
    keys[place + 1] = part.atom.id .. "*" .. symbols.key(part.coefficient)
    form.mask, form.level = form.mask | part.atom.mask, math.max(form.level, part.atom.level)
  end
  form.key = table.concat(keys, "+")
  return form
end

---@param offset lunacl.Integer
---@param atom? lunacl.Term
---@return lunacl.Form
function terms.form(offset, atom)
  return finish_form { offset = offset, atom and { atom = atom, coefficient = 1 } }
end

--- Gives `a + b * factor`.
---@param a lunacl.Form
---@param b lunacl.Form
---@param factor lunacl.Integer
---@return lunacl.Form
function terms.add_forms(a, b, factor)
  if factor == 0 then return a end
  local sum, i, k = { offset = a.offset + b.offset * factor }, 1, 1
  while a[i] or b[k] do
    local id = math.min(a[i] and a[i].atom.id or math.maxinteger, b[k] and b[k].atom.id or math.maxinteger)
    local part = { coefficient = 0 }
    if a[i] and a[i].atom.id == id then
      part.atom, part.coefficient, i = a[i].atom, a[i].coefficient, i + 1
    end
    if b[k] and b[k].atom.id == id then
      part.atom, part.coefficient, k = b[k].atom, part.coefficient + b[k].coefficient * factor, k + 1
    end
    sum[#sum + 1] = part
  end
  return finish_form(sum)
end

--- The coefficient that a form gives a variable directly.
---@param form lunacl.Form
---@param variable lunacl.Term
---@return lunacl.Integer
function terms.coefficient(form, variable)
  for _, part in ipairs(form) do
    if part.atom == variable then return part.coefficient end
  end
  return 0
end

--- How far a form moves for each step of a variable, away from any border. It is nil if that depends
--- on values in memory. The second result says whether a border is involved.
---@param form lunacl.Form
---@param variable lunacl.Term
---@return lunacl.Integer?
---@return boolean
function terms.slope(form, variable)
  local slope, has_border = 0, false
  for _, part in ipairs(form) do
    local atom, own = part.atom, 1
    if atom.mask & variable.mask ~= 0 then
      if atom ~= variable then
        own, has_border = atom.kind == "border" and terms.slope(atom.form, variable), true
      end
      if not own or atom ~= variable and own ~= 1 then return nil, false end
      slope = slope + part.coefficient * own
    end
  end
  return slope, has_border
end

--- Whether a reduction or a loop is a sum whose error depends on its order.
---@param term lunacl.Term
---@return boolean
function terms.rounds(term)
  return term.name == "add" and dtypes.facts(term.dtype).is_inexact
end

---@return lunacl.Terms
function terms.new()
  return setmetatable({ list = {}, forms = {}, known = {} }, Terms)
end

--- Gives the term that has these fields. `key` tells apart those with the same kind, dtype, operands and form.
---@param key string
---@param term table
---@return lunacl.Term
function Terms:intern(key, term)
  local parts, mask, level = { term.kind, term.dtype, key, term.form and term.form.key or "" }, term.mask or 0, 0
  term.operands = term.operands or {}
  for _, operand in ipairs(term.operands) do
    parts[#parts + 1], mask, level = operand.id, mask | operand.mask, math.max(level, operand.level)
  end
  key = table.concat(parts, " ")
  if self.known[key] then return self.known[key] end
  if term.form then
    mask, level = mask | term.form.mask, math.max(level, term.form.level)
    table.insert(self.forms, term.form)
  end
  term.id, term.mask = #self.list + 1, mask & ~(term.removed_mask or 0)
  term.level = term.kind == "reduce" and level + 1 or level
  self.known[key], self.list[term.id] = term, term
  return term
end

---@param kind string
---@return lunacl.Term[]
function Terms:of_kind(kind)
  local found = {}
  for _, term in ipairs(self.list) do
    if term.kind == kind then found[#found + 1] = term end
  end
  return found
end

---@param bit integer
---@param extent lunacl.Integer
---@return lunacl.Term
function Terms:variable(bit, extent)
  local fields = { kind = "variable", dtype = "int64", mask = 1 << bit, covers = 1 << bit, extent = extent }
  fields.name = "i" .. #self.list + 1
  return self:intern(bit .. " " .. symbols.key(extent), fields)
end

---@param term lunacl.Term
---@param dtype string
---@return lunacl.Term
function Terms:convert(term, dtype)
  if term.dtype == dtype then return term end
  return self:intern("", { kind = "convert", dtype = dtype, operands = { term } })
end

--- Applies an elementwise operation to operands that have the dtypes which it takes.
---@param name string
---@param dtype string of the result
---@param operands lunacl.Term[]
---@return lunacl.Term
function Terms:apply(name, dtype, operands)
  if name == "cast" then return self:convert(operands[1], dtype) end
  local working, result = operations.working_types(name, dtype, operands)
  local converted = {}
  for place, operand in ipairs(operands) do
    converted[place] = dtypes.facts(operand.dtype).is_float and self:convert(operand, working) or operand
  end
  local fields = { kind = "apply", name = name, dtype = result, working = working, operands = converted }
  return self:convert(self:intern(name, fields), dtype)
end

---@param text string in OpenCL C
---@param dtype string
---@return lunacl.Term
function Terms:constant(text, dtype)
  return self:intern(text, { kind = "constant", dtype = dtype, name = text })
end

--- The value that a reduction's operation leaves others unchanged by.
---@param name string
---@param dtype string
---@return lunacl.Term
function Terms:neutral(name, dtype)
  local facts, text = dtypes.facts(dtype), name == "mul" and "1" or "0"
  if facts.is_complex then
    text = ("(%s)(%s, 0)"):format(facts.ctype, text)
  elseif name == "minimum" or name == "maximum" then
    text = select(name == "minimum" and 2 or 1, dtypes.limits(dtype))
  end
  return self:constant(text, dtype)
end

return terms

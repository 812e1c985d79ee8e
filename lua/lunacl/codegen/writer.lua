--- Writes a kernel's statements: nested scopes, and variables that hold a value for each lane.
---
--- A work-item takes several neighbouring elements at a time, which are its lanes. A CPU holds them in a
--- vector. A GPU holds them in an array, which its compiler keeps in registers.

local operations = require "lunacl.codegen.operations"
local vectors = require "lunacl.codegen.vectors"

local ctype = operations.ctype

---@class lunacl.Lanes
---@field count integer
---@field variable? lunacl.Term the one that they run along, if there are several
---@field are_vectors? boolean
---@field has_tail? boolean whether the last vector may be incomplete; if so, `count` has its lanes in the kernel

---@alias lunacl.Value {text: string, dtype: string, has_lanes: boolean?}

---@class lunacl.Scope
---@field parent? lunacl.Scope
---@field mask integer a bit for each variable that is defined here or further out
---@field lines string[]
---@field values table<lunacl.Term, lunacl.Value> the terms that are computed here
local Scope = {}
Scope.__index = Scope

--- A run of a CPU's loop that goes down a band of rows. The texts hold in the run's scope.
---@alias lunacl.Band {variable: lunacl.Term, scope: lunacl.Scope, first: string, length: string}

---@class lunacl.Writer
---@field lanes lunacl.Lanes
---@field parameters lunacl.Parameters
---@field functions table<string|integer, string|true> a list, and a set, of the definitions that the statements need
---@field reloads table<lunacl.Term, lunacl.Term> loads that now give the same value as a term
---@field band? lunacl.Band
---@field package name_count integer
local Writer = {}
Writer.__index = Writer

local writer = {}

---@param mask integer
---@param parent? lunacl.Scope
---@return lunacl.Scope
function writer.scope(mask, parent)
  return setmetatable({ parent = parent, mask = mask | (parent and parent.mask or 0), lines = {}, values = {} }, Scope)
end

---@param format string
---@param ... any
function Scope:line(format, ...)
  self.lines[#self.lines + 1] = format:format(...)
end

--- Appends the scope to its parent as a block. Until then, lines that the parent gets come before it.
---@param head string
function Scope:close(head)
  self.parent:line("%s {", head)
  for _, line in ipairs(self.lines) do
    self.parent:line("  %s", line)
  end
  self.parent:line "}"
end

---@return string
function Scope:text()
  return "  " .. table.concat(self.lines, "\n  ")
end

---@param lanes lunacl.Lanes
---@param parameters lunacl.Parameters
---@param functions? table those of another writer, to share
---@return lunacl.Writer
function writer.new(lanes, parameters, functions)
  local fields = { lanes = lanes, parameters = parameters, functions = functions or {}, reloads = {}, name_count = 0 }
  return setmetatable(fields, Writer)
end

--- One lane of a value.
---@param value lunacl.Value
---@param lane string
---@return string
function writer.lane(value, lane)
  return value.has_lanes and ("%s[%s]"):format(value.text, lane) or value.text
end

---@param definition? string
function Writer:need(definition)
  if not definition or self.functions[definition] then return end
  self.functions[definition], self.functions[#self.functions + 1] = true, definition
end

--- Whether something differs from lane to lane.
---@param varying {mask: integer}
---@return boolean
function Writer:has_lanes(varying)
  return self.lanes.variable ~= nil and varying.mask & self.lanes.variable.mask ~= 0
end

---@param value lunacl.Value
---@return boolean
function Writer:is_vector(value)
  return value.has_lanes and self.lanes.are_vectors and vectors.holds(value.dtype) or false
end

--- Declares a variable, with an expression for the whole of it if one is given.
---@param scope lunacl.Scope
---@param dtype string
---@param has_lanes? boolean
---@param expression? string
---@return lunacl.Value
function Writer:declare(scope, dtype, has_lanes, expression)
  self.name_count = self.name_count + 1
  local value = { text = "v" .. self.name_count, dtype = dtype, has_lanes = has_lanes }
  if expression then
    scope:line("const %s %s = %s;", has_lanes and vectors.ctype(dtype) or ctype(dtype), value.text, expression)
  elseif self:is_vector(value) then
    scope:line("%s %s;", vectors.ctype(dtype), value.text)
  else
    scope:line("%s %s%s;", ctype(dtype), value.text, has_lanes and ("[%d]"):format(self.lanes.count) or "")
  end
  return value
end

--- The statement that sets each lane `l` of a variable to an expression.
---@param value lunacl.Value
---@param expression string
---@param unrolling? "unrolled"|"rolled" by default a CPU's compiler decides; a GPU always unrolls
---@return string
function Writer:each_lane(value, expression, unrolling)
  if not value.has_lanes then return ("%s = %s;"):format(value.text, expression) end
  local loop = not self.lanes.are_vectors and "FOR_UNROLLED" or unrolling and "FOR_" .. unrolling:upper() or "for"
  loop = ("%s (int l = 0; l < %d; l++)"):format(loop, self.lanes.count)
  if not self:is_vector(value) then return ("%s %s[l] = %s;"):format(loop, value.text, expression) end
  return ("{ LANES_OF(%s) u; %s u.each[l] = %s; %s = u.all; }"):format(ctype(value.dtype), loop, expression, value.text)
end

--- Defines a value by the expression for its lane `l`.
---@param scope lunacl.Scope
---@param dtype string
---@param has_lanes? boolean
---@param expression string
---@param unrolling? "unrolled"|"rolled"
---@return lunacl.Value
function Writer:define(scope, dtype, has_lanes, expression, unrolling)
  if not has_lanes then return self:declare(scope, dtype, false, expression) end
  local value = self:declare(scope, dtype, true)
  scope:line("%s", self:each_lane(value, expression, unrolling))
  return value
end

---@param scope lunacl.Scope
---@param variable lunacl.Value
---@param value lunacl.Value
function Writer:assign(scope, variable, value)
  if self:is_vector(variable) then return scope:line("%s = %s;", variable.text, vectors.spread(value)) end
  scope:line("%s", self:each_lane(variable, writer.lane(value, "l")))
end

--- Declares a variable that can be assigned to, and gives it a first value.
---@param scope lunacl.Scope
---@param has_lanes boolean
---@param value lunacl.Value
---@return lunacl.Value
function Writer:variable(scope, has_lanes, value)
  local variable = self:declare(scope, value.dtype, has_lanes)
  self:assign(scope, variable, value)
  return variable
end

--- Applies an operation to values of the `working` dtype.
---@param scope lunacl.Scope
---@param name string
---@param working string
---@param values lunacl.Value[]
---@param dtype? string of the result; by default the same
---@return lunacl.Value
function Writer:apply(scope, name, working, values, dtype)
  local has_lanes, operands = false, {}
  for place, value in ipairs(values) do
    has_lanes, operands[place] = has_lanes or value.has_lanes, writer.lane(value, "l")
  end
  dtype = dtype or working
  if has_lanes and self.lanes.are_vectors then
    local expression, needed, also_needed = vectors.apply(name, working, values, dtype)
    self:need(needed)
    self:need(also_needed)
    if expression then return self:declare(scope, dtype, true, expression) end
  end
  local expression, needed = operations.apply(name, working, operands, dtype)
  self:need(needed)
  return self:define(scope, dtype, has_lanes, expression)
end

--- Combines a value into a variable.
---@param scope lunacl.Scope
---@param name string
---@param total lunacl.Value
---@param value lunacl.Value
function Writer:accumulate(scope, name, total, value)
  self:assign(scope, total, self:apply(scope, name, total.dtype, { total, value }))
end

---@param scope lunacl.Scope
---@param value lunacl.Value
---@param dtype string
---@return lunacl.Value
function Writer:convert(scope, value, dtype)
  local expression = self:is_vector(value) and vectors.convert(value.text, value.dtype, dtype)
  if expression then return self:declare(scope, dtype, true, expression) end
  return self:define(scope, dtype, value.has_lanes, operations.convert(writer.lane(value, "l"), value.dtype, dtype))
end

--- A bool that is true in the lanes from `first` up to `last`, which need not be among the lanes.
---@param scope lunacl.Scope
---@param first string
---@param last string
---@return lunacl.Value
function Writer:lanes_between(scope, first, last)
  if self.lanes.are_vectors then
    return self:declare(scope, "bool", true, ("lanes_between(%s, %s)"):format(first, last))
  end
  return self:define(scope, "bool", true, ("l >= %s && l < %s"):format(first, last))
end

--- Combines a value's lanes into one.
---@param scope lunacl.Scope
---@param name string
---@param value lunacl.Value
---@return lunacl.Value
function Writer:reduce_lanes(scope, name, value)
  if not value.has_lanes then return value end
  local dtype = value.dtype
  if self:is_vector(value) then
    for _, swap in ipairs { "89abcdef01234567", "45670123cdef89ab", "23016745ab89efcd", "1032547698badcfe" } do
      value = self:apply(
        scope,
        name,
        dtype,
        { value, { text = value.text .. ".s" .. swap, dtype = dtype, has_lanes = true } }
      )
    end
    return { text = value.text .. ".s0", dtype = dtype }
  end
  local total = { text = value.text .. "[0]", dtype = dtype }
  for lane = 1, self.lanes.count - 1 do
    total = self:apply(scope, name, dtype, { total, { text = writer.lane(value, tostring(lane)), dtype = dtype } })
  end
  return total
end

return writer

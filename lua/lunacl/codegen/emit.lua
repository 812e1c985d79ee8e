--- Writes the statements that compute terms. Each goes into the outermost scope that has the variables
--- which it depends on, so a loop never repeats what does not change in it.

local access = require "lunacl.codegen.access"
local dtypes = require "lunacl.base.dtypes"
local terms = require "lunacl.codegen.terms"
local writers = require "lunacl.codegen.writer"

local emit = {}

local LOOP_BLOCK = 8

--- kernels/random/philox.cl draws a whole vector of these at once.
local VECTOR_DRAWS =
  { random_bits_uint = true, random_bits_ulong = true, random_uniform_float = true, random_normal_float = true }

--- Computes whatever a form needs, and gives the function that writes it for a lane.
---@param writer lunacl.Writer
---@param scope lunacl.Scope
---@param form lunacl.Form
---@return lunacl.Address
function emit.address(writer, scope, form)
  local atoms = {}
  for place, part in ipairs(form) do
    local atom = part.atom
    if atom.kind == "border" and writer:has_lanes(atom) then
      atoms[place] = emit.border(writer, scope, atom)
    elseif not atom.is_merged then
      local value = atom.kind ~= "variable" and emit.term(writer, scope, atom)
      atoms[place] = function(lane)
        if value then return "(Index)" .. writers.lane(value, lane) end
        return atom == writer.lanes.variable and lane ~= "0" and ("(%s + %s)"):format(atom.name, lane) or atom.name
      end
    end
  end
  return function(lane)
    local parts = {}
    for place, part in ipairs(form) do
      if atoms[place] then
        local factor = part.coefficient == 1 and "" or " * " .. writer.parameters:integer(part.coefficient)
        parts[#parts + 1] = atoms[place](lane) .. factor
      end
    end
    if form.offset ~= 0 or #parts == 0 then parts[#parts + 1] = writer.parameters:integer(form.offset) end
    return table.concat(parts, " + ")
  end
end

---@param writer lunacl.Writer
---@param scope lunacl.Scope
---@param term lunacl.Term
---@return lunacl.Address
function emit.border(writer, scope, term)
  local position, extent = emit.address(writer, scope, term.form), writer.parameters:integer(term.extent)
  return function(lane)
    return ("index_%s(%s, %s)"):format(term.name, position(lane), extent)
  end
end

--- Whether a form is just the variable that has the lanes.
---@param writer lunacl.Writer
---@param form lunacl.Form
---@return boolean
local function is_lane_variable(writer, form)
  for _, part in ipairs(form) do
    if not part.atom.is_merged and (part.atom ~= writer.lanes.variable or part.coefficient ~= 1) then return false end
  end
  return form.offset == 0 and writer:has_lanes(form)
end

--- Neighbouring draws share a block of random bits. If the lanes are such neighbours, this computes
--- each block only once.
---@param writer lunacl.Writer
---@param scope lunacl.Scope
---@param term lunacl.Term
---@return lunacl.Value?
local function emit_draw(writer, scope, term)
  local position, counter, key = table.unpack(term.operands)
  local index, lanes = position.operands[1], writer.lanes
  if position.kind ~= "convert" or index.kind ~= "index" or not is_lane_variable(writer, index.form) then return nil end
  if writer:has_lanes(counter) or writer:has_lanes(key) then return nil end
  local name = ("%s_%s"):format(term.name, dtypes.facts(term.dtype).ctype)
  local rest = ("%s, %s"):format(emit.term(writer, scope, counter).text, emit.term(writer, scope, key).text)
  if lanes.are_vectors and VECTOR_DRAWS[name] then
    writer:need '#include "random/vectors.cl"'
    return writer:declare(scope, term.dtype, true, ("%s16(%s, %s)"):format(name, lanes.variable.name, rest))
  end
  writer:need '#include "random/philox.cl"'
  local first = ("(ulong)%s / %d * %d"):format(lanes.variable.name, lanes.count, lanes.count)
  return writer:define(scope, term.dtype, true, ("%s(%s | l, %s)"):format(name, first, rest))
end

--- The functions that write each kind of term, in the scope that it belongs to.
---@type table<string, fun(writer: lunacl.Writer, scope: lunacl.Scope, term: lunacl.Term): lunacl.Value>
local EMIT = {}

function EMIT.constant(writer, scope, term)
  return writer:declare(scope, term.dtype, false, term.name)
end

function EMIT.scalar(writer, _, term)
  return { text = writer.parameters:scalar(term.node), dtype = term.dtype }
end

function EMIT.border(writer, scope, term)
  return writer:declare(scope, term.dtype, false, emit.border(writer, scope, term) "0")
end

function EMIT.index(writer, scope, term)
  local address, has_lanes = emit.address(writer, scope, term.form), writer:has_lanes(term)
  if has_lanes and writer.lanes.are_vectors then
    local slope, has_border = terms.slope(term.form, writer.lanes.variable)
    local expression = slope
      and ("%s + LANE_NUMBERS(long) * (long)%s"):format(address "0", writer.parameters:integer(slope))
    if slope and not has_border then return writer:declare(scope, term.dtype, true, expression) end
  end
  return writer:define(scope, term.dtype, has_lanes, address "l")
end

function EMIT.inside(writer, scope, term)
  local address, extent = emit.address(writer, scope, term.form), writer.parameters:integer(term.extent)
  if writer:has_lanes(term) then
    local slope, has_border = terms.slope(term.form, writer.lanes.variable)
    if slope == 1 and not has_border then
      return writer:lanes_between(scope, ("-(%s)"):format(address "0"), ("%s - (%s)"):format(extent, address "0"))
    end
  end
  return writer:define(scope, "bool", writer:has_lanes(term), ("is_inside(%s, %s)"):format(address "l", extent))
end

function EMIT.load(writer, scope, term)
  return access.load(writer, scope, term, emit.address(writer, scope, term.form))
end

function EMIT.convert(writer, scope, term)
  return writer:convert(scope, emit.term(writer, scope, term.operands[1]), term.dtype)
end

function EMIT.apply(writer, scope, term)
  local draw, values = term.name:find "^random_" and emit_draw(writer, scope, term), {}
  if draw then return draw end
  for place, operand in ipairs(term.operands) do
    values[place] = emit.term(writer, scope, operand)
  end
  return writer:apply(scope, term.name, term.working, values, term.dtype)
end

function EMIT.call(writer, scope, term)
  local arguments = {}
  for place, buffer in ipairs(term.buffers) do
    arguments[place] = "args->data" .. buffer.id
  end
  for _, extent in ipairs(term.extents) do
    arguments[#arguments + 1] = writer.parameters:integer(extent)
  end
  for _, operand in ipairs(term.operands) do
    arguments[#arguments + 1] = writers.lane(emit.term(writer, scope, operand), "l")
  end
  writer:need(term.call.text)
  local expression = ("%s(%s)"):format(term.call.name, table.concat(arguments, ", "))
  return writer:define(scope, term.dtype, writer:has_lanes(term), expression, "rolled")
end

--- A loop goes in blocks, so that a sum's rounding error stays small.
function EMIT.loop(writer, scope, term)
  local neutral, has_lanes = emit.term(writer, scope, term.operands[2]), writer:has_lanes(term)
  local block = writers.scope(0, scope)
  local body = writers.scope(term.variable.mask, block)
  local total, of_block = writer:variable(scope, has_lanes, neutral), writer:variable(block, has_lanes, neutral)
  local fields = { i = term.variable.name, n = writer.parameters:integer(term.variable.extent), b = LOOP_BLOCK }
  writer:accumulate(body, term.name, of_block, emit.term(writer, body, term.operands[1]))
  body:close((("for (Index $i = $i_first; $i < LESSER($i_first + $b, $n); $i++)"):gsub("%$(%l)", fields)))
  writer:accumulate(block, term.name, total, of_block)
  block:close((("for (Index $i_first = 0; $i_first < $n; $i_first += $b)"):gsub("%$(%l)", fields)))
  return total
end

--- Gives a term's value, and first writes the statements for it if that has not been done.
---@param writer lunacl.Writer
---@param scope lunacl.Scope
---@param term lunacl.Term
---@return lunacl.Value
function emit.term(writer, scope, term)
  term = writer.reloads[term] or term
  while scope.parent and term.mask & ~scope.parent.mask == 0 do
    scope = scope.parent --[[@as lunacl.Scope]]
  end
  scope.values[term] = scope.values[term] or EMIT[term.kind](writer, scope, term)
  return scope.values[term]
end

--- Writes the first few loads that some terms need, ahead of the arithmetic. A GPU then waits for them
--- together, even if there are branches between them.
---@param writer lunacl.Writer
---@param scope lunacl.Scope
---@param roots lunacl.Term[]
---@param most integer
function emit.loads(writer, scope, roots, most)
  local is_seen = {}
  local function visit(term)
    if is_seen[term] or most == 0 or term.kind == "loop" or term.kind == "reduce" then return end
    is_seen[term] = true
    if term.kind == "load" then
      most = most - 1
      emit.term(writer, scope, term)
    end
    for _, operand in ipairs(term.operands) do
      visit(operand)
    end
  end
  for _, root in ipairs(roots) do
    visit(root)
  end
end

--- Writes a store, under a condition if one is given.
---@param writer lunacl.Writer
---@param scope lunacl.Scope
---@param store lunacl.Store
---@param condition? string
function emit.store(writer, scope, store, condition)
  local value, address = emit.term(writer, scope, store.value), emit.address(writer, scope, store.form)
  local block = condition and writers.scope(0, scope) or scope
  access.store(writer, block, store, address, value)
  if condition then block:close(("if (%s)"):format(condition)) end
end

return emit

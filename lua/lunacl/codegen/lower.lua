--- Lowers a scheduled kernel's nodes to terms. Views, pads and gathers become arithmetic on the index
--- with which their operand is lowered, and so end up in the addresses of loads.

local calls = require "lunacl.codegen.calls"
local dtypes = require "lunacl.base.dtypes"
local graphs = require "lunacl.schedule.graph"
local powers = require "lunacl.codegen.powers"
local symbols = require "lunacl.schedule.symbols"
local terms = require "lunacl.codegen.terms"

local lower = {}

local ZERO = terms.form(0)

--- A kernel's axes have the lowest bits. Then come these, and then the loops within an element.
local CHUNK_BIT, ROW_BIT, FIRST_LOOP_BIT = 16, 17, 18

--- Every term that needs a row's reductions has this bit, even if there is only one row.
lower.ROW_MASK = 1 << ROW_BIT

lower.AXES_MASK = (1 << CHUNK_BIT) - 1

--- A form for each axis of a node.
---@alias lunacl.Index lunacl.Form[]

--- Where a node is lowered: under how many loops, and whether in a border, where its value is not used.
---@alias lunacl.Place {depth: integer, is_guarded: boolean}

---@class lunacl.Store
---@field buffer lunacl.Buffering
---@field form lunacl.Form
---@field value lunacl.Term

---@class lunacl.Lowering
---@field kernel lunacl.FusedKernel
---@field parameters lunacl.Parameters
---@field terms lunacl.Terms
---@field variables lunacl.Term[] one for each of the kernel's axes
---@field chunk? lunacl.Term the variable that counts a row's chunks
---@field stores lunacl.Store[]
---@field package extents lunacl.Integer[] no index or address is greater than all of these
---@field package strides lunacl.Symbol[]
---@field package lowered table<lunacl.Node, table<string, lunacl.Term>>
local Lowering = {}
Lowering.__index = Lowering

local TOP = { depth = 0, is_guarded = false }

---@param kernel lunacl.FusedKernel
---@param parameters lunacl.Parameters
---@return lunacl.Lowering
function lower.start(kernel, parameters)
  local self = { kernel = kernel, parameters = parameters, terms = terms.new(), variables = {}, stores = {} }
  self.strides, self.lowered, self.extents = {}, {}, { kernel:size() }
  for axis, extent in ipairs(kernel.extents) do
    self.variables[axis] = self.terms:variable(axis - 1, extent)
  end
  local chunks = kernel.method and kernel.method.chunks
  self.chunk = chunks and self.terms:variable(CHUNK_BIT, chunks)
  return setmetatable(self, Lowering)
end

--- Gives one integer for all strides that are equal, so that their accesses share their arithmetic.
---@param stride lunacl.Integer
---@return lunacl.Integer
function Lowering:shared_stride(stride)
  if symbols.is_constant(stride) then return stride end
  for _, known in ipairs(self.strides) do
    if symbols.equal(stride, known) then return known end
  end
  table.insert(self.strides, stride)
  return stride
end

--- Gives an array's strides in elements, or else in bytes, as a member of a struct may need.
---@param node lunacl.Node
---@return lunacl.Integer[] strides
---@return boolean is_in_bytes
local function strides_of(node)
  local size, strides, contiguous = dtypes.facts(node.dtype).size, {}, 1
  for axis = #node.shape, 1, -1 do
    local given = node.kind ~= "index" and node.strides and node.strides[axis]
    if node.shape[axis] == 1 then
      strides[axis] = 0
    elseif not given or symbols.equal(given, contiguous * size) then
      strides[axis] = contiguous
    elseif not symbols.equal(given % size, 0) then
      return node.strides, true
    else
      strides[axis] = given // size
      if symbols.max(given, -given) <= size then strides[axis] = symbols.fix(strides[axis]) end
    end
    contiguous = contiguous * node.shape[axis]
  end
  return strides, false
end

--- The buffer that holds a node.
---@param node lunacl.Node
---@param is_written boolean
---@return lunacl.Buffering
function Lowering:buffer(node, is_written)
  local buffer = self.parameters:buffer(node, is_written)
  if buffer.strides then return buffer end
  buffer.strides, buffer.is_in_bytes = strides_of(node)
  buffer.least, buffer.greatest = 0, 0
  for _, axis in ipairs(graphs.long_axes(node.shape)) do
    local reach = (node.shape[axis] - 1) * buffer.strides[axis]
    buffer.least, buffer.greatest = buffer.least + symbols.min(reach, 0), buffer.greatest + symbols.max(reach, 0)
  end
  table.insert(self.extents, buffer.greatest - buffer.least)
  return buffer
end

---@param shape lunacl.Integer[]
---@param strides lunacl.Integer[]
---@param index lunacl.Index
---@return lunacl.Form
function Lowering:address(shape, strides, index)
  local address = ZERO
  for _, axis in ipairs(graphs.long_axes(shape)) do
    address = terms.add_forms(address, index[axis], self:shared_stride(strides[axis]))
  end
  return address
end

---@param buffer lunacl.Buffering
---@param form lunacl.Form
---@param is_guarded? boolean
---@return lunacl.Term
function Lowering:load(buffer, form, is_guarded)
  -- Memory may hold any byte for a true bool.
  local dtype = buffer.dtype == "bool" and "uint8" or buffer.dtype
  local fields = { kind = "load", dtype = dtype, buffer = buffer, form = form, is_guarded = is_guarded }
  return self.terms:convert(self.terms:intern(buffer.id .. (is_guarded and "?" or ""), fields), buffer.dtype)
end

--- The index of a node that moves simply with the kernel's axes.
---@param axes lunacl.AxisMap
---@return lunacl.Index
function Lowering:index_of(axes)
  local index = {}
  for axis, own in ipairs(axes) do
    index[axis] = terms.form(0, self.variables[own])
  end
  return index
end

--- Lowers an operand that broadcasts to its user, and converts it to the dtype that the user takes.
---@param node lunacl.Node
---@param place integer
---@param index lunacl.Index the user's
---@param where lunacl.Place
---@return lunacl.Term
function Lowering:operand(node, place, index, where)
  local operand, own = node.operands[place], {}
  for axis, extent in ipairs(operand.shape) do
    own[axis] = extent == 1 and ZERO or index[axis + #index - #operand.shape]
  end
  return self.terms:convert(self:value(operand, own, where), node.operand_dtypes[place])
end

--- The index into the first operand of a view, a pad or a gather, before any border is applied.
---@param node lunacl.Node
---@param index lunacl.Index
---@return lunacl.Index
local function source_index(node, index)
  local source = {}
  for axis, extent in ipairs(node.operands[1].shape) do
    local is_fixed = node.kind == "gather" or extent == 1 and node.kind == "view"
    source[axis] = is_fixed and ZERO or terms.form(node.starts[axis])
  end
  for axis, own in ipairs(node.source_axes) do
    if own > 0 and (node.kind == "pad" or node.operands[1].shape[own] ~= 1) then
      source[own] = terms.add_forms(source[own], index[axis], node.steps[axis])
    end
  end
  return source
end

---@alias lunacl.Lower fun(lowering: lunacl.Lowering, node: lunacl.Node, index: lunacl.Index, where: lunacl.Place): any

--- The functions that lower each kind of node. They take the same arguments as `Lowering:value`.
---@type table<string, lunacl.Lower>
local LOWER = {}

function LOWER.scalar(lowering, node)
  return lowering.terms:intern(tostring(node.entry), { kind = "scalar", dtype = node.dtype, node = node })
end

function LOWER.index(lowering, node, index)
  table.insert(lowering.extents, node.size)
  local form = lowering:address(node.shape, strides_of(node), index)
  return lowering.terms:intern("", { kind = "index", dtype = "int64", form = form })
end

function LOWER.operation(lowering, node, index, where)
  local operands = {}
  for place in ipairs(node.operands) do
    operands[place] = lowering:operand(node, place, index, where)
  end
  if node.name == "small_power" then return powers.expand(lowering.terms, operands[1], node.definition) end
  return lowering.terms:apply(node.name, node.dtype, operands)
end

function LOWER.output(lowering, node, index, where)
  return lowering.terms:convert(lowering:operand(node, 1, index, where), node.dtype)
end

function LOWER.view(lowering, node, index, where)
  table.insert(lowering.extents, node.operands[1].size)
  return lowering:value(node.operands[1], source_index(node, index), where)
end

function LOWER.gather(lowering, node, index, where)
  local source = source_index(node, index)
  table.insert(lowering.extents, node.operands[1].size)
  for axis, is_gathered in ipairs(node.is_gathered) do
    if is_gathered and node.operands[1].shape[axis] ~= 1 then
      source[axis] = terms.form(0, lowering:operand(node, 2, index, where))
    end
  end
  return lowering:value(node.operands[1], source, where)
end

function LOWER.call(lowering, node, index, where)
  local definition = calls.definition(node.definition)
  local fields = { kind = "call", dtype = definition.vector_dtype or node.dtype, call = definition, operands = {} }
  local keys = { definition.name }
  fields.buffers, fields.extents = {}, node.operands[1].shape
  for place, operand in ipairs(node.operands) do
    if place <= calls.WHOLE_OPERANDS then
      fields.buffers[place] = lowering:buffer(operand, false)
      keys[place + 1] = fields.buffers[place].id
    else
      table.insert(fields.operands, lowering:operand(node, place, index, where))
    end
  end
  local call = lowering.terms:intern(table.concat(keys, " "), fields)
  if not definition.vector_dtype then return call end
  local place = lowering.terms:intern("", { kind = "index", dtype = "int64", form = index[#index] })
  return lowering.terms:apply("component", node.dtype, { call, place })
end

function LOWER.pad(lowering, node, index, where)
  local source, is_inside = source_index(node, index), nil
  table.insert(lowering.extents, node.size)
  for axis, extent in ipairs(node.operands[1].shape) do
    local fields, start = { form = source[axis], extent = extent }, node.starts[axis]
    if node.border == "constant" and not node.is_whole[axis] then
      fields.kind, fields.dtype = "inside", "bool"
      local test = lowering.terms:intern(symbols.key(extent), fields)
      is_inside = is_inside and lowering.terms:apply("logical_and", "bool", { is_inside, test }) or test
    elseif extent ~= 1 and not node.is_whole[axis] then
      local wraps_once = node.border == "wrap" and -start <= extent and start + node.shape[axis] <= 2 * extent
      fields.kind, fields.dtype, fields.name = "border", "int64", wraps_once and "wrap_once" or node.border
      source[axis] = terms.form(0, lowering.terms:intern(fields.name .. symbols.key(extent), fields))
    end
    if extent == 1 then source[axis] = ZERO end
  end
  if not is_inside then return lowering:value(node.operands[1], source, where) end
  local value = lowering:value(node.operands[1], source, { depth = where.depth, is_guarded = true })
  return lowering.terms:apply("where", node.dtype, { is_inside, value, lowering:operand(node, 2, index, where) })
end

--- Reduces a short reduction's axes from the given one on, unrolled or as loops within an element.
---@param node lunacl.Node
---@param index lunacl.Index
---@param where lunacl.Place
---@param place integer
---@return lunacl.Term
function Lowering:reduce_within(node, index, where, place)
  local operand, axis = node.operands[1], node.method.axes[place]
  if not axis then return self:value(operand, index, where) end
  index = table.move(index, 1, #index, 1, {})
  if node.method.is_unrolled then
    local total = node.name == "add" and self.terms:neutral(node.name, node.dtype)
    for position = 0, symbols.fix(operand.shape[axis]) - 1 do
      index[axis] = terms.form(position)
      local value = self:reduce_within(node, index, where, place + 1)
      total = total and self.terms:apply(node.name, node.dtype, { total, value }) or value
    end
    return total --[[@as lunacl.Term]]
  end
  local variable = self.terms:variable(FIRST_LOOP_BIT + where.depth, operand.shape[axis])
  index[axis] = terms.form(0, variable)
  local value = self:reduce_within(node, index, { depth = where.depth + 1, is_guarded = where.is_guarded }, place + 1)
  local fields =
    { kind = "loop", name = node.name, dtype = node.dtype, variable = variable, removed_mask = variable.mask }
  fields.operands = { value, self.terms:neutral(node.name, node.dtype) }
  return self.terms:intern(node.name .. variable.id, fields)
end

function LOWER.reduction(lowering, node, index, where)
  local axes = lowering.kernel.loops[node]
  if not axes then return lowering:reduce_within(node, index, where, 1) end
  local fields = { kind = "reduce", name = node.name, dtype = node.dtype, removed_mask = 0 }
  fields.mask = lower.ROW_MASK | (lowering.chunk and lowering.chunk.mask or 0)
  for axis, variable in ipairs(lowering.variables) do
    local field = lowering.kernel.is_reduced[axis] and "removed_mask" or "mask"
    fields[field] = fields[field] | variable.mask
  end
  fields.operands =
    { lowering:value(node.operands[1], lowering:index_of(axes), TOP), lowering.terms:neutral(node.name, node.dtype) }
  return lowering.terms:intern(node.name, fields)
end

--- The term for one element of a node.
---@param node lunacl.Node
---@param index lunacl.Index
---@param where lunacl.Place
---@return lunacl.Term
function Lowering:value(node, index, where)
  local keys = { where.depth, where.is_guarded and "?" or "" }
  for axis, form in ipairs(index) do
    keys[axis + 2] = form.key
  end
  local key, known = table.concat(keys, ","), self.lowered[node] or {}
  self.lowered[node] = known
  if known[key] then return known[key] end
  if self.kernel.computed[node] or node.kind == "scalar" or node.kind == "index" then
    known[key] = LOWER[node.kind](self, node, index, where)
  else
    local buffer = self:buffer(node, false)
    known[key] = self:load(buffer, self:address(node.shape, buffer.strides, index), where.is_guarded)
  end
  return known[key]
end

--- The term for one of a plan's inputs.
---@param input lunacl.Node
---@param axes lunacl.AxisMap the plan's
---@return lunacl.Term
function Lowering:input(input, axes)
  return self:operand(input, 1, self:index_of(axes), TOP)
end

--- Adds the store of a node. A plan's kernel gives the value itself.
---@param node lunacl.Node
---@param axes lunacl.AxisMap
function Lowering:add_store(node, axes)
  local index, buffer = self:index_of(axes), self:buffer(node, true)
  local value = not self.kernel.plan and self:value(node, index, TOP) or nil
  if node.method and node.method.chunks then index[node.method.chunk_axis] = terms.form(0, self.chunk) end
  local form = self:address(node.shape, buffer.strides, index)
  table.insert(self.terms.forms, form)
  table.insert(self.stores, { buffer = buffer, form = form, value = value })
end

--- The dtypes that the kernel's code names, some perhaps more than once.
---@return string[]
function Lowering:dtypes()
  local names = {}
  for _, items in ipairs { self.parameters.buffers, self.terms.list } do
    for _, item in ipairs(items) do
      names[#names + 1] = item.dtype
    end
  end
  return names
end

--- Whether the kernel needs 64-bit indices. A 32-bit one needs headroom for the end of a last tile.
---@return boolean
function Lowering:is_wide()
  local largest = 0
  for _, extent in ipairs(self.extents) do
    largest = symbols.max(largest, extent)
  end
  return largest > 0x7fffffff - (1 << 24)
end

return lower

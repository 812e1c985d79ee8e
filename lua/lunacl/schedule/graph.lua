--- Reads the core's description of a graph into nodes with symbolic shapes.

local dtypes = require "lunacl.base.dtypes"
local shapes = require "lunacl.base.shapes"
local symbols = require "lunacl.schedule.symbols"

local graph = {}

--- src/graph/node.h and capture.h say what each kind is.
---@alias lunacl.NodeKind "leaf"|"scalar"|"index"|"operation"|"reduction"|"view"|"pad"|"gather"|"call"|lunacl.RootKind
---@alias lunacl.RootKind "output"|"plan"|"input"|"whole_input"|"whole_output"

--- In a shape, an extent of 1 is always the plain number 1, and any other is a symbol.
---@class lunacl.Node
---@field entry? integer its number in the capture; a node that the scheduler adds has none
---@field kind lunacl.NodeKind
---@field dtype string
---@field shape lunacl.Integer[]
---@field size lunacl.Integer
---@field operands lunacl.Node[]
---@field operand_dtypes string[]
---@field is_result boolean whether its values must be stored
---@field name string an operation's, or that of the operation which a reduction applies
---@field is_costly? boolean
---@field strides lunacl.Integer[] of an array in memory, in bytes
---@field offset lunacl.Integer
---@field label string what profiles name a reduction or a call
---@field definition integer a call's, or twice a small power's exponent
---@field is_reduced boolean[] for each axis of a reduction
---@field source_axes integer[] see IndexMap in src/graph/node.h, as for the next two; 0 stands for none
---@field steps lunacl.Integer[]
---@field starts lunacl.Integer[]
---@field is_whole boolean[] for each axis of a view or a pad, whether it is its source axis unchanged
---@field is_gathered boolean[] for each axis of a gather's source
---@field border string
---@field order integer[] a plan's axes, outermost first
---@field row_length lunacl.Integer a plan's
---@field has_vectors? boolean whether a plan's loader gives vectors too
---@field cost integer roughly the instructions for an element, if nothing below it is stored but results
---@field reads integer likewise the loads
---@field is_strided boolean[] for each axis, whether some leaf below has gaps along it
---@field largest_input? lunacl.Integer
---@field method? lunacl.ReductionMethod
---@field is_loop? boolean whether a reduction must be one of its kernel's own loops

---@class lunacl.Graph
---@field nodes lunacl.Node[] each after its operands
---@field places table<lunacl.Node, integer> each node's place in that list
---@field tape lunacl.Tape

local COSTLY, CALL_COST = 8, 64
local EXPANSION_FACTOR = 4
local SMALL_GAP = 8

--- Counts saturate here, since they grow exponentially where nodes are shared.
local MANY = 1 << 20

local HAS_MEMORY = { leaf = true, output = true, whole_output = true }

--- The axes of a shape whose extent is not 1.
---@param shape lunacl.Integer[]
---@return integer[]
function graph.long_axes(shape)
  local axes = {}
  for axis, extent in ipairs(shape) do
    if extent ~= 1 then axes[#axes + 1] = axis end
  end
  return axes
end

--- The axis of a node that one of an operand's axes moves with, if it simply is that axis.
---@param node lunacl.Node
---@param place integer which operand
---@param axis integer
---@return integer?
function graph.matching_axis(node, place, axis)
  if place > 1 or not node.source_axes then return axis + #node.shape - #node.operands[place].shape end
  for own, source in ipairs(node.source_axes) do
    if source == axis and node.is_whole[own] then return own end
  end
end

---@param node lunacl.Node
---@return lunacl.Integer[]
local function shape_from_operands(node)
  local shape = {}
  for place, operand in ipairs(node.operands) do
    for axis, extent in ipairs(operand.shape) do
      local own = graph.matching_axis(node, place, axis) --[[@as integer]]
      if not (node.is_reduced and node.is_reduced[own]) and extent ~= 1 then shape[own] = shape[own] or extent end
    end
  end
  for axis = 1, #node.shape do
    shape[axis] = shape[axis] or 1
  end
  return shape
end

--- Replaces the steps and starts that change nothing with constants.
---@param node lunacl.Node
local function find_whole_axes(node)
  local source_shape = node.operands[1].shape
  node.is_whole = {}
  for axis, source in ipairs(node.source_axes) do
    if source > 0 and (node.kind ~= "view" or symbols.equal(node.steps[axis], 1)) then
      node.steps[axis] = 1
      node.is_whole[axis] = node.kind == "gather"
        or symbols.equal(node.shape[axis], source_shape[source]) and symbols.equal(node.starts[source], 0)
      if node.is_whole[axis] then node.starts[source] = 0 end
    end
  end
end

---@param node lunacl.Node
local function find_strided_axes(node)
  node.is_strided = {}
  if HAS_MEMORY[node.kind] then
    local size, is_dense = dtypes.facts(node.dtype).size, false
    local long_axes, gaps = graph.long_axes(node.shape), {}
    for _, axis in ipairs(long_axes) do
      gaps[axis] = symbols.max(node.strides[axis], -node.strides[axis])
      node.is_strided[axis] = gaps[axis] > size
      is_dense = is_dense or not node.is_strided[axis]
    end
    -- With no dense axis, one with small gaps is still far better than the others.
    for _, axis in ipairs(is_dense and {} or long_axes) do
      node.is_strided[axis] = gaps[axis] > SMALL_GAP * size
    end
    return
  end
  local most_axes = 0
  for _, operand in ipairs(node.operands) do
    most_axes = math.max(most_axes, #graph.long_axes(operand.shape))
  end
  local has_whole_operand = node.kind == "operation" and most_axes == #graph.long_axes(node.shape)
  for place, operand in ipairs(node.operands) do
    local long_axes = graph.long_axes(operand.shape)
    -- An operand that is repeated beside a whole one stays in cache, wherever it lies.
    for _, axis in ipairs(has_whole_operand and #long_axes < most_axes and {} or long_axes) do
      -- A result is stored in row-major order.
      local is_strided = operand.is_strided[axis]
      if operand.is_result or operand.is_loop then is_strided = axis ~= long_axes[#long_axes] end
      if is_strided and place == 1 and node.source_axes then
        for own, source in ipairs(node.source_axes) do
          if source == axis then node.is_strided[own] = true end
        end
      elseif is_strided then
        node.is_strided[graph.matching_axis(node, place, axis)] = true
      end
    end
  end
end

--- Works out a node's `cost`, `reads` and `is_strided`, from those of its operands.
---@param node lunacl.Node
function graph.measure(node)
  node.cost = node.kind == "call" and CALL_COST
    or node.is_costly and COSTLY
    or (node.kind == "view" or #node.operands == 0) and 0
    or 1
  node.reads = HAS_MEMORY[node.kind] and 1 or 0
  for _, operand in ipairs(node.operands) do
    local is_stored = operand.is_result or operand.is_loop
    node.cost = math.min(node.cost + (is_stored and 0 or operand.cost), MANY)
    node.reads = math.min(node.reads + (is_stored and 1 or operand.reads), MANY)
  end
  find_strided_axes(node)
end

---@param node lunacl.Node
---@return lunacl.Integer
local function largest_input(node)
  if not node.largest_input then
    local largest = (node.kind == "leaf" or node.kind == "index") and node.size or 1
    for _, operand in ipairs(node.operands) do
      local below = operand.kind == "scalar" and 1 or operand.is_result and operand.size or largest_input(operand)
      largest = largest == 1 and below or below == 1 and largest or symbols.max(largest, below)
    end
    node.largest_input = largest
  end
  return node.largest_input
end

--- Whether a node is much larger than anything it reads, as the differences of all pairs are.
---@param node lunacl.Node
---@return boolean
function graph.is_expansion(node)
  return node.size > EXPANSION_FACTOR * largest_input(node)
end

--- Changes the description in place; see src/graph/description.c.
---@param description {entries: table[], integers: integer[]}
---@return lunacl.Graph
function graph.read(description)
  local tape, nodes = symbols.tape(description.integers), description.entries
  for entry, node in ipairs(nodes) do
    node.entry = entry
    for place, operand in ipairs(node.operands) do
      node.operands[place] = nodes[operand]
    end
    for _, field in ipairs { "extents", "strides", "steps", "starts" } do
      for place, number in ipairs(node[field] or {}) do
        node[field][place] = tape.inputs[number]
      end
    end
    node.offset, node.row_length = tape.inputs[node.offset], tape.inputs[node.row_length]
    node.shape = {}
    for axis, is_unit in ipairs(node.is_unit) do
      node.shape[axis] = (is_unit or not node.extents) and 1 or node.extents[axis]
    end
    if node.kind == "operation" or node.kind == "reduction" then node.shape = shape_from_operands(node) end
    node.size = shapes.size(node.shape)
    if node.source_axes then find_whole_axes(node) end
  end
  return { nodes = nodes, tape = tape }
end

return graph

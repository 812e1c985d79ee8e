--- Chooses how each reduction is computed, and splits those that are too long for one pass.
---
--- A row is the elements that give one result. A short reduction is a loop within an element of
--- whatever uses it. Any other is one of its kernel's own loops, and goes one of two ways:
---   "along"   neighbouring lanes take neighbouring elements of one row
---   "across"  neighbouring lanes take neighbouring rows

local graphs = require "lunacl.schedule.graph"
local options = require "lunacl.base.options"
local shapes = require "lunacl.base.shapes"
local symbols = require "lunacl.schedule.symbols"

local ceil_div = shapes.pieces
local reductions = {}

---@class lunacl.ReductionMethod
---@field axes integer[] the reduced axes of the operand, without those of extent 1
---@field direction "along"|"across"
---@field is_unrolled? boolean
---@field chunks? lunacl.Integer if set, each row is cut into so many chunks, and each gives a partial result
---@field chunk_axis? integer the axis of the node that counts the chunks
---@field streams? integer if set, chunks are taken so many elements at a time, across all of a work-item's rows

--- src/graph/capture.c stores every reduction that is longer than this.
local LONGEST_SHORT = 16

--- With fewer rows than this a short reduction is treated as a long one, whose kernel suits any length.
local FEWEST_SHORT_ROWS = 256

--- This many partial results are combined by whatever uses them, with no launch of their own.
local FEW_PARTIALS = 64

local MOST_UNROLLED_COST = 256
local SHORTEST_COLUMN_CHUNK = 32

--- Going down a matrix's columns, a CPU prefetches only about so many of its rows from memory at once.
--- A chunk has several such sets, and adds each to its partial results while those are in cache.
local MOST_STREAMS, STREAMED_CHUNK = 8, 128

--- A GPU's work-item adds its elements one by one, so a smaller group needs shorter chunks to stay accurate.
--- Below SMALL_GROUP only those of partial results shrink, or even a short row would take two launches.
local MOST_PER_ITEM, SMALL_GROUP = 64, 16

--- An array of this many elements is assumed to stay in the device's cache between two launches.
local CACHED_ELEMENTS = 1 << 20

---@param node lunacl.Node
---@param axes integer[]
---@param length lunacl.Integer
---@param settings lunacl.Settings
---@return "along"|"across"
local function direction_of(node, axes, length, settings)
  local operand = node.operands[1]
  if node.size < settings.min_rows then return "along" end
  -- Short columns give too few work-items to fill a GPU.
  if settings.variant ~= "serial" and length > FEW_PARTIALS and operand.size <= CACHED_ELEMENTS then return "along" end
  local long_axes = graphs.long_axes(operand.shape)
  for _, axis in ipairs(axes) do
    local is_strided = operand.is_strided[axis]
    if operand.is_result or operand.is_loop then is_strided = axis ~= long_axes[#long_axes] end
    if not is_strided and operand.shape[axis] > LONGEST_SHORT // 2 then return "along" end
  end
  return "across"
end

--- The most elements of a row that one chunk may have.
---@param node lunacl.Node
---@param direction "along"|"across"
---@param length lunacl.Integer
---@param settings lunacl.Settings
---@param is_of_partials? boolean
---@return lunacl.Integer
---@return integer? streams
local function chunk_size(node, direction, length, settings, is_of_partials)
  local operand, is_serial = node.operands[1], settings.variant == "serial"
  local work_items = settings.compute_units * settings.items_per_unit
  if direction == "across" then
    -- The partial results of an expansion could be larger than its inputs.
    if node.size >= work_items and graphs.is_expansion(operand) then return settings.chunk_size end
    local wanted = is_serial and settings.chunk_size // 2 // node.size or operand.size // work_items
    if is_serial and operand.size > CACHED_ELEMENTS and length > FEW_PARTIALS and wanted < STREAMED_CHUNK then
      return symbols.min(length - 1, STREAMED_CHUNK), MOST_STREAMS
    end
    return symbols.clamp(wanted, SHORTEST_COLUMN_CHUNK, settings.column_chunk_size)
  end
  if is_serial then
    -- Too few rows would leave cores idle, and their caches too.
    local is_worth_sharing = node.size < settings.compute_units and length > settings.chunk_size // 2
    local share = operand.size // (2 * settings.compute_units)
    return is_worth_sharing and symbols.clamp(share, settings.chunk_size // 4, settings.chunk_size)
      or settings.chunk_size
  end
  local items = is_of_partials and settings.group or math.max(settings.group, SMALL_GROUP)
  local most = math.min(settings.chunk_size, items * MOST_PER_ITEM)
  if length <= most then return most end
  local size = symbols.clamp(operand.size * settings.group // work_items, 4 * settings.group, most)
  return node.size == 1 and length <= CACHED_ELEMENTS and symbols.max(size, ceil_div(length, FEW_PARTIALS)) or size
end

--- Makes the node combine partial results, and gives the new node that computes them.
---@param node lunacl.Node
---@param chunks lunacl.Integer
---@param streams? integer
---@return lunacl.Node
local function split(node, chunks, streams)
  local method = node.method --[[@as lunacl.ReductionMethod]]
  local axis = method.axes[method.direction == "along" and #method.axes or 1]
  local partial = options.merge(node, { is_result = false, is_loop = true, size = node.size * chunks })
  partial.entry, partial.shape = nil, options.merge(node.shape, { [axis] = chunks })
  partial.method = options.merge(method, { chunks = chunks, chunk_axis = axis, streams = streams })
  node.operands = { partial }
  return partial
end

--- Appends a reduction to the nodes, after any partial reductions that it needs.
---@param nodes lunacl.Node[]
---@param node lunacl.Node
---@param settings lunacl.Settings
---@param is_of_partials? boolean
local function add_reduction(nodes, node, settings, is_of_partials)
  local operand, axes, length = node.operands[1], {}, 1
  for _, axis in ipairs(graphs.long_axes(operand.shape)) do
    if node.is_reduced[axis] then
      axes[#axes + 1], length = axis, length * operand.shape[axis]
    end
  end
  graphs.measure(node)
  node.method, node.is_loop = { axes = axes, direction = "across" }, false
  if #axes == 0 then
    node.method.is_unrolled = true
  elseif is_of_partials and (node.size == 1 or node.size >= FEWEST_SHORT_ROWS) and length <= FEW_PARTIALS then
    node.cost, node.reads = FEW_PARTIALS, FEW_PARTIALS
  elseif node.size >= FEWEST_SHORT_ROWS and length <= LONGEST_SHORT then
    length = symbols.fix(length)
    node.cost, node.reads = node.cost * length, node.reads * length
    node.method.is_unrolled = node.cost <= MOST_UNROLLED_COST
  else
    node.is_loop, node.method.direction = true, direction_of(node, axes, length, settings)
    local most, streams = chunk_size(node, node.method.direction, length, settings, is_of_partials)
    if length > most then
      table.insert(nodes, split(node, ceil_div(length, most), streams))
      return add_reduction(nodes, node, settings, true)
    end
  end
  table.insert(nodes, node)
end

--- Measures every node, and gives each reduction its method.
---@param graph lunacl.Graph
---@param settings lunacl.Settings
function reductions.choose_methods(graph, settings)
  local nodes = {}
  for _, node in ipairs(graph.nodes) do
    if node.kind == "reduction" then
      add_reduction(nodes, node, settings)
    else
      graphs.measure(node)
      table.insert(nodes, node)
    end
  end
  graph.nodes, graph.places = nodes, {}
  for place, node in ipairs(nodes) do
    graph.places[node] = place
  end
end

return reductions

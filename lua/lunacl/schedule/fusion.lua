--- Shares a graph's nodes among kernels. It needs no device, only its settings.
---
--- It goes from the results toward the leaves, so it knows every use of a node when it reaches it. The
--- node is then computed wherever it is used, if that repeats little work. Otherwise it is stored: by
--- the first kernel that uses it, or else by an earlier one of the same shape, or else by a new one.
--- Any choice gives the right values, since a kernel loads only what earlier kernels have stored.

local graphs = require "lunacl.schedule.graph"
local kernels = require "lunacl.schedule.kernel"
local reductions = require "lunacl.schedule.reductions"
local symbols = require "lunacl.schedule.symbols"

local fusion = {}

--- These keep a kernel within any device's registers and arguments, and bound its time to compile.
local MOST_OPERATIONS, MOST_BUFFERS = 256, 40

--- Computing this much again is about as fast as loading it.
local CHEAP_COST, CHEAP_READS = 6, 2

local MOST_EXPANSION_REPEATS = 8

--- A GPU's work-items each compute a value that is the same for all. That pays only in small kernels.
local LARGEST_KERNEL_FOR_UNIFORMS = 1 << 20
local MOST_UNIFORM_COST = 512

--- Only this many kernels are tried for a node, so that the time to schedule stays linear.
local MOST_CANDIDATES = 8

local IS_FREE = { scalar = true, index = true }

--- One way in which a kernel needs a node.
---@class lunacl.Use
---@field kernel lunacl.FusedKernel
---@field axes lunacl.AxisMap
---@field count? lunacl.Integer how many elements it needs; nil if the node simply moves with the kernel's axes
---@field copies integer how many times unrolled loops repeat the node's code

---@class lunacl.Fusion
---@field settings lunacl.Settings
---@field kernels lunacl.FusedKernel[] by rank
---@field uses table<lunacl.Node, table> a list of each node's uses, which is also a set of their keys and kernels
---@field names table<string, string> a short text for each way of moving
---@field name_count integer
---@field reductions table<lunacl.Node, lunacl.Node|false> see `reduction_under`
local Fusion = {}
Fusion.__index = Fusion

---@param axes lunacl.AxisMap
---@return integer[]
local function without_units(axes)
  local long = {}
  for _, axis in ipairs(axes) do
    if axis ~= 0 then long[#long + 1] = axis end
  end
  return long
end

---@param use lunacl.Use
---@return lunacl.Integer
local function count_of(use)
  return use.count or use.kernel:count(use.axes)
end

---@param node lunacl.Node
---@param use lunacl.Use
function Fusion:add_use(node, use)
  local uses = self.uses[node] or {}
  local key = use.kernel.rank .. ":" .. table.concat(use.axes, " ")
  self.uses[node] = uses
  if uses[key] then return end
  if not uses[use.kernel] and not IS_FREE[node.kind] then use.kernel.buffer_count = use.kernel.buffer_count + 1 end
  uses[key], uses[use.kernel], uses[#uses + 1] = true, true, use
end

---@param text string
---@return string
function Fusion:name_for(text)
  if not self.names[text] then
    self.name_count = self.name_count + 1
    self.names[text] = "m" .. self.name_count
  end
  return self.names[text]
end

--- Notes the use of one operand that follows from computing a node.
---@param node lunacl.Node
---@param place integer
---@param use lunacl.Use
function Fusion:use_operand(node, place, use)
  local operand, axes, is_plain = node.operands[place], {}, true
  local count, copies = count_of(use), use.copies
  -- A thin border adds little work, and storing the operand would cost more.
  if node.kind == "pad" and place == 1 and count >= node.size and node.size <= 2 * operand.size then
    count = count // node.size * operand.size
  end
  for axis, extent in ipairs(operand.shape) do
    local own = graphs.matching_axis(node, place, axis)
    if extent == 1 then
      axes[axis] = 0
    elseif node.kind == "reduction" and node.is_reduced[axis] then
      -- Unrolled reductions of one operand share its elements.
      axes[axis], count =
        self:name_for(node.method.is_unrolled and "unrolled " .. axis or tostring(node) .. axis), count * extent
      if node.method.is_unrolled then copies = copies * symbols.fix(extent) end
    else
      axes[axis] = own and use.axes[own] or self:name_for(("%p %d %s"):format(node, axis, table.concat(use.axes, " ")))
    end
    is_plain = is_plain and type(axes[axis]) == "number"
  end
  self:add_use(
    operand,
    { kernel = use.kernel, axes = axes, count = not is_plain and count or nil, copies = is_plain and 1 or copies }
  )
end

---@param node lunacl.Node
---@param use lunacl.Use
function Fusion:compute(node, use)
  local kernel = use.kernel
  kernel.computed[node] = true
  -- One call may give all of a pixel's channels.
  if node.kind == "call" and not use.count and #node.shape > 0 then
    kernel:loop_over(without_units { use.axes[#node.shape] })
  end
  if node.kind ~= "view" then kernel.operation_count = kernel.operation_count + use.copies end
  if kernel.loops[node] then
    return self:add_use(node.operands[1], { kernel = kernel, axes = kernel.loops[node], copies = 1 })
  end
  for place in ipairs(node.operands) do
    self:use_operand(node, place, use)
  end
end

---@param kernel lunacl.FusedKernel
---@return boolean
local function has_room(kernel)
  return kernel.operation_count < MOST_OPERATIONS and kernel.buffer_count < MOST_BUFFERS
end

---@param node lunacl.Node
---@return boolean
local function is_cheap(node)
  return node.cost <= CHEAP_COST and node.reads <= CHEAP_READS
end

--- Whether a kernel may compute a node that has one element.
---@param node lunacl.Node
---@param kernel lunacl.FusedKernel
---@return boolean
function Fusion:takes_uniform(node, kernel)
  if is_cheap(node) or #kernel:axes(false) == 0 and not (kernel.method and kernel.method.chunks) then return true end
  if kernel.plan or node.cost > MOST_UNIFORM_COST then return false end
  return self.settings.variant == "serial" or kernel:size() <= LARGEST_KERNEL_FOR_UNIFORMS
end

--- Whether to compute a node wherever it is used.
---@param node lunacl.Node
---@param uses lunacl.Use[]
---@return boolean
function Fusion:should_inline(node, uses)
  if node.kind == "view" then return true end
  if node.is_result or node.is_loop then return false end
  local is_shared = false
  for _, use in ipairs(uses) do
    if not has_room(use.kernel) or node.size == 1 and not self:takes_uniform(node, use.kernel) then return false end
    is_shared = is_shared or use.kernel ~= uses[1].kernel
  end
  if is_cheap(node) then return true end
  -- A scalar that a loop carries would otherwise be computed from its whole past in every kernel.
  if node.size == 1 then return not is_shared end
  -- The usual case needs no guard.
  if #uses == 1 and not uses[1].count and uses[1].kernel:can_store(uses[1].axes) then return true end
  local total = 0
  for _, use in ipairs(uses) do
    total = total + count_of(use)
  end
  return total <= node.size + node.size // 4
    or total <= MOST_EXPANSION_REPEATS * node.size and graphs.is_expansion(node)
end

--- The reduction that a node is elementwise work on, if there is one.
---@param node lunacl.Node
---@return lunacl.Node|false
function Fusion:reduction_under(node)
  if node.kind == "reduction" then return not node.method.chunks and node end
  if self.reductions[node] == nil then
    self.reductions[node] = false
    local own = table.concat(graphs.long_axes(node.shape), " ")
    for place, operand in ipairs(node.operands) do
      local axes = {}
      for position, axis in ipairs(graphs.long_axes(operand.shape)) do
        axes[position] = graphs.matching_axis(node, place, axis) or 0
      end
      if table.concat(axes, " ") == own then
        self.reductions[node] = self.reductions[node] or self:reduction_under(operand)
      end
    end
  end
  return self.reductions[node]
end

--- The use by the kernel that runs first. The second result is false unless the node is used there in
--- just one way, moving simply with the kernel's axes.
---@param uses lunacl.Use[]
---@return lunacl.Use?
---@return boolean
local function first_use(uses)
  local first, is_simple = nil, false
  for _, use in ipairs(uses) do
    if not first or use.kernel.rank >= first.kernel.rank then
      first, is_simple = use, not use.count and not (first and first.kernel == use.kernel)
    end
  end
  return first, is_simple
end

--- If a node is the result of a reduction along the rows of the kernel that uses it, this has the
--- kernel reduce those rows. It then reads each row only once.
---@param node lunacl.Node
---@param use lunacl.Use
function Fusion:try_rows(node, use)
  local reduction, kernel = self:reduction_under(node), use.kernel
  if not reduction or not has_room(kernel) then return end
  if node ~= reduction and (kernel.method or kernel:can_store(use.axes)) then return end
  local axes = kernel:take_rows(reduction, without_units(use.axes))
  if node == reduction then kernel.loops[node] = axes end
end

--- How a node would move in a kernel that does not use it, if the kernel can store it.
---@param node lunacl.Node
---@param kernel lunacl.FusedKernel
---@return lunacl.AxisMap?
local function fit_beside(node, kernel)
  if kernel.plan or not has_room(kernel) then return nil end
  if not node.is_loop then
    local axes = kernel:lay_over(node.shape, node.size == 1 and {} or kernel:other_axes {})
    if axes or not kernel.method or kernel.method.chunks then return axes end
    return kernel:lay_over(node.shape, kernel:axes(false))
  end
  local operand_axes, kept = kernel:lay_over(node.operands[1].shape, kernel:other_axes {}), {}
  if kernel.method then
    local rows = {}
    for axis, extent in ipairs(node.shape) do
      rows[axis] = node.is_reduced[axis] and 1 or extent
    end
    kept = kernel:lay_over(rows, kernel:axes(false))
  elseif operand_axes then
    for axis, own in ipairs(operand_axes) do
      kept[axis] = node.is_reduced[axis] and 0 or own
    end
  else
    return nil
  end
  kernel.loops[node] = kept and kernel:take_rows(node, without_units(kept))
  return kernel.loops[node] and kept
end

--- Finds a kernel to store a node, among those that run before the given rank, or else makes one.
---@param node lunacl.Node
---@param rank integer
---@return lunacl.Use
function Fusion:find_kernel(node, rank)
  for candidate = #self.kernels, math.max(rank + 1, #self.kernels - MOST_CANDIDATES + 1), -1 do
    local kernel = self.kernels[candidate]
    local axes = (node.size ~= 1 or node.is_loop or self:takes_uniform(node, kernel)) and fit_beside(node, kernel)
    if axes then return { kernel = kernel, axes = axes, copies = 1 } end
  end
  local kernel, axes = kernels.new(#self.kernels + 1, (node.is_loop and node.operands[1] or node).shape)
  self.kernels[kernel.rank] = kernel
  return { kernel = kernel, axes = node.is_loop and assert(fit_beside(node, kernel)) or axes, copies = 1 }
end

---@param node lunacl.Node
---@param use lunacl.Use
---@return boolean
function Fusion:can_store_in_user(node, use)
  local kernel = use.kernel
  if node.is_loop then return kernel.loops[node] ~= nil end
  if kernel.plan or not has_room(kernel) then return false end
  if node.size == 1 then return self:takes_uniform(node, kernel) end
  return kernel:can_store(use.axes)
end

---@param node lunacl.Node
function Fusion:place(node)
  local uses = self.uses[node] or {}
  local first, is_simple = first_use(uses)
  if first and is_simple then
    self:try_rows(node, first)
    if node.kind ~= "view" and not node.is_loop and not is_cheap(node) then
      first.kernel:loop_over(first.kernel:other_axes(first.axes))
    end
  end
  local is_only_use = #uses == 1 and not node.is_result and uses[1].kernel.loops[node]
  if first and (is_only_use or self:should_inline(node, uses)) then
    for _, use in ipairs(uses) do
      if not use.kernel.computed[node] then use.kernel.buffer_count = use.kernel.buffer_count - 1 end
      self:compute(node, use)
    end
    return
  end
  local home = first
  if not (first and is_simple and self:can_store_in_user(node, first)) then
    if first then first.kernel.loops[node] = nil end
    home = self:find_kernel(node, first and first.kernel.rank or 0)
    home.kernel.buffer_count = home.kernel.buffer_count + 1
  end
  ---@cast home -nil
  table.insert(home.kernel.stores, { node = node, axes = home.axes })
  self:compute(node, home)
end

--- Makes the last kernel that of a plan, and notes the uses of its inputs.
---@param plan lunacl.Node
---@param nodes lunacl.Node[]
function Fusion:start_plan(plan, nodes)
  local kernel, axes = kernels.new(1, plan.shape)
  kernel.plan, self.kernels[1] = plan, kernel
  for _, node in ipairs(nodes) do
    if node.kind == "input" then
      node.shape = plan.shape
      self:use_operand(node, 1, { kernel = kernel, axes = axes, copies = 1 })
    elseif node.kind:find "output" or node.kind == "whole_input" then
      kernel.buffer_count = kernel.buffer_count + 1
    end
  end
end

--- Gives the kernels in the order that they run. An output is written by the last.
---@param graph lunacl.Graph
---@param settings lunacl.Settings
---@return lunacl.FusedKernel[]
function fusion.kernels(graph, settings)
  reductions.choose_methods(graph, settings)
  local fields = { settings = settings, kernels = {}, uses = {}, reductions = {}, names = {}, name_count = 0 }
  local self, nodes = setmetatable(fields, Fusion), graph.nodes
  if nodes[1] and nodes[1].kind == "plan" then self:start_plan(nodes[1], nodes) end
  for place = #nodes, 1, -1 do
    local node = nodes[place]
    local has_work = #node.operands > 0 and not node.kind:find "input"
    if has_work or node.is_result then self:place(node) end
  end
  local in_order = {}
  for rank, kernel in ipairs(self.kernels) do
    in_order[#self.kernels + 1 - rank] = kernel
  end
  return in_order
end

return fusion

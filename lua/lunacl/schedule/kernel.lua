--- A kernel while it is being scheduled: one iteration space, and the nodes that it stores.
---
--- Its axes are numbered from 1. Some may be reduced, and then it makes passes over each row: one for
--- every reduction that needs the result of another, and a last one for what uses the row again.

local graphs = require "lunacl.schedule.graph"
local shapes = require "lunacl.base.shapes"
local symbols = require "lunacl.schedule.symbols"

--- For each axis of a node, the kernel's axis that it moves with. An axis of extent 1 has 0. One that
--- moves in any other way has a text, which is the same for two nodes only if they move alike.
---@alias lunacl.AxisMap (integer|string)[]

---@class lunacl.FusedKernel
---@field rank integer kernels of a greater rank run earlier
---@field extents lunacl.Integer[]
---@field is_reduced table<integer, true>
---@field method? lunacl.ReductionMethod that of its reductions, if it has reduced axes
---@field stores {node: lunacl.Node, axes: lunacl.AxisMap}[]
---@field loops table<lunacl.Node, lunacl.AxisMap> the reductions along its reduced axes, and how their operands move
---@field computed table<lunacl.Node, true> any other node that it uses is loaded
---@field operation_count integer
---@field buffer_count integer at most; a node that is not yet placed counts as one
---@field plan? lunacl.Node set if this is a plan's kernel, which can neither store nodes nor reduce
local Kernel = {}
Kernel.__index = Kernel

local kernels = {}

local LONGEST_INNER_LOOP = 4

--- Makes a kernel with an axis for each of a shape's that is longer than 1.
---@param rank integer
---@param shape lunacl.Integer[]
---@return lunacl.FusedKernel
---@return lunacl.AxisMap
function kernels.new(rank, shape)
  local extents, axes = {}, {}
  for axis, extent in ipairs(shape) do
    if extent ~= 1 then extents[#extents + 1] = extent end
    axes[axis] = extent == 1 and 0 or #extents
  end
  local fields = { rank = rank, extents = extents, is_reduced = {}, stores = {}, loops = {}, computed = {} }
  fields.operation_count, fields.buffer_count = 0, 0
  return setmetatable(fields, Kernel), axes
end

---@return lunacl.Integer
function Kernel:size()
  return shapes.size(self.extents)
end

--- The axes that are reduced, or those that are not.
---@param is_reduced boolean
---@return integer[]
function Kernel:axes(is_reduced)
  local axes = {}
  for axis in ipairs(self.extents) do
    if (self.is_reduced[axis] or false) == is_reduced then axes[#axes + 1] = axis end
  end
  return axes
end

--- The kernel's axes that are not in a list.
---@param axes lunacl.AxisMap
---@return integer[]
function Kernel:other_axes(axes)
  local is_listed, others = {}, {}
  for _, axis in ipairs(axes) do
    is_listed[axis] = true
  end
  for axis in ipairs(self.extents) do
    if not is_listed[axis] then others[#others + 1] = axis end
  end
  return others
end

--- How many times the kernel computes a node that moves with some of its axes.
---@param axes lunacl.AxisMap
---@return lunacl.Integer
function Kernel:count(axes)
  for _, axis in ipairs(axes) do
    if self.is_reduced[axis] then return self:size() end
  end
  return shapes.size(shapes.reduced(self.extents, self.is_reduced)) * (self.method and self.method.chunks or 1)
end

--- Whether some of a shape's axes have, in order, the extents of some of the kernel's.
---@param own integer[]
---@param shape lunacl.Integer[]
---@param axes integer[]
---@return boolean
function Kernel:matches(own, shape, axes)
  if #own ~= #axes then return false end
  for place, axis in ipairs(axes) do
    if not symbols.equal(self.extents[own[place]], shape[axis]) then return false end
  end
  return true
end

--- Lays a shape over some of the kernel's axes in order, if it has their extents.
---@param shape lunacl.Integer[]
---@param own integer[]
---@return lunacl.AxisMap?
function Kernel:lay_over(shape, own)
  if not self:matches(own, shape, graphs.long_axes(shape)) then return nil end
  local axes, count = {}, 0
  for axis, extent in ipairs(shape) do
    if extent ~= 1 then count = count + 1 end
    axes[axis] = extent == 1 and 0 or own[count]
  end
  return axes
end

--- Whether the kernel visits each element of a node that moves so exactly once, and so can store it.
---@param axes lunacl.AxisMap
---@return boolean
function Kernel:can_store(axes)
  local others = self:other_axes(axes)
  if #others == 0 then return true end
  return self.method ~= nil
    and not self.method.chunks
    and table.concat(others, " ") == table.concat(self:axes(true), " ")
end

--- Tries to have each work-item loop over some short axes, as it would over a row. What does not move
--- with them, such as a pixel's weights beside its channels, is then computed only once.
---@param axes integer[]
function Kernel:loop_over(axes)
  if self.plan or self.method or #axes == 0 or #axes == #self.extents then return end
  local length = 1
  for _, axis in ipairs(axes) do
    length = length * self.extents[axis]
  end
  if length > LONGEST_INNER_LOOP then return end
  self.method = { axes = axes, direction = "across" }
  for _, axis in ipairs(axes) do
    self.is_reduced[axis] = true
  end
end

---@param a lunacl.ReductionMethod
---@param b lunacl.ReductionMethod
---@return boolean
local function can_share_pass(a, b)
  return a.direction == b.direction and symbols.equal(a.chunks or 1, b.chunks or 1) and not a.chunks == not b.chunks
end

--- Tries to make a reduction's rows the kernel's rows. Its other axes then become reduced ones, or it
--- gains reduced axes if it has no others. Gives how the reduction's operand moves.
---@param reduction lunacl.Node
---@param kept integer[] the kernel's axes for those of the reduction that are longer than 1
---@return lunacl.AxisMap?
function Kernel:take_rows(reduction, kept)
  local method, shape, others = assert(reduction.method), reduction.operands[1].shape, self:other_axes(kept)
  if self.plan or #method.axes == 0 then return nil end
  if #others == 0 and not self.method and reduction.is_loop then
    for place, axis in ipairs(method.axes) do
      table.insert(self.extents, shape[axis])
      others[place] = #self.extents
    end
  end
  if not self:matches(others, shape, method.axes) then return nil end
  if self.method then
    local has_same_rows = table.concat(others, " ") == table.concat(self:axes(true), " ")
    if not (has_same_rows and can_share_pass(self.method, method)) then return nil end
  end
  self.method = self.method or method
  local axes, reduced_count, kept_count = {}, 0, 0
  for axis, extent in ipairs(shape) do
    if extent == 1 then
      axes[axis] = 0
    elseif reduction.is_reduced[axis] then
      reduced_count = reduced_count + 1
      axes[axis], self.is_reduced[others[reduced_count]] = others[reduced_count], true
    else
      kept_count = kept_count + 1
      axes[axis] = kept[kept_count]
    end
  end
  return axes
end

return kernels

--- Chooses how a scheduled kernel's work is divided among work-items, lanes and passes.
---
--- A row is one position of the axes that are not reduced. On a CPU a work-item takes a range of rows.
--- On a GPU it takes one, or a team of work-items shares one if the lanes run along it.
--- A pass goes once along a row.

local dtypes = require "lunacl.base.dtypes"
local space = require "lunacl.codegen.space"
local symbols = require "lunacl.schedule.symbols"
local terms = require "lunacl.codegen.terms"
local vectors = require "lunacl.codegen.vectors"

local arrangement = {}

--- The sizes of a team that is smaller than a work-group. kernels/warp/team.cl takes them with any width of warp.
local SMALL_TEAM, SMALLEST_TEAM = 32, 8

--- With this many rows, a small team for each fills a GPU.
local MANY_ROWS = 4096

--- A kernel with more terms than this is not unrolled, and has packs of at most 4, to spare registers.
local FEW_TERMS = 48

--- Gathering from an array of this many elements misses the cache, and is then faster without packs.
local LARGE_TABLE = 1 << 24

---@class lunacl.Arrangement
---@field kernel lunacl.FusedKernel
---@field settings lunacl.Settings
---@field lowering lunacl.Lowering
---@field lanes lunacl.Lanes
---@field has_many_terms boolean
---@field loads lunacl.Term[]
---@field rows lunacl.Digit[]
---@field row lunacl.Digit[] the digits within a row
---@field reduced_mask integer
---@field passes {reductions: lunacl.Term[], stores: lunacl.Store[]}[]
---@field row_stores lunacl.Store[]
---@field single_stores lunacl.Store[] those of one element that has nothing to do with the rows
---@field is_along boolean
---@field crossed? lunacl.Term the variable that the rows go through in bands
---@field team integer
---@field streams? integer that of the kernel's method
---@field steps? integer if set, every pass is unrolled into so many steps
local Arrangement = {}
Arrangement.__index = Arrangement

---@param is_reduced boolean
---@param accesses {form: lunacl.Form}[]
---@return lunacl.Term[]
function Arrangement:ordered(is_reduced, accesses)
  local variables = {}
  for place, axis in ipairs(self.kernel:axes(is_reduced)) do
    variables[place] = self.lowering.variables[axis]
  end
  space.sort(variables, accesses)
  return space.merge(variables, self.lowering.terms.forms)
end

--- Lanes are no use for a struct or a vector, and `merge` takes the addresses of its operands. On a
--- GPU, a call's loads coalesce best when each work-item takes one element.
---@return boolean
function Arrangement:allows_lanes()
  for _, term in ipairs(self.lowering.terms.list) do
    if term.kind == "call" then
      if self.settings.variant ~= "serial" then return false end
    elseif term.name == "merge" or not dtypes.facts(term.dtype).is_scalar then
      return false
    end
  end
  return true
end

---@param variables lunacl.Term[] those that the lanes may run along
---@param axis_count integer
---@return lunacl.Lanes
function Arrangement:choose_lanes(variables, axis_count)
  local variable, settings = variables[#variables], self.settings
  if not variable or not self:allows_lanes() then return { count = 1 } end
  if settings.variant == "serial" then
    if not settings.has_vectors then return { count = 1 } end
    variable = space.vector_variable(variables, vectors.LANES)
    return { count = vectors.LANES, variable = variable, are_vectors = true, has_tail = true }
  end
  local accesses = table.move(self.loads, 1, #self.loads, 1, {})
  table.move(self.lowering.stores, 1, #self.lowering.stores, #accesses + 1, accesses)
  local count = space.widest_pack(variable, accesses)
  for _, load in ipairs(self.loads) do
    if not terms.slope(load.form, variable) and load.buffer.node.size >= LARGE_TABLE then count = 1 end
  end
  if self.has_many_terms then count = math.min(count, 4) end
  -- With one axis, one kernel serves every length. Only a long reduction gains from having no tail.
  local has_tail = axis_count == 1 and not (self.lowering.chunk and symbols.equal(variable.extent % count, 0))
  while not has_tail and not symbols.equal(variable.extent % count, 0) do
    count = count // 2
  end
  return count == 1 and { count = 1 } or { count = count, variable = variable, has_tail = has_tail }
end

function Arrangement:choose_space()
  local lowering = self.lowering
  local kept = self:ordered(false, self.kernel.method and self.loads or lowering.stores)
  local reduced = self:ordered(true, self.loads)
  self.is_along = self.kernel.method ~= nil and self.kernel.method.direction == "along"
  local lanes = self:choose_lanes(self.is_along and reduced or kept, #kept + #reduced)
  self.lanes = lanes
  self.rows, self.row, self.reduced_mask = space.digits(kept, lanes), space.digits(reduced, lanes), 0
  for _, variable in ipairs(reduced) do
    self.reduced_mask = self.reduced_mask | variable.covers
  end
  local crossed = #reduced == 0
    and (lanes.variable or kept[#kept]) == kept[#kept]
    and space.crossed_variable(kept, self.loads)
  self.crossed = crossed or nil
  if crossed then space.add_bands(self.rows, crossed, self.settings.variant == "serial") end
  if lowering.chunk then
    self.streams = self.kernel.method.streams
    table.insert(self.rows, 1, { variable = lowering.chunk, extent = lowering.chunk.extent, scale = 1 })
  end
end

--- Puts each reduction, and each store that moves along a row, into the first pass that can compute it.
function Arrangement:choose_passes()
  self.passes, self.row_stores, self.single_stores = {}, {}, {}
  local function pass(number)
    for missing = #self.passes + 1, number do
      self.passes[missing] = { reductions = {}, stores = {} }
    end
    return self.passes[number]
  end
  for _, term in ipairs(self.lowering.terms.list) do
    if term.kind == "reduce" then table.insert(pass(term.level).reductions, term) end
  end
  for _, store in ipairs(self.lowering.stores) do
    if store.form.mask & self.reduced_mask ~= 0 then
      table.insert(pass(store.value.level + 1).stores, store)
    else
      table.insert((store.form.mask ~= 0 or #self.rows == 0) and self.row_stores or self.single_stores, store)
    end
  end
end

--- Chooses how many of a GPU's work-items share a row.
function Arrangement:choose_team()
  self.team = 1
  if self.settings.variant == "serial" or not self.is_along then return end
  local group, most_steps, packs = self.settings.group, self.settings.most_steps, space.size(self.row)
  if self.lowering.chunk then
    self.team = group
    return
  end
  local is_small_enough = packs <= SMALL_TEAM * most_steps or #self.passes == 1 and space.size(self.rows) >= MANY_ROWS
  local is_short = #self.rows > 0 and packs <= SMALLEST_TEAM * most_steps // 2
  self.team = math.min(is_short and SMALLEST_TEAM or #self.rows > 0 and is_small_enough and SMALL_TEAM or group, group)
  if #self.passes == 1 or #self.rows == 0 or packs > self.team * most_steps then return end
  self.steps = 1
  while packs > self.team * self.steps do
    self.steps = self.steps * 2
  end
end

---@param kernel lunacl.FusedKernel
---@param lowering lunacl.Lowering with the kernel's stores added
---@param settings lunacl.Settings
---@return lunacl.Arrangement
function arrangement.choose(kernel, lowering, settings)
  local self = setmetatable({ kernel = kernel, settings = settings, lowering = lowering }, Arrangement)
  self.loads, self.has_many_terms = lowering.terms:of_kind "load", #lowering.terms.list > FEW_TERMS
  self:choose_space()
  self:choose_passes()
  self:choose_team()
  return self
end

return arrangement

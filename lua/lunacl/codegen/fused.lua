--- Writes the OpenCL C of a scheduled kernel, and says how many work-groups it needs.
---
--- A row is one position of the axes that are not reduced. On a CPU a work-item takes a range of rows.
--- On a GPU it takes one, or a team of work-items shares one if the lanes run along it.

local dtypes = require "lunacl.base.dtypes"
local emit = require "lunacl.codegen.emit"
local loops = require "lunacl.codegen.loops"
local lower = require "lunacl.codegen.lower"
local operations = require "lunacl.codegen.operations"
local parameters = require "lunacl.codegen.parameters"
local shapes = require "lunacl.base.shapes"
local space = require "lunacl.codegen.space"
local symbols = require "lunacl.schedule.symbols"
local terms = require "lunacl.codegen.terms"
local vectors = require "lunacl.codegen.vectors"
local writers = require "lunacl.codegen.writer"

local ceil_div = shapes.pieces
local fused = {}

local WARP, SMALLEST_TEAM = 32, 8

--- A team keeps a row in registers between passes if each work-item has at most this many packs of it.
local MOST_STEPS = 8

--- With this many rows, a warp for each fills a GPU.
local MANY_ROWS = 4096

local MOST_EARLY_LOADS = 16

--- A kernel with more terms than this is not unrolled, and has packs of at most 4, to spare registers.
local FEW_TERMS = 48

--- The work of each kind of term, in units of about one instruction for each lane.
local COSTS = { load = 2, apply = 1, convert = 1, call = 64, loop = 16 }
local CALL_COST = 8

---@class lunacl.Generation
---@field kernel lunacl.FusedKernel
---@field settings lunacl.Settings
---@field lowering lunacl.Lowering
---@field writer lunacl.Writer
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
---@field steps? integer if set, every pass is unrolled into so many steps
---@field top lunacl.Scope
local Generation = {}
Generation.__index = Generation

---@param x lunacl.Integer
---@return string
function Generation:integer(x)
  return self.writer.parameters:integer(x)
end

---@param is_reduced boolean
---@param accesses {form: lunacl.Form}[]
---@return lunacl.Term[]
function Generation:arrange(is_reduced, accesses)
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
function Generation:allows_lanes()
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
function Generation:choose_lanes(variables, axis_count)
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
  if #self.lowering.terms.list > FEW_TERMS then count = math.min(count, 4) end
  -- With one axis, one kernel serves every length. Only a long reduction gains from having no tail.
  local has_tail = axis_count == 1 and not (self.lowering.chunk and symbols.equal(variable.extent % count, 0))
  while not has_tail and not symbols.equal(variable.extent % count, 0) do
    count = count // 2
  end
  return count == 1 and { count = 1 } or { count = count, variable = variable, has_tail = has_tail }
end

function Generation:choose_space()
  local lowering = self.lowering
  local kept = self:arrange(false, self.kernel.method and self.loads or lowering.stores)
  local reduced = self:arrange(true, self.loads)
  self.is_along = self.kernel.method ~= nil and self.kernel.method.direction == "along"
  local lanes = self:choose_lanes(self.is_along and reduced or kept, #kept + #reduced)
  self.writer = writers.new(lanes, lowering.parameters)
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
    table.insert(self.rows, 1, { variable = lowering.chunk, extent = lowering.chunk.extent, scale = 1 })
  end
end

--- Puts each reduction, and each store that moves along a row, into the first pass that can compute it.
function Generation:choose_passes()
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
function Generation:choose_team()
  self.team = 1
  if self.settings.variant == "serial" or not self.is_along then return end
  local group, packs = self.settings.group, space.size(self.row)
  if self.lowering.chunk then
    self.team = group
    return
  end
  local is_warp_enough = packs <= WARP * MOST_STEPS or #self.passes == 1 and space.size(self.rows) >= MANY_ROWS
  local is_short = #self.rows > 0 and packs <= SMALLEST_TEAM * MOST_STEPS // 2
  self.team = math.min(is_short and SMALLEST_TEAM or #self.rows > 0 and is_warp_enough and WARP or group, group)
  if #self.passes == 1 or #self.rows == 0 or packs > self.team * MOST_STEPS then return end
  self.steps = 1
  while packs > self.team * self.steps do
    self.steps = self.steps * 2
  end
end

--- Writes what a pass does for one vector of a row.
---@param scope lunacl.Scope
---@param pass {reductions: lunacl.Term[], stores: lunacl.Store[]}
---@param totals lunacl.Value[] one for each reduction
function Generation:write_element(scope, pass, totals)
  local writer, lanes, roots = self.writer, self.writer.lanes, {}
  for _, reduction in ipairs(pass.reductions) do
    roots[#roots + 1] = reduction.operands[1]
  end
  for _, store in ipairs(pass.stores) do
    roots[#roots + 1] = store.value
  end
  if self.settings.variant ~= "serial" then emit.loads(writer, scope, roots, MOST_EARLY_LOADS) end
  local counts = #pass.reductions > 0 and self.is_along and lanes.has_tail and writer:lanes_between(scope, "0", "count")
    or self.steps and { text = "is_in_row", dtype = "bool" }
  for place, reduction in ipairs(pass.reductions) do
    local value = emit.term(writer, scope, reduction.operands[1])
    if counts then
      value =
        writer:apply(scope, "where", value.dtype, { counts, value, emit.term(writer, scope, reduction.operands[2]) })
    end
    writer:accumulate(scope, reduction.name, totals[place], value)
  end
  for _, store in ipairs(pass.stores) do
    emit.store(writer, scope, store, self.steps and "is_row && is_in_row" or self.team > 1 and "is_row" or nil)
  end
end

--- Declares a variable for each reduction of a pass, which starts neutral.
---@param scope lunacl.Scope
---@param pass {reductions: lunacl.Term[]}
---@return lunacl.Value[]
function Generation:declare_totals(scope, pass)
  local totals = {}
  for place, reduction in ipairs(pass.reductions) do
    local neutral = emit.term(self.writer, scope, reduction.operands[2])
    totals[place] = self.writer:variable(scope, self.writer.lanes.count > 1, neutral)
  end
  return totals
end

---@param scope lunacl.Scope
---@param pass {reductions: lunacl.Term[]}
---@param totals lunacl.Value[]
---@param parts lunacl.Value[]
function Generation:accumulate(scope, pass, totals, parts)
  for place, reduction in ipairs(pass.reductions) do
    self.writer:accumulate(scope, reduction.name, totals[place], parts[place])
  end
end

--- Sums in blocks, and those in blocks again, so that rounding errors do not grow with the row's length.
---@param scope lunacl.Scope
---@param pass {reductions: lunacl.Term[], stores: lunacl.Store[]}
---@param range table as `loops.in_runs` takes it
---@param totals lunacl.Value[]
function Generation:write_blocks(scope, pass, range, totals)
  local of_runs, runs = self:declare_totals(scope, pass), range.name .. "_runs"
  scope:line("int %s = 0;", runs)
  range.longest_run = self.settings.block
  loops.in_runs(self.writer, scope, self.row, range, function(run, element)
    local of_run = self:declare_totals(run, pass)
    self:write_element(element, pass, of_run)
    return function()
      local full = writers.scope(0, run)
      self:accumulate(run, pass, of_runs, of_run)
      self:accumulate(full, pass, totals, of_runs)
      for place, reduction in ipairs(pass.reductions) do
        self.writer:assign(full, of_runs[place], emit.term(self.writer, full, reduction.operands[2]))
      end
      full:close(("if (++%s %% %d == 0)"):format(runs, self.settings.block))
    end
  end)
  self:accumulate(scope, pass, totals, of_runs)
end

---@param scope lunacl.Scope
---@param number integer
---@param totals lunacl.Value[]
function Generation:write_serial_pass(scope, number, totals)
  local pass, writer, rounds = self.passes[number], self.writer, false
  local range = { name = "pass" .. number, first = "start", last = "end" }
  for _, reduction in ipairs(pass.reductions) do
    rounds = rounds or terms.rounds(reduction)
  end
  if rounds then
    self:write_blocks(scope, pass, range, totals)
  else
    loops.in_runs(writer, scope, self.row, range, function(_, element)
      self:write_element(element, pass, totals)
    end)
  end
  -- What this pass has stored is still in cache, so later ones load it.
  for _, store in ipairs(pass.stores) do
    if
      store.value.kind == "apply"
      and store.value.mask & self.reduced_mask ~= 0
      and store.form.mask & ~store.value.mask == 0
    then
      writer.reloads[store.value] = self.lowering:load(store.buffer, store.form)
    end
  end
end

--- Unrolled passes have the same loads and terms, which the compiler then keeps in registers.
---@param scope lunacl.Scope
---@param number integer
---@param totals lunacl.Value[]
function Generation:write_parallel_pass(scope, number, totals)
  local element, head = writers.scope(0, scope), "for (Index p = start + member; p < end; p += TEAM)"
  if self.steps then
    head = ("FOR_UNROLLED (int step = 0; step < %d; step++)"):format(self.steps)
    element:line "const bool is_in_row = member + step * TEAM < end;"
    element:line "const Index p = LESSER(member + step * TEAM, end - 1);"
  elseif #self.lowering.terms.list <= FEW_TERMS then
    head = '_Pragma("unroll 4") ' .. head
  end
  loops.at_position(self.writer, element, self.row, "p", "p")
  self:write_element(element, self.passes[number], totals)
  element:close(head)
end

--- Combines the totals of a row's lanes and of its team.
---@param scope lunacl.Scope
---@param reduction lunacl.Term
---@param total lunacl.Value
---@return lunacl.Value
function Generation:finish_reduction(scope, reduction, total)
  if not self.is_along then return total end
  total = self.writer:reduce_lanes(scope, reduction.name, total)
  if self.team == 1 then return total end
  total = self.writer:variable(scope, false, total)
  local ctype, shared = operations.ctype(total.dtype), "shared_" .. total.text
  local combined, needed = operations.apply(reduction.name, total.dtype, { "a", "b" })
  self.writer:need(needed)
  self.writer:need '#include "common/team.cl"'
  self.top:line("local %s %s[SHARED_ITEMS];", ctype, shared)
  scope:line("REDUCE_TEAM(%s, %s, %s, %s)", ctype, total.text, shared, combined)
  return total
end

---@param scope lunacl.Scope
function Generation:write_row(scope)
  local chunk, size, is_serial = self.lowering.chunk, space.size(self.row), self.settings.variant == "serial"
  scope.mask = scope.mask | lower.ROW_MASK
  if chunk then
    -- Whole teams' worth keeps a GPU's accesses aligned.
    local length = self:integer(ceil_div(size, chunk.extent * self.team) * self.team)
    scope:line(
      "const Index start = %s * %s, end = LESSER(start + %s, %s);",
      chunk.name,
      length,
      length,
      self:integer(size)
    )
  elseif #self.passes > 0 then
    scope:line("const Index start = 0, end = %s;", self:integer(size))
  end
  for number, pass in ipairs(self.passes) do
    local totals = self:declare_totals(scope, pass)
    if is_serial then
      self:write_serial_pass(scope, number, totals)
    else
      self:write_parallel_pass(scope, number, totals)
    end
    for place, reduction in ipairs(pass.reductions) do
      scope.values[reduction] = self:finish_reduction(scope, reduction, totals[place])
    end
  end
  local roots = {}
  for place, store in ipairs(is_serial and {} or self.row_stores) do
    roots[place] = store.value
  end
  emit.loads(self.writer, scope, roots, MOST_EARLY_LOADS)
  for _, store in ipairs(self.row_stores) do
    emit.store(self.writer, scope, store, self.team > 1 and "is_row && member == 0" or nil)
  end
end

--- A small kernel gets few work-groups, since waking a thread takes longer than its share of the work.
---@return lunacl.Integer groups
function Generation:write_serial()
  local rows, settings, cost = space.size(self.rows), self.settings, COSTS.load * #self.lowering.stores
  if #self.rows == 0 then
    local scope = writers.scope(0, self.top)
    self:write_row(scope)
    scope:close ""
    return 1
  end
  for _, term in ipairs(self.lowering.terms.list) do
    local is_call = term.kind == "apply" and operations.is_call(term.name, term.working)
    if term.mask ~= 0 then cost = cost + (is_call and CALL_COST or COSTS[term.kind] or 0) end
  end
  local most = settings.groups_per_unit and symbols.min(rows, settings.groups_per_unit * settings.compute_units) or rows
  local share = ceil_div(rows, symbols.clamp(self.kernel:size() * cost // settings.task_size, 1, most))
  self.top:line("const Index first = get_group_id(0) * %s;", self:integer(share))
  self.top:line("const Index last = LESSER(first + %s, %s);", self:integer(share), self:integer(rows))
  loops.in_runs(
    self.writer,
    self.top,
    self.rows,
    { name = "row", first = "first", last = "last" },
    function(run, element)
      if self.crossed and self.writer.lanes.are_vectors then
        local first = loops.sum_of_digits(self.rows, "row", self.crossed)
        self.writer.band = { variable = self.crossed, scope = run, first = first, length = "row_length" }
      end
      self:write_row(element)
    end
  )
  return ceil_div(rows, share)
end

--- A team that is past the last row repeats that row, since all must reach each barrier.
---@return lunacl.Integer groups
function Generation:write_parallel()
  local rows, scope = space.size(self.rows), writers.scope(0, self.top)
  scope:line "const Index task = get_global_id(0) / TEAM, member = get_local_id(0) %% TEAM;"
  scope:line("const bool is_row = task < %s;", self:integer(rows))
  if self.team == 1 then scope:line "if (!is_row) return;" end
  loops.at_position(
    self.writer,
    scope,
    self.rows,
    "row",
    self.team == 1 and "task" or ("is_row ? task : %s - 1"):format(self:integer(rows))
  )
  self:write_row(scope)
  scope:close ""
  return ceil_div(rows * self.team, self.settings.group)
end

local SOURCE = [[
#define TEAM %d
typedef %s Index;
%s#include "common/indices.cl"
#include "common/arithmetic.cl"
%s
KERNEL lunacl_fused(PLAN_PARAMETERS) {
  const Args all_args = ARGS, *args = &all_args;
%s
}
]]

---@class lunacl.GeneratedCode
---@field source string it still has its `#include` lines, and needs the prelude
---@field dtypes string[]
---@field buffers lunacl.Buffering[]
---@field step table the fields of a step, other than its kernel and buffers

---@param kernel lunacl.FusedKernel
---@param tape lunacl.Tape
---@param settings lunacl.Settings
---@return lunacl.GeneratedCode
function fused.generate(kernel, tape, settings)
  local lowering = lower.start(kernel, parameters.new())
  for place = #kernel.stores, 1, -1 do
    lowering:add_store(kernel.stores[place].node, kernel.stores[place].axes)
  end
  local self =
    setmetatable({ kernel = kernel, settings = settings, lowering = lowering, top = writers.scope(0) }, Generation)
  self.loads = lowering.terms:of_kind "load"
  self:choose_space()
  self:choose_passes()
  self:choose_team()
  if self.writer.lanes.are_vectors then self.writer:need '#include "common/vectors.cl"' end
  for _, store in ipairs(self.single_stores) do
    emit.store(self.writer, self.top, store, "get_global_id(0) == 0")
  end
  local groups = settings.variant == "serial" and self:write_serial() or self:write_parallel()
  -- A CPU addresses with 64 bits anyway.
  local is_wide = settings.variant == "serial" or lowering:is_wide()
  local declarations, step = lowering.parameters:declare(tape, settings.max_parameter_size)
  step.groups, step.elements = symbols.number(tape, groups), symbols.number(tape, kernel:size())
  local functions = table.concat(self.writer.functions, "\n")
  return {
    source = SOURCE:format(self.team, is_wide and "long" or "int", declarations, functions, self.top:text()),
    dtypes = lowering:dtypes(),
    buffers = lowering.parameters.buffers,
    step = step,
  }
end

return fused

--- Writes the OpenCL C of a scheduled kernel, and says how many work-groups it needs.
--- codegen/arrangement.lua says what rows, teams and passes are.

local access = require "lunacl.codegen.access"
local arrangement = require "lunacl.codegen.arrangement"
local dtypes = require "lunacl.base.dtypes"
local emit = require "lunacl.codegen.emit"
local loops = require "lunacl.codegen.loops"
local lower = require "lunacl.codegen.lower"
local operations = require "lunacl.codegen.operations"
local parameters = require "lunacl.codegen.parameters"
local row_cache = require "lunacl.codegen.row_cache"
local shapes = require "lunacl.base.shapes"
local space = require "lunacl.codegen.space"
local symbols = require "lunacl.schedule.symbols"
local terms = require "lunacl.codegen.terms"
local writers = require "lunacl.codegen.writer"

local ceil_div = shapes.pieces
local fused = {}

local MOST_EARLY_LOADS = 16

--- The work of each kind of term, in units of about one instruction for each lane.
local COSTS = { load = 2, apply = 1, convert = 1, call = 64, loop = 16 }
local CALL_COST = 8

---@class lunacl.Generation: lunacl.Arrangement
---@field writer lunacl.Writer
---@field top lunacl.Scope
---@field row_cache lunacl.RowCache
---@field shared_bytes integer
local Generation = {}
Generation.__index = Generation

---@param x lunacl.Integer
---@return string
function Generation:integer(x)
  return self.writer.parameters:integer(x)
end

--- Replaces the values that a pass reduces with ones that are neutral past the end of the row.
---@param scope lunacl.Scope
---@param pass {reductions: lunacl.Term[]}
---@param values lunacl.Value[]
function Generation:clear_past_end(scope, pass, values)
  local writer, lanes = self.writer, self.writer.lanes
  local has_tail = self.is_along and lanes.has_tail
  if #values == 0 or not (has_tail or self.steps) then return end
  -- On a CPU a branch keeps the selection out of whole vectors.
  local tail = lanes.are_vectors and writers.scope(0, scope) or scope
  local counts = has_tail and writer:lanes_between(tail, "0", "count") or { text = "is_in_row", dtype = "bool" }
  for place, reduction in ipairs(pass.reductions) do
    local value, neutral = values[place], emit.term(writer, scope, reduction.operands[2])
    if not lanes.are_vectors then
      neutral = { text = operations.neutral(neutral.text, value.dtype), dtype = neutral.dtype }
    end
    values[place] = writer:apply(tail, "where", value.dtype, { counts, value, neutral })
    if lanes.are_vectors then
      local variable = writer:variable(scope, true, value)
      writer:assign(tail, variable, values[place])
      values[place] = variable
    end
  end
  if lanes.are_vectors then tail:close(("if (!LIKELY(count == %d))"):format(lanes.count)) end
end

--- Writes what a pass does for one vector of a row.
---@param scope lunacl.Scope
---@param pass {reductions: lunacl.Term[], stores: lunacl.Store[]}
---@param totals lunacl.Value[] one for each reduction
function Generation:write_element(scope, pass, totals)
  local writer, roots = self.writer, {}
  self.row_cache:exchange(scope, pass)
  for _, reduction in ipairs(pass.reductions) do
    roots[#roots + 1] = reduction.operands[1]
  end
  for _, store in ipairs(pass.stores) do
    roots[#roots + 1] = store.value
  end
  if self.settings.variant ~= "serial" then emit.loads(writer, scope, roots, MOST_EARLY_LOADS) end
  local values = {}
  for place, reduction in ipairs(pass.reductions) do
    values[place] = emit.term(writer, scope, reduction.operands[1])
  end
  self:clear_past_end(scope, pass, values)
  self:accumulate(scope, pass, totals, values)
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
  local block, runs = self.settings.block, range.name .. "_runs"
  -- Lanes that share a row do the work of one level of blocks.
  local levels = { self:declare_totals(scope, pass) }
  if not (self.is_along and self.writer.lanes.are_vectors) then levels[2] = self:declare_totals(scope, pass) end
  levels[#levels + 1] = totals
  scope:line("int %s = 0;", runs)
  range.longest_run = block
  loops.in_runs(self.writer, scope, self.row, range, function(run, element)
    local of_run = self:declare_totals(run, pass)
    self:write_element(element, pass, of_run)
    return function()
      self:accumulate(run, pass, levels[1], of_run)
      run:line("%s++;", runs)
      for level = 1, #levels - 1 do
        local full = writers.scope(0, run)
        self:accumulate(full, pass, levels[level + 1], levels[level])
        for place, reduction in ipairs(pass.reductions) do
          self.writer:assign(full, levels[level][place], emit.term(self.writer, full, reduction.operands[2]))
        end
        full:close(("if (%s %% %d == 0)"):format(runs, block ^ level))
      end
    end
  end)
  for level = 1, #levels - 1 do
    self:accumulate(scope, pass, levels[level + 1], levels[level])
  end
end

---@param scope lunacl.Scope
---@param number integer
---@param totals lunacl.Value[]
function Generation:write_serial_pass(scope, number, totals)
  local pass, writer, rounds = self.passes[number], self.writer, false
  local range = { name = "pass" .. number, first = "start", last = "end" }
  self.row_cache:start_pass(scope)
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
  elseif not self.has_many_terms then
    head = ('_Pragma("unroll %d") %s'):format(self.settings.unrolled_steps, head)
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
  self.top:line("local %s %s[SHARED_ITEMS];", ctype, shared)
  self.shared_bytes = self.shared_bytes + ceil_div(dtypes.facts(total.dtype).size * 5, 4)
  scope:line("REDUCE_TEAM(%s, %s, %s, %s)", ctype, total.text, shared, combined)
  return total
end

--- Combines the total of a chunk's present streams with what its earlier ones have stored.
---@param scope lunacl.Scope
---@param reduction lunacl.Term
---@param total lunacl.Value
function Generation:add_stored_total(scope, reduction, total)
  local later = writers.scope(0, scope)
  for _, store in ipairs(self.row_stores) do
    if store.value == reduction then
      local load = { buffer = store.buffer, form = store.form, dtype = reduction.dtype, mask = store.form.mask }
      local stored = access.load(self.writer, later, load --[[@as any]], emit.address(self.writer, scope, store.form))
      self.writer:accumulate(later, reduction.name, total, stored)
      break
    end
  end
  later:close "if (streamed > 0)"
end

---@param scope lunacl.Scope
function Generation:write_row(scope)
  local chunk, size, is_serial = self.lowering.chunk, space.size(self.row), self.settings.variant == "serial"
  scope.mask = scope.mask | lower.ROW_MASK
  if chunk then
    -- Whole teams' worth keeps a GPU's accesses aligned.
    local length = self:integer(ceil_div(size, chunk.extent * self.team) * self.team)
    local start = ("%s * %s"):format(chunk.name, length)
    local finish = ("LESSER(%s + %s, %s)"):format(start, length, self:integer(size))
    if self.streams then
      start, finish = start .. " + streamed", ("LESSER(start + %d, %s)"):format(self.streams, finish)
    end
    scope:line("const Index start = %s, end = %s;", start, finish)
  elseif #self.passes > 0 then
    scope:line("const Index start = 0, end = %s;", self:integer(size))
  end
  self.row_cache = row_cache.new(self, self.writer, scope)
  for number, pass in ipairs(self.passes) do
    local totals = self:declare_totals(scope, pass)
    if is_serial then
      self:write_serial_pass(scope, number, totals)
    else
      self:write_parallel_pass(scope, number, totals)
    end
    for place, reduction in ipairs(pass.reductions) do
      if self.streams then self:add_stored_total(scope, reduction, totals[place]) end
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
  local scope = self.streams and writers.scope(0, self.top) or self.top
  loops.in_runs(self.writer, scope, self.rows, { name = "row", first = "first", last = "last" }, function(run, element)
    if self.crossed and self.writer.lanes.are_vectors then
      local first = loops.sum_of_digits(self.rows, "row", self.crossed)
      self.writer.band = { variable = self.crossed, scope = run, first = first, length = "row_length" }
    end
    self:write_row(element)
  end)
  if self.streams then
    local length = self:integer(ceil_div(space.size(self.row), self.lowering.chunk.extent))
    scope:close(("for (Index streamed = 0; streamed < %s; streamed += %d)"):format(length, self.streams))
  end
  return ceil_div(rows, share)
end

--- A team that is past the last row repeats that row, since all must reach each barrier.
---@return lunacl.Integer groups
function Generation:write_parallel()
  local rows, scope = space.size(self.rows), writers.scope(0, self.top)
  if self.team == 1 then
    scope:line "const Index task = get_global_id(0), member = 0;"
  else
    scope:line "const Index task = (get_group_id(0) * GROUP + (uint)LOCAL_ID) / TEAM, member = (uint)LOCAL_ID %% TEAM;"
  end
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
---@field shared_bytes integer the most local memory that a work-item needs; 0 if it is in no team
---@field best_group? integer a smaller work-group that would suit it better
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
  local self = setmetatable(arrangement.choose(kernel, lowering, settings), Generation) --[[@as lunacl.Generation]]
  self.writer, self.top, self.shared_bytes = writers.new(self.lanes, lowering.parameters), writers.scope(0), 0
  if self.writer.lanes.are_vectors then self.writer:need '#include "common/vectors.cl"' end
  if self.team > 1 then self.writer:need '#include "warp/team.cl"' end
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
    shared_bytes = self.shared_bytes,
    best_group = self.steps and self.team <= (settings.row_group or 0) and settings.row_group or nil,
  }
end

return fused

--- Keeps a row of costly values between a CPU's passes, so that softmax takes each exponential only once.

local emit = require "lunacl.codegen.emit"
local operations = require "lunacl.codegen.operations"
local space = require "lunacl.codegen.space"
local vectors = require "lunacl.codegen.vectors"

--- These keep the rows within a core's cache.
local MOST_VECTORS, MOST_TERMS = 1024, 2

---@class lunacl.RowCache
---@field writer lunacl.Writer
---@field kept {term: lunacl.Term, pass: table, name: string, is_filled: boolean?}[] each with the pass that computes it
local RowCache = {}
RowCache.__index = RowCache

local row_cache = {}

--- Calls `visit` on the terms that a pass needs, users first. Where it gives true, the operands are left out.
---@param pass {reductions: lunacl.Term[], stores: lunacl.Store[]}
---@param visit fun(term: lunacl.Term): boolean?
local function walk(pass, visit)
  local is_seen = {}
  local function step(term)
    if is_seen[term] or term.kind == "reduce" then return end
    is_seen[term] = true
    if visit(term) or term.kind == "loop" then return end
    for _, operand in ipairs(term.operands) do
      step(operand)
    end
  end
  for _, reduction in ipairs(pass.reductions) do
    step(reduction.operands[1])
  end
  for _, store in ipairs(pass.stores) do
    step(store.value)
  end
end

--- Chooses the terms to keep, and declares their rows.
---@param arranged lunacl.Arrangement
---@param writer lunacl.Writer
---@param scope lunacl.Scope
---@return lunacl.RowCache
function row_cache.new(arranged, writer, scope)
  local kept, computed_in, is_kept = {}, {}, {}
  local function is_worth_keeping(term)
    local is_costly = term.kind == "apply" and operations.is_call(term.name, term.working)
    local moves = term.mask & arranged.row[#arranged.row].variable.mask ~= 0
    return is_costly and moves and writer:has_lanes(term) and vectors.holds(term.dtype)
  end
  for _, pass in ipairs(writer.lanes.are_vectors and #arranged.passes > 1 and arranged.passes or {}) do
    walk(pass, function(term)
      if is_kept[term] or not is_worth_keeping(term) then return is_kept[term] end
      computed_in[term] = computed_in[term] or pass
      if computed_in[term] == pass or #kept == MOST_TERMS or space.size(arranged.row) > MOST_VECTORS then return end
      is_kept[term], kept[#kept + 1] = true, { term = term, pass = computed_in[term], name = "kept" .. term.id }
      scope:line("%s %s[%d];", vectors.ctype(term.dtype), kept[#kept].name, MOST_VECTORS)
      return true
    end)
  end
  if #kept > 0 then scope:line "int kept_place;" end
  return setmetatable({ writer = writer, kept = kept }, RowCache)
end

---@param scope lunacl.Scope
function RowCache:start_pass(scope)
  if #self.kept > 0 then scope:line "kept_place = 0;" end
end

--- Call first for each vector of a pass. It loads the terms that are kept by now, and computes the others.
---@param scope lunacl.Scope
---@param pass table
function RowCache:exchange(scope, pass)
  for _, each in ipairs(self.kept) do
    if each.is_filled then
      scope.values[each.term] = self.writer:declare(scope, each.term.dtype, true, each.name .. "[kept_place]")
    end
  end
  for _, each in ipairs(self.kept) do
    if each.pass == pass then
      scope:line("%s[kept_place] = %s;", each.name, emit.term(self.writer, scope, each.term).text)
      each.is_filled = true
    end
  end
  if #self.kept > 0 then scope:line "kept_place++;" end
end

return row_cache

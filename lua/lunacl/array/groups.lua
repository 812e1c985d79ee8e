--- Work on the runs of equal keys that sorting makes.

local core = require "lunacl.core"
local create = require "lunacl.array.create"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local gather = require "lunacl.array.gather"
local memoize = require "lunacl.base.memoize"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local reductions = require "lunacl.primitives.reductions"
local scan = require("lunacl.generators.scan").scan
local search = require "lunacl.array.search"
local selection = require "lunacl.array.select"
local sort = require "lunacl.array.sort"
local views = require "lunacl.array.views"

local groups = {}

--- NaNs make one group.
local mark_edges = elementwise {
  name = "find groups",
  inputs = "T *keys",
  outputs = "bool is_edge",
  body = "is_edge = i == 0 || i == n - 1 || (keys[i] != keys[i - 1] && keys[i - 1] == keys[i - 1]);",
}

--- True where a run starts, and once more after the last.
---@param sorted lunacl.Array
---@return lunacl.Array
local function edges_of(sorted)
  return (mark_edges(sorted, { shape = #sorted + 1 }))
end

---@param a lunacl.Array
---@return lunacl.Array
local function all_but_last(a)
  return a[{ { 1, -2 } }]
end

--- Each run's key, and the positions from 0 of their edges.
---@param sorted lunacl.Array
---@param edges lunacl.Array
---@return lunacl.Array keys
---@return lunacl.Array starts
local function runs_of(sorted, edges)
  local starts = selection.nonzero(edges, { origin = 0 })
  return gather.along(sorted, all_but_last(starts), 1), starts
end

--- The distinct values in order, and how often each comes.
---@param a lunacl.Array
---@return lunacl.Array values
---@return lunacl.Array counts
function groups.unique(a)
  local sorted <close> = sort.sort(views.flatten(operands.check_real("unique", a)))
  local values, starts = runs_of(sorted, edges_of(sorted))
  return values, core.cast(starts[{ { 2, -1 } }] - all_but_last(starts), "int64"):eval()
end

--- Group k has key `keys[k]`, and the values from `starts[k]` to `starts[k + 1] - 1`.
---@param keys lunacl.Array
---@param values lunacl.Array
---@param given? {count: integer?, origin: integer?} `count` gives a group to each of the keys 1 to count
---@return lunacl.Array keys
---@return lunacl.Array starts
---@return lunacl.Array values
function groups.group_by(keys, values, given)
  local opts = options.read("group_by", given, { count = "count", origin = "origin" })
  local origin = opts.origin or 1
  options.check("group_by", "the values", values, "array")
  local sorted, moved = sort.sort_by_key(operands.check_real("group_by", keys), values)
  if not opts.count then
    local distinct, starts = runs_of(sorted, edges_of(sorted))
    return distinct, (starts + origin):eval(), moved
  end
  if not dtypes.facts(keys.dtype).is_integer or not dtypes.holds(keys.dtype, math.max(opts.count - 1 + origin, 0)) then
    options.fail("group_by: count = %d needs integer keys that can reach it, got %s", opts.count, keys.dtype)
  end
  local bounds = create.range(
    origin,
    opts.count + origin,
    { dtype = keys.dtype == "uint64" and "uint64" or nil, queue = keys.queue }
  )
  local starts = search.searchsorted(sorted, bounds, { origin = origin })
  return core.cast(all_but_last(bounds), keys.dtype):eval(), starts, moved
end

local segmented = memoize(function(fold, dtype)
  local fields = reductions.fields("reduce_by_key", fold, dtype)
  return scan(options.merge(fields, { inputs = fields.inputs .. ", bool is_head", map = "x", segment = "is_head" }))
end)

--- The distinct keys in order, and the fold of each one's values. Results repeat to the bit.
---@param keys lunacl.Array
---@param values lunacl.Array
---@param given? {op: "sum"|"prod"|"min"|"max"?, dtype: string?}
---@return lunacl.Array keys
---@return lunacl.Array totals
function groups.reduce_by_key(keys, values, given)
  local opts = options.read("reduce_by_key", given, { op = { "sum", "prod", "min", "max" }, dtype = "dtype" })
  local fold = opts.op or "sum"
  local widens = fold == "sum" or fold == "prod"
  local check_values = widens and operands.check_scalars or operands.check_real
  local dtype = check_values("reduce_by_key", values).dtype
  dtype = opts.dtype or widens and dtypes.for_sums(dtype) or dtype
  local sorted, moved = sort.sort_by_key(operands.check_real("reduce_by_key", keys), values)
  local edges <close> = edges_of(sorted)
  local heads = all_but_last(edges)
  for _ = 2, values.ndim do
    heads = views.unsqueeze(heads, -1)
  end
  local running <close> = segmented(fold, dtype)(operands.cast(moved, dtype), heads, { axis = 1 })
  local distinct, starts = runs_of(sorted, edges)
  return distinct, gather.along(running, starts[{ { 2, -1 } }] - 1, 1)
end

return groups

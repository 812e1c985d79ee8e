--- Implements `unique`, `group_by` and `reduce_by_key`, which sort keys and then work on runs of equal ones.

local accumulate = require "lunacl.array.accumulate"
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

--- Raises unless there is one key for each value along the first axis.
---@param caller string
---@param keys any
---@param values any
local function check_pairs(caller, keys, values)
  local shape, lengths =
    operands.check_real(caller, keys).shape, options.check(caller, "the values", values, "array").shape
  if #shape == 1 and shape[1] ~= lengths[1] then
    options.fail("%s: there are %d keys, but the values have shape %s", caller, shape[1], lengths)
  end
end

--- NaNs sort last, and together they form one run.
local flag_heads = elementwise {
  name = "find groups",
  inputs = "T *keys",
  outputs = "bool is_head",
  body = "is_head = i == 0 || i == n - 1 || (keys[i] != keys[i - 1] && keys[i - 1] == keys[i - 1]);",
}

--- Returns CUB's head flags: true where a run starts. An extra true at the end closes the last run.
---@param sorted lunacl.Array
---@return lunacl.Array
local function head_flags(sorted)
  return (flag_heads(sorted, { shape = #sorted + 1 }))
end

---@param a lunacl.Array
---@return lunacl.Array
local function all_but_last(a)
  return a[{ { 1, -2 } }]
end

--- Returns each run's key, and the indices from 0 at which the runs start, followed by the total length.
---@param sorted lunacl.Array
---@param flags lunacl.Array
---@return lunacl.Array keys
---@return lunacl.Array starts
local function runs_of(sorted, flags)
  local starts = selection.nonzero(flags, { origin = 0 })
  return gather.along(sorted, all_but_last(starts), 1), starts
end

--- Returns the distinct values in order, and how often each occurs.
---@param a lunacl.Array
---@param given? lunacl.UniqueOptions
---@return lunacl.Array values
---@return lunacl.Array counts
---@return lunacl.Array? places with the shape of `a`
function groups.unique(a, given)
  local opts = options.read("unique", given, { inverse = "boolean", origin = "origin" })
  local flat, index_dtype = views.flatten(operands.check_real("unique", a)), dtypes.for_indices(a.size)
  local keep <close> = operands.temporaries()
  local sorted, order
  if opts.inverse then
    sorted, order = sort.sort_by_key(flat, core.cast(core.positions(a.queue, a.size), index_dtype))
  end
  sorted = keep(sorted or sort.sort(flat))
  local flags = keep(head_flags(sorted))
  local values, starts = runs_of(sorted, flags)
  local counts = core.cast(starts[{ { 2, -1 } }] - all_but_last(starts), "int64"):eval()
  if not order then return values, counts end
  local places, ranks =
    core.empty(a.queue, a.shape, index_dtype), accumulate.cumsum(all_but_last(flags), { dtype = index_dtype })
  gather.write("unique", places, keep(order), keep(keep(ranks) + ((opts.origin or 1) - 1)))
  return values, counts, places
end

--- Sorts values into groups by key. Group k has key `keys[k]`,
--- and the values from `starts[k]` to `starts[k + 1] - 1`.
---@param keys lunacl.Array
---@param values lunacl.Array
---@param given? lunacl.GroupOptions
---@return lunacl.Array keys
---@return lunacl.Array starts
---@return lunacl.Array values
function groups.group_by(keys, values, given)
  local opts = options.read("group_by", given, { count = "count", origin = "origin" })
  local origin = opts.origin or 1
  check_pairs("group_by", keys, values)
  local sorted, sorted_values = sort.sort_by_key(keys, values)
  if not opts.count then
    local distinct, starts = runs_of(sorted, head_flags(sorted))
    return distinct, (starts + origin):eval(), sorted_values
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
  return core.cast(all_but_last(bounds), keys.dtype):eval(), starts, sorted_values
end

local segmented_scan = memoize(function(op, dtype)
  local fields = reductions.fields("reduce_by_key", op, dtype)
  return scan(options.merge(fields, { inputs = fields.inputs .. ", bool is_head", map = "x", segment = "is_head" }))
end)

--- Returns the distinct keys in order, and the reduction of each key's values. Every run gives the same bits.
---@param keys lunacl.Array
---@param values lunacl.Array
---@param given? lunacl.ByKeyOptions
---@return lunacl.Array keys
---@return lunacl.Array totals
function groups.reduce_by_key(keys, values, given)
  local opts = options.read("reduce_by_key", given, { op = { "sum", "prod", "min", "max" }, dtype = "dtype" })
  local op = opts.op or "sum"
  local widens = op == "sum" or op == "prod"
  local check_values = widens and operands.check_scalars or operands.check_real
  local dtype = check_values("reduce_by_key", values).dtype
  check_pairs("reduce_by_key", keys, values)
  dtype = opts.dtype or widens and dtypes.for_sums(dtype) or dtype
  local sorted, sorted_values = sort.sort_by_key(keys, values)
  local flags <close> = head_flags(sorted)
  local heads = all_but_last(flags)
  for _ = 2, values.ndim do
    heads = views.unsqueeze(heads, -1)
  end
  local running <close> = segmented_scan(op, dtype)(operands.cast(sorted_values, dtype), heads, { axis = 1 })
  local distinct, starts = runs_of(sorted, flags)
  return distinct, gather.along(running, starts[{ { 2, -1 } }] - 1, 1)
end

return groups

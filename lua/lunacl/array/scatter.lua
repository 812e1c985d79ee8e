--- Implements `scatter_add`. Integers are added atomically. Other dtypes go through a histogram, or are
--- sorted by index and summed in that order, so that floats stay accurate and give the same bits on every run.

local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local gather = require "lunacl.array.gather"
local histogram = require "lunacl.primitives.histogram"
local memoize = require "lunacl.base.memoize"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local reductions = require "lunacl.primitives.reductions"
local scan = require("lunacl.generators.scan").scan
local sort = require "lunacl.array.sort"
local tuning = require "lunacl.launch.tuning"
local views = require "lunacl.array.views"

local scatter = {}

local atomic_adder = memoize(function(size)
  return elementwise {
    name = "scatter_add",
    inputs = "long index, T value",
    outputs = "T *totals",
    preamble = size == 8 and "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable" or nil,
    body = ("if (index >= 0) %s(totals + index, value);"):format(size == 8 and "atom_add" or "atomic_add"),
  }
end)

--- A segmented scan over values sorted by index. The last element of each segment adds its sum to the array.
local segment_adder = memoize(function(dtype)
  local fields = reductions.fields("scatter_add", "sum", dtype)
  return scan(options.merge(fields, {
    inputs = fields.inputs .. ", K *indices, K outside",
    map = "x",
    segment = "i == 0 || indices[i] != indices[i - 1]",
    outputs = dtypes.facts(dtype).computed .. " *totals",
    store = ([=[
      if (indices[i] == outside || (i < n - 1 && indices[i] == indices[i + 1])) return;
      const __typeof__(item) a = totals[indices[i]], b = item;
      totals[indices[i]] = %s;]=]):format(fields.combine),
  }))
end)

--- Whether the device has an atomic addition for the array's dtype.
---@param a lunacl.Array
---@return boolean
local function has_atomic_add(a)
  local facts = dtypes.facts(a.dtype)
  if not facts.is_integer then return false end
  return facts.size == 4 or facts.size == 8 and device.has(a.queue.device, "cl_khr_int64_base_atomics")
end

--- A CPU adds many floats to a few places fastest in private copies, where doubles keep them accurate.
---@param a lunacl.Array
---@param indices lunacl.Array
---@return boolean
local function suits_histogram(a, indices)
  local facts = dtypes.facts(a.dtype)
  if not (facts.is_float and facts.size < 8 and tuning.settings(a.queue, "histogram").has_fast_doubles) then
    return false
  end
  return indices.size >= a.size and indices.queue == a.queue and histogram.supports(indices, a.size, "float64")
end

---@param a lunacl.Array
---@param indices lunacl.Array
---@param values lunacl.Array
local function add_histogram(a, indices, values)
  local keep <close> = operands.temporaries()
  local flat = keep(histogram.totals(indices, a.size, keep(core.cast(values, "float64"))))
  local totals = keep(views.reshape(flat, a.shape))
  -- Adding 0 would change a negative zero that no index names.
  a:set(keep(core.operations.where(keep(core.operations.eq(totals, 0)), a, keep(a + totals))))
end

--- Adds values at flat indices from 0. Values at negative indices are skipped.
---@param a lunacl.Array
---@param indices lunacl.Array of int64
---@param values lunacl.Array of the array's dtype
function scatter.add(a, indices, values)
  if has_atomic_add(a) then
    atomic_adder(dtypes.facts(a.dtype).size)(indices, values, { out = a, queue = a.queue, shape = indices.shape })
    return
  end
  if suits_histogram(a, indices) then return add_histogram(a, indices, values) end
  -- Skipped values get the key a.size, so the sort needs just enough bits for that number.
  local bits = 1
  while a.size >> bits > 0 do
    bits = bits + 1
  end
  local keys = core.operations.where(core.operations.lt(indices, 0), a.size, indices)
  keys = views.flatten(core.cast(keys, bits <= 32 and "uint32" or "uint64"))
  local sorted_keys, sorted_values =
    sort.sort_by_key(keys, views.flatten(views.broadcast_to(values, indices.shape)), { bits = bits })
  segment_adder(a.dtype)(sorted_values, sorted_keys, a.size, { out = a, queue = a.queue })
end

--- Adds values at indices, in place. If an index repeats, all its values are added.
---@param a lunacl.Array
---@param indices lunacl.Array|lunacl.List
---@param values any
---@param given? lunacl.IndexOptions
---@return lunacl.Array a
function scatter.scatter_add(a, indices, values, given)
  local flat = gather.flat_indices("scatter_add", operands.check_scalars("scatter_add", a), indices, given)
  scatter.add(a, flat, gather.values("scatter_add", a, values, flat.shape))
  return a
end

return scatter

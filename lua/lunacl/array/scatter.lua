--- Implements `scatter_add`. A CPU adds into private copies. Otherwise integers are added atomically, and
--- so on a GPU are floats, as exact integers. Other values go through a sum, or are sorted by index and summed
--- in that order. So floats stay accurate, and give the same bits on every run.

local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local exact_sums = require "lunacl.primitives.exact_sums"
local gather = require "lunacl.array.gather"
local histogram = require "lunacl.primitives.histogram"
local memoize = require "lunacl.base.memoize"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local reductions = require "lunacl.primitives.reductions"
local scan = require("lunacl.generators.scan").scan
local shapes = require "lunacl.base.shapes"
local sort = require "lunacl.array.sort"
local tuning = require "lunacl.launch.tuning"
local views = require "lunacl.array.views"

local scatter = {}

--- Masks beat a sort for up to so many places, and exact sums for up to so many.
local MOST_MASKED_PLACES, FEW_MASKED_PLACES = 256, 32

local atomic_adder = memoize(function(size)
  return elementwise {
    name = "scatter_add",
    inputs = "long index, T value",
    outputs = "T *totals",
    preamble = size == 8 and "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable" or nil,
    body = ("if (index >= 0) %s(totals + index, value);"):format(size == 8 and "atom_add" or "atomic_add"),
  }
end)

--- Sums floats in pairs, whose second part is the rounding error of the first. This needs no doubles.
local PAIRED_SUM = {
  type = "float2",
  neutral = "(float2)(0)",
  map = "(float2)(x, 0)",
  combine = "add_pairs(a, b)",
  preamble = [[
    float2 add_pairs(float2 a, float2 b) {
      const float sum = a.x + b.x, from_b = sum - a.x;
      const float error = (a.x - (sum - from_b)) + (b.x - from_b);
      return (float2)(sum, isfinite(error) ? error + a.y + b.y : 0);
    }]],
}

--- A segmented scan over values sorted by index. The last element of each segment adds its sum to the array.
local segment_adder = memoize(function(dtype)
  local fields, computed = reductions.fields("scatter_add", "sum", dtype), dtypes.facts(dtype).computed
  local is_paired = dtype == "float32" or dtype == "float16"
  local total = is_paired and "item.x + item.y" or "item"
  return scan(options.merge(fields, is_paired and PAIRED_SUM or { map = "x" }, {
    inputs = fields.inputs .. ", K *indices, K outside",
    segment = "i == 0 || indices[i] != indices[i - 1]",
    outputs = computed .. " *totals",
    store = ([=[
      if (indices[i] == outside || (i < n - 1 && indices[i] == indices[i + 1])) return;
      const __typeof__(%s) a = totals[indices[i]], b = %s;
      totals[indices[i]] = %s;]=]):format(total, total, fields.combine),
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

--- A CPU adds many values to a few places fastest in private copies, where doubles keep floats accurate.
---@param a lunacl.Array
---@param indices lunacl.Array
---@return string? dtype of the copies, if they suit
local function histogram_dtype(a, indices)
  local facts = dtypes.facts(a.dtype)
  local has_doubles = tuning.settings(a.queue, "histogram").has_fast_doubles
  local dtype = facts.is_integer and a.dtype or facts.is_float and has_doubles and "float64" or nil
  return dtype
      and indices.size >= a.size
      and indices.queue == a.queue
      and histogram.supports(indices, a.size, dtype)
      and dtype
    or nil
end

---@param a lunacl.Array
---@param totals lunacl.Array one for each element; it is released
local function add_totals(a, totals)
  local keep <close> = operands.temporaries()
  totals = keep(views.reshape(keep(totals), a.shape))
  -- Adding 0 would change a negative zero that no index names.
  a:set(keep(core.operations.where(keep(core.operations.eq(totals, 0)), a, keep(a + totals))))
end

--- Whether to have each place pick its values out of them all, which beats sorting for a few places.
---@param a lunacl.Array
---@param indices lunacl.Array
---@param places integer
---@param ndim integer of the values
---@return boolean
local function suits_masks(a, indices, places, ndim)
  if has_atomic_add(a) or a.dtype == "bool" or places > MOST_MASKED_PLACES or ndim >= shapes.MAX_AXES then
    return false
  end
  if places > FEW_MASKED_PLACES and exact_sums.supports(a, indices.size * (a.size // places)) then return false end
  return indices.size > 1 and a.size > 0 and tuning.settings(a.queue, "fused").variant ~= "serial"
end

--- Adds along an axis by one fused sum, over a mask for each place on that axis.
---@param a lunacl.Array
---@param indices lunacl.Array
---@param values lunacl.Array
---@param shape integer[] that of `a`, or its size for flat indices
---@param axis integer
local function add_by_masks(a, indices, values, shape, axis)
  local keep <close> = operands.temporaries()
  local inner, axes = #shape - axis, {}
  local all = gather.taken_shape(shape, indices, axis)
  for place = axis, axis + indices.ndim - 1 do
    axes[place] = true
  end
  local places = core.positions(a.queue, views.append_unit_axes({ shape[axis] }, inner))
  local spread = keep(views.reshape(indices, views.append_unit_axes(indices.shape, inner + 1)))
  local addends = keep(core.broadcast_view(keep(core.cast(values, dtypes.facts(a.dtype).computed)), all))
  local masked = core.operations.where(
    keep(core.operations.eq(spread, places)),
    keep(views.unsqueeze(addends, axis + indices.ndim)),
    0
  )
  add_totals(a, core.reduce(keep(masked), "add", axes, false, "scatter_add"))
end

--- Adds values at flat indices from 0. Values at negative indices are skipped.
---@param a lunacl.Array
---@param indices lunacl.Array of int64
---@param values lunacl.Array of the array's dtype
function scatter.add(a, indices, values)
  local dtype = histogram_dtype(a, indices)
  if dtype then
    local weights <close> = core.cast(values, dtype)
    return add_totals(a, histogram.totals(indices, a.size, weights))
  end
  if has_atomic_add(a) then
    atomic_adder(dtypes.facts(a.dtype).size)(indices, values, { out = a, queue = a.queue, shape = indices.shape })
    return
  end
  if suits_masks(a, indices, a.size, indices.ndim) then return add_by_masks(a, indices, values, { a.size }, 1) end
  if indices.queue == a.queue and exact_sums.supports(a, indices.size) then
    return add_totals(a, exact_sums.totals(indices, a.size, values))
  end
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
  local from_zero, axis = gather.read_indices("scatter_add", operands.check_scalars("scatter_add", a), indices, given)
  local shape = axis and gather.taken_shape(a.shape, from_zero, axis) or from_zero.shape
  values = gather.values("scatter_add", a, values, shape)
  if axis and suits_masks(a, from_zero, a.shape[axis], #shape) then
    add_by_masks(a, from_zero, values, a.shape, axis)
  else
    scatter.add(a, gather.flattened(a, from_zero, axis), values)
  end
  return a
end

return scatter

--- `scatter_add`. Integers add atomically. Other types are sorted by place and summed in that
--- order, so that floats stay accurate and give the same bits on every run.

local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local gather = require "lunacl.array.gather"
local memoize = require "lunacl.base.memoize"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local reductions = require "lunacl.primitives.reductions"
local scan = require("lunacl.generators.scan").scan
local sort = require "lunacl.array.sort"
local views = require "lunacl.array.views"

local scatter = {}

local atomic_adder = memoize(function(size)
  return elementwise {
    name = "scatter_add",
    inputs = "long place, T value",
    outputs = "T *totals",
    preamble = size == 8 and "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable" or nil,
    body = ("if (place >= 0) %s(totals + place, value);"):format(size == 8 and "atom_add" or "atomic_add"),
  }
end)

local run_adder = memoize(function(dtype)
  local fields = reductions.fields("scatter_add", "sum", dtype)
  return scan(options.merge(fields, {
    inputs = fields.inputs .. ", K *places, K outside",
    map = "x",
    segment = "i == 0 || places[i] != places[i - 1]",
    outputs = dtypes.facts(dtype).computed .. " *totals",
    store = ([=[
      if (places[i] == outside || (i < n - 1 && places[i] == places[i + 1])) return;
      const __typeof__(item) a = totals[places[i]], b = item;
      totals[places[i]] = %s;]=]):format(fields.combine),
  }))
end)

--- Adds values at flat places from 0. A negative place is left out.
---@param a lunacl.Array
---@param places lunacl.Array int64
---@param values lunacl.Array of the array's type
function scatter.add(a, places, values)
  local facts, opts = dtypes.facts(a.dtype), { out = a, queue = a.queue }
  if
    facts.is_integer
    and (facts.size == 4 or facts.size == 8 and device.has(a.queue.device, "cl_khr_int64_base_atomics"))
  then
    opts.shape = places.shape
    atomic_adder(facts.size)(places, values, opts)
    return
  end
  local bits = 1
  while a.size >> bits > 0 do
    bits = bits + 1
  end
  local keys =
    core.cast(core.operations.where(core.operations.lt(places, 0), a.size, places), bits <= 32 and "uint32" or "uint64")
  local sorted, moved =
    sort.sort_by_key(views.flatten(keys), views.flatten(views.broadcast_to(values, places.shape)), { bits = bits })
  run_adder(a.dtype)(moved, sorted, a.size, opts)
end

--- Adds values at indices, in place; duplicates add up.
---@param a lunacl.Array
---@param indices lunacl.Array|lunacl.List
---@param values any
---@param given? lunacl.IndexOptions
---@return lunacl.Array a
function scatter.scatter_add(a, indices, values, given)
  local places = gather.places("scatter_add", operands.check_scalars("scatter_add", a), indices, given)
  scatter.add(a, places, gather.values("scatter_add", a, values, places.shape))
  return a
end

return scatter

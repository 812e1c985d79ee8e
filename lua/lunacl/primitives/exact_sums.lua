--- Adds float32 values into bins on a GPU, with the device's atomic addition of integers.
---
--- Atomic additions come in any order, so those of floats would round differently on every run. Here each
--- bin is a long fixed-point number, with a 64-bit limb for every 8 exponents. A value fits one limb with
--- 32 bits to spare, so no addition rounds.

local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local histogram = require "lunacl.primitives.histogram"
local kernel_cache = require "lunacl.launch.kernel_cache"
local shapes = require "lunacl.base.shapes"
local tuning = require "lunacl.launch.tuning"

local exact_sums = {}

--- The value of a 1 in each limb. The last three count the infinities and the NaNs.
local UNITS = { [33] = math.huge, [34] = -math.huge, [35] = 0 / 0 }
for limb = 0, 31 do
  UNITS[limb + 1] = 2.0 ^ (8 * limb - 150)
end

--- With fewer values than this for each bin, clearing and reading the limbs takes longer than a sort.
local VALUES_PER_BIN = 16

--- Additions to one address wait for each other, so a few bins get several copies, up to this many in all.
local MOST_COPIED_BINS = 1 << 15

local FINITE_LIMBS = 32

--- With fewer limbs in local memory, too many values would miss them.
local NARROWEST_WINDOW = 2

---@type lunacl.KernelTemplate
local TEMPLATE = {
  key = "exact sums",
  name = "scatter_add",
  parts = function()
    return { file = "histogram/exact.cl" }
  end,
}

--- Whether this is the way to add so many values to an array.
---@param a lunacl.Array
---@param count integer
---@return boolean
function exact_sums.supports(a, count)
  if a.dtype ~= "float32" and a.dtype ~= "float16" or count < VALUES_PER_BIN * a.size or count >= 1 << 32 then
    return false
  end
  local queue = a.queue
  local local_limbs = tuning.settings(queue, "histogram").local_limbs
  return local_limbs ~= nil
    and 8 * local_limbs < queue.device.local_mem_size
    and a.size > 0
    and a.size * #UNITS * 8 <= queue.device.max_mem_alloc_size
    and device.has(queue.device, "cl_khr_int64_base_atomics")
    and device.has(queue.device, "cl_khr_fp64")
end

--- Gives the sum in each bin, as float64.
---@param indices lunacl.Array each value's bin from 0, as int64; a negative one is left out
---@param bins integer
---@param values lunacl.Array
---@return lunacl.Array
function exact_sums.totals(indices, bins, values)
  local queue, copies = indices.queue, 1
  local settings = tuning.settings(queue, "histogram")
  local window = math.min(settings.local_limbs // bins, FINITE_LIMBS)
  while 2 * copies * bins <= math.min(MOST_COPIED_BINS, indices.size // VALUES_PER_BIN) do
    copies = 2 * copies
  end
  local limbs <close> = core.constant(queue, { #UNITS, copies, bins }, "int64", 0):eval()
  local floats <close> = core.cast(values, "float32")
  local plan <close>, signature = core.plan { queue = queue, shape = indices.shape, inputs = { indices, floats } }
  local arguments = { limbs = limbs, bins = bins, copies = copies, window = window >= NARROWEST_WINDOW and window or 0 }
  arguments.chunk_size = histogram.chunk_size(indices.size, arguments.window * bins, settings)
  kernel_cache.launch(queue, TEMPLATE, signature, settings, function(compiled)
    local groups = shapes.pieces(indices.size, arguments.chunk_size)
    return core.run(plan, { kernel = compiled.add, groups = groups, arguments = arguments })
  end)
  local counts <close> = core.reduce(limbs, "add", { [2] = true }, false, "scatter_add")
  local listed <close> = core.fromvalue(queue, UNITS, "float64")
  local units <close> = core.view(listed, { #UNITS, 1 }, { 8, 8 }, 0, "float64")
  local parts <close> = core.operations.where(core.operations.eq(counts, 0), 0, counts * units)
  return core.reduce(parts, "add", { true }, false, "scatter_add")
end

return exact_sums

--- Adds float32 values into bins on a GPU, with the device's atomic addition of integers.
---
--- Atomic additions come in any order, so those of floats would round differently on every run. Here each
--- bin is a long fixed-point number, with a 64-bit limb for every 8 exponents. A value fits one limb with
--- 32 bits to spare, so no addition rounds.

local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local elementwise = require("lunacl.generators.elementwise").elementwise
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

local add_to_limbs = elementwise {
  name = "scatter_add",
  inputs = "long index, float value, long bins, long copies",
  outputs = "long *limbs",
  preamble = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable",
  body = [[
    const int bits = as_int(value), exponent = bits >> 23 & 255, fraction = bits & 0x7fffff;
    const int place = max(exponent, 1);
    const long size = (long)(fraction | (exponent > 0) << 23) << place % 8;
    const int limb = exponent < 255 ? place / 8 : fraction != 0 ? 34 : bits < 0 ? 33 : 32;
    const long copy = i / 4 & (copies - 1);
    if (index >= 0 && size != 0)
      atom_add(limbs + (limb * copies + copy) * bins + index, exponent == 255 ? 1 : bits < 0 ? -size : size);]],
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
  return tuning.settings(queue, "histogram").variant ~= "serial"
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
  while 2 * copies * bins <= math.min(MOST_COPIED_BINS, indices.size // VALUES_PER_BIN) do
    copies = 2 * copies
  end
  local limbs <close> = core.constant(queue, { #UNITS, copies, bins }, "int64", 0)
  add_to_limbs(indices, values, bins, copies, { out = limbs, queue = queue, shape = indices.shape })
  local counts <close> = core.reduce(limbs, "add", { [2] = true }, false, "scatter_add")
  local listed <close> = core.fromvalue(queue, UNITS, "float64")
  local units <close> = core.view(listed, { #UNITS, 1 }, { 8, 8 }, 0, "float64")
  local parts <close> = core.operations.where(core.operations.eq(counts, 0), 0, counts * units)
  return core.reduce(parts, "add", { true }, false, "scatter_add")
end

return exact_sums

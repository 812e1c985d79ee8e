--- Builds, caches and launches the kernels that VkFFT writes for one axis of an array.

local build = require "lunacl.program.build"
local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local kernel_cache = require "lunacl.launch.kernel_cache"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local shapes = require "lunacl.base.shapes"
local tuning = require "lunacl.launch.tuning"

local plans = {}

--- Past either of these, a device's least recently used plan goes. The bytes are those of tables of sines.
local MOST_PLANS, MOST_BYTES = 64, 256 << 20

--- VkFFT's planner can loop for ever unless a work-group has 13 work-items for each number that it loads
--- together, of which there are up to 8.
local LEAST_GROUP = 128

---@class lunacl.FftPlan
---@field passes {kernel: lunacl.Object, reads: integer, writes: integer}[]
---@field bytes integer
---@field group integer the largest work-group that VkFFT was allowed
---@field used integer the time of its last use

--- Whether VkFFT's kernels can run on a device.
---@param queue lunacl.Queue
---@return boolean
function plans.suit(queue)
  return tuning.settings(queue, "fft") ~= nil and queue.device.max_work_group_size >= LEAST_GROUP
end

--- Changes one of VkFFT's kernels where a driver would get it wrong.
---@param device lunacl.Device
---@param text string
---@return string
local function suited_to(device, text)
  if core.has_quirk(device, "QUIRK_MISVECTORISES_FFT") then
    text = text:gsub("__kernel ", "%0__attribute__((intel_vec_len_hint(1))) ")
  end
  if core.has_quirk(device, "QUIRK_REREADS_LOCAL_MEMORY") then text = text:gsub("__local ", "volatile %0") end
  return text
end

---@param queue lunacl.Queue
---@param transform table
---@param group integer
---@return lunacl.FftPlan
local function make(queue, transform, group)
  local device, settings = queue.device, tuning.settings(queue, "fft")
  local recorded, code = core.plan_fft(options.merge(transform, {
    vendor_id = device.type == "gpu" and device.vendor_id or 0,
    group = group,
    group_limits = device.max_work_item_sizes,
    local_bytes = math.min(device.local_mem_size, settings.local_bytes),
    aimed_group = math.min(settings.aimed_group, group),
    coalesced_bytes = settings.coalesced_bytes,
  }))
  if not recorded then options.fail("fft: VkFFT cannot transform %d elements (error %d)", transform.length, code) end
  local plan = { passes = {}, bytes = 0, group = group }
  for place, pass in ipairs(recorded) do
    local program <close> = build.program {
      queue = queue,
      pieces = { { text = suited_to(device, pass.source) } },
      name = "'fft'",
      flags = kernel_cache.flags(device),
      is_generated = true,
    }
    plan.passes[place] = { kernel = core.fft_pass(program, pass), reads = pass.reads, writes = pass.writes }
    plan.bytes = plan.bytes + #(pass.table or "")
  end
  return plan
end

---@param known table<string, lunacl.FftPlan>
---@param key string
local function forget(known, key)
  for _, pass in ipairs(known[key].passes) do
    pass.kernel:release()
  end
  known[key] = nil
end

--- Evicts plans until there is room for one more.
---@param known table<string, lunacl.FftPlan>
local function make_room(known)
  local count, bytes, oldest = 0, 0, nil
  for key, plan in pairs(known) do
    count, bytes = count + 1, bytes + plan.bytes
    if not oldest or plan.used < known[oldest].used then oldest = key end
  end
  if count < MOST_PLANS and bytes <= MOST_BYTES then return end
  forget(known, oldest --[[@as string]])
  return make_room(known)
end

--- Gives false if the device refuses a work-group.
---@param plan lunacl.FftPlan
---@param source lunacl.Array
---@param result lunacl.Array
---@return boolean
local function launch(plan, source, result)
  local keep <close>, arrays = operands.temporaries(), { source, result }
  for _, pass in ipairs(plan.passes) do
    arrays[pass.writes] = arrays[pass.writes] or keep(core.empty(result.queue, result.shape, result.dtype))
    if not core.run_fft_pass(pass.kernel, arrays[pass.reads], arrays[pass.writes]) then return false end
  end
  return true
end

local clock = 0

--- Transforms along an axis, with no scaling.
---@param a lunacl.Array of complex numbers; the axis has 2 elements or more, and no prime factor above 13
---@param axis integer
---@param is_inverse boolean
---@return lunacl.Array
function plans.run(a, axis, is_inverse)
  local queue, shape, cache = a.queue, a.shape, core.device_cache(a.queue)
  local outer, inner = shapes.size { table.unpack(shape, 1, axis - 1) }, shapes.size { table.unpack(shape, axis + 1) }
  local is_double = dtypes.facts(a.dtype).part == "float64"
  local key = ("%d %d %d %s %s"):format(outer, shape[axis], inner, is_double, is_inverse)
  local packed <close> = (a.offset > 0 or not a.contiguous or core.is_pending(a)) and a:copy() or nil
  local result = core.empty(queue, shape, a.dtype)
  cache.fft_plans = cache.fft_plans or {}
  local known, group = cache.fft_plans, nil
  while true do
    if not known[key] then
      make_room(known)
      local transform =
        { outer = outer, length = shape[axis], inner = inner, is_double = is_double, is_inverse = is_inverse }
      known[key] =
        make(queue, transform, group or math.min(queue.device.max_work_group_size, tuning.settings(queue, "fft").group))
    end
    clock = clock + 1
    known[key].used = clock
    if launch(known[key], packed or a, result) then return result end
    -- A kernel can need more registers than a work-group of that size leaves it.
    group = known[key].group // 2
    forget(known, key)
    if group < LEAST_GROUP then options.fail("fft: '%s' refuses VkFFT's kernels", queue.device.name) end
  end
end

return plans

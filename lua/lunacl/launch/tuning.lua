--- Which kernels each device gets, and their sizes. A vendor's entry refines its kind's.

local core = require "lunacl.core"
local options = require "lunacl.base.options"

local tuning = {}

--- A primitive's settings. Integers reach its kernels as macros, in capitals.
---@alias lunacl.Settings {variant: string, group: integer, [string]: any}

---@alias lunacl.Profile table<string, lunacl.Settings>

---@type lunacl.Profile
local CPU = {
  map = { variant = "serial", group = 1, chunk = 16384 },
  reduce = { variant = "serial", group = 1, chunk = 65536, block = 2048, lanes = 64 },
  columns = { variant = "serial", group = 1, strip = 1024, chunk = 256, from_rows = 16, short_row = 0 },
  image = { lanes = 32, rows = 1 },
  bins = { variant = "serial", group = 1, groups_per_unit = 2, most_bins = 1 << 20 },
  sort = {
    variant = "serial",
    group = 1,
    split_from = 65536,
    most_buckets = 1024,
    bucket_keys = 8192,
    cached_bytes = 1 << 18,
  },
}

---@type lunacl.Profile
local GPU = {
  map = { variant = "packed", group = 256, packs = 1 },
  reduce = { variant = "warp", group = 64, packs = 4, chunk = 16384, warps_per_unit = 32 },
  chain = { variant = "single_pass", group = 64, packs = 4, from_length = 2048, spins = 64 },
  compact = { variant = "single_pass", group = 64, item_bytes = 64, spins = 64 },
  columns = { variant = "packed", group = 64, chunk = 256, from_rows = 32, short_row = 32, warps_per_unit = 16 },
  image = { lanes = 1, rows = 8 },
  bins = { variant = "local", group = 256, groups_per_unit = 4, most_bins = 4096 },
  sort = { variant = "warp", group = 128, item_bytes = 32, groups_per_unit = 4, short_row = 256, spins = 64 },
}

---@type table<integer, table<string, table>> by PCI vendor
local GPU_VENDORS = {
  [0x10de] = {
    reduce = { ptx = 1, group = 256 },
    chain = { ptx = 1, group = 512, packs = 8, spins = 4096, ahead = 1 << 18 },
    compact = { ptx = 1, group = 256, item_bytes = 128, spins = 4096, ahead = 1 << 18 },
    columns = { ptx = 1, group = 256 },
    sort = { ptx = 1, group = 256, item_bytes = 128, groups_per_unit = 8, spins = 4096 },
  },
}

--- Mesa's llvmpipe silently ends a work-item's loops after 65,535 turns in all, and miscompiles
--- kernels whose work-items branch apart. These keep within that, for up to `most_elements`.
---@type lunacl.Profile
local LLVMPIPE = {
  map = options.merge(CPU.map, { chunk = 4 }),
  reduce = options.merge(CPU.reduce, { chunk = 4096, block = 1024, lanes = 8, most_elements = 1 << 27 }),
  columns = options.merge(CPU.columns, { strip = 32, most_elements = 1 << 27 }),
  image = { lanes = 1, rows = 1 },
  bins = options.merge(CPU.bins, { most_bins = 16384, most_chunk = 16384 }),
  sort = { variant = "merge", group = 1, chunk = 512 },
}

local KINDS = { cpu = CPU, gpu = GPU, llvmpipe = LLVMPIPE }

---@type string?
local forced

--- Gives every device the kernels of a kind, "cpu", "gpu" or "llvmpipe"; nil undoes it. For specs.
---@param kind? string
function tuning.force(kind)
  forced = kind
  core.clear_device_caches()
end

---@param device lunacl.Device
---@return lunacl.Profile
local function profile_for(device)
  local kind = core.has_quirk(device, "QUIRK_ENDS_LONG_LOOPS") and "llvmpipe"
    or forced
    or device.type == "cpu" and "cpu"
    or "gpu"
  -- Only the vendor's own compiler takes its assembly.
  local is_native = kind == "gpu" and core.has_quirk(device, "QUIRK_TAKES_INLINE_PTX")
  local vendor = is_native and GPU_VENDORS[device.vendor_id] or {}
  local profile, shared = {}, { units = device.max_compute_units, own_math = kind == "cpu" and 1 or 0 }
  shared.hints = core.has_quirk(device, "QUIRK_HAS_BUILTIN_PREFETCH") and 1 or 0
  shared.has_fast_doubles = kind == "cpu" and device:has "cl_khr_fp64"
  for primitive, settings in pairs(KINDS[kind]) do
    profile[primitive] = options.merge(settings, vendor[primitive] or {}, shared)
  end
  if not is_native and not device:has "cl_khr_int64_base_atomics" then
    profile.chain, profile.compact = nil, nil
  end
  return profile
end

---@param queue lunacl.Queue
---@param primitive string
---@param size? integer of the work; raises if that is too much for the device
---@return lunacl.Settings
function tuning.settings(queue, primitive, size)
  local cache = core.device_cache(queue)
  cache.tuning = cache.tuning or profile_for(queue.device)
  local settings = cache.tuning[primitive]
  if size and size > (settings.most_elements or size) then
    options.fail("'%s' would get this wrong: it takes at most %d elements", queue.device.name, settings.most_elements)
  end
  return settings
end

--- Makes a primitive's groups smaller from here on.
---@param queue lunacl.Queue
---@param primitive string
---@param group integer
---@return lunacl.Settings
function tuning.limit_group(queue, primitive, group)
  local settings = options.merge(tuning.settings(queue, primitive), { group = group })
  core.device_cache(queue).tuning[primitive] = settings
  return settings
end

return tuning

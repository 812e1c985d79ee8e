--- Chooses the kernels that each device runs, and their sizes. The choice depends on the family that
--- launch/families.lua gives it. A GPU's vendor can override single settings, and so can `lunacl tune`.
---
--- The pair in brackets after a setting is the time with half its value and with twice its value, each
--- over the time with the value itself, from `make bench-tuning`. The CPU's are from two cores with PoCL 3.1,
--- an EPYC's for `fused` and a Xeon's for the rest, where runs differ by 15%. The GPU's are from an NVIDIA
--- H200, so a setting that NVIDIA overrides has none. A setting with no pair was not timed.

local core = require "lunacl.core"
local families = require "lunacl.launch.families"
local options = require "lunacl.base.options"
local tuned = require "lunacl.launch.tuned"
local warps = require "lunacl.launch.warps"

local tuning = {}

--- The settings of one primitive. Each integer is also a macro in its kernels, named in capitals.
---@class lunacl.Settings: lunacl.WarpSettings
---@field variant string which kernels to use; usually the name of a file in the primitive's folder of kernels/
---@field group integer the work-group size, which shrinks if the device or a kernel cannot take it
---@field compute_units integer how many the device has
---@field own_math 0|1 whether kernels/math/ replaces the driver's functions
---@field has_prefetch 0|1 whether the compiler has __builtin_prefetch
---@field has_vectors boolean whether the scheduler's kernels use explicit vector types
---@field max_parameter_size integer the device's
---@field has_fast_doubles boolean whether float64 costs little more than float32
---@field is_gpu 0|1 whether the device really is one, whichever kernels it runs
---@field plain_polls integer see kernels/common/tile_status.cl
---@field registers? integer the most for a work-item; see QUIRK_LIMITS_REGISTERS
---@field for_keys? table
---@field for_records? table
---@field prefers_ballot? 0|1
---@field uses_warps? boolean whether the kernels are built on the warp layer, and so have its settings
---@field has_own_chunk? boolean whether each warp loops over a chunk of its own
---@field max_elements? integer the longest row that the kernels take
---@field beyond? lunacl.Settings|false those for a longer row, or false for none; if nil, it is refused
---@field [string] any the primitive's own, which are described below

--- The settings of every primitive, by its name.
---@alias lunacl.Profile table<string, lunacl.Settings>

--- In the "serial" kernels a work-group is one work-item, whose loops the compiler vectorises.
---@type table<string, table>
local CPU = {
  -- The kernels that the scheduler writes.
  fused = {
    variant = "serial",
    group = 1,
    task_size = 1 << 17, -- The least work for a work-group, as elements times instructions. (1.01, 0.99)
    groups_per_unit = 32, -- The most work-groups for each compute unit. (1.00, 0.99)
    items_per_unit = 512, -- So many rows for each compute unit keep it busy. (1.09, 1.09)
    chunk_size = 65536, -- The most elements of a row that a work-item reduces. (1.05, 1.05)
    column_chunk_size = 2048, -- The same where the lanes run across the rows. (0.89, 0.93)
    block = 16, -- The vectors that are summed one by one, and then the sums of such blocks. (1.03, 1.01)
    min_rows = 16, -- With fewer rows than this, the lanes run along a row. (0.96, 5.66)
  },
  -- A generator's elementwise work.
  map = {
    variant = "serial",
    group = 1,
    chunk_size = 16384, -- The most elements that a work-item takes. (0.97, 0.97)
  },
  -- Reductions and scans along contiguous rows.
  reduce = {
    variant = "serial",
    group = 1,
    chunk_size = 65536, -- The elements that a work-item takes, from one long row or several short ones. (1.01, 0.95)
    block = 2048, -- The elements that are reduced directly. Blocks are then combined pairwise. (1.03, 0.99)
    accumulators = 64, -- The independent accumulators that let a block's loop vectorise. (0.98, 0.96)
  },
  -- Reductions and scans along rows that are interleaved in memory, such as a matrix's columns.
  columns = {
    variant = "serial",
    group = 1,
    strip = 1024, -- The neighbouring rows that a work-item takes together. (1.03, 0.98)
    chunk_size = 256, -- The most elements that a work-item takes from each row. (1.14, 0.92)
    min_rows = 16, -- With fewer rows than this, the `reduce` kernels are used. (0.97, 10.55)
    short_row = 0, -- Contiguous rows up to this length use these kernels too.
  },
  image = {
    variant = "rows",
    group = 1,
    strip = 2048, -- The values of a source row that a filter takes at a time.
    line = 8192, -- The most that it can take, if the filter is wide.
    rows = 1, -- The rows of the result that a work-item samples in a geometric transform. (-, 1.42)
  },
  -- The median, minimum and maximum filters.
  ranks = {
    variant = "serial",
    group = 1,
    vector_bytes = 64, -- The bytes of a row that a step takes.
    network_size = 81, -- A median of up to so many elements has a network of its own.
    shared_size = 25, -- With up to so many, a step takes several rows, whose windows share their work.
    rows = 2, -- The rows of such a step.
    groups_per_unit = 32, -- The most work-groups for each compute unit.
  },
  -- What VkFFT is told of the device.
  fft = {
    group = 1024, -- The largest work-group.
    aimed_group = 128, -- The usual one.
    local_bytes = 1 << 18, -- The most local memory.
    coalesced_bytes = 64, -- The neighbouring bytes that it loads together.
  },
  linalg = {
    small_side = 8, -- A matrix with a longer side than this goes to LAPACK.
  },
  matmul = {
    variant = "serial",
    group = 1,
    library = "blas",
    least_library_side = 96, -- A product with a shorter side than this goes to our own kernels.
    thin_inner = 4, -- With so few terms, a product is a fused reduction.
    thin_result = 16, -- So is one with so few elements in each matrix.
    tile_rows = 256, -- The rows of the result that a work-item takes.
    groups_per_unit = 4, -- The inner axis is cut until each compute unit has this many work-groups.
  },
  histogram = {
    variant = "serial",
    group = 1,
    groups_per_unit = 2, -- The most work-groups for each compute unit. Each has its own histogram. (1.16, 1.12)
    max_bins = 1 << 20, -- With more bins than this, the caller must use scatter_add. (2.85, 1.02)
  },
  sort = {
    variant = "serial",
    group = 1,
    min_split_length = 65536, -- A row at least this long is split into buckets first. (0.85, 0.86)
    max_buckets = 1024, -- The most buckets that a row is split into. (1.16, 1.15)
    bucket_keys = 8192, -- The fewest keys that an average bucket should have. (1.34, 1.50)
    network_bytes = 1 << 17, -- Short rows are sorted side by side, if 16 of them fit in this.
    min_select_size = 1 << 16, -- Quantiles of fewer elements come from a sort.
    cached_bytes = 1 << 18, -- A range of this size fits in cache, together with its spare memory. (1.02, 1.03)
  },
}

--- These settings suit any GPU. A pack is the elements of one vector load; see kernels/common/cursor.cl.
---@type table<string, table>
local GPU = {
  fused = {
    variant = "packed",
    uses_warps = true,
    group = 256,
    items_per_unit = 2048, -- Chunks shrink until each compute unit has this many lanes.
    chunk_size = 16384, -- The most elements of a row that a work-group reduces.
    column_chunk_size = 256, -- The most that a work-item reduces, where the lanes run across the rows.
    min_rows = 32, -- With fewer rows than this, the lanes run along a row.
    most_steps = 8, -- A team keeps a row in registers between passes if each work-item has at most so many packs.
    unrolled_steps = 4, -- The packs of a longer row that a work-item loads at a time.
  },
  map = {
    variant = "packed",
    group = 256, -- (1.00, 1.00)
    packs = 1, -- The packs that a work-item takes. (-, 1.04)
  },
  reduce = {
    variant = "warp",
    uses_warps = true,
    has_own_chunk = true,
    group = 64,
    packs = 4, -- The packs that a work-item loads at a time. (1.02, 1.02)
    chunk_size = 16384, -- The most elements that a warp takes. (1.05, 1.00)
    warps_per_unit = 32, -- Chunks shrink until each compute unit has this many warps. (1.01, 1.04)
  },
  -- The scan of one long row in a single pass.
  single_pass = {
    variant = "single_pass",
    uses_warps = true,
    group = 256,
    packs = 8, -- The packs that a work-item takes.
    min_length = 2048, -- A row shorter than this uses the `reduce` kernels. (1.00, 1.30)
    spins = 1024, -- How often a work-item polls an earlier tile before it computes that tile itself.
  },
  -- Selection by a mask.
  compact = {
    variant = "single_pass",
    uses_warps = true,
    group = 256,
    item_bytes = 128, -- The bytes of values that a work-item takes.
    spins = 1024, -- As for `single_pass`.
  },
  columns = {
    variant = "packed",
    uses_warps = true,
    group = 64,
    chunk_size = 256, -- The most elements that a work-item takes from each row. (1.10, 1.00)
    min_rows = 32, -- With fewer rows than this, the `reduce` kernels are used. (1.00, 8.88)
    short_row = 32, -- Contiguous rows up to this length use these kernels too. (0.91, 1.00)
    warps_per_unit = 16, -- Chunks shrink until each compute unit has this many warps. (1.02, 1.06)
  },
  image = {
    variant = "tiles",
    group = 256,
    tile_rows = 16, -- The rows of the result that a work-group filters.
    rows = 8, -- The rows of the result that a work-item samples in a geometric transform. (1.06, 0.98)
  },
  ranks = {
    variant = "packed",
    group = 128,
    vector_bytes = 0,
    network_size = 81, -- A median of up to so many elements has a network of its own.
    shared_size = 25, -- With up to so many, a work-item takes several rows, whose windows share their work.
    rows = 8, -- The rows of such a work-item.
  },
  -- What VkFFT is told of the device. At 0 it chooses.
  fft = { group = 1024, aimed_group = 0, local_bytes = 1 << 16, coalesced_bytes = 0 },
  linalg = {
    small_side = 32, -- A matrix with a longer side than this goes to LAPACK.
  },
  matmul = {
    variant = "tiled",
    group = 256,
    library = "clblast",
    least_library_side = 1000, -- A product with a shorter side than this goes to our own kernels.
    thin_inner = 8, -- With so few terms, a product is a fused reduction.
    thin_result = 64, -- So is one with so few elements in each matrix.
    square_bytes = 32, -- The side of the largest square of the result that a work-item holds.
    depth_bytes = 32, -- The terms that go through local memory at a time.
    groups_per_unit = 2, -- The inner axis is cut until each compute unit has this many work-groups.
  },
  histogram = {
    variant = "local",
    group = 256, -- (1.21, 1.00)
    groups_per_unit = 4, -- The most work-groups for each compute unit. Each has its own histogram. (1.17, 1.18)
    local_limbs = 4000, -- The 64-bit limbs of exact sums that a work-group keeps in local memory.
    max_bins = 4096, -- The bins in local memory. With more, the caller must use scatter_add. (17.4, 1.03)
  },
  sort = {
    variant = "warp",
    uses_warps = true,
    group = 256,
    item_bytes = 128, -- The bytes of keys that a work-item holds.
    prefers_ballot = 0, -- Whether lanes with the same digit are found by ballots, and not in local memory.
    groups_per_unit = 4, -- The work-groups for each compute unit when digits are counted.
    row_items = 8, -- The keys for each work-item, where whole rows are sorted in local memory.
    min_select_size = 1 << 24, -- Quantiles of fewer elements come from a sort, which takes fewer launches.
    spins = 1024, -- As for `single_pass`.
  },
}

--- These override the GPU's settings on NVIDIA's GPUs.
---@type table<string, table>
local NVIDIA = {
  fused = {
    row_group = 32, -- The work-group where warps keep rows in registers. A small one frees them sooner.
    has_fast_doubles = true, -- Even where they are slow, a few for each element keep up with memory.
  },
  reduce = {
    group = 256, -- (1.01, 1.00)
  },
  single_pass = {
    registers = 64, -- The most for a work-item. With fewer, more work-groups run while others wait.
    spins = 4096,
    prefetch_distance = 1 << 18, -- How many packs ahead of its own tile a work-group prefetches, with PTX.
  },
  compact = { spins = 4096 },
  -- On an H100 these beat CLBlast by a third, and by a sixth with the best of four other sets of its parameters.
  matmul = {
    group = 128,
    least_library_side = math.maxinteger,
  },
  columns = {
    group = 256, -- (0.98, 0.99)
  },
  sort = {
    for_keys = { registers = 80 }, -- These apply to keys of up to 4 bytes with no payload,
    for_records = { prefers_ballot = 1 }, -- and these to any other sort.
    groups_per_unit = 8, -- (1.00, 1.00)
    spins = 4096,
  },
}

--- These override the GPU's settings on Intel's GPUs, whose work-items have fewer registers. With them
--- `make check-gpus` finds none spilled. They have not been timed.
---@type table<string, table>
local INTEL = {
  fused = { most_steps = 2, unrolled_steps = 2 },
  reduce = { packs = 2 },
  single_pass = { group = 128, packs = 2 },
  compact = { group = 128, item_bytes = 48 },
  matmul = { square_bytes = 16 },
  sort = { item_bytes = 32 },
}

--- The overrides for each PCI vendor ID.
---@type table<integer, table<string, table>>
local GPU_VENDORS = { [0x8086] = INTEL, [0x10de] = NVIDIA }

--- Mesa's llvmpipe needs short loops, and work-groups of one so that work-items cannot branch apart.
--- See QUIRK_ENDS_LONG_LOOPS and QUIRK_MISCOMPILES_DIVERGENT_CODE. So it gets the CPU's kernels with
--- smaller sizes, and a merge sort.
---@type table<string, table>
local LLVMPIPE = {
  fused = options.merge(CPU.fused, {
    task_size = 4096,
    groups_per_unit = false,
    chunk_size = 1024,
    column_chunk_size = 512,
  }),
  map = options.merge(CPU.map, {
    chunk_size = 4, -- This leaves most of the iterations to loops in the user's code.
  }),
  reduce = options.merge(CPU.reduce, {
    chunk_size = 4096,
    block = 1024,
    accumulators = 8,
    max_elements = 1 << 27, -- A longer row is refused, because its loops could be cut short.
  }),
  columns = options.merge(CPU.columns, {
    strip = 32,
    max_elements = 1 << 27, -- As for `reduce`.
  }),
  image = {
    variant = "pass",
    rows = 1,
  },
  ranks = options.merge(CPU.ranks, {
    vector_bytes = 0,
    network_size = 25,
    groups_per_unit = false,
    max_steps = 16384, -- The most loads for one pixel.
  }),
  linalg = CPU.linalg,
  histogram = options.merge(CPU.histogram, {
    max_bins = 16384,
    max_chunk_size = 16384, -- The most elements that a work-item counts.
  }),
  sort = {
    variant = "merge",
    group = 1,
    chunk_size = 512, -- The keys that a work-item places in each pass.
  },
}

--- What llvmpipe runs if it is asked for a GPU's kernels. It does not start work-groups in order, so a
--- look-back makes long loops, and long rows go to kernels that have none.
---@type table<string, table>
local LLVMPIPE_AS_GPU = {
  fused = {},
  reduce = { max_elements = LLVMPIPE.reduce.max_elements },
  columns = { max_elements = LLVMPIPE.columns.max_elements },
  single_pass = { spins = 1, max_elements = 1 << 17, beyond = false },
  compact = { spins = 1, max_elements = 1 << 17, beyond = false },
  -- In a work-group of 32, a work-item may count every earlier key again for each of its 8 digits.
  sort = { spins = 1, max_elements = 1 << 12, beyond = LLVMPIPE.sort },
}

--- A plain load of a status word may see a stale cache, so an atomic one follows so many of them.
local PLAIN_POLLS = 15

---@type string?, table?
local forced_kind, forced_warps

--- Makes every device use one kind of kernels, untuned, so that specs can test them all on any device.
---@param kind? string a family, "llvmpipe", or "gpu" for the best of a GPU's families; nil restores the usual choice
---@param warp_changes? table these replace settings of the warp layer
function tuning.force(kind, warp_changes)
  forced_kind, forced_warps = kind, warp_changes
  core.clear_device_caches()
end

--- Returns the family of kernels that a device runs now.
---@param device lunacl.Device
---@return string
function tuning.family(device)
  if forced_kind ~= "gpu" then return forced_kind or families.of(device) end
  local requested = families.requested(device)
  return requested ~= "cpu" and requested or families.best_for_gpu(device)
end

--- Returns the settings of a GPU, apart from the facts about the device.
---@param vendor_id integer
---@param of_warps lunacl.WarpSettings
---@return lunacl.Profile
function tuning.for_gpu(vendor_id, of_warps)
  local profile, overrides = {}, GPU_VENDORS[vendor_id] or {}
  for primitive, settings in pairs(GPU) do
    local layer = settings.uses_warps and of_warps or { ptx = of_warps.ptx }
    profile[primitive] = options.merge(settings, layer, overrides[primitive] or {})
  end
  return profile
end

---@param device lunacl.Device
---@param family string
---@return lunacl.Profile
local function defaults_for(device, family)
  local ends_loops = family == "llvmpipe" or core.has_quirk(device, "QUIRK_ENDS_LONG_LOOPS")
  if family == "cpu" or family == "llvmpipe" then return ends_loops and LLVMPIPE or CPU end
  local of_warps = options.merge(warps.settings(device, family), forced_warps or {})
  -- The vendor's settings may need its own driver.
  local has_own_driver = device.vendor_id ~= 0x10de or core.has_quirk(device, "QUIRK_LIMITS_REGISTERS")
  local profile = tuning.for_gpu(device.type == "gpu" and has_own_driver and device.vendor_id or 0, of_warps)
  if not ends_loops then return profile end
  local safe = options.merge(LLVMPIPE)
  for primitive, changes in pairs(LLVMPIPE_AS_GPU) do
    safe[primitive] = options.merge(profile[primitive], changes)
  end
  return safe
end

---@param device lunacl.Device
---@return lunacl.Profile
local function profile_for(device)
  local family = tuning.family(device)
  local defaults = defaults_for(device, family)
  local has_fast_doubles = defaults == CPU and device:has "cl_khr_fp64"
  local common = {
    compute_units = device.max_compute_units,
    is_gpu = device.type == "gpu" and 1 or 0,
    own_math = defaults == CPU and 1 or 0,
    has_prefetch = core.has_quirk(device, "QUIRK_HAS_BUILTIN_PREFETCH") and 1 or 0,
    -- Our own sin and cos need doubles, and the driver's are wrong on vectors.
    has_vectors = has_fast_doubles and core.has_quirk(device, "QUIRK_HAS_CLANG_VECTORS"),
    max_parameter_size = device.max_parameter_size,
    has_fast_doubles = has_fast_doubles,
    plain_polls = core.has_quirk(device, "QUIRK_REPORTS_PLAIN_POLLS") and 0 or PLAIN_POLLS,
  }
  local profile, best = {}, forced_kind and {} or tuned.read(device).settings
  for primitive, settings in pairs(defaults) do
    local beyond = settings.beyond and options.merge(common, settings.beyond)
    profile[primitive] = options.merge(common, settings, { beyond = beyond })
    for name in pairs(next(best) and settings or {}) do
      profile[primitive][name] = best[tuned.key(family, primitive, name)] or profile[primitive][name]
    end
  end
  return profile
end

--- Returns a primitive's settings on the queue's device. For "single_pass", "compact", "fft" and "matmul" it returns
--- nil if the device has no such kernel.
---@param queue lunacl.Queue
---@param primitive string
---@param size? integer the length of a row; this raises if the device cannot take so many elements
---@return lunacl.Settings
function tuning.settings(queue, primitive, size)
  local cache = core.device_cache(queue)
  cache.tuning = cache.tuning or profile_for(queue.device)
  local settings = cache.tuning[primitive]
  if not (settings and size and size > (settings.max_elements or size)) then return settings end
  if settings.beyond == nil then
    options.fail("'%s' would get this wrong: it takes at most %d elements", queue.device.name, settings.max_elements)
  end
  return settings.beyond or nil
end

--- Changes a primitive's settings for all later launches on this device, and returns the new settings.
---@param queue lunacl.Queue
---@param primitive string
---@param changes table
---@return lunacl.Settings
function tuning.override(queue, primitive, changes)
  local settings = options.merge(tuning.settings(queue, primitive), changes)
  core.device_cache(queue).tuning[primitive] = settings
  return settings
end

return tuning

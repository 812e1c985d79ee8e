--- Launches the kernels of kernels/sort/, which sort each row stably, with at most one payload.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local kernel_cache = require "lunacl.launch.kernel_cache"
local memoize = require "lunacl.base.memoize"
local options = require "lunacl.base.options"
local reductions = require "lunacl.primitives.reductions"
local shapes = require "lunacl.base.shapes"
local tuning = require "lunacl.launch.tuning"
local warps = require "lunacl.launch.warps"

local ceil_div = shapes.pieces
local radix_sort = {}

local DIGIT_BITS = 8 -- This must agree with kernels/sort/warp.cl.
local SPLIT_FIELDS = 3 -- This must agree with kernels/sort/serial.cl.
local VECTOR_ROWS = 16 -- This must agree with kernels/sort/vector_rows.cl.
local LOCAL_ROW_ITEM_BYTES = 17 -- The most that kernels/sort/local_rows.cl needs for a key.
local LARGEST_PART = 1 << 31 -- The keys that a GPU counts in one 32-bit word.
local SMALL_ITEM_BYTES = 32
local MIN_BUCKETS = 16
local CHUNKS_PER_CORE = 4
local BUCKET_BATCHES_PER_CORE = 32
local INFINITY_BITS = { float16 = "0x7c00", float32 = "0x7f800000U", float64 = "0x7ff0000000000000UL" }

--- Keys, and the payload that moves with them.
---@class lunacl.Records
---@field keys lunacl.Array
---@field payload? lunacl.Array

--- The last axis is sorted. The payload is broadcast to the shape of the keys.
---@class lunacl.SortRequest: lunacl.Records
---@field descending? boolean
---@field bits? integer a promise that only this many low bits of the keys are set
---@field drops_keys? boolean whether only the payload is wanted

---@class lunacl.Sort: lunacl.SortRequest
---@field queue lunacl.Queue
---@field rows integer
---@field length integer
---@field flip integer the bits to invert so that keys sort as unsigned; see kernels/sort/keys.cl
---@field count_type string a dtype that can count all the keys, with two bits left for a status tag
---@field settings lunacl.Settings
---@field item_bytes? integer the bytes of keys that a GPU's work-item holds
---@field file string the kernels, under kernels/sort/
---@field padded_bits integer a sorting network pads a row to 2 to this power

--- Returns the number of keys that a work-item holds. Even a narrow key takes a 4-byte register.
---@param signature lunacl.Signature
---@param item_bytes integer
---@return integer
local function items_of(signature, item_bytes)
  local bytes = 4
  for _, input in ipairs(signature.inputs) do
    bytes = math.max(bytes, dtypes.facts(input.dtype).size)
  end
  return item_bytes // bytes
end

local GLUE = [[
#define HAS_PAYLOAD $has_payload
#define KEY_BYTES $key_bytes
typedef $key Key;
typedef $vector KeyVector;
typedef $payload Payload;
typedef $count Count;
INLINE Key key_of(Inputs in) { return as_$key(in.in1); }
INLINE Payload payload_of(Inputs in) { return $payload_bits; }
]]

--- Returns the definitions that the kernels expect.
---@param signature lunacl.Signature
---@param count_type string
---@param item_bytes integer 0 unless the kernels hold keys in registers
---@return string
local function glue_for(signature, count_type, item_bytes)
  local key, payload = signature.inputs[1].dtype, signature.inputs[2] and signature.inputs[2].dtype
  local count, payload_ctype = dtypes.facts(count_type), dtypes.unsigned_ctype(payload or "uint32")
  local glue = GLUE:gsub("%$([%l_]+)", {
    has_payload = payload and 1 or 0,
    key = dtypes.unsigned_ctype(key),
    key_bytes = dtypes.facts(key).size,
    vector = dtypes.unsigned_ctype(key) .. "16",
    payload = payload_ctype,
    count = count.ctype,
    payload_bits = payload and ("as_%s(in.in2)"):format(payload_ctype) or "0",
  })
  if INFINITY_BITS[key] then glue = ("%s#define INFINITY_BITS %s\n"):format(glue, INFINITY_BITS[key]) end
  return ("%s#define ITEMS %d\n"):format(glue, items_of(signature, item_bytes))
end

local template_for = memoize(function(count_type, file, item_bytes)
  return {
    key = ("sort %s %s %d"):format(count_type, file, item_bytes),
    name = "sort",
    tile = function(signature, settings)
      return math.max(settings.group * items_of(signature, item_bytes), 1)
    end,
    local_bytes = file == "warp" and function(settings)
      -- A warp has a counter for each digit, and without a ballot also a mask, in the tile's memory.
      local counters = (4 << DIGIT_BITS) // settings.warp
      local masks = settings.has_ballot & settings.prefers_ballot == 1 and 0 or counters * ceil_div(settings.warp, 32)
      return math.max(item_bytes, masks) + counters + warps.shared_bytes(settings, 4)
    end or file == "local_rows" and function(settings)
      return settings.row_items * LOCAL_ROW_ITEM_BYTES
    end or nil,
    parts = function(signature)
      return { file = ("sort/%s.cl"):format(file), glue = glue_for(signature, count_type, item_bytes) }
    end,
  }
end)

--- The metatable of a table of arrays that are all released when it is closed.
local Scratch = {
  __close = function(arrays)
    for _, array in pairs(arrays) do
      array:release()
    end
  end,
}

--- Allocates records with the sort's dtypes. Closing them releases their memory at once.
---@param sort lunacl.Sort
---@param shape integer|integer[]
---@return lunacl.Records
local function allocate(sort, shape)
  local payload = sort.payload and core.empty(sort.queue, shape, sort.payload.dtype)
  return setmetatable({ keys = core.empty(sort.queue, shape, sort.keys.dtype), payload = payload }, Scratch)
end

--- Returns the argument for a kernel's payload parameter, which needs a buffer even if it is not used.
---@param records lunacl.Records
---@return lunacl.Array
local function payload_argument(records)
  return records.payload or records.keys
end

--- Launches the kernel of that name, and returns false if the device refused its work-group size.
---@alias lunacl.RunSortKernel fun(name: string, groups: integer, arguments?: table): boolean

--- Builds the kernels that read `from` and write `to`, and calls `steps` to launch them. If `steps`
--- returns false, it is called again with smaller work-groups.
---@param sort lunacl.Sort
---@param from lunacl.Records
---@param to lunacl.Records
---@param chunk_size_for fun(compiled: lunacl.CompiledKernels): integer
---@param steps fun(run: lunacl.RunSortKernel, chunks: integer, compiled: lunacl.CompiledKernels): boolean
local function launch(sort, from, to, chunk_size_for, steps)
  local plan <close>, signature = core.plan {
    queue = sort.queue,
    shape = sort.keys.shape,
    row_length = sort.length,
    inputs = { from.keys, from.payload },
  }
  local template = template_for(sort.count_type, sort.file, sort.item_bytes or 0)
  kernel_cache.launch(sort.queue, template, signature, sort.settings, function(compiled)
    local chunk_size = chunk_size_for(compiled)
    local chunks = ceil_div(sort.length, chunk_size)
    local common = {
      length = sort.length,
      chunk_size = chunk_size,
      chunks = chunks,
      flip = sort.flip,
      keys = to.keys,
      payloads = payload_argument(to),
    }
    return steps(function(name, groups, arguments)
      return core.run(plan, { kernel = compiled[name], groups = groups, arguments = options.merge(common, arguments) })
    end, chunks, compiled)
  end)
end

--- Calls `step` for each pass, and returns false as soon as one does. The passes alternate between
--- `sorted` and spare memory, so that each reads what the last one wrote, and the final one writes `sorted`.
---@param sort lunacl.Sort
---@param sorted lunacl.Records
---@param passes integer
---@param step fun(pass: integer, from: lunacl.Records, to: lunacl.Records): boolean
---@return boolean
local function each_pass(sort, sorted, passes, step)
  local spare <close> = passes > 1 and allocate(sort, sort.keys.shape) or nil
  local from = { keys = sort.keys, payload = sort.payload }
  for pass = 1, passes do
    local to = (passes - pass) % 2 == 1 and spare or sorted
    if not step(pass, from, to) then return false end
    from = to
  end
  return true
end

-- The sort on a CPU: kernels/sort/serial.cl and vector_rows.cl.

---@param sort lunacl.Sort
---@return boolean
local function suits_vectors(sort)
  local bytes = VECTOR_ROWS * dtypes.facts(sort.keys.dtype).size << sort.padded_bits
  local settings = sort.settings
  return settings.has_vectors and not sort.payload and sort.rows >= VECTOR_ROWS // 2 and bytes <= settings.network_bytes
end

---@param sort lunacl.Sort
---@param run lunacl.RunSortKernel
---@param chunk_size integer
---@return boolean
local function sort_rows_in_vectors(sort, run, chunk_size)
  local batch = ceil_div(chunk_size, VECTOR_ROWS * sort.length) * VECTOR_ROWS
  local groups = ceil_div(sort.rows, batch)
  local spare <close> = allocate(sort, groups * sort.length)
  return run(
    "sort_rows",
    groups,
    { spare_keys = spare.keys, rows = sort.rows, batch = batch, padded_bits = sort.padded_bits }
  )
end

--- Sorts whole rows in cache, about one chunk of keys for each work-item.
---@param sort lunacl.Sort
---@param run lunacl.RunSortKernel
---@param chunk_size integer
---@return boolean
local function sort_short_rows(sort, run, chunk_size)
  local batch = ceil_div(chunk_size, sort.length)
  local groups = ceil_div(sort.rows, batch)
  local spare <close> = allocate(sort, groups * sort.length)
  return run("sort_rows", groups, { spare_keys = spare.keys, spare_payloads = payload_argument(spare), batch = batch })
end

--- Splits each row into buckets, and then sorts each bucket in cache.
---@param sort lunacl.Sort
---@param run lunacl.RunSortKernel
---@param chunks integer
---@return boolean
local function sort_long_rows(sort, run, chunks)
  local settings, rows = sort.settings, sort.rows
  local buckets = settings.max_buckets
  while buckets > MIN_BUCKETS and buckets * settings.bucket_keys > sort.length do
    buckets = buckets // 2
  end
  local all_buckets = rows * buckets
  local splits <close> = core.empty(sort.queue, rows * (buckets + SPLIT_FIELDS), sort.keys.dtype)
  local counts <close> = core.empty(sort.queue, all_buckets * chunks, sort.count_type)
  local spare <close> = allocate(sort, rows * sort.length)

  if not run("choose_split", rows, { buckets = buckets, splits = splits }) then return false end
  if not run("histogram", rows * chunks, { buckets = buckets, splits = splits, counts = counts }) then return false end
  reductions.scan("sum", counts.dtype)(counts, { exclusive = true, dtype = counts.dtype, out = counts })
  if not run("scatter", rows * chunks, { buckets = buckets, splits = splits, starts = counts }) then return false end
  local batch = math.max(all_buckets // (settings.compute_units * BUCKET_BATCHES_PER_CORE), 1)
  return run("sort_buckets", ceil_div(all_buckets, batch), {
    spare_keys = spare.keys,
    spare_payloads = payload_argument(spare),
    starts = counts,
    buckets = all_buckets,
    batch = batch,
  })
end

---@param sort lunacl.Sort
---@param sorted lunacl.Records
local function sort_on_cpu(sort, sorted)
  local settings = sort.settings
  local even_size = ceil_div(sort.rows * sort.length, settings.compute_units * CHUNKS_PER_CORE)
  local chunk_size = math.max(even_size, settings.min_split_length // 2)
  if suits_vectors(sort) then sort.file = "vector_rows" end
  launch(sort, sort, sorted, function()
    return chunk_size
  end, function(run, chunks)
    if sort.file == "vector_rows" then return sort_rows_in_vectors(sort, run, chunk_size) end
    if sort.length < settings.min_split_length then return sort_short_rows(sort, run, chunk_size) end
    return sort_long_rows(sort, run, chunks)
  end)
end

-- The sort on a GPU: kernels/sort/warp.cl and local_rows.cl.

---@param compiled lunacl.CompiledKernels
---@return integer
local function one_tile(compiled)
  return compiled.tile
end

--- Counts the digits of every pass.
---@param sort lunacl.Sort
---@param sorted lunacl.Records
---@return lunacl.Array starts where each digit's keys start in their row, for each pass
---@return lunacl.Array statuses the cleared status words of the look-back
---@return integer tile the size of the tiles that those words are for
local function count_digits(sort, sorted)
  local settings, rows, length, count_type = sort.settings, sort.rows, sort.length, sort.count_type
  local passes = dtypes.facts(sort.keys.dtype).size
  local even_size = ceil_div(rows * length, settings.compute_units * settings.groups_per_unit)
  local function whole_tiles(compiled)
    return ceil_div(math.min(even_size, LARGEST_PART // 2), compiled.tile) * compiled.tile
  end
  -- Counting reads no payload, so the output's stands in for it. If the real one were lazy, using
  -- it both here and in the first pass would materialise it.
  local from = { keys = sort.keys, payload = sorted.payload }
  local starts, statuses, tile
  launch(sort, from, sorted, whole_tiles, function(run, chunks, compiled)
    tile = compiled.tile
    statuses = core.empty(sort.queue, length > tile and rows * ceil_div(length, tile) << DIGIT_BITS or 1, count_type)
    -- A row of one tile uses neither array, but the parameters need a buffer.
    starts = statuses
    if length <= tile then return true end
    local part_chunks = math.min(LARGEST_PART // whole_tiles(compiled), chunks)
    local parts = ceil_div(chunks, part_chunks)
    local counts <close> = core.constant(sort.queue, rows * parts * passes << DIGIT_BITS, "uint32", 0):eval()
    local arguments = { counts = counts, part_chunks = part_chunks, statuses = statuses, status_count = statuses.size }
    starts = core.empty(sort.queue, rows * passes << DIGIT_BITS, count_type)
    return run("histogram", rows * chunks, arguments)
      and run("find_starts", rows * passes, { counts = counts, parts = parts, starts = starts })
  end)
  return starts, statuses, tile
end

--- Runs the passes, which must all use the tile size that the status words were made for. If a pass
--- is compiled with another size, this lowers the work-group size for all of them and returns false,
--- and the sort must start again.
---@param sort lunacl.Sort
---@param sorted lunacl.Records
---@return boolean
local function try_passes(sort, sorted)
  local passes = ceil_div(sort.bits or (8 * dtypes.facts(sort.keys.dtype).size), DIGIT_BITS)
  local starts, statuses, tile = count_digits(sort, sorted)
  local _ <close> = setmetatable({ starts = starts, statuses = statuses }, Scratch)
  return each_pass(sort, sorted, passes, function(pass, from, to)
    local has_same_tile = true
    launch(sort, from, to, one_tile, function(run, chunks, compiled)
      has_same_tile = compiled.tile == tile
      if not has_same_tile then
        local group = compiled.settings.group * math.min(tile, compiled.tile) // compiled.tile
        sort.settings = tuning.override(sort.queue, "sort", { group = group })
        return true
      end
      return run("scatter", sort.rows * chunks, {
        starts = starts,
        statuses = statuses,
        pass = pass - 1,
        keeps_keys = sort.drops_keys and pass == passes and 0 or 1,
      })
    end)
    return has_same_tile
  end)
end

--- Gives false if the rows do not fit a tile, which shrinks with the work-group that the device allows.
---@param sort lunacl.Sort
---@param sorted lunacl.Records
---@return boolean
local function sort_rows_in_local_memory(sort, sorted)
  local tile_rows = sort.settings.group * sort.settings.row_items >> sort.padded_bits
  if tile_rows == 0 then return false end
  launch(options.merge(sort, { file = "local_rows" }), sort, sorted, one_tile, function(run, _, compiled)
    tile_rows = compiled.settings.group * sort.settings.row_items >> sort.padded_bits
    local arguments = { rows = sort.rows, padded_bits = sort.padded_bits }
    return tile_rows == 0 or run("sort_rows", ceil_div(sort.rows, tile_rows), arguments)
  end)
  return tile_rows > 0
end

local specializations = setmetatable({}, { __mode = "k" })

--- Applies a vendor's changes for one kind of sort. Kernels are cached by their table of settings, so this gives the
--- same one each time.
---@param settings lunacl.Settings
---@param kind "for_keys"|"for_records"
---@return lunacl.Settings
local function specialized(settings, kind)
  if not settings[kind] then return settings end
  local own = specializations[settings] or {}
  specializations[settings], own[kind] = own, own[kind] or options.merge(settings, settings[kind])
  return own[kind]
end

---@param sort lunacl.Sort
---@param sorted lunacl.Records
local function sort_on_gpu(sort, sorted)
  if sort_rows_in_local_memory(sort, sorted) then return end
  local is_light = not sort.payload and dtypes.facts(sort.keys.dtype).size <= 4
  sort.settings = specialized(sort.settings, is_light and "for_keys" or "for_records")
  local settings = sort.settings
  local large_tile = settings.group * settings.item_bytes // 4
  -- Large tiles would be too few to fill the device, and their kernel takes longer to build.
  local is_small = sort.length > large_tile and sort.keys.size < large_tile * settings.compute_units
  sort.item_bytes = is_small and math.min(settings.item_bytes, SMALL_ITEM_BYTES) or settings.item_bytes
  repeat
    local is_sorted = try_passes(sort, sorted)
  until is_sorted
end

-- The sort on a device that cuts long loops short: kernels/sort/merge.cl.

---@param sort lunacl.Sort
---@param sorted lunacl.Records
local function sort_by_merging(sort, sorted)
  local passes = 1
  while 1 << passes < sort.length do
    passes = passes + 1
  end
  each_pass(sort, sorted, passes, function(pass, from, to)
    launch(sort, from, to, function()
      return sort.settings.chunk_size
    end, function(run, chunks)
      return run("merge", sort.rows * chunks, { width = 1 << pass - 1 })
    end)
    return true
  end)
end

local VARIANTS = { serial = sort_on_cpu, warp = sort_on_gpu, merge = sort_by_merging }

--- Returns new contiguous arrays, sorted along the last axis.
---@param request lunacl.SortRequest
---@return lunacl.Array keys
---@return lunacl.Array? payload
function radix_sort.sort(request)
  local keys, sort = request.keys, request --[[@as lunacl.Sort]]
  local facts = dtypes.facts(keys.dtype)
  sort.queue, sort.length = keys.queue, keys.shape[keys.ndim]
  local sorted = allocate(sort, keys.shape)
  if keys.size > 0 then
    sort.rows = keys.size // sort.length
    sort.flip = (facts.category == "signed" and 1 << 8 * facts.size - 1 or 0) ~ (sort.descending and -1 or 0)
    sort.count_type = keys.size < 1 << 30 and "uint32" or "uint64"
    sort.settings = tuning.settings(sort.queue, "sort", sort.length)
    sort.file, sort.padded_bits = sort.settings.variant, 2
    while 1 << sort.padded_bits < sort.length do
      sort.padded_bits = sort.padded_bits + 1
    end
    -- The kernels read the keys more than once, so a lazy expression is evaluated first.
    keys:eval()
    VARIANTS[sort.settings.variant](sort, sorted)
  end
  return sorted.keys, sorted.payload
end

return radix_sort

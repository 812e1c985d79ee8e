--- Runs the kernels of kernels/sort/: a stable sort of each row, with one payload or none.

local accumulate = require "lunacl.array.accumulate"
local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local kernel_cache = require "lunacl.launch.kernel_cache"
local options = require "lunacl.base.options"
local reduce = require "lunacl.array.reduce"
local shapes = require "lunacl.base.shapes"
local tuning = require "lunacl.launch.tuning"

local pieces = shapes.pieces
local radix_sort = {}

local DIGIT_BITS = 8
local LEAST_BUCKETS = 16
local INFINITY_BITS = { float16 = "0x7c00", float32 = "0x7f800000U", float64 = "0x7ff0000000000000UL" }

--- Keys and the payload that moves with them.
---@class lunacl.Records
---@field keys lunacl.Array
---@field payload? lunacl.Array

---@class lunacl.SortRequest: lunacl.Records the last axis is sorted; the payload broadcasts
---@field descending? boolean
---@field bits? integer
---@field drops_keys? boolean whether only the payload is wanted

---@class lunacl.Sort: lunacl.SortRequest
---@field queue lunacl.Queue
---@field rows integer
---@field length integer
---@field flip integer
---@field count_type string
---@field settings lunacl.Settings

--- Keys that a work-item holds. Narrow ones take a register each all the same.
---@param signature lunacl.Signature
---@param settings lunacl.Settings
---@return integer
local function items_of(signature, settings)
  local bytes = 4
  for _, input in ipairs(signature.inputs) do
    bytes = math.max(bytes, dtypes.facts(input.dtype).size)
  end
  return settings.item_bytes // bytes
end

local GLUE = [[
#define HAS_PAYLOAD %d
#define WORD_BITS (8 * $S)
typedef $K Key;
typedef $P Payload;
typedef %s Count;
INLINE Key key_of(Inputs in) { return as_$K(in.in1); }
INLINE Payload payload_of(Inputs in) { return %s; }
]]

---@param count_type string
---@return lunacl.KernelTemplate
local function template_for(count_type)
  return {
    key = "sort " .. count_type,
    name = "sort",
    tile = function(signature, settings)
      return settings.variant == "warp" and settings.group * items_of(signature, settings) or 1
    end,
    parts = function(signature, settings)
      local key, payload = signature.inputs[1].dtype, signature.inputs[2] and signature.inputs[2].dtype
      local glue = GLUE:format(payload and 1 or 0, dtypes.facts(count_type).ctype, payload and "as_$P(in.in2)" or "0")
        :gsub("%$(%u)", {
          S = dtypes.facts(count_type).size,
          K = dtypes.unsigned_ctype(key),
          P = dtypes.unsigned_ctype(payload or "uint32"),
        })
      if INFINITY_BITS[key] then glue = ("%s#define INFINITY_BITS %s\n"):format(glue, INFINITY_BITS[key]) end
      if settings.variant == "warp" then glue = ("%s#define ITEMS %d\n"):format(glue, items_of(signature, settings)) end
      return { file = ("sort/%s.cl"):format(settings.variant), glue = glue }
    end,
  }
end

local TEMPLATES = { uint32 = template_for "uint32", uint64 = template_for "uint64" }

local Scratch = {
  __close = function(records)
    for _, array in pairs(records) do
      array:release()
    end
  end,
}

--- Room for records. Closing it hands the memory back at once.
---@param sort lunacl.Sort
---@param shape integer|integer[]
---@return lunacl.Records
local function allocate(sort, shape)
  local payload = sort.payload and core.empty(sort.queue, shape, sort.payload.dtype)
  return setmetatable({ keys = core.empty(sort.queue, shape, sort.keys.dtype), payload = payload }, Scratch)
end

---@alias lunacl.RunSortKernel fun(name: string, groups: integer, arguments?: table): boolean

--- Calls `steps` with a function that runs one of the kernels from `from` to `to`.
---@param sort lunacl.Sort
---@param from lunacl.Records
---@param to lunacl.Records
---@param chunk_for fun(compiled: lunacl.CompiledKernels): integer
---@param steps fun(run: lunacl.RunSortKernel, chunks: integer, compiled: lunacl.CompiledKernels): boolean
local function launch(sort, from, to, chunk_for, steps)
  local plan <close>, signature = core.plan {
    queue = sort.queue,
    shape = sort.keys.shape,
    row_length = sort.length,
    inputs = { from.keys, from.payload },
  }
  kernel_cache.launch(sort.queue, TEMPLATES[sort.count_type], signature, sort.settings, function(compiled)
    local chunk = chunk_for(compiled)
    local chunks = pieces(sort.length, chunk)
    local common = {
      length = sort.length,
      chunk = chunk,
      chunks = chunks,
      flip = sort.flip,
      keys = to.keys,
      payloads = to.payload or to.keys,
    }
    return steps(function(name, groups, arguments)
      return core.run(plan, { kernel = compiled[name], groups = groups, arguments = options.merge(common, arguments) })
    end, chunks, compiled)
  end)
end

--- Turns counts into the places where their keys start.
---@param counts lunacl.Array
---@return true
local function to_starts(counts)
  accumulate.cumsum(counts, { exclusive = true, dtype = counts.dtype, out = counts })
  return true
end

---@param sort lunacl.Sort
---@param sorted lunacl.Records
local function sort_on_cpu(sort, sorted)
  local settings, rows, length = sort.settings, sort.rows, sort.length
  local tasks = settings.units * 4
  local chunk = math.max(pieces(rows * length, tasks), settings.split_from // 2)
  launch(sort, sort, sorted, function()
    return chunk
  end, function(run, chunks)
    if length < settings.split_from then
      local batch = pieces(chunk, length)
      local spare <close> = allocate(sort, pieces(rows, batch) * length)
      return run(
        "sort_rows",
        pieces(rows, batch),
        { spare_keys = spare.keys, spare_payloads = spare.payload or spare.keys, batch = batch }
      )
    end
    local buckets = settings.most_buckets
    while buckets > LEAST_BUCKETS and buckets * settings.bucket_keys > length do
      buckets = buckets // 2
    end
    local all = rows * buckets
    local batch = math.max(all // (tasks * 8), 1)
    local splits <close> = core.empty(sort.queue, rows * (buckets + 3), sort.keys.dtype)
    local counts <close> = core.empty(sort.queue, all * chunks, sort.count_type)
    local spare <close> = allocate(sort, rows * length)
    return run("survey", rows, { buckets = buckets, splits = splits })
      and run("count", rows * chunks, { buckets = buckets, splits = splits, counts = counts })
      and to_starts(counts)
      and run("scatter", rows * chunks, { buckets = buckets, splits = splits, starts = counts })
      and run(
        "sort_buckets",
        pieces(all, batch),
        {
          spare_keys = spare.keys,
          spare_payloads = spare.payload or spare.keys,
          starts = counts,
          buckets = all,
          batch = batch,
        }
      )
  end)
end

---@param compiled lunacl.CompiledKernels
---@return integer
local function one_tile(compiled)
  return compiled.tile
end

--- Where each digit's keys start in their row, for every pass, and cleared words for the tiles.
---@param sort lunacl.Sort
---@param sorted lunacl.Records
---@return lunacl.Array starts
---@return lunacl.Array words
---@return integer tile
local function count_digits(sort, sorted)
  local settings, rows, length = sort.settings, sort.rows, sort.length
  local passes = dtypes.facts(sort.keys.dtype).size
  local function chunk_for(compiled)
    return pieces(pieces(rows * length, settings.units * settings.groups_per_unit), compiled.tile) * compiled.tile
  end
  local starts, words, tile
  -- Counting reads no payload; a lazy one that took part here would be stored for the first pass.
  launch(sort, { keys = sort.keys, payload = sorted.payload }, sorted, chunk_for, function(run, chunks, compiled)
    tile = compiled.tile
    words = core.empty(sort.queue, length > tile and rows * pieces(length, tile) << DIGIT_BITS or 1, sort.count_type)
    starts = words
    if length <= tile then return true end
    local counts <close> = core.empty(sort.queue, { rows, chunks, passes, 1 << DIGIT_BITS }, sort.count_type)
    if not run("count", rows * chunks, { counts = counts, words = words, word_count = words.size }) then
      return false
    end
    starts = reduce.sum(counts, { axis = 2, dtype = sort.count_type })
    accumulate.cumsum(starts, { axis = 3, exclusive = true, dtype = sort.count_type, out = starts })
    return true
  end)
  return starts, words, tile
end

--- Calls `step` for each pass until one gives false. Each reads what the one before wrote, and the
--- last writes `sorted`.
---@param sort lunacl.Sort
---@param sorted lunacl.Records
---@param passes integer
---@param step fun(pass: integer, from: lunacl.Records, to: lunacl.Records): boolean
---@return boolean
local function alternate(sort, sorted, passes, step)
  local spare <close> = passes > 1 and allocate(sort, sort.keys.shape) or nil
  local from = { keys = sort.keys, payload = sort.payload }
  for pass = 1, passes do
    local to = (passes - pass) % 2 == 1 and spare or sorted
    if not step(pass, from, to) then return false end
    from = to
  end
  return true
end

--- Gives false if a pass got a smaller tile than the words were made for. It then makes the
--- tiles of all passes that small, for another try.
---@param sort lunacl.Sort
---@param sorted lunacl.Records
---@return boolean
local function try_passes(sort, sorted)
  local passes = pieces(sort.bits or (8 * dtypes.facts(sort.keys.dtype).size), DIGIT_BITS)
  local starts, words, tile = count_digits(sort, sorted)
  local _ <close> = setmetatable({ starts, words }, Scratch)
  return alternate(sort, sorted, passes, function(pass, from, to)
    local fits = true
    launch(sort, from, to, one_tile, function(run, chunks, compiled)
      fits = compiled.tile == tile
      if not fits then
        sort.settings = tuning.limit_group(
          sort.queue,
          "sort",
          compiled.settings.group * math.min(tile, compiled.tile) // compiled.tile
        )
      end
      return not fits
        or run(
          "scatter",
          sort.rows * chunks,
          { starts = starts, words = words, pass = pass - 1, keeps_keys = sort.drops_keys and pass == passes and 0 or 1 }
        )
    end)
    return fits
  end)
end

---@param sort lunacl.Sort
---@param sorted lunacl.Records
local function sort_on_gpu(sort, sorted)
  if sort.length <= sort.settings.short_row then
    return launch(sort, sort, sorted, one_tile, function(run, _, compiled)
      return run("sort_rows", pieces(sort.keys.size, compiled.settings.group))
    end)
  end
  repeat
  until try_passes(sort, sorted)
end

---@param sort lunacl.Sort
---@param sorted lunacl.Records
local function sort_by_merging(sort, sorted)
  local passes = 1
  while 1 << passes < sort.length do
    passes = passes + 1
  end
  alternate(sort, sorted, passes, function(pass, from, to)
    launch(sort, from, to, function()
      return sort.settings.chunk
    end, function(run, chunks)
      return run("merge", sort.rows * chunks, { width = 1 << pass - 1 })
    end)
    return true
  end)
end

local VARIANTS = { serial = sort_on_cpu, warp = sort_on_gpu, merge = sort_by_merging }

--- Gives new contiguous arrays, sorted along the last axis.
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
    sort.settings = tuning.settings(sort.queue, "sort")
    -- The kernels read the input more than once.
    keys:eval()
    VARIANTS[sort.settings.variant](sort, sorted)
  end
  return sorted.keys, sorted.payload
end

return radix_sort

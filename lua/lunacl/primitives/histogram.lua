--- Launches the kernels of kernels/histogram/. Each work-group fills a histogram of its own, so that
--- work-groups never contend for a bin, and the histograms are then summed.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local kernel_cache = require "lunacl.launch.kernel_cache"
local shapes = require "lunacl.base.shapes"
local tuning = require "lunacl.launch.tuning"

local ceil_div = shapes.pieces
local histogram = {}

local CHUNK_STEP = 4096 -- A chunk's size is a multiple of this, and so of any pack.
local MAX_CHUNK_SIZE = 1 << 30 -- A work-group's counts must fit in 32 bits.

local LONGEST_FLOAT_RUN = 1 << 16 -- This keeps the error of a sum from growing with its length.
local SPARE_BINS = { serial = 16, ["local"] = 0 }

local GLUE = [[
typedef %s Total;
typedef %s Bin;
typedef %s16 BinVector;
#define SPARE_BINS %d
#define WEIGHT(in, lane) %s]]

---@type lunacl.KernelTemplate
local TEMPLATE = {
  key = "histogram",
  name = "bincount",
  parts = function(signature, settings)
    local bin, weight = dtypes.unsigned_ctype(signature.inputs[1].dtype), signature.inputs[2]
    -- Only unsigned integers may overflow.
    local total = weight and dtypes.facts(weight.dtype).is_float and "double"
      or dtypes.unsigned_ctype(weight and weight.dtype or "uint32")
    return {
      file = ("histogram/%s.cl"):format(settings.variant),
      glue = GLUE:format(total, bin, bin, SPARE_BINS[settings.variant], weight and "(in).in2 lane" or "1"),
    }
  end,
}

--- Returns whether the device's kernel can make this histogram.
---@param indices lunacl.Array
---@param bins integer
---@param weight_dtype? string the dtype of the weights, if there are any
---@return boolean
function histogram.supports(indices, bins, weight_dtype)
  local settings = tuning.settings(indices.queue, "histogram")
  if indices.size == 0 or bins == 0 or bins > settings.max_bins then return false end
  if not weight_dtype then return true end
  -- Only the CPU's kernel takes weights. It adds them one by one, which is too inaccurate in float32.
  return settings.variant == "serial" and (dtypes.facts(weight_dtype).is_integer or weight_dtype == "float64")
end

--- Returns the number of elements for each work-group. That is at least about the number of bins,
--- since each work-group must also clear and store its whole histogram.
---@param size integer
---@param bins integer
---@param settings lunacl.Settings
---@return integer
function histogram.chunk_size(size, bins, settings)
  local groups = math.min(settings.compute_units * settings.groups_per_unit, size // math.max(bins, CHUNK_STEP))
  local wanted = math.min(ceil_div(size, math.max(groups, 1)), settings.max_chunk_size or MAX_CHUNK_SIZE)
  return ceil_div(wanted, CHUNK_STEP) * CHUNK_STEP
end

--- Returns the count in each bin as int64, or the sum of its weights. Ask `histogram.supports` first.
---@param indices lunacl.Array each element's bin from 0, as int32 or int64; those out of range are left out
---@param bins integer
---@param weights? lunacl.Array
---@param rows? integer if given, the elements are so many rows, and the result has a histogram for each
---@return lunacl.Array
function histogram.totals(indices, bins, weights, rows)
  local queue = indices.queue
  local settings, length = tuning.settings(queue, "histogram"), indices.size // (rows or 1)
  local chunk_size = histogram.chunk_size(indices.size, bins, settings)
  if weights and dtypes.facts(weights.dtype).is_float then
    chunk_size = math.min(chunk_size, ceil_div(math.max(LONGEST_FLOAT_RUN, 64 * bins), CHUNK_STEP) * CHUNK_STEP)
  end
  -- A chunk's own loop leaves too few iterations for any in a fused input, such as an integer power's.
  if core.has_quirk(queue.device, "QUIRK_ENDS_LONG_LOOPS") then core.eval(indices, weights) end
  local chunks, spare_bins = ceil_div(length, chunk_size), SPARE_BINS[settings.variant]
  local totals <close> =
    core.empty(queue, { rows or 1, chunks, bins + spare_bins }, weights and weights.dtype or "uint32")
  local plan <close>, signature = core.plan {
    queue = queue,
    shape = indices.shape,
    row_length = length,
    has_vectors = settings.has_vectors,
    inputs = { indices, weights },
  }
  local arguments = { totals = totals, bins = bins, length = length, chunk_size = chunk_size, chunks = chunks }
  kernel_cache.launch(queue, TEMPLATE, signature, settings, function(compiled)
    return core.run(plan, { kernel = compiled.histogram, groups = (rows or 1) * chunks, arguments = arguments })
  end)
  local used <close> = core.view(totals, { rows or 1, chunks, bins }, totals.strides, 0, totals.dtype)
  local addends <close> = core.cast(used, weights and weights.dtype or "int64")
  return core.reduce(addends, "add", { not rows or nil, true }, false, "bincount")
end

return histogram

--- Stream compaction: keeps the values where a mask is true, in order. A GPU runs
--- kernels/select/compact.cl. Other devices, and wide values, use a scan of the mask.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local memoize = require "lunacl.base.memoize"
local operations = require "lunacl.codegen.operations"
local reduce_scan = require "lunacl.launch.reduce_scan"
local scan = require("lunacl.generators.scan").scan
local tuning = require "lunacl.launch.tuning"
local warps = require "lunacl.launch.warps"

local compact = {}

local MAX_GATHERED_BYTES = 8 -- A tile of wider values would not fit in local memory.

local BRANCHING_STORE = "if (is_kept) kept[prev_item] = x;"

--- A CPU would mispredict that branch. So it stores every value, and the dropped ones go to spare
--- elements past the end. Each 2^16 values have their own 64, so that cores do not share a cache line.
local BRANCHLESS_STORE =
  "const long spare = n + (i >> 16 << 6); kept[spare + (-(long)is_kept & (prev_item - spare))] = x;"
local VALUES_PER_SPARE = 1 << (16 - 6)

local scan_for = memoize(function(count_type, store)
  return scan {
    name = "compress",
    inputs = "T x, bool is_kept",
    type = count_type,
    map = "is_kept",
    combine = "a + b",
    neutral = "0",
    commutative = true,
    total = true,
    outputs = "T *kept",
    store = store,
  }
end)

---@param values lunacl.Array
---@param mask lunacl.Array
---@return lunacl.Array output which starts with the kept values
---@return integer count
local function compact_by_scan(values, mask)
  local is_serial = tuning.settings(values.queue, "reduce").variant == "serial"
  local spares = is_serial and values.size // VALUES_PER_SPARE + 1 or 0
  local output = core.empty(values.queue, values.size + spares, values.dtype)
  local run = scan_for(dtypes.for_indices(values.size), is_serial and BRANCHLESS_STORE or BRANCHING_STORE)
  return run(values, mask, { out = output, shape = values.shape })
end

--- Returns the number of packs that a work-item holds. Even a narrow value takes a 4-byte register.
---@param signature lunacl.Signature
---@param settings lunacl.Settings
---@return integer
local function packs_of(signature, settings)
  local value_bytes = math.max(dtypes.facts(signature.inputs[1].dtype).size, 4)
  return math.max(settings.item_bytes // (signature.pack * value_bytes), 1)
end

local template_for = memoize(function(count_type)
  return {
    key = "compact " .. count_type,
    name = "compress",
    tile = function(signature, settings)
      return settings.group * packs_of(signature, settings) * signature.pack
    end,
    local_bytes = function(settings, signature)
      local packs = packs_of(signature, settings)
      local gathered = packs * signature.pack * dtypes.facts(signature.inputs[1].dtype).size
      return gathered + warps.shared_bytes(settings, dtypes.facts(count_type).size, packs)
    end,
    parts = function(signature, settings)
      local glue = ("#define PACKS %d\ntypedef %s Item;\ntypedef %s Value;"):format(
        packs_of(signature, settings),
        operations.ctype(count_type),
        operations.ctype(signature.inputs[1].dtype)
      )
      return { file = "select/compact.cl", glue = glue }
    end,
  }
end)

---@param values lunacl.Array
---@param mask lunacl.Array
---@param settings lunacl.Settings
---@return lunacl.Array output which starts with the kept values
---@return integer count
local function compact_in_single_pass(values, mask, settings)
  local queue, size, count_type = values.queue, values.size, dtypes.for_indices(values.size)
  local output = core.empty(queue, size, values.dtype)
  local count <close> = core.empty(queue, 1, count_type)
  local job = reduce_scan.single_pass_job(size, dtypes.facts(count_type).size, settings, template_for(count_type))
  local request = { queue = queue, shape = values.shape, inputs = { values, mask }, whole_outputs = { output } }
  reduce_scan.run(request, job, count)
  return output, count:item()
end

--- Returns a flat array of the values where the mask is true.
---@param values lunacl.Array
---@param mask lunacl.Array of the same shape
---@return lunacl.Array
function compact.kept(values, mask)
  local size = values.size
  if size == 0 then return core.empty(values.queue, 0, values.dtype) end
  local width = dtypes.facts(values.dtype).size
  -- With that driver, the single pass would keep bytes from past the end of its last tile.
  local is_miscompiled = width == 1 and core.has_quirk(values.queue.device, "QUIRK_MISCOMPILES_BYTE_SELECT")
  local settings = width <= MAX_GATHERED_BYTES and not is_miscompiled and tuning.settings(values.queue, "compact", size)
  -- The output has room for every value, so there is no need to count them first.
  local output <close>, count = (settings and compact_in_single_pass or compact_by_scan)(values, mask, settings)
  local kept = core.view(output, count, output.strides, 0, output.dtype)
  if count >= size // 4 then return kept end
  -- A small result is copied, so that it does not keep the large output alive.
  local _ <close> = kept
  return kept:copy()
end

return compact

--- Keeps the values where a mask is true, in one pass over both.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local memoize = require "lunacl.base.memoize"
local operations = require "lunacl.codegen.operations"
local reduce_scan = require "lunacl.launch.reduce_scan"
local scan = require("lunacl.generators.scan").scan
local tuning = require "lunacl.launch.tuning"

local compact = {}

local LARGEST_GATHERED = 8 -- bytes: sixteen such values are a work-item's share of local memory

--- A CPU would mispredict a branch, so there what is dropped goes to a spare place past the end,
--- in a cache line for each chunk.
local STORES = {
  branching = "if (is_kept) kept[prev_item] = x;",
  serial = "const long spare = n + (i >> 16 << 6); kept[spare + (-(long)is_kept & (prev_item - spare))] = x;",
}

local scanner = memoize(function(count_type, store)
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
    store = STORES[store],
  }
end)

---@param values lunacl.Array
---@param mask lunacl.Array
---@return lunacl.Array room
---@return integer count
local function by_scan(values, mask)
  local store = tuning.settings(values.queue, "reduce").variant == "serial" and "serial" or "branching"
  local room =
    core.empty(values.queue, values.size + (store == "serial" and values.size // 1024 + 1 or 0), values.dtype)
  return scanner(dtypes.for_indices(values.size), store)(values, mask, { out = room, shape = values.shape })
end

---@param signature lunacl.Signature
---@param settings lunacl.Settings
---@return integer
local function packs_of(signature, settings)
  return math.max(
    settings.item_bytes // (signature.pack * math.max(dtypes.facts(signature.inputs[1].dtype).size, 4)),
    1
  )
end

local template_for = memoize(function(count_type)
  return {
    key = "compact " .. count_type,
    name = "compress",
    tile = function(signature, settings)
      return settings.group * packs_of(signature, settings) * signature.pack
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
---@return lunacl.Array room
---@return integer count
local function by_gathering(values, mask, settings)
  local queue, size, count_type = values.queue, values.size, dtypes.for_indices(values.size)
  local room = core.empty(queue, size, values.dtype)
  local count <close> = core.empty(queue, 1, count_type)
  local job = reduce_scan.chained_job(size, dtypes.facts(count_type).size, settings, template_for(count_type))
  reduce_scan.run(
    { queue = queue, shape = values.shape, inputs = { values, mask }, whole_outputs = { room } },
    job,
    count
  )
  return room, count:item()
end

--- The values where a mask of their shape is true, flat.
---@param values lunacl.Array
---@param mask lunacl.Array
---@return lunacl.Array
function compact.kept(values, mask)
  local size = values.size
  if size == 0 then return core.empty(values.queue, 0, values.dtype) end
  local settings = dtypes.facts(values.dtype).size <= LARGEST_GATHERED and tuning.settings(values.queue, "compact")
  -- There is room for all, so that one pass does; a small result then moves to memory of its own size.
  local room <close>, count = (settings and by_gathering or by_scan)(values, mask, settings)
  local kept = core.view(room, count, room.strides, 0, room.dtype)
  if count >= size // 4 then return kept end
  local _ <close> = kept
  return kept:copy()
end

return compact

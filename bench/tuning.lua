-- Measures the settings of launch/tuning.lua on the current device: lua bench/tuning.lua [primitive...]
-- Each setting is halved and doubled in turn. A figure is that time over the time with the usual value.

package.path = (arg[0]:match "(.*)/" or ".") .. "/?.lua;" .. package.path

local cl = require "lunacl"
local core = require "lunacl.core"
local measure = require "measure"
local options = require "lunacl.base.options"
local tuning = require "lunacl.launch.tuning"
local warps = require "lunacl.launch.warps"

local queue = cl.current()
local SIZE = queue.device.type == "cpu" and 1 << 24 or 1 << 26
local SIDE = math.tointeger(math.sqrt(SIZE))

local function floats(shape) return cl.random.uniform(shape):eval() end
local function words(shape) return cl.random.bits(shape):eval() end

-- Gives the work of calling `f` on these arguments.
local function calling(f, ...)
  local arguments = { ... }
  return function() return f(table.unpack(arguments)) end
end

local double = cl.elementwise { inputs = "float x", outputs = "float y", body = "y = 2 * x;" }
local total = cl.reduction { inputs = "float x", type = "float", combine = "a + b", neutral = "0" }
local function running_sum(size) return calling(cl.cumsum, words(size), { dtype = "uint32" }) end
local function count(bins) return calling(cl.bincount, (words(SIZE) % bins):astype "int32", bins, { origin = 0 }) end

-- Each primitive has work for `any` of its settings. A threshold has its own, given its usual value.
local WORK = {
  fused = {
    any = function() return calling(cl.sum, floats(SIZE), { keepdims = true }) end,
    task_size = function() return calling(cl.exp, floats(1 << 16)) end,
    items_per_unit = function() return calling(cl.sum, floats { SIDE // 4, SIDE // 4 }, 1) end,
    column_chunk_size = function() return calling(cl.sum, floats { SIZE // 32, 32 }, 1) end,
    min_rows = function(rows) return calling(cl.sum, floats { SIZE // rows, rows }, 1) end,
  },
  map = { any = function() return calling(double, floats(SIZE)) end },
  reduce = { any = function() return calling(total, floats(SIZE), { keepdims = true }) end },
  columns = {
    any = function() return calling(total, floats { SIDE, SIDE }, 1) end,
    min_rows = function(rows) return calling(total, floats { SIZE // rows, rows }, 1) end,
    short_row = function(length) return calling(total, floats { SIZE // length, length }, 2) end,
  },
  single_pass = { any = function() return running_sum(SIZE) end, min_length = running_sum },
  compact = {
    any = function()
      local x = floats(SIZE)
      return function() return x[x:gt(0.5)] end
    end,
  },
  histogram = { any = function() return count(256) end, max_bins = count },
  sort = {
    any = function() return calling(cl.sort, words(SIZE)) end,
    bucket_keys = function() return calling(cl.sort, words(SIZE // 16)) end,
    min_split_length = function(length) return calling(cl.sort, words(length)) end,
    row_items = function() return calling(cl.sort, words { SIZE // 256, 256 }) end,
    network_bytes = function(bytes) return calling(cl.sort, words { SIZE * 16 // bytes, bytes // 64 }) end,
    min_select_size = function(size) return calling(cl.median, floats(size)) end,
  },
  matmul = { any = function() return calling(cl.matmul, floats { SIZE // 512, 64 }, floats { 64, 256 }) end },
  image = {
    any = function() return calling(cl.image.gaussian_blur, floats { SIDE // 2, SIDE // 2 }, 2) end,
    rows = function() return calling(cl.image.rotate, floats { SIDE, SIDE }, 17) end,
  },
}

-- These, and the warp layer's settings, describe the device.
local FACTS = { compute_units = true, own_math = true, has_prefetch = true, is_gpu = true, max_parameter_size = true }

local function seconds_with(primitive, changes, work)
  core.clear_device_caches()
  tuning.override(queue, primitive, changes)
  local has_run, seconds = pcall(measure.medians, { work }, 0.05)
  return has_run and seconds or math.huge
end

-- The values take turns, and the best time of each counts, so that a busy moment spoils none.
local function ratios(primitive, name, value)
  local work = (WORK[primitive][name] or WORK[primitive].any)(value)
  local values, best = { value, math.max(value // 2, 1), value * 2 }, {}
  for _ = 1, 5 do
    for place, candidate in ipairs(values) do
      best[place] = math.min(best[place] or math.huge, seconds_with(primitive, { [name] = candidate }, work))
    end
  end
  core.clear_device_caches()
  return best[2] / best[1], best[3] / best[1]
end

print("device: " .. queue.device.name)
for _, primitive in ipairs(#arg > 0 and arg or options.sorted_keys(WORK)) do
  local settings = tuning.settings(queue, primitive) or {}
  for _, name in ipairs(options.sorted_keys(settings)) do
    local value = settings[name]
    local is_fixed = FACTS[name] or warps.only(settings)[name] or value == 0 or name == "group" and value == 1
    if math.type(value) == "integer" and not is_fixed then
      print(("%s.%s = %d: half %.2f, double %.2f"):format(primitive, name, value, ratios(primitive, name, value)))
      io.stdout:flush()
      collectgarbage()
    end
  end
end

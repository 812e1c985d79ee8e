--- Chooses devices, and makes contexts and queues on them.

local core = require "lunacl.core"
local options = require "lunacl.base.options"

local fail = options.fail
local device = {}

---@alias lunacl.Selector string|integer|lunacl.Device

local RANK = { gpu = 1, accelerator = 2, cpu = 3 }
local NO_DRIVER = "no OpenCL device found: install a driver for your GPU, or PoCL for the CPU"
  .. " (Debian and Ubuntu: pocl-opencl-icd)"

---@return lunacl.Device[]
local function all_devices()
  local all = {}
  for _, platform in ipairs(core.platforms()) do
    -- One broken driver must not hide the others.
    local listed, devices = pcall(core.devices, platform)
    if listed then table.move(devices, 1, #devices, #all + 1, all) end
  end
  return all
end

---@param candidate lunacl.Device
---@param word string in lower case
---@return boolean
local function is_selected(candidate, word)
  if RANK[word] then return candidate.type == word end
  return (candidate.name .. "\n" .. candidate.platform.name):lower():find(word, 1, true) ~= nil
end

--- The devices that match, in the drivers' order.
---@param selector? lunacl.Selector
---@return lunacl.Device[]
function device.devices(selector)
  if core.kind(selector) == "device" then return { options.check("devices", "the device", selector, "device") } end
  local all = all_devices()
  if selector == nil then return all end
  if type(selector) == "number" then return { all[selector] } end
  if type(selector) ~= "string" then
    fail("a device selector is a string, a number or a device, got %s", core.describe(selector))
  end
  local chosen = {}
  for _, candidate in ipairs(all) do
    if is_selected(candidate, selector:lower()) then chosen[#chosen + 1] = candidate end
  end
  return chosen
end

---@param selector lunacl.Selector?
---@param origin string where the selector came from
---@return any never
local function fail_to_match(selector, origin)
  local all = all_devices()
  if #all == 0 then fail(NO_DRIVER) end
  local lines, words = {}, options.sorted_keys(RANK)
  for place, candidate in ipairs(all) do
    local names = ("%s (%s, %s)"):format(candidate.name, candidate.type, candidate.platform.name)
    lines[place] = ("\n  %d: %s"):format(place, names)
    for word in names:lower():gmatch "%w%w%w+" do
      words[#words + 1] = word
    end
  end
  local is_word = type(selector) == "string" and not RANK[selector:lower()]
  return fail(
    "no OpenCL device matches %s%s%s; the devices are:%s",
    core.describe(selector),
    origin,
    is_word and core.suggest(tostring(selector):lower(), words) or "",
    table.concat(lines)
  )
end

---@param chosen lunacl.Device
---@return lunacl.Queue
local function plain_queue(chosen)
  if not chosen.available then fail "it is not available" end
  if not chosen.compiler_available then fail "it has no compiler" end
  return core.queue(core.default_context(chosen), chosen, false, false)
end

--- A queue on the best matching device that can make one.
---@param selector? lunacl.Selector
---@return lunacl.Queue
local function best_queue(selector)
  local origin = ""
  local preset = selector == nil and core.getenv "LUNACL_DEVICE"
  if preset then
    selector, origin = preset:find "^%d+$" and tonumber(preset) or preset, " (from LUNACL_DEVICE)"
  end
  local candidates, failures = device.devices(selector), {}
  if #candidates == 0 then fail_to_match(selector, origin) end
  for rank = 1, 4 do
    for _, candidate in ipairs(candidates) do
      if (RANK[candidate.type] or 4) == rank then
        local works, result = pcall(plain_queue, candidate)
        if works then return result end
        failures[#failures + 1] = ("\n  %s: %s"):format(candidate.name, options.reason(result))
      end
    end
  end
  return fail("no OpenCL device works:%s", table.concat(failures))
end

--- The best device that really works: a GPU, then an accelerator, then a CPU.
---@param selector? lunacl.Selector
---@return lunacl.Device
function device.device(selector)
  local probe <close> = best_queue(selector)
  return probe.device
end

--- The current queue, made at first use.
---@return lunacl.Queue
function device.current()
  local queue = core.current()
  if not queue then
    queue = best_queue()
    core.set_current(queue)
  end
  return queue
end

--- Whether there is a device that works; never raises.
---@return boolean
---@return string? reason
function device.available()
  local works, problem = pcall(device.current)
  if works then return true end
  return false, options.reason(problem)
end

--- A new context.
---@param devices? lunacl.Selector|lunacl.Device[]
---@return lunacl.Context
function device.context(devices)
  devices = core.check_list(devices)
  if type(devices) == "table" and #devices == 0 then fail "context: the list of devices is empty" end
  return core.context(type(devices) == "table" and devices or { device.device(devices) })
end

--- A name or a kind picks among the context's own devices first.
---@param context lunacl.Context
---@param selector lunacl.Selector
---@return lunacl.Device
local function device_of(context, selector)
  for _, own in ipairs(context.devices) do
    if type(selector) == "string" and is_selected(own, selector:lower()) then return own end
  end
  return device.devices(selector)[1] or fail_to_match(selector, "")
end

local QUEUE_OPTIONS = { device = "any", profiling = "boolean", out_of_order = "boolean" }

--- A new queue. Those of one device share a context unless given one.
---@param where? lunacl.Selector|lunacl.Context|table
---@param given? {device: lunacl.Selector?, profiling: boolean?, out_of_order: boolean?}
---@return lunacl.Queue
function device.queue(where, given)
  if type(where) == "table" and given == nil then
    where, given = nil, where
  end
  local opts = options.read("queue", given, QUEUE_OPTIONS)
  local context, chosen
  if core.kind(where) == "context" then
    context = where --[[@as lunacl.Context]]
    chosen = context.devices[1]
    if opts.device ~= nil then chosen = device_of(context, opts.device) end
  else
    if where ~= nil and opts.device ~= nil then fail "queue: the device is given twice" end
    chosen = device.device(opts.device or where)
    context = core.default_context(chosen)
  end
  return core.queue(context, chosen, opts.profiling or false, opts.out_of_order or false)
end

--- Makes a queue current. Closing the result restores the one before.
---@param where lunacl.Selector|lunacl.Queue
---@return table
function device.use(where)
  options.check("use", "a selector, device or queue", where, "any")
  local before, is_open = core.current(), true
  core.set_current(core.kind(where) == "queue" and where or best_queue(where --[[@as lunacl.Selector]]))
  local function restore()
    if is_open then core.set_current(before) end
    is_open = false
  end
  return setmetatable(
    {},
    { __name = "lunacl.use", __metatable = "lunacl.use", __close = restore, __index = { release = restore } }
  )
end

--- Sub-devices of `equally` compute units each, or one for each of `counts`.
---@param self lunacl.Device
---@param given {equally: integer?, counts: integer[]?}
---@return lunacl.Device[]
function device.partition(self, given)
  options.check("partition", "the device", self, "device")
  local opts = options.read("partition", given, { equally = "positive", counts = "list" })
  if (opts.equally == nil) == (opts.counts == nil) then fail "partition: give either equally or counts" end
  local counts, total = opts.counts or { opts.equally }, 0
  for place = 1, math.max(#counts, 1) do
    total = total + options.check("partition", "each count", counts[place], "positive") + 0.0
  end
  if total > self.max_compute_units then
    fail("partition: '%s' has %d compute units, not %.0f", self.name, self.max_compute_units, total)
  end
  if not table.concat(self.partition_properties or {}, " "):find(opts.counts and "by_counts" or "equally") then
    fail("partition: '%s' cannot be partitioned so, which needs OpenCL 1.2 and a device that offers it", self.name)
  end
  return core.partition(self, opts.counts ~= nil, counts)
end

--- Device bytes: `live`, `pooled` and `peak`.
---@param queue? lunacl.Queue
---@return {live: integer, pooled: integer, peak: integer}
function device.memory(queue)
  return core.memory(queue == nil and device.current() or queue)
end

---@param self lunacl.Device
---@param extension string
---@return boolean
function device.has(self, extension)
  options.check("has", "the device", self, "device")
  options.check("has", "the extension", extension, "string")
  return extension:find "^%S+$" ~= nil
    and (" %s "):format(self.extensions):find(" " .. extension .. " ", 1, true) ~= nil
end

return device

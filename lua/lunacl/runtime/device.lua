--- Chooses devices, and makes contexts and queues on them.

local core = require "lunacl.core"
local options = require "lunacl.base.options"

local fail = options.fail
local device = {}

--- A device of a lower rank is preferred. The keys are also the types that a selector can name.
local RANK = { gpu = 1, accelerator = 2, cpu = 3 }
local RANK_OF_OTHERS = 4

local NO_DRIVER = "no OpenCL device found: " .. core.opencl_advice

---@return lunacl.Device[]
local function all_devices()
  local all = core.printable {}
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
local function matches(candidate, word)
  if RANK[word] then return candidate.type == word end
  return (candidate.name .. "\n" .. candidate.platform.name):lower():find(word, 1, true) ~= nil
end

--- Lists the devices that match, in the drivers' order.
---@param selector? lunacl.Selector
---@return lunacl.Device[]
function device.devices(selector)
  if core.kind(selector) == "device" then
    return core.printable { options.check("devices", "the device", selector, "device") }
  end
  local all = all_devices()
  if selector == nil then return all end
  if type(selector) == "number" then return core.printable { all[selector] } end
  if type(selector) ~= "string" then
    fail("a device selector is a string, a number or a device, got %s", core.describe(selector))
  end
  local matching = core.printable {}
  for _, candidate in ipairs(all) do
    if matches(candidate, selector:lower()) then matching[#matching + 1] = candidate end
  end
  return matching
end

---@param selector lunacl.Selector?
---@param origin string where the selector came from
---@return any never
local function fail_to_match(selector, origin)
  local all = all_devices()
  if #all == 0 then fail(NO_DRIVER) end
  local lines, words = {}, options.sorted_keys(RANK)
  for index, candidate in ipairs(all) do
    local names = ("%s (%s, %s)"):format(candidate.name, candidate.type, candidate.platform.name)
    lines[index] = ("\n  %d: %s"):format(index, names)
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

---@param target lunacl.Device
---@return lunacl.Queue
local function plain_queue(target)
  if not target.available then fail "it is not available" end
  if not target.compiler_available then fail "it has no compiler" end
  return core.queue(core.default_context(target), target, false, false)
end

--- Makes a queue on the best matching device. A device that cannot make one is passed over.
---@param selector? lunacl.Selector
---@return lunacl.Queue
local function best_queue(selector)
  local origin = ""
  local from_environment = selector == nil and core.getenv "LUNACL_DEVICE"
  if from_environment then
    selector = from_environment:find "^%d+$" and tonumber(from_environment) or from_environment
    origin = " (from LUNACL_DEVICE)"
  end
  local candidates, failures = device.devices(selector), {}
  if #candidates == 0 then fail_to_match(selector, origin) end
  for rank = 1, RANK_OF_OTHERS do
    for _, candidate in ipairs(candidates) do
      if (RANK[candidate.type] or RANK_OF_OTHERS) == rank then
        local works, result = pcall(plain_queue, candidate)
        if works then return result end
        failures[#failures + 1] = ("\n  %s: %s"):format(candidate.name, options.reason(result))
      end
    end
  end
  return fail("no OpenCL device works:%s", table.concat(failures))
end

--- Returns the best device that works: a GPU, then an accelerator, then a CPU.
---@param selector? lunacl.Selector
---@return lunacl.Device
function device.device(selector)
  local probe <close> = best_queue(selector)
  return probe.device
end

--- Returns the current queue, which is made at first use.
---@return lunacl.Queue
function device.current()
  local queue = core.current()
  if not queue then
    queue = best_queue()
    core.set_current(queue)
  end
  return queue
end

--- Whether there is a device that works. This never raises.
---@return boolean
---@return string? reason
function device.available()
  local works, problem = pcall(device.current)
  if works then return true end
  return false, options.reason(problem)
end

--- Makes a context.
---@param devices? lunacl.Selector|lunacl.Device[]
---@return lunacl.Context
function device.context(devices)
  devices = core.check_list(devices)
  if type(devices) == "table" and #devices == 0 then fail "context: the list of devices is empty" end
  return core.context(type(devices) == "table" and devices or { device.device(devices) })
end

--- Selects a device for a context. A name or a type is matched against the context's own devices first.
---@param context lunacl.Context
---@param selector lunacl.Selector
---@return lunacl.Device
local function device_of(context, selector)
  for _, own in ipairs(context.devices) do
    if type(selector) == "string" and matches(own, selector:lower()) then return own end
  end
  return device.devices(selector)[1] or fail_to_match(selector, "")
end

local QUEUE_OPTIONS = { device = "any", profiling = "boolean", out_of_order = "boolean" }

--- Makes a queue. The queues of one device share a context, unless they are given their own.
---@param where? lunacl.Selector|lunacl.Context|table
---@param given? lunacl.NewQueueOptions
---@return lunacl.Queue
function device.queue(where, given)
  if type(where) == "table" and given == nil then
    where, given = nil, where
  end
  local opts = options.read("queue", given, QUEUE_OPTIONS)
  local context, target
  if core.kind(where) == "context" then
    context = where --[[@as lunacl.Context]]
    target = context.devices[1]
    if opts.device ~= nil then target = device_of(context, opts.device) end
  else
    if where ~= nil and opts.device ~= nil then fail "queue: the device is given twice" end
    target = device.device(opts.device or where)
    context = core.default_context(target)
  end
  return core.queue(context, target, opts.profiling or false, opts.out_of_order or false)
end

--- Makes a queue current. Closing the result restores the previous queue.
---@param where lunacl.Selector|lunacl.Queue
---@return table
function device.use(where)
  options.check("use", "a selector, device or queue", where, "any")
  local previous, is_open = core.current(), true
  core.set_current(core.kind(where) == "queue" and where or best_queue(where --[[@as lunacl.Selector]]))
  local function restore()
    if is_open then core.set_current(previous) end
    is_open = false
  end
  return setmetatable(
    {},
    { __name = "lunacl.use", __metatable = "lunacl.use", __close = restore, __index = { release = restore } }
  )
end

--- Splits a device into sub-devices of `equally` compute units each, or into one for each of `counts`.
---@param self lunacl.Device
---@param given lunacl.PartitionOptions
---@return lunacl.Device[]
function device.partition(self, given)
  options.check("partition", "the device", self, "device")
  local opts = options.read("partition", given, { equally = "positive", counts = "list" })
  if (opts.equally == nil) == (opts.counts == nil) then fail "partition: give either equally or counts" end
  -- The total is a float so that it cannot wrap around. An empty list fails the check of its first entry.
  local counts, total = opts.counts or { opts.equally }, 0.0
  for index = 1, math.max(#counts, 1) do
    total = total + options.check("partition", "each count", counts[index], "positive")
  end
  if total > self.max_compute_units then
    fail("partition: '%s' has %d compute units, not %.0f", self.name, self.max_compute_units, total)
  end
  if not table.concat(self.partition_properties or {}, " "):find(opts.counts and "by_counts" or "equally") then
    fail("partition: '%s' cannot be partitioned so, which needs OpenCL 1.2 and a device that offers it", self.name)
  end
  return core.partition(self, opts.counts ~= nil, counts)
end

--- Returns how many bytes of device memory the queue's context uses, keeps in its pool, and used at its peak.
---@param queue? lunacl.Queue
---@return {live: integer, pooled: integer, peak: integer}
function device.memory(queue)
  return core.memory(queue == nil and device.current() or queue)
end

--- Whether the device has an OpenCL extension.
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

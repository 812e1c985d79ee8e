--- Implements the `lunacl` command.

local cache = require "lunacl.program.cache"
local cl = require "lunacl"
local core = require "lunacl.core"
local families = require "lunacl.launch.families"
local files = require "lunacl.base.files"
local options = require "lunacl.base.options"
local parts = require "lunacl.base.parts"
local system = require "lunacl.base.system"
local tune = require "lunacl.cli.tune"
local tuned = require "lunacl.launch.tuned"

local cli = {}

local USAGE = [[
usage: lunacl info            list the platforms, devices, limits and image formats
       lunacl doctor          find out why OpenCL does not work, and what to install
       lunacl cache [clear]   show or empty the kernel cache
       lunacl tune [DEVICE]   check a device's kernels, and keep their fastest settings
       lunacl tune --reset    forget what tuning has found, on every device
       lunacl help [NAME]     explain a function, as in `lunacl help image.resize`
       lunacl --version

DEVICE is a number from `lunacl info`, a type such as gpu, or a part of a name.
The exit status is 0 on success, 1 on failure and 2 for a wrong command line.
]]

local DEVICE_FIELDS = {
  "type",
  "version",
  "opencl_c_version",
  "driver_version",
  "max_compute_units",
  "max_clock_frequency",
  "global_mem_size",
  "max_mem_alloc_size",
  "local_mem_size",
  "max_work_group_size",
  "max_work_item_sizes",
  "image_support",
  "image2d_max_width",
  "image2d_max_height",
  "svm_capabilities",
  "il_version",
  "extensions",
}

--- This says what to install for a GPU, by its PCI vendor ID.
local GPU_ADVICE = {
  ["0x10de"] = "an NVIDIA GPU: install its driver's OpenCL part (Debian: nvidia-opencl-icd)",
  ["0x1002"] = "an AMD GPU: install ROCm's OpenCL, or Mesa's (Debian: mesa-opencl-icd)",
  ["0x8086"] = "an Intel GPU: install Intel's compute runtime (Debian: intel-opencl-icd)",
}

---@param format string
---@param ... any
local function say(format, ...)
  print(format:format(...))
end

---@param bytes integer
---@return string
local function format_bytes(bytes)
  return bytes < 1 << 20 and ("%.1f KiB"):format(bytes / 2 ^ 10) or ("%.1f MiB"):format(bytes / 2 ^ 20)
end

---@param device lunacl.Device
local function show_formats(device)
  local types = {}
  for _, format in ipairs(cl.image.formats { queue = cl.queue(device) }) do
    types[tostring(format.order)] = (types[tostring(format.order)] or "") .. " " .. format.type
  end
  for _, order in ipairs(options.sorted_keys(types)) do
    say("    %-22s%s", "image order " .. order, types[order])
  end
end

---@param index integer its position in `cl.devices()`
---@param device lunacl.Device
local function show_device(index, device)
  say("  device %d: %s", index, device.name)
  for _, key in ipairs(DEVICE_FIELDS) do
    local value = device[key]
    if type(value) == "table" then value = table.concat(value, " ") end
    if value ~= nil and value ~= "" then
      say("    %-22s %s", key, key:find "mem_.*size$" and format_bytes(value) or tostring(value):gsub("%s+", " "))
    end
  end
  local works, problem = pcall(show_formats, device)
  if not works then say("    does not work: %s", options.reason(problem)) end
end

---@return boolean
local function info()
  local devices = cl.devices()
  for _, platform in ipairs(cl.platforms()) do
    say("%s (%s)", platform.name, platform.version)
    for index, device in ipairs(devices) do
      if device.platform == platform then show_device(index, device) end
    end
  end
  if #devices == 0 then options.fail "no OpenCL device found; `lunacl doctor` says why" end
  return true
end

local function show_drivers()
  local folder = system.icd_folder()
  if not folder then return end
  local count = 0
  for _, name in ipairs(core.list_folder(folder)) do
    local path = system.join(folder, name)
    local library = name:find "%.icd$" and files.read(path, 4096)
    if library then
      count = count + 1
      say("      %s names %s", path, library:match "[^\n]*")
    end
  end
  if count == 0 then
    say("      no driver is registered in %s", folder)
  else
    say("      no driver in %s gave a device: is each library installed?", folder)
  end
end

local function show_gpus()
  local seen = {}
  for _, path in ipairs(system.gpu_vendor_files()) do
    local advice = GPU_ADVICE[(files.read(path, 1 << 16) or ""):match "%S*"]
    if advice and not seen[advice] then
      seen[advice] = true
      say("note  this machine has %s", advice)
    end
  end
end

---@param device lunacl.Device
local function try_kernel(device)
  local _ <close> = cl.use(device)
  local out = cl.array({ 20 }, "int32")
  cl.program("kernel void probe(global int *x) { *x = 2 * *x + 2; }").probe(1, out)
  if out[1] ~= 42 then options.fail("a kernel gave %d in place of 42", out[1]) end
end

--- Says which family of kernels a device gets, and returns false if it gets none.
---@param device lunacl.Device
---@return boolean
local function show_family(device)
  local has_one, family, why = pcall(families.of, device)
  if not has_one then
    say("FAIL  %s", options.reason(family))
    return false
  end
  local findings = tuned.read(device)
  local fault = findings.faults[family]
  say("      it gets the %s kernels, because %s", family, why)
  if fault then say("FAIL  `lunacl tune` found that they get '%s' wrong", fault) end
  for _, key in ipairs(options.sorted_keys(findings.settings)) do
    local setting = key:match("^" .. family .. "%.(.*)")
    if setting then say("      `lunacl tune` has set %s = %d", setting, findings.settings[key]) end
  end
  return not fault
end

--- Tries each step from loading OpenCL to running a kernel, and returns whether the default device works.
---@return boolean
local function doctor()
  local is_loaded, devices = pcall(cl.devices)
  if not is_loaded then
    say("FAIL  %s", options.reason(devices))
    return false
  end
  say "ok    the OpenCL loader opens"
  local working = {}
  for index, device in ipairs(devices) do
    local works, problem = pcall(try_kernel, device)
    local outcome = works and "runs a kernel" or options.reason(problem)
    say("%s  device %d, %s: %s", works and "ok  " or "FAIL", index, device.name, outcome)
    working[device] = works and show_family(device)
  end
  local is_available, reason = cl.available()
  local default = is_available and cl.current().device
  if default then
    say("ok    the default device is %s", default.name)
  else
    say("FAIL  %s", reason)
  end
  if #devices == 0 then show_drivers() end
  if #cl.devices "gpu" == 0 then show_gpus() end
  if cache.prepare() then
    say("ok    kernels are cached in %s", cache.folder())
  else
    say "note  kernels are not cached, so each run builds them"
  end
  for _, part in ipairs(parts.list) do
    local problem = parts.problem(part.name)
    say(problem and "note  %s" or "ok    %s", problem or ("%s, through %s"):format(part.gives, part.library))
  end
  -- Two objects for one device are equal, but may be different table keys.
  for device, works in pairs(working) do
    if device == default then return works end
  end
  return false
end

---@return boolean
local function show_cache()
  local folder = cache.folder()
  if folder then
    local entries, bytes = cache.entries()
    say("%s: %d entries, %s", folder, #entries, format_bytes(bytes))
  else
    say "the kernel cache is off"
  end
  return true
end

---@return boolean
local function clear_cache()
  local is_cleared, problem = cache.clear_cache()
  if not is_cleared then options.fail("%s", problem) end
  return show_cache()
end

--- On a terminal, this keeps one line of standard error for what is being done.
---@param text string
local function show_step(text)
  if core.is_terminal() then io.stderr:write(("\r%-70s\r%s"):format("", text)) end
end

---@param text string
local function show_result(text)
  show_step ""
  print(text)
  io.stdout:flush()
end

---@param selector? string
---@return boolean
local function tune_device(selector)
  local device = cl.device(selector and selector:find "^%d+$" and math.tointeger(tonumber(selector)) or selector)
  show_result("device: " .. device.name)
  local _ <close> = setmetatable({}, {
    __close = function()
      show_step ""
    end,
  })
  tune.run(device, { step = show_step, result = show_result })
  show_result("kept in " .. tuned.path(device))
  return true
end

---@return boolean
local function reset_tuning()
  local paths = tuned.paths()
  for _, path in ipairs(paths) do
    local is_removed, problem = core.remove_file(path)
    if not is_removed then options.fail("%s", problem) end
  end
  say(#paths > 0 and "every device has its usual settings again" or "no device was tuned")
  return true
end

---@return boolean
local function show_version()
  say("lunacl %s", cl.version)
  return true
end

---@param name? string
---@return boolean
local function show_help(name)
  print((name and "" or USAGE .. "\n") .. cl.help(name))
  return true
end

local COMMANDS = {
  help = show_help,
  info = info,
  doctor = doctor,
  cache = show_cache,
  ["cache clear"] = clear_cache,
  tune = tune_device,
  ["tune --reset"] = reset_tuning,
  ["--version"] = show_version,
}
local TAKES_OPERAND = { help = true, tune = true }

---@param arguments string[]
---@return integer status
function cli.main(arguments)
  local line = table.concat(arguments, " ")
  local padded = " " .. line .. " "
  if padded:find " %-%-help " or padded:find " %-h " then
    io.write(USAGE)
    return 0
  end
  local operand = #arguments == 2 and TAKES_OPERAND[arguments[1]] and arguments[2]:match "^[^-].*" or nil
  local command = COMMANDS[operand and arguments[1] or line]
  if not command then
    local hint = core.suggest(line, options.sorted_keys(COMMANDS))
    io.stderr:write(line == "" and "" or ("lunacl: unknown command '%s'%s\n"):format(line, hint), USAGE)
    return 2
  end
  local has_run, result = pcall(command, operand)
  if not has_run then io.stderr:write("lunacl: ", options.reason(result), "\n") end
  return has_run and result and 0 or 1
end

return cli

--- Implements the `lunacl` command.

local cache = require "lunacl.program.cache"
local cl = require "lunacl"
local core = require "lunacl.core"
local files = require "lunacl.base.files"
local options = require "lunacl.base.options"
local system = require "lunacl.base.system"

local cli = {}

local USAGE = [[
usage: lunacl info            list the platforms, devices, limits and image formats
       lunacl doctor          find out why OpenCL does not work, and what to install
       lunacl cache [clear]   show or empty the kernel cache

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
    working[device] = works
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
  if not pcall(require, "lunacl.codec") then say "note  image files are off: lunacl.codec needs libpng and libjpeg" end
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

local COMMANDS = { info = info, doctor = doctor, cache = show_cache, ["cache clear"] = clear_cache }

---@param arguments string[]
---@return integer status
function cli.main(arguments)
  local line = table.concat(arguments, " ")
  local padded = " " .. line .. " "
  if line == "help" or padded:find " %-%-help " or padded:find " %-h " then
    io.write(USAGE)
    return 0
  end
  if not COMMANDS[line] then
    local hint = core.suggest(line, options.sorted_keys(COMMANDS))
    io.stderr:write(line == "" and "" or ("lunacl: unknown command '%s'%s\n"):format(line, hint), USAGE)
    return 2
  end
  local has_run, result = pcall(COMMANDS[line])
  if not has_run then io.stderr:write("lunacl: ", options.reason(result), "\n") end
  return has_run and result and 0 or 1
end

return cli

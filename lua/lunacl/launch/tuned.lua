--- Keeps what `lunacl tune` has found about a device, in a text file beside the kernel cache. A file that
--- cannot be used is ignored.

local cache = require "lunacl.program.cache"
local core = require "lunacl.core"
local files = require "lunacl.base.files"
local options = require "lunacl.base.options"
local system = require "lunacl.base.system"

local tuned = {}

local MAX_BYTES = 1 << 16
local FILE_NAME = "^" .. ("%x"):rep(16) .. "%.tune$"

---@class lunacl.Findings
---@field faults table<string, string> for each family that was wrong, the job that showed it
---@field settings table<string, integer> the best values, under names such as "portable.sort.group"

--- Another driver or another lunacl has other kernels, so it starts afresh.
---@param device lunacl.Device
---@return string? path nil if the cache is off
function tuned.path(device)
  local folder = cache.folder()
  local key = table.concat({ core.version, device.platform.version, device.name, device.driver_version }, "\n")
  return folder and system.join(folder, ("%016x.tune"):format(core.checksum(key)))
end

--- Returns the name under which a setting is kept.
---@param family string
---@param primitive string
---@param name string
---@return string
function tuned.key(family, primitive, name)
  return ("%s.%s.%s"):format(family, primitive, name)
end

---@param lines string
---@return string
local function seal_of(lines)
  return ("checksum %016x\n"):format(core.checksum(lines))
end

---@param device lunacl.Device
---@return lunacl.Findings
function tuned.read(device)
  local path, findings = tuned.path(device), { faults = {}, settings = {} }
  local info = path and core.file_info(path)
  local seal, lines = (info and info.is_private and files.read(path, MAX_BYTES) or ""):match "^(.-\n)(.*)"
  if not seal or seal ~= seal_of(lines) then return findings end
  for family, job in lines:gmatch "wrong (%l+) ([^\n]+)" do
    findings.faults[family] = job
  end
  for name, value in lines:gmatch "best (%S+) (%d+)" do
    findings.settings[name] = math.tointeger(tonumber(value))
  end
  return findings
end

--- Replaces the device's file in one step, so an interruption leaves the old one whole.
---@param device lunacl.Device
---@param findings lunacl.Findings
---@return boolean? is_written
---@return string? problem
function tuned.write(device, findings)
  local lines = {}
  for _, family in ipairs(options.sorted_keys(findings.faults)) do
    lines[#lines + 1] = ("wrong %s %s\n"):format(family, findings.faults[family])
  end
  for _, name in ipairs(options.sorted_keys(findings.settings)) do
    lines[#lines + 1] = ("best %s %d\n"):format(name, findings.settings[name])
  end
  local text = table.concat(lines)
  return files.write(assert(tuned.path(device)), seal_of(text) .. text, "private")
end

--- Lists the files of all devices.
---@return string[] paths
function tuned.paths()
  local folder, paths = cache.folder(), {}
  for _, name in ipairs(folder and core.list_folder(folder) or {}) do
    if name:find(FILE_NAME) then
      paths[#paths + 1] = system.join(folder --[[@as string]], name)
    end
  end
  return paths
end

return tuned

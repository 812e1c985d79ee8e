--- Chooses the family of kernels that a device runs, and says why.

local core = require "lunacl.core"
local options = require "lunacl.base.options"
local tuned = require "lunacl.launch.tuned"
local warps = require "lunacl.launch.warps"

local families = {}

--- Each family asks more of a device and its driver than the one before it.
local NAMES = { "cpu", "portable", "subgroups", "nvidia" }

--- Returns why a device cannot run a family, or nil if it can.
---@param device lunacl.Device
---@param family string
---@return string?
function families.obstacle(device, family)
  local takes_ptx = core.has_quirk(device, "QUIRK_TAKES_INLINE_PTX")
  if family == "nvidia" and not takes_ptx then return "its driver is not NVIDIA's" end
  if family == "subgroups" and not takes_ptx and not warps.has_subgroups(device) then
    return "its driver has no sub-groups"
  end
  return nil
end

--- Returns the family that LUNACL_KERNELS names, or nil if it is not set.
---@param device lunacl.Device
---@return string?
function families.requested(device)
  local name = core.getenv "LUNACL_KERNELS"
  if not name then return nil end
  for _, family in ipairs(NAMES) do
    local obstacle = family == name and families.obstacle(device, family)
    if obstacle then options.fail("LUNACL_KERNELS is '%s', which '%s' cannot run: %s", name, device.name, obstacle) end
    if family == name then return name end
  end
  options.fail("LUNACL_KERNELS must be cpu, portable, subgroups or nvidia, got '%s'%s", name, core.suggest(name, NAMES))
end

--- Returns the fastest of the GPU's families that a device can run.
---@param device lunacl.Device
---@return string family
---@return string why
function families.best_for_gpu(device)
  if not families.obstacle(device, "nvidia") then return "nvidia", "its driver takes NVIDIA's PTX" end
  local obstacle = families.obstacle(device, "subgroups")
  return obstacle and "portable" or "subgroups", obstacle or "its driver has sub-groups"
end

--- Returns the family that a device gets if nothing is requested or tuned.
---@param device lunacl.Device
---@return string family
---@return string why
function families.usual(device)
  if device.type == "cpu" then return "cpu", "it is a CPU" end
  return families.best_for_gpu(device)
end

--- Returns the family to try where one has given a wrong result.
---@param family string
---@return string?
function families.safer(family)
  return ({ nvidia = "portable", subgroups = "portable", portable = "cpu" })[family]
end

--- Returns the family that a device gets.
---@param device lunacl.Device
---@return string family
---@return string why
function families.of(device)
  local requested = families.requested(device)
  if requested then return requested, "LUNACL_KERNELS says so" end
  local family, why = families.usual(device)
  local faults = tuned.read(device).faults
  while faults[family] and families.safer(family) do
    why = ("`lunacl tune` found that the %s kernels get '%s' wrong"):format(family, faults[family])
    family = families.safer(family)
  end
  return family, why
end

return families

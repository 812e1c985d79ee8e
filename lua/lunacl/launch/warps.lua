--- The settings of the warp layer, kernels/warp/lanes.cl, which say how a device's work-items exchange values.

local core = require "lunacl.core"
local options = require "lunacl.base.options"

local warps = {}

--- Each is also a macro in the kernels, named in capitals.
---@class lunacl.WarpSettings
---@field warp integer the lanes in a warp
---@field ptx 0|1 whether the kernels use inline PTX
---@field subgroups 0|1 whether a warp is a sub-group
---@field has_stand_ins 0|1 whether PTX stands in for the sub-group functions
---@field has_shuffle 0|1
---@field has_intel_shuffle 0|1 whether the shuffles are Intel's and not Khronos's
---@field has_ballot 0|1
---@field sets_width 0|1 whether a kernel can say how wide its sub-groups must be
---@field independent_warps 0|1 whether the warps of a work-group may make different calls

--- The form that needs only local memory and barriers.
---@type lunacl.WarpSettings
local BARRIERS = {
  warp = 32,
  ptx = 0,
  subgroups = 0,
  has_stand_ins = 0,
  has_shuffle = 0,
  has_intel_shuffle = 0,
  has_ballot = 0,
  sets_width = 0,
  independent_warps = 0,
}

local NVIDIA_WARPS = { has_shuffle = 1, has_ballot = 1, independent_warps = 1 }
local WIDTHS = { [8] = true, [16] = true, [32] = true, [64] = true }

--- Every GPU of Intel's offers this width, and a wider one leaves a work-item too few registers.
local CHOSEN_WIDTH = 16

---@param holds boolean?
---@return 0|1
local function flag(holds)
  return holds and 1 or 0
end

--- Whether a device has sub-groups, and can say how wide a kernel's are. A device may be older than its
--- platform, and then need not have OpenCL C 2.0, which their kernels are built as.
---@param device lunacl.Device
---@return boolean
function warps.has_subgroups(device)
  return core.platform_version(device) >= 210
    and not device.version:find "^OpenCL 1%."
    and (device:has "cl_khr_subgroups" or device:has "cl_intel_subgroups" or device:has "cl_khr_subgroup_shuffle")
end

--- What the settings for sub-groups depend on.
---@alias lunacl.SubGroupFacts {has: (fun(self: any, extension: string): boolean), sub_group_sizes_intel: integer[]?}

--- Whether a kernel may require the chosen width. Other vendors have the extension too, with their own widths.
---@param device lunacl.SubGroupFacts
---@return boolean
local function offers_chosen_width(device)
  for _, width in ipairs(device:has "cl_intel_required_subgroup_size" and device.sub_group_sizes_intel or {}) do
    if width == CHOSEN_WIDTH then return true end
  end
  return false
end

--- Returns the settings for sub-groups that have some extensions.
---@param device lunacl.SubGroupFacts
---@return lunacl.WarpSettings
function warps.for_subgroups(device)
  local has_khronos, has_intel = device:has "cl_khr_subgroup_shuffle", device:has "cl_intel_subgroups"
  local sets_width = offers_chosen_width(device)
  return options.merge(BARRIERS, {
    warp = sets_width and CHOSEN_WIDTH or nil,
    subgroups = 1,
    has_shuffle = flag(has_khronos or has_intel),
    has_intel_shuffle = flag(has_intel and not has_khronos),
    has_ballot = flag(device:has "cl_khr_subgroup_ballot"),
    sets_width = flag(sets_width),
    independent_warps = 1,
  })
end

--- Returns the settings for a family of kernels that the device can run.
---@param device lunacl.Device
---@param family string
---@return lunacl.WarpSettings
function warps.settings(device, family)
  if family == "nvidia" then return options.merge(BARRIERS, NVIDIA_WARPS, { ptx = 1 }) end
  if family ~= "subgroups" then return BARRIERS end
  if core.has_quirk(device, "QUIRK_TAKES_INLINE_PTX") then
    return options.merge(BARRIERS, NVIDIA_WARPS, { subgroups = 1, has_stand_ins = 1 })
  end
  local independent_warps = flag(not core.has_quirk(device, "QUIRK_SUB_GROUPS_SHARE_BARRIERS"))
  return options.merge(warps.for_subgroups(device), { independent_warps = independent_warps })
end

--- Returns only the warp layer's part of some settings.
---@param settings lunacl.Settings
---@return lunacl.WarpSettings
function warps.only(settings)
  local own = {}
  for name in pairs(BARRIERS) do
    own[name] = settings[name]
  end
  return own
end

--- Returns the same settings for the form with barriers.
---@param settings lunacl.Settings
---@return lunacl.Settings
function warps.with_barriers(settings)
  return options.merge(settings, BARRIERS)
end

--- Returns settings whose work-group is at most `group`, and has whole warps.
---@param settings lunacl.Settings
---@param group integer a power of two
---@return lunacl.Settings
function warps.fit(settings, group)
  if not settings.warp then return options.merge(settings, { group = group }) end
  if group < settings.warp then settings = warps.with_barriers(settings) end
  local warp = math.min(settings.warp, group)
  -- A warp that goes its own way must not share its barriers with others.
  if settings.has_own_chunk and settings.independent_warps == 0 then
    warp = settings.subgroups == 1 and warp or group
    group = warp
  end
  return options.merge(settings, { group = group, warp = warp })
end

--- Whether the kernels call the driver's own sub-group functions.
---@param settings lunacl.Settings
---@return boolean
function warps.are_subgroups(settings)
  return settings.subgroups == 1 and settings.has_stand_ins == 0
end

--- Returns the settings to build with again, if the built kernels' sub-groups are not as wide as was assumed.
--- A compiler may choose yet another width for the new code, and the next try then does without sub-groups.
---@param settings lunacl.Settings
---@param width integer what the kernels report; 0 if they disagree
---@return lunacl.Settings?
function warps.corrected(settings, width)
  if not warps.are_subgroups(settings) or width == settings.warp then return nil end
  if settings.is_width_reported or not WIDTHS[width] then return warps.with_barriers(settings) end
  return options.merge(settings, { warp = width, is_width_reported = true })
end

--- Returns the local memory that each work-item needs for the `Shared` of kernels/warp/scan.cl.
---@param settings lunacl.Settings
---@param item_size integer
---@param packs? integer
---@return integer bytes
function warps.shared_bytes(settings, item_size, packs)
  return item_size * (packs and packs + 1 or 0) + (settings.has_shuffle == 1 and item_size // 8 + 1 or item_size * 2)
end

return warps

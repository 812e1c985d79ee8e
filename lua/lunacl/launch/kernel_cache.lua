--- Builds and keeps the generated kernels of each device, with groups that the device accepts.

local build = require "lunacl.program.build"
local core = require "lunacl.core"
local kernels = require "lunacl.program.kernels"
local options = require "lunacl.base.options"
local signatures = require "lunacl.codegen.signature"
local source = require "lunacl.codegen.source"

local routines = {}

--- A script that makes generators without end must not keep them all.
local MOST_KITS = 1024

--- How to make the kernels of one primitive for any signature.
---@class lunacl.Recipe
---@field key string the same only for recipes that give the same source
---@field name string what errors and profiles call it
---@field flags? lunacl.Flags
---@field parts fun(signature: lunacl.Signature, settings: lunacl.Settings): lunacl.Parts
---@field tile? fun(signature: lunacl.Signature, settings: lunacl.Settings): integer elements per group
---@field local_bytes? integer local memory per work-item

--- The kernels of one program, by their names less "lunacl_".
---@class lunacl.Kit
---@field settings lunacl.Settings as built: the group may be smaller than was asked
---@field signature lunacl.Signature
---@field tile integer
---@field [string] lunacl.Routine

--- The build options of generated code.
---@param device lunacl.Device
---@param flags? lunacl.Flags the user's own
---@return lunacl.Flags
function routines.flags(device, flags)
  flags = flags or { words = {}, folders = {}, macros = "" }
  local words = { "-w", table.unpack(flags.words) }
  if device.platform.name == "Oclgrind" then
    -- It cannot run the 128-bit integers of its own optimiser, nor the notes left by its inliner.
    words[#words + 1] = "-cl-opt-disable -Dalways_inline=noinline"
  elseif device.platform.name == "rusticl" then
    -- Code that its front end has inlined gives wrong results.
    words[#words + 1] = "-Dalways_inline=noinline"
  end
  if table.concat(device.single_fp_config):find "correctly_rounded" and core.platform_version(device) >= 120 then
    words[#words + 1] = "-cl-fp32-correctly-rounded-divide-sqrt"
  end
  return options.merge(flags, { words = words })
end

--- The greatest power of two that is at most `limit`.
---@param limit integer
---@return integer
local function power_of_two(limit)
  local power = 1
  while power * 2 <= limit do
    power = power * 2
  end
  return power
end

---@param queue lunacl.Queue
---@param recipe lunacl.Recipe
---@param signature lunacl.Signature
---@param settings lunacl.Settings
---@param limit integer the largest group to try
---@return lunacl.Kit
local function make_kit(queue, recipe, signature, settings, limit)
  local device = queue.device
  local group = power_of_two(
    math.min(
      limit,
      device.max_work_group_size,
      device.max_work_item_sizes[1],
      device.local_mem_size // 2 // (recipe.local_bytes or 1)
    )
  )
  settings = options.merge(settings, { group = group, ptx = group >= 32 and settings.ptx or 0 })
  local program <close> = build.program {
    queue = queue,
    pieces = source.assemble(signature, settings, recipe.parts(signature, settings)),
    name = ("'%s'"):format(recipe.name),
    flags = routines.flags(device, recipe.flags),
    is_generated = true,
  }
  local kit =
    { settings = settings, signature = signature, tile = recipe.tile and recipe.tile(signature, settings) or group }
  for _, name in ipairs(kernels.names(program)) do
    local entry = name:match "^lunacl_(.*)"
    if entry then
      local routine, largest = core.routine(program, name, recipe.name, group, kit.tile)
      if largest < group and group > 1 then return make_kit(queue, recipe, signature, settings, largest) end
      kit[entry] = routine
    end
  end
  return kit
end

--- The kit for a signature; given one whose launch was refused, a kit with smaller groups.
---@param queue lunacl.Queue
---@param recipe lunacl.Recipe
---@param signature string
---@param settings lunacl.Settings
---@param is_refused? boolean
---@return lunacl.Kit
function routines.kit(queue, recipe, signature, settings, is_refused)
  local target = core.target(queue)
  local kits = target[settings] and target[settings][recipe.key]
  local kit = kits and kits[signature]
  if kit and not is_refused then return kit end

  local limit = kit and kit.settings.group // 2 or settings.group
  kit = make_kit(queue, recipe, signatures.parse(signature), settings, limit)
  target.kit_count = (target.kit_count or 0) + 1
  if target.kit_count > MOST_KITS then
    for key in pairs(target) do
      if key ~= "profile" then target[key] = nil end
    end
  end
  target[settings] = target[settings] or {}
  target[settings][recipe.key] = target[settings][recipe.key] or {}
  target[settings][recipe.key][signature] = kit
  return kit
end

--- Calls `launch` with ever smaller groups until the device accepts them and it returns true.
--- So only the last of its kernels may change the user's arrays.
---@param queue lunacl.Queue
---@param recipe lunacl.Recipe
---@param signature string
---@param settings lunacl.Settings
---@param launch fun(kit: lunacl.Kit): boolean
function routines.launch(queue, recipe, signature, settings, launch)
  local is_refused = false
  while not launch(routines.kit(queue, recipe, signature, settings, is_refused)) do
    is_refused = true
  end
end

return routines

--- Builds and keeps the generated kernels of each device, with groups that the device accepts.

local build = require "lunacl.program.build"
local core = require "lunacl.core"
local kernels = require "lunacl.program.kernels"
local options = require "lunacl.base.options"
local parameters = require "lunacl.codegen.parameters"
local signatures = require "lunacl.codegen.signature"
local source = require "lunacl.codegen.source"

local kernel_cache = {}

--- A script that makes generators without end must not keep them all.
local MOST_PROGRAMS = 1024

--- How to make the kernels of one primitive for any signature.
---@class lunacl.KernelTemplate
---@field key string the same only for templates that give the same source
---@field name string what errors and profiles call it
---@field flags? lunacl.Flags
---@field parts fun(signature: lunacl.Signature, settings: lunacl.Settings): lunacl.Parts
---@field tile? fun(signature: lunacl.Signature, settings: lunacl.Settings): integer elements per group
---@field local_bytes? integer local memory per work-item

--- The kernels of one program, by their names less "lunacl_".
---@class lunacl.CompiledKernels
---@field settings lunacl.Settings as built: the group may be smaller than was asked
---@field signature lunacl.Signature
---@field tile integer
---@field [string] lunacl.GeneratedKernel

--- The build options of generated code.
---@param device lunacl.Device
---@param flags? lunacl.Flags the user's own
---@return lunacl.Flags
function kernel_cache.flags(device, flags)
  flags = flags or { words = {}, folders = {}, macros = "" }
  local words = { "-w", table.unpack(flags.words) }
  if core.has_quirk(device, "QUIRK_CANNOT_RUN_OPTIMISED_CODE") then
    words[#words + 1] = "-cl-opt-disable -Dalways_inline=noinline"
  elseif core.has_quirk(device, "QUIRK_MISCOMPILES_INLINED_CODE") then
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
---@param template lunacl.KernelTemplate
---@param signature lunacl.Signature
---@param settings lunacl.Settings
---@param limit integer the largest group to try
---@return lunacl.CompiledKernels
local function compile(queue, template, signature, settings, limit)
  local device = queue.device
  local group = power_of_two(
    math.min(
      limit,
      device.max_work_group_size,
      device.max_work_item_sizes[1],
      device.local_mem_size // 2 // (template.local_bytes or 1)
    )
  )
  settings = options.merge(settings, { group = group, ptx = group >= 32 and settings.ptx or 0 })
  local plan_parameters = parameters.of_plan(signature, device.max_parameter_size)
  local pieces, own_parameters =
    source.assemble(signature, settings, template.parts(signature, settings), plan_parameters)
  local program <close> = build.program {
    queue = queue,
    pieces = pieces,
    name = ("'%s'"):format(template.name),
    flags = kernel_cache.flags(device, template.flags),
    is_generated = true,
  }
  local compiled =
    { settings = settings, signature = signature, tile = template.tile and template.tile(signature, settings) or group }
  for _, name in ipairs(kernels.names(program)) do
    local entry = name:match "^lunacl_(.*)"
    if entry then
      local kernel, largest = core.generated_kernel(program, {
        name = name,
        label = template.name,
        group = group,
        tile = compiled.tile,
        plan_parameters = plan_parameters,
        own_parameters = own_parameters[name],
      })
      if largest < group and group > 1 then return compile(queue, template, signature, settings, largest) end
      compiled[entry] = kernel
    end
  end
  return compiled
end

--- The compiled for a signature; given one whose launch was refused, a compiled with smaller groups.
---@param queue lunacl.Queue
---@param template lunacl.KernelTemplate
---@param signature string
---@param settings lunacl.Settings
---@param is_refused? boolean
---@return lunacl.CompiledKernels
function kernel_cache.get(queue, template, signature, settings, is_refused)
  local cache = core.device_cache(queue)
  local by_signature = cache[settings] and cache[settings][template.key]
  local compiled = by_signature and by_signature[signature]
  if compiled and not is_refused then return compiled end

  local limit = compiled and compiled.settings.group // 2 or settings.group
  compiled = compile(queue, template, signatures.parse(signature), settings, limit)
  cache.program_count = (cache.program_count or 0) + 1
  if cache.program_count > MOST_PROGRAMS then
    for key in pairs(cache) do
      if key ~= "tuning" then cache[key] = nil end
    end
  end
  cache[settings] = cache[settings] or {}
  cache[settings][template.key] = cache[settings][template.key] or {}
  cache[settings][template.key][signature] = compiled
  return compiled
end

--- Calls `launch` with ever smaller groups until the device accepts them and it returns true.
--- So only the last of its kernels may change the user's arrays.
---@param queue lunacl.Queue
---@param template lunacl.KernelTemplate
---@param signature string
---@param settings lunacl.Settings
---@param launch fun(compiled: lunacl.CompiledKernels): boolean
function kernel_cache.launch(queue, template, signature, settings, launch)
  local is_refused = false
  while not launch(kernel_cache.get(queue, template, signature, settings, is_refused)) do
    is_refused = true
  end
end

return kernel_cache

--- Compiles and caches each device's generated kernels, with a work-group size that the device accepts.

local build = require "lunacl.program.build"
local core = require "lunacl.core"
local kernels = require "lunacl.program.kernels"
local options = require "lunacl.base.options"
local source = require "lunacl.codegen.source"
local warps = require "lunacl.launch.warps"

local kernel_cache = {}

--- Past this many the least recently used goes, so a program that keeps defining kernels does not leak them.
local MAX_PROGRAMS = 1024

--- The local memory that is left for the driver, and for a kernel's arrays of a fixed size.
local SPARE_LOCAL_BYTES = 4096

--- Generates the source of one primitive's kernels, for any signature.
---@class lunacl.KernelTemplate
---@field key string equal for two templates only if they generate the same source
---@field name string the name in errors and profiles
---@field flags? lunacl.Flags the user's build options
---@field parts fun(signature: lunacl.Signature, settings: lunacl.Settings): lunacl.Parts
---@field tile? fun(signature: lunacl.Signature, settings: lunacl.Settings): integer the elements for each work-group
---@field local_bytes? fun(settings: lunacl.Settings, signature: lunacl.Signature): integer that of each work-item

--- The kernels of one program, each under its name without the prefix "lunacl_".
---@class lunacl.CompiledKernels
---@field settings lunacl.Settings those that were compiled in; the work-group may be smaller than requested
---@field signature lunacl.Signature
---@field given lunacl.Settings those that were requested
---@field tile integer
---@field launching {queue: lunacl.Queue} a weak table
---@field [string] lunacl.GeneratedKernel

--- Returns the build options for generated code on a device.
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

--- Returns the greatest power of two that is at most `limit`.
---@param limit integer
---@return integer
local function power_of_two(limit)
  local power = 1
  while power * 2 <= limit do
    power = power * 2
  end
  return power
end

--- Returns the settings with the largest work-group size, up to `limit`, that the device allows.
---@param device lunacl.Device
---@param settings lunacl.Settings
---@param limit integer
---@param local_bytes? fun(settings: lunacl.Settings): integer the local memory that each work-item needs
---@return lunacl.Settings
function kernel_cache.fit_group(device, settings, limit, local_bytes)
  local memory = math.max(device.local_mem_size - SPARE_LOCAL_BYTES, device.local_mem_size // 2)
  local group = power_of_two(math.min(limit, device.max_work_group_size, device.max_work_item_sizes[1]))
  local fitted = warps.fit(settings, group)
  while fitted.group > 1 and local_bytes and fitted.group * local_bytes(fitted) > memory do
    fitted = warps.fit(settings, fitted.group // 2)
  end
  return fitted
end

--- Returns the settings to build with first. Sub-groups are taken to be as wide as they last were.
---@param queue lunacl.Queue
---@param settings lunacl.Settings
---@param flags? lunacl.Flags the user's own
---@return lunacl.Settings
local function first_try(queue, settings, flags)
  if not warps.are_subgroups(settings) then return settings end
  -- The user's version of the language may have no sub-groups.
  if flags and table.concat(flags.words, " "):find "%-cl%-std" then return warps.with_barriers(settings) end
  return options.merge(settings, { warp = settings.sets_width == 0 and core.device_cache(queue).width or nil })
end

--- Builds a program, and returns its kernels by their names without the prefix "lunacl_".
---@param queue lunacl.Queue
---@param template {name: string, flags: lunacl.Flags?}
---@param settings lunacl.Settings
---@param pieces lunacl.Piece[]
---@param own_parameters table<string, string[]>
---@return table kernels
---@return integer largest the largest work-group size that they all allow
---@return lunacl.Settings? corrected the settings to try next, if these were wrong about the sub-groups
local function build_kernels(queue, template, settings, pieces, own_parameters)
  local flags, group = kernel_cache.flags(queue.device, template.flags), settings.group
  local are_subgroups = warps.are_subgroups(settings)
  if are_subgroups then
    local language = queue.device.version:find "^OpenCL 3" and "-cl-std=CL3.0" or "-cl-std=CL2.0"
    table.insert(flags.words, language .. " -cl-uniform-work-group-size")
  end
  if (settings.registers or 0) > 0 then table.insert(flags.words, "-cl-nv-maxrregcount=" .. settings.registers) end
  local program <close> = build.program {
    queue = queue,
    pieces = pieces,
    name = ("'%s'"):format(template.name),
    flags = flags,
    is_generated = true,
  }
  local built, largest, width = {}, group, nil
  for _, name in ipairs(kernels.names(program)) do
    local entry = name:match "^lunacl_(.*)"
    if entry then
      local kernel, allowed, own_width = core.generated_kernel(program, {
        name = name,
        label = template.name,
        group = group,
        own_parameters = own_parameters[name],
        has_subgroups = are_subgroups,
      })
      built[entry], largest, core.attachments(kernel).group = kernel, math.max(math.min(largest, allowed), 1), group
      width = (width or own_width) == own_width and own_width or 0
    end
  end
  local corrected = largest == group and warps.corrected(settings, width or 0) or nil
  if corrected and corrected.subgroups == 1 then core.device_cache(queue).width = width end
  return built, largest, corrected
end

--- Works like `build_kernels`, but builds each kernel alone, when it is first needed. The cache must not
--- keep a queue alive, so the kernels are built for the one that is launching them.
---@param _ lunacl.Queue
---@param template lunacl.KernelTemplate
---@param settings lunacl.Settings
---@param pieces lunacl.Piece[]
---@param own_parameters table<string, string[]>
---@return table kernels
---@return integer largest
local function kernels_on_demand(_, template, settings, pieces, own_parameters)
  local function build_one(built, entry)
    if not own_parameters["lunacl_" .. entry] then return nil end
    local alone = { { text = source.only_kernel(pieces[1].text, "lunacl_" .. entry) }, table.unpack(pieces, 2) }
    built[entry] = build_kernels(built.launching.queue, template, settings, alone, own_parameters)[entry]
    return built[entry]
  end
  return setmetatable({}, { __index = build_one }), settings.group
end

--- Returns the settings with which a template's kernels fit a device.
---@param device lunacl.Device
---@param template lunacl.KernelTemplate
---@param signature lunacl.Signature
---@param settings lunacl.Settings
---@param limit integer the largest work-group size to try
---@return lunacl.Settings
function kernel_cache.fit_template(device, template, signature, settings, limit)
  return kernel_cache.fit_group(device, settings, limit, template.local_bytes and function(fitted)
    return template.local_bytes(fitted, signature)
  end)
end

--- Compiles a template. If a kernel turns out to need a smaller work-group, or to have sub-groups of another
--- width, this compiles it again.
---@param queue lunacl.Queue
---@param template lunacl.KernelTemplate
---@param signature lunacl.Signature
---@param settings lunacl.Settings
---@param limit integer the largest work-group size to try
---@return lunacl.CompiledKernels
local function compile(queue, template, signature, settings, limit)
  settings = kernel_cache.fit_template(queue.device, template, signature, settings, limit)
  local parts = template.parts(signature, settings)
  local is_on_demand = core.has_quirk(queue.device, "QUIRK_COMPILES_EVERY_KERNEL")
  local compiled, largest, corrected = (is_on_demand and kernels_on_demand or build_kernels)(
    queue,
    template,
    settings,
    source.assemble(signature, settings, parts)
  )
  if corrected then return compile(queue, template, signature, corrected, limit) end
  if largest < settings.group then return compile(queue, template, signature, settings, largest) end
  compiled.settings, compiled.signature, compiled.launching = settings, signature, setmetatable({}, { __mode = "v" })
  compiled.tile = template.tile and template.tile(signature, settings) or settings.group
  return compiled
end

--- A device's built programs. Each is at `programs[branch][key]`, and `all` has the time of its last use.
---@param queue lunacl.Queue
---@return {clock: integer, all: table<table, integer>, count: integer, [any]: table}
local function programs_of(queue)
  local cache = core.device_cache(queue)
  cache.programs = cache.programs or { clock = 0, count = 0, all = {} }
  return cache.programs
end

---@param programs table
---@param program table
---@return table program
local function touch(programs, program)
  programs.clock = programs.clock + 1
  programs.all[program] = programs.clock
  return program
end

---@param programs table
---@param program table
local function forget(programs, program)
  local branch = programs[program.branch]
  branch[program.key], programs.all[program], programs.count = nil, nil, programs.count - 1
  if not next(branch) then programs[program.branch] = nil end
end

--- Enters a program under two keys, and evicts the least recently used if there are too many.
---@param programs table
---@param branch string
---@param key string
---@param program table
---@return table program
local function remember(programs, branch, key, program)
  local evicted = programs[branch] and programs[branch][key]
  if not evicted and programs.count >= MAX_PROGRAMS then
    for each, time in pairs(programs.all) do
      if not evicted or time < programs.all[evicted] then evicted = each end
    end
  end
  if evicted then forget(programs, evicted) end
  programs[branch] = programs[branch] or {}
  programs[branch][key], programs.count = program, programs.count + 1
  program.branch, program.key = branch, key
  return touch(programs, program)
end

--- Returns the settings that a scheduled kernel's code needs as macros.
---@param code lunacl.GeneratedCode
---@param settings lunacl.Settings
---@return lunacl.Settings
function kernel_cache.fused_macros(code, settings)
  local macros = { group = settings.group, ptx = settings.ptx, own_math = settings.own_math }
  return code.shared_bytes > 0 and options.merge(macros, warps.only(settings), { is_gpu = settings.is_gpu }) or macros
end

--- Returns the kernel for a scheduled kernel's code, and builds it if it is not in the cache.
---@param queue lunacl.Queue
---@param label string
---@param code lunacl.GeneratedCode
---@param settings lunacl.Settings
---@return lunacl.GeneratedKernel
---@return integer largest the largest work-group size that it allows
function kernel_cache.fused(queue, label, code, settings)
  local programs, branch = programs_of(queue), ("fused %s %d"):format(label, settings.group)
  local program = programs[branch] and programs[branch][code.source]
  if program then return touch(programs, program).fused, program.largest end
  local macros, built, largest = first_try(queue, kernel_cache.fused_macros(code, settings)), nil, nil
  while macros do
    macros = warps.fit(macros, settings.group)
    built, largest, macros =
      build_kernels(queue, { name = label }, macros, source.program(code.source, code.dtypes, macros))
  end
  built.largest = largest
  return remember(programs, branch, code.source, built).fused, largest
end

--- Returns a template's kernels for a signature, and compiles them if they are not in the cache.
---@param queue lunacl.Queue
---@param template lunacl.KernelTemplate
---@param signature lunacl.Signature
---@param settings lunacl.Settings
---@param is_refused? boolean whether the device refused the cached kernels; if so, their work-group size is halved
---@return lunacl.CompiledKernels
local function get(queue, template, signature, settings, is_refused)
  local programs = programs_of(queue)
  -- Joining long keys takes a while, so the signature keeps what it has found.
  local found = signature[template] ---@type table?
  if found and found.given == settings and programs.all[found] and not is_refused then return touch(programs, found) end
  local branch = ("%p %s "):format(settings, signature.is_wide) .. template.key
  found = programs[branch] and programs[branch][signature.source]
  if not found or is_refused then
    local limit = found and found.settings.group // 2 or settings.group
    found = compile(queue, template, signature, first_try(queue, settings, template.flags), limit)
    found.given = settings
    remember(programs, branch, signature.source, found)
  end
  signature[template] = found
  return touch(programs, found)
end

--- Calls `launch` with the compiled kernels. It returns false if the device refuses a work-group size,
--- and is then called again with a smaller one. So only its last kernel may write to the user's arrays.
---@param queue lunacl.Queue
---@param template lunacl.KernelTemplate
---@param signature lunacl.Signature
---@param settings lunacl.Settings
---@param launch fun(compiled: lunacl.CompiledKernels): boolean
function kernel_cache.launch(queue, template, signature, settings, launch)
  local is_refused = false
  repeat
    local compiled = get(queue, template, signature, settings, is_refused)
    compiled.launching.queue, is_refused = queue, true
  until launch(compiled)
end

return kernel_cache

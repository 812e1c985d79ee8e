-- Compiles the GPU's kernels for Intel's and AMD's GPUs, which need not be present: check-gpus.lua DRIVERS OUTPUT
-- It fails on an error, on scratch memory in a kernel that goes over the data, or on too much local memory.

local cl = require "lunacl"
local jobs = require "lunacl.cli.tuning_jobs"
local kernel_cache = require "lunacl.launch.kernel_cache"
local options = require "lunacl.base.options"
local source = require "lunacl.codegen.source"
local tuning = require "lunacl.launch.tuning"
local warps = require "lunacl.launch.warps"

local drivers, output = assert(arg[1]), assert(arg[2])
local libraries = drivers .. "/gpus/usr/lib/x86_64-linux-gnu"

local INTEL, AMD = 0x8086, 0x1002
local KHRONOS = "cl_khr_subgroups cl_khr_subgroup_shuffle cl_khr_subgroup_ballot "
local INTEL_OWN = "cl_intel_subgroups cl_intel_required_subgroup_size "

-- Each has the sub-group extensions of one driver. With none it gets the portable kernels.
local TARGETS = {
  { name = "tgllp", vendor = INTEL, extensions = INTEL_OWN },
  { name = "dg2", vendor = INTEL, extensions = INTEL_OWN .. KHRONOS },
  { name = "gfx1030", vendor = AMD, width = 32, extensions = KHRONOS },
  { name = "gfx90a", vendor = AMD, width = 64, extensions = "cl_khr_subgroups " },
  { name = "gfx906", vendor = AMD, width = 64 },
}
local LOCAL_BYTES = 64 << 10
local LIMITS = { local_mem_size = LOCAL_BYTES, max_work_group_size = 256, max_work_item_sizes = { 256 } }

-- These add up a few partials for each row, with a stack that has to be in memory.
local COLD = { lunacl_combine_partials = true, lunacl_combine_partials_by_group = true }

-- AMD's library lacks these extensions, which Mesa's driver for the same GPUs has.
local AMD_STAND_INS = [[
#define sub_group_shuffle(word, lane) (uint)__builtin_amdgcn_ds_bpermute((lane) * 4, word)
#define sub_group_shuffle_xor(word, bits) sub_group_shuffle(word, get_sub_group_local_id() ^ (bits))
#define sub_group_ballot(holds) as_uint4((ulong2)(__builtin_amdgcn_uicmp(holds, 0, 33), 0))
]]

local PROGRAMS = {
  softmax = function()
    local x = cl.empty { 4096, 1000 }
    local e = (x - x:max { axis = 2, keepdims = true }):exp()
    return e / e:sum { axis = 2, keepdims = true }
  end,
  standardise = function()
    local x = cl.empty { 4096, 256 }
    return (x - x:mean(1)) / x:std(1)
  end,
  stencil = function()
    local u = cl.empty { 512, 512 }
    return u + 0.1 * (u:roll(1, 1) + u:roll(-1, 1) + u:roll(1, 2) + u:roll(-1, 2) - 4 * u)
  end,
}

local function quote(text)
  return "'" .. text:gsub("'", "'\\''") .. "'"
end

local function write(path, text)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(text))
end

local function read(path)
  local file <close> = io.open(path, "rb")
  return file and file:read "a" or ""
end

local function warps_of(target)
  if not target.extensions then return warps.settings(cl.current().device, "portable") end
  local settings = warps.for_subgroups {
    sub_group_sizes_intel = { 8, 16, 32 },
    has = function(_, extension)
      return target.extensions:find(extension .. " ", 1, true) ~= nil
    end,
  }
  return options.merge(settings, { warp = target.width })
end

local function joined(pieces)
  local texts = {}
  for place, piece in ipairs(pieces) do
    texts[place] = piece.text
  end
  return table.concat(texts, "\n")
end

-- Does some work with the target's settings, and returns the texts of its programs. Nothing is built or run.
local function sources_of(target, work)
  local texts, queue, is_caught = {}, cl.current(), false
  tuning.force "portable"
  for primitive, settings in pairs(tuning.for_gpu(target.vendor, warps_of(target))) do
    tuning.override(queue, primitive, options.merge(settings, { is_gpu = 1, has_prefetch = 0, compute_units = 32 }))
  end
  function kernel_cache.launch(_, template, signature, settings)
    settings = kernel_cache.fit_template(LIMITS, template, signature, settings, settings.group)
    texts[joined(source.assemble(signature, settings, template.parts(signature, settings)))] = true
  end
  function kernel_cache.fused(_, _, code, settings)
    texts[joined(source.program(code.source, code.dtypes, kernel_cache.fused_macros(code, settings)))] = true
    -- The schedule cannot go on without a real kernel, so only the first of a program is checked.
    is_caught = true
    error "caught"
  end
  local has_run, problem = pcall(function()
    return work():eval()
  end)
  assert(has_run or is_caught or next(texts), problem)
  return options.sorted_keys(texts)
end

local function works()
  local size, all = 4096 * jobs.WIDTH, options.merge(PROGRAMS)
  for _, job in ipairs(jobs.list) do
    local inputs = {}
    for place, shape in ipairs(jobs.shapes(job, size)) do
      inputs[place] = cl.empty(shape, job.dtype)
    end
    all[job.name] = function()
      return job.work(table.unpack(inputs))
    end
  end
  return all
end

local function command_for(target, path)
  if target.vendor == AMD then
    return ("clang-15 -w -O3 -S -cl-std=CL2.0 -target amdgcn-amd-amdhsa -mcpu=%s %s %s -o %s"):format(
      target.name,
      quote("--rocm-device-lib-path=" .. libraries .. "/amdgcn/bitcode"),
      quote(path .. ".cl"),
      quote(path)
    )
  end
  local ocloc = "LD_LIBRARY_PATH=%s %s compile -device %s -options '-w -cl-std=CL3.0' --format zebin"
    .. " -output_no_suffix -file %s -out_dir %s"
  return ocloc:format(
    quote(libraries),
    quote(drivers .. "/gpus/usr/bin/ocloc"),
    target.name,
    quote(path .. ".cl"),
    quote(output)
  )
end

-- Both compilers describe each kernel in YAML. This returns its bytes of local and of scratch memory.
local function kernels_in(target, compiled)
  local found = {}
  if target.vendor == AMD then
    local pattern = "group_segment_fixed_size: (%d+).-%.name: +(lunacl_%S+).-private_segment_fixed_size: (%d+)"
    for shared, name, scratch in compiled:gmatch(pattern) do
      found[name] = { shared = tonumber(shared), scratch = tonumber(scratch) }
    end
    return found
  end
  local listed = (compiled:match "\nkernels:(\n.-\n)%l" or ""):gsub("\n  %- name:", "\0")
  for name, text in listed:gmatch "%z +(lunacl_%S+)([^\0]*)" do
    local scratch = text:match "per_thread_memory_buffers:.-size: +(%d+)"
    found[name] = { shared = tonumber(text:match "slm_size: +(%d+)" or 0), scratch = tonumber(scratch or 0) }
  end
  return found
end

local function faults_of(build)
  local kernels, faults = kernels_in(build.target, read(build.path)), {}
  if not next(kernels) then return { "does not compile:\n" .. read(build.path .. ".log") } end
  for _, name in ipairs(options.sorted_keys(kernels)) do
    local kernel = kernels[name]
    if kernel.scratch > 0 and not COLD[name] then
      faults[#faults + 1] = ("%s has %d bytes of scratch memory"):format(name, kernel.scratch)
    end
    if kernel.shared > LOCAL_BYTES then
      faults[#faults + 1] = ("%s has %d bytes of local memory"):format(name, kernel.shared)
    end
  end
  return faults
end

assert(os.execute(("rm -rf %s && mkdir -p %s"):format(quote(output), quote(output))))
local builds, commands, all = {}, {}, works()
for _, target in ipairs(TARGETS) do
  for _, name in ipairs(options.sorted_keys(all)) do
    for number, text in ipairs(sources_of(target, all[name])) do
      local path = ("%s/%s-%s-%d"):format(output, target.name, name:gsub(" ", "-"), number)
      write(path .. ".cl", (target.vendor == AMD and AMD_STAND_INS or "") .. text)
      builds[#builds + 1] = { target = target, path = path }
      commands[#commands + 1] = ("%s >%s 2>&1"):format(command_for(target, path), quote(path .. ".log"))
    end
  end
end
local pipe = assert(io.popen('xargs -0 -n 1 -P "$(getconf _NPROCESSORS_ONLN)" sh -c', "w"))
pipe:write(table.concat(commands, "\0"))
pipe:close()

local failed = 0
for _, build in ipairs(builds) do
  local faults = faults_of(build)
  if #faults > 0 then
    failed = failed + 1
    print(("%s.cl: %s"):format(build.path, table.concat(faults, "; ")))
  end
end
print(("%d passed, %d failed"):format(#builds - failed, failed))
os.exit(failed == 0, true)

--- Implements `lunacl tune`: finds a family of kernels that is right on a device, and then its best settings.

local cache = require "lunacl.program.cache"
local cl = require "lunacl"
local core = require "lunacl.core"
local families = require "lunacl.launch.families"
local jobs = require "lunacl.cli.tuning_jobs"
local options = require "lunacl.base.options"
local tuned = require "lunacl.launch.tuned"
local tuning = require "lunacl.launch.tuning"

local tune = {}

--- A job has about as many elements as the device fills in this time.
local FILLING_SECONDS = 0.002
local LEAST_SIZE, MOST_SIZE = 1 << 17, 1 << 26

--- The memory that a job may need for each element, with room to spare for other programs.
local BYTES_PER_ELEMENT = 96

local LEAST_RUNS, TIMING_SECONDS = 5, 0.05

--- A value must take at most this share of the time, twice, to replace another. Less of a gain is noise.
local BETTER = 0.97

---@class lunacl.Search
---@field device lunacl.Device
---@field size integer
---@field family string
---@field findings lunacl.Findings
---@field report {step: fun(text: string), result: fun(text: string)}
local Search = {}
Search.__index = Search

--- Returns the median time of some work whose kernels are built.
---@param work fun(): lunacl.Array
---@return number
local function seconds_of(work)
  local times, queue, first = {}, cl.current(), core.seconds()
  while #times < LEAST_RUNS or core.seconds() - first < TIMING_SECONDS do
    local start = core.seconds()
    local _ <close> = work():eval()
    queue:finish()
    times[#times + 1] = core.seconds() - start
  end
  table.sort(times)
  return times[(#times + 1) // 2]
end

---@param device lunacl.Device
---@return integer
local function size_for(device)
  local most = math.min(MOST_SIZE, device.global_mem_size // BYTES_PER_ELEMENT, device.max_mem_alloc_size // 8)
  local program <close>, size = cl.program "kernel void fill(global int *x) { x[get_global_id(0)] = 1; }", LEAST_SIZE
  local function fill()
    local array = cl.empty(size, "int32")
    program.fill(size, array)
    return array
  end
  while size * 4 <= most * 2 and seconds_of(fill) < FILLING_SECONDS do
    size = math.min(size * 4, most)
  end
  return size // jobs.WIDTH * jobs.WIDTH
end

--- Whether a job gives the right result. A kernel that does not build is as bad as a wrong one. Other errors,
--- such as an interruption or a lack of memory, say nothing about the kernels.
---@param job lunacl.TuningJob
---@param inputs lunacl.Array[]
---@return boolean
---@return string? error the start of the driver's, if that is why
function Search:is_right(job, inputs)
  local has_run, result = pcall(jobs.is_right, job, self.size, inputs)
  if has_run then return result end
  local problem = tostring(result)
  if problem:find "CL_BUILD_PROGRAM_FAILURE" or problem:find "CL_OUT_OF_RESOURCES" then
    return false, options.reason(problem):match "[^\n]*\n?[^\n]*"
  end
  error(result, 0)
end

function Search:save()
  local is_written, problem = tuned.write(self.device, self.findings)
  if not is_written then options.fail("cannot keep the results: %s", problem) end
end

--- Returns the name of the first job that the family gets wrong.
---@return string?
---@return string? error
function Search:first_fault()
  tuning.force(self.family)
  for place, job in ipairs(jobs.list) do
    self.report.step(("checking %s (%d of %d)"):format(job.name, place, #jobs.list))
    local is_right, problem = self:is_right(job, jobs.inputs(job, self.size))
    collectgarbage()
    if not is_right then return job.name, problem end
  end
  return nil
end

function Search:choose_family()
  while true do
    local fault, problem = self:first_fault()
    self.findings.faults[self.family] = fault
    self:save()
    if not fault then return self.report.result(("the %s kernels are right"):format(self.family)) end
    self.report.result(
      ("the %s kernels get '%s' wrong%s"):format(self.family, fault, problem and ": " .. problem or "")
    )
    self.family = families.safer(self.family)
      or options.fail("no family of kernels is right on '%s', so do not trust its results", self.device.name)
  end
end

--- Returns the time of a primitive's jobs with some of its settings changed. A wrong result takes for ever.
---@param primitive string
---@param inputs table<lunacl.TuningJob, lunacl.Array[]>
---@param changes table<string, integer>
---@return number
function Search:seconds_with(primitive, inputs, changes)
  tuning.force(self.family)
  tuning.override(cl.current(), primitive, changes)
  local total = 0
  for job, own in pairs(inputs) do
    if not self:is_right(job, own) then return math.huge end
    total = total + seconds_of(function()
      return job.work(table.unpack(own))
    end)
  end
  return total
end

--- Tries one setting at a time, each with the best of those before it.
---@param primitive string
---@param candidates table<string, integer[]>
---@param progress string
function Search:tune_primitive(primitive, candidates, progress)
  tuning.force(self.family)
  local usual, inputs, best = tuning.settings(cl.current(), primitive), {}, {}
  for _, job in ipairs(jobs.list) do
    if job.primitive == primitive then inputs[job] = jobs.inputs(job, self.size) end
  end
  local seconds, gain = self:seconds_with(primitive, inputs, best), 1.0
  for _, name in ipairs(options.sorted_keys(candidates)) do
    for _, value in ipairs(candidates[name]) do
      self.report.step(("timing %s with %s = %d %s"):format(primitive, name, value, progress))
      local changes = options.merge(best, { [name] = value })
      if value ~= usual[name] and self:seconds_with(primitive, inputs, changes) < seconds * BETTER then
        local old, new = self:seconds_with(primitive, inputs, best), self:seconds_with(primitive, inputs, changes)
        if new < math.min(old, seconds) * BETTER then
          best, seconds, gain = changes, new, gain * math.min(old, seconds) / new
        end
      end
    end
  end
  local changed = {}
  for _, name in ipairs(options.sorted_keys(candidates)) do
    self.findings.settings[tuned.key(self.family, primitive, name)] = best[name]
    if best[name] then changed[#changed + 1] = ("%s = %d"):format(name, best[name]) end
  end
  self:save()
  local outcome = ("%s, %.2f times as fast"):format(table.concat(changed, ", "), gain)
  self.report.result(("%s: %s"):format(primitive, #changed > 0 and outcome or "the usual settings are best"))
end

--- Checks and tunes a device. What it finds is saved after each step.
---@param device lunacl.Device
---@param report {step: fun(text: string), result: fun(text: string)} these are told how it goes
---@param size? integer the elements of a job; by default, as many as suit the device
function tune.run(device, report, size)
  if not cache.prepare() then
    options.fail("tuning needs the kernel cache, which %s", cache.folder() and "cannot be written" or "is off")
  end
  local family = families.requested(device) or families.usual(device)
  local _ <close> = cl.use(device)
  local _ <close> = setmetatable({}, {
    __close = function()
      tuning.force(nil)
    end,
  })
  local self = { device = device, size = size or size_for(device), family = family, report = report }
  self.findings = tuned.read(device)
  setmetatable(self, Search):choose_family()
  -- There the sizes are limits, and larger ones would give wrong results. See QUIRK_ENDS_LONG_LOOPS.
  if core.has_quirk(device, "QUIRK_ENDS_LONG_LOOPS") then return end
  local candidates = jobs.candidates[self.family == "cpu" and "cpu" or "gpu"]
  local primitives = options.sorted_keys(candidates)
  for place, primitive in ipairs(primitives) do
    self:tune_primitive(primitive, candidates[primitive], ("(%d of %d)"):format(place, #primitives))
    collectgarbage()
  end
end

return tune

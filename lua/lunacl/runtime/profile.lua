--- `cl.profile`: where the device's time goes.

local core = require "lunacl.core"
local events = require "lunacl.runtime.events"
local files = require "lunacl.base.files"
local options = require "lunacl.base.options"

local profile = {}

---@alias lunacl.ProfileRow {name: string, calls: integer, seconds: number}
---@alias lunacl.Timing {name: string, queue: integer, start: integer, stop: integer}

local Report = { __name = "lunacl.profile" }

---@param rows lunacl.ProfileRow[]
---@return string
function Report.__tostring(rows)
  local total, lines = 0, { "          ms   share    calls  name" }
  for _, row in ipairs(rows) do
    total = total + row.seconds
  end
  for _, row in ipairs(rows) do
    lines[#lines + 1] = ("%12.3f  %5.1f%%  %7d  %s"):format(
      row.seconds * 1e3,
      total > 0 and 100 * row.seconds / total or 0,
      row.calls,
      row.name
    )
  end
  return table.concat(lines, "\n")
end

---@return lunacl.Timing[]
local function read_timings()
  local timings, queues, count = {}, {}, 0
  for place = 1, math.maxinteger do
    local name, queue, start, stop = core.profiled_command(place)
    if not name then break end
    if not queues[queue] then
      count, queues[queue] = count + 1, count + 1
    end
    if start then
      timings[#timings + 1] = { name = name, queue = queues[queue], start = start, stop = math.max(start, stop) }
    end
  end
  return timings
end

---@param timings lunacl.Timing[]
---@return lunacl.ProfileRow[]
local function summarise(timings)
  local rows, by_name = {}, {}
  for _, timing in ipairs(timings) do
    if not by_name[timing.name] then
      by_name[timing.name] = { name = timing.name, calls = 0, seconds = 0.0 }
      rows[#rows + 1] = by_name[timing.name]
    end
    local row = by_name[timing.name]
    row.calls, row.seconds = row.calls + 1, row.seconds + (timing.stop - timing.start) / 1e9
  end
  table.sort(rows, function(a, b)
    return a.seconds > b.seconds
  end)
  return (setmetatable(rows, Report))
end

---@param text string
---@return string
local function json_string(text)
  local unsafe = utf8 and utf8.len(text) and '[\0-\31"\\]' or '[\0-\31"\\\128-\255]'
  return '"' .. text:gsub(unsafe, function(char)
    return ("\\u%04x"):format(char:byte())
  end) .. '"'
end

--- The Trace Event format, with a thread for each queue.
---@param timings lunacl.Timing[]
---@return string
local function trace_of(timings)
  local zero, lines = math.maxinteger, {}
  for _, timing in ipairs(timings) do
    zero = math.min(zero, timing.start)
  end
  local function microseconds(nanoseconds)
    return ("%d.%03d"):format(nanoseconds // 1000, nanoseconds % 1000)
  end
  for place, timing in ipairs(timings) do
    lines[place] = ('{"name":%s,"ph":"X","pid":1,"tid":%d,"ts":%s,"dur":%s}'):format(
      json_string(timing.name),
      timing.queue,
      microseconds(timing.start - zero),
      microseconds(timing.stop - timing.start)
    )
  end
  return '{"traceEvents":[\n' .. table.concat(lines, ",\n") .. "\n]}\n"
end

--- Weak, so that the recording of a coroutine that was dropped can be collected.
local current = setmetatable({}, { __mode = "v" })

---@param recording table
local function stop(recording)
  -- Lua clears a weak value before it runs that value's finalizer, and a new profile may have begun.
  if recording.is_over or current.recording ~= nil and current.recording ~= recording then return end
  current.recording, recording.is_over = nil, true
  core.set_profiling(false)
end

local Recording = { __close = stop, __gc = stop }

---@param work function
---@return lunacl.Timing[]
local function time(work)
  work()
  events.finish()
  return read_timings()
end

---@param work function
---@return lunacl.Timing[]
local function record(work)
  if current.recording then options.fail "profile: a profile is already being taken" end
  local recording <close> = setmetatable({}, Recording)
  current.recording = recording
  core.set_profiling(true)
  -- An error that ends a coroutine closes none of its variables, so it is caught first.
  local has_worked, result = pcall(time, work)
  stop(recording)
  if not has_worked then error(result, 0) end
  return result
end

--- Runs `work`, and gives the device's time by command, longest first. Gives nil and a message if
--- the trace cannot be written.
---@param work function
---@param given? {trace: string?}
---@return lunacl.ProfileRow[]?
---@return string? problem
function profile.profile(work, given)
  options.check("profile", "the first argument", work, "function")
  local path = options.read("profile", given, { trace = "text" }).trace
  local timings = record(work)
  if path then
    local is_written, problem = files.write(path, trace_of(timings))
    if not is_written then return nil, problem end
  end
  return (summarise(timings))
end

return profile

--- Implements `cl.profile`, which measures the device's time for each command.

local core = require "lunacl.core"
local events = require "lunacl.runtime.events"
local files = require "lunacl.base.files"
local options = require "lunacl.base.options"

local profile = {}

---@alias lunacl.Timing {name: string, operations: string?, queue: integer, start: integer, stop: integer}

local Report = { __name = "lunacl.profile" }

--- The seconds that passed while each report was taken.
local elapsed = setmetatable({}, { __mode = "k" })

---@param rows lunacl.ProfileRow[]
---@return string
function Report.__tostring(rows)
  local total, lines = 0, { "          ms   share    calls  name" }
  for _, row in ipairs(rows) do
    total = total + row.seconds
  end
  local function add(row, indent)
    local share = total > 0 and 100 * row.seconds / total or 0
    lines[#lines + 1] = ("%12.3f  %5.1f%%  %7d  %s%s"):format(row.seconds * 1e3, share, row.calls, indent, row.name)
  end
  for _, row in ipairs(rows) do
    add(row, "")
    for _, part in ipairs(row.parts or {}) do
      add(part, "  ")
    end
  end
  lines[#lines + 1] = ("%12.3f  in all, of %.3f ms that passed"):format(total * 1e3, (elapsed[rows] or 0) * 1e3)
  return table.concat(lines, "\n")
end

--- Returns the timings of the commands that ran. Queues are numbered from 1, in order of first use.
---@return lunacl.Timing[]
local function read_timings()
  local timings, queue_numbers, queue_count = {}, {}, 0
  for index = 1, math.maxinteger do
    local name, queue, start, stop = core.profiled_command(index)
    if not name then break end
    if not queue_numbers[queue] then
      queue_count = queue_count + 1
      queue_numbers[queue] = queue_count
    end
    if start then
      local operations = name:match "^expression: (.*)"
      timings[#timings + 1] = {
        name = operations and "expression" or name,
        operations = operations,
        queue = queue_numbers[queue],
        start = start,
        stop = math.max(start, stop),
      }
    end
  end
  return timings
end

--- Adds up the timings that agree in a field, longest first.
---@param timings lunacl.Timing[]
---@param field "name"|"operations"
---@return lunacl.ProfileRow[]
local function summarise(timings, field)
  local rows, by_name = {}, {}
  for _, timing in ipairs(timings) do
    local name = timing[field]
    if name then
      if not by_name[name] then
        by_name[name] = { name = name, calls = 0, seconds = 0.0 }
        rows[#rows + 1] = by_name[name]
      end
      local row = by_name[name]
      row.calls, row.seconds = row.calls + 1, row.seconds + (timing.stop - timing.start) / 1e9
    end
  end
  table.sort(rows, function(a, b)
    return a.seconds > b.seconds
  end)
  return rows
end

---@param text string
---@return string
local function json_string(text)
  local unsafe = utf8 and utf8.len(text) and '[\0-\31"\\]' or '[\0-\31"\\\128-\255]'
  return '"' .. text:gsub(unsafe, function(char)
    return ("\\u%04x"):format(char:byte())
  end) .. '"'
end

--- Returns the timings as JSON in the Trace Event format, with a thread for each queue.
---@param timings lunacl.Timing[]
---@return string
local function trace_of(timings)
  local earliest, lines = math.maxinteger, {}
  for _, timing in ipairs(timings) do
    earliest = math.min(earliest, timing.start)
  end
  local function microseconds(nanoseconds)
    return ("%d.%03d"):format(nanoseconds // 1000, nanoseconds % 1000)
  end
  for index, timing in ipairs(timings) do
    lines[index] = ('{"name":%s,"ph":"X","pid":1,"tid":%d,"ts":%s,"dur":%s}'):format(
      json_string(timing.name),
      timing.queue,
      microseconds(timing.start - earliest),
      microseconds(timing.stop - timing.start)
    )
  end
  return '{"traceEvents":[\n' .. table.concat(lines, ",\n") .. "\n]}\n"
end

--- `active.profiler` is the profiler that is running. The reference is weak, so that the collector stops
--- the profiler of an abandoned coroutine.
---@type {profiler: table?}
local active = setmetatable({}, { __mode = "v" })

---@param profiler {is_stopped: boolean?}
local function stop(profiler)
  -- Lua clears a weak value before it runs that value's finalizer, so another profiler may have started.
  local is_replaced = active.profiler ~= nil and active.profiler ~= profiler
  if profiler.is_stopped or is_replaced then return end
  active.profiler, profiler.is_stopped = nil, true
  core.set_profiling(false)
end

local Profiler = { __close = stop, __gc = stop }

---@param work function
---@return lunacl.Timing[]
---@return number seconds
local function run_and_read_timings(work)
  local start = core.seconds()
  work()
  events.finish()
  local seconds = core.seconds() - start
  return read_timings(), seconds
end

---@param work function
---@return lunacl.Timing[]
---@return number seconds
local function run_profiled(work)
  -- A profile that could not be stopped for lack of memory ends when it is collected.
  if active.profiler then collectgarbage() end
  if active.profiler then options.fail "profile: a profile is already being taken" end
  local profiler <close> = setmetatable({}, Profiler)
  active.profiler = profiler
  core.set_profiling(true)
  -- An error that ends a coroutine does not close its variables, so catch the error and stop here.
  local has_worked, result, seconds = pcall(run_and_read_timings, work)
  stop(profiler)
  if not has_worked then error(result, 0) end
  return result, seconds
end

--- Runs `work`, and returns the device's time by command, longest first. Returns nil and a message if
--- the trace cannot be written.
---@param work function
---@param given? lunacl.ProfileOptions
---@return lunacl.ProfileRow[]?
---@return string? problem
function profile.profile(work, given)
  options.check("profile", "the first argument", work, "function")
  local path = options.read("profile", given, { trace = "text" }).trace
  local timings, seconds = run_profiled(work)
  if path then
    local is_written, problem = files.write(path, trace_of(timings))
    if not is_written then return nil, problem end
  end
  local rows = setmetatable(summarise(timings, "name"), Report)
  for _, row in ipairs(rows) do
    if row.name == "expression" then row.parts = summarise(timings, "operations") end
  end
  elapsed[rows] = seconds
  return rows
end

return profile

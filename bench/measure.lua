-- The median wall time of some work, warm, up to a device sync, and the times of its peers.

local cl = require "lunacl"
local seconds = require("lunacl.core").seconds

local measure = {}

local LEAST_RUNS, MOST_RUNS, BUDGET = 7, 101, 1

-- A result goes back to the pool before the next is made, as the peers' do.
local function once(work)
  local queue = cl.current()
  local start = seconds()
  local results = { cl.eval(work()) }
  queue:finish()
  local time = seconds() - start
  for _, result in ipairs(results) do
    if type(result) == "userdata" then result:release() end
  end
  return time
end

-- Several kinds of work take turns, so that they meet the same conditions.
function measure.medians(works, budget)
  local times, medians = {}, {}
  for place, work in ipairs(works) do
    once(work)
    once(work)
    times[place] = {}
  end
  local start = seconds()
  while #times[1] < LEAST_RUNS or #times[1] < MOST_RUNS and seconds() - start < (budget or BUDGET) do
    for place, work in ipairs(works) do
      table.insert(times[place], once(work))
    end
  end
  for place, own in ipairs(times) do
    table.sort(own)
    medians[place] = own[(#own + 1) // 2]
  end
  return table.unpack(medians)
end

function measure.show(time) return time < 1e-3 and ("%.1f us"):format(time * 1e6) or ("%.2f ms"):format(time * 1e3) end

-- Joins words into a command for the shell.
function measure.command(...)
  local words = { ... }
  for place, word in ipairs(words) do
    words[place] = "'" .. tostring(word):gsub("'", "'\\''") .. "'"
  end
  return table.concat(words, " ")
end

-- Peers print "time <row> <peer> <seconds>", and notes. This adds them to each row's list, fastest first.
function measure.peer_times(command, times)
  local pipe <close> = assert(io.popen(command))
  for line in pipe:lines() do
    local row, peer, time = line:match "^time (%S+) (%S+) (%S+)"
    if row then
      times[row] = times[row] or {}
      table.insert(times[row], { name = peer, seconds = tonumber(time) })
      table.sort(times[row], function(a, b) return a.seconds < b.seconds end)
    else
      print(line)
    end
  end
  return times
end

return measure

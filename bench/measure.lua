-- The median wall time of some work, warm, up to a device sync.

local cl = require "lunacl"
local seconds = require("lunacl.core").seconds

local measure = {}

local LEAST_RUNS, MOST_RUNS, BUDGET = 7, 101, 1

-- Each result goes back to the pool before the next is made, as the peers' do.
local function once(work, repeats)
  local queue = cl.current()
  local start = seconds()
  for _ = 1, repeats do
    local result = work()
    if type(result) == "userdata" then result:release() end
  end
  queue:finish()
  return (seconds() - start) / repeats
end

function measure.median(work, repeats, budget)
  repeats = repeats or 1
  once(work, repeats)
  once(work, repeats)
  local times, start = {}, seconds()
  while #times < LEAST_RUNS or #times < MOST_RUNS and seconds() - start < (budget or BUDGET) do
    times[#times + 1] = once(work, repeats)
  end
  table.sort(times)
  return times[(#times + 1) // 2]
end

return measure

-- The median wall time of some work, warm, up to a device sync.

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

return measure

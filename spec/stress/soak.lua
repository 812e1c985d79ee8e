-- Works in every area for a while, and runs the collector only to measure, at the end of each quarter.
-- Prints the handles, Lua's KiB and the resident KiB at each. LUNACL_LIBRARY must be spec/support/faulty.c.
--
--   MALLOC_MMAP_THRESHOLD_=65536 lua soak.lua SECONDS

local areas = require "stress.areas"
local cl = require "lunacl"
local faulty = require "spec.faulty"
local seconds = require("lunacl.core").seconds

local LONGEST = 1 << 18
local WARM_UP_ROUNDS = 32

local function round(length)
  for _, area in ipairs(areas) do
    -- PoCL's compiler keeps a few KiB of each program that it loads, which would hide a leak of ours.
    assert(area.forgets_kernels or area.work(), area.name)
  end
  assert(cl.range(length, 1, -1, "int32"):sort()[length] == length)
end

-- Short and long sorts have different kernels.
round(10)
round(1 << 12)
round(LONGEST)
-- The warm-up is counted in rounds, so that a slow machine does as much of it as a fast one.
for _ = 1, WARM_UP_ROUNDS do
  round(math.random(LONGEST))
end
for _ = 1, 4 do
  local finish, rounds = seconds() + tonumber(arg[1]) / 4, 0
  repeat
    round(math.random(LONGEST))
    rounds = rounds + 1
  until seconds() > finish
  for _ = 1, 2 do
    collectgarbage()
    cl.finish()
  end
  cl.trim()
  local status <close> = assert(io.open "/proc/self/status")
  print(faulty.handles(), collectgarbage "count" // 1, status:read("a"):match "VmRSS:%s*(%d+)", rounds)
end

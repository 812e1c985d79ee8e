-- Fails each OpenCL call, or each of Lua's allocations, in turn through every area. Prints what
-- goes wrong. LUNACL_LIBRARY must be spec/support/faulty.c.
--
--   lua failures.lua calls|allocations [STEP]

local areas = require "stress.areas"
local cl = require "lunacl"
local faulty = require "spec.faulty"

local what, step = arg[1], math.tointeger(arg[2] or 1)

local function handles_at_rest()
  for _ = 1, 2 do
    collectgarbage()
    cl.finish()
  end
  cl.trim()
  return faulty.handles()
end

local function is_clean(problem)
  if what == "allocations" and problem:find "not enough memory" then return true end
  return problem:find "^[^:]*areas%.lua:%d+: " and not problem:find "attempt to"
end

local count = 0
for _, area in ipairs(areas) do
  assert(area.work() and area.work(), area.name)
  local held, reported = handles_at_rest(), {}
  local function report(index, problem)
    if not reported[problem] then print(("%s, at %d: %s"):format(area.name, index, problem)) end
    reported[problem] = true
  end
  -- A retry may get past a single failure, but not past a run of them.
  for _, span in ipairs { what == "calls" and 0 or 1, 1 << 40 } do
    for index = 1, math.huge, step do
      local is_reached, has_worked, result = faulty.failing(what, index, index + span, area.work)
      if not is_reached then break end
      count = count + 1
      if has_worked and not result then report(index, "a wrong result") end
      if not has_worked and not is_clean(result) then report(index, result) end
      -- A wait that failed while freeing memory counts as failed work, which each queue reports once.
      for _ = 1, span > 1 and 4 or 0 do
        pcall(cl.finish)
      end
      local has_recovered, next_result = pcall(area.work)
      if not (has_recovered and next_result) then report(index, "then " .. tostring(next_result)) end
      local now = handles_at_rest()
      if now ~= held then report(index, ("%+d handles"):format(now - held)) end
      held = now
    end
  end
end
print(count .. " failures")

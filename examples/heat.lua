-- Lets heat spread over a plate whose edges stay cold, and saves a picture of it.
--
--   lua5.4 examples/heat.lua [out.png]

local cl = require "lunacl"

local SIZE, STEPS, RATE = 256, 1000, 0.2
local inner, before, after = { 2, -2 }, { 1, -3 }, { 3, -1 }

-- Each of these waves keeps its shape and fades at a known rate, which gives the check.
local y, x = cl.indices({ SIZE, SIZE }, { origin = 0 })
local function wave(across, down, steps)
  local function bend(count)
    return 4 * RATE * math.sin(math.pi * count / (SIZE - 1) / 2) ^ 2
  end
  return (x * (across / (SIZE - 1))):sinpi()
    * (y * (down / (SIZE - 1))):sinpi()
    * (1 - bend(across) - bend(down)) ^ steps
end
local function plate(steps)
  return wave(1, 1, steps) + wave(5, 3, steps)
end

local u = plate(0)
for _ = 1, STEPS do
  local centre = u[{ inner, inner }]
  local around = u[{ before, inner }] + u[{ after, inner }] + u[{ inner, before }] + u[{ inner, after }]
  u[{ inner, inner }] = centre + RATE * (around - 4 * centre) -- one kernel; it reads before it writes
end

local error = (u - plate(STEPS)):abs():max()
print(("largest error after %d steps: %.1e"):format(STEPS, error))
assert(error < 1e-3)

local glow = (u / u:max()):unsqueeze(3) * 3 - cl.array { 0.0, 1, 2 } -- red, then yellow, then white
assert(cl.image.save(arg[1] or "heat.png", glow))

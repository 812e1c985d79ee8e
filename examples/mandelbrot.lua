-- Draws the Mandelbrot set with a plain Lua function, compiled for the device.
--
--   lua5.4 examples/mandelbrot.lua [out.png]

local cl = require "lunacl"

local WIDTH, HEIGHT, LIMIT = 1200, 900, 300

-- The steps until the point escapes, with a fraction that smooths the bands; 0 if it never does.
local function escape_time(re, im)
  local x, y = 0.0, 0.0
  for step = 1, LIMIT do
    x, y = x * x - y * y + re, 2 * x * y + im
    if x * x + y * y > 256 then return step + 3 - math.log(math.log(x * x + y * y), 2) end
  end
  return 0
end

local function wave(time, phase)
  return 0.5 + 0.5 * math.cos(0.9 * math.sqrt(time) + phase)
end

local function colour(re, im)
  local time = escape_time(re, im)
  if time == 0 then return 0, 0, 0 end
  return wave(time, 2), wave(time, 1.4), wave(time, 0.6)
end

local res, ims = cl.linspace(-2.2, 1, WIDTH), cl.linspace(1.2, -1.2, HEIGHT):unsqueeze(2)
local picture = cl.stack({ cl.map(colour, res, ims) }, { axis = 3 })
assert(cl.image.save(arg[1] or "mandelbrot.png", picture))

-- It is still a Lua function, so the interpreter can check a pixel.
assert(math.abs(picture[{ 100, 200, 1 }] - colour(res[200], ims[{ 100, 1 }])) < 1e-4)

-- Draws the interpolation methods side by side: nearest, linear, cubic, spline and lanczos.
--
--   lua5.4 examples/methods.lua [out.png]

local cl = require "lunacl"

local SIDE = 160
local pixels = cl.random.new(4):uniform({ 7, 7, 1 }):gt(0.55) * cl.array { 0.65, 0.5, 0.1 }
  + cl.array { 0.2, 0.25, 0.4 }

local panels = {}
for _, method in ipairs { "nearest", "linear", "cubic", "spline", "lanczos" } do
  if #panels > 0 then panels[#panels + 1] = cl.ones { SIDE, 6, 3 } end
  panels[#panels + 1] = cl.image.resize(pixels, { width = SIDE, method = method })
end
assert(cl.image.save(arg[1] or "methods.png", cl.concatenate(panels, { axis = 2 })))

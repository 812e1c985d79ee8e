-- host.c runs this with its own buffers, and then calls the result each frame.

local cl = require "lunacl"

local positions, velocities = ...
local target, PULL, DRAG = cl.array { 3.0, 4.0 }, 25, 10

positions:set(cl.random.normal(positions.shape))

return function(seconds)
  velocities:set(velocities + seconds * (PULL * (target - positions) - DRAG * velocities))
end

-- Corrects a lens's radial distortion.
--
--   lua5.4 examples/undistort.lua [in.jpg K [out.png]]     K is below 0 for a barrel, such as -0.1
--
-- With no picture, it bends a grid and checks that the correction straightens it.

local cl = require "lunacl"

-- Offsets from the centre, in half diagonals, and the way back to pixels.
local function centred(height, width)
  local y, x = cl.indices { height, width }
  local reach = math.sqrt(height ^ 2 + width ^ 2) / 2
  return (x - (width + 1) / 2) / reach,
    (y - (height + 1) / 2) / reach,
    function(u, v)
      return u * reach + (width + 1) / 2, v * reach + (height + 1) / 2
    end
end

-- The lens puts a point at radius r at r (1 + k r²), so that is where each pixel is fetched from.
local function undistort(photo, k)
  local u, v, to_pixels = centred(table.unpack(photo.shape))
  local stretch = 1 + k * (u * u + v * v)
  local x, y = to_pixels(u * stretch, v * stretch)
  return cl.image.sample(photo, x, y, { method = "cubic", border = "constant" })
end

if arg[1] then
  local k = assert(tonumber(arg[2] or ""), "give K after the picture")
  assert(cl.image.save(arg[3] or "undistorted.png", undistort(assert(cl.image.load(arg[1])), k)))
  return
end

local K = -0.08
local function grid(u, v)
  return ((12 * u):cospi() * (12 * v):cospi() + 1) / 2
end
local u, v = centred(480, 640)
local squared = u * u + v * v
local shrink = cl.ones_like(squared)
for _ = 1, 12 do
  shrink = 1 / (1 + K * squared * shrink ^ 2)
end
local error = (undistort(grid(u * shrink, v * shrink), K) - grid(u, v)):abs():max()
print(("largest error after correction: %.1e"):format(error))
assert(error < 1e-3)

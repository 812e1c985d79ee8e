-- Counts and measures the cells in a noisy 16-bit TIFF stack, and saves a picture of them. With no
-- stack, it first makes one.
--
--   lua5.4 examples/cells.lua [out.png [stack.tif]]

local cl = require "lunacl"

local output, input = arg[1] or "cells.png", arg[2]
local SMALLEST = 30 -- A region of fewer voxels is a speck.

if not input then
  local random, light = cl.random.new(3), 0
  local z, y, x = cl.indices { 24, 256, 256 }
  for cell = 0, 24 do
    local a, b, c, size = table.unpack(random:uniform(4):totable())
    local dx, dy, dz = x - (cell % 5 * 48 + 20 + 24 * a), y - (cell // 5 * 48 + 20 + 24 * b), z - (9 + 6 * c)
    light = light + (dx * dx + dy * dy + 4 * dz * dz):lt((6 + 5 * size) ^ 2)
  end
  input = output:gsub("%.%a+$", "") .. ".tif"
  assert(cl.image.save(input, random:poisson(x.shape, 20 + 20 * light, "uint16") * 200, { pages = true }))
end

local stack = assert(cl.image.load(input, { pages = true }))
local smooth = cl.image.median_filter(stack, 3, { volume = true })
local labels, count = cl.image.label(smooth:gt((smooth:median() + smooth:quantile(0.995)) / 2), { volume = true })

local voxels = labels:bincount(count)
local function mean_of(values)
  return (labels:bincount(count, { weights = values:astype "float32" }) / voxels):totable()
end
local z, y, x = cl.indices(stack.shape)
local xs, ys, zs, brightness = mean_of(x), mean_of(y), mean_of(z), mean_of(stack)
local cells = voxels:ge(SMALLEST):nonzero()
print "     x      y     z  voxels  brightness"
for _, k in ipairs(cells:totable()) do
  print(("%6.1f %6.1f %5.1f %7d %11.0f"):format(xs[k], ys[k], zs[k], voxels[k], brightness[k]))
end
print(("%d cells"):format(#cells))
assert(arg[2] or #cells == 25)

local slice = cl.image.colorize(stack[#stack // 2 + 1], { colormap = "gray" })
local found = cl.image.colorize(cl.where(labels:isin(cells), labels, 0):max(1))
assert(cl.image.save(output, cl.concatenate({ slice, found }, 2)))

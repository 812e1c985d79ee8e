-- Finds the centres of clusters of points.

local cl = require "lunacl"

local COUNT = 200000
local truth = cl.array { { 0.0, 0 }, { 8, 1 }, { 3, 9 }, { -6, 5 } }
local random = cl.random.new(1)
local points = truth[random:integers(COUNT, 1, #truth)] + random:normal { COUNT, 2 }

-- Broadcasting and the sum fuse, so the differences are never stored.
local function distances(centres)
  return ((points:unsqueeze(2) - centres) ^ 2):sum(3)
end

-- Each starting centre is the point farthest from those before it.
local centres = points[{ { 1, 1 } }]
while #centres < #truth do
  local farthest = distances(centres):min(2):argmax()
  centres = cl.concatenate { centres, points[{ { farthest, farthest } }] }
end

repeat
  local nearest, former = distances(centres):argmin(2), centres
  local sums = cl.zeros_like(centres):scatter_add(nearest, points, { axis = 1 })
  centres = sums / nearest:bincount(#centres):unsqueeze(2)
until centres:allclose(former)

local function by_x(rows)
  return select(2, cl.sort_by_key(rows[{ {}, 1 }], rows))
end
print(by_x(centres))
assert(by_x(centres):allclose(by_x(truth), { atol = 0.03 }))

-- The pull of gravity among many bodies, as a tiled kernel written in Lua.
--
-- Each work-group copies a tile of bodies into local memory, and all its work-items then read that tile.

local cl = require "lunacl"

local SOFTENING = 0.01

local function gravity(bodies, pulls)
  local i, me, size = cl.id(), cl.local_id(), cl.group_size()
  local tile, pull = cl.local_array(size, "float4"), { 0, 0, 0 }
  for start = 0, #bodies - 1, size do
    -- A body past the end reads as zeros, so it has no mass.
    for lane = 1, 4 do
      tile[me][lane] = bodies[start + me][lane]
    end
    cl.barrier()
    for k = 1, size do
      local gap = { tile[k].x - bodies[i].x, tile[k].y - bodies[i].y, tile[k].z - bodies[i].z }
      local inverse = cl.rsqrt(gap[1] ^ 2 + gap[2] ^ 2 + gap[3] ^ 2 + SOFTENING)
      for axis = 1, 3 do
        pull[axis] = pull[axis] + gap[axis] * tile[k].w * inverse * inverse * inverse
      end
    end
    cl.barrier()
  end
  pulls[i][1], pulls[i][2], pulls[i][3] = pull[1], pull[2], pull[3]
end

local count, group = 1000, math.min(64, cl.current().device.max_work_group_size)
local bodies, pulls = cl.random.uniform(count, { dtype = "float4" }), cl.empty { count, 3 }
cl.kernel(gravity)({ count, group = group, round_up = true }, bodies, pulls)

-- Array code gives the same.
local columns = bodies:view("float32"):reshape { count, 4 }
local places, masses = columns[{ {}, { 1, 3 } }], columns[{ {}, { 4, 4 } }]
local gaps = places - places:unsqueeze(2)
local expected = (gaps * masses * ((gaps ^ 2):sum { axis = 3, keepdims = true } + SOFTENING) ^ -1.5):sum(2)
assert(pulls:allclose(expected, { atol = 0.01, rtol = 1e-3 }))
print(("the strongest pull among %d bodies is %.1f"):format(count, pulls:norm({ axis = 2 }):max()))

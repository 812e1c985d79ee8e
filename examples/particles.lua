-- Counts each particle's neighbours by way of a grid: sort by cell, find where each cell starts,
-- and look only in the nine cells around.

local cl = require "lunacl"

local COUNT, SIDE = 20000, 64
local RADIUS = 1 / SIDE

local Particle = cl.struct("Particle", "float2 position; int id; int neighbours;")
local particles, random = cl.zeros(COUNT, Particle), cl.random.new(1)
local x, y = particles:field("position"):field "x", particles:field("position"):field "y"
x:set(random:uniform(COUNT))
y:set(random:uniform(COUNT))
particles:field("id"):set(cl.range(1, COUNT))

local cells = (y * SIDE):astype "int32" * SIDE + (x * SIDE):astype "int32"
local _, starts, sorted = cl.group_by(cells, particles, { count = SIDE * SIDE, origin = 0 })

local program = cl.program(Particle.declaration .. [[
  #pragma OPENCL FP_CONTRACT OFF
  kernel void count_neighbours(global Particle *particles, global const int *starts, float reach) {
    global Particle *own = particles + get_global_id(0);
    int2 cell = convert_int2(own->position * SIDE);
    int count = 0;
    for (int row = max(cell.y - 1, 0); row <= min(cell.y + 1, SIDE - 1); row++) {
      /* Three cells side by side are one stretch of the sorted particles. */
      int first = starts[row * SIDE + max(cell.x - 1, 0)], end = starts[row * SIDE + min(cell.x + 2, SIDE)];
      for (int k = first; k < end; k++) {
        float2 gap = particles[k].position - own->position;
        count += gap.x * gap.x + gap.y * gap.y < reach;
      }
    }
    own->neighbours = count - 1;
  }]], { defines = { SIDE = SIDE } })
program.count_neighbours(COUNT, sorted, starts, RADIUS ^ 2)

local found = cl.empty(COUNT, "int32"):put(sorted:field "id", sorted:field "neighbours")
print(("%d particles have %.2f neighbours each"):format(COUNT, found:mean()))

local by_every_pair = ((x:unsqueeze(2) - x) ^ 2 + (y:unsqueeze(2) - y) ^ 2):lt(RADIUS ^ 2):sum(2) - 1
assert(found:eq(by_every_pair):all())

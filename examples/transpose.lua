-- Transposes a matrix through tiles in local memory, so that reads and writes both run along rows.

local cl = require "lunacl"

local HEIGHT, WIDTH = 1000, 1500
local queue = cl.queue { profiling = true }
local _ <close> = cl.use(queue)

local tile = 16
while tile * tile > queue.device.max_work_group_size do
  tile = tile // 2
end

local program = cl.program(
  [[
  kernel void transpose(int height, int width, global const int *from, global int *to) {
    local int tile[TILE][TILE + 1]; /* the extra column keeps a GPU's memory banks apart */
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    if (left + x < width && top + y < height) tile[y][x] = from[(top + y) * width + left + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (top + x < height && left + y < width) to[(left + y) * height + top + x] = tile[x][y];
  }]],
  { defines = { TILE = tile } }
)

local function whole_tiles(size)
  return (size + tile - 1) // tile * tile
end

local matrix = cl.range(1, HEIGHT * WIDTH, "int32"):reshape { HEIGHT, WIDTH }
local result = cl.empty({ WIDTH, HEIGHT }, "int32")
local range = { whole_tiles(WIDTH), whole_tiles(HEIGHT), group = { tile, tile } }
local event = program.transpose(range, HEIGHT, WIDTH, matrix, result)

print(("%s: %.2f ms"):format(queue.device.name, event:seconds() * 1e3))
assert(result:ne(matrix:transpose()):sum() == 0)

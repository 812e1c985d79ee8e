-- Conway's Game of Life: a stencil written in Lua, with cl.kernel.

local cl = require "lunacl"

local SIZE, STEPS = 64, 100

local step = cl.kernel(function(cells, next_cells)
  local x, y = cl.id(1), cl.id(2)
  local around = -cells[y][x]
  for row = y - 1, y + 1 do
    around = around + cells[row][x - 1] + cells[row][x] + cells[row][x + 1] -- past an edge, a read gives 0
  end
  next_cells[y][x] = around == 3 or around == 2 and cells[y][x] == 1
end)

local GLIDER = { { 0, 1, 0 }, { 0, 0, 1 }, { 1, 1, 1 } }

local function board_with_glider(corner)
  local board = cl.zeros({ SIZE, SIZE }, "uint8")
  board[{ { corner, corner + 2 }, { corner, corner + 2 } }] = GLIDER
  return board
end

local cells, spare = board_with_glider(1), cl.empty({ SIZE, SIZE }, "uint8")
for _ = 1, STEPS do
  step(cells, cells, spare)
  cells, spare = spare, cells
end

-- A glider moves one cell down and to the right in four steps.
assert(cells:eq(board_with_glider(1 + STEPS // 4)):all())
print(("after %d steps the glider has moved %d cells"):format(STEPS, STEPS // 4))

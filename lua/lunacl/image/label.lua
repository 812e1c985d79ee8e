--- Labels the connected components of a mask, with kernels/label/runs.cl.

local accumulate = require "lunacl.array.accumulate"
local core = require "lunacl.core"
local create = require "lunacl.array.create"
local elementwise = require("lunacl.generators.elementwise").elementwise
local memoize = require "lunacl.base.memoize"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local shapes = require "lunacl.base.shapes"
local source_file = require("lunacl.codegen.source").file
local tuning = require "lunacl.launch.tuning"
local views = require "lunacl.array.views"

local fail, op = options.fail, core.operations
local label = {}

local WORD_BITS = 32

--- A connectivity may also be given as the number of a pixel's neighbours.
local BY_NEIGHBOURS = { {}, { [4] = 1, [8] = 2 }, { [6] = 1, [18] = 2, [26] = 3 } }

local DEFINITIONS = {
  pack = {
    inputs = "bool *mask, long row, int column, int width",
    outputs = "uint word",
    body = [[
      global const uchar *pixels = mask + row * width + column * 32;
      const int count = width - column * 32;
      if (count >= 32)
        FOR_UNROLLED (int bit = 0; bit < 32; bit++) word |= (uint)(pixels[bit] != 0) << bit;
      else
        for (int bit = 0; bit < count; bit++) word |= (uint)(pixels[bit] != 0) << bit;]],
  },
  -- Each word looks back at the rows before it: one in its own plane, and three in the plane before.
  unite = {
    inputs = "uint *words, int *firsts, int z, int y, int x, int height, int columns, int connectivity",
    outputs = "int *parents",
    body = [[
      if (x > 0) unite_contacts(words, firsts, parents, i, i - 1, 31, words[i] & words[i - 1] >> 31);
      FOR_ROLLED (int k = 0; k < (words[i] == 0 ? 0 : z > 0 ? 4 : 1); k++) {
        const int back = k > 0, down = k > 0 ? k - 2 : -1, distance = back + (down != 0);
        if ((distance <= connectivity) & ((uint)(y + down) < (uint)height))
          unite_rows(words, firsts, parents, i, i + (long)(down - back * height) * columns,
                     distance < connectivity, x > 0, x + 1 < columns);
      }]],
  },
  flatten = { inputs = "", outputs = "int *parents, int root", body = "root = root_of(parents, i);" },
  paint = {
    inputs = "uint *words, int *firsts, int *numbers, long row, int x, int columns",
    outputs = "int number",
    body = [[
      const long w = row * columns + (x >> 5);
      number = numbers[GREATER(run_at(words, firsts, w, x & 31), 0)] & -(int)(words[w] >> (x & 31) & 1);]],
  },
}

local kernel_for = memoize(function(name, plain_polls)
  local preamble = ("#define PLAIN_POLLS %d\n%s"):format(plain_polls, source_file "label/runs.cl")
  return elementwise(options.merge(DEFINITIONS[name], { name = "label", preamble = preamble }))
end)

---@param mask lunacl.Array of bool, with three axes
---@param connectivity integer
---@return lunacl.Array labels with the rows of all planes in one axis
---@return integer count
local function label_volume(mask, connectivity)
  local keep <close>, queue = operands.temporaries(), mask.queue
  local depth, height, width = table.unpack(mask.shape)
  local columns, rows = shapes.pieces(width, WORD_BITS), core.positions(queue, { depth * height, 1 })
  local function run(name, ...)
    return kernel_for(name, tuning.settings(queue, "map").plain_polls)(...)
  end
  local words = keep(run("pack", mask, rows, core.positions(queue, columns), width))
  local counts = keep(op.popcount(keep(words & ~(words << 1))))
  local firsts = keep(accumulate.cumsum(counts, { dtype = "int32", exclusive = true }))
  local runs = (firsts[{ { -1, -1 } }] + core.cast(counts[{ -1, { -1, -1 } }], "int32")):item()
  if runs == 0 then return create.zeros({ depth * height, width }, { dtype = "int32", queue = queue }), 0 end
  local places = core.positions(queue, runs)
  local parents, roots = keep(core.cast(places, "int32"):eval()), keep(core.empty(queue, runs, "int32"))
  local z, y, x =
    core.positions(queue, { depth, 1, 1 }), core.positions(queue, { height, 1 }), core.positions(queue, columns)
  run("unite", words, firsts, z, y, x, height, columns, connectivity, { out = parents })
  run("flatten", { out = { parents, roots } })
  local ranks = keep(accumulate.cumsum(keep(op.eq(roots, places)), { dtype = "int32" }))
  local numbers = keep(core.gather(ranks, 1, keep(core.cast(roots, "int64")), { runs }):eval())
  return run("paint", words, firsts, numbers, rows, core.positions(queue, width), columns), ranks[-1]
end

--- Numbers the connected regions of a mask from 1, in the order of their first pixels. The background is 0.
---@param mask lunacl.Array with one to three axes; any value but 0 counts as true
---@param given? lunacl.LabelOptions
---@return lunacl.Array labels of int32
---@return integer count
function label.label(mask, given)
  local shape = operands.check_scalars("label", options.check("label", "the mask", mask, "array")).shape
  local opts = options.read("label", given, { connectivity = "positive", volume = "boolean" })
  if #shape < (opts.volume and 3 or 1) or #shape > 3 then
    fail("label: the mask must have %s axes, got shape %s", opts.volume and "3" or "1 to 3", shapes.describe(shape))
  end
  local connectivity = BY_NEIGHBOURS[#shape][opts.connectivity] or opts.connectivity or 1
  if connectivity > #shape then
    local counts = table.concat(options.sorted_keys(BY_NEIGHBOURS[#shape]), ", ")
    fail(
      "label: connectivity must be from 1 to %d, or a count of neighbours {%s}, got %d",
      #shape,
      counts,
      connectivity
    )
  end
  if mask.size >= 1 << 31 then fail("label: shape %s has 2^31 pixels or more", shapes.describe(shape)) end
  if mask.size == 0 then return core.empty(mask.queue, shape, "int32"), 0 end
  local keep <close> = operands.temporaries()
  local volume =
    keep(views.reshape(keep(operands.cast(mask, "bool"), mask), { shape[#shape - 2] or 1, shape[#shape - 1] or 1, -1 }))
  local labels, count = label_volume(volume, connectivity)
  return views.reshape(keep(labels), shape), count
end

return label

--- Filters a picture along one axis at a time.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local memoize = require "lunacl.base.memoize"
local options = require "lunacl.base.options"
local picture = require "lunacl.image.picture"
local shapes = require "lunacl.base.shapes"
local source_file = require("lunacl.codegen.source").file
local tuning = require "lunacl.launch.tuning"

local separable = {}

--- Result j is the sum of `taps` pixels from `firsts[j]`, times the weights from `j * step`.
---@class lunacl.Pass
---@field axis integer
---@field firsts lunacl.Array
---@field weights lunacl.Array
---@field taps integer
---@field step integer

local kernel_for = memoize(function(pixel, real, result, border, lanes)
  return elementwise {
    name = "image pass",
    inputs = (
      "%s *pixels, %s *weights, %s *fills, int *firsts, long line, long j, long block, int size, long count,"
      .. " long inner, int taps, long step, int channels"
    ):format(pixel, real, real),
    outputs = result .. " *filtered",
    preamble = ("%s#define LANES %s\n%s"):format(
      picture.preamble(pixel, real, result, border),
      lanes,
      source_file "image/pass.cl"
    ),
    -- The last block steps back to stay within the line.
    body = [[
      const long start = LESSER(block * LANES, inner - LANES);
      filter_line(pixels + line * size * inner + start, size, inner, firsts[j], weights + j * step, taps, fills,
                  start % channels, channels, filtered + (line * count + j) * inner + start, block * LANES - start);]],
  }
end)

---@param source lunacl.Picture
---@param pixels lunacl.Array
---@param pass lunacl.Pass
---@param result string
---@return lunacl.Array
local function run_pass(source, pixels, pass, result)
  local queue, shape, count = pixels.queue, pixels.shape, #pass.firsts
  local size, outer = shape[pass.axis], shapes.size { table.unpack(shape, 1, pass.axis - 1) }
  local inner, lanes = pixels.size // (outer * size), tuning.settings(queue, "image").lanes
  if inner <= 4 then
    lanes = inner
  elseif inner < lanes then
    lanes = 1
  end
  shape[pass.axis] = count
  return kernel_for(pixels.dtype, source.real, result, source.border, lanes)(
    pixels,
    pass.weights,
    picture.reals(source, source.fill),
    pass.firsts,
    core.positions(queue, { outer, 1, 1 }),
    core.positions(queue, { count, 1 }),
    core.positions(queue, shapes.pieces(inner, lanes)),
    size,
    count,
    inner,
    pass.taps,
    pass.step,
    source.channels,
    { out = core.empty(queue, shape, result) }
  )
end

--- A running sum of floats over some thousands of pixels drifts by levels of 16 bits.
local LONGEST_FLOAT_REACH = 256

--- The picture, to be worked in doubles if a filter gathers very many of its pixels into one.
---@param source lunacl.Picture
---@param reach number
---@return lunacl.Picture
function separable.for_reach(source, reach)
  if reach <= LONGEST_FLOAT_REACH then return source end
  return options.merge(source, { real = dtypes.widest_float(source.pixels.queue.device) })
end

--- Rounds once, after the last pass.
---@param source lunacl.Picture
---@param passes lunacl.Pass[]
---@return lunacl.Array
function separable.run(source, passes)
  local pixels = source.pixels
  if #passes == 0 then return picture.round_to(pixels, source.result):eval() end
  for place, pass in ipairs(passes) do
    local filtered = run_pass(source, pixels, pass, place == #passes and source.result or source.real)
    if place > 1 then pixels:release() end
    pixels = filtered
  end
  return pixels
end

--- A pass with the same weights everywhere, centred, that reaches `margin` pixels past each end.
---@param source lunacl.Picture
---@param axis integer
---@param weights number[] an odd number that add up to 1
---@param margin integer
---@return lunacl.Pass
function separable.uniform(source, axis, weights, margin)
  local firsts = core.positions(source.pixels.queue, source.sizes[axis] + 2 * margin) - (margin + #weights // 2)
  return { axis = axis, firsts = firsts, weights = picture.reals(source, weights), taps = #weights, step = 0 }
end

--- How far a border with no period is carried before its spline is taken as flat.
local SPLINE_MARGIN = 12

--- The B-spline coefficients that interpolate a picture, and the margin that they have gained.
---@param source lunacl.Picture
---@return lunacl.Picture
---@return integer margin
function separable.spline_coefficients(source)
  local margin = (source.border == "clamp" or source.border == "constant") and SPLINE_MARGIN or 0
  local radius = source.real == "float64" and 28 or 13 -- where the weights fall below rounding
  local weights, passes, sizes = {}, {}, {}
  for k = -radius, radius do
    weights[#weights + 1] = math.sqrt(3) * (math.sqrt(3) - 2) ^ math.abs(k)
  end
  for axis, size in ipairs(source.sizes) do
    passes[axis], sizes[axis] = separable.uniform(source, axis, weights, margin), size + 2 * margin
  end
  local pixels = separable.run(options.merge(source, { result = source.real }), passes)
  return options.merge(source, { pixels = pixels, sizes = sizes }), margin
end

return separable

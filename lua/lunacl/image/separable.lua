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

--- A filter along one axis. Result j is a weighted sum of `taps` pixels.
---@class lunacl.Pass
---@field axis integer
---@field firsts lunacl.Array the index of the first pixel for each result
---@field weights lunacl.Array those of result j start at `j * step`
---@field taps integer
---@field step integer 0 if all results share their weights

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
    -- The last block overlaps the one before it, so that it stays within the line.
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
    picture.as_reals(source, source.fill),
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

--- A float32 sum over thousands of pixels drifts by whole levels of a 16-bit picture.
local LARGEST_FLOAT32_RADIUS = 256

--- Switches the computation to the device's widest floats if the filter's radius is very large.
---@param source lunacl.Picture
---@param radius number
---@return lunacl.Picture
function separable.widen_for_radius(source, radius)
  if radius <= LARGEST_FLOAT32_RADIUS then return source end
  return options.merge(source, { real = dtypes.widest_float(source.pixels.queue.device) })
end

--- Runs the passes in order. Only the last one rounds to the result's dtype.
---@param source lunacl.Picture
---@param passes lunacl.Pass[]
---@return lunacl.Array
function separable.run(source, passes)
  local pixels = source.pixels
  if #passes == 0 then return picture.round_to(pixels, source.result):eval() end
  for index, pass in ipairs(passes) do
    local filtered = run_pass(source, pixels, pass, index == #passes and source.result or source.real)
    if index > 1 then pixels:release() end
    pixels = filtered
  end
  return pixels
end

--- Makes a pass with the same centred weights everywhere. Its result extends `margin` pixels past each end.
---@param source lunacl.Picture
---@param axis integer
---@param weights number[] an odd number of weights, which add up to 1
---@param margin integer
---@return lunacl.Pass
function separable.convolution_pass(source, axis, weights, margin)
  local firsts = core.positions(source.pixels.queue, source.sizes[axis] + 2 * margin) - (margin + #weights // 2)
  return { axis = axis, firsts = firsts, weights = picture.as_reals(source, weights), taps = #weights, step = 0 }
end

--- A border that does not repeat is padded by this many pixels, beyond which its spline is treated as flat.
local SPLINE_MARGIN = 12

--- Computes the B-spline coefficients that interpolate a picture, as SciPy's `spline_filter` does.
---@param source lunacl.Picture
---@return lunacl.Picture
---@return integer margin the pixels of padding on each side
function separable.spline_coefficients(source)
  local margin = (source.border == "clamp" or source.border == "constant") and SPLINE_MARGIN or 0
  -- Beyond this radius, the weights are smaller than the rounding error.
  local radius = source.real == "float64" and 28 or 13
  local weights, passes, sizes = {}, {}, {}
  for k = -radius, radius do
    weights[#weights + 1] = math.sqrt(3) * (math.sqrt(3) - 2) ^ math.abs(k)
  end
  for axis, size in ipairs(source.sizes) do
    passes[axis], sizes[axis] = separable.convolution_pass(source, axis, weights, margin), size + 2 * margin
  end
  local pixels = separable.run(options.merge(source, { result = source.real }), passes)
  return options.merge(source, { pixels = pixels, sizes = sizes }), margin
end

return separable

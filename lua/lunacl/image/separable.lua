--- Filters a picture along one axis at a time.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local memoize = require "lunacl.base.memoize"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local picture = require "lunacl.image.picture"
local shapes = require "lunacl.base.shapes"
local source_file = require("lunacl.codegen.source").file
local strips = require "lunacl.image.strips"

local separable = {}

local FEW_TAPS = 8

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
    body = [[
      const long start = block * LANES;
      filter_line(pixels + line * size * inner + start, size, inner, firsts[j], weights + j * step, taps, fills,
                  start % channels, channels, filtered + (line * count + j) * inner + start);]],
  }
end)

--- Runs a pass of any width, along any axis.
---@param source lunacl.Picture
---@param pixels lunacl.Array
---@param pass lunacl.Pass
---@param result string
---@return lunacl.Array
local function run_pass(source, pixels, pass, result)
  local queue, shape, count = pixels.queue, pixels.shape, pass.count
  local size, outer = shape[pass.axis], shapes.size { table.unpack(shape, 1, pass.axis - 1) }
  local inner = pixels.size // (outer * size)
  local lanes = inner <= 4 and inner or 1
  shape[pass.axis] = count
  return kernel_for(pixels.dtype, source.real, result, source.border, lanes)(
    pixels,
    pass.weights,
    source.border == "constant" and picture.as_reals(source, source.fill) or pass.weights,
    pass.firsts or core.positions(queue, count) + pass.first,
    core.positions(queue, { outer, 1, 1 }),
    core.positions(queue, { count, 1 }),
    core.positions(queue, inner // lanes),
    size,
    count,
    inner,
    pass.taps,
    pass.firsts and pass.taps or 0,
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

--- Whether to run a vertical and a horizontal pass together. That computes the vertical one for the
--- horizontal border too, and the horizontal one for every row of the result.
---@param source lunacl.Picture
---@param down lunacl.Pass
---@param across lunacl.Pass
---@return boolean
local function suits_one_launch(source, down, across)
  return down.axis == 1 and (across.taps <= FEW_TAPS or across.taps <= source.sizes[2] // 8)
end

--- Runs the passes in order, and releases them. Only the last one rounds to the result's dtype.
---@param source lunacl.Picture
---@param passes lunacl.Pass[]
---@return lunacl.Array
function separable.run(source, passes)
  local pixels, is_flat = source.pixels, #source.sizes == 2
  local keep <close> = operands.temporaries()
  for _, pass in ipairs(passes) do
    keep(pass.weights)
    keep(pass.firsts)
  end
  if #passes == 0 then return picture.round_to(pixels, source.result):eval() end
  local together = is_flat
    and #passes == 2
    and suits_one_launch(source, passes[1], passes[2])
    and strips.separable(source, passes[1], passes[2])
  if together then return together end
  for index, pass in ipairs(passes) do
    local result = index == #passes and source.result or source.real
    local present =
      options.merge(source, { pixels = pixels, sizes = { pixels.shape[1], pixels.shape[2] }, result = result })
    local filtered = is_flat
        and strips.separable(present, pass.axis == 1 and pass or nil, pass.axis == 2 and pass or nil)
      or run_pass(source, pixels, pass, result)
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
  local count, first = source.sizes[axis] + 2 * margin, -(margin + #weights // 2)
  return { axis = axis, count = count, first = first, weights = picture.as_reals(source, weights), taps = #weights }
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

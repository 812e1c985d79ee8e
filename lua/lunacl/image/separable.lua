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
local views = require "lunacl.array.views"

local separable = {}

local FEW_TAPS = 8
local LONGEST_PLANE = 1 << 29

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
---@param sizes integer[]
---@param down lunacl.Pass
---@param across? lunacl.Pass
---@return boolean
local function suits_one_launch(sizes, down, across)
  if not (across and down.axis == #sizes - 1 and across.axis == #sizes) then return false end
  return across.taps <= FEW_TAPS or across.taps <= sizes[#sizes] // 8
end

--- Runs one pass, or two together, in strips. Gives nil if they do not suit the device's kernels.
---@param source lunacl.Picture
---@param first lunacl.Pass
---@param second? lunacl.Pass
---@return lunacl.Array?
local function in_strips(source, first, second)
  local sizes = source.sizes
  if first.axis == #sizes then return strips.separable(source, nil, first) end
  if first.axis == #sizes - 1 then return strips.separable(source, first, second) end
  -- Along the depth, each plane is one long row.
  if sizes[2] * sizes[3] * source.channels >= LONGEST_PLANE then return nil end
  local rows <close> =
    strips.separable(options.merge(source, { sizes = { sizes[1], sizes[2] * sizes[3] } }), first, nil)
  return rows and views.reshape(rows, picture.result_shape(source, { first.count, sizes[2], sizes[3] }))
end

--- Runs the passes in order, and releases them. Only the last one rounds to the result's dtype.
---@param source lunacl.Picture
---@param passes lunacl.Pass[]
---@return lunacl.Array
function separable.run(source, passes)
  local keep <close>, pixels, done = operands.temporaries(), source.pixels, 0
  for _, pass in ipairs(passes) do
    keep(pass.weights)
    keep(pass.firsts)
  end
  if #passes == 0 then return picture.round_to(pixels, source.result):eval() end
  while done < #passes do
    local sizes, pass, following = { table.unpack(pixels.shape, 1, #source.sizes) }, passes[done + 1], passes[done + 2]
    local function after(count)
      return options.merge(
        source,
        { pixels = pixels, sizes = sizes, result = count == #passes and source.result or source.real }
      )
    end
    local together = suits_one_launch(sizes, pass, following) and in_strips(after(done + 2), pass, following)
    local filtered = together
      or in_strips(after(done + 1), pass)
      or run_pass(source, pixels, pass, after(done + 1).result)
    if done > 0 then pixels:release() end
    pixels, done = filtered, done + (together and 2 or 1)
  end
  return pixels
end

--- Makes a pass with the same centred weights everywhere. Its result extends `margin` pixels past each end.
---@param source lunacl.Picture
---@param axis integer
---@param weights number[] which add up to 1; of an even number, the centre is just after the middle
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

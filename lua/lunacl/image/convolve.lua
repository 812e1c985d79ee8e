--- Implements `convolve`, `gaussian_blur` and `uniform_filter`.

local core = require "lunacl.core"
local elementwise = require("lunacl.generators.elementwise").elementwise
local memoize = require "lunacl.base.memoize"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local picture = require "lunacl.image.picture"
local separable = require "lunacl.image.separable"
local shapes = require "lunacl.base.shapes"
local source_file = require("lunacl.codegen.source").file
local strips = require "lunacl.image.strips"
local views = require "lunacl.array.views"

local check, fail = options.check, options.fail
local convolve = {}

local WIDEST_SIGMA = 1e4
--- The Gaussian is cut off at this many sigmas, which is the default of SciPy's `truncate`.
local TRUNCATE = 4

local LONGEST_UNIFORM = 1 << 16

local OPTIONS = options.merge(picture.OPTIONS, { volume = "boolean" })

--- This takes weights of any size, on any device.
local convolver = memoize(function(pixel, real, result, border)
  return elementwise {
    name = "convolve",
    inputs = (
      "%s *pixels, %s *weights, %s *fills, int z, int y, int x, int channel, int depth, int height, int width,"
      .. " int channels, int planes, int rows, int columns"
    ):format(pixel, real, real),
    outputs = result .. " value",
    preamble = picture.preamble(pixel, real, result, border) .. source_file "image/borders.cl",
    body = [[
      Real total = 0;
      for (int p = 0; p < planes; p++) {
        const long plane = pixel_at(z + planes / 2 - p, depth);
        for (int j = 0; j < rows; j++) {
          const long row = pixel_at(y + rows / 2 - j, height);
          for (int k = 0; k < columns; k++) {
            const int column = pixel_at(x + columns / 2 - k, width);
            const bool is_filled = is_outside(plane) | is_outside(row) | is_outside(column);
            const long index = ((plane * height + row) * width + column) * channels + channel;
            const Real weight = *weights++;
            total += weight == 0 ? 0 : weight * (is_filled ? fills[channel] : pixels[index]);
          }
        }
      }
      value = to_result(total);]],
  }
end)

--- Convolves a picture or a volume. Unlike a correlation, this flips the weights. Weights with fewer axes
--- belong to the last ones, so a flat list is one row.
---@param a lunacl.Array
---@param weights lunacl.List|lunacl.Array
---@param given? lunacl.VolumeOptions
---@return lunacl.Array
function convolve.convolve(a, weights, given)
  if picture.is_signal(a) then return picture.filter_signal(convolve.convolve, a, weights, given) end
  local opts = options.read("convolve", given, OPTIONS)
  if type(weights) ~= "table" then
    operands.check_real("convolve", check("convolve", "the weights", weights, "array"))
  end
  return picture.filter("convolve", a, opts, function(source)
    local grid <close>, queue, sizes = picture.as_reals(source, weights), a.queue, source.sizes
    local taps = grid.shape
    if #taps < 1 or #taps > #sizes or grid.size == 0 then
      local kinds = opts.volume and "have 1 to 3 axes" or "be a row or a matrix"
      fail("convolve: the weights must %s, got shape %s", kinds, shapes.describe(taps))
    end
    local planes, rows, columns = taps[#taps - 2] or 1, taps[#taps - 1] or 1, taps[#taps]
    local in_strips = strips.convolve(source, grid, planes, rows)
    if in_strips then return in_strips end
    local depth, height, width = sizes[#sizes - 2] or 1, sizes[#sizes - 1], sizes[#sizes]
    local result = convolver(source.pixels.dtype, source.real, source.result, source.border)(
      source.pixels,
      grid,
      picture.as_reals(source, source.fill),
      core.positions(queue, { depth, 1, 1, 1 }),
      core.positions(queue, { height, 1, 1 }),
      core.positions(queue, { width, 1 }),
      core.positions(queue, source.channels),
      depth,
      height,
      width,
      source.channels,
      planes,
      rows,
      columns
    )
    return views.reshape(result, a.shape)
  end, opts.volume and 3 or 2)
end

---@param sigma number
---@return number[]
local function gaussian_weights(sigma)
  local radius, weights, total = math.floor(TRUNCATE * sigma + 0.5), {}, 0
  for k = -radius, radius do
    weights[#weights + 1] = math.exp(-(k / sigma) ^ 2 / 2)
    total = total + weights[#weights]
  end
  for index, weight in ipairs(weights) do
    weights[index] = weight / total
  end
  return weights
end

--- Filters along each axis in turn, with weights that add up to 1.
---@param caller string
---@param a lunacl.Array
---@param opts table
---@param weights number[][] for each axis
---@return lunacl.Array
local function smooth(caller, a, opts, weights)
  return picture.filter(caller, a, opts, function(source)
    local passes = {}
    for _, own in ipairs(weights) do
      source = separable.widen_for_radius(source, #own // 2)
    end
    for axis, own in ipairs(weights) do
      if #own > 1 then passes[#passes + 1] = separable.convolution_pass(source, axis, own, 0) end
    end
    return separable.run(source, passes)
  end, #weights)
end

--- Blurs a picture or a volume with a Gaussian, which is cut off at four sigmas.
---@param a lunacl.Array
---@param sigma number|number[]|{x: number?, y: number?, z: number?} in pixels; a list is in the order of the axes
---@param given? lunacl.VolumeOptions
---@return lunacl.Array
function convolve.gaussian_blur(a, sigma, given)
  if picture.is_signal(a) then
    return picture.filter_signal(
      convolve.gaussian_blur,
      a,
      { 0, check("gaussian_blur", "sigma", sigma, "finite") },
      given
    )
  end
  local opts, weights = options.read("gaussian_blur", given, OPTIONS), {}
  local sigmas = picture.for_each_axis("gaussian_blur", "sigma", sigma, opts.volume and 3 or 2, "finite", 0)
  for axis, each in ipairs(sigmas) do
    if each < 0 or each > WIDEST_SIGMA then
      fail("gaussian_blur: sigma must be from 0 to %d, got %s", WIDEST_SIGMA, each)
    end
    weights[axis] = TRUNCATE * each >= 0.5 and gaussian_weights(each) or { 1 }
  end
  return smooth("gaussian_blur", a, opts, weights)
end

--- Gives the mean of the window round each pixel.
---@param a lunacl.Array
---@param size lunacl.Window
---@param given? lunacl.VolumeOptions
---@return lunacl.Array
function convolve.uniform_filter(a, size, given)
  if picture.is_signal(a) then
    return picture.filter_signal(
      convolve.uniform_filter,
      a,
      { 1, check("uniform_filter", "the size", size, "positive") },
      given
    )
  end
  local opts, weights = options.read("uniform_filter", given, OPTIONS), {}
  for axis, taps in ipairs(picture.window("uniform_filter", size, opts.volume and 3 or 2)) do
    if taps > LONGEST_UNIFORM then fail("uniform_filter: the size is at most %d, got %d", LONGEST_UNIFORM, taps) end
    weights[axis] = {}
    for tap = 1, taps do
      weights[axis][tap] = 1 / taps
    end
  end
  return smooth("uniform_filter", a, opts, weights)
end

return convolve

--- Implements `convolve` and `gaussian_blur`.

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

--- This takes weights of any size, on any device.
local convolver = memoize(function(pixel, real, result, border)
  return elementwise {
    name = "convolve",
    inputs = (
      "%s *pixels, %s *weights, %s *fills, int y, int x, int channel, int height, int width, int channels,"
      .. " int rows, int columns"
    ):format(pixel, real, real),
    outputs = result .. " value",
    preamble = picture.preamble(pixel, real, result, border) .. source_file "image/borders.cl",
    body = [[
      Real total = 0;
      for (int j = 0; j < rows; j++) {
        const long row = pixel_at(y + rows / 2 - j, height);
        for (int k = 0; k < columns; k++) {
          const int column = pixel_at(x + columns / 2 - k, width);
          const bool is_filled = is_outside(row) | is_outside(column);
          const long index = (row * width + column) * channels + channel;
          const Real weight = weights[j * columns + k];
          total += weight == 0 ? 0 : weight * (is_filled ? fills[channel] : pixels[index]);
        }
      }
      value = to_result(total);]],
  }
end)

--- Convolves a picture. Unlike a correlation, this flips the weights. A flat list of weights is one row.
---@param a lunacl.Array
---@param weights number[][]|number[]|lunacl.Array
---@param given? lunacl.FilterOptions
---@return lunacl.Array
function convolve.convolve(a, weights, given)
  local opts = options.read("convolve", given, picture.OPTIONS)
  if type(weights) ~= "table" then
    operands.check_real("convolve", check("convolve", "the weights", weights, "array"))
  end
  return picture.filter("convolve", a, opts, function(source)
    local grid <close>, queue = picture.as_reals(source, weights), a.queue
    if grid.ndim < 1 or grid.ndim > 2 or grid.size == 0 then
      fail("convolve: the weights must be a row or a matrix, got shape %s", shapes.describe(grid.shape))
    end
    local height, width = table.unpack(source.sizes)
    local columns = grid.shape[grid.ndim]
    local in_strips = strips.convolve(source, grid, grid.size // columns)
    if in_strips then return in_strips end
    local result = convolver(source.pixels.dtype, source.real, source.result, source.border)(
      source.pixels,
      grid,
      picture.as_reals(source, source.fill),
      core.positions(queue, { height, 1, 1 }),
      core.positions(queue, { width, 1 }),
      core.positions(queue, source.channels),
      height,
      width,
      source.channels,
      grid.size // columns,
      columns
    )
    return views.reshape(result, a.shape)
  end)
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

---@param a lunacl.Array
---@param sigma number|{x: number, y: number} in pixels
---@param given? lunacl.FilterOptions
---@return lunacl.Array
function convolve.gaussian_blur(a, sigma, given)
  local opts = options.read("gaussian_blur", given, picture.OPTIONS)
  local sigmas = type(sigma) == "table" and options.read("gaussian_blur: sigma", sigma, { x = "finite", y = "finite" })
    or { x = check("gaussian_blur", "sigma", sigma, "finite"), y = sigma }
  return picture.filter("gaussian_blur", a, opts, function(source)
    local passes = {}
    source = separable.widen_for_radius(source, TRUNCATE * math.max(sigmas.x or 0, sigmas.y or 0))
    for axis, each in ipairs { sigmas.y or 0, sigmas.x or 0 } do
      if each < 0 or each > WIDEST_SIGMA then
        fail("gaussian_blur: sigma must be from 0 to %d, got %s", WIDEST_SIGMA, each)
      end
      if TRUNCATE * each >= 0.5 then
        passes[#passes + 1] = separable.convolution_pass(source, axis, gaussian_weights(each), 0)
      end
    end
    return separable.run(source, passes)
  end)
end

return convolve

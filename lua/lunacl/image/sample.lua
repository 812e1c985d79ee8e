--- A picture's values at any coordinates.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local hardware = require "lunacl.image.hardware"
local memoize = require "lunacl.base.memoize"
local operands = require "lunacl.array.operands"
local operations = require "lunacl.codegen.operations"
local options = require "lunacl.base.options"
local picture = require "lunacl.image.picture"
local separable = require "lunacl.image.separable"
local shapes = require "lunacl.base.shapes"
local source_file = require("lunacl.codegen.source").file
local tuning = require "lunacl.launch.tuning"

local sample = {}

sample.OPTIONS = options.merge(picture.OPTIONS, { method = picture.METHODS, origin = "origin", hardware = "boolean" })

local TAPS = { nearest = 1, linear = 2, cubic = 4, spline = 4, lanczos = 6 }
local CHANNELS_AT_ONCE = 4

--- The OpenCL C that finds each result's place in the picture.
---@class lunacl.Finder
---@field inputs string declarations, where C is the coordinates' type
---@field code string calls sample_to(place in the result, x, y, z); sees width, height and depth

---@class lunacl.Locator
---@field finder lunacl.Finder
---@field dtype string of the coordinates
---@field shape integer[] of the result, less its channels
---@field extent integer[] over which the code runs
---@field arguments fun(margin: integer): table for the inputs, given the pixels added on each side
---@field coordinates fun(): lunacl.Array[] from 0, x first, for the device's sampler

local PREAMBLE = [[
#define METHOD_%s
#define TAPS %d
#define IS_VOLUME %d
#define CHANNELS %d
#define PIXEL_SIZE %s
#define NO_VALUE %s
#define ROWS %d
#define sample_to(place, x, y, z) write_sample(volume, x, y, z, result + channel + (Offset)(place) * PIXEL_SIZE)
typedef %s Coordinate;
typedef %s Offset;
]]

--- What is the same for every call of a kernel is a constant in it, since each argument costs time.
---@param finder lunacl.Finder
---@return function
local function kernels_for(finder)
  return memoize(function(pixel, real, result, border, method, axes, count, is_all, rows, offset, coordinate)
    local inputs, constants = { pixel .. " *pixels, int width, int height" }, {}
    local function declare(is_argument, declaration, constant)
      table.insert(
        is_argument and inputs or constants,
        is_argument and declaration or ("const %s = %s;"):format(declaration, constant)
      )
    end
    declare(axes == 3, "int depth", 1)
    declare(is_all == 0, "int channels", count)
    declare(is_all == 0, "int channel", 0)
    local fills = {}
    for channel = 1, count do
      fills[channel] = "fill" .. channel
      declare(border == "constant", ("%s fill%d"):format(operations.ctype(real), channel), 0)
    end
    inputs[#inputs + 1] = finder.inputs:gsub("%f[%w]C%f[%W]", coordinate)
    local no_value = dtypes.facts(real).is_float and "NAN" or "0"
    return elementwise {
      name = "image sample",
      inputs = table.concat(inputs, ", "),
      outputs = result .. " *result",
      preamble = picture.preamble(pixel, real, result, border) .. PREAMBLE:format(
        method:upper(),
        TAPS[method],
        axes - 2,
        count,
        is_all == 1 and count or "channels",
        no_value,
        rows,
        operations.ctype(coordinate),
        offset
      ) .. source_file "image/sample.cl",
      body = ("%s\nconst Volume volume = {pixels + channel, width, height, depth, channels, {%s}};\n%s"):format(
        table.concat(constants, " "),
        table.concat(fills, ", "),
        finder.code
      ),
    }
  end)
end

---@type table<lunacl.Finder, function>
local kernels = {}

--- Samples a picture at the places that a locator finds.
---@param source lunacl.Picture
---@param opts table
---@param locator lunacl.Locator
---@return lunacl.Array
function sample.run(source, opts, locator)
  local method, margin = opts.method or "linear", 0
  if opts.hardware then return hardware.sample(source, method, locator.coordinates(), locator.shape) end
  if method == "spline" then
    source, margin = separable.spline_coefficients(source)
  end
  local pixels, sizes, channels = source.pixels, source.sizes, source.channels
  if not pixels.contiguous then pixels = pixels:copy() end
  local queue, shape = pixels.queue, picture.result_shape(source, locator.shape)
  local result, own = core.empty(queue, shape, source.result), locator.arguments(margin)
  local offset = math.max(pixels.size, result.size) < 1 << 30 and "int" or "long"
  kernels[locator.finder] = kernels[locator.finder] or kernels_for(locator.finder)

  for first = 0, channels - 1, CHANNELS_AT_ONCE do
    local count = math.min(CHANNELS_AT_ONCE, channels - first)
    local arguments = { pixels, sizes[#sizes], sizes[#sizes - 1], sizes[#sizes - 2] } ---@type table
    if count < channels then table.move({ channels, first }, 1, 2, #arguments + 1, arguments) end
    if source.border == "constant" then table.move(source.fill, first + 1, first + count, #arguments + 1, arguments) end
    table.move(own, 1, #own, #arguments + 1, arguments)
    table.insert(arguments, { out = result, shape = locator.extent })
    local kernel = kernels[locator.finder](
      pixels.dtype,
      source.real,
      source.result,
      source.border,
      method,
      #sizes,
      count,
      count == channels and 1 or 0,
      tuning.settings(queue, "image").rows,
      offset,
      locator.dtype
    )
    kernel(table.unpack(arguments))
  end
  return result
end

---@type lunacl.Finder[]
local AT_POINTS = {
  [2] = {
    inputs = "C x, C y, int origin",
    code = "sample_to(i, position_of(x, origin, width), position_of(y, origin, height), position_of_fixed(0));",
  },
  [3] = {
    inputs = "C x, C y, C z, int origin",
    code = "sample_to(i, position_of(x, origin, width), position_of(y, origin, height),"
      .. " position_of(z, origin, depth));",
  },
}

---@param caller string
---@param a lunacl.Array
---@param axes integer
---@param coordinates table
---@param given any
---@return lunacl.Array
local function at_points(caller, a, axes, coordinates, given)
  local opts = options.read(caller, given, sample.OPTIONS)
  return picture.filter(caller, a, opts, function(source)
    local locator = { finder = AT_POINTS[axes], shape = {}, dtype = "float32" }
    for axis = 1, axes do
      local values = coordinates[axis]
      if type(values) == "number" or type(values) == "table" then values = operands.beside(a, values, "float64") end
      coordinates[axis] = options.check(caller, ("xyz"):sub(axis, axis), values, "array")
      locator.shape = shapes.broadcast(caller, locator.shape, values.shape)
      if operands.float_for(values) == "float64" then locator.dtype = "float64" end
    end
    locator.extent = locator.shape
    function locator.arguments(margin)
      coordinates[axes + 1] = (opts.origin or 1) - margin
      return coordinates
    end
    function locator.coordinates()
      for axis = 1, axes do
        coordinates[axis] = core.cast(coordinates[axis], locator.dtype) - (opts.origin or 1)
      end
      return coordinates
    end
    return sample.run(source, opts, locator)
  end, axes)
end

--- The values at arrays of coordinates, which broadcast. Pixel `a[{y, x}]` has its centre at (x, y).
---@param a lunacl.Array
---@param x lunacl.Array|number|lunacl.List
---@param y lunacl.Array|number|lunacl.List
---@param given? lunacl.SampleOptions
---@return lunacl.Array
function sample.sample(a, x, y, given)
  return at_points("sample", a, 2, { x, y }, given)
end

--- As `sample`, for an array of shape {depth, height, width} or {depth, height, width, channels}.
---@param volume lunacl.Array
---@param x lunacl.Array|number|lunacl.List
---@param y lunacl.Array|number|lunacl.List
---@param z lunacl.Array|number|lunacl.List
---@param given? lunacl.SampleOptions
---@return lunacl.Array
function sample.sample3d(volume, x, y, z, given)
  return at_points("sample3d", volume, 3, { x, y, z }, given)
end

return sample

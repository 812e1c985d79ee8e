--- Interpolates a picture at arbitrary coordinates, for `sample` and for the warps.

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

--- The OpenCL C that maps each element of the result to a position in the picture.
---@class lunacl.MappingCode
---@field inputs string parameter declarations, in which C stands for the coordinates' type
---@field body string calls sample_to(index in the result, x, y, z), and may use width, height and depth

--- Says where to sample a picture, like the `mapping` of SciPy's `geometric_transform`.
---@class lunacl.Mapping
---@field code lunacl.MappingCode
---@field dtype string of the coordinates
---@field shape integer[] of the result, without its channels
---@field launch_shape integer[] the body runs once for each element of this shape
---@field arguments fun(margin: integer): table the values of `code.inputs`, given the padding on each side
---@field coordinates fun(): lunacl.Array[] for the device's sampler; they count from 0, with x first

local PREAMBLE = [[
#define METHOD_%s
#define TAPS %d
#define IS_VOLUME %d
#define CHANNELS %d
#define PIXEL_SIZE %s
#define NO_VALUE %s
#define ROWS %d
#define sample_to(index, x, y, z) write_sample(volume, x, y, z, result + channel + (Offset)(index) * PIXEL_SIZE)
typedef %s Coordinate;
typedef %s Offset;
]]

--- Splits the picture's properties into kernel parameters and constants. Each argument costs time at
--- launch, so a value that is the same for every call of a kernel is compiled into it.
---@param pixel string
---@param real string
---@param border string
---@param axes integer
---@param count integer the channels that one launch samples
---@param has_all_channels boolean whether those are all the channels
---@return string inputs
---@return string prologue OpenCL C that declares the constants and `volume`
local function declare_picture(pixel, real, border, axes, count, has_all_channels)
  local inputs, constants, fills = { pixel .. " *pixels, int width, int height" }, {}, {}
  local function declare(is_argument, declaration, constant)
    if is_argument then
      inputs[#inputs + 1] = declaration
    else
      constants[#constants + 1] = ("const %s = %s;"):format(declaration, constant)
    end
  end
  declare(axes == 3, "int depth", 1)
  declare(not has_all_channels, "int channels", count)
  declare(not has_all_channels, "int channel", 0)
  for channel = 1, count do
    fills[channel] = "fill" .. channel
    declare(border == "constant", operations.ctype(real) .. " " .. fills[channel], 0)
  end
  local prologue = "%s\nconst Volume volume = {pixels + channel, width, height, depth, channels, {%s}};\n"
  return table.concat(inputs, ", "), prologue:format(table.concat(constants, " "), table.concat(fills, ", "))
end

--- Lists the arguments for the parameters that `declare_picture` declares.
---@param source lunacl.Picture
---@param pixels lunacl.Array
---@param first integer the first channel to sample, from 0
---@param count integer
---@return table
local function picture_arguments(source, pixels, first, count)
  local sizes = source.sizes
  local width, height, depth = sizes[#sizes], sizes[#sizes - 1], sizes[#sizes - 2]
  local arguments = { pixels, width, height, depth } ---@type table
  if count < source.channels then
    arguments[#arguments + 1] = source.channels
    arguments[#arguments + 1] = first
  end
  if source.border == "constant" then table.move(source.fill, first + 1, first + count, #arguments + 1, arguments) end
  return arguments
end

local kernel_for = memoize(
  function(code, pixel, real, result, border, method, axes, count, has_all_channels, rows, offset, coordinate)
    local inputs, prologue = declare_picture(pixel, real, border, axes, count, has_all_channels)
    local definitions = PREAMBLE:format(
      method:upper(),
      TAPS[method],
      axes - 2,
      count,
      has_all_channels and count or "channels",
      dtypes.facts(real).is_float and "NAN" or "0",
      rows,
      operations.ctype(coordinate),
      offset
    )
    return elementwise {
      name = "image sample",
      inputs = inputs .. ", " .. code.inputs:gsub("%f[%w]C%f[%W]", coordinate),
      outputs = result .. " *result",
      preamble = picture.preamble(pixel, real, result, border) .. definitions .. source_file "image/sample.cl",
      body = prologue .. code.body,
    }
  end
)

--- Samples a picture at the positions that a mapping gives.
---@param source lunacl.Picture
---@param opts table
---@param mapping lunacl.Mapping
---@return lunacl.Array
function sample.run(source, opts, mapping)
  local method, margin = opts.method or "linear", 0
  if opts.hardware then return hardware.sample(source, method, mapping.coordinates(), mapping.shape) end
  if method == "spline" then
    source, margin = separable.spline_coefficients(source)
  end
  local pixels, channels = source.pixels, source.channels
  if not pixels.contiguous then pixels = pixels:copy() end
  local result = core.empty(pixels.queue, picture.result_shape(source, mapping.shape), source.result)
  local mapping_arguments = mapping.arguments(margin)
  local offset_ctype = math.max(pixels.size, result.size) < 1 << 30 and "int" or "long"

  for first = 0, channels - 1, CHANNELS_AT_ONCE do
    local count = math.min(CHANNELS_AT_ONCE, channels - first)
    local arguments = picture_arguments(source, pixels, first, count)
    table.move(mapping_arguments, 1, #mapping_arguments, #arguments + 1, arguments)
    table.insert(arguments, { out = result, shape = mapping.launch_shape })
    local kernel = kernel_for(
      mapping.code,
      pixels.dtype,
      source.real,
      source.result,
      source.border,
      method,
      #source.sizes,
      count,
      count == channels,
      tuning.settings(pixels.queue, "image").rows,
      offset_ctype,
      mapping.dtype
    )
    kernel(table.unpack(arguments))
  end
  return result
end

--- The code for coordinates that come as arrays, by number of axes.
---@type table<integer, lunacl.MappingCode>
local AT_POINTS = {
  [2] = {
    inputs = "C x, C y, int origin",
    body = "sample_to(i, position_of(x, origin, width), position_of(y, origin, height), position_of_fixed(0));",
  },
  [3] = {
    inputs = "C x, C y, C z, int origin",
    body = "sample_to(i, position_of(x, origin, width), position_of(y, origin, height),"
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
    local mapping = { code = AT_POINTS[axes], shape = {}, dtype = "float32" }
    for axis = 1, axes do
      local values = coordinates[axis]
      if type(values) == "number" or type(values) == "table" then
        values = operands.check_real(caller, operands.beside(a, values, "float64"))
      end
      coordinates[axis] = options.check(caller, ("xyz"):sub(axis, axis), values, "array")
      mapping.shape = shapes.broadcast(caller, mapping.shape, values.shape)
      if operands.float_for(values) == "float64" then mapping.dtype = "float64" end
    end
    mapping.launch_shape = mapping.shape
    function mapping.arguments(margin)
      coordinates[axes + 1] = (opts.origin or 1) - margin
      return coordinates
    end
    function mapping.coordinates()
      for axis = 1, axes do
        coordinates[axis] = core.cast(coordinates[axis], mapping.dtype) - (opts.origin or 1)
      end
      return coordinates
    end
    return sample.run(source, opts, mapping)
  end, axes)
end

--- Samples a picture at arrays of coordinates, which broadcast. Pixel `a[{y, x}]` has its centre at (x, y).
---@param a lunacl.Array
---@param x lunacl.Array|number|lunacl.List
---@param y lunacl.Array|number|lunacl.List
---@param given? lunacl.SampleOptions
---@return lunacl.Array
function sample.sample(a, x, y, given)
  return at_points("sample", a, 2, { x, y }, given)
end

--- Works like `sample`, for an array of shape {depth, height, width} or {depth, height, width, channels}.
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

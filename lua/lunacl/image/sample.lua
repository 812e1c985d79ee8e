--- Interpolates a picture at arbitrary coordinates. `sample` is lazy, and the warps launch at once.

local calls = require "lunacl.codegen.calls"
local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local gather = require "lunacl.array.gather"
local hardware = require "lunacl.image.hardware"
local memoize = require "lunacl.base.memoize"
local operands = require "lunacl.array.operands"
local operations = require "lunacl.codegen.operations"
local options = require "lunacl.base.options"
local picture = require "lunacl.image.picture"
local separable = require "lunacl.image.separable"
local shapes = require "lunacl.base.shapes"
local tuning = require "lunacl.launch.tuning"
local views = require "lunacl.array.views"
local with_includes = require("lunacl.codegen.source").with_includes

local sample = {}

sample.OPTIONS = options.merge(picture.OPTIONS, { method = picture.METHODS, origin = "origin", hardware = "boolean" })

local TAPS = { nearest = 1, linear = 2, cubic = 4, spline = 4, lanczos = 6 }
local CHANNELS_AT_ONCE = 4

--- Fewer elements than this are indexed with 32 bits.
local LONGEST_NARROW = 1 << 30

--- Whether kernels/image/warp.cl can read a picture, even with a spline's margin round it.
---@param source lunacl.Picture
---@return boolean
function sample.suits_vectors(source)
  return tuning.settings(source.pixels.queue, "image").has_vectors
    and source.real ~= "float64"
    and source.channels <= CHANNELS_AT_ONCE
    and dtypes.facts(source.pixels.dtype).size <= 4
    and (source.sizes[1] + 32) * (source.sizes[2] + 32) * source.channels < LONGEST_NARROW
end

--- The OpenCL C that maps each element of the result to a position in the picture.
---@class lunacl.MappingCode
---@field inputs string parameter declarations, in which C stands for the coordinates' type
---@field body string calls sample_to(index in the result, x, y, z), and may use width, height and depth
---@field vector_file? string a file of kernels/ for a CPU's vectors, which the body needs too

--- Says where to sample a picture, like the `mapping` of SciPy's `geometric_transform`.
---@class lunacl.Mapping
---@field code lunacl.MappingCode
---@field dtype string of the coordinates
---@field shape integer[] of the result, without its channels
---@field launch_shape integer[] the body runs once for each element of this shape
---@field arguments fun(margin: integer): table the values of `code.inputs`, given the padding on each side
---@field coordinates fun(): lunacl.Array[] for the device's sampler; they count from 0, with x first

--- The definitions that kernels/image/sample.cl expects.
---@param pixel string
---@param real string
---@param result string
---@param border string
---@param method string
---@param axes integer
---@param count integer the channels that are sampled at once
---@param offset string the C type of an index
---@param coordinate string
---@return string
local function sampler_definitions(pixel, real, result, border, method, axes, count, offset, coordinate)
  local definitions = ([[
#define METHOD_%s
#define TAPS %d
#define IS_VOLUME %d
#define CHANNELS %d
#define NO_VALUE %s
typedef %s Coordinate;
typedef %s Offset;
]]):format(
    method:upper(),
    TAPS[method],
    axes - 2,
    count,
    dtypes.facts(real).is_float and "NAN" or "0",
    operations.ctype(coordinate),
    offset
  )
  return picture.preamble(pixel, real, result, border) .. definitions
end

local WRITE_SAMPLE = [[
#define PIXEL_SIZE %s
#define ROWS %d
#define sample_to(index, x, y, z) write_sample(volume, x, y, z, result + channel + (Offset)(index) * PIXEL_SIZE)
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
    local text = sampler_definitions(pixel, real, result, border, method, axes, count, offset, coordinate)
    if code.vector_file then text = text .. picture.vector_preamble(pixel, real, result) end
    text = ('#include "common/prelude.cl"\n%s#include "%s"\n'):format(text, code.vector_file or "image/sample.cl")
    return elementwise {
      name = "image sample",
      inputs = inputs .. ", " .. code.inputs:gsub("%f[%w]C%f[%W]", coordinate),
      outputs = result .. " *result",
      preamble = with_includes(text) .. WRITE_SAMPLE:format(has_all_channels and count or "channels", rows),
      body = prologue .. code.body,
    }
  end
)

--- Gives the picture whose pixels a method reads, which are contiguous, and the padding on each side.
---@param source lunacl.Picture
---@param method string
---@return lunacl.Picture
---@return integer margin
local function prepared(source, method)
  local margin = 0
  if method == "spline" then
    source, margin = separable.spline_coefficients(source)
  end
  return source.pixels.contiguous and source or options.merge(source, { pixels = source.pixels:copy() }), margin
end

--- Samples a picture at the positions that a mapping gives.
---@param given lunacl.Picture
---@param opts table
---@param mapping lunacl.Mapping
---@return lunacl.Array
function sample.run(given, opts, mapping)
  local method = opts.method or "linear"
  if opts.hardware then return hardware.sample(given, method, mapping.coordinates(), mapping.shape) end
  local source, margin = prepared(given, method)
  local pixels, channels = source.pixels, source.channels
  local result = core.empty(pixels.queue, picture.result_shape(source, mapping.shape), source.result)
  local mapping_arguments, settings = mapping.arguments(margin), tuning.settings(pixels.queue, "image")
  local offset_ctype = math.max(pixels.size, result.size) < LONGEST_NARROW and "int" or "long"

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
      settings.rows,
      offset_ctype,
      mapping.dtype
    )
    kernel(table.unpack(arguments))
  end
  return result
end

local CALL = [[
#include "image/sample.cl"
INLINE $type call(global const Pixel *pixels, global const Real *fills, $extents, $coordinates) {
  Volume volume = {pixels + $channel, width, height, $depth, $channels};
  Real values[CHANNELS];
  FOR_UNROLLED (int c = 0; c < CHANNELS; c++) volume.fill[c] = is_outside(OUTSIDE) ? fills[$channel + c] : 0;
  sample_at(volume, position_of(x, $origin, width), position_of(y, $origin, height), $z, values);
  return ($type)($results);
}]]

--- Defines the function that samples one position. `count` is how many channels it gives. If that is not
--- all of them, it also takes the number of its channel.
local call_for = memoize(
  function(pixel, real, result, border, method, axes, count, has_channels, has_all_channels, offset, coordinate, origin)
    local vector_dtype, results = count > 1 and result .. "x4" or nil, {}
    for place = 1, vector_dtype and 4 or 1 do
      results[place] = place <= count and ("to_result(values[%d])"):format(place - 1) or "(Result)0"
    end
    local fields = {
      type = operations.ctype(vector_dtype or result),
      extents = (axes == 3 and "int depth, " or "")
        .. "int height, int width"
        .. (has_channels and ", int channels" or ""),
      coordinates = "Coordinate x, Coordinate y"
        .. (axes == 3 and ", Coordinate z" or "")
        .. (has_all_channels and "" or ", long channel"),
      channel = has_all_channels and "0" or "channel",
      channels = has_all_channels and count or "channels",
      depth = axes == 3 and "depth" or "1",
      z = axes == 3 and ("position_of(z, %d, depth)"):format(origin) or "position_of_fixed(0)",
      origin = origin,
      results = table.concat(results, ", "),
    }
    local text = sampler_definitions(pixel, real, result, border, method, axes, count, offset, coordinate)
    return calls.define(text .. CALL:gsub("%$(%l+)", fields), vector_dtype)
  end
)

--- Makes the lazy array of a picture's values at some coordinates.
---@param given lunacl.Picture
---@param opts table
---@param coordinates lunacl.Array[] of one float dtype
---@param shape integer[] that they broadcast to
---@return lunacl.Array
local function sample_lazily(given, opts, coordinates, shape)
  local method = opts.method or "linear"
  local source, margin = prepared(given, method)
  local pixels, channels, arguments = source.pixels, source.channels, {}
  local has_all_channels = channels == 1 or channels <= CHANNELS_AT_ONCE and source.result ~= "bool"
  for axis, values in ipairs(coordinates) do
    arguments[axis] = source.has_channels and views.reshape(values, views.append_unit_axes(values.shape, 1)) or values
  end
  if not has_all_channels then table.insert(arguments, core.positions(pixels.queue, channels)) end
  local definition = call_for(
    pixels.dtype,
    source.real,
    source.result,
    source.border,
    method,
    #source.sizes,
    has_all_channels and channels or 1,
    source.has_channels,
    has_all_channels,
    pixels.size < LONGEST_NARROW and "int" or "long",
    coordinates[1].dtype,
    (opts.origin or 1) - margin
  )
  -- Without a constant border the fills are never read, and any memory of their dtype will do.
  local fills = source.border == "constant" and picture.as_reals(source, source.fill)
    or core.empty(pixels.queue, 1, source.real)
  shape = picture.result_shape(source, shape)
  return gather.evaluate_if_sparse(
    core.call(definition, "image sample", source.result, shape, pixels, fills, table.unpack(arguments)),
    pixels
  )
end

---@param caller string
---@param a lunacl.Array
---@param axes integer
---@param coordinates table
---@param given any
---@return lunacl.Array
local function at_points(caller, a, axes, coordinates, given)
  local opts = options.read(caller, given, sample.OPTIONS)
  return picture.filter(caller, a, opts, function(source)
    local shape, dtype, converted = {}, "float32", {}
    for axis = 1, axes do
      local values = coordinates[axis]
      if type(values) == "number" or type(values) == "table" then values = operands.beside(a, values, "float64") end
      converted[axis] = operands.check_real(caller, options.check(caller, ("xyz"):sub(axis, axis), values, "array"))
      shape = shapes.broadcast(caller, shape, values.shape)
      if operands.float_for(values) == "float64" then dtype = "float64" end
    end
    for axis, values in ipairs(converted) do
      converted[axis] = operands.cast(values, dtype)
      if opts.hardware then converted[axis] = converted[axis] - (opts.origin or 1) end
    end
    if opts.hardware then return hardware.sample(source, opts.method or "linear", converted, shape) end
    return sample_lazily(source, opts, converted, shape)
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

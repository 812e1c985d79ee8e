--- A picture's values at any coordinates.

local core = require "lunacl.core"
local dtypes = require "lunacl.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local folds = require "lunacl.array.folds"
local hardware = require "lunacl.image.hardware"
local operations = require "lunacl.fuse.operations"
local options = require "lunacl.options"
local picture = require "lunacl.image.picture"
local separable = require "lunacl.image.separable"
local shapes = require "lunacl.shapes"
local source_file = require("lunacl.fuse.source").file

local sample = {}

sample.OPTIONS = options.merge(picture.OPTIONS, { method = picture.METHODS, origin = "origin", hardware = "boolean" })

local TAPS = { nearest = 1, linear = 2, cubic = 4, spline = 4, lanczos = 6 }
local CHANNELS_AT_ONCE = 4

--- How each result's place in the picture is found.
---@class lunacl.Locator
---@field inputs string declarations, where C is the coordinates' type
---@field code string sets the Positions x, y and z; sees width, height and depth
---@field dtype string of the coordinates
---@field shape integer[] of the result, less its channels
---@field arguments fun(margin: integer): table for `inputs`, given the pixels added on each side
---@field coordinates fun(): lunacl.Array[] from 0, x first, for the device's sampler

local PREAMBLE = [[
#define METHOD_%s
#define TAPS %d
#define IS_VOLUME %s
#define CHANNELS %s
#define NO_VALUE %s
typedef %s Coordinate;
typedef %s Offset;
]]

local BODY = [[
const Volume volume = {pixels + channel, width, height, depth, %s, {fill1, fill2, fill3, fill4}};
Position x, y, z = {0, 0};
Real values[CHANNELS];
%s
sample_at(volume, x, y, z, values);
%s]]

local kernel_for = folds.cached(
  function(pixel, real, result, border, method, is_volume, count, stride, offset, coordinate, inputs, code)
    local outputs, stores = {}, {}
    for channel = 1, tonumber(count) do
      outputs[channel] = ("%s value%d"):format(result, channel)
      stores[channel] = ("value%d = to_result(values[%d]);"):format(channel, channel - 1)
    end
    return elementwise {
      name = "image sample",
      inputs = (
        pixel
        .. " *pixels, int width, int height, int depth, int channels, int channel, R fill1, R fill2, R fill3, R fill4, "
        .. inputs
      ):gsub("%f[%w]%u%f[%W]", { R = real, C = coordinate }),
      outputs = table.concat(outputs, ", "),
      preamble = picture.preamble(pixel, real, result, border) .. PREAMBLE:format(
        method:upper(),
        TAPS[method],
        is_volume,
        count,
        dtypes.facts(real).is_float and "NAN" or "0",
        operations.ctype(coordinate),
        offset
      ) .. source_file "image/sample.cl",
      body = BODY:format(stride, code, table.concat(stores, " ")),
    }
  end
)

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
  local pixels, sizes, channels, fill = source.pixels, source.sizes, source.channels, source.fill
  if not pixels.contiguous then pixels = pixels:copy() end
  local shape = { table.unpack(locator.shape) }
  if source.has_channels then shape[#shape + 1] = channels end
  local result = core.empty(pixels.queue, shape, source.result)
  if result.size == 0 then return result end

  for first = 0, channels - 1, CHANNELS_AT_ONCE do
    local planes = {}
    for channel = first, math.min(first + CHANNELS_AT_ONCE, channels) - 1 do
      planes[#planes + 1] =
        core.view(result, locator.shape, result.strides, channel * dtypes.facts(source.result).size, source.result)
    end
    ---@type any[]
    local arguments = {
      pixels,
      sizes[#sizes],
      sizes[#sizes - 1],
      sizes[#sizes - 2] or 1,
      channels,
      first,
      fill[first + 1],
      fill[first + 2] or 0,
      fill[first + 3] or 0,
      fill[first + 4] or 0,
      table.unpack(locator.arguments(margin)),
    }
    table.insert(arguments, { out = planes })
    kernel_for(
      pixels.dtype,
      source.real,
      source.result,
      source.border,
      method,
      #sizes == 3 and "1" or "0",
      tostring(#planes),
      #planes == channels and "CHANNELS" or "channels",
      pixels.size < 1 << 30 and "int" or "long",
      locator.dtype,
      locator.inputs,
      locator.code
    )(table.unpack(arguments))
  end
  return result
end

local AT_POINTS = {
  [2] = {
    inputs = "C across, C down, int origin",
    code = "x = position_of(across, origin, width); y = position_of(down, origin, height);",
  },
  [3] = {
    inputs = "C across, C down, C deep, int origin",
    code = "x = position_of(across, origin, width); y = position_of(down, origin, height);"
      .. "z = position_of(deep, origin, depth);",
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
    local locator = options.merge(AT_POINTS[axes], { shape = {}, dtype = "float32" })
    for axis = 1, axes do
      local values = coordinates[axis]
      if type(values) == "number" or type(values) == "table" then
        values = core.fromvalue(a.queue, values, dtypes.widest_float(a.queue.device))
      end
      coordinates[axis] = options.check(caller, ("xyz"):sub(axis, axis), values, "array")
      locator.shape = shapes.broadcast(caller, locator.shape, values.shape)
      if values.dtype == "float64" then locator.dtype = "float64" end
    end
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
---@param x lunacl.Array|number|table
---@param y lunacl.Array|number|table
---@param given? lunacl.SampleOptions
---@return lunacl.Array
function sample.sample(a, x, y, given)
  return at_points("sample", a, 2, { x, y }, given)
end

--- As `sample`, for an array of shape {depth, height, width} or {depth, height, width, channels}.
---@param volume lunacl.Array
---@param x lunacl.Array|number|table
---@param y lunacl.Array|number|table
---@param z lunacl.Array|number|table
---@param given? lunacl.SampleOptions
---@return lunacl.Array
function sample.sample3d(volume, x, y, z, given)
  return at_points("sample3d", volume, 3, { x, y, z }, given)
end

return sample

--- Prepares an array for an image filter: checks its shape and options, and chooses the dtypes to work in.

local core = require "lunacl.core"
local create = require "lunacl.array.create"
local dtypes = require "lunacl.base.dtypes"
local operands = require "lunacl.array.operands"
local operations = require "lunacl.codegen.operations"
local options = require "lunacl.base.options"
local shapes = require "lunacl.base.shapes"
local vectors = require "lunacl.codegen.vectors"
local views = require "lunacl.array.views"

local fail = options.fail
local picture = {}

local LONGEST_SIDE = 1 << 29

picture.METHODS = { "nearest", "linear", "cubic", "spline", "lanczos" }

--- The options of every filter.
picture.OPTIONS = {
  border = { "clamp", "constant", "wrap", "reflect", "mirror" },
  fill = "any",
  dtype = "dtype",
  alpha = "boolean",
}

--- The input of a filter, with the options that all filters share.
---@class lunacl.Picture
---@field pixels lunacl.Array
---@field sizes integer[] the axes before the channels
---@field channels integer
---@field has_channels boolean whether the array has an axis of channels
---@field real string the dtype to compute in
---@field result string the dtype of the result
---@field border string
---@field fill number[] the value of a constant border, for each channel

---@param caller string
---@param what string
---@param size number
---@return integer
function picture.check_side(caller, what, size)
  if not (size >= 1 and size <= LONGEST_SIDE) then
    fail("%s: the %s must be from 1 to %d pixels, got %s", caller, what, LONGEST_SIDE, size)
  end
  return math.tointeger(size) --[[@as integer]]
end

--- Checks that an array has the shape of a picture, and splits that into sizes and channels.
---@param caller string
---@param a any
---@param axes? integer 2, or 3 for a volume
---@return integer[] sizes
---@return integer channels
function picture.measure(caller, a, axes)
  axes = axes or 2
  local shape = operands.check_real(caller, a).shape
  if #shape ~= axes and #shape ~= axes + 1 or a.size == 0 then
    local sides = axes == 3 and "depth, height, width" or "height, width"
    fail("%s: expected shape {%s} or {%s, channels} with no 0, got %s", caller, sides, sides, shapes.describe(shape))
  end
  for axis = 1, axes do
    picture.check_side(caller, "side", shape[axis])
  end
  return table.move(shape, 1, axes, 1, {}), shape[axes + 1] or 1
end

--- Casts to a dtype. For an integer dtype, it rounds to nearest and saturates.
---@param values lunacl.Array
---@param dtype string
---@return lunacl.Array
function picture.round_to(values, dtype)
  if values.dtype == dtype or dtypes.facts(dtype).is_float then return core.cast(values, dtype) end
  local saturating = dtypes.facts(values.dtype).is_float and values
    or core.cast(values, picture.real_for(values, dtype))
  return core.cast(core.operations.round(saturating), dtype)
end

--- Returns the value of a constant border, for each channel.
---@param caller string
---@param opts table
---@param channels integer
---@return number[]
function picture.fill_of(caller, opts, channels)
  if opts.fill ~= nil and opts.border ~= "constant" then fail("%s: fill needs border = 'constant'", caller) end
  if type(opts.fill) == "table" and #core.check_list(opts.fill) ~= channels then
    fail("%s: fill must have one value for each of the %d channels, got %d", caller, channels, #opts.fill)
  end
  local fill = {}
  for channel = 1, channels do
    fill[channel] =
      options.check(caller, "fill", type(opts.fill) == "table" and opts.fill[channel] or opts.fill or 0, "number")
  end
  return fill
end

--- Returns the float dtype that holds both the pixels and the result, as far as the device allows.
---@param a lunacl.Array
---@param result string
---@return string
function picture.real_for(a, result)
  local real = operands.float_for(a)
  return real == "float64" and real or operands.float_for(a, result)
end

--- Combines each colour channel with alpha, which is the last channel and stays unchanged.
---@param pixels lunacl.Array
---@param real string
---@param apply fun(values: lunacl.Array, alpha: lunacl.Array): lunacl.Array
---@return lunacl.Array
local function by_alpha(pixels, real, apply)
  local channels = pixels.shape[pixels.ndim]
  local alpha = views.stretch(pixels, pixels.ndim, channels - 1, 1)
  local is_alpha = core.operations.eq(core.positions(pixels.queue, channels), channels - 1)
  return core.operations.where(
    is_alpha,
    core.cast(pixels, real),
    apply(core.cast(pixels, real), core.cast(alpha, real))
  )
end

---@param dtype string
---@param values number[]
---@return boolean
local function holds_all(dtype, values)
  for _, value in ipairs(values) do
    if not (dtypes.facts(dtype).is_integer and math.tointeger(value) and dtypes.holds(dtype, value)) then
      return false
    end
  end
  return true
end

--- Uploads fill values in a dtype, rounded and saturated, but with no loss of a wide integer's digits.
---@param a lunacl.Array
---@param fill number[]
---@param dtype string
---@return lunacl.Array
function picture.exact_fills(a, fill, dtype)
  if holds_all(dtype, fill) then return create.array(fill, { dtype = dtype, queue = a.queue }) end
  return picture.round_to(create.array(fill, { dtype = dtypes.widest_float(a.queue.device), queue = a.queue }), dtype)
end

---@param caller string
---@param a lunacl.Array
---@param opts table
---@return string
function picture.result_dtype(caller, a, opts)
  local result = dtypes.facts(opts.dtype or a.dtype)
  if not result.is_scalar or result.is_complex then
    fail("%s: dtype must be a type of number, got %s", caller, result.name)
  end
  return result.name
end

local AXIS_NAMES = { "z", "y", "x" }

--- Reads a value for each axis: one for all, a list in the order of the axes, or a table by their names.
---@param caller string
---@param what string
---@param given any
---@param axes integer
---@param rule lunacl.Rule
---@param usual number for an axis that is not named
---@return number[]
function picture.for_each_axis(caller, what, given, axes, rule, usual)
  local values, rules = {}, {}
  if type(given) == "table" and given[1] ~= nil then
    if #options.check(caller, what, given, "list") ~= axes then
      local hint = axes == 2 and #given == 3 and "; a stack of pictures needs volume = true" or ""
      fail("%s: %s must be one number, or one for each of the %d axes, got %d%s", caller, what, axes, #given, hint)
    end
  elseif type(given) == "table" then
    for axis = 1, axes do
      rules[AXIS_NAMES[3 - axes + axis]] = rule
    end
    given = options.read(("%s: %s"):format(caller, what), given, rules)
  end
  for axis = 1, axes do
    local own = type(given) == "table" and (given[axis] or given[AXIS_NAMES[3 - axes + axis]] or usual) or given
    values[axis] = options.check(caller, what, own, rule)
  end
  return values
end

--- Reads the size of a filter's window along each axis.
---@param caller string
---@param size any
---@param axes integer
---@return integer[]
function picture.window(caller, size, axes)
  return picture.for_each_axis(caller, "the size", size, axes, "positive", 1)
end

--- Whether the value is a signal, which has one axis.
---@param a any
---@return boolean
function picture.is_signal(a)
  return core.kind(a) == "array" and a.ndim == 1
end

--- Filters a signal as a picture of one row.
---@param filter fun(a: lunacl.Array, ...): lunacl.Array
---@param a lunacl.Array
---@param ... any the filter's other arguments
---@return lunacl.Array
function picture.filter_signal(filter, a, ...)
  local row <close> = filter(views.unsqueeze(a, 1), ...)
  return views.squeeze(row, 1)
end

--- Runs a filter with premultiplied alpha, so that transparent pixels add no colour to their neighbours.
---@param source lunacl.Picture changed in place
---@param filter fun(source: lunacl.Picture): lunacl.Array
---@return lunacl.Array
local function filter_premultiplied(source, filter)
  local op, result, fill = core.operations, source.result, source.fill
  source.result = source.real
  source.pixels = by_alpha(source.pixels, source.real, function(values, alpha)
    return op.where(op.eq(alpha, 0), 0, values * alpha)
  end)
  local fill_alpha = fill[source.channels]
  for channel = 1, source.channels - 1 do
    fill[channel] = fill_alpha == 0 and 0 or fill[channel] * fill_alpha
  end
  local straight = by_alpha(filter(source), source.real, function(values, alpha)
    return op.where(op.gt(alpha, 0), values / alpha, 0)
  end)
  return picture.round_to(straight, result):eval()
end

--- Runs a filter on an array, and applies the options that all filters share.
---@param caller string
---@param a lunacl.Array
---@param opts table
---@param filter fun(source: lunacl.Picture): lunacl.Array
---@param axes? integer
---@return lunacl.Array
function picture.filter(caller, a, opts, filter, axes)
  local sizes, channels = picture.measure(caller, a, axes)
  local result = picture.result_dtype(caller, a, opts)
  if a.dtype == "float16" or result == "float16" then
    local widened = options.merge(opts, { dtype = dtypes.facts(result).computed })
    return core.cast(
      picture.filter(caller, core.cast(a, dtypes.facts(a.dtype).computed), widened, filter, axes),
      result
    )
  end
  local source = {
    pixels = a,
    sizes = sizes,
    channels = channels,
    has_channels = a.ndim > #sizes,
    result = result,
    real = picture.real_for(a, result),
    border = opts.border or "clamp",
    fill = picture.fill_of(caller, opts, channels),
  }
  if opts.alpha then
    if channels < 2 then fail("%s: alpha = true needs two or more channels", caller) end
    return filter_premultiplied(source, filter)
  end
  -- Nearest-neighbour sampling does no arithmetic, so it can keep the pixels' own dtype and lose no digits.
  if opts.method == "nearest" and result == a.dtype and (opts.fill == nil or holds_all(result, source.fill)) then
    source.real = result
  end
  return filter(source)
end

--- Returns the shape of a result that has the given sizes and the picture's channels.
---@param source lunacl.Picture
---@param sizes integer[]
---@return integer[]
function picture.result_shape(source, sizes)
  local shape = { table.unpack(sizes) }
  if source.has_channels then shape[#shape + 1] = source.channels end
  return shape
end

--- Uploads weights or fill values in the dtype that the picture is computed in.
---@param source lunacl.Picture
---@param values number|table|lunacl.Array
---@return lunacl.Array
function picture.as_reals(source, values)
  return create.array(values, { dtype = source.real, queue = source.pixels.queue })
end

--- Returns the OpenCL C definitions that the files of kernels/image/ expect.
---@param pixel string
---@param real string
---@param result string
---@param border string
---@return string
function picture.preamble(pixel, real, result, border)
  local rounds = dtypes.facts(real).is_float and not dtypes.facts(result).is_float
  return ([[
#pragma OPENCL FP_CONTRACT ON
#define BORDER_%s
typedef %s Pixel;
typedef %s Real;
typedef %s Result;
static inline Result to_result(Real exact) {
  const Real value = %s;
  return %s;
}
]]):format(
    border:upper(),
    operations.ctype(pixel),
    operations.ctype(real),
    operations.ctype(result),
    rounds and "rint(exact)" or "exact",
    operations.convert("value", real, result)
  )
end

local VECTOR_PREAMBLE = [[
#include "common/vectors.cl"
typedef $pixel16 PixelVector __attribute__((aligned(sizeof(Pixel))));
typedef $real16 RealVector __attribute__((aligned(sizeof(Real))));
typedef $real4 RealQuad __attribute__((aligned(sizeof(Real))));
typedef $result16 ResultVector __attribute__((aligned(sizeof(Result))));
INLINE ResultVector to_results(RealVector exact) {
  const RealVector value = $rounded;
  return $converted;
}
]]

--- Returns what follows `picture.preamble` in a kernel that uses a CPU's vectors.
---@param pixel string
---@param real string
---@param result string
---@return string
function picture.vector_preamble(pixel, real, result)
  local rounds = dtypes.facts(real).is_float and not dtypes.facts(result).is_float
  local text = VECTOR_PREAMBLE:gsub("%$(%l+)", {
    pixel = operations.ctype(pixel),
    real = operations.ctype(real),
    result = operations.ctype(result),
    rounded = rounds and "RINT_16(exact)" or "exact",
    converted = vectors.convert("value", real, result),
  })
  return text
end

return picture

--- Implements `cl.fft`, with the names, options and results of NumPy's.

local core = require "lunacl.core"
local create = require "lunacl.array.create"
local device = require "lunacl.runtime.device"
local dtypes = require "lunacl.base.dtypes"
local join = require "lunacl.array.join"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local parts = require "lunacl.base.parts"
local shapes = require "lunacl.base.shapes"
local transforms = require "lunacl.fft.transforms"

local check, fail = options.check, options.fail
local fft = {}

local NORMS = { "backward", "ortho", "forward" }

--- Reads the options of any transform.
---@param name string
---@param a lunacl.Array
---@param given any
---@param count? integer how many of the last axes it takes by default; nil for all
---@return integer[] axes
---@return integer[] lengths those that were given
---@return lunacl.FftNorm norm
local function read_options(name, a, given, count)
  local opts = count == 1 and options.read_with_axis(name, given, { axis = "integer", n = "positive", norm = NORMS })
    or options.read(name, given, { axes = "list", shape = "list", norm = NORMS })
  local axes, lengths = opts.axes or { opts.axis }, {}
  for place, length in ipairs(opts.shape or { opts.n }) do
    lengths[place] = check(name, "a length", length, "positive")
  end
  if not (opts.axes or opts.axis) then
    count = count or opts.shape and #lengths or a.ndim
    if count > a.ndim then fail("%s: needs %d or more axes, got shape %s", name, count, shapes.describe(a.shape)) end
    for place = 1, count do
      axes[place] = a.ndim - count + place
    end
  end
  if opts.shape and #lengths ~= #axes then fail("%s: %d lengths do not go with %d axes", name, #lengths, #axes) end
  if #axes == 0 then fail("%s: there is no axis to transform", name) end
  return shapes.axis_list(name, axes, a.ndim), lengths, opts.norm or "backward"
end

---@param name string as the user called it, which says what to do
---@param a lunacl.Array
---@param given any
---@param count? integer
---@return lunacl.Array
local function transform(name, a, given, count)
  if type(a) == "table" then a = create.array(a) end
  local is_inverse, is_real = name:find "^i" ~= nil, name:find "^i?r" ~= nil
  local check_input = is_real and not is_inverse and operands.check_real or operands.check_scalars
  local real = dtypes.facts(check_input(name, check(name, "the first argument", a, "array")).dtype).part
  real = real == "float64" and real or "float32"
  local complex = core.promote(real, "complex64") --[[@as string]]
  local axes, lengths, norm = read_options(name, a, given, count)
  local keep <close>, shape, total = operands.temporaries(), a.shape, 1.0
  local halved = is_real and axes[#axes]
  for place, axis in ipairs(axes) do
    lengths[place] = lengths[place] or axis == halved and is_inverse and 2 * (shape[axis] - 1) or shape[axis]
    if lengths[place] < 1 then fail("%s: axis %d of shape %s is too short", name, axis, shapes.describe(a.shape)) end
    total = total * lengths[place]
    shape[axis] = axis == halved and not is_inverse and lengths[place] // 2 + 1 or lengths[place]
  end
  parts.require(name, "fft")
  if a.size == 0 then
    return create.zeros(shape, { dtype = is_real and is_inverse and real or complex, queue = a.queue })
  end
  core.check_shape(shape)
  local values = keep(operands.cast(a, is_real and not is_inverse and real or complex), a)
  for place, axis in ipairs(axes) do
    local length = axis == halved and is_inverse and lengths[place] // 2 + 1 or lengths[place]
    if length ~= values.shape[axis] then values = keep(transforms.with_length(values, axis, length)) end
  end
  for step = 1, #axes do
    local place = is_inverse and step or #axes + 1 - step
    local axis = axes[place]
    local earlier <close> = step > 1 and values or nil
    values = axis ~= halved and transforms.complex(earlier or values, axis, is_inverse)
      or is_inverse and transforms.to_real(values, axis, lengths[place])
      or transforms.from_real(values, axis)
  end
  if norm ~= "ortho" and (norm == "backward") ~= is_inverse then return values end
  -- This is lazy, so it costs nothing when more work follows.
  return keep(values) * (norm == "ortho" and 1 / math.sqrt(total) or 1 / total)
end

--- Gives the discrete Fourier transform along one axis.
---@param a lunacl.Array
---@param given? integer|lunacl.FftOptions
---@return lunacl.Array
function fft.fft(a, given)
  return transform("fft", a, given, 1)
end

--- Undoes `fft`.
---@param a lunacl.Array
---@param given? integer|lunacl.FftOptions
---@return lunacl.Array
function fft.ifft(a, given)
  return transform("ifft", a, given, 1)
end

--- Transforms real numbers along one axis, and gives only the n // 2 + 1 frequencies that are not negative.
---@param a lunacl.Array
---@param given? integer|lunacl.FftOptions
---@return lunacl.Array
function fft.rfft(a, given)
  return transform("rfft", a, given, 1)
end

--- Undoes `rfft`. Give `n` if the length was odd.
---@param a lunacl.Array
---@param given? integer|lunacl.FftOptions
---@return lunacl.Array
function fft.irfft(a, given)
  return transform("irfft", a, given, 1)
end

--- Transforms along two axes; by default, the last two.
---@param a lunacl.Array
---@param given? lunacl.FftnOptions
---@return lunacl.Array
function fft.fft2(a, given)
  return transform("fft2", a, given, 2)
end

--- Undoes `fft2`.
---@param a lunacl.Array
---@param given? lunacl.FftnOptions
---@return lunacl.Array
function fft.ifft2(a, given)
  return transform("ifft2", a, given, 2)
end

--- Transforms real numbers along two axes, and halves the second.
---@param a lunacl.Array
---@param given? lunacl.FftnOptions
---@return lunacl.Array
function fft.rfft2(a, given)
  return transform("rfft2", a, given, 2)
end

--- Undoes `rfft2`. Give `shape` if the last length was odd.
---@param a lunacl.Array
---@param given? lunacl.FftnOptions
---@return lunacl.Array
function fft.irfft2(a, given)
  return transform("irfft2", a, given, 2)
end

--- Transforms along several axes; by default, all.
---@param a lunacl.Array
---@param given? lunacl.FftnOptions
---@return lunacl.Array
function fft.fftn(a, given)
  return transform("fftn", a, given)
end

--- Undoes `fftn`.
---@param a lunacl.Array
---@param given? lunacl.FftnOptions
---@return lunacl.Array
function fft.ifftn(a, given)
  return transform("ifftn", a, given)
end

--- Transforms real numbers along several axes, and halves the last.
---@param a lunacl.Array
---@param given? lunacl.FftnOptions
---@return lunacl.Array
function fft.rfftn(a, given)
  return transform("rfftn", a, given)
end

--- Undoes `rfftn`. Give `shape` if the last length was odd.
---@param a lunacl.Array
---@param given? lunacl.FftnOptions
---@return lunacl.Array
function fft.irfftn(a, given)
  return transform("irfftn", a, given)
end

---@param name string
---@param count any
---@param spacing any
---@param given any
---@return lunacl.Array
local function frequencies(name, count, spacing, given)
  if type(spacing) ~= "number" and given == nil then
    spacing, given = nil, spacing
  end
  local dtype, queue, opts = create.typed(name, given, { dtype = "dtype", queue = "queue", d = "finite" })
  count, queue = check(name, "the length", count, "positive"), queue or device.current()
  spacing = check(name, "the spacing", spacing == nil and (opts.d or 1) or spacing, "finite")
  if spacing == 0 then fail("%s: the spacing is 0", name) end
  operands.check_float_dtype(name, dtype or "float32")
  local cycles = name == "rfftfreq" and core.positions(queue, count // 2 + 1)
    or (core.positions(queue, count) + count // 2) % count - count // 2
  return core
    .cast(core.cast(cycles, dtypes.widest_float(queue.device)) / (count * (spacing + 0.0)), dtype or "float32")
    :eval()
end

--- Gives the frequency of each element of `fft`, in cycles for each unit of the spacing.
---@param n integer
---@param spacing? number|lunacl.Typed between the samples; 1 by default
---@param given? lunacl.Typed
---@return lunacl.Array
function fft.fftfreq(n, spacing, given)
  return frequencies("fftfreq", n, spacing, given)
end

--- Gives the frequency of each element of `rfft`, in cycles for each unit of the spacing.
---@param n integer
---@param spacing? number|lunacl.Typed between the samples; 1 by default
---@param given? lunacl.Typed
---@return lunacl.Array
function fft.rfftfreq(n, spacing, given)
  return frequencies("rfftfreq", n, spacing, given)
end

---@param name string
---@param a lunacl.Array
---@param given any
---@param direction integer
---@return lunacl.Array
local function shift(name, a, given, direction)
  local shape, counts = check(name, "the first argument", a, "array").shape, {}
  local opts = options.read_with_axis(name, given, { axis = "any", axes = "any" })
  local axes = options.sorted_keys(shapes.axis_set(name, opts.axes or opts.axis, #shape))
  for place, axis in ipairs(axes) do
    counts[place] = shape[axis] // 2 * direction
  end
  return #axes > 0 and join.roll(a, counts, { axis = axes }) or core.cast(a, a.dtype)
end

--- Moves the frequency 0 to the middle of some axes; by default, of all.
---@param a lunacl.Array
---@param given? integer|integer[]|lunacl.ShiftOptions
---@return lunacl.Array
function fft.fftshift(a, given)
  return shift("fftshift", a, given, 1)
end

--- Undoes `fftshift`.
---@param a lunacl.Array
---@param given? integer|integer[]|lunacl.ShiftOptions
---@return lunacl.Array
function fft.ifftshift(a, given)
  return shift("ifftshift", a, given, -1)
end

return fft

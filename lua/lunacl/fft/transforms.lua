--- Unscaled transforms of any length along one axis. VkFFT does complex ones whose length has only small
--- factors, and the others are reduced to those.

local arrange = require "lunacl.array.arrange"
local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local join = require "lunacl.array.join"
local memoize = require "lunacl.base.memoize"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local plans = require "lunacl.fft.plans"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

local op = core.operations
local transforms = {}

--- VkFFT's time to plan grows with the rows that are interleaved, so more than this many are transposed.
local MOST_INTERLEAVED = 1 << 20

--- A chirp's squares must fit 64 bits.
local LONGEST_CHIRP = 1 << 31

---@param length integer
---@param factors integer[]
---@return boolean
local function is_product_of(length, factors)
  for _, factor in ipairs(factors) do
    while length % factor == 0 do
      length = length // factor
    end
  end
  return length == 1
end

--- Gives exp(i pi numerators / denominator), as a vector along an axis of `a` with its precision.
---@param a lunacl.Array
---@param axis integer
---@param numerators lunacl.Array integers
---@param denominator integer
---@return lunacl.Array
local function turns(a, axis, numerators, denominator)
  local real = dtypes.facts(a.dtype).part
  local halves = core.cast(core.cast(numerators, dtypes.widest_float(a.queue.device)) / denominator, real)
  local values <close> = op.complex(op.cospi(halves), op.sinpi(halves)):eval()
  return views.reshape(values, views.append_unit_axes({ #values }, a.ndim - axis))
end

--- Cuts an axis short, or extends it with zeros.
---@param a lunacl.Array
---@param axis integer
---@param length integer
---@return lunacl.Array new even if the length is the same
function transforms.with_length(a, axis, length)
  local extent, widths = a.shape[axis], {}
  if length <= extent then return views.stretch(a, axis, 0, length) end
  for each = 1, a.ndim do
    widths[each] = { 0, each == axis and length - extent or 0 }
  end
  return join.pad(a, widths)
end

--- Stockham's algorithm, for a power of two on a device that cannot run VkFFT's kernels.
---@param a lunacl.Array
---@param axis integer
---@param is_inverse boolean
---@return lunacl.Array
local function by_halving(a, axis, is_inverse)
  local shape, done = a.shape, 1
  local outer, length = shapes.size { table.unpack(shape, 1, axis - 1) }, shape[axis]
  local values = views.reshape(a, { outer, 1, 2, a.size // outer // 2 })
  while done < length do
    local twiddles = turns(values, 2, core.positions(a.queue, done), is_inverse and done or -done)
    local even, odd = views.stretch(values, 3, 0, 1), views.stretch(values, 3, 1, 1) * twiddles
    done = done * 2
    values = join.concatenate({ even + odd, even - odd }, 2)
    if done < length then values = views.reshape(values, { outer, done, 2, -1 }) end
  end
  return views.reshape(values, shape)
end

--- Bluestein's algorithm writes a transform as a convolution with a chirp, at a length that suits.
---@param a lunacl.Array
---@param axis integer
---@param is_inverse boolean
---@param factors integer[]
---@return lunacl.Array
local function by_convolving(a, axis, is_inverse, factors)
  local keep <close>, length = operands.temporaries(), a.shape[axis]
  if length > LONGEST_CHIRP then options.fail("fft: a length above 2^31 may have no prime factor above 13") end
  local padded = 2
  while padded < 2 * length - 1 do
    padded = padded * 2
  end
  for eighths = 5, 7 do
    local shorter = padded // 8 * eighths
    if shorter >= 2 * length - 1 and is_product_of(shorter, factors) then
      padded = shorter
      break
    end
  end
  local places = core.positions(a.queue, padded)
  local distances = op.minimum(places, padded - places)
  -- The square is reduced as an integer, so the angle is as exact for a late place as for an early one.
  local angles = (distances * distances + length) % (2 * length) - length
  local chirp = keep(turns(a, axis, angles, is_inverse and length or -length))
  local head = keep(views.stretch(chirp, 1, 0, length))
  local filter = keep(transforms.complex(keep(op.conj(chirp) / padded), 1, false))
  local spectrum = keep(transforms.complex(keep(transforms.with_length(keep(a * head), axis, padded)), axis, false))
  local convolved = keep(transforms.complex(keep(spectrum * filter), axis, true))
  return (keep(views.stretch(convolved, axis, 0, length)) * head):eval()
end

---@param a lunacl.Array of complex numbers, and not empty
---@param axis integer
---@param is_inverse boolean
---@return lunacl.Array
function transforms.complex(a, axis, is_inverse)
  local length, has_plans = a.shape[axis], plans.suit(a.queue)
  local factors = has_plans and { 2, 3, 5, 7, 11, 13 } or { 2 }
  if length == 1 then return core.cast(a, a.dtype) end
  if not is_product_of(length, factors) then return by_convolving(a, axis, is_inverse, factors) end
  if not has_plans then return by_halving(a, axis, is_inverse) end
  if shapes.size { table.unpack(a.shape, axis + 1) } <= MOST_INTERLEAVED then return plans.run(a, axis, is_inverse) end
  local rows <close> = plans.run(arrange.moveaxis(a, axis, -1), a.ndim, is_inverse)
  return arrange.moveaxis(rows, -1, axis):copy()
end

--- A real row is transformed as half as many complex numbers, whose parts are its even and odd elements.
--- This step goes between that transform and the real row's own, in either direction.
local untangler = memoize(function(dtype, is_inverse)
  return elementwise {
    name = "fft",
    inputs = ("%s *rows, long row, long k, %s twiddle, long length"):format(dtype, dtype),
    outputs = dtype .. " value",
    preamble = ("#define IS_INVERSE %d\ntypedef %s Complex;"):format(is_inverse and 1 or 0, dtypes.facts(dtype).ctype),
    body = [[
      const bool is_end = (k == 0) | (k == length);
      const long first = row * (length + IS_INVERSE);
      Complex own = rows[first + (is_end ? 0 : k)];
      Complex mirrored = rows[first + (is_end ? IS_INVERSE * length : length - k)];
      if (IS_INVERSE & is_end) own.y = mirrored.y = 0;
      const Complex even = (Complex)(own.x + mirrored.x, own.y - mirrored.y);
      const Complex odd = (Complex)(own.y + mirrored.y, mirrored.x - own.x);
      const Complex turned = (Complex)(odd.x * twiddle.x - odd.y * twiddle.y, odd.x * twiddle.y + odd.y * twiddle.x);
      value = IS_INVERSE ? even - turned : (even + turned) / 2;]],
  }
end)

---@param a lunacl.Array
---@param half integer half the length of a real row
---@param is_inverse boolean
---@return lunacl.Array
local function untangle(a, half, is_inverse)
  local shape, count = a.shape, is_inverse and half or half + 1
  local rows, places = core.positions(a.queue, { a.size // shape[#shape], 1 }), core.positions(a.queue, count)
  local twiddles <close> = turns(a, #shape, places, is_inverse and half or -half)
  local result <close> = untangler(a.dtype, is_inverse)(a, rows, places, twiddles, half)
  shape[#shape] = count
  return views.reshape(result, shape)
end

---@param a lunacl.Array
---@param axis integer
---@param length integer
---@return boolean
local function can_halve(a, axis, length)
  return axis == a.ndim and length % 2 == 0
end

--- Gives the first half of the transform of real numbers.
---@param a lunacl.Array of float32 or float64, and not empty
---@param axis integer
---@return lunacl.Array
function transforms.from_real(a, axis)
  local keep <close>, length = operands.temporaries(), a.shape[axis]
  local dtype = core.promote(a.dtype, "complex64") --[[@as string]]
  if not can_halve(a, axis, length) then
    local whole = keep(transforms.complex(keep(core.cast(a, dtype)), axis, false))
    return keep(views.stretch(whole, axis, 0, length // 2 + 1)):copy()
  end
  local is_packed = a.contiguous and a.offset == 0 and not core.is_pending(a)
  local pairs_of = keep(views.view(is_packed and a or keep(a:copy()), dtype))
  return untangle(keep(transforms.complex(pairs_of, axis, false)), length // 2, false)
end

--- Gives the real numbers whose transform has this first half.
---@param a lunacl.Array of complex numbers, with `length // 2 + 1` along the axis
---@param axis integer
---@param length integer
---@return lunacl.Array
function transforms.to_real(a, axis, length)
  local keep <close> = operands.temporaries()
  if can_halve(a, axis, length) then
    local pairs_of = keep(transforms.complex(keep(untangle(a, length // 2, true)), axis, true))
    return views.view(pairs_of, dtypes.facts(a.dtype).part)
  end
  local mirrored = keep(op.conj(keep(views.flip(keep(views.stretch(a, axis, 1, (length - 1) // 2)), axis))))
  return op.real(keep(transforms.complex(keep(join.concatenate({ a, mirrored }, axis)), axis, true)))
end

return transforms

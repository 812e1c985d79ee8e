--- Computes means, variances and norms, from sums that the scheduler fuses. Each is right whenever the
--- result fits its dtype, even if the plain sum or the plain squares would overflow or underflow.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local prepared = require "lunacl.base.prepared"
local reduce = require "lunacl.array.reduce"
local reducer = require "lunacl.array.reducer"
local tuning = require "lunacl.launch.tuning"

local cast, operations = operands.cast, core.operations
local where = operations.where
local moments = {}

--- A number beyond 2^limit, or below 2^-limit, is scaled by a factor of 2^scale before it is squared.
local SQUARE_RANGES = { float32 = { limit = 40, scale = 84 }, float64 = { limit = 450, scale = 600 } }

---@param a lunacl.Array
---@param how lunacl.Reducing
---@return lunacl.Array
local function sum(a, how)
  return reducer.reduce(a, "add", how)
end

--- Applies the option `skip_nan`.
---@param a lunacl.Array
---@param how lunacl.Reducing
---@param skips_nan? boolean
---@return lunacl.Reducing
local function skipping(a, how, skips_nan)
  if not (skips_nan and dtypes.facts(a.dtype).is_inexact) then return how end
  return options.merge(how, { is_skipped = operations.isnan(a) })
end

--- Gives how many elements go into each result.
---@param how lunacl.Reducing
---@param dtype string a float's, for counts that differ by row
---@return any count an integer or an array
local function count_of(how, dtype)
  if not how.is_skipped then return how.length end
  return core.cast(how.length - sum(core.cast(how.is_skipped, dtypes.for_indices(how.length)), how), dtype)
end

---@param a lunacl.Array it is released unless it is returned
---@param how lunacl.Reducing
---@return lunacl.Array
local function with_skipped_as_zero(a, how)
  if not how.is_skipped then return a end
  local _ <close> = a
  return where(how.is_skipped, 0, a)
end

--- Whether to add up float32 values as float64. That needs no scaling, and on most devices it is faster.
---@param a lunacl.Array
---@param real string
---@return boolean
local function widens(a, real)
  return real == "float32" and core.kind(a) == "array" and tuning.settings(a.queue, "fused").has_fast_doubles
end

--- Sums integers whose sum may not fit 64 bits, by cutting each into parts whose sums do.
---@param a lunacl.Array
---@param how lunacl.Reducing
---@return lunacl.Array high the sum is `high * 2^bits + low`
---@return lunacl.Array low it is not negative
---@return integer bits
local function wide_sum(a, how)
  local keep <close> = operands.temporaries()
  local count, width = 2, 32
  if how.length >= 1 << 31 then
    count, width = 3, 22
  end
  local x, mask = keep(cast(a, dtypes.for_sums(a.dtype)), a), (1 << width) - 1
  local low, carry = 0, 0 ---@type any, any
  for part = 0, count - 2 do
    local total = sum(keep(core.cast(keep(keep(x >> part * width) & mask), "int64")), how) + carry
    low, carry = (total & mask) << part * width | low, total >> width
  end
  local bits = (count - 1) * width
  return sum(keep(core.cast(keep(x >> bits), "int64")), how) + carry,
    low, --[[@as lunacl.Array]]
    bits
end

---@param a lunacl.Array
---@param how lunacl.Reducing
---@return boolean
local function may_wrap(a, how)
  return dtypes.facts(a.dtype).size == 8 or how.length >= 1 << 31
end

--- Gives the mean of all the integers as a Lua number.
---@param a lunacl.Array
---@param how lunacl.Reducing
---@return number
local function mean_of_all_integers(a, how)
  if not may_wrap(a, how) then return reduce.sum(a) / how.length end
  local high, low, bits = wide_sum(a, how)
  core.eval(high, low)
  return (high:item() * 2.0 ^ bits + low:item()) / how.length
end

--- The sum may have more digits than a float holds, so as much as possible is done with integers.
---@param a lunacl.Array
---@param real string
---@param how lunacl.Reducing
---@return lunacl.Array
local function mean_of_integers(a, real, how)
  if may_wrap(a, how) then
    local high, low, bits = wide_sum(a, how)
    local fits = operations.lt(operations.abs(high), 1 << 62 - bits)
    return where(fits, cast(high << bits | low, real), cast(high, real) * 2.0 ^ bits + cast(low, real)) / how.length
  end
  local keep <close> = operands.temporaries()
  local total = sum(keep(cast(a, dtypes.for_sums(a.dtype)), a), how)
  local rest = operations.fmod(total, how.length)
  return cast((total - rest) // how.length, real) + cast(rest, real) / how.length
end

--- Keeps a second sum, scaled down, for when the plain sum overflows.
---@param a lunacl.Array of floats or complex numbers
---@param how lunacl.Reducing
---@return lunacl.Array
local function mean_of_floats(a, how)
  local facts = dtypes.facts(a.dtype)
  local numbers <close> = how.is_skipped and where(how.is_skipped, 0, a) or nil
  a = numbers or a
  if widens(a, facts.part) then
    local wide <close> = core.cast(a, facts.is_complex and "complex128" or "float64")
    local total <close> = sum(wide, how)
    return total / count_of(how, "float64")
  end
  local keep <close> = operands.temporaries()
  local plain, scaled, count = keep(sum(a, how)), keep(sum(keep(a * 2.0 ^ -64), how)), count_of(how, facts.part)
  return where(keep(operations.isfinite(plain)), keep(plain / count), keep(keep(scaled / count) * 2.0 ^ 64))
end

--- Gives a result of the given dtype as the options ask.
---@param a lunacl.Array
---@param result lunacl.Array
---@param dtype string
---@param how lunacl.Reducing
---@param opts table
---@return any
local function deliver(a, result, dtype, how, opts)
  if result.dtype == dtype then return reducer.deliver(a, result, how.name, opts) end
  local _ <close> = result
  return reducer.deliver(a, core.cast(result, dtype), how.name, opts)
end

local read_mean = prepared(1, function(a, given)
  local facts = dtypes.facts(operands.check_scalars("mean", a).dtype)
  local opts = options.read_with_axis("mean", given, reduce.SKIPPING_OPTIONS)
  local skips_nan = opts.skip_nan
  opts.skip_nan = nil
  local how = reducer.read("mean", a, opts)
  local result = dtypes.facts(operands.result_dtype("mean", opts, dtypes.for_fractions(a.dtype)))
  if not (result.is_inexact and dtypes.can_cast(facts, result)) then
    options.fail("mean: dtype %s cannot hold a mean of %s", result.name, a.dtype)
  end
  return { facts = facts, opts = opts, how = how, result = result, skips_nan = skips_nan }
end)

--- Computes the mean. Integers are summed exactly before the division.
---@param a lunacl.Array
---@param given? lunacl.SkippingOptions
---@return any
function moments.mean(a, given)
  local call = read_mean(a, given)
  local facts, opts, how, result = call.facts, call.opts, skipping(a, call.how, call.skips_nan), call.result
  if not facts.is_inexact and next(opts) == nil then return mean_of_all_integers(a, how) end
  if not facts.is_inexact and not result.is_complex then
    return deliver(a, mean_of_integers(a, result.computed, how), result.name, how, opts)
  end
  local converted <close> = facts.name ~= result.computed and core.cast(a, result.computed) or nil
  return deliver(a, mean_of_floats(converted or a, how), result.name, how, opts)
end

--- Chooses the float dtype to compute in, and the dtype of the result. If integers reduce to a Lua number,
--- the result keeps the full working precision.
---@param caller string
---@param a lunacl.Array
---@param opts table
---@return string real
---@return string result
function moments.types_for(caller, a, opts)
  local facts = dtypes.facts(a.dtype)
  local result = operands.result_dtype(caller, opts, dtypes.for_fractions(facts.part))
  operands.check_float_dtype(caller, result)
  local real = result == "float64" and result or operands.float_for(a)
  return real, next(opts) == nil and not facts.is_inexact and real or result
end

--- The real and imaginary parts of a complex array, or else just the array.
---@param a lunacl.Array
---@param keep lunacl.Temporaries
---@return lunacl.Array[]
local function parts_of(a, keep)
  return dtypes.facts(a.dtype).is_complex and { keep(operations.real(a)), keep(operations.imag(a)) } or { a }
end

--- Sums a function of each of some arrays.
---@param parts lunacl.Array[]
---@param how lunacl.Reducing
---@param keep lunacl.Temporaries
---@param scale fun(x: lunacl.Array): lunacl.Array gives what is squared
---@return lunacl.Array
local function sum_squares(parts, how, keep, scale)
  local squares
  for _, part in ipairs(parts) do
    local square = keep(keep(scale(part), part) ^ 2)
    squares = squares and keep(squares + square) or square
  end
  return keep(sum(squares, how))
end

--- Gives a sum of squares over a divisor, or the root of that. Besides the plain sum it keeps one of the
--- large numbers scaled down, and one of all scaled up, and uses whichever is in range (Blue, 1978).
---@param parts lunacl.Array[] of one float dtype
---@param how lunacl.Reducing
---@param divisor number|lunacl.Array
---@param is_root boolean
---@return lunacl.Array
local function mean_square(parts, how, divisor, is_root)
  local keep <close> = operands.temporaries()
  local range = SQUARE_RANGES[parts[1].dtype]
  local up, down = 2.0 ^ range.scale, 2.0 ^ -range.scale
  local plain = sum_squares(parts, how, keep, function(x)
    return x
  end)
  local of_small = sum_squares(parts, how, keep, function(x)
    return x * up
  end)
  -- Leaving the others out spares a CPU the slow arithmetic of subnormal numbers.
  local of_large = sum_squares(parts, how, keep, function(x)
    return keep(where(keep(operations.gt(keep(operations.abs(x)), 2.0 ^ range.limit)), x, 0)) * down
  end)
  local is_large, is_small = keep(operations.isinf(plain)), keep(operations.lt(plain, 2.0 ^ (-2 * range.limit)))
  local one = core.fromvalue(plain.queue, 1, plain.dtype)
  local scale = keep(where(is_large, up, keep(where(is_small, down, one))))
  local scaled = keep(keep(where(is_large, of_large, keep(where(is_small, of_small, plain)))) / divisor)
  return keep(is_root and operations.sqrt(scaled) or scaled * scale) * scale
end

--- Computes the Euclidean norm.
---@param a lunacl.Array
---@param given? lunacl.ReduceOptions
---@return any
function moments.norm(a, given)
  local opts = options.read_with_axis("norm", given, reduce.OPTIONS)
  local real, result = moments.types_for("norm", operands.check_scalars("norm", a), opts)
  local keep <close> = operands.temporaries()
  local how, parts, is_widened = reducer.read("norm", a, opts), parts_of(a, keep), widens(a, real)
  for place, part in ipairs(parts) do
    parts[place] = keep(cast(part, is_widened and "float64" or real), part)
  end
  local norm = is_widened and operations.sqrt(sum_squares(parts, how, keep, function(x)
    return x
  end)) or mean_square(parts, how, 1, true)
  return deliver(a, norm, result, how, opts)
end

---@param a lunacl.Array
---@param real string
---@param how lunacl.Reducing
---@param factor number
---@return lunacl.Array
local function difference_from_first(a, real, how, factor)
  local converted <close> = core.cast(a, real)
  local scaled <close> = factor ~= 1 and converted * factor or nil
  local x = scaled or converted
  if how.is_skipped and a.size > 0 then
    -- The first element may be skipped, so the greatest serves instead.
    local greatest <close> = reducer.reduce(where(how.is_skipped, -math.huge, x), "maximum", reducer.keeping(how))
    return with_skipped_as_zero(x - greatest, how)
  end
  local first <close> = a.size > 0 and reducer.of(x).first(x, how) or nil
  return x - (first or 0)
end

--- Subtracts each row's first element from the row, which keeps the digits of a spread that is much
--- smaller than the mean.
---@param a lunacl.Array
---@param real string
---@param how lunacl.Reducing
---@param factor number applied first, so that a difference cannot overflow
---@return lunacl.Array
local function less_first(a, real, how, factor)
  local facts = dtypes.facts(a.dtype)
  if not (facts.is_integer and facts.size == 8) then return difference_from_first(a, real, how, factor) end
  -- A 64-bit integer has 11 more bits than a double holds.
  local keep <close> = operands.temporaries()
  local low = keep(a & 2047)
  local high = keep(difference_from_first(keep(a - low), real, how, factor))
  return high + keep(difference_from_first(low, real, how, factor))
end

--- With twice the digits, the sums of the differences and of their squares can be taken in one pass.
---@param a lunacl.Array
---@param how lunacl.Reducing
---@return lunacl.Array
local function widened_sum_of_deviations(a, how)
  if dtypes.facts(a.dtype).is_complex then
    local keep <close> = operands.temporaries()
    local parts = parts_of(a, keep)
    return keep(widened_sum_of_deviations(parts[1], how)) + keep(widened_sum_of_deviations(parts[2], how))
  end
  local x <close> = less_first(a, "float64", how, 1)
  local squares <close> = x * x
  local of_squares <close> = sum(squares, how)
  local total <close> = sum(x, how)
  local mean <close> = total / count_of(how, "float64")
  local of_mean <close> = total * mean
  local rest <close> = of_squares - of_mean
  return operations.maximum(rest, 0)
end

local VARIANCE_OPTIONS = options.merge(reduce.SKIPPING_OPTIONS, { ddof = "finite" })

---@param name "var"|"std"
---@return fun(a: lunacl.Array, given?: lunacl.ReduceOptions|{ddof: number?}): any
local function var_or_std(name)
  local read = prepared(1, function(a, given)
    local opts = options.read_with_axis(name, given, VARIANCE_OPTIONS)
    local how = reducer.read(name, operands.check_scalars(name, a), opts)
    local call = { opts = opts, how = how, ddof = opts.ddof or 0, skips_nan = opts.skip_nan }
    opts.ddof, opts.skip_nan = nil, nil
    return call
  end)
  return function(a, given)
    local call = read(a, given)
    local opts, how = call.opts, skipping(a, call.how, call.skips_nan)
    local real, result = moments.types_for(name, a, opts)
    local divisor = count_of(how, real) - call.ddof
    divisor = how.is_skipped and where(operations.gt(divisor, 0), divisor, 0 / 0) or math.max(divisor, 0)
    if widens(a, real) then
      local deviations <close> = widened_sum_of_deviations(a, how)
      if name == "var" then return deliver(a, deviations / divisor, result, how, opts) end
      local variance <close> = deviations / divisor
      return deliver(a, operations.sqrt(variance), result, how, opts)
    end
    local keep <close> = operands.temporaries()
    local parts = parts_of(a, keep)
    for place, part in ipairs(parts) do
      local x = keep(less_first(part, real, how, 0.25))
      local mean = keep(cast(keep(mean_of_floats(x, reducer.keeping(how))), real))
      parts[place] = keep(with_skipped_as_zero(x - mean, how))
    end
    return deliver(
      a,
      keep(mean_square(parts, how, divisor, name == "std")) * (name == "std" and 4 or 16),
      result,
      how,
      opts
    )
  end
end

moments.var, moments.std = var_or_std "var", var_or_std "std"

return moments

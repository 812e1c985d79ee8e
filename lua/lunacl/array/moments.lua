--- Computes means, variances and norms. Each is right whenever the result fits its dtype, even if the
--- plain sum or the plain squares would overflow or underflow.

local call = require "lunacl.generators.call"
local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local memoize = require "lunacl.base.memoize"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local reduce = require "lunacl.array.reduce"
local reduction = require("lunacl.generators.reduction").reduction
local reductions = require "lunacl.primitives.reductions"
local source_file = require("lunacl.codegen.source").file
local tuning = require "lunacl.launch.tuning"

local fail = options.fail
local moments = {}

--- Returns OpenCL C that defines `Real` and its vector types, which the reductions below use.
---@param real string
---@return string
local function declare_reals(real)
  local facts = dtypes.facts(real)
  return ("#define REAL_BITS %d\ntypedef $ Real; typedef $2 Real2; typedef $4 Real4; typedef $8 Real8;\n")
    :gsub("%$", facts.ctype)
    :format(8 * facts.size)
end

--- Whether to add up float32 values as float64. That needs no scaling, and on a CPU it is faster.
---@param a lunacl.Array
---@param real string
---@return boolean
local function widens(a, real)
  return real == "float32" and core.kind(a) == "array" and tuning.settings(a.queue, "reduce").has_fast_doubles
end

--- Divides the sum as an integer first, because it may have more digits than a float holds.
local integer_mean = memoize(function(sum, result)
  return reduction(options.merge(reductions.fields("mean", "sum", sum), {
    result = result,
    preamble = declare_reals(dtypes.facts(result).computed),
    finish = "n ? (Real)(a / n) + (Real)(a % n) / n : NAN",
  }))
end)

local WIDE_MEAN = [[
  const bool is_negative = (long)a.y < 0;
  const ulong low = is_negative ? -a.x : a.x, high = is_negative ? ~a.y + (a.x == 0) : a.y;
  const Real size = ((Real)high * 0x1p64f + (Real)low) / (Real)n;
  return is_negative ? -size : size;]]

--- Adds in 128 bits, as {low word, high word}. If `result` is "ulong2", it gives that sum and not the mean.
local wide_integer_mean = memoize(function(dtype, result)
  local is_mean = result ~= "ulong2"
  return reduction {
    name = "mean",
    inputs = dtype .. " x",
    type = "ulong2",
    result = result,
    preamble = is_mean and declare_reals(dtypes.facts(result).computed) or nil,
    map = "{x, x < 0 ? ~0UL : 0}",
    neutral = "0",
    combine = "{a.x + b.x, a.y + b.y + (a.x + b.x < a.x)}",
    finish = is_mean and WIDE_MEAN or nil,
  }
end)

---@param a lunacl.Array
---@param result? string nil for a Lua number
---@param opts table
---@return any
local function mean_of_integers(a, result, opts)
  local sum = dtypes.for_sums(a.dtype)
  local may_wrap = dtypes.facts(a.dtype).size == 8 or a.size >= 1 << 31
  if result then
    local mean_for = may_wrap and wide_integer_mean or integer_mean
    return mean_for(sum, result)(operands.cast(a, sum), opts)
  end
  if not may_wrap then return reduce.sum(a) / a.size end
  local low, high = table.unpack(wide_integer_mean(sum, "ulong2")(operands.cast(a, sum)))
  -- Lua reads the low word as signed, so a negative one is 2^64 too small. Carry that into the high word.
  return ((low < 0 and high + 1 or high) * 2.0 ^ 64 + low) / a.size
end

local float_mean = memoize(function(dtype, result, is_widened)
  local facts = dtypes.facts(dtype)
  local fields = { name = "mean", inputs = dtype .. " x", result = result, neutral = "0", combine = "a + b" }
  if is_widened then
    fields.type = facts.is_complex and "complex128" or "float64"
    fields.map = ("convert_%s(x)"):format(dtypes.facts(fields.type).ctype)
    fields.finish = ("convert_%s(a / (double)n)"):format(facts.ctype)
  else
    -- Keep a second sum, scaled down by 2^64, and use it if the plain sum overflows.
    fields.type = dtypes.facts(facts.part).ctype .. (facts.is_complex and 4 or 2)
    fields.preamble, fields.map = declare_reals(facts.part), "{x, x * (Real)0x1p-64f}"
    fields.finish = "isfinite(a.lo) ? a.lo / (Real)n : a.hi / (Real)n * (Real)0x1p64f"
    if facts.is_complex then fields.map = "(Real4)(x, x * (Real)0x1p-64f)" end
  end
  return reduction(fields)
end)

--- Computes the mean. Integers are summed exactly before the division.
---@param a lunacl.Array
---@param given? lunacl.ReduceOptions
---@return any
function moments.mean(a, given)
  local facts = dtypes.facts(operands.check_scalars("mean", a).dtype)
  local opts = options.read_with_axis("mean", given, reduce.OPTIONS)
  if not facts.is_inexact and next(opts) == nil then return mean_of_integers(a, nil, opts) end
  local result = dtypes.facts(operands.result_dtype("mean", opts, dtypes.for_fractions(a.dtype)))
  if not (result.is_inexact and dtypes.can_cast(facts, result)) then
    fail("mean: dtype %s cannot hold a mean of %s", result.name, a.dtype)
  end
  if not facts.is_inexact and not result.is_complex then return mean_of_integers(a, result.name, opts) end
  local is_widened = widens(a, dtypes.facts(result.computed).part)
  return float_mean(result.computed, result.name, is_widened)(operands.cast(a, result.computed), opts)
end

--- Chooses the float dtype to compute in, and the dtype of the result. If integers reduce to a Lua number,
--- the result keeps the full working precision.
---@param caller string
---@param a lunacl.Array
---@param opts table
---@return string real
---@return string result
local function types_for(caller, a, opts)
  local facts = dtypes.facts(a.dtype)
  local result = operands.result_dtype(caller, opts, dtypes.for_fractions(facts.part))
  operands.check_float_dtype(caller, result)
  local real = result == "float64" and result or operands.float_for(a)
  return real, next(opts) == nil and not facts.is_inexact and real or result
end

local norm_reduction = memoize(function(real, result, is_complex, is_widened)
  local input = is_complex and core.promote(real, "complex64") or real
  local fields = { name = "norm", inputs = input .. " x", result = result, neutral = "0", combine = "a + b" }
  if is_widened then
    fields.type, fields.finish = "float64", "sqrt(a)"
    fields.map = is_complex and "(double)x.x * x.x + (double)x.y * x.y" or "(double)x * x"
  else
    fields.type, fields.finish = dtypes.facts(real).ctype .. 4, "total_of(a, 1, true)"
    fields.preamble = declare_reals(real) .. source_file "reduce/squares.cl"
    fields.map = is_complex and "square_of(x.x, 1) + square_of(x.y, 1)" or "square_of(x, 1)"
  end
  return reduction(fields)
end)

--- Computes the Euclidean norm.
---@param a lunacl.Array
---@param given? lunacl.ReduceOptions
---@return any
function moments.norm(a, given)
  local facts = dtypes.facts(operands.check_scalars("norm", a).dtype)
  local opts = options.read_with_axis("norm", given, reduce.OPTIONS)
  local real, result = types_for("norm", a, opts)
  return norm_reduction(real, result, facts.is_complex, widens(a, real))(a, opts)
end

--- Combines two partial results by Chan's pairwise update. The lanes of a partial result are:
---   s0  one of its elements, as a pivot
---   s1  the mean minus the pivot, which keeps its digits when the mean is much larger than the spread
---   s2  the count
---   s3  unused
---   hi  the sum of squared deviations, in the form that kernels/reduce/squares.cl defines
--- s0 and s1 are divided by 4, so that differences cannot overflow.
local COMBINE_MOMENTS = [[
  if (a.s2 == 0) return b;
  if (b.s2 == 0) return a;
  const Real gap = (b.s0 - a.s0) + (b.s1 - a.s1), count = a.s2 + b.s2, share = b.s2 / count;
  return (Real8)(a.s0, a.s1 + gap * share, count, 0, a.hi + b.hi + square_of(gap, 16 * share * a.s2));]]

local variance_reduction = memoize(function(name, input, real, result)
  local first_lanes = "x * 0.25f, 0, 1"
  -- A 64-bit integer has 11 more bits than a double holds, so those bits go into lane s1.
  if dtypes.facts(input).is_integer then first_lanes = "(Real)(x - x % 2048) * 0.25f, (Real)(x % 2048) * 0.25f, 1" end
  return reduction {
    name = name,
    inputs = ("%s x, %s ddof"):format(input, real),
    type = dtypes.facts(real).ctype .. "8",
    result = result,
    preamble = declare_reals(real) .. source_file "reduce/squares.cl",
    -- x - x is NaN for an infinity or a NaN, and otherwise 0.
    map = ("{%s, 0, 0, x - x, 0, 0}"):format(first_lanes),
    neutral = "0",
    combine = COMBINE_MOMENTS,
    finish = ("total_of(a.hi, fdim((Real)n, ddof), %s)"):format(name == "std"),
  }
end)

local VARIANCE_OPTIONS = options.merge(reduce.OPTIONS, { ddof = "finite" })

--- Computes `hypot` of two arrays, or of two Lua numbers that are not negative.
---@param x any
---@param y any
---@return any
local function hypot(x, y)
  if type(x) ~= "number" then return core.operations.hypot(x, y) end
  local larger = math.max(x, y)
  if larger == 0 or larger == math.huge then return x + y end
  return larger * math.sqrt((x / larger) ^ 2 + (y / larger) ^ 2)
end

---@param name "var"|"std"
---@param a lunacl.Array
---@param opts table
---@return any
local function complex_variance(name, a, opts)
  local out = opts.out
  opts.dtype = operands.result_dtype(name, opts, dtypes.facts(a.dtype).part)
  opts.out = nil
  local of_real = moments[name](core.operations.real(a), opts)
  local of_imag = moments[name](core.operations.imag(a), opts)
  local result = name == "std" and hypot(of_real, of_imag) or of_real + of_imag
  if not out then return result end
  call.check_out(name, out, options.is_arrays(result) and result.shape or {}, opts.dtype)
  return out:set(result)
end

---@param name "var"|"std"
---@return fun(a: lunacl.Array, given?: lunacl.ReduceOptions|{ddof: number?}): any
local function var_or_std(name)
  return function(a, given)
    local facts = dtypes.facts(operands.check_scalars(name, a).dtype)
    local opts = options.read_with_axis(name, given, VARIANCE_OPTIONS)
    if facts.is_complex then return complex_variance(name, a, opts) end
    local ddof = opts.ddof or 0
    opts.ddof = nil
    local real, result = types_for(name, a, opts)
    local input = facts.is_integer and facts.size == 8 and a.dtype or real
    return variance_reduction(name, input, real, result)(a, ddof, opts)
  end
end

moments.var, moments.std = var_or_std "var", var_or_std "std"

return moments

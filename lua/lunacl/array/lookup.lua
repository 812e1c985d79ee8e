--- Implements `isin` and `interp`, which look each element up in a sorted table. Both are lazy.

local calls = require "lunacl.codegen.calls"
local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local memoize = require "lunacl.base.memoize"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local reduce = require "lunacl.array.reduce"
local search = require "lunacl.array.search"
local shapes = require "lunacl.base.shapes"
local sort = require "lunacl.array.sort"
local views = require "lunacl.array.views"

local cast, check, fail, op = operands.cast, options.check, options.fail, core.operations
local lookup = {}

--- With no more values than this, comparing with each is faster than a search.
local FEW_VALUES = 16

local FIND = [[
INLINE long call(global const $T *sorted, global const $T *unread, long length, $T value) {
  %s
  return before < length && sorted[LESSER(before, length - 1)] == value ? before : -1;
}]]

local finder = memoize(function(dtype)
  local ctype = dtypes.facts(dtype).ctype
  return calls.define("\n" .. FIND:format(search.count_before(ctype, "false", "false")):gsub("%$T", ctype))
end)

--- Gives each element's first place among the sorted values, from 0, or else -1.
---@param a lunacl.Array
---@param sorted lunacl.Array not empty, and of the same dtype
---@return lunacl.Array
local function place_among(a, sorted)
  return core.call(finder(a.dtype), "isin", "int64", a.shape, sorted, sorted, a)
end

--- Gives the dtype in which two arrays are compared.
---@param a lunacl.Array
---@param b lunacl.Array
---@return string
local function compared_as(a, b)
  local dtype = core.promote(a.dtype, b.dtype)
    or fail("isin: no type holds both %s and %s; convert one with :astype", a.dtype, b.dtype)
  if not dtypes.facts(dtype).is_inexact then return dtype == "bool" and "uint8" or dtype end
  local floats = core.promote(operands.float_for(a), operands.float_for(b)) --[[@as string]]
  return core.promote(dtype, floats) --[[@as string]]
end

--- Tests whether each element is among the values. NaN is among none.
---@param a lunacl.Array
---@param values lunacl.Array|lunacl.List|number of any shape
---@return lunacl.Array mask
function lookup.isin(a, values)
  operands.check_scalars("isin", check("isin", "the first argument", a, "array"))
  if type(values) == "number" then values = { values } end
  if type(values) == "table" and not dtypes.facts(a.dtype).is_complex then values = search.values_to_find(a, values) end
  values = views.flatten(operands.second("isin", a, values))
  local dtype = compared_as(a, values)
  if #values == 0 or a.size == 0 then return core.constant(a.queue, a.shape, "bool", 0) end
  a, values = cast(a, dtype), cast(values, dtype):eval()
  if #values <= FEW_VALUES and a.ndim < shapes.MAX_AXES then
    return reduce.any(op.eq(views.unsqueeze(a, -1), values), -1)
  end
  if not dtypes.facts(dtype).is_complex then return op.ge(place_among(a, sort.sort(values)), 0) end
  -- The places of a complex number's two parts make one integer, which is negative if either is missing.
  local reals, imaginaries = sort.sort(op.real(values)), sort.sort(op.imag(values))
  local function joined(z)
    local high, low = place_among(op.real(z), reals), place_among(op.imag(z), imaginaries)
    return op.where(op.lt(high | low, 0), -1, high * #values + low)
  end
  local keys = joined(a)
  return op.ge(keys, 0) & lookup.isin(keys, joined(values))
end

--- A step that is infinite or overflows is taken as a weighted mean instead.
local INTERPOLATE = [[
INLINE $T call(global const $T *sorted, global const $T *levels, long length, $T value) {
  %s
  const long below = GREATER(before - 1, 0), above = LESSER(before, length - 1);
  const $T low = levels[below], high = levels[above], first = sorted[below], last = sorted[above];
  const $T scale = isinf(last - first) ? 0.5f : 1;
  const $T part = (value * scale - first * scale) / (last * scale - first * scale);
  const $T between = isfinite(high - low) ? low + part * (high - low) : low * (1 - part) + high * part;
  return value != value ? value : below == above || value == first || low == high ? low : between;
}]]

local interpolator = memoize(function(dtype)
  local ctype = dtypes.facts(dtype).ctype
  return calls.define("\n" .. INTERPOLATE:format(search.count_before(ctype, "true", "false")):gsub("%$T", ctype))
end)

---@param x lunacl.Array
---@param what string
---@param given any
---@return lunacl.Array vector
---@return string real the float dtype that it needs
local function read_table(x, what, given)
  local is_list = type(given) == "table"
  local vector = is_list and operands.beside(x, given, "float64") or check("interp", what, given, "array")
  if operands.check_scalars("interp", vector).ndim ~= 1 or #vector == 0 then
    fail("interp: %s must be a vector that is not empty, got shape %s", what, shapes.describe(vector.shape))
  end
  return vector, is_list and "float32" or operands.float_for(vector)
end

--- Interpolates linearly between the points (xp, fp). Beyond the ends it gives the first or the last of fp.
---@param x lunacl.Array
---@param xp lunacl.Array|number[] in rising order
---@param fp lunacl.Array|number[]
---@param given? lunacl.InterpOptions
---@return lunacl.Array
function lookup.interp(x, xp, fp, given)
  operands.check_real("interp", check("interp", "the first argument", x, "array"))
  local opts = options.read("interp", given, { left = "number", right = "number" })
  local points, of_points = read_table(x, "xp", xp)
  local levels, of_levels = read_table(x, "fp", fp)
  if #points ~= #levels then fail("interp: xp has %d points, and fp %d", #points, #levels) end
  local is_wide = of_points == "float64" or of_levels == "float64" or operands.float_for(x) == "float64"
  local real = is_wide and "float64" or "float32"
  local is_double = dtypes.facts(levels.dtype).part == "float64" and type(fp) ~= "table"
    or x.dtype == "float64"
    or points.dtype == "float64" and type(xp) ~= "table"
  points, x = core.cast(operands.check_real("interp", points), real):eval(), cast(x, real)
  if not reduce.all(op.le(points[{ { 1, -2 } }], points[{ { 2, -1 } }])) then
    fail "interp: xp must be in rising order, with no NaN"
  end
  local function interpolate(values, left, right)
    local result = core.call(interpolator(real), "interp", real, x.shape, points, core.cast(values, real), x)
    if left then result = op.where(op.lt(x, points[{ { 1, 1 } }]:reshape {}), left, result) end
    if right then result = op.where(op.gt(x, points[{ { -1, -1 } }]:reshape {}), right, result) end
    return cast(result, is_double and "float64" or "float32")
  end
  local result = interpolate(op.real(levels), opts.left, opts.right)
  if not dtypes.facts(levels.dtype).is_complex then return result end
  return op.complex(result, interpolate(op.imag(levels), opts.left and 0, opts.right and 0))
end

return lookup

--- Computes quantiles and medians, by selection or from sorted rows.

local compact = require("lunacl.primitives.compact").kept
local core = require "lunacl.core"
local create = require "lunacl.array.create"
local dtypes = require "lunacl.base.dtypes"
local join = require "lunacl.array.join"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local reduce = require "lunacl.array.reduce"
local selection = require "lunacl.array.selection"
local shapes = require "lunacl.base.shapes"
local sort = require "lunacl.array.sort"
local views = require "lunacl.array.views"

local cast, fail, op = operands.cast, options.fail, core.operations
local quantiles = {}

--- Interpolates between two neighbours. With a fraction of 0 an infinite upper one does no harm. An upper
--- one that is NaN stands for a row with a NaN, all of whose quantiles are NaN.
---@param low lunacl.Array
---@param high lunacl.Array
---@param fraction lunacl.Array|number
---@return lunacl.Array
local function interpolate(low, high, fraction)
  local gap = high - low
  local between = op.where(op.isinf(gap), low * (1 - fraction) + high * fraction, low + fraction * gap)
  local is_low = op.eq(low, high) | op.eq(fraction, 0) & op.eq(high, high)
  return op.where(is_low, low, op.where(op.isinf(low), low + high, between))
end

--- Moves the reduced axes to the end, and gives a matrix with a row for each result.
---@param a lunacl.Array
---@param reduced_axes table<integer, true>
---@return lunacl.Array
local function as_rows(a, reduced_axes)
  local order, along, length = shapes.split(a.shape, reduced_axes)
  table.move(along, 1, #along, #order + 1, order)
  return views.reshape(views.transpose(a, order), { a.size // length, length })
end

--- Each of these two gives a matrix with a row for each quantile.
---@alias lunacl.Quantiles fun(rows: lunacl.Array, indices: integer[], fractions: number[], real: string): lunacl.Array

---@type lunacl.Quantiles
local function by_sorting(rows, indices, fractions, real)
  local function column(values, dtype)
    return views.unsqueeze(create.array(values, { dtype = dtype, queue = rows.queue }), 2)
  end
  local sorted <close> = sort.sort(rows)
  local ranked, below, shape = views.transpose(sorted), column(indices, "int64"), { #indices, #rows }
  local function at(ranks)
    return cast(core.gather(ranked, 1, ranks, shape), real)
  end
  local last = cast(ranked[-1], real)
  local high = op.where(op.isnan(last), last, at(op.minimum(below + 1, #ranked - 1)))
  return interpolate(at(below), high, column(fractions, real))
end

---@type lunacl.Quantiles
local function by_selecting(rows, indices, fractions, real)
  local columns = {}
  for place, index in ipairs(indices) do
    local low, high = selection.neighbours(rows, index)
    columns[place] =
      views.flatten(interpolate(cast(low, real), cast(high, real), core.fromvalue(rows.queue, fractions[place], real)))
  end
  return #columns == 1 and columns[1] or join.stack(columns)
end

--- Sorting puts the NaNs last, so each row's quantiles lie among its first so many elements.
---@param rows lunacl.Array of floats
---@param q number[]
---@param real string
---@return lunacl.Array
local function skipping_nan(rows, q, real)
  local sorted <close> = sort.sort(rows)
  local ranked, shape, widest = views.transpose(sorted), { #q, #rows }, dtypes.widest_float(rows.queue.device)
  local last = op.maximum(reduce.count_nonzero(op.eq(rows, rows), 2) - 1, 0):eval()
  local positions = views.unsqueeze(create.array(q, { dtype = widest, queue = rows.queue }), 2) * cast(last, widest)
  local below = op.minimum(cast(positions, "int64"), last)
  local low, high = core.gather(ranked, 1, below, shape), core.gather(ranked, 1, op.minimum(below + 1, last), shape)
  return interpolate(cast(low, real), cast(high, real), cast(positions - op.floor(positions), real))
end

local OPTIONS = { axis = "any", keepdims = "boolean", dtype = "dtype", skip_nan = "boolean" }

--- Finds where each quantile lies in a sorted row, as an index from 0 and a fraction of the way to the next.
---@param caller string
---@param q any a number or a list of numbers
---@param length integer
---@return integer[] indices
---@return number[] fractions
local function positions_of(caller, q, length)
  local indices, fractions = {}, {}
  -- A missing q becomes `true`, so that the loop sees it and raises.
  for k, each in ipairs(type(q) == "table" and core.check_list(q) or { q == nil or q }) do
    if type(each) ~= "number" or not (each >= 0 and each <= 1) then
      local hint = core.kind(each) == "array" and "; give a number or a Lua list" or ""
      fail("%s: q must be from 0 to 1, got %s%s", caller, core.describe(each), hint)
    end
    local position = each * (length - 1)
    indices[k], fractions[k] = math.floor(position), position % 1
  end
  return indices, fractions
end

---@param caller string
---@param a lunacl.Array
---@param q any
---@param given any
---@return any
local function quantile(caller, a, q, given)
  local opts = options.read_with_axis(caller, given, OPTIONS)
  if opts.dtype then operands.check_float_dtype(caller, opts.dtype) end
  reduce.check_elements(caller, a, opts.axis)
  local reduced_axes = shapes.axis_set(caller, opts.axis, a.ndim)
  local rows = as_rows(a, reduced_axes)
  local skips_nan = opts.skip_nan and dtypes.facts(a.dtype).is_float and rows.size > 0
  if skips_nan and #rows == 1 then
    local numbers = compact(rows, op.eq(rows, rows))
    rows, skips_nan = #numbers > 0 and views.unsqueeze(numbers, 1) or rows, false
  end
  local indices, fractions = positions_of(caller, q, rows.shape[2])
  local shape = shapes.reduced(a.shape, reduced_axes, opts.keepdims)
  if type(q) == "table" then table.insert(shape, 1, #indices) end
  local real = opts.dtype == "float64" and opts.dtype or operands.float_for(a)
  local is_value = type(q) ~= "table" and opts.axis == nil and not opts.keepdims
  local result = opts.dtype or dtypes.facts(a.dtype).is_float and a.dtype or real
  local method = #indices > 0 and selection.beats_sort(rows, #indices) and by_selecting or by_sorting
  local values = skips_nan and #indices > 0 and skipping_nan(rows, type(q) == "table" and q or { q }, real)
    or method(rows, indices, fractions, real)
  values = cast(values, result):eval()
  if is_value then return values:item() end
  -- Integers give float32, unless a result exceeds 2^24, beyond which float32 skips integers.
  local narrows = not opts.dtype and result == "float64" and a.dtype ~= result
  if narrows and not reduce.any(values:abs():gt(2 ^ 24)) then values = values:astype "float32" end
  return views.reshape(values, shape)
end

--- Computes quantiles by linear interpolation. A list of quantiles adds a first axis to the result.
---@param a lunacl.Array
---@param q number|number[] from 0 to 1
---@param given? lunacl.QuantileOptions
---@return any
function quantiles.quantile(a, q, given)
  return quantile("quantile", a, q, given)
end

---@param a lunacl.Array
---@param given? lunacl.QuantileOptions
---@return any
function quantiles.median(a, given)
  return quantile("median", a, 0.5, given)
end

return quantiles

--- Computes quantiles and medians by sorting.

local core = require "lunacl.core"
local create = require "lunacl.array.create"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local memoize = require "lunacl.base.memoize"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local reduce = require "lunacl.array.reduce"
local shapes = require "lunacl.base.shapes"
local sort = require "lunacl.array.sort"
local views = require "lunacl.array.views"

local fail = options.fail
local quantiles = {}

--- Interpolates between two neighbours in a sorted row. With a fraction of 0 it reads only the lower one,
--- so an infinite neighbour does no harm. NaN sorts last, and makes every quantile of its row NaN.
local interpolator = memoize(function(real, result)
  return elementwise {
    name = "quantile",
    inputs = ("T *sorted, long length, long row, long below, %s fraction"):format(real),
    outputs = result .. " value",
    body = ([[
      global const T *line = sorted + row * length;
      const %s low = line[below], high = line[below + (fraction > 0)], last = line[length - 1];
      value = last != last ? last : low == high ? low
            : isinf(low) ? low + high
            : isinf(high - low) ? low * (1 - fraction) + high * fraction : low + fraction * (high - low);]]):format(
      dtypes.facts(real).ctype
    ),
  }
end)

--- Moves the reduced axes to the end, and merges them into one.
---@param a lunacl.Array
---@param reduced_axes table<integer, true>
---@return lunacl.Array
local function as_rows(a, reduced_axes)
  local order, along, length = shapes.split(a.shape, reduced_axes)
  local shape = shapes.reduced(a.shape, reduced_axes)
  shape[#shape + 1] = length
  table.move(along, 1, #along, #order + 1, order)
  return views.reshape(views.transpose(a, order), shape)
end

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
      fail("%s: q must be from 0 to 1, got %s", caller, core.describe(each))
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
  local opts = options.read_with_axis(caller, given, { axis = "any", keepdims = "boolean", dtype = "dtype" })
  if opts.dtype then operands.check_float_dtype(caller, opts.dtype) end
  reduce.check_elements(caller, a, opts.axis)
  local reduced_axes = shapes.axis_set(caller, opts.axis, a.ndim)
  local sorted <close> = sort.sort(as_rows(a, reduced_axes))
  local rows = sorted.shape
  local length = table.remove(rows)
  local indices, fractions = positions_of(caller, q, length)
  local shape = shapes.reduced(a.shape, reduced_axes, opts.keepdims)
  if type(q) == "table" then table.insert(shape, 1, #indices) end
  local real = opts.dtype == "float64" and opts.dtype or operands.float_for(a)
  local is_value = type(q) ~= "table" and opts.axis == nil and not opts.keepdims
  local result = opts.dtype or dtypes.facts(a.dtype).is_float and a.dtype or real
  local function column(values, dtype)
    return views.unsqueeze(create.array(values, { dtype = dtype, queue = a.queue }), 2)
  end
  local values = interpolator(real, result)(
    sorted,
    length,
    core.positions(a.queue, shapes.size(rows)),
    column(indices, "int64"),
    column(fractions, real)
  )
  if is_value then return values:item() end
  -- Integers give float32, unless a result exceeds 2^24, beyond which float32 skips integers.
  local narrows = not opts.dtype and result == "float64" and a.dtype ~= result
  if narrows and not reduce.any(values:abs():gt(2 ^ 24)) then values = values:astype "float32" end
  return views.reshape(values, shape)
end

--- Computes quantiles by linear interpolation. A list of quantiles adds a first axis to the result.
---@param a lunacl.Array
---@param q number|number[] from 0 to 1
---@param given? integer|integer[]|{axis: integer|integer[]?, keepdims: boolean?, dtype: string?}
---@return any
function quantiles.quantile(a, q, given)
  return quantile("quantile", a, q, given)
end

---@param a lunacl.Array
---@param given? integer|integer[]|{axis: integer|integer[]?, keepdims: boolean?, dtype: string?}
---@return any
function quantiles.median(a, given)
  return quantile("median", a, 0.5, given)
end

return quantiles

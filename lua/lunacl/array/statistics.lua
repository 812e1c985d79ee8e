--- Variances and quantiles.

local call = require "lunacl.generators.call"
local core = require "lunacl.core"
local create = require "lunacl.array.create"
local dtypes = require "lunacl.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local folds = require "lunacl.array.folds"
local options = require "lunacl.options"
local reduce = require "lunacl.array.reduce"
local reduction = require("lunacl.generators.reduction").reduction
local shapes = require "lunacl.shapes"
local sort = require "lunacl.array.sort"
local views = require "lunacl.array.views"

local fail = options.fail
local statistics = {}

--- Chan's pairwise update, on {an element, the mean's distance from it, count, sum of squares}.
--- Measuring from an element keeps the mean's digits when it is large beside the spread.
local JOIN_MOMENTS = [[
  if (a.z == 0) return b;
  if (b.z == 0) return a;
  const R gap = (b.x - a.x) + (b.y - a.y), count = a.z + b.z, step = gap * (b.z / count);
  return (R4)(a.x, a.y + step, count, a.w + b.w + gap * step * a.z);]]

local spreader = folds.cached(function(name, real, result)
  local ctype = dtypes.facts(real).ctype
  return reduction {
    name = name,
    inputs = ("%s x, %s ddof"):format(real, real),
    type = ctype .. "4",
    result = result,
    preamble = ("typedef %s R; typedef %s4 R4;"):format(ctype, ctype),
    map = "{x, 0, 1, x - x}",
    neutral = "0",
    combine = JOIN_MOMENTS,
    finish = (name == "std" and "sqrt" or "") .. "(a.w / fdim((R)n, ddof))",
  }
end)

--- The floats that hold every element, as far as the device allows.
---@param a lunacl.Array
---@return string
local function real_for(a)
  local facts = dtypes.facts(a.dtype)
  if facts.is_integer and facts.size >= 4 then return dtypes.widest_float(a.queue.device) end
  return facts.part == "float64" and "float64" or "float32"
end

local SPREAD_OPTIONS = options.merge(reduce.OPTIONS, { ddof = "finite" })

---@param name "var"|"std"
---@param a lunacl.Array
---@param opts table
---@return any
local function spread_of_complex(name, a, opts)
  local out = opts.out
  opts.dtype = folds.result_dtype(name, opts, dtypes.facts(a.dtype).part)
  opts.out = nil
  local variance = statistics.var(core.operations.real(a), opts) + statistics.var(core.operations.imag(a), opts)
  local result = name == "std" and variance ^ 0.5 or variance
  if not out then return result end
  call.check_out(name, out, options.is_arrays(result) and result.shape or {}, opts.dtype)
  return out:set(result)
end

---@param name "var"|"std"
---@return fun(a: lunacl.Array, given?: lunacl.ReduceOptions|{ddof: number?}): any
local function spread(name)
  return function(a, given)
    local facts = dtypes.facts(folds.check_scalars(name, a).dtype)
    local opts = options.read_with_axis(name, given, SPREAD_OPTIONS)
    if facts.is_complex then return spread_of_complex(name, a, opts) end
    local ddof, result = opts.ddof or 0, folds.result_dtype(name, opts, dtypes.for_fractions(a.dtype))
    local real = result == "float64" and result or real_for(a)
    opts.ddof = nil
    if next(opts) == nil and not facts.is_float then result = real end
    if not dtypes.facts(result).is_float then fail("%s: dtype must be a float, got %s", name, result) end
    return spreader(name, real, result)(a, ddof, opts)
  end
end

statistics.var, statistics.std = spread "var", spread "std"

--- Whole positions are picked as they are, so infinities beside them do no harm.
local interpolator = folds.cached(function(real, result)
  return elementwise {
    name = "quantile",
    inputs = ("T *sorted, long length, long row, long below, %s fraction"):format(real),
    outputs = result .. " value",
    body = ([[
      global const T *line = sorted + row * length;
      const R low = line[below], high = line[below + (fraction > 0)], last = line[length - 1];
      value = last != last ? last : low == high ? low
            : isinf(low) ? low + high
            : isinf(high - low) ? low * (1 - fraction) + high * fraction : low + fraction * (high - low);]]):gsub(
      "%f[%w]R%f[%W]",
      dtypes.facts(real).ctype
    ),
  }
end)

--- The array with the given axes made into one last axis.
---@param a lunacl.Array
---@param folded table<integer, true>
---@return lunacl.Array
local function as_rows(a, folded)
  local order, along, length = shapes.split(a.shape, folded)
  local shape = shapes.reduced(a.shape, folded)
  shape[#shape + 1] = length
  return views.reshape(views.transpose(a, table.move(along, 1, #along, #order + 1, order)), shape)
end

---@param caller string
---@param a lunacl.Array
---@param q any
---@param given any
---@return any
local function quantile(caller, a, q, given)
  local opts = options.read_with_axis(caller, given, { axis = "any", keepdims = "boolean" })
  reduce.check_elements(caller, a, opts.axis)
  local folded = shapes.axis_set(caller, opts.axis, a.ndim)
  local sorted <close> = sort.sort(as_rows(a, folded))
  local rows, belows, fractions = sorted.shape, {}, {}
  local length = table.remove(rows)
  for place, each in ipairs(type(q) == "table" and core.check_list(q) or { q == nil or q }) do
    if type(each) ~= "number" or not (each >= 0 and each <= 1) then
      fail("%s: q must be from 0 to 1, got %s", caller, core.describe(each))
    end
    belows[place], fractions[place] = math.floor(each * (length - 1)), each * (length - 1) % 1
  end
  local shape = shapes.reduced(a.shape, folded, opts.keepdims)
  if type(q) == "table" then table.insert(shape, 1, #belows) end
  local real, is_value = real_for(a), type(q) ~= "table" and opts.axis == nil and not opts.keepdims
  local result = is_value and not dtypes.facts(a.dtype).is_float and real or dtypes.for_fractions(a.dtype)
  local function column(values, dtype)
    return views.unsqueeze(create.array(values, { dtype = dtype, queue = a.queue }), 2)
  end
  local values = interpolator(real, result)(
    sorted,
    length,
    core.positions(a.queue, shapes.size(rows)),
    column(belows, "int64"),
    column(fractions, real)
  )
  return is_value and values:item() or views.reshape(values, shape)
end

--- Quantiles by linear interpolation. A list of them adds a first axis.
---@param a lunacl.Array
---@param q number|number[] from 0 to 1
---@param given? integer|integer[]|{axis: integer|integer[]?, keepdims: boolean?}
---@return any
function statistics.quantile(a, q, given)
  return quantile("quantile", a, q, given)
end

---@param a lunacl.Array
---@param given? integer|integer[]|{axis: integer|integer[]?, keepdims: boolean?}
---@return any
function statistics.median(a, given)
  return quantile("median", a, 0.5, given)
end

return statistics

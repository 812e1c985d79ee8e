--- bincount and histogram. Both find each element's bin, and then add up the bins in the same way.

local core = require "lunacl.core"
local create = require "lunacl.array.create"
local dtypes = require "lunacl.base.dtypes"
local histogram = require "lunacl.primitives.histogram"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local reduce = require "lunacl.array.reduce"
local scatter = require "lunacl.array.scatter"
local search = require "lunacl.array.search"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

local check, fail, operations = options.check, options.fail, core.operations
local bins = {}

--- Returns the count in each bin, or the sum of its weights.
---@param caller string
---@param indices lunacl.Array each element's bin, from 0, as int32 or int64; those out of range are left out
---@param count integer
---@param weights any
---@param beside string the dtype of the counted values, which decides that of a list of weights
---@return lunacl.Array
local function bin_totals(caller, indices, count, weights, beside)
  local queue, dtype = indices.queue, "int64"
  if weights ~= nil then
    if type(weights) == "table" then
      weights = core.fromvalue(queue, weights, core.dtype_beside(weights, dtypes.for_fractions(beside)))
    end
    operands.check_scalars(caller, check(caller, "weights", weights, "array"))
    dtype = dtypes.for_sums(dtypes.facts(weights.dtype).computed)
    if not shapes.equal(weights.shape, indices.shape) then
      fail(
        "%s: weights of shape %s do not match shape %s",
        caller,
        shapes.describe(weights.shape),
        shapes.describe(indices.shape)
      )
    end
  end
  -- A long run of additions to one bin needs doubles to stay accurate.
  local running = dtypes.facts(dtype).is_float and dtypes.widest_float(queue.device) or dtype
  if histogram.supports(indices, count, weights and running) then
    local totals = histogram.totals(indices, count, weights and operands.cast(weights, running))
    return operands.cast(totals, dtype):eval()
  end
  local totals = create.zeros(count, { dtype = dtype, queue = queue })
  local values = weights and operands.cast(weights, dtype) or core.fromvalue(queue, 1, dtype)
  local inside = operands.cast(operations.where(operations.lt(indices, count), indices, -1), "int64")
  if count > 0 then scatter.add(totals, inside, values) end
  return totals
end

--- Counts how often each of the values 1 to `count` occurs. Other values are left out.
---@param a lunacl.Array
---@param count integer
---@param given? lunacl.BincountOptions
---@return lunacl.Array
function bins.bincount(a, count, given)
  if dtypes.facts(operands.check_scalars("bincount", a).dtype).is_inexact then
    fail("bincount: needs integers, got %s; histogram takes floats", a.dtype)
  end
  local opts = options.read("bincount", given, { weights = "any", origin = "origin" })
  count = check("bincount", "the number of bins", count, "count")
  -- The least int32 wraps round to the greatest, which is beyond the bins too.
  local is_narrow = core.promote(a.dtype, "int32") == "int32" and count < (1 << 31) - 1
  local indices = core.cast(a, is_narrow and "int32" or "int64") - (opts.origin or 1)
  return bin_totals("bincount", indices, count, opts.weights, a.dtype)
end

--- Finds each value's bin by a binary search.
---@param values lunacl.Array
---@param edges lunacl.Array of the same dtype
---@return lunacl.Array
local function search_bins(values, edges)
  local indices = search.searchsorted(edges, values:eval(), { side = "right", origin = 0 }) - 1
  return operations.where(operations.eq(values, views.reshape(edges[{ { -1, -1 } }], {})), #edges - 2, indices)
end

--- Finds each value's nearest edge by arithmetic, and then looks which side of that edge it is on.
--- So rounding cannot put it in the wrong bin, if the bins are much wider than the rounding errors.
---@param values lunacl.Array
---@param edges lunacl.Array of the same dtype
---@param low number
---@param width number
---@return lunacl.Array
local function compute_bins(values, edges, low, width)
  local keep <close> = operands.temporaries()
  local count = #edges - 1
  local place = keep(keep(values * (1 / width)) + (0.5 - low / width))
  local within = keep(operations.where(keep(operations.gt(place, 0)), keep(operations.minimum(place, count)), 0))
  local nearest = keep(core.cast(within, "int32"))
  local edge = keep(core.gather(edges, 1, keep(core.cast(nearest, "int64")), values.shape))
  local is_last = keep(keep(operations.eq(values, edge)) & keep(operations.eq(nearest, count)))
  return operations.where(keep(keep(operations.ge(values, edge)) & keep(~is_last)), nearest, keep(nearest - 1))
end

--- Returns the outer edges of even bins: the given range, or else that of the values.
---@param a lunacl.Array
---@param range? table
---@return number low
---@return number high
local function range_of(a, range)
  local low, high = 0, 1
  if range then
    if #range > 2 then fail("histogram: a range is {low, high}, got %d numbers", #range) end
    low, high =
      check("histogram", "the range's start", range[1], "finite"),
      check("histogram", "the range's end", range[2], "finite")
  elseif a.size > 0 then
    low, high = reduce.min(a), reduce.max(a)
    if low ~= low then fail "histogram: the values have a NaN, so give a range" end
    if low - low ~= 0 or high - high ~= 0 then
      fail("histogram: the values reach from %s to %s, so give a range", low, high)
    end
  end
  if low > high then fail("histogram: the range must rise, got %s to %s", low, high) end
  if low == high then return low - 0.5, high + 0.5 end
  return low, high
end

--- Returns whether float32 is precise enough for one bin. Both edges must be in its range, and
--- several ulp apart.
---@param facts lunacl.TypeFacts of the array
---@param low number
---@param high number
---@return boolean
local function suits_float32(facts, low, high)
  -- float32 holds every integer only up to 2^24.
  local limit = facts.is_integer and facts.size >= 4 and 2 ^ 24 or 2 ^ 127 * (2 - 2 ^ -23)
  local size = 2 ^ -126
  for _, edge in ipairs { math.abs(low + 0.0), math.abs(high + 0.0) } do
    if edge < math.huge then size = math.max(size, edge) end
  end
  return size <= limit and (low == high or high + 0.0 - low >= size * 2 ^ -21)
end

--- Returns the dtype in which values and edges are compared, and the dtype of the returned edges.
---@param a lunacl.Array
---@param suits boolean whether float32 is precise enough for every bin
---@return string compared
---@return string returned
local function edge_types(a, suits)
  local widest = dtypes.widest_float(a.queue.device)
  local returned = (a.dtype == "float64" or not suits) and widest or "float32"
  return dtypes.facts(a.dtype).is_integer and widest or returned, returned
end

--- Returns each value's bin, where the option `bins` is a number of even bins.
---@param a lunacl.Array
---@param opts table
---@return lunacl.Array indices
---@return lunacl.Array edges
local function bin_evenly(a, opts)
  local facts, count = dtypes.facts(a.dtype), check("histogram", "bins", opts.bins or 10, "positive")
  if count >= 1 << 30 then fail("histogram: %d bins are too many", count) end
  local low, high = range_of(facts.is_float and a or core.cast(a, dtypes.widest_float(a.queue.device)), opts.range)
  local width = high / count - low / count
  local suits = width > 0 and suits_float32(facts, low, low + width) and suits_float32(facts, high - width, high)
  local compared, returned = edge_types(a, suits)
  local size = math.max(math.abs(low + 0.0), math.abs(high + 0.0))
  if width < size * 2.0 ^ (compared == "float64" and -52 or -23) then
    fail(
      "histogram: %s cannot tell %d bins from %s to %s apart; subtract an offset first, or give the edges",
      compared,
      count,
      low,
      high
    )
  end
  local edges = create.linspace(low, high, count + 1, { dtype = compared, queue = a.queue })
  local values, is_roomy = operands.cast(a, compared), width >= size * 2.0 ^ (compared == "float64" and -47 or -18)
  local is_plain = is_roomy and width > 2.0 ^ -100 and width < 2.0 ^ 100 and a.size > 0
  local indices = is_plain and compute_bins(values, edges:eval(), low, width) or search_bins(values, edges)
  return indices, operands.cast(edges, returned)
end

--- Checks the user's edges, and returns them as a Lua list.
---@param a lunacl.Array
---@param given any
---@return number[] edges
local function read_edges(a, given)
  local widest = dtypes.widest_float(a.queue.device)
  if core.kind(given) == "host" then given = create.array(given, { queue = a.queue }) end
  if core.kind(given) == "array" then
    -- A uint64 from 2^63 up would read back as a negative Lua integer, so those are read as floats.
    local wraps = operands.check_real("histogram", given).dtype == "uint64" and given.size > 0 and reduce.max(given) < 0
    given = (wraps and core.cast(given, widest) or given):totable()
  end
  local edges = type(given) == "table" and core.check_list(given) or {}
  for k = 1, math.max(#edges, 2) do
    local rises = type(edges[k]) == "number" and (k == 1 or edges[k - 1] <= edges[k])
    if not rises then fail "histogram: bins must be a number, or two or more rising edges with no range" end
  end
  return edges
end

--- Returns each value's bin, where the option `bins` lists the edges.
---@param a lunacl.Array
---@param opts table
---@return lunacl.Array indices
---@return lunacl.Array edges
local function bin_by_edges(a, opts)
  local facts, listed = dtypes.facts(a.dtype), read_edges(a, not opts.range and opts.bins)
  local suits, are_integers = true, facts.is_integer
  for k, edge in ipairs(listed) do
    suits = suits and suits_float32(facts, listed[k - 1] or edge, edge)
    are_integers = are_integers and math.type(edge) == "integer" and (edge >= 0 or a.dtype ~= "uint64")
  end
  local compared, returned = edge_types(a, suits)
  -- Large integer edges would be rounded as floats, so they are compared as integers.
  local limit = compared == "float64" and 1 << 53 or 1 << 24
  if are_integers and (listed[1] < -limit or listed[#listed] > limit) then
    compared = a.dtype == "uint64" and "uint64" or "int64"
    returned = compared
  end
  local edges = create.array(listed, { dtype = compared, queue = a.queue })
  return search_bins(operands.cast(a, compared), edges), operands.cast(edges, returned)
end

--- Returns the counts and the edges. Each bin includes its lower edge, and the last also its upper edge.
---@param a lunacl.Array
---@param given? lunacl.HistogramOptions
---@return lunacl.Array counts
---@return lunacl.Array edges
function bins.histogram(a, given)
  operands.check_real("histogram", a)
  local opts = options.read("histogram", given, { bins = "any", range = "list", weights = "any" })
  local indices, edges = ((opts.bins == nil or type(opts.bins) == "number") and bin_evenly or bin_by_edges)(a, opts)
  return bin_totals("histogram", indices, #edges - 1, opts.weights, a.dtype), edges:eval()
end

return bins

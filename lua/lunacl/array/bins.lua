--- Counting by bins.

local core = require "lunacl.core"
local create = require "lunacl.array.create"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local kernel_cache = require "lunacl.launch.kernel_cache"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local reduce = require "lunacl.array.reduce"
local scatter = require "lunacl.array.scatter"
local search = require "lunacl.array.search"
local shapes = require "lunacl.base.shapes"
local tuning = require "lunacl.launch.tuning"

local check, fail, operations = options.check, options.fail, core.operations
local bins = {}

local GLUE = [[
#define IS_SERIAL %d
typedef %s Total;
INLINE Total weight_of(Inputs in) { return %s; }]]

---@type lunacl.KernelTemplate
local TEMPLATE = {
  key = "bins",
  name = "bincount",
  parts = function(signature, settings)
    local weight = signature.inputs[2]
    local total = weight and dtypes.facts(weight.dtype).ctype or "uint"
    return {
      file = "select/bins.cl",
      glue = GLUE:format(settings.variant == "serial" and 1 or 0, total, weight and "in.in2" or "1"),
    }
  end,
}

--- With a row of totals for each group.
---@param places lunacl.Array
---@param count integer
---@param weights? lunacl.Array
---@param settings lunacl.Settings
---@return lunacl.Array
local function add_privately(places, count, weights, settings)
  local wanted = math.max(math.min(settings.units * settings.groups_per_unit, places.size // math.max(count, 4096)), 1)
  local share = math.min(shapes.pieces(places.size, wanted), settings.most_chunk or (1 << 30))
  local chunk = shapes.pieces(share, 4096) * 4096
  local rows = shapes.pieces(places.size, chunk)
  local totals <close> = core.empty(places.queue, { rows, count }, weights and weights.dtype or "uint32")
  local plan <close>, signature = core.plan { queue = places.queue, shape = places.shape, inputs = { places, weights } }
  kernel_cache.launch(places.queue, TEMPLATE, signature, settings, function(compiled)
    return core.run(
      plan,
      { kernel = compiled.bins, groups = rows, arguments = { totals = totals, bins = count, chunk = chunk } }
    )
  end)
  return reduce.sum(totals, { axis = 1, dtype = weights and weights.dtype or "int64" })
end

--- Totals for places from 0; those outside the bins are left out.
---@param caller string
---@param places lunacl.Array int64
---@param count integer
---@param weights any
---@param beside string the type of what was counted
---@return lunacl.Array
local function add_up(caller, places, count, weights, beside)
  local queue, dtype = places.queue, "int64"
  if weights ~= nil then
    if type(weights) == "table" then
      weights = core.fromvalue(queue, weights, core.dtype_beside(weights, dtypes.for_fractions(beside)))
    end
    operands.check_scalars(caller, check(caller, "weights", weights, "array"))
    dtype = dtypes.for_sums(dtypes.facts(weights.dtype).computed)
    if not shapes.equal(weights.shape, places.shape) then
      fail(
        "%s: weights of shape %s do not match shape %s",
        caller,
        shapes.describe(weights.shape),
        shapes.describe(places.shape)
      )
    end
  end
  local settings, facts = tuning.settings(queue, "bins"), dtypes.facts(dtype)
  -- A long run of additions to one bin needs doubles to stay accurate.
  local running = facts.is_float and dtypes.widest_float(queue.device) or dtype
  local can_weigh = settings.variant == "serial" and (facts.is_integer or running == "float64")
  if places.size > 0 and count > 0 and count <= settings.most_bins and (not weights or can_weigh) then
    return operands
      .cast(add_privately(places, count, weights and operands.cast(weights, running), settings), dtype)
      :eval()
  end
  local totals = create.zeros(count, { dtype = dtype, queue = queue })
  local values = weights and operands.cast(weights, dtype) or core.fromvalue(queue, 1, dtype)
  if count > 0 then scatter.add(totals, operations.where(operations.lt(places, count), places, -1), values) end
  return totals
end

--- How often each of the values 1 to `count` comes; others are left out.
---@param a lunacl.Array
---@param count integer
---@param given? {weights: lunacl.Array?, origin: integer?}
---@return lunacl.Array
function bins.bincount(a, count, given)
  if dtypes.facts(operands.check_scalars("bincount", a).dtype).kind > 1 then
    fail("bincount: needs integers, got %s; histogram takes floats", a.dtype)
  end
  local opts = options.read("bincount", given, { weights = "any", origin = "origin" })
  count = check("bincount", "the number of bins", count, "count")
  return add_up("bincount", core.cast(a, "int64") - (opts.origin or 1), count, opts.weights, a.dtype)
end

--- The bin is estimated, then settled against the edges, so that it agrees with them exactly.
local locate_evenly = elementwise {
  name = "histogram",
  inputs = "T x, T *edges, int count",
  outputs = "int bin",
  body = [[
    bin = -1;
    if (!(x >= edges[0] && x <= edges[count])) return;
    bin = fmin((x / 2 - edges[0] / 2) / (edges[count] / 2 - edges[0] / 2) * count, (T)(count - 1));
    bin = min(bin, count - 1);
    while (x < edges[bin]) bin--;
    while (bin < count - 1 && x >= edges[bin + 1]) bin++;]],
}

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
    if low - low ~= 0 or high - high ~= 0 then
      fail("histogram: the values reach from %s to %s, so give a range", low, high)
    end
  end
  if low > high then fail("histogram: the range must rise, got %s to %s", low, high) end
  if low == high then return low - 0.5, high + 0.5 end
  return low, high
end

--- Whether float32 can stand for a bin of an array's values: it holds both edges, several steps apart.
---@param facts lunacl.TypeFacts of the array
---@param low number
---@param high number
---@return boolean
local function suits_float32(facts, low, high)
  -- It holds every integer only up to 2^24.
  local most = facts.is_integer and facts.size >= 4 and 2 ^ 24 or 2 ^ 127 * (2 - 2 ^ -23)
  local size = 2 ^ -126
  for _, edge in ipairs { math.abs(low + 0.0), math.abs(high + 0.0) } do
    if edge < math.huge then size = math.max(size, edge) end
  end
  return size <= most and (low == high or high + 0.0 - low >= size * 2 ^ -21)
end

--- The type that values and edges are compared in, and the type that the edges are returned in.
---@param a lunacl.Array
---@param suits boolean whether float32 can stand for the bins
---@return string compared
---@return string shown
local function edge_types(a, suits)
  local widest = dtypes.widest_float(a.queue.device)
  local shown = (a.dtype == "float64" or not suits) and widest or "float32"
  return dtypes.facts(a.dtype).is_integer and widest or shown, shown
end

---@param a lunacl.Array
---@param opts table
---@return lunacl.Array places
---@return lunacl.Array edges
local function place_evenly(a, opts)
  local facts, count = dtypes.facts(a.dtype), check("histogram", "bins", opts.bins or 10, "positive")
  if count >= 1 << 30 then fail("histogram: %d bins are too many", count) end
  local low, high = range_of(facts.is_float and a or core.cast(a, dtypes.widest_float(a.queue.device)), opts.range)
  local width = high / count - low / count
  local suits = width > 0 and suits_float32(facts, low, low + width) and suits_float32(facts, high - width, high)
  local compared, shown = edge_types(a, suits)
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
  return locate_evenly(operands.cast(a, compared), edges, count, { shape = a.shape }), operands.cast(edges, shown)
end

---@param a lunacl.Array
---@param given any
---@return number[] edges
local function read_edges(a, given)
  local widest = dtypes.widest_float(a.queue.device)
  if core.kind(given) == "host" then given = create.array(given, { queue = a.queue }) end
  if core.kind(given) == "array" then
    -- uint64 reads back wrapped.
    local wraps = operands.check_real("histogram", given).dtype == "uint64" and given.size > 0 and reduce.max(given) < 0
    given = (wraps and core.cast(given, widest) or given):totable()
  end
  local edges = type(given) == "table" and core.check_list(given) or {}
  for place = 1, math.max(#edges, 2) do
    local rises = type(edges[place]) == "number" and (place == 1 or edges[place - 1] <= edges[place])
    if not rises then fail "histogram: bins must be a number, or two or more rising edges with no range" end
  end
  return edges
end

---@param a lunacl.Array
---@param opts table
---@return lunacl.Array places
---@return lunacl.Array edges
local function place_between(a, opts)
  local facts, listed = dtypes.facts(a.dtype), read_edges(a, not opts.range and opts.bins)
  local suits, are_integers = true, facts.is_integer
  for place, edge in ipairs(listed) do
    suits = suits and suits_float32(facts, listed[place - 1] or edge, edge)
    are_integers = are_integers and math.type(edge) == "integer" and (edge >= 0 or a.dtype ~= "uint64")
  end
  local compared, shown = edge_types(a, suits)
  local most = compared == "float64" and 1 << 53 or 1 << 24
  if are_integers and (listed[1] < -most or listed[#listed] > most) then
    compared = a.dtype == "uint64" and "uint64" or "int64"
    shown = compared
  end
  local edges, values = create.array(listed, { dtype = compared, queue = a.queue }), operands.cast(a, compared):eval()
  local places = search.searchsorted(edges, values, { side = "right", origin = 0 }) - 1
  return operations.where(operations.eq(values, edges[-1]), #edges - 2, places), operands.cast(edges, shown)
end

--- Counts and edges. Each bin holds its lower edge, and the last its upper one too.
---@param a lunacl.Array
---@param given? {bins: integer|number[]|lunacl.Array?, range: number[]?, weights: lunacl.Array?} 10 bins by default
---@return lunacl.Array counts
---@return lunacl.Array edges
function bins.histogram(a, given)
  operands.check_real("histogram", a)
  local opts = options.read("histogram", given, { bins = "any", range = "list", weights = "any" })
  local places, edges = ((opts.bins == nil or type(opts.bins) == "number") and place_evenly or place_between)(a, opts)
  return add_up("histogram", core.cast(places, "int64"), #edges - 1, opts.weights, a.dtype), edges:eval()
end

return bins

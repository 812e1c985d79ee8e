--- Counting by bins.

local core = require "lunacl.core"
local create = require "lunacl.array.create"
local dtypes = require "lunacl.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local folds = require "lunacl.array.folds"
local options = require "lunacl.options"
local reduce = require "lunacl.array.reduce"
local routines = require "lunacl.fuse.routines"
local scatter = require "lunacl.array.scatter"
local search = require "lunacl.array.search"
local shapes = require "lunacl.shapes"
local tuning = require "lunacl.tuning"

local check, fail, operations = options.check, options.fail, core.operations
local bins = {}

local GLUE = [[
#define IS_SERIAL %d
typedef %s Total;
INLINE Total weight_of(Inputs in) { return %s; }]]

---@type lunacl.Recipe
local RECIPE = {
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
  routines.launch(places.queue, RECIPE, signature, settings, function(kit)
    return core.run(kit.bins, rows, plan, totals, count, chunk)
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
    if type(weights) == "table" then weights = core.fromvalue(queue, weights, core.dtype_beside(weights, beside)) end
    folds.check_scalars(caller, check(caller, "weights", weights, "array"))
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
    return folds.as(add_privately(places, count, weights and folds.as(weights, running), settings), dtype):eval()
  end
  local totals = create.zeros(count, { dtype = dtype, queue = queue })
  local values = weights and folds.as(weights, dtype) or core.fromvalue(queue, 1, dtype)
  if count > 0 then scatter.add(totals, operations.where(operations.lt(places, count), places, -1), values) end
  return totals
end

--- How often each of the values 1 to `count` comes; others are left out.
---@param a lunacl.Array
---@param count integer
---@param given? {weights: lunacl.Array?, origin: integer?}
---@return lunacl.Array
function bins.bincount(a, count, given)
  if dtypes.facts(folds.check_scalars("bincount", a).dtype).kind > 1 then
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

--- Counts and edges. Each bin holds its lower edge, and the last its upper one too.
---@param a lunacl.Array
---@param given? {bins: integer|number[]|lunacl.Array?, range: number[]?, weights: lunacl.Array?} 10 bins by default
---@return lunacl.Array counts
---@return lunacl.Array edges
function bins.histogram(a, given)
  local facts = dtypes.facts(folds.check_real("histogram", a).dtype)
  local opts = options.read("histogram", given, { bins = "any", range = "list", weights = "any" })
  local shown = { dtype = a.dtype == "float64" and "float64" or "float32", queue = a.queue }
  local exact = { dtype = facts.is_integer and dtypes.widest_float(a.queue.device) or shown.dtype, queue = a.queue }
  local edges, places
  if opts.bins == nil or type(opts.bins) == "number" then
    local count = check("histogram", "bins", opts.bins or 10, "positive")
    if count >= 1 << 30 then fail("histogram: %d bins are too many", count) end
    local low, high = range_of(facts.is_float and a or core.cast(a, exact.dtype), opts.range)
    edges = create.linspace(low, high, count + 1, exact)
    places = locate_evenly(folds.as(a, exact.dtype), edges, count, { shape = a.shape })
  else
    edges = create.array(opts.bins, exact)
    if
      opts.range
      or edges.ndim ~= 1
      or #edges < 2
      or not reduce.all(operations.ge(edges[{ { 2, -1 } }], edges[{ { 1, -2 } }]))
    then
      fail "histogram: bins must be a number, or two or more rising edges with no range"
    end
    local values = folds.as(a, exact.dtype):eval()
    places = search.searchsorted(edges, values, { side = "right", origin = 0 }) - 1
    places = operations.where(operations.eq(values, edges[-1]), #edges - 2, places)
  end
  local counts = add_up("histogram", core.cast(places, "int64"), #edges - 1, opts.weights, a.dtype)
  return counts, folds.as(edges, shown.dtype):eval()
end

return bins

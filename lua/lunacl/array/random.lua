--- Generates random numbers with Philox. A draw is a lazy expression, so it takes no memory until evaluated.

local core = require "lunacl.core"
local create = require "lunacl.array.create"
local device = require "lunacl.runtime.device"
local dtypes = require "lunacl.base.dtypes"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local private = require "lunacl.base.private"
local reduce = require "lunacl.array.reduce"
local shapes = require "lunacl.base.shapes"
local sort = require "lunacl.array.sort"
local types = require "lunacl.array.types"
local views = require "lunacl.array.views"

local check, fail = options.check, options.fail

--- The module also has each method of the default generator as a function.
local random = {}

local Random = {}

local GREATEST_MEAN = 1e15
local QUEUE_OPTION = { queue = "queue" }
local states = private.states "random generator"

---@param self lunacl.Random
local function release(self)
  states:release(self)
end

local metatable = {
  __name = "lunacl.random",
  __index = setmetatable({ release = release }, { __index = core.check_spelling(Random, "random generator") }),
  __close = release,
  __metatable = "lunacl.random",
}

--- Creates a generator. Without a seed, each generator gives different numbers.
---@param seed? integer
---@param given? lunacl.QueueOptions
---@return lunacl.Random
---@overload fun(given: {queue: lunacl.Queue?}): lunacl.Random
function random.new(seed, given)
  if type(seed) == "table" and given == nil then
    seed, given = nil, seed
  end
  local state = options.read("random", given, QUEUE_OPTION)
  state.counter = 0
  state.key = seed == nil and core.checksum(("%a %p"):format(core.seconds(), state))
    or check("random", "the seed", seed, "integer")
  return states:new(metatable, state)
end

--- Advances the generator by one counter value for every `per_counter` elements of a draw.
---@param self lunacl.Random
---@param shape lunacl.Shape
---@param queue? lunacl.Queue
---@param per_counter integer
---@return lunacl.Array indices of the elements, flat and from 0
---@return lunacl.Array counter the first reserved value
---@return lunacl.Array key
local function reserve(self, shape, queue, per_counter)
  local state = states:of(self)
  queue = queue or state.queue or device.current()
  local indices, counter = core.positions(queue, shape), state.counter
  state.counter = counter + shapes.pieces(indices.size, per_counter)
  return indices, core.fromvalue(queue, counter, "uint64"), core.fromvalue(queue, state.key, "uint64")
end

---@param caller string
---@param given any
---@param rules table<string, lunacl.Rule>
---@return table opts
---@return string computed
local function float_options(caller, given, rules)
  local _, _, opts = create.typed(caller, given, options.merge(rules, { dtype = "dtype", queue = "queue" }))
  local dtype = core.dtype(opts.dtype or "float32")
  opts.vector, opts.dtype =
    dtype.category == "vector" and dtype or nil, dtype.category == "vector" and dtype.element or dtype.name
  operands.check_float_dtype(caller, opts.dtype)
  return opts, dtypes.facts(opts.dtype).computed
end

--- Draws vectors, as their lanes. A vector of three has a fourth lane in memory.
---@param self lunacl.Random
---@param draw fun(self: lunacl.Random, shape: lunacl.Shape, given: table): lunacl.Array
---@param shape lunacl.Shape
---@param opts table
---@return lunacl.Array
local function draw_vectors(self, draw, shape, opts)
  local vector = opts.vector
  shape, opts.vector = core.check_shape(shape), nil
  local lanes <close> = draw(self, { shapes.size(shape), vector.size // dtypes.facts(opts.dtype).size }, opts)
  return views.reshape(views.view(lanes, vector.name), shape)
end

--- Draws uniformly random uint32 words.
---@param shape lunacl.Shape
---@param given? lunacl.QueueOptions
---@return lunacl.Array
function Random:bits(shape, given)
  return core.draw("random_bits", "uint32", reserve(self, shape, options.read("bits", given, QUEUE_OPTION).queue, 4))
end

--- Rounds a number to a float dtype, and returns the next value of that dtype below it.
---@param dtype string
---@param value number
---@return number
local function just_below(dtype, value)
  local size, host = dtypes.facts(dtype).size, core.host(dtype, { value })
  local bits = string.unpack("i" .. size, host:tobytes())
  if host[1] == 0 then
    local sign_bit = -1 << (8 * size - 1)
    bits = sign_bit + 1
  else
    bits = host[1] > 0 and bits - 1 or bits + 1
  end
  return core.host(dtype, string.pack("i" .. size, bits))[1]
end

--- Draws floats from `low` to below `high`; by default, from 0 to below 1.
---@param shape lunacl.Shape
---@param given? lunacl.UniformOptions
---@return lunacl.Array
function Random:uniform(shape, given)
  local opts, computed = float_options("uniform", given, { low = "finite", high = "finite" })
  if opts.vector then return draw_vectors(self, Random.uniform, shape, opts) end
  local low, high = opts.low or 0, opts.high or 1
  local ends = core.host(opts.dtype, { low, high })
  if not (ends[1] < ends[2] and ends[2] / 2 - ends[1] / 2 < math.huge) then
    fail("uniform: low must be below high, and both finite in %s, got %s and %s", opts.dtype, low, high)
  end
  local unit =
    core.draw("random_uniform", computed, reserve(self, shape, opts.queue, 16 // dtypes.facts(computed).size))
  if low == 0 and high == 1 and computed == opts.dtype then return unit end
  -- Add the offset in two halves, because high - low may overflow.
  local half = unit * (ends[2] / 2 - ends[1] / 2)
  return core.operations.minimum(core.cast(half + ends[1] + half, opts.dtype), just_below(opts.dtype, high))
end

---@param shape lunacl.Shape
---@param given? lunacl.NormalOptions
---@return lunacl.Array
function Random:normal(shape, given)
  local opts, computed = float_options("normal", given, { mean = "finite", std = "finite" })
  if opts.vector then return draw_vectors(self, Random.normal, shape, opts) end
  if opts.std and opts.std < 0 then fail("normal: std must be 0 or more, got %s", opts.std) end
  local values =
    core.draw("random_normal", computed, reserve(self, shape, opts.queue, 8 // dtypes.facts(computed).size))
  if opts.std or opts.mean then values = values * (opts.std or 1) + (opts.mean or 0) end
  return computed == opts.dtype and values or core.cast(values, opts.dtype)
end

--- Draws from the exponential distribution, whose mean is `scale`; by default, 1.
---@param shape lunacl.Shape
---@param given? lunacl.ExponentialOptions
---@return lunacl.Array
function Random:exponential(shape, given)
  local opts, computed = float_options("exponential", given, { scale = "finite" })
  if opts.vector then return draw_vectors(self, Random.exponential, shape, opts) end
  if opts.scale and opts.scale < 0 then fail("exponential: scale must be 0 or more, got %s", opts.scale) end
  local unit = Random.uniform(self, shape, { dtype = computed, queue = opts.queue })
  return operands.cast(core.operations.log1p(-unit) * -(opts.scale or 1), opts.dtype)
end

--- Draws counts from Poisson's distribution.
---@param shape lunacl.Shape
---@param mean number|lunacl.Array an array broadcasts to the shape
---@param given? lunacl.Typed by default int64; a count that does not fit saturates
---@return lunacl.Array
function Random:poisson(shape, mean, given)
  local dtype, queue = create.typed("poisson", given)
  shape, dtype = core.check_shape(shape), dtype or "int64"
  if not (dtypes.facts(dtype).is_integer or dtypes.facts(dtype).is_float) then
    fail("poisson: dtype must be an integer or a float, got %s", dtype)
  end
  local least, greatest = mean, mean
  if core.kind(mean) == "array" then
    if not core.fits(operands.check_real("poisson", mean).shape, shape) then
      fail("poisson: a mean of shape %s does not fit shape %s", shapes.describe(mean.shape), shapes.describe(shape))
    end
    queue, mean = queue or mean.queue, core.cast(mean, operands.float_for(mean)):eval()
    least, greatest = mean.size > 0 and reduce.min(mean) or 0, mean.size > 0 and reduce.max(mean) or 0
  end
  if not (check("poisson", "the mean", least, "number") >= 0 and greatest <= GREATEST_MEAN) then
    fail("poisson: the mean must be from 0 to %g, got %s", GREATEST_MEAN, least >= 0 and greatest or least)
  end
  local indices, counter, key = reserve(self, shape, queue, 1)
  local real = dtypes.widest_float(indices.queue.device)
  mean = type(mean) == "number" and core.fromvalue(indices.queue, mean + 0.0, real) or operands.cast(mean, real)
  core.check_use(mean, indices.queue)
  local bits = core.bitcast(mean, "uint" .. 8 * dtypes.facts(real).size)
  local counts = core.draw("random_poisson", "uint64", core.cast(indices, "uint64") + counter, bits, key)
  if dtypes.facts(dtype).size < 8 and dtypes.facts(dtype).is_integer then
    counts = core.operations.minimum(counts, types.dtype(dtype).max)
  end
  counts = core.cast(counts, dtype)
  -- Each draw is a loop. Fused into a reduction's long loop, it would pass the driver's limit.
  return core.has_quirk(counts.queue.device, "QUIRK_ENDS_LONG_LOOPS") and counts:eval() or counts
end

--- Draws integers from `low` to `high`, both included, with no bias.
---@param shape lunacl.Shape
---@param low integer
---@param high integer
---@param given? lunacl.Typed by default int64
---@return lunacl.Array
function Random:integers(shape, low, high, given)
  local dtype, queue = create.typed("integers", given)
  dtype = dtype or "int64"
  low, high = check("integers", "low", low, "integer"), check("integers", "high", high, "integer")
  if not dtypes.facts(dtype).is_integer then fail("integers: dtype must be an integer, got %s", dtype) end
  if not (dtypes.holds(dtype, low) and dtypes.holds(dtype, high)) then
    fail("integers: %d to %d does not fit %s", low, high, dtype)
  end
  if dtype == "uint64" and math.ult(high, low) or dtype ~= "uint64" and high < low then
    fail("integers: low must not be above high, got %d and %d", low, high)
  end
  local indices, counter, key = reserve(self, shape, queue, 1)
  local most = core.fromvalue(indices.queue, high - low, "uint64")
  local offsets = core.draw("random_up_to", "uint64", core.cast(indices, "uint64") + counter, most, key)
  return core.cast(core.cast(offsets, "int64") + low, dtype)
end

--- Shuffles the numbers from 1 to `count`.
---@param count integer
---@param given? lunacl.PermutationOptions
---@return lunacl.Array
function Random:permutation(count, given)
  local opts = options.read("permutation", given, { origin = "origin", queue = "queue" })
  count = check("permutation", "the count", count, "count")
  local keys <close> = core.draw("random_bits", "uint64", reserve(self, count, opts.queue, 2))
  return sort.argsort(keys, { origin = opts.origin })
end

local default = random.new()

--- Reseeds the default generator.
---@param seed? integer
function random.seed(seed)
  default = random.new(seed, {})
end

for name, method in pairs(Random) do
  random[name] = function(...)
    return method(default, ...)
  end
end

return random

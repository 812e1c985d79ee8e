--- Finds the first few elements of each row, or the one of a given rank, without sorting the row.
--- The rows lie along the last axis. Nothing here waits for the device.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local histogram = require "lunacl.primitives.histogram"
local operands = require "lunacl.array.operands"
local radix_sort = require "lunacl.primitives.radix_sort"
local reductions = require "lunacl.primitives.reductions"
local shapes = require "lunacl.base.shapes"
local tuning = require "lunacl.launch.tuning"
local views = require "lunacl.array.views"

local cast, op = operands.cast, core.operations
local selection = {}

local DIGIT_BITS = 11

--- A shorter row is sorted, as it would have too few elements for each bin of a histogram.
local SHORTEST_SELECTED_ROW = 16 << DIGIT_BITS

--- With shorter blocks, or in a smaller array, sorting everything is as fast.
local SHORTEST_BLOCK, SMALLEST_BLOCKED_SIZE = 4, 1 << 16

--- Turns the bits of floats into signed integers that have the same order, and also back again.
---@param bits lunacl.Array signed integers
---@return lunacl.Array
local function flip_negatives(bits)
  local width = 8 * dtypes.facts(bits.dtype).size
  return bits ~ (bits >> width - 1 & math.maxinteger >> 64 - width)
end

---@param a lunacl.Array
---@return string
local function signed_dtype(a)
  return "int" .. 8 * dtypes.facts(a.dtype).size
end

---@param a lunacl.Array
---@param operation "add"|"minimum"|"maximum"
---@param keepdims boolean
---@return lunacl.Array
local function reduce_rows(a, operation, keepdims)
  return core.reduce(a, operation, { [a.ndim] = true }, keepdims, "select")
end

---@param a lunacl.Array
---@param length integer
---@return integer[]
local function with_length(a, length)
  local shape = a.shape
  shape[#shape] = length
  return shape
end

---@param a lunacl.Array
---@param indices lunacl.Array from 0
---@return lunacl.Array
local function take_from_rows(a, indices)
  return core.gather(a, a.ndim, cast(indices, "int64"), indices.shape)
end

-- The first k of each row.

--- Sorts each row, and gives its first k keys and the payloads of those.
---@param keys lunacl.Array
---@param payload lunacl.Array
---@param k integer
---@param descending boolean
---@return lunacl.Array
---@return lunacl.Array
local function first_of_sorted(keys, payload, k, descending)
  local values <close>, moved = radix_sort.sort { keys = keys, payload = payload, descending = descending }
  local _ <close> = moved
  return views.stretch(values, keys.ndim, 0, k):copy(),
    views.stretch(moved --[[@as lunacl.Array]], keys.ndim, 0, k):copy()
end

--- Gives a number for each whole block of a row, which sorts as the block's first element would.
---@param keys lunacl.Array
---@param block integer
---@param descending boolean
---@return lunacl.Array
local function best_of_blocks(keys, block, descending)
  local shape, strides, last = keys.shape, keys.strides, keys.ndim
  shape[last], shape[last + 1] = shape[last] // block, block
  strides[last], strides[last + 1] = block * strides[last], strides[last]
  local blocks = core.view(keys, shape, strides, keys.offset, keys.dtype)
  if dtypes.facts(keys.dtype).is_float then
    -- NaNs go last, and adding 0 makes the two zeros equal.
    local greatest = math.maxinteger >> 64 - 8 * dtypes.facts(keys.dtype).size
    local orders = flip_negatives(core.bitcast(blocks + 0, signed_dtype(keys)))
    blocks = op.where(op.isnan(blocks), descending and ~greatest or greatest, orders)
  end
  return reduce_rows(blocks, descending and "maximum" or "minimum", false)
end

--- The first k elements all lie in the k blocks whose own first elements come first, or after the last
--- whole block. This gives the places of those in rising order, so that a sort of them is stable.
---@param keys lunacl.Array
---@param k integer
---@param block integer
---@param descending boolean
---@return lunacl.Array
local function candidates(keys, k, block, descending)
  local length, queue = keys.shape[keys.ndim], keys.queue
  local numbers = core.cast(core.positions(queue, length // block), dtypes.for_indices(length))
  local _ <close>, best = first_of_sorted(best_of_blocks(keys, block, descending), numbers, k, descending)
  local chosen <close> = radix_sort.sort { keys = best }
  local count = k * block + length % block
  local place = core.broadcast_view(core.cast(core.positions(queue, count), numbers.dtype), with_length(keys, count))
  local within_blocks = take_from_rows(chosen, op.minimum(place // block, k - 1)) * block + place % block
  return op.where(op.lt(place, k * block), within_blocks, place + (length - count))
end

--- Gives the first k elements of each sorted row, and their indices.
---@param keys lunacl.Array
---@param k integer
---@param descending boolean
---@param origin integer
---@return lunacl.Array values
---@return lunacl.Array indices
function selection.top(keys, k, descending, origin)
  local length = keys.shape[keys.ndim]
  -- This makes the two sorts equally long.
  local block = k > 0 and math.floor(math.sqrt(length / k)) or 0
  if block < SHORTEST_BLOCK or keys.size < SMALLEST_BLOCKED_SIZE or keys.ndim == shapes.MAX_AXES then
    local indices = core.cast(core.positions(keys.queue, length) + origin, dtypes.for_indices(length))
    return first_of_sorted(keys, indices, k, descending)
  end
  local places <close> = candidates(keys:eval(), k, block, descending)
  local values <close>, indices = core.eval(take_from_rows(keys, places), places + origin)
  return first_of_sorted(values, indices, k, descending)
end

-- The element of one rank, by a radix selection: each pass counts the next digit of the keys whose
-- earlier digits are those of the answer.

--- Gives unsigned integers of 32 or 64 bits that have the order of the elements. NaNs go to either end.
---@param a lunacl.Array
---@return lunacl.Array
local function orders_of(a)
  local facts = dtypes.facts(a.dtype)
  if facts.is_float then a = flip_negatives(core.bitcast(a, signed_dtype(a))) end
  if facts.is_float or facts.category == "signed" then
    a = core.bitcast(a ~ -1 << 8 * facts.size - 1, "u" .. signed_dtype(a))
  end
  return cast(a, facts.size == 8 and "uint64" or "uint32")
end

---@param orders lunacl.Array
---@param dtype string
---@return lunacl.Array
local function elements_of(orders, dtype)
  local facts = dtypes.facts(dtype)
  if not (facts.is_float or facts.category == "signed") then return cast(orders, dtype) end
  local signed = core.cast(orders, "int" .. 8 * facts.size) ~ -1 << 8 * facts.size - 1
  return facts.is_float and core.bitcast(flip_negatives(signed), dtype) or signed
end

--- Whether `selection.neighbours` is faster than a sort, for so many ranks.
---@param rows lunacl.Array
---@param count integer
---@return boolean
function selection.beats_sort(rows, count)
  local least_size = tuning.settings(rows.queue, "sort").min_select_size
  return count <= 3 and rows.shape[rows.ndim] >= SHORTEST_SELECTED_ROW and rows.size >= (least_size or math.huge)
end

--- Gives the element of each row that has a rank, and the one after it. The second is NaN if the row has one.
---@param rows lunacl.Array with two axes
---@param rank integer from 0
---@return lunacl.Array low with one column
---@return lunacl.Array high past the end of a row it is a greatest value
function selection.neighbours(rows, rank)
  local queue, facts, count = rows:eval().queue, dtypes.facts(rows.dtype), #rows
  local wide = facts.size == 8 and "int64" or "int32"
  local prefix, left =
    core.constant(queue, { count, 1 }, "u" .. wide, 0), core.constant(queue, { count, 1 }, "int64", rank)
  local shift, ties = 8 * facts.size, nil
  while shift > 0 do
    local keep <close> = operands.temporaries()
    local width = math.min(shift, DIGIT_BITS)
    shift = shift - width
    local digits = keep(core.bitcast((orders_of(rows) >> shift) - (prefix:eval() << width), wide))
    local counts = keep(histogram.totals(digits, 1 << width, nil, count)):eval()
    local through = keep(reductions.scan("sum", "int64")(counts, { axis = 2 }))
    local is_before = keep(op.le(through, left:eval()))
    -- The elements after the answer that have all its digits so far.
    ties = reduce_rows(op.where(is_before, math.maxinteger, through), "minimum", true) - left - 1
    prefix = prefix << width | reduce_rows(core.cast(is_before, prefix.dtype), "add", true)
    left = left - reduce_rows(op.where(is_before, counts, 0), "add", true)
    core.eval(prefix, left, ties)
  end
  local low = cast(elements_of(prefix, rows.dtype), facts.computed):eval()
  local greatest = facts.is_float and math.huge or elements_of(~(prefix & 0), rows.dtype)
  local above = reduce_rows(op.where(op.le(rows, low), greatest, cast(rows, facts.computed)), "minimum", true)
  return low, op.where(op.gt(ties, 0) & op.eq(above, above), low, above)
end

return selection

--- Creates arrays from Lua values, ranges, bytes and buffers.

local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local dtypes = require "lunacl.base.dtypes"
local move = require "lunacl.array.move"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

local check, fail = options.check, options.fail
local create = {}

local TYPED = { dtype = "dtype", queue = "queue" }

--- Reads an argument that is either a dtype or a table of options.
---@param caller string
---@param given any
---@param rules? table<string, lunacl.Rule>
---@return string? dtype
---@return lunacl.Queue? queue
---@return table opts
function create.typed(caller, given, rules)
  local is_options = given == nil or type(given) == "table" and getmetatable(given) ~= "lunacl.dtype"
  local opts = options.read(caller, is_options and given or { dtype = given }, rules or TYPED)
  return opts.dtype, opts.queue, opts
end

local typed = create.typed

--- Copies a nested list, host memory or another array into a new array.
---@param values any
---@param given? lunacl.Typed
---@return lunacl.Array
function create.array(values, given)
  local dtype, queue = typed("array", given)
  local array
  if core.kind(values) == "array" then
    if queue and queue.context ~= values.queue.context then
      array = move.to(values, queue)
      return dtype and core.cast(array, dtype) or array
    end
    return core.cast(queue and core.on_queue(values, queue) or values, dtype or values.dtype):copy()
  end
  queue = queue or device.current()
  if core.kind(values) ~= "host" then return operands.from_lua(queue, values, dtype):eval() end
  array = core.fromhost(queue, values, #values)
  return dtype and core.cast(array, dtype) or array
end

--- Creates an array whose values are uninitialised.
---@param shape lunacl.Shape
---@param given? lunacl.Typed
---@return lunacl.Array
function create.empty(shape, given)
  local dtype, queue = typed("empty", given)
  return core.empty(queue or device.current(), shape, dtype or "float32")
end

---@param shape lunacl.Shape
---@param value any a number, or a list or array that broadcasts
---@param given? lunacl.Typed
---@return lunacl.Array
function create.full(shape, value, given)
  local dtype, queue = typed("full", given)
  check("full", "the value", value, "any")
  if core.kind(value) ~= "array" then value = core.fromvalue(queue or device.current(), value, dtype) end
  local array = core.empty(queue or value.queue, shape, dtype or value.dtype)
  array:set(value)
  return array
end

---@param shape lunacl.Shape
---@param given? lunacl.Typed
---@return lunacl.Array
function create.zeros(shape, given)
  local dtype, queue = typed("zeros", given)
  local array = core.empty(queue or device.current(), shape, dtype or "float32")
  local bytes = array.size * dtypes.facts(array.dtype).size
  -- Fill the memory as plain words or bytes, so that all dtypes share two kernels.
  local size = bytes % 4 == 0 and 4 or 1
  local words <close> = core.view(array, bytes // size, { size }, 0, size == 4 and "uint32" or "uint8")
  words:set(0)
  return array
end

---@param shape lunacl.Shape
---@param given? lunacl.Typed
---@return lunacl.Array
function create.ones(shape, given)
  local dtype, queue = typed("ones", given)
  return create.full(shape, 1, { dtype = dtype or "float32", queue = queue })
end

create.beside = operands.beside

---@param name string
---@return fun(a: lunacl.Array, given?: lunacl.Typed): lunacl.Array
local function like(name)
  return function(a, given)
    check(name .. "_like", "the argument", a, "array")
    local dtype, queue = typed(name .. "_like", given)
    return create[name](a.shape, { dtype = dtype or a.dtype, queue = queue or a.queue })
  end
end

create.empty_like, create.zeros_like, create.ones_like = like "empty", like "zeros", like "ones"

--- Creates an array with the shape and dtype of another, and one value.
---@param a lunacl.Array
---@param value any a number, or a list or array that broadcasts
---@param given? lunacl.Typed
---@return lunacl.Array
function create.full_like(a, value, given)
  check("full_like", "the first argument", a, "array")
  local dtype, queue = typed("full_like", given)
  check("full_like", "the value", value, "any")
  return create.full(a.shape, value, { dtype = dtype or a.dtype, queue = queue or a.queue })
end

--- Makes complex numbers of their parts, which broadcast. Two Lua numbers give an array with no axes.
---@param re lunacl.Array|number|lunacl.List
---@param im lunacl.Array|number|lunacl.List
---@return lunacl.Array
function create.complex(re, im)
  if not (options.is_arrays(re) or options.is_arrays(im)) then
    re = core.fromvalue(device.current(), check("complex", "the real part", re, "any"), "float32")
  end
  return core.operations.complex(re, im)
end

--- Lua's `for` adds a float step repeatedly, so rounding affects both the values and their count.
--- Ranges up to this length come from a real loop. Longer ones are computed as first + k * step.
local LONGEST_LISTED_RANGE = 1 << 16

--- Runs the loop and lists its values. Returns nil if there are too many, as when rounding loses the step.
---@param first number
---@param last number
---@param step number
---@return number[]?
local function list_loop_values(first, last, step)
  local values = {}
  for value = first, last, step do
    if #values == LONGEST_LISTED_RANGE then return nil end
    values[#values + 1] = value
  end
  return values
end

--- Counts the iterations of Lua's `for`. An integer result is exact, and a float is an estimate.
---@param first number
---@param last number
---@param step number
---@return number
local function count_iterations(first, last, step)
  if step > 0 and first > last or step < 0 and first < last then return 0 end
  if math.type(first) == "float" or math.type(step) == "float" then return (last - first) // step + 1 end
  last = (step > 0 and math.floor or math.ceil)(last)
  local distance = last - first
  local has_overflowed = distance ~= 0 and (distance < 0) ~= (step < 0)
  if math.type(last) == "float" or has_overflowed then return (last + 0.0 - first) // step + 1 end
  return distance // step + 1
end

--- Computes first + step * k in the device's widest floats, so that the caller rounds only once.
---@param queue lunacl.Queue
---@param count integer
---@param first number
---@param step number
---@return lunacl.Array
local function float_steps(queue, count, first, step)
  return core.cast(core.positions(queue, count), dtypes.widest_float(queue.device)) * (step + 0.0) + (first + 0.0)
end

--- Raises unless one end of a range fits an integer dtype after truncation.
---@param dtype string
---@param value number
local function check_range_end(dtype, value)
  -- A negative end is tested as a float, because `holds` lets any Lua integer wrap into uint64.
  local truncated = value < 0 and math.ceil(value) + 0.0 or value // 1
  if not dtypes.holds(dtype, truncated) then fail("range: %s does not fit in %s", value, dtype) end
end

--- Creates an array of the values of Lua's `for first, last, step`.
---@param first number
---@param last number
---@param step? number|lunacl.Typed
---@param given? lunacl.Typed
---@return lunacl.Array
function create.range(first, last, step, given)
  if type(step) ~= "number" and given == nil then
    step, given = nil, step
  end
  local dtype, queue = typed("range", given)
  queue = queue or device.current()
  check("range", "first", first, "finite")
  check("range", "last", last, "finite")
  step = check("range", "step", step == nil and 1 or step, "finite")
  if step == 0 then fail "range: step is 0" end
  local estimate = count_iterations(first, last, step)
  local listed = math.type(estimate) == "float"
    and estimate <= LONGEST_LISTED_RANGE
    and list_loop_values(first, last, step)
  local count = listed and #listed or math.tointeger(estimate)
  if not count or count < 0 then fail("range: from %s to %s by %s is too many elements", first, last, step) end
  if count > 0 and dtype and dtypes.facts(dtype).is_integer then
    check_range_end(dtype, first)
    check_range_end(dtype, first + (count - 1) * step)
  end
  if math.type(first) == "integer" and math.type(step) == "integer" then
    return core.cast(core.positions(queue, count) * step + first, dtype or "int64"):eval()
  end
  if listed and count > 0 and dtypes.facts(dtype or "float32").is_float then
    return create.array(listed, { dtype = dtype or "float32", queue = queue })
  end
  return core.cast(float_steps(queue, count, first, step), dtype or "float32"):eval()
end

--- Creates `count` evenly spaced values, of which the first and last are exact.
---@param first number
---@param last number
---@param count integer
---@param given? lunacl.Typed
---@return lunacl.Array
function create.linspace(first, last, count, given)
  local dtype, queue = typed("linspace", given)
  check("linspace", "first", first, "finite")
  check("linspace", "last", last, "finite")
  count = check("linspace", "the count", count, "count")
  -- Work at half scale if last - first could overflow float32.
  local scale = math.abs(last + 0.0 - first) > 1e38 and 2 or 1
  local step = (last / scale - first / scale) / math.max(count - 1, 1)
  local values = float_steps(queue or device.current(), count, first / scale, step)
  if scale > 1 then values = values * scale end
  if dtype and dtypes.facts(dtype).is_integer then values = core.operations.floor(values) end
  values = core.cast(values, dtype or "float32"):eval()
  if count > 1 then values[count] = dtypes.facts(values.dtype).is_integer and last // 1 or last end
  return values
end

--- Returns one array for each axis, which holds every element's index along that axis.
---@param shape lunacl.Shape
---@param given? string|lunacl.IndicesOptions
---@return lunacl.Array ...
function create.indices(shape, given)
  local _, _, opts = typed("indices", given, options.merge(TYPED, { origin = "origin" }))
  shape = core.check_shape(shape)
  local queue, arrays = opts.queue or device.current(), {}
  local dtype = opts.dtype or dtypes.for_indices(shapes.size(shape))
  local origin = opts.origin or 1
  local full_shape = core.cast(core.positions(queue, shape), "bool")
  for axis, extent in ipairs(shape) do
    if dtypes.facts(dtype).is_integer then operands.check_index_dtype("indices", dtype, extent, origin) end
    local along = core.cast(core.positions(queue, views.append_unit_axes({ extent }, #shape - axis)) + origin, dtype)
    -- Unlike `broadcast_to`, `where` gives the full shape without evaluating its operand.
    arrays[axis] = #shape == 1 and along or core.operations.where(full_shape, along, along)
  end
  return table.unpack(arrays)
end

---@param caller string
---@param bytes integer
---@param dtype string
---@param shape? lunacl.Shape
---@param is_exact boolean whether the shape must use every byte
---@return integer[]
local function shape_of_bytes(caller, bytes, dtype, shape, is_exact)
  local size = dtypes.facts(dtype).size
  if shape == nil and bytes % size ~= 0 then
    fail("%s: %d bytes are not a whole number of %s elements", caller, bytes, dtype)
  end
  shape = core.check_shape(shape or bytes // size)
  local needed = shapes.size(shape) * (size + 0.0)
  if needed > bytes or is_exact and needed < bytes then
    fail("%s: shape %s of %s needs %.0f bytes, got %d", caller, shapes.describe(shape), dtype, needed, bytes)
  end
  return shape
end

---@param bytes string
---@param given lunacl.Typed
---@param shape? lunacl.Shape
---@return lunacl.Array
function create.frombytes(bytes, given, shape)
  check("frombytes", "the data", bytes, "string")
  local dtype, queue = typed("frombytes", given)
  dtype = check("frombytes", "dtype", dtype, "dtype")
  shape = shape_of_bytes("frombytes", #bytes, dtype, shape, true)
  return core.fromhost(queue or device.current(), core.host(dtype, bytes), shape)
end

--- Creates an array that shares a buffer's memory.
---@param buffer lunacl.Buffer
---@param given lunacl.Typed
---@param shape? lunacl.Shape
---@return lunacl.Array
function create.frombuffer(buffer, given, shape)
  check("frombuffer", "the first argument", buffer, "buffer")
  local dtype, queue = typed("frombuffer", given)
  dtype = check("frombuffer", "dtype", dtype, "dtype")
  shape = shape_of_bytes("frombuffer", buffer.size, dtype, shape, false)
  local bytes, facts = core.buffer_bytes(buffer), dtypes.facts(dtype)
  if bytes.offset % dtypes.alignment(dtype) ~= 0 then
    fail("frombuffer: a sub-buffer at offset %d is not aligned for %s", bytes.offset, dtype)
  end
  local array = core.view(bytes, shape, shapes.strides(shape, facts.size), bytes.offset, dtype)
  return queue and core.on_queue(array, queue) or array
end

return create

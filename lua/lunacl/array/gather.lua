--- Implements `take`, `take_along_axis` and `put`, which read and write elements at arrays of indices.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

local check, fail = options.check, options.fail
local maximum, minimum, where = core.operations.maximum, core.operations.minimum, core.operations.where
local gather = {}

local OPTIONS = { axis = "integer", mode = { "raise", "clip", "wrap" }, origin = "origin" }

local LARGE_SOURCE, SPARSE_FACTOR = 1 << 18, 8

--- Raises if any index is out of range. Negative indices count from the end.
---@param caller string
---@param indices lunacl.Array
---@param length integer
---@param origin integer
local function check_bounds(caller, indices, length, origin)
  local keep <close> = operands.temporaries()
  local op = core.operations
  local is_outside = keep(keep(op.lt(indices, -length)) | keep(op.gt(indices, length - 1 + origin)))
  if origin == 1 then is_outside = keep(is_outside | keep(op.eq(indices, 0))) end
  if indices.size == 0 or not keep(core.reduce(is_outside, "maximum", nil, false, "check indices")):item() then
    return
  end
  local places = where(is_outside, core.positions(indices.queue, indices.shape), math.maxinteger)
  local position = core.reduce(places, "minimum", nil, false, "check indices"):item()
  local index = views.flatten(indices)[position + 1]
  local hint = index == 0 and ": Lua counts from 1, or pass origin = 0" or ""
  if indices.dtype == "uint64" and index < 0 then index = ("0x%x"):format(index) end
  fail("%s: index %s (at place %d) is out of range for length %d%s", caller, index, position + 1, length, hint)
end

--- Applies `origin` and `mode` to the user's indices, to give indices from 0 to length - 1.
---@param caller string
---@param indices lunacl.Array
---@param length integer
---@param opts table
---@return lunacl.Array
local function normalize(caller, indices, length, opts)
  local origin = opts.origin or 1
  if length == 0 and indices.size > 0 then fail("%s: the axis is empty, so no index is in range", caller) end
  -- In both modes, uint64 indices are first brought into the range of int64.
  if opts.mode == "wrap" then
    if indices.dtype == "uint64" then indices = indices % math.max(length, 1) end
    return (core.cast(indices, "int64") % length - origin) % length
  elseif opts.mode == "clip" then
    if indices.dtype == "uint64" then indices = minimum(indices, length) end
    return minimum(maximum(core.cast(indices, "int64"), origin) - origin, length - 1)
  end
  -- Evaluate the indices once, so that the values that are checked are the values that are used.
  indices:eval()
  check_bounds(caller, indices, length, origin)
  local wide = core.cast(indices, "int64")
  return where(core.operations.lt(wide, 0), wide + length, wide - origin)
end

--- Turns indices along one axis into flat indices into a contiguous array of `shape`. All count from 0.
---@param shape integer[]
---@param indices lunacl.Array
---@param axis integer
---@return lunacl.Array
local function ravel(shape, indices, axis)
  local outer, inner = { table.unpack(shape, 1, axis - 1) }, { table.unpack(shape, axis + 1) }
  local queue, flat = indices.queue, indices
  if #inner > 0 then
    local padded = views.reshape(indices, views.append_unit_axes(indices.shape, #inner))
    flat = core.cast(padded, "int64") * shapes.size(inner) + core.positions(queue, inner)
  end
  if #outer == 0 then return flat end
  return core.positions(queue, views.append_unit_axes(outer, flat.ndim)) * (shape[axis] * shapes.size(inner)) + flat
end

--- Copies a number or a well-formed nested list, turning whole floats into integers. Other floats raise.
---@param caller string
---@param value any
---@return any
local function whole_numbers(caller, value)
  if type(value) ~= "table" then return check(caller, "an index", value, "integer") end
  local copy = {}
  for index, entry in ipairs(value) do
    copy[index] = whole_numbers(caller, entry)
  end
  return copy
end

--- Checks the indices that a user gave, and makes an array of a list or a number.
---@param caller string
---@param a lunacl.Array
---@param indices any
---@return lunacl.Array
local function check_indices(caller, a, indices)
  check(caller, "the first argument", a, "array")
  if type(indices) == "boolean" then
    fail("%s: cannot index with %s: == compares identity, so make a mask with :eq", caller, indices)
  end
  if type(indices) == "table" or type(indices) == "number" then
    local plain = core.fromvalue(a.queue, indices)
    local is_float = plain.dtype == "float32"
    indices = is_float and core.fromvalue(a.queue, whole_numbers(caller, indices), "int64") or plain
  end
  if not dtypes.facts(check(caller, "the indices", indices, "array").dtype).is_integer then
    fail("%s: the indices must be integers, got %s", caller, indices.dtype)
  end
  return indices
end

--- Checks the arguments of `take`, `put` or `scatter_add`.
---@param caller string
---@param a lunacl.Array
---@param indices any
---@param given any
---@return lunacl.Array indices from 0
---@return integer? axis nil if they are flat
function gather.read_indices(caller, a, indices, given)
  indices = check_indices(caller, a, indices)
  local opts = options.read_with_axis(caller, given, OPTIONS)
  local axis = opts.axis and shapes.axis(caller, opts.axis, a.ndim)
  return normalize(caller, indices, axis and a.shape[axis] or a.size, opts), axis
end

--- Turns what `read_indices` gives into flat indices.
---@param a lunacl.Array
---@param indices lunacl.Array
---@param axis? integer
---@return lunacl.Array
function gather.flattened(a, indices, axis)
  return axis and ravel(a.shape, indices, axis) or indices
end

--- The shape of what some indices take along an axis.
---@param extents integer[]
---@param indices lunacl.Array
---@param axis integer
---@return integer[]
function gather.taken_shape(extents, indices, axis)
  local shape = table.move(indices.shape, 1, indices.ndim, axis, table.move(extents, 1, axis - 1, 1, {}))
  return table.move(extents, axis + 1, #extents, #shape + 1, shape)
end

local write =
  elementwise { name = "put", inputs = "long index, T value", outputs = "T *values", body = "values[index] = value;" }

--- float16 values are copied as uint16, which avoids converting the whole array to float32.
---@param a lunacl.Array
---@return lunacl.Array
local function as_bits(a)
  return a.dtype == "float16" and views.view(a, "uint16") or a
end

--- Evaluates a lazy result that takes little of a large array. A write to that array would otherwise
--- have to copy it for the result's sake.
---@param result lunacl.Array
---@param source lunacl.Array
---@return lunacl.Array
function gather.evaluate_if_sparse(result, source)
  return source.size >= LARGE_SOURCE and result.size * SPARSE_FACTOR < source.size and result:eval() or result
end

--- Works like `take`, for indices from 0 that are known to be in range.
---@param a lunacl.Array
---@param indices lunacl.Array
---@param axis integer
---@return lunacl.Array
function gather.take_axis(a, indices, axis)
  local shape = gather.taken_shape(a.shape, indices, axis)
  local spread = views.reshape(indices, views.append_unit_axes(indices.shape, a.ndim - axis))
  return gather.evaluate_if_sparse(core.gather(a, axis, operands.cast(spread, "int64"), shape), a)
end

--- Works like `take_axis`, but the result is not lazy.
---@param a lunacl.Array
---@param indices lunacl.Array
---@param axis integer
---@return lunacl.Array
function gather.along(a, indices, axis)
  return gather.take_axis(a, indices, axis):eval()
end

--- Reads the elements at the indices, which are flat unless an axis is given.
---@param a lunacl.Array
---@param indices lunacl.Array|lunacl.List
---@param given? lunacl.IndexOptions
---@return lunacl.Array
function gather.take(a, indices, given)
  local from_zero, axis = gather.read_indices("take", a, indices, given)
  return gather.take_axis(axis and a or views.flatten(a), from_zero, axis or 1)
end

--- Reads, from each row along an axis, the elements that the matching row of the indices names.
---@param a lunacl.Array
---@param indices lunacl.Array|lunacl.List with as many axes as `a`; the others broadcast
---@param given? lunacl.IndexOptions
---@return lunacl.Array
function gather.take_along_axis(a, indices, given)
  local name = "take_along_axis"
  indices = check_indices(name, a, indices)
  local opts, shape = options.read_with_axis(name, given, OPTIONS), a.shape
  local axis = shapes.axis(name, opts.axis or -1, #shape)
  if indices.ndim ~= #shape then
    fail("%s: the indices need the %d axes of the array, got shape %s", name, #shape, shapes.describe(indices.shape))
  end
  local length = shape[axis]
  shape[axis] = 1
  shape = core.broadcast(shape, indices.shape)
    or fail(
      "%s: indices of shape %s do not go with shape %s",
      name,
      shapes.describe(indices.shape),
      shapes.describe(a.shape)
    )
  return gather.evaluate_if_sparse(core.gather(a, axis, normalize(name, indices, length, opts), shape), a)
end

--- Converts the values to be written to the array's dtype, and checks that they broadcast to `shape`.
---@param caller string
---@param a lunacl.Array
---@param values any
---@param shape integer[]
---@return lunacl.Array
function gather.values(caller, a, values, shape)
  check(caller, "the values", values, "any")
  values = core.kind(values) == "array" and core.cast(values, a.dtype) or core.fromvalue(a.queue, values, a.dtype)
  if not core.fits(values.shape, shape) then
    fail(
      "%s: values of shape %s do not fit the %s places",
      caller,
      shapes.describe(values.shape),
      shapes.describe(shape)
    )
  end
  return values
end

--- Writes values at flat indices from 0 that are known to be in range.
---@param caller string
---@param a lunacl.Array
---@param flat lunacl.Array
---@param values any
function gather.write(caller, a, flat, values)
  values = as_bits(gather.values(caller, a, values, flat.shape))
  write(flat, values, { out = as_bits(a), shape = flat.shape, queue = a.queue })
end

--- Writes values at indices, in place. If an index repeats, any one of its values wins.
---@param a lunacl.Array
---@param indices lunacl.Array|lunacl.List
---@param values any
---@param given? lunacl.IndexOptions
---@return lunacl.Array a
function gather.put(a, indices, values, given)
  gather.write("put", a, gather.flattened(a, gather.read_indices("put", a, indices, given)), values)
  return a
end

return gather

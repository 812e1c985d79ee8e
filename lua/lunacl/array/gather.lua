--- Reads and writes at arrays of indices.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require("lunacl.generators.elementwise").elementwise
local options = require "lunacl.base.options"
local reduction = require("lunacl.generators.reduction").reduction
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

local check, fail, where = options.check, options.fail, core.operations.where
local gather = {}

---@alias lunacl.IndexOptions integer|{axis: integer?, mode: "raise"|"clip"|"wrap"?, origin: integer?}

local OPTIONS = { axis = "integer", mode = { "raise", "clip", "wrap" }, origin = "origin" }

--- {the first position that is wrong, its index}
local first_outside = reduction {
  name = "check indices",
  inputs = "long index, long least, long most, bool is_zero_valid",
  type = "long2",
  map = "{index < least || index > most || (index == 0 && !is_zero_valid) ? i : LONG_MAX, index}",
  combine = "a.x < b.x ? a : b",
  neutral = "{LONG_MAX, 0}",
}

--- Positions from 0 that are all within `length`.
---@param caller string
---@param indices lunacl.Array
---@param length integer
---@param opts table
---@return lunacl.Array
local function positions_of(caller, indices, length, opts)
  local origin, is_unsigned = opts.origin or 1, dtypes.facts(indices.dtype).category == "unsigned"
  if length == 0 and indices.size > 0 then fail("%s: the axis is empty, so no index is in range", caller) end
  if opts.mode == "wrap" and indices.dtype == "uint64" then indices = indices % math.max(length, 1) end
  if opts.mode == "clip" and indices.dtype == "uint64" then indices = core.operations.minimum(indices, length) end
  -- Stored, so that what is checked is what is used.
  if opts.mode ~= "wrap" and opts.mode ~= "clip" then indices:eval() end
  local wide = core.cast(indices, "int64")
  if opts.mode == "wrap" then return (wide % length - origin) % length end
  if opts.mode == "clip" then
    return core.operations.minimum(core.operations.maximum(wide, origin) - origin, length - 1)
  end
  local wrong = first_outside(indices, is_unsigned and 0 or -length, length - 1 + origin, origin == 0)
  if wrong[1] < math.maxinteger then
    fail(
      "%s: index %d (at place %d) is out of range for length %d%s",
      caller,
      wrong[2],
      wrong[1] + 1,
      length,
      wrong[2] == 0 and ": Lua counts from 1, or pass origin = 0" or ""
    )
  end
  return where(core.operations.lt(wide, 0), wide + length, wide - origin)
end

--- The flat places in a contiguous array of `shape` that positions along an axis pick.
---@param shape integer[]
---@param positions lunacl.Array from 0
---@param axis integer
---@return lunacl.Array
local function places_of(shape, positions, axis)
  local outer, inner = { table.unpack(shape, 1, axis - 1) }, { table.unpack(shape, axis + 1) }
  local places = positions
  if #inner > 0 then
    local padded = views.append_unit_axes(positions.shape, #inner)
    places = core.cast(views.reshape(positions, padded), "int64") * shapes.size(inner)
      + core.positions(positions.queue, inner)
  end
  if #outer == 0 then return places end
  views.append_unit_axes(outer, places.ndim)
  return core.positions(positions.queue, outer) * (shape[axis] * shapes.size(inner)) + places
end

--- A copy of a number or a well-formed nested list, with integers for its whole floats.
---@param caller string
---@param value any
---@return any
local function whole_numbers(caller, value)
  if type(value) ~= "table" then return check(caller, "an index", value, "integer") end
  local copy = {}
  for place, entry in ipairs(value) do
    copy[place] = whole_numbers(caller, entry)
  end
  return copy
end

--- Checks the arguments of `take` and its kin, and gives the flat places that they name.
---@param caller string
---@param a lunacl.Array
---@param indices any
---@param given any
---@return lunacl.Array
function gather.places(caller, a, indices, given)
  check(caller, "the first argument", a, "array")
  local opts = options.read_with_axis(caller, given, OPTIONS)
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
  local shape = opts.axis and a.shape or { a.size }
  local axis = shapes.axis(caller, opts.axis or 1, #shape)
  return places_of(shape, positions_of(caller, indices, shape[axis], opts), axis)
end

local read =
  elementwise { name = "take", inputs = "T *values, long place", outputs = "T taken", body = "taken = values[place];" }
local write =
  elementwise { name = "put", inputs = "long place, T value", outputs = "T *values", body = "values[place] = value;" }

--- Halves move as their bits, which spares converting the whole array.
---@param a lunacl.Array
---@return lunacl.Array
local function as_bits(a)
  return a.dtype == "float16" and views.view(a, "uint16") or a
end

---@param a lunacl.Array
---@param places lunacl.Array
---@return lunacl.Array
local function read_places(a, places)
  local taken = read(as_bits(a), places, { shape = places.shape })
  return taken.dtype == a.dtype and taken or views.view(taken, a.dtype)
end

--- As `take`, for positions from 0 that are known to be in range.
---@param a lunacl.Array
---@param positions lunacl.Array
---@param axis integer
---@return lunacl.Array
function gather.along(a, positions, axis)
  return read_places(a, places_of(a.shape, positions, axis))
end

--- The elements at indices, flat or along an axis.
---@param a lunacl.Array
---@param indices lunacl.Array|lunacl.List
---@param given? lunacl.IndexOptions
---@return lunacl.Array
function gather.take(a, indices, given)
  return read_places(a, gather.places("take", a, indices, given))
end

--- Values of the array's type that fit the places.
---@param caller string
---@param a lunacl.Array
---@param values any
---@param shape integer[]
---@return lunacl.Array
function gather.values(caller, a, values, shape)
  check(caller, "the values", values, "any")
  values = core.kind(values) == "array" and core.cast(values, a.dtype) or core.fromvalue(a.queue, values, a.dtype)
  if not shapes.fits(values.shape, shape) then
    fail(
      "%s: values of shape %s do not fit the %s places",
      caller,
      shapes.describe(values.shape),
      shapes.describe(shape)
    )
  end
  return values
end

--- Writes values at indices, in place. Of duplicates, any one wins.
---@param a lunacl.Array
---@param indices lunacl.Array|lunacl.List
---@param values any
---@param given? lunacl.IndexOptions
---@return lunacl.Array a
function gather.put(a, indices, values, given)
  local places = gather.places("put", a, indices, given)
  write(
    places,
    as_bits(gather.values("put", a, values, places.shape)),
    { out = as_bits(a), shape = places.shape, queue = a.queue }
  )
  return a
end

return gather

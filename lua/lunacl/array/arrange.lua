--- Rearranges and repeats elements, as lazy index maps.

local accumulate = require "lunacl.array.accumulate"
local bins = require "lunacl.array.bins"
local core = require "lunacl.core"
local create = require "lunacl.array.create"
local dtypes = require "lunacl.base.dtypes"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local reduce = require "lunacl.array.reduce"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

local check, fail = options.check, options.fail
local arrange = {}

local AXIS = { axis = "integer" }

--- Moves axes to new places. The others keep their order.
---@param a lunacl.Array
---@param from integer|integer[]
---@param to integer|integer[] where each of those is in the result
---@return lunacl.Array view
function arrange.moveaxis(a, from, to)
  local ndim, order = check("moveaxis", "the first argument", a, "array").ndim, {}
  local sources, is_moved = shapes.axis_list("moveaxis", from, ndim)
  local places = shapes.axis_list("moveaxis", to, ndim)
  if #sources ~= #places then fail("moveaxis: %d axes cannot go to %d places", #sources, #places) end
  for index, place in ipairs(places) do
    order[place] = sources[index]
  end
  local others = shapes.split(a.shape, is_moved)
  for place = 1, ndim do
    order[place] = order[place] or table.remove(others, 1)
  end
  return views.transpose(a, order)
end

--- Splits an array into a list of views, one for each index of an axis; by default, the first.
---@param a lunacl.Array
---@param given? lunacl.Axis
---@return lunacl.Array[]
function arrange.unstack(a, given)
  local shape, parts = check("unstack", "the first argument", a, "array").shape, {}
  local axis = shapes.axis("unstack", options.read_with_axis("unstack", given, AXIS).axis or 1, #shape)
  if shape[axis] > shapes.LONGEST_LIST then fail("unstack: a list of %d arrays is too long", shape[axis]) end
  for index = 1, shape[axis] do
    local slice <close> = views.stretch(a, axis, index - 1, 1)
    parts[index] = views.squeeze(slice, axis)
  end
  return parts
end

---@param caller string
---@param extent integer
---@param count integer
---@return integer
local function times(caller, extent, count)
  if extent * (count + 0.0) > 2 ^ 62 then fail("%s: %d times %d elements are too many", caller, count, extent) end
  return extent * count
end

--- Repeats the whole array along each axis. The counts belong to the last axes, and further ones add axes.
---@param a lunacl.Array
---@param counts integer|integer[]
---@return lunacl.Array
function arrange.tile(a, counts)
  local extents = check("tile", "the first argument", a, "array").shape
  counts = check("tile", "the counts", type(counts) == "table" and counts or { counts or false }, "list")
  if #counts > shapes.MAX_AXES then fail("tile: an array has at most %d axes, got %d", shapes.MAX_AXES, #counts) end
  local shape, starts = {}, {}
  while #extents < #counts do
    table.insert(extents, 1, 1)
  end
  for axis, extent in ipairs(extents) do
    local place = axis - #extents + #counts
    shape[axis] = times("tile", extent, place < 1 and 1 or check("tile", "a count", counts[place], "count"))
    starts[axis] = 0
  end
  if shapes.size(core.check_shape(shape)) == 0 then return core.empty(a.queue, shape, a.dtype) end
  local source <close> = views.reshape(a, extents)
  return core.pad(source, shape, starts, "wrap")
end

--- Gives, for each place along the repeated axis, the index from 0 of the element that goes there.
---@param a lunacl.Array
---@param counts any
---@param length integer
---@return lunacl.Array
local function repeated_indices(a, counts, length)
  local name = "repeat_elements"
  if type(counts) == "table" then counts = core.fromvalue(a.queue, counts) end
  if core.kind(counts) == "array" then
    if counts.size > 0 and not dtypes.facts(counts.dtype).is_integer then
      fail("%s: the counts must be integers, got %s", name, counts.dtype)
    end
    if counts.size == 1 then return repeated_indices(a, counts:item(), length) end
    if not shapes.equal(counts.shape, { length }) then
      fail("%s: the axis has %d elements, got counts of shape %s", name, length, shapes.describe(counts.shape))
    end
    if length == 0 then return core.positions(a.queue, 0) end
    local wide <close> = core.cast(counts, "int64"):eval()
    check(name, "each count", reduce.min(wide), "count")
    times(name, length, reduce.max(wide))
    local ends <close> = accumulate.cumsum(wide)
    -- A place's element comes after all those that end at it or before.
    local total = ends[-1]
    if total == 0 then return core.positions(a.queue, 0) end
    return accumulate.cumsum(bins.bincount(ends, total, { origin = 0 }))
  end
  counts = check(name, "the count", counts, "count")
  local size = times(name, length, counts)
  -- A narrow division is several times as fast.
  return core.cast(core.positions(a.queue, size), dtypes.for_indices(size + counts)) // math.min(counts, size + 1)
end

--- Repeats each element, as `numpy.repeat` does. Without an axis, it works on the flattened array.
---@param a lunacl.Array
---@param counts integer|integer[]|lunacl.Array one for all, or one for each index of the axis
---@param given? lunacl.Axis
---@return lunacl.Array
function arrange.repeat_elements(a, counts, given)
  check("repeat_elements", "the first argument", a, "array")
  local axis = options.read_with_axis("repeat_elements", given, AXIS).axis
  local source = axis and a or views.flatten(a)
  local shape = source.shape
  axis = shapes.axis("repeat_elements", axis or 1, #shape)
  local indices = repeated_indices(a, counts, shape[axis])
  shape[axis] = indices.size
  if shapes.size(shape) == 0 then return core.empty(a.queue, shape, a.dtype) end
  local spread = views.reshape(indices, views.append_unit_axes({ indices.size }, #shape - axis))
  return core.gather(source, axis, operands.cast(spread, "int64"), shape)
end

--- Makes coordinate arrays from vectors. They are lazy, so they take no memory within an expression.
--- By default the first vector runs along the columns, as x does. With `indexing = "ij"` it runs down the rows.
---@param ... lunacl.Array|number[]|{indexing: "xy"|"ij"?}
---@return lunacl.Array ...
function arrange.meshgrid(...)
  local vectors, count, opts = { ... }, select("#", ...), {}
  local last = vectors[count]
  if count > 0 and (last == nil or type(last) == "table" and #core.plain(last) == 0) then
    opts, count = options.read("meshgrid", last, { indexing = { "xy", "ij" } }), count - 1
  end
  if count == 0 or count > shapes.MAX_AXES then
    fail("meshgrid: needs 1 to %d vectors, got %d", shapes.MAX_AXES, count)
  end
  local shape, axes, queue = {}, {}, nil
  for place = 1, count do
    queue = queue or core.kind(vectors[place]) == "array" and vectors[place].queue or nil
  end
  for place = 1, count do
    if type(vectors[place]) == "table" then vectors[place] = create.array(vectors[place], { queue = queue }) end
    axes[place] = opts.indexing ~= "ij" and count > 1 and place <= 2 and 3 - place or place
    shape[axes[place]] = check("meshgrid", "argument " .. place, vectors[place], "array").size
  end
  for place = 1, count do
    local along <close> = views.reshape(vectors[place], views.append_unit_axes({ -1 }, count - axes[place]))
    local spread <close> = core.broadcast_view(along, shape)
    vectors[place] = core.cast(spread, spread.dtype)
  end
  return table.unpack(vectors, 1, count)
end

return arrange

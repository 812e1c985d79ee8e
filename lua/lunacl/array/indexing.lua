--- Implements `a[key]` where the key is an array, or a list with arrays among its entries, by NumPy's rules.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local gather = require "lunacl.array.gather"
local options = require "lunacl.base.options"
local selection = require "lunacl.array.select"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

local fail = options.fail
local indexing = {}

--- A list of indices, once its integers and ranges have been applied.
---@class lunacl.ArrayKey
---@field view lunacl.Array
---@field indices table<integer, lunacl.Array> from 0 and in range, by the axis of the view
---@field shape integer[] that the indices broadcast to
---@field place integer the axis of the result at which that shape begins

--- Gives the indices of a mask's true elements, for each axis that it covers.
---@param caller string
---@param a lunacl.Array
---@param mask lunacl.Array
---@param axis integer the first that it covers
---@return lunacl.Array[]
local function indices_of_mask(caller, a, mask, axis)
  local shape, indices = mask.shape, {}
  if #shape == 0 or not shapes.equal(shape, { table.unpack(a.shape, axis, axis + #shape - 1) }) then
    local message = "%s: a mask of shape %s does not fit shape %s from axis %d"
    fail(message, caller, shapes.describe(shape), shapes.describe(a.shape), axis)
  end
  local rest = core.cast(selection.nonzero(mask, { origin = 0 }), "int64")
  for place = #shape, 2, -1 do
    indices[place], rest = rest % shape[place], rest // shape[place]
  end
  indices[1] = rest
  return indices
end

---@param caller string
---@param a lunacl.Array
---@param entries table
---@return lunacl.ArrayKey
local function read_key(caller, a, entries)
  local plain, key, view_axes = {}, { indices = {}, shape = {} }, 0
  local last_chosen -- This is the place of the latest entry that is not a range.
  for place, entry in ipairs(core.check_list(entries)) do
    if #plain >= a.ndim then fail("too many indices for shape %s", shapes.describe(a.shape)) end
    if type(entry) ~= "table" then
      -- If a range lies between two such entries, their shape comes first.
      key.place = not last_chosen and view_axes + 1 or last_chosen == place - 1 and key.place or 1
      last_chosen = place
    end
    if core.kind(entry) == "array" then
      local arrays = entry.dtype == "bool" and indices_of_mask(caller, a, entry, #plain + 1)
        or { (gather.read_indices(caller, a, entry, #plain + 1)) }
      for _, indices in ipairs(arrays) do
        view_axes, plain[#plain + 1] = view_axes + 1, {}
        key.indices[view_axes], key.shape = indices, shapes.broadcast(caller, key.shape, indices.shape)
      end
    else
      view_axes, plain[#plain + 1] = view_axes + (type(entry) == "table" and 1 or 0), entry
    end
  end
  key.view = a[plain]
  return key
end

---@param a integer
---@param b integer
---@return integer
local function common_divisor(a, b)
  return b == 0 and math.abs(a) or common_divisor(b, a % b)
end

--- Replaces the indexed axes with one that reaches all of their elements in memory, so nothing is copied.
---@param key lunacl.ArrayKey its view must not be empty
---@return lunacl.Array view with that axis at `key.place`
---@return lunacl.Array indices along it
local function as_one_axis(key)
  local view, step = key.view, 0
  local shape, strides, extents, steps = {}, {}, view.shape, view.strides
  for axis, extent in ipairs(extents) do
    if not key.indices[axis] then
      shape[#shape + 1], strides[#strides + 1] = extent, steps[axis]
    elseif extent > 1 then
      step = common_divisor(step, steps[axis])
    end
  end
  local offset, length, indices = view.offset, 1, core.constant(view.queue, key.shape, "int64", 0)
  for _, axis in ipairs(options.sorted_keys(key.indices)) do
    local last, factor = extents[axis] - 1, steps[axis] // math.max(step, 1)
    offset, length = offset + math.min(last * steps[axis], 0), length + last * math.abs(factor)
    indices = indices + (factor < 0 and last - key.indices[axis] or key.indices[axis]) * math.abs(factor)
  end
  table.insert(shape, key.place, length)
  table.insert(strides, key.place, step)
  return core.view(view, shape, strides, offset, view.dtype), indices
end

---@param key lunacl.ArrayKey
---@return integer[]
local function shape_of_result(key)
  local others = shapes.reduced(key.view.shape, key.indices --[[@as table]])
  local before = shapes.joined({ table.unpack(others, 1, key.place - 1) }, key.shape)
  return core.check_shape(shapes.joined(before, { table.unpack(others, key.place) }))
end

---@param a lunacl.Array
---@param given lunacl.Array|table
---@return lunacl.Array
function indexing.get(a, given)
  if type(given) ~= "table" then
    return given.dtype == "bool" and selection.compress(a, given) or gather.take(a, given, 1)
  end
  local key = read_key("index", a, given)
  local shape = shape_of_result(key)
  if shapes.size(shape) == 0 then return core.empty(a.queue, shape, a.dtype) end
  local view <close>, indices = as_one_axis(key)
  return gather.take_axis(view, indices, key.place)
end

--- Writes through one flat view of all the memory that the key can reach.
---@param key lunacl.ArrayKey its view's strides must be whole elements
---@param values any
local function put(key, values)
  local view <close>, indices = as_one_axis(key)
  local size, extents, offset, length = dtypes.facts(view.dtype).size, view.shape, view.offset, 1
  local places = core.constant(view.queue, {}, "int64", 0)
  for axis, stride in ipairs(view.strides) do
    local along = axis == key.place and indices or core.positions(view.queue, extents[axis])
    local later_axes = #extents - axis + (axis < key.place and #key.shape - 1 or 0)
    local reach = (extents[axis] - 1) * (stride // size)
    along = views.reshape(along, views.append_unit_axes(along.shape, later_axes))
    places = places + (along * (stride // size) - math.min(reach, 0))
    offset, length = offset + math.min(reach, 0) * size, length + math.abs(reach)
  end
  local flat <close> = core.view(view, length, { size }, offset, view.dtype)
  gather.write("assignment", flat, places, values)
end

---@param a lunacl.Array
---@param given lunacl.Array|table
---@param values any
function indexing.set(a, given, values)
  if type(given) ~= "table" then
    if given.dtype == "bool" then return selection.set(a, given, values) end
    gather.put(a, given, values, 1)
    return
  end
  core.check_use(a:eval(), a.queue, true)
  local key = read_key("assignment", a, given)
  local shape, view, is_aligned = shape_of_result(key), key.view, true
  if shapes.size(shape) == 0 then
    gather.values("assignment", a, values, shape)
    return
  end
  for _, stride in ipairs(view.strides) do
    is_aligned = is_aligned and stride % dtypes.facts(a.dtype).size == 0
  end
  -- A member that is itself a struct can lie at steps that are no multiple of its size.
  if not is_aligned then key.view = view:copy() end
  put(key, values)
  if not is_aligned then view:set(key.view) end
end

return indexing

--- Joins arrays, and shifts and pads them.

local core = require "lunacl.core"
local create = require "lunacl.array.create"
local dtypes = require "lunacl.base.dtypes"
local gather = require "lunacl.array.gather"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local prepared = require "lunacl.base.prepared"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

local check, fail = options.check, options.fail
local join = {}

local AXIS = { axis = "integer" }

local stretch = views.stretch

--- Checks the arrays to join, and returns the shape and dtype of the result.
---@param caller string
---@param parts any[]
---@param axis integer
---@param adds_axis boolean true for `stack`
---@return integer[] shape
---@return string dtype
local function joined_type(caller, parts, axis, adds_axis)
  local shape, dtype, total = parts[1].shape, parts[1].dtype, 0
  for index = 1, #parts do
    local part = check(caller, "entry " .. index, parts[index], "array")
    local own = part.shape
    -- Concatenated arrays may differ along the joined axis, so leave it out of the comparison.
    if not adds_axis and own[axis] then
      total, own[axis] = total + own[axis], shape[axis]
    end
    if not shapes.equal(own, shape) then
      fail(
        "%s: entry %d has shape %s, which does not go with %s",
        caller,
        index,
        shapes.describe(part.shape),
        shapes.describe(shape)
      )
    end
    dtype = core.promote(dtype, part.dtype) or fail("%s: no type holds both %s and %s", caller, dtype, part.dtype)
  end
  if adds_axis then
    table.insert(shape, axis, #parts)
  else
    shape[axis] = total
  end
  return shape, dtype
end

---@param caller string
---@param parts any
---@param given any
---@param adds_axis boolean true for `stack`
---@return lunacl.Array
local function joined(caller, parts, given, adds_axis)
  if #check(caller, "the first argument", parts, "list") == 0 then fail("%s: the list is empty", caller) end
  local first = check(caller, "entry 1", parts[1], "array")
  local ndim = adds_axis and first.ndim + 1 or first.ndim
  local axis = shapes.axis(caller, options.read_with_axis(caller, given, AXIS).axis or 1, ndim)
  local result, done = core.empty(first.queue, joined_type(caller, parts, axis, adds_axis)), 0
  for index = 1, #parts do
    local part = parts[index]
    local length = adds_axis and 1 or part.shape[axis]
    local slice = stretch(result, axis, done, length)
    if adds_axis then slice = views.squeeze(slice, axis) end
    slice:set(part)
    done = done + length
  end
  return result
end

--- Joins arrays along an axis that they have; by default, the first.
---@param parts lunacl.Array[]
---@param given? lunacl.Axis
---@return lunacl.Array
function join.concatenate(parts, given)
  return joined("concatenate", parts, given, false)
end

--- Joins arrays of one shape along a new axis; by default, the first.
---@param parts lunacl.Array[]
---@param given? lunacl.Axis
---@return lunacl.Array
function join.stack(parts, given)
  return joined("stack", parts, given, true)
end

--- A last axis this short, such as a pixel's channels, would leave most of a vector's lanes idle.
local SHORTEST_OWN_AXIS = 16

--- Whether to join the last axis to the one before, for a border that treats them alike.
---@param a lunacl.Array
---@return boolean
local function has_short_pixels(a)
  return a.ndim > 1 and a.shape[a.ndim] < SHORTEST_OWN_AXIS and a.size > 0 and a.contiguous and not core.is_pending(a)
end

---@param shape integer[]
---@return integer[]
local function with_last_axes_joined(shape)
  local joined_shape = { table.unpack(shape, 1, #shape - 1) }
  joined_shape[#shape - 1] = shape[#shape - 1] * shape[#shape]
  return joined_shape
end

local read_roll = prepared(2, function(a, _, given)
  check("roll", "the first argument", a, "array")
  local axis = options.read_with_axis("roll", given, AXIS).axis
  axis = axis and shapes.axis("roll", axis, a.ndim)
  return {
    axis = axis,
    is_empty = a.size == 0,
    is_of_pixels = axis == a.ndim - 1 and a.shape[a.ndim] < SHORTEST_OWN_AXIS,
  }
end)

--- Rolls along each of several axes in turn. One count, or one axis, serves all.
---@param a lunacl.Array
---@param counts any
---@param given any
---@return lunacl.Array
local function roll_each(a, counts, given)
  local axes = options.read_with_axis("roll", given, { axis = "any" }).axis or fail "roll: a list of counts needs axes"
  counts = check("roll", "the counts", type(counts) == "table" and counts or { counts or false }, "list")
  axes = check("roll", "the axes", type(axes) == "table" and axes or { axes }, "list")
  if #counts ~= #axes and #counts ~= 1 and #axes ~= 1 or #counts * #axes == 0 then
    fail("roll: %d counts do not go with %d axes", #counts, #axes)
  end
  local keep <close>, rolled = operands.temporaries(), a
  for place = 1, math.max(#counts, #axes) do
    local count = check("roll", "a count", counts[math.min(place, #counts)], "integer")
    rolled = join.roll(keep(rolled, a), count, check("roll", "an axis", axes[math.min(place, #axes)], "integer"))
  end
  return rolled
end

--- Shifts the elements by `count` positions, wrapping round. Without an axis, it shifts the flattened array.
---@param a lunacl.Array
---@param count integer|integer[]
---@param given? lunacl.Axes
---@return lunacl.Array
function join.roll(a, count, given)
  if type(count) == "table" or type(given) == "table" and (given[2] ~= nil or type(given.axis) == "table") then
    return roll_each(a, count, given)
  end
  local call = read_roll(a, count, given)
  count = math.type(count) == "integer" and count or check("roll", "the count", count, "integer")
  if not call.axis then return views.reshape(join.roll(views.flatten(a), count, 1), a.shape) end
  if call.is_of_pixels and has_short_pixels(a) then
    local shape = a.shape
    local flat <close> = views.reshape(a, with_last_axes_joined(shape))
    local rolled <close> = core.roll(flat, count % shape[call.axis] * shape[#shape], call.axis)
    return views.reshape(rolled, shape)
  end
  return call.is_empty and a:copy() or core.roll(a, count, call.axis)
end

local PAD_OPTIONS = { border = { "constant", "clamp", "wrap", "reflect", "mirror" }, fill = "any" }

--- Reads the widths of `pad`.
---@param widths any
---@param shape integer[] it is changed to that of the result
---@return integer[] before
local function read_widths(widths, shape)
  local before, is_list = {}, type(widths) == "table"
  if is_list and #check("pad", "the widths", widths, "list") ~= #shape then
    -- A lone pair would be ambiguous for two axes, so it is taken only for one.
    if #shape ~= 1 or #widths ~= 2 then fail("pad: the array has %d axes, got %d widths", #shape, #widths) end
    widths = { widths }
  end
  for axis, extent in ipairs(shape) do
    local pair = is_list and widths[axis] or widths
    if type(pair) ~= "table" then pair = { pair, pair } end
    if #check("pad", "each width", pair, "list") ~= 2 then fail "pad: a width is a count, or {before, after}" end
    before[axis] = check("pad", "a width", pair[1], "count")
    local after = check("pad", "a width", pair[2], "count")
    if before[axis] + 0.0 + after + extent > 2 ^ 62 then fail "pad: the widths are too large" end
    shape[axis] = before[axis] + extent + after
  end
  return before
end

--- One element whose bytes are all 0. A number needs no memory.
---@param a lunacl.Array
---@return lunacl.Array
local function zero_like(a)
  if dtypes.facts(a.dtype).is_scalar then return core.cast(core.fromvalue(a.queue, false), a.dtype) end
  return create.zeros({}, { dtype = a.dtype, queue = a.queue })
end

--- Extends each axis by a border.
---@param a lunacl.Array
---@param widths integer|(integer|integer[])[] for all sides, or a count or {before, after} for each axis
---@param given? lunacl.PadOptions
---@return lunacl.Array
function join.pad(a, widths, given)
  local shape, opts = check("pad", "the first argument", a, "array").shape, options.read("pad", given, PAD_OPTIONS)
  local before, border = read_widths(check("pad", "the widths", widths, "any"), shape), opts.border or "constant"
  if border ~= "constant" then
    if opts.fill ~= nil then fail("pad: fill goes with the border 'constant', not '%s'", border) end
    if a.size > 0 then return core.pad(a, shape, before, border) end
    if shapes.size(shape) > 0 then fail("pad: an empty array has no elements for the border '%s'", border) end
    return core.empty(a.queue, shape, a.dtype)
  end
  local fill = opts.fill == nil and zero_like(a) or gather.values("pad", a, opts.fill, {})
  local last = #shape
  if has_short_pixels(a) and shape[last] == a.shape[last] then
    local flat <close> = views.reshape(a, with_last_axes_joined(a.shape))
    before[last - 1] = before[last - 1] * shape[last]
    local padded <close> = core.pad(flat, with_last_axes_joined(core.check_shape(shape)), before, border, fill)
    return views.reshape(padded, shape)
  end
  return a.size > 0 and core.pad(a, shape, before, border, fill) or core.broadcast_view(fill, shape):copy()
end

local FUSED_DIFFERENCES = 4

--- Subtracts from each element the one before it; by default, along the last axis. `n` does so that many times.
---@param a lunacl.Array
---@param given? integer|lunacl.DiffOptions
---@return lunacl.Array
function join.diff(a, given)
  check("diff", "the first argument", a, "array")
  local opts = options.read_with_axis("diff", given, { axis = "integer", n = "count" })
  local axis, order = shapes.axis("diff", opts.axis or -1, a.ndim), opts.n or 1
  if order >= a.shape[axis] then return stretch(a, axis, 0, 0):copy() end
  if order == 0 then return core.cast(a, a.dtype) end
  for done = 1, order do
    local count = a.shape[axis] - 1
    local later <close>, earlier = stretch(a, axis, 1, count), stretch(a, axis, 0, count)
    a = a.dtype == "bool" and later ~ earlier or later - earlier
    -- Each order reads the last one twice, so a long fused chain would do much more work.
    if done % FUSED_DIFFERENCES == 0 then a:eval() end
  end
  return a
end

return join

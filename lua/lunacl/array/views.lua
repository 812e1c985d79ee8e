--- Makes views, which share an array's memory under another shape, strides or dtype.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local options = require "lunacl.base.options"
local shapes = require "lunacl.base.shapes"

local check, fail = options.check, options.fail
local views = {}

---@param a lunacl.Array
---@param shape integer[]
---@param strides integer[]
---@return lunacl.Array
local function restride(a, shape, strides)
  return core.view(a, shape, strides, a.offset, a.dtype)
end

--- Checks the shape given to `reshape`, and infers the extent that is given as -1.
---@param a lunacl.Array
---@param given lunacl.Shape
---@return integer[]
local function resolve_shape(a, given)
  local shape, inferred_axis = {}, nil
  for axis, extent in ipairs(type(given) == "table" and given or { given }) do
    shape[axis] = extent
    if extent == -1 then
      if inferred_axis then fail "reshape: only one extent may be -1" end
      inferred_axis, shape[axis] = axis, 1
    end
  end
  if inferred_axis then core.check_list(given) end
  shape = core.check_shape(inferred_axis and shape or given)
  local known = shapes.size(shape)
  local fits = known == a.size
  if inferred_axis then
    fits = known > 0 and a.size % known == 0
    shape[inferred_axis] = fits and a.size // known or -1
  end
  if not fits then
    fail(
      "reshape: cannot make shape %s of %d elements (shape %s)",
      shapes.describe(shape),
      a.size,
      shapes.describe(a.shape)
    )
  end
  return shape
end

--- Finds strides that show the elements of `a`, in order, under a new shape. Returns nil if there are none.
--- Each new axis must lie within a run of old axes that are contiguous with one another.
---@param a lunacl.Array
---@param shape integer[]
---@return integer[]?
local function strides_for(a, shape)
  if a.contiguous or a.size == 0 then return shapes.strides(shape, dtypes.facts(a.dtype).size) end
  local old_shape, old_strides, strides = a.shape, a.strides, {}
  -- The current run of old axes has `unused` entries that no new axis covers yet, `step` bytes apart.
  local old_axis, unused, step = #old_shape, 1, 0
  for axis = #shape, 1, -1 do
    while unused % shape[axis] ~= 0 do
      if old_shape[old_axis] > 1 then
        if unused == 1 then step = old_strides[old_axis] end
        if old_strides[old_axis] ~= step * unused then return nil end
        unused = unused * old_shape[old_axis]
      end
      old_axis = old_axis - 1
    end
    strides[axis] = step
    unused, step = unused // shape[axis], step * shape[axis]
  end
  return strides
end

--- Returns a view with another shape, or a copy if no view can have that shape.
---@param a lunacl.Array
---@param given lunacl.Shape one extent may be -1
---@return lunacl.Array
function views.reshape(a, given)
  check("reshape", "the first argument", a, "array")
  local shape = resolve_shape(a, given)
  local strides = strides_for(a, shape)
  return strides and restride(a, shape, strides) or views.reshape(a:copy(), shape)
end

---@param a lunacl.Array
---@return lunacl.Array
function views.flatten(a)
  return views.reshape(a, check("flatten", "the argument", a, "array").size)
end

--- Reverses the axes, or puts them in the given order.
---@param a lunacl.Array
---@param axes? integer[]
---@return lunacl.Array
function views.transpose(a, axes)
  local ndim = check("transpose", "the first argument", a, "array").ndim
  if axes ~= nil then
    if #check("transpose", "the axes", axes, "list") ~= ndim then
      fail("transpose: the array has %d axes, got a list of %d", ndim, #axes)
    end
    shapes.axis_set("transpose", axes, ndim)
  end
  local extents, steps, shape, strides = a.shape, a.strides, {}, {}
  for axis = 1, ndim do
    local old_axis = axes and shapes.axis("transpose", axes[axis], ndim) or ndim + 1 - axis
    shape[axis], strides[axis] = extents[old_axis], steps[old_axis]
  end
  return restride(a, shape, strides)
end

local AXIS = { axis = "any" }

--- Reverses the elements along the given axes, by default all of them.
---@param a lunacl.Array
---@param axis? integer|integer[]
---@return lunacl.Array
function views.flip(a, axis)
  local shape = check("flip", "the first argument", a, "array").shape
  local strides, offset = a.strides, a.offset
  for flipped in pairs(shapes.axis_set("flip", options.read_with_axis("flip", axis, AXIS).axis, #shape)) do
    if a.size > 0 then offset = offset + (shape[flipped] - 1) * strides[flipped] end
    strides[flipped] = -strides[flipped]
  end
  return core.view(a, shape, strides, offset, a.dtype)
end

--- Removes the given axes of extent 1, by default all of them.
---@param a lunacl.Array
---@param axis? integer|integer[]
---@return lunacl.Array
function views.squeeze(a, axis)
  local extents = check("squeeze", "the first argument", a, "array").shape
  axis = options.read_with_axis("squeeze", axis, AXIS).axis
  local chosen, steps, shape, strides = shapes.axis_set("squeeze", axis, #extents), a.strides, {}, {}
  for index, extent in ipairs(extents) do
    if axis and chosen[index] and extent ~= 1 then fail("squeeze: axis %d has extent %d, not 1", index, extent) end
    if not chosen[index] or extent ~= 1 then
      shape[#shape + 1], strides[#strides + 1] = extent, steps[index]
    end
  end
  return restride(a, shape, strides)
end

--- Inserts an axis of extent 1.
---@param a lunacl.Array
---@param axis integer
---@return lunacl.Array
function views.unsqueeze(a, axis)
  local shape, strides = check("unsqueeze", "the first argument", a, "array").shape, a.strides
  axis = shapes.axis("unsqueeze", options.read_with_axis("unsqueeze", axis, AXIS).axis, #shape + 1)
  table.insert(strides, axis, axis > #shape and dtypes.facts(a.dtype).size or strides[axis] * shape[axis])
  table.insert(shape, axis, 1)
  return restride(a, shape, strides)
end

--- Returns a read-only view that repeats the array to fill a shape.
---@param a lunacl.Array
---@param given lunacl.Shape
---@return lunacl.Array
function views.broadcast_to(a, given)
  local extents, shape = check("broadcast_to", "the first argument", a, "array").shape, core.check_shape(given)
  if not core.fits(extents, shape) then
    fail("broadcast_to: shape %s does not broadcast to %s", shapes.describe(extents), shapes.describe(shape))
  end
  return core.broadcast_view(a, shape)
end

--- Views the same bytes as another dtype. If its size differs, the extent of the last axis changes.
---@param a lunacl.Array
---@param dtype string
---@return lunacl.Array
function views.view(a, dtype)
  local shape, strides = check("view", "the first argument", a, "array").shape, a.strides
  dtype = check("view", "dtype", dtype, "dtype")
  local from, to, last = dtypes.facts(a.dtype).size, dtypes.facts(dtype).size, #shape
  if from ~= to then
    if last == 0 or shape[last] > 1 and strides[last] ~= from or shape[last] * from % to ~= 0 then
      fail("view: to see %s as %s, the last axis must be contiguous and a multiple of %d bytes", a.dtype, dtype, to)
    end
    shape[last], strides[last] = shape[last] * from // to, to
  end
  local alignment = dtypes.alignment(dtype)
  local is_aligned = a.offset % alignment == 0
  for axis, extent in ipairs(shape) do
    if extent > 1 and strides[axis] % alignment ~= 0 then is_aligned = false end
  end
  if not is_aligned then
    fail("view: %s must be aligned to %d bytes, and this view is not; copy it first", dtype, alignment)
  end
  return core.view(a, shape, strides, a.offset, dtype)
end

--- Slices an axis: skips `skipped` entries and keeps the next `count`. The bounds are not checked.
---@param a lunacl.Array
---@param axis integer
---@param skipped integer
---@param count integer
---@return lunacl.Array
function views.stretch(a, axis, skipped, count)
  local shape, strides = a.shape, a.strides
  shape[axis] = count
  return core.view(a, shape, strides, a.offset + (shapes.size(shape) > 0 and skipped * strides[axis] or 0), a.dtype)
end

--- Keeps only the first entry of some axes, which must have one.
---@param a lunacl.Array
---@param axes table<integer, true>
---@return lunacl.Array
function views.first_along(a, axes)
  local shape = a.shape
  for axis in pairs(axes) do
    shape[axis] = 1
  end
  return restride(a, shape, a.strides)
end

--- Views a part of each element, such as a struct's member or a vector's lanes, as extra last axes.
---@param a lunacl.Array
---@param part {dtype: string, offset: integer, shape: integer[], strides: integer[]} its layout within an element
---@return lunacl.Array
function views.within_elements(a, part)
  local shape, strides, ndim = a.shape, a.strides, a.ndim
  for axis, extent in ipairs(part.shape) do
    shape[ndim + axis], strides[ndim + axis] = extent, part.strides[axis]
  end
  return core.view(a, shape, strides, a.offset + (a.size > 0 and part.offset or 0), part.dtype)
end

--- Appends `count` axes of extent 1 to a shape, so that it broadcasts against that many inner axes.
---@param shape integer[] changed in index
---@param count integer
---@return integer[] shape
function views.append_unit_axes(shape, count)
  for _ = 1, count do
    shape[#shape + 1] = 1
  end
  return shape
end

return views

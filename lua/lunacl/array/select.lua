--- Selects elements by masks.

local compact = require("lunacl.primitives.compact").kept
local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local gather = require "lunacl.array.gather"
local operands = require "lunacl.array.operands"
local options = require "lunacl.base.options"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

local check, fail = options.check, options.fail
local selection = {}

--- Returns the flat indices of the elements that are not zero.
---@param a lunacl.Array
---@param given? lunacl.OriginOptions
---@return lunacl.Array
function selection.nonzero(a, given)
  operands.check_scalars("nonzero", check("nonzero", "the first argument", a, "array"))
  local origin = options.read("nonzero", given, { origin = "origin" }).origin or 1
  return compact(
    core.cast(core.positions(a.queue, a.shape) + origin, dtypes.for_indices(a.size)),
    operands.cast(a, "bool")
  )
end

---@param caller string
---@param a lunacl.Array
---@param mask any
---@return lunacl.Array
local function check_mask(caller, a, mask)
  local shape = check(caller, "the first argument", a, "array").shape
  if type(mask) == "boolean" then
    fail("%s: the mask is the Lua value %s: == compares identity, so use :eq", caller, mask)
  end
  if type(mask) == "table" then mask = core.fromvalue(a.queue, mask) end
  if not dtypes.facts(check(caller, "the mask", mask, "array").dtype).is_scalar then
    fail("%s: the mask is of %s", caller, mask.dtype)
  end
  if not shapes.equal(mask.shape, { table.unpack(shape, 1, math.min(mask.ndim, #shape)) }) then
    fail("%s: a mask of shape %s does not fit shape %s", caller, shapes.describe(mask.shape), shapes.describe(shape))
  end
  return operands.cast(mask, "bool")
end

--- Merges the leading axes that the mask covers, to give one row for each element of the mask.
---@param a lunacl.Array
---@param mask lunacl.Array
---@return lunacl.Array
local function as_rows(a, mask)
  return views.reshape(a, { mask.size, table.unpack(a.shape, mask.ndim + 1) })
end

---@param a lunacl.Array
---@param mask lunacl.Array
---@return lunacl.Array
local function masked(a, mask)
  if mask.ndim == a.ndim then return compact(a, mask) end
  return gather.along(as_rows(a, mask), selection.nonzero(mask, { origin = 0 }), 1)
end

--- Returns the elements where the mask is true. A mask of the leading axes keeps whole rows.
---@param a lunacl.Array
---@param mask lunacl.Array|lunacl.List
---@return lunacl.Array
function selection.compress(a, mask)
  return masked(a, check_mask("compress", a, mask))
end

--- Returns the elements where the mask is true, and then the others. Both keep their order.
---@param a lunacl.Array
---@param mask lunacl.Array|lunacl.List
---@return lunacl.Array selected
---@return lunacl.Array others
function selection.partition(a, mask)
  mask = check_mask("partition", a, mask)
  return masked(a, mask), masked(a, ~mask)
end

--- Implements `a[mask] = values`.
---@param a lunacl.Array
---@param key lunacl.Array
---@param values any
function selection.set(a, key, values)
  local mask = check_mask("assignment", a, key)
  local is_one_value = type(values) ~= "table" and core.kind(values) ~= "array"
  if is_one_value and mask.ndim == a.ndim and dtypes.facts(a.dtype).is_scalar then
    a:set(core.operations.where(mask, core.fromvalue(a.queue, values, a.dtype), a))
    return
  end
  -- Reshaping a contiguous array gives a view, so the writes reach it.
  local contiguous = a.contiguous and a or a:copy()
  gather.put(as_rows(contiguous, mask), selection.nonzero(mask), values, { axis = 1, mode = "clip" })
  if contiguous ~= a then a:set(contiguous) end
end

return selection

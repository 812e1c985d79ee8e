--- An array's values in another type, range or place.

local core = require "lunacl.core"
local create = require "lunacl.array.create"
local options = require "lunacl.base.options"

local check = options.check
local convert = {}

--- A new array of another type. Floats truncate and saturate, and NaN gives 0.
---@param a lunacl.Array
---@param dtype string
---@return lunacl.Array
function convert.astype(a, dtype)
  return core.cast(check("astype", "the first argument", a, "arrays"), check("astype", "dtype", dtype, "dtype"))
end

--- A copy on another queue, of any context.
---@param a lunacl.Array
---@param queue lunacl.Queue
---@return lunacl.Array
function convert.to(a, queue)
  return create.array(
    check("to", "the first argument", a, "array"),
    { queue = check("to", "the destination", queue, "queue") }
  )
end

--- The values in host memory. Without blocking, also the event after which they are there.
---@param a lunacl.Array
---@param given? {blocking: boolean?}
---@return lunacl.Host
---@return lunacl.Event?
function convert.tohost(a, given)
  check("tohost", "the first argument", a, "array")
  return core.tohost(a, options.read("tohost", given, { blocking = "boolean" }).blocking ~= false)
end

--- Limited to a range; either end may be nil.
---@param a lunacl.Array
---@param low? number|lunacl.Array
---@param high? number|lunacl.Array
---@return lunacl.Array
function convert.clip(a, low, high)
  local clipped = core.cast(check("clip", "the first argument", a, "arrays"), a.dtype)
  if low ~= nil then clipped = core.operations.maximum(clipped, low) end
  if high ~= nil then clipped = core.operations.minimum(clipped, high) end
  return clipped
end

return convert

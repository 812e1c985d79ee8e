--- Converts an array's values to another dtype or range, or copies them to another queue or the host.

local core = require "lunacl.core"
local create = require "lunacl.array.create"
local numbers = require "lunacl.base.numbers"
local options = require "lunacl.base.options"

local check = options.check
local convert = {}

--- Converts to another dtype. A float cast to an integer truncates and saturates, and NaN gives 0.
---@param a lunacl.Array
---@param dtype string
---@return lunacl.Array
function convert.astype(a, dtype)
  return core.cast(check("astype", "the first argument", a, "arrays"), check("astype", "dtype", dtype, "dtype"))
end

--- Copies an array to another queue, which may belong to another context.
---@param a lunacl.Array
---@param queue lunacl.Queue
---@return lunacl.Array
function convert.to(a, queue)
  return create.array(
    check("to", "the first argument", a, "array"),
    { queue = check("to", "the destination", queue, "queue") }
  )
end

--- Copies the values to host memory. With `blocking = false`, also returns the event of the transfer.
---@param a lunacl.Array
---@param given? lunacl.ToHostOptions
---@return lunacl.Host
---@return lunacl.Event?
function convert.tohost(a, given)
  check("tohost", "the first argument", a, "array")
  local opts = options.read("tohost", given, { blocking = "boolean", into = "host" })
  return core.tohost(a, opts.blocking ~= false, opts.into)
end

--- Limits the values to a range. Either bound may be nil.
---@param a lunacl.Array
---@param low? number|lunacl.Array
---@param high? number|lunacl.Array
---@return lunacl.Array
function convert.clip(a, low, high)
  if type(a) == "number" then return numbers.composed.clip(a, low, high) end
  local clipped = core.cast(check("clip", "the first argument", a, "arrays"), a.dtype)
  if low ~= nil then clipped = core.operations.maximum(clipped, low) end
  if high ~= nil then clipped = core.operations.minimum(clipped, high) end
  return clipped
end

return convert

--- Checks a function's arguments once for each kind of call, since on small arrays the checks would
--- take longer than the work. Calls are of one kind if they differ only in their inputs' values.

local core = require "lunacl.core"

local MOST_KINDS = 256

--- Returns a function that gives what `prepare` gave for the first call of the same kind. That must hold
--- no input, and must not depend on the device. A call with the option `out` is always prepared anew.
---@generic G
---@param input_count integer the arguments before the options
---@param prepare fun(...): G
---@return fun(...): G
local function prepared(input_count, prepare)
  local known, count = {}, 0
  return function(...)
    local key = core.call_key(input_count, ...)
    if known[key] then return known[key] end
    local result, given = prepare(...), select(input_count + 1, ...)
    if not key or type(given) == "table" and given.out then return result end
    if count == MOST_KINDS then
      known, count = {}, 0
    end
    known[key], count = result, count + 1
    return result
  end
end

return prepared

--- Copies values between arrays, which may belong to different contexts.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local views = require "lunacl.array.views"

local move = {}

--- A copy through the host is double-buffered: one piece of this size is read while the other is written.
local PIECE_BYTES = 16 << 20

---@param destination lunacl.Array
---@param source lunacl.Array
local function through_host(destination, source)
  local dense <close> = source.contiguous and core.on_queue(source, source.queue) or source:copy()
  local from <close>, bytes = dense.buffer, dense.size * dtypes.facts(dense.dtype).size
  local to <close>, hosts = destination.buffer, {}
  for done = 0, bytes - 1, PIECE_BYTES do
    local size, slot = math.min(PIECE_BYTES, bytes - done), done // PIECE_BYTES % 2 + 1
    hosts[slot] = hosts[slot] or core.host("uint8", size)
    from:read(hosts[slot], { offset = dense.offset + done, size = size })
    to:write(hosts[slot], { offset = destination.offset + done, size = size, blocking = false }):release()
    destination.queue:flush()
  end
  for _, host in ipairs(hosts) do
    host:release()
  end
end

--- Copies into a destination that is contiguous and has the source's shape and dtype.
---@param destination lunacl.Array
---@param source lunacl.Array
---@return lunacl.Array destination
function move.into(destination, source)
  if destination.queue.context == source.queue.context then
    local stored <close> = core.on_queue(source, source.queue)
    return destination:set(stored)
  end
  through_host(destination, source)
  return destination
end

--- Makes a contiguous copy on a queue.
---@param a lunacl.Array
---@param queue lunacl.Queue
---@return lunacl.Array
function move.to(a, queue)
  return move.into(core.empty(queue, a.shape, a.dtype), a)
end

--- Concatenates arrays along their first axis, into a new array on a queue.
---@param arrays lunacl.Array[]
---@param queue lunacl.Queue
---@return lunacl.Array
function move.joined(arrays, queue)
  local shape, done = arrays[1].shape, 0
  shape[1] = 0
  for _, array in ipairs(arrays) do
    shape[1] = shape[1] + #array
    array:eval().queue:flush()
  end
  local result = core.empty(queue, shape, arrays[1].dtype)
  for _, array in ipairs(arrays) do
    local slice <close> = views.stretch(result, 1, done, #array)
    move.into(slice, array)
    done = done + #array
  end
  return result
end

return move

--- Copies values from one array to another, of any context.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local views = require "lunacl.array.views"

local move = {}

--- Two pieces of this size are on the host at a time: one is read while the other is written.
local PIECE_BYTES = 16 << 20

---@param destination lunacl.Array
---@param source lunacl.Array
local function through_host(destination, source)
  local dense <close> = source.contiguous and core.on_queue(source, source.queue) or source:copy()
  local from <close>, bytes = dense.buffer, dense.size * dtypes.facts(dense.dtype).size
  local to <close>, hosts = destination.buffer, {}
  for done = 0, bytes - 1, PIECE_BYTES do
    local size, turn = math.min(PIECE_BYTES, bytes - done), done // PIECE_BYTES % 2 + 1
    hosts[turn] = hosts[turn] or core.host("uint8", size)
    from:read(hosts[turn], { offset = dense.offset + done, size = size })
    to:write(hosts[turn], { offset = destination.offset + done, size = size, blocking = false }):release()
    destination.queue:flush()
  end
  for _, host in ipairs(hosts) do
    host:release()
  end
end

--- The destination is contiguous, and has the source's shape and dtype.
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

--- A contiguous copy.
---@param a lunacl.Array
---@param queue lunacl.Queue
---@return lunacl.Array
function move.to(a, queue)
  return move.into(core.empty(queue, a.shape, a.dtype), a)
end

--- A copy of the arrays, which differ only along the first axis, joined.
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
    local room <close> = views.stretch(result, 1, done, #array)
    move.into(room, array)
    done = done + #array
  end
  return result
end

return move

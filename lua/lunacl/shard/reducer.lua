--- The steps of the built-in reductions for a sharded array; see array/reducer.lua. A result that is
--- reduced along the first axis is a plain array on the first piece's queue.

local core = require "lunacl.core"
local move = require "lunacl.array.move"
local pieces = require "lunacl.shard.pieces"
local reducers = require "lunacl.array.reducer"

local plain = reducers.plain
local reducer = {}

---@param a lunacl.Sharded
---@param make fun(part: lunacl.Array, placement: lunacl.Placement): lunacl.Array
---@return lunacl.Sharded
local function for_each_piece(a, make)
  local results, parts = {}, pieces.of(a)
  for piece, placement in ipairs(pieces.placements(a)) do
    results[piece] = make(parts[piece], placement)
  end
  return core.sharded(results)
end

--- The pieces that have rows. If none has, the first stands for them all.
---@param a lunacl.Sharded
---@return lunacl.Array[]
local function nonempty_pieces(a)
  local nonempty = {}
  for _, part in ipairs(pieces.of(a)) do
    if #part > 0 then table.insert(nonempty, part) end
  end
  return nonempty[1] and nonempty or { pieces.of(a)[1] }
end

---@param a lunacl.Sharded
---@param operation "add"|"mul"|"minimum"|"maximum"
---@param how lunacl.Reducing
---@return lunacl.Array
function reducer.reduce(a, operation, how)
  if not how.axes[1] then
    return for_each_piece(a, function(part)
      return plain.reduce(part, operation, how)
    end)
  end
  local partials = nonempty_pieces(a)
  for index, part in ipairs(partials) do
    partials[index] = plain.reduce(part, operation, reducers.keeping(how))
  end
  local joined <close> = move.joined(partials, a.queue)
  pieces.release(partials)
  return plain.reduce(joined, operation, how)
end

---@param a lunacl.Sharded
---@param how lunacl.Reducing
---@return lunacl.Array
function reducer.positions(a, how)
  local per_row = how.axes[1] and how.length // math.max(#a, 1) or 0
  return for_each_piece(a, function(part, placement)
    local positions = plain.positions(part, how) + placement.offset * per_row
    return core.broadcast_view(positions, { placement.length, table.unpack(positions.shape, 2) })
  end)
end

---@param a lunacl.Sharded
---@param how lunacl.Reducing
---@return lunacl.Array
function reducer.first(a, how)
  if how.axes[1] then return pieces.on(plain.first(nonempty_pieces(a)[1], how), a.queue) end
  return for_each_piece(a, function(part)
    return plain.first(part, how)
  end)
end

---@param out lunacl.Array
---@param result lunacl.Array
---@return lunacl.Array
function reducer.set(out, result)
  if core.kind(result) == "array" then return out:set(pieces.on(result, out.queue)) end
  return out:set(core.kind(out) == "sharded" and result or (result --[[@as lunacl.Sharded]]):gather(out.queue))
end

return reducer

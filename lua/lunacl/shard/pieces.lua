--- Finds the pieces of a sharded array, and cuts or copies other operands to match them.

local core = require "lunacl.core"
local move = require "lunacl.array.move"
local options = require "lunacl.base.options"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

local pieces = {}

--- Where one piece lies: its queue, and its `length` rows of the whole, which follow `offset` others.
---@alias lunacl.Placement {queue: lunacl.Queue, offset: integer, length: integer}

--- Returns the pieces of a sharded array. A plain array counts as one piece.
---@param a lunacl.Array|lunacl.Sharded
---@return lunacl.Array[]
function pieces.of(a)
  return core.kind(a) == "sharded" and core.attachments(a) or { a }
end

---@param a lunacl.Sharded
---@return lunacl.Placement[]
function pieces.placements(a)
  local placements, offset = {}, 0
  for piece, part in ipairs(pieces.of(a)) do
    placements[piece] = { queue = part.queue, offset = offset, length = #part }
    offset = offset + #part
  end
  return placements
end

--- Returns the rows of `a` that a placement covers, on its queue. They are a copy, unless `a` has a
--- piece with exactly that placement.
---@param a lunacl.Array|lunacl.Sharded
---@param placement lunacl.Placement
---@param must_copy? boolean
---@return lunacl.Array
function pieces.rows(a, placement, must_copy)
  local slices, offset = {}, 0
  for _, part in ipairs(pieces.of(a)) do
    if not must_copy and offset == placement.offset and #part == placement.length and part.queue == placement.queue then
      return part
    end
    local first = math.max(placement.offset - offset, 0)
    local count = math.min(placement.offset + placement.length - offset, #part) - first
    if count > 0 then table.insert(slices, views.stretch(part, 1, first, count)) end
    offset = offset + #part
  end
  if #slices == 0 then return core.empty(placement.queue, { 0, table.unpack(a.shape, 2) }, a.dtype) end
  local rows = move.joined(slices, placement.queue)
  pieces.release(slices)
  return rows
end

--- Moves an array to a queue, unless it is there already. Any other value is returned as it is.
---@param value any
---@param queue lunacl.Queue
---@return any
function pieces.on(value, queue)
  return core.kind(value) == "array" and value.queue ~= queue and move.to(value, queue) or value
end

--- Captures an array's present values lazily, so that later writes to it do not change the result.
--- Any other value is returned as it is.
---@param value any
---@return any
function pieces.snapshot(value)
  return options.is_arrays(value) and core.cast(value, value.dtype) or value
end

--- The first of the values that is a sharded array.
---@param values any[]
---@param count integer
---@return lunacl.Sharded?
function pieces.first_sharded(values, count)
  for index = 1, count do
    if core.kind(values[index]) == "sharded" then return values[index] end
  end
end

--- Operands that broadcast together, cut into matching pieces.
---@class lunacl.Alignment
---@field shape integer[] the shape of the whole
---@field placements lunacl.Placement[]
---@field operands any[][] the operands of each piece

---@class lunacl.AlignOptions
---@field parameters? lunacl.Parameter[] one for each value; a whole array is copied to every queue
---@field shape? integer[] a further shape to broadcast with
---@field like? lunacl.Sharded whose cuts to follow; by default, the first sharded value's

--- Cuts the values that span the first axis into pieces, and puts the others on every piece's queue.
---@param caller string
---@param values any[]
---@param count integer
---@param opts? lunacl.AlignOptions
---@return lunacl.Alignment
function pieces.align(caller, values, count, opts)
  opts = opts or {}
  local shape, value_shapes = opts.shape or {}, {}
  for index = 1, count do
    local is_whole = opts.parameters and opts.parameters[index].is_whole
    if options.is_arrays(values[index]) and not is_whole then
      value_shapes[index] = values[index].shape
      shape = shapes.broadcast(caller, shape, value_shapes[index])
    end
  end
  local placements, operands = pieces.placements(opts.like or assert(pieces.first_sharded(values, count))), {}
  for piece, placement in ipairs(placements) do
    operands[piece] = {}
    for index = 1, count do
      local value, value_shape = values[index], value_shapes[index]
      local spans_first_axis = value_shape and #value_shape == #shape and value_shape[1] == shape[1]
      if spans_first_axis then
        operands[piece][index] = pieces.rows(value, placement)
      elseif core.kind(value) == "sharded" then
        options.fail("%s: argument %d would be needed whole on each device; :gather() it first", caller, index)
      else
        operands[piece][index] = pieces.on(value, placement.queue)
      end
    end
  end
  return { shape = shape, placements = placements, operands = operands }
end

--- Releases every array of a list.
---@param arrays lunacl.Array[]
function pieces.release(arrays)
  for _, array in ipairs(arrays) do
    array:release()
  end
end

--- Evaluates every piece and flushes its queue, so that the devices work at the same time.
---@param parts lunacl.Array[]
---@return lunacl.Array[]
function pieces.start(parts)
  for _, part in ipairs(parts) do
    part:eval().queue:flush()
  end
  return parts
end

--- Makes a sharded array for each result of an operation that ran on every piece.
---@param results lunacl.Array[][] the results of each piece
---@return lunacl.Sharded ...
function pieces.assemble(results)
  local assembled = {}
  for index in ipairs(results[1]) do
    local parts = {}
    for piece, piece_results in ipairs(results) do
      parts[piece] = piece_results[index]
    end
    assembled[index] = core.sharded(parts)
  end
  return table.unpack(assembled)
end

return pieces

--- Where a sharded array's pieces lie, and how other operands come to lie beside them.

local core = require "lunacl.core"
local move = require "lunacl.array.move"
local options = require "lunacl.base.options"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

local pieces = {}

--- One piece's rows of the whole, and its queue.
---@alias lunacl.Place {queue: lunacl.Queue, skipped: integer, length: integer}

--- The pieces of a sharded array; a plain array is its own only piece.
---@param a lunacl.Array|lunacl.Sharded
---@return lunacl.Array[]
function pieces.of(a)
  return core.kind(a) == "sharded" and core.attachments(a) or { a }
end

---@param a lunacl.Sharded
---@return lunacl.Place[]
function pieces.places(a)
  local places, skipped = {}, 0
  for number, part in ipairs(pieces.of(a)) do
    places[number] = { queue = part.queue, skipped = skipped, length = #part }
    skipped = skipped + #part
  end
  return places
end

--- An array's rows for a place: its own piece if it has just that one, and else a copy.
---@param a lunacl.Array|lunacl.Sharded
---@param place lunacl.Place
---@param must_copy? boolean
---@return lunacl.Array
function pieces.rows(a, place, must_copy)
  local stretches, skipped = {}, 0
  for _, part in ipairs(pieces.of(a)) do
    if not must_copy and skipped == place.skipped and #part == place.length and part.queue == place.queue then
      return part
    end
    local first = math.max(place.skipped - skipped, 0)
    local count = math.min(place.skipped + place.length - skipped, #part) - first
    if count > 0 then table.insert(stretches, views.stretch(part, 1, first, count)) end
    skipped = skipped + #part
  end
  if #stretches == 0 then return core.empty(place.queue, { 0, table.unpack(a.shape, 2) }, a.dtype) end
  local rows = move.joined(stretches, place.queue)
  core.sharded(stretches):release()
  return rows
end

--- An array, or any other value, as a queue can use it.
---@param value any
---@param queue lunacl.Queue
---@return any
function pieces.on(value, queue)
  return core.kind(value) == "array" and value.queue ~= queue and move.to(value, queue) or value
end

--- An array's present values, which a write to one piece then cannot change for the next.
---@param value any
---@return any
function pieces.snapshot(value)
  return options.is_arrays(value) and core.cast(value, value.dtype) or value
end

--- The queue of a sharded array among some values.
---@param values table
---@return lunacl.Queue?
function pieces.any_queue(values)
  for _, value in pairs(values) do
    if core.kind(value) == "sharded" then return value.queue end
  end
end

--- Operands that broadcast together, beside the pieces of the first sharded one.
---@class lunacl.Alignment
---@field shape integer[] of the whole
---@field places lunacl.Place[]
---@field operands any[][] for each place

---@param caller string
---@param values any[]
---@param count integer
---@param is_element? fun(place: integer): boolean false for what goes whole to every piece
---@param shape? integer[] that they must broadcast with
---@param leader? lunacl.Sharded
---@return lunacl.Alignment
function pieces.align(caller, values, count, is_element, shape, leader)
  local own = {}
  shape = shape or {}
  for place = 1, count do
    own[place] = (not is_element or is_element(place)) and options.is_arrays(values[place]) and values[place].shape
      or nil
    shape = shapes.broadcast(caller, shape, own[place] or {})
    if core.kind(values[place]) == "sharded" then leader = leader or values[place] end
  end
  local aligned = {
    shape = shape,
    places = pieces.places(leader --[[@as lunacl.Sharded]]),
    operands = {},
  }
  for number, where in ipairs(aligned.places) do
    aligned.operands[number] = {}
    for place = 1, count do
      local value = values[place]
      local spans = own[place] and #own[place] == #shape and own[place][1] == shape[1]
      if core.kind(value) == "sharded" and not spans then
        options.fail("%s: argument %d would be needed whole on each device; :gather() it first", caller, place)
      end
      aligned.operands[number][place] = spans and pieces.rows(value, where) or pieces.on(value, where.queue)
    end
  end
  return aligned
end

--- Starts the work of every piece.
---@param parts lunacl.Array[]
---@return lunacl.Array[]
function pieces.start(parts)
  for _, part in ipairs(parts) do
    part:eval().queue:flush()
  end
  return parts
end

--- Sharded arrays of what was given for each piece.
---@param results lunacl.Array[][] for each piece, its results
---@return lunacl.Sharded ...
function pieces.assemble(results)
  local all = {}
  for place in ipairs(results[1]) do
    local parts = {}
    for number, own in ipairs(results) do
      parts[number] = own[place]
    end
    all[place] = core.sharded(parts)
  end
  return table.unpack(all)
end

return pieces

--- `cl.shard` and the methods of sharded arrays. Such an array is cut along its first axis into
--- pieces, each an ordinary array on its own queue.

local core = require "lunacl.core"
local generators = require "lunacl.shard.generators"
local move = require "lunacl.array.move"
local options = require "lunacl.base.options"
local pieces = require "lunacl.shard.pieces"
local reducer = require "lunacl.shard.reducer"
local shapes = require "lunacl.base.shapes"

local check, fail = options.check, options.fail
local shard = {}

--- Makes a sharded array whose pieces are views of the given arrays.
---@param list table
---@return lunacl.Sharded
local function adopt(list)
  local parts = {}
  for piece = 1, math.max(#list, 1) do
    local part, first = check("shard", "piece " .. piece, list[piece], "array"), list[1]
    if part.ndim == 0 then fail("shard: piece %d has no axis", piece) end
    local row_shape, first_row_shape = { table.unpack(part.shape, 2) }, { table.unpack(first.shape, 2) }
    if part.dtype ~= first.dtype or not shapes.equal(row_shape, first_row_shape) then
      fail(
        "shard: piece %d is %s of %s, but the first is %s of %s; they may differ only along axis 1",
        piece,
        shapes.describe(part.shape),
        part.dtype,
        shapes.describe(first.shape),
        first.dtype
      )
    end
    parts[piece] = core.on_queue(part, part.queue)
  end
  return core.sharded(pieces.start(parts))
end

--- Divides `length` rows among the pieces by weight. Piece k has the rows from `cuts[k - 1]` up to
--- `cuts[k]`, counted from 0.
---@param length integer
---@param count integer
---@param weights? number[]
---@return integer[]
local function find_cuts(length, count, weights)
  if weights and #weights ~= count then fail("shard: got %d weights for %d queues", #weights, count) end
  local running = { [0] = 0.0 }
  for piece = 1, count do
    local weight = weights and check("shard", "each weight", weights[piece], "finite") or 1
    if weight < 0 then fail("shard: a weight cannot be negative, got %s", weight) end
    running[piece] = running[piece - 1] + weight
  end
  local total = running[count]
  if total == 0 or total == math.huge then fail("shard: the weights add up to %s", total) end
  local cuts = { [0] = 0, [count] = length }
  for piece = 1, count - 1 do
    cuts[piece] = math.min(math.floor(length * (running[piece] / total) + 0.5), length)
  end
  return cuts
end

--- Copies an array in pieces to the queues. Given only a list of arrays, it adopts them as the pieces.
---@param a lunacl.Array|lunacl.Array[]
---@param queues? lunacl.Queue[]
---@param given? lunacl.ShardOptions
---@return lunacl.Sharded
function shard.shard(a, queues, given)
  if type(a) == "table" and queues == nil and given == nil then return adopt(core.check_list(a)) end
  if check("shard", "the first argument", a, "arrays").ndim == 0 then fail "shard: the array has no axis" end
  check("shard", "queue 1", check("shard", "the list of queues", queues, "list")[1], "queue")
  ---@cast queues -nil
  local cuts, parts = find_cuts(#a, #queues, options.read("shard", given, { weights = "list" }).weights), {}
  for piece = 1, #queues do
    local queue = check("shard", "queue " .. piece, queues[piece], "queue")
    parts[piece] =
      pieces.rows(a, { queue = queue, offset = cuts[piece - 1], length = cuts[piece] - cuts[piece - 1] }, true)
  end
  return core.sharded(parts)
end

--- Joins the pieces into one array, by default on the first piece's queue.
---@param self lunacl.Sharded
---@param queue? lunacl.Queue
---@return lunacl.Array
function shard.gather(self, queue)
  local parts = pieces.of(check("gather", "the first argument", self, "sharded"))
  return move.joined(parts, queue == nil and parts[1].queue or check("gather", "the destination", queue, "queue"))
end

--- Calls an elementwise function for each piece of its operands. The core has already made arrays of any lists.
---@param fn function
---@param ... any
---@return lunacl.Sharded ...
function shard.apply(fn, ...)
  local count, values, results = select("#", ...), { ... }, {}
  for piece, operands in ipairs(pieces.align("elementwise operation", values, count).operands) do
    results[piece] = { fn(table.unpack(operands, 1, count)) }
  end
  return pieces.assemble(results)
end

---@param self lunacl.Sharded
---@return integer
function shard.length(self)
  local length = 0
  for _, part in ipairs(pieces.of(self)) do
    length = length + #part
  end
  return length
end

--- Implements `s[index]`, where the index must be an integer.
---@param self lunacl.Sharded
---@param key any
---@return any
function shard.get(self, key)
  local index = type(key) == "number" and math.tointeger(key)
    or fail "a sharded array takes only an integer as an index; :gather() it first"
  local length = #self
  if index == length + 1 then return nil end
  if index == 0 or index > length or index < -length then
    fail("index %d is out of range for axis 1 of length %d", index, length)
  end
  index = index < 0 and length + 1 + index or index
  for _, part in ipairs(pieces.of(self)) do
    if index <= #part then return part[index] end
    index = index - #part
  end
end

local FROM_FIRST_PIECE = { dtype = true, ndim = true, queue = true }
local ONLY_OF_ARRAYS = { buffer = true, offset = true, strides = true, contiguous = true }

--- Implements `s.key`, where the key is not the name of a method.
---@param self lunacl.Sharded
---@param key string
---@return any
function shard.field(self, key)
  local parts = pieces.of(self)
  if FROM_FIRST_PIECE[key] then return parts[1][key] end
  if key == "parts" then
    local views = {}
    for piece, part in ipairs(parts) do
      views[piece] = core.on_queue(part, part.queue)
    end
    return views
  end
  if key == "__generator_call" then return generators.call end -- see generators/dispatch.lua
  if key == "__reducer" then return reducer end -- see array/reducer.lua
  if key == "shape" then return core.check_shape { #self, table.unpack(parts[1].shape, 2) } end
  if key == "size" then return shapes.size(self.shape) end
  if ONLY_OF_ARRAYS[key] or core.methods.array[key] then
    fail("a sharded array has no '%s'; :gather() it first", key)
  end
end

---@param self lunacl.Sharded
---@return string
function shard.tostring(self)
  local lines = { ("sharded array %s of %s:"):format(shapes.describe(self.shape), self.dtype) }
  for _, placement in ipairs(pieces.placements(self)) do
    table.insert(lines, ("  %d on %s"):format(placement.length, placement.queue.device.name))
  end
  return table.concat(lines, "\n")
end

---@param self lunacl.Sharded
---@return lunacl.Sharded
function shard.eval(self)
  pieces.start(pieces.of(check("eval", "the first argument", self, "sharded")))
  return self
end

---@param self lunacl.Sharded
---@return lunacl.Sharded
function shard.copy(self)
  return shard.eval((shard.apply(core.methods.array.copy, check("copy", "the first argument", self, "sharded"))))
end

---@param self lunacl.Sharded
---@param value any
---@return lunacl.Sharded
function shard.set(self, value)
  check("set", "the first argument", self, "sharded")
  if type(value) == "table" then value = core.fromvalue(self.queue, value, self.dtype) end
  if core.kind(value) == "host" then value = core.fromhost(self.queue, value, #value) end
  shard.apply(core.methods.array.set, self, pieces.snapshot(value))
  return shard.eval(self)
end

---@param self lunacl.Sharded
---@return table
function shard.totable(self)
  local all = {}
  for _, part in ipairs(pieces.of(shard.eval(self))) do
    table.move(part:totable(), 1, #part, #all + 1, all)
  end
  return all
end

---@param self lunacl.Sharded
---@return string
function shard.tobytes(self)
  local all = {}
  for piece, part in ipairs(pieces.of(shard.eval(self))) do
    all[piece] = part:tobytes()
  end
  return table.concat(all)
end

return shard

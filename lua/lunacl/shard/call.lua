--- Binds a generator's call that has sharded arguments, and runs generators on its pieces.

local core = require "lunacl.core"
local definitions = require "lunacl.generators.definition"
local inputs = require "lunacl.generators.inputs"
local options = require "lunacl.base.options"
local pieces = require "lunacl.shard.pieces"
local shapes = require "lunacl.base.shapes"

local fail = options.fail
local sharded_call = {}

---@class lunacl.ShardedCall: lunacl.Alignment
---@field definition lunacl.Definition
---@field opts table the options, without `out` and `shape`
---@field axes table<integer, true> the axes that `i` and `n` count: those of the option `axis`, or all
---@field given_out any the option `out`, as it was given
---@field out? lunacl.Sharded[] the same as a list, where each piece writes its own piece of it
local ShardedCall = {}
ShardedCall.__index = ShardedCall

--- A piece's generator takes these two inputs last, so that its code sees `i` and `n` of the whole.
---@type lunacl.Position
local POSITION = { offset = "lunacl_first", count = "lunacl_count" }

--- The generators that were derived from each definition, by tag.
---@type table<lunacl.Definition, table<string, function>>
local derived = setmetatable({}, { __mode = "k" })

--- Declares an input to add to a derived generator.
---@param name string
---@param dtype string
---@return lunacl.Parameter
function sharded_call.input(name, dtype)
  return { name = name, dtype = dtype, is_whole = false }
end

--- Makes arrays of the lists among the arguments, so that they can be cut into pieces of one dtype.
---@param definition lunacl.Definition
---@param arguments any[]
---@param queue lunacl.Queue
local function convert_lists(definition, arguments, queue)
  local type_arguments = {}
  for index, parameter in ipairs(definition.inputs) do
    if parameter.type_parameter and options.is_arrays(arguments[index]) then
      type_arguments[parameter.type_parameter] = arguments[index].dtype
    end
  end
  for index, parameter in ipairs(definition.inputs) do
    if type(arguments[index]) == "table" and not parameter.is_whole then
      local dtype = parameter.dtype or type_arguments[parameter.type_parameter]
      arguments[index] = inputs.from_list(queue, arguments[index], dtype)
    end
  end
end

--- The pieces run one after another, so one could overwrite what a later one reads. Snapshots prevent
--- that. An input that is the only output needs none, since each piece then reads only itself.
---@param arguments any[]
---@param count integer
---@param out lunacl.Sharded[]
local function snapshot_inputs(arguments, count, out)
  for index = 1, count do
    local is_in_place = #out == 1 and rawequal(arguments[index], out[1])
    if not is_in_place then arguments[index] = pieces.snapshot(arguments[index]) end
  end
end

---@param definition lunacl.Definition
---@param rules table<string, lunacl.Rule>
---@param is_out_cut boolean whether `out` must be sharded as the arguments are
---@param ... any
---@return lunacl.ShardedCall
function sharded_call.bind(definition, rules, is_out_cut, ...)
  local name, count, arguments = definition.name, #definition.inputs, table.pack(...)
  local opts = definitions.read_call(definition, rules, arguments)
  local given_out, shape, out = opts.out, opts.shape and core.check_shape(opts.shape), nil
  if opts.queue then fail("%s: sharded arrays have their own queues", name) end
  if is_out_cut and given_out ~= nil then
    out = type(given_out) == "table" and given_out or { given_out }
    for _, array in ipairs(out) do
      options.check(name, "out", array, "sharded")
    end
  end
  local first_input, first_out = pieces.first_sharded(arguments, count), out and out[1]
  if not (first_input or first_out) then fail("%s: out is sharded, but no argument is; :gather() it first", name) end
  convert_lists(definition, arguments, (first_input or first_out).queue)
  if out then snapshot_inputs(arguments, count, out) end

  -- `out` decides the shape and the cuts, except in a scan with no `store`, whose `out` may be flat.
  local like = (not first_input or #definition.outputs > 0) and first_out or nil
  local self = pieces.align(name, arguments, count, {
    parameters = definition.inputs,
    shape = shape or like and like.shape,
    like = like,
  }) --[[@as lunacl.ShardedCall]]
  opts.out, opts.shape = nil, nil
  self.definition, self.opts, self.given_out, self.out = definition, opts, given_out, out
  self.axes = shapes.axis_set(name, opts.axis, #self.shape)
  return setmetatable(self, ShardedCall)
end

--- Returns a generator for pieces, which is derived from the call's definition at first use.
---@param module {of_definition: fun(definition: lunacl.Definition): function} the kind of generator
---@param tag string different changes need different tags
---@param changes? lunacl.DefinitionChanges
---@return function
function ShardedCall:derive(module, tag, changes)
  local by_tag = derived[self.definition] or {}
  if not by_tag[tag] then
    local position_inputs =
      { sharded_call.input(POSITION.offset, "int64"), sharded_call.input(POSITION.count, "int64") }
    local changed = definitions.derive(self.definition, tag, changes or {})
    by_tag[tag] = module.of_definition(
      definitions.derive(changed, "positioned", { extra_inputs = position_inputs, position = POSITION })
    )
    derived[self.definition] = by_tag
  end
  return by_tag[tag]
end

--- The `i` of a piece's first element, and the `n` of the whole.
---@param self lunacl.ShardedCall
---@param piece integer
---@return integer offset
---@return integer count
local function position(self, piece)
  local per_row = 1
  for axis = 2, #self.shape do
    if self.axes[axis] then per_row = per_row * self.shape[axis] end
  end
  if not self.axes[1] then return 0, per_row end
  return self.placements[piece].offset * per_row, self.shape[1] * per_row
end

--- Calls a derived generator on a piece's queue, and flushes it so that the devices work at once.
---@param self lunacl.ShardedCall
---@param generator function
---@param piece integer
---@param operands any[] the arguments for the original's inputs
---@param opts table
---@param ... any the arguments for the extra inputs
---@return any[] results
local function run(self, generator, piece, operands, opts, ...)
  local placement, count = self.placements[piece], #self.definition.inputs
  local arguments = table.move(operands, 1, count, 1, {})
  table.move({ ... }, 1, select("#", ...), count + 1, arguments)
  count = count + select("#", ...)
  arguments[count + 1], arguments[count + 2] = position(self, piece)
  local shape = { placement.length, table.unpack(self.shape, 2) }
  arguments[count + 3] = options.merge({ queue = placement.queue, shape = shape }, opts)
  local results = { generator(table.unpack(arguments, 1, count + 3)) }
  placement.queue:flush()
  return results
end

--- Runs a derived generator on one piece of the arguments.
---@param generator function
---@param piece integer
---@param opts table
---@param ... any the arguments for the extra inputs
---@return any[] results
function ShardedCall:run_piece(generator, piece, opts, ...)
  return run(self, generator, piece, self.operands[piece], opts, ...)
end

--- Runs a derived generator over the pieces' partial results, on the first piece's queue. Its
--- fragments may still use the call's scalars and whole arrays. Other arrays are needed only for
--- their dtypes, so placeholders take their place.
---@param generator function
---@param opts table
---@param ... any the arguments for the extra inputs
---@return any result
function ShardedCall:run_on_partials(generator, opts, ...)
  local operands = {}
  for index, parameter in ipairs(self.definition.inputs) do
    local value = self.operands[1][index]
    local is_varying = core.kind(value) == "array" and not parameter.is_whole and value.ndim > 0
    operands[index] = is_varying and core.empty(value.queue, {}, value.dtype) or value
  end
  return run(self, generator, 1, operands, opts, ...)[1]
end

--- The call's options for one piece, with that piece of each array in `out`.
---@param piece integer
---@return table
function ShardedCall:options_for(piece)
  local opts, placement = options.merge(self.opts), self.placements[piece]
  if not self.out then return opts end
  opts.out = {}
  for index, array in ipairs(self.out) do
    local parts, length = pieces.of(array), placement.length
    local is_flat = array.ndim < #self.shape
    if is_flat then length = length * shapes.size { table.unpack(self.shape, 2) } end
    if #parts ~= #self.placements or parts[piece].queue ~= placement.queue or #parts[piece] ~= length then
      fail("%s: out must be cut as the arguments are, over the same queues", self.definition.name)
    end
    opts.out[index] = parts[piece]
  end
  return opts
end

--- The numbers of the pieces that have rows. If none has, the first stands for them all.
---@return integer[]
function ShardedCall:nonempty_pieces()
  local nonempty = {}
  for piece, placement in ipairs(self.placements) do
    if placement.length > 0 then table.insert(nonempty, piece) end
  end
  return nonempty[1] and nonempty or { 1 }
end

--- The arrays of `out` if it was given, and otherwise sharded arrays of the pieces' results.
---@param results lunacl.Array[][] the results of each piece
---@return lunacl.Sharded ...
function ShardedCall:outputs(results)
  if self.out then return table.unpack(self.out) end
  return pieces.assemble(results)
end

return sharded_call

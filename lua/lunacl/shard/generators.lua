--- Calls a generator for each piece of its sharded arguments, and joins what they give. The built-in
--- reductions and running folds come through here too.

local call = require "lunacl.generators.call"
local core = require "lunacl.core"
local definition = require "lunacl.generators.definition"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require "lunacl.generators.elementwise"
local list_builder = require "lunacl.generators.list_builder"
local move = require "lunacl.array.move"
local options = require "lunacl.base.options"
local pieces = require "lunacl.shard.pieces"
local reduction = require "lunacl.generators.reduction"
local scan = require "lunacl.generators.scan"
local shapes = require "lunacl.base.shapes"
local views = require "lunacl.array.views"

local fail = options.fail
local generators = {}

--- A call with sharded arguments.
---@class lunacl.Spread: lunacl.Alignment
---@field defined lunacl.Definition
---@field opts table less `out`
---@field out any as given
---@field outs? lunacl.Sharded[]

--- Makes arrays of the lists that stand for them, so that all pieces get one type.
---@param defined lunacl.Definition
---@param arguments any[]
---@param queue lunacl.Queue
local function convert_lists(defined, arguments, queue)
  local letters = {}
  for place, parameter in ipairs(defined.inputs) do
    if parameter.letter and options.is_arrays(arguments[place]) then
      letters[parameter.letter] = arguments[place].dtype
    end
  end
  for place, parameter in ipairs(defined.inputs) do
    local facts = dtypes.facts(parameter.dtype or letters[parameter.letter] or "int64")
    if type(arguments[place]) == "table" and not parameter.is_whole and facts.is_scalar and not facts.is_complex then
      arguments[place] = core.fromvalue(queue, arguments[place], facts.is_float and facts.computed or nil)
    end
  end
end

---@param defined lunacl.Definition
---@param rules table<string, lunacl.Rule>
---@param has_sharded_out boolean whether an `out` has the arguments' shape
---@param ... any
---@return lunacl.Spread
local function spread(defined, rules, has_sharded_out, ...)
  local name, count, arguments = defined.name, #defined.inputs, table.pack(...)
  local opts = definition.read_call(defined, rules, arguments)
  local out, shape = opts.out, opts.shape and core.check_shape(opts.shape)
  if opts.queue then fail("%s: sharded arrays have their own queues", name) end
  local outs = has_sharded_out and out ~= nil and (type(out) == "table" and out or { out }) or nil
  for _, each in ipairs(outs or {}) do
    options.check(name, "out", each, "sharded")
  end
  local has_own = core.has_sharded(table.unpack(arguments, 1, count))
  if not (has_own or outs and outs[1]) then fail("%s: out is sharded, but no argument is; :gather() it first", name) end
  convert_lists(defined, arguments, pieces.any_queue(arguments) or assert(outs)[1].queue)
  for place = 1, outs and count or 0 do
    -- In place, each piece reads only itself, and a snapshot would cost it a second block.
    local is_in_place = outs and #outs == 1 and rawequal(arguments[place], outs[1])
    if not is_in_place then arguments[place] = pieces.snapshot(arguments[place]) end
  end
  -- A flat scan's `out` may have another shape than its arguments.
  local leader = outs and (not has_own or #defined.outputs > 0) and outs[1] or nil
  local self = pieces.align(name, arguments, count, function(place)
    return not defined.inputs[place].is_whole
  end, shape or leader and leader.shape, leader) --[[@as lunacl.Spread]]
  opts.out, opts.shape = nil, nil
  self.defined, self.opts, self.out, self.outs = defined, opts, out, outs
  return self
end

--- Calls a generator for one piece, and starts its work.
---@param self lunacl.Spread
---@param generator function
---@param number integer
---@param opts table
---@param ... any arguments after the user's
---@return any[] results
local function call_piece(self, generator, number, opts, ...)
  local place, count = self.places[number], #self.defined.inputs
  local arguments =
    table.move({ ... }, 1, select("#", ...), count + 1, table.move(self.operands[number], 1, count, 1, {}))
  count = count + select("#", ...) + 1
  arguments[count] = options.merge({ queue = place.queue, shape = { place.length, table.unpack(self.shape, 2) } }, opts)
  local results = { generator(table.unpack(arguments, 1, count)) }
  place.queue:flush()
  return results
end

--- The `i` of a piece's first element, and the whole's `n`.
---@param self lunacl.Spread
---@param number integer
---@param folded? table<integer, true> the axes that they count; by default, all
---@return integer
---@return integer
local function position(self, number, folded)
  local row = 1
  for axis = 2, #self.shape do
    row = row * ((not folded or folded[axis]) and self.shape[axis] or 1)
  end
  if folded and not folded[1] then return 0, row end
  return self.places[number].skipped * row, self.shape[1] * row
end

--- The call's options for a piece, with its piece of each `out`.
---@param self lunacl.Spread
---@param number integer
---@return table
local function with_out(self, number)
  local out = self.outs and {}
  for place, each in ipairs(self.outs or {}) do
    local part = pieces.of(each)[number]
    local own, is_flat = self.places[number], each.ndim < #self.shape
    local length = own.length * (is_flat and shapes.size { table.unpack(self.shape, 2) } or 1)
    if #pieces.of(each) ~= #self.places or part.queue ~= own.queue or #part ~= length then
      fail("%s: out must be cut as the arguments are, over the same queues", self.defined.name)
    end
    out[place] = part
  end
  return options.merge(self.opts, { out = out })
end

---@param self lunacl.Spread
---@param results lunacl.Array[][]
---@return any ...
local function outputs(self, results)
  if self.outs then return table.unpack(self.outs) end
  return pieces.assemble(results)
end

---@param defined lunacl.Definition
local function refuse_whole_outputs(defined)
  for _, parameter in ipairs(defined.outputs) do
    if parameter.is_whole then
      fail(
        "%s: the pieces cannot share the whole array '%s'; :gather() the arguments first",
        defined.name,
        parameter.name
      )
    end
  end
end

---@param defined lunacl.Definition
---@param rules table<string, lunacl.Rule>
---@param ... any
---@return any ...
function generators.elementwise(defined, rules, ...)
  refuse_whole_outputs(defined)
  local self, results = spread(defined, rules, true, ...), {}
  local generator = definition.for_pieces(defined, "piece", elementwise.of_definition, {})
  for number in ipairs(self.places) do
    results[number] = call_piece(self, generator, number, with_out(self, number), position(self, number))
  end
  return outputs(self, results)
end

--- The numbers of the pieces that have rows; the first, if none has.
---@param self lunacl.Spread
---@return integer[]
local function occupied(self)
  local numbers = {}
  for number, place in ipairs(self.places) do
    if place.length > 0 then table.insert(numbers, number) end
  end
  return numbers[1] and numbers or { 1 }
end

--- Calls a generator on the first piece's queue, over the pieces' partial results. Its fragments
--- may need the Lua numbers and whole arrays; other arguments only give their types.
---@param self lunacl.Spread
---@param generator function
---@param opts table
---@param ... any
---@return any
local function call_on_partials(self, generator, opts, ...)
  local stand_ins = {}
  for place, parameter in ipairs(self.defined.inputs) do
    local value = self.operands[1][place]
    local is_varying = core.kind(value) == "array" and not parameter.is_whole and value.ndim > 0
    stand_ins[place] = is_varying and core.empty(value.queue, {}, value.dtype) or value
  end
  local lone = { defined = self.defined, places = self.places, shape = self.shape, operands = { stand_ins } }
  return call_piece(lone --[[@as lunacl.Spread]], generator, 1, opts, ...)[1]
end

local ITEMS_ONLY = { keeps_items = true }

---@param defined lunacl.Definition
---@param rules table<string, lunacl.Rule>
---@param ... any
---@return any
function generators.reduction(defined, rules, ...)
  local self, partials = spread(defined, rules, false, ...), {}
  local opts, folded = self.opts, shapes.axis_set(defined.name, self.opts.axis, #self.shape)
  if not folded[1] then
    local generator = definition.for_pieces(defined, "piece", reduction.of_definition, {})
    for number in ipairs(self.places) do
      partials[number] = call_piece(self, generator, number, opts, position(self, number, folded))
    end
    local result = pieces.assemble(partials)
    if not self.out then return result end
    call.check_out(defined.name, self.out, result.shape, result.dtype)
    return self.out:set(core.kind(self.out) == "sharded" and result or result:gather(self.out.queue))
  end
  local first = definition.for_pieces(defined, "items", reduction.of_definition, ITEMS_ONLY)
  for place, number in ipairs(occupied(self)) do
    partials[place] =
      call_piece(self, first, number, options.merge(opts, { keepdims = true }), position(self, number, folded))[1]
  end
  local items <close> = move.joined(partials, self.places[1].queue)
  local second = definition.for_pieces(
    defined,
    "finish " .. items.dtype,
    reduction.of_definition,
    { map = "lunacl_item" },
    { lunacl_item = items.dtype }
  )
  local _, count = position(self, 1, folded)
  local wanted = options.merge(
    opts,
    { shape = items.shape, axis = opts.axis or self.out and not opts.keepdims and options.sorted_keys(folded) or nil }
  )
  local result = call_on_partials(self, second, wanted, items, 0, count)
  if not self.out then return result end
  call.check_out(defined.name, self.out, result.shape, result.dtype)
  return self.out:set(pieces.on(result, self.out.queue))
end

--- Each occupied piece's total, with a first axis of 1; and for segments, whether it has a head.
---@param self lunacl.Spread
---@param folded table<integer, true>
---@return lunacl.Array[] totals
---@return lunacl.Array[] heads
local function totals_of(self, folded)
  local defined, opts, totals, heads = self.defined, self.opts, {}, {}
  local fields, along = defined.fields, { axis = opts.axis, keepdims = true }
  for place, number in ipairs(occupied(self)) do
    local first, count = position(self, number, folded)
    if fields.segment then
      local scanner =
        definition.for_pieces(defined, "totals", scan.of_definition, { keeps_items = true, store = false })
      local total =
        call_piece(self, scanner, number, { axis = opts.axis, dtype = opts.dtype, total = true }, first, count)[2]
      local any = { map = fields.segment, type = "bool", combine = "a | b", neutral = "0", store = false }
      heads[place] = call_piece(
        self,
        definition.for_pieces(defined, "heads", reduction.of_definition, any),
        number,
        along,
        first,
        count
      )[1]
      totals[place] = views.reshape(total, heads[place].shape)
    else
      local changes = { keeps_items = true, ordered = not fields.commutative, store = false }
      local reducer = definition.for_pieces(defined, "totals", reduction.of_definition, changes)
      totals[place] = call_piece(self, reducer, number, options.merge(along, { dtype = opts.dtype }), first, count)[1]
    end
  end
  return totals, heads
end

--- For each occupied piece, the fold of all up to its end.
---@param self lunacl.Spread
---@param folded table<integer, true>
---@return lunacl.Array
local function carries_of(self, folded)
  local totals, heads = totals_of(self, folded)
  local queue = self.places[1].queue
  local items <close> = move.joined(totals, queue)
  local changes = { map = "lunacl_item", segment = heads[1] and "lunacl_starts" or false, store = false, total = false }
  local extras = { lunacl_item = items.dtype, lunacl_starts = "bool" }
  local scanner = definition.for_pieces(self.defined, "carries " .. items.dtype, scan.of_definition, changes, extras)
  local opts = { axis = 1, dtype = items.dtype, shape = items.shape }
  return call_on_partials(self, scanner, opts, items, heads[1] and move.joined(heads, queue) or false, 0, 0)
end

---@param defined lunacl.Definition
---@param rules table<string, lunacl.Rule>
---@param ... any
---@return any ...
function generators.scan(defined, rules, ...)
  refuse_whole_outputs(defined)
  local self, results = spread(defined, rules, true, ...), {}
  local folded = shapes.axis_set(defined.name, self.opts.axis, #self.shape)
  local has_total = scan.has_total(defined, self.opts)
  local numbers, totals = occupied(self), {}
  local has_carries = folded[1] and #numbers > 1 and shapes.size(self.shape) > 0
  local carries <close> = has_carries and carries_of(self, folded) or nil
  local plain, before = definition.for_pieces(defined, "piece", scan.of_definition, {}), 0
  for number, place in ipairs(self.places) do
    local opts, first, count = with_out(self, number), position(self, number, folded)
    opts.total = has_total and (not folded[1] or number == numbers[#numbers]) or false
    if carries and before > 0 and place.length > 0 then
      local carrying = definition.for_pieces(
        defined,
        "carried " .. carries.dtype,
        scan.of_definition,
        { has_carry = true },
        { lunacl_carry = carries.dtype }
      )
      results[number] = call_piece(
        self,
        carrying,
        number,
        opts,
        move.to(views.stretch(carries, 1, before - 1, 1), place.queue),
        first,
        count
      )
    else
      results[number] = call_piece(self, plain, number, opts, first, count)
    end
    before = before + math.min(place.length, 1)
    if opts.total then totals[#totals + 1] = table.remove(results[number]) end
  end
  local all = { outputs(self, results) }
  if has_total then all[#all + 1] = folded[1] and totals[1] or not folded[1] and core.sharded(totals) end
  return table.unpack(all)
end

--- Each list's values stay with the piece that made them, and so do its starts.
---@param defined lunacl.Definition
---@param rules table<string, lunacl.Rule>
---@param ... any
---@return table
function generators.list_builder(defined, rules, ...)
  local self, results, lists = spread(defined, rules, false, ...), {}, {}
  local generator = definition.for_pieces(defined, "piece", list_builder.of_definition, {})
  for number in ipairs(self.places) do
    results[number] = call_piece(self, generator, number, self.opts, position(self, number))[1]
  end
  for name in pairs(results[1]) do
    local values, starts, before = {}, {}, 0
    for number, result in ipairs(results) do
      local own = result[name]
      values[number] = own.values
      starts[number] = core.cast(views.stretch(own.starts, 1, 0, #own.starts - (number < #results and 1 or 0)), "int64")
        + before
      before = before + #own.values
    end
    lists[name] =
      { values = core.sharded(values), starts = core.cast(core.sharded(starts), dtypes.for_indices(before + 1)) }
  end
  return lists
end

---@type lunacl.Override
function generators.call(kind, defined, rules, ...)
  return generators[kind](defined, rules, ...)
end

return generators

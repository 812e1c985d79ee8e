--- Runs a generator whose arguments are sharded: calls it for each piece, and joins the results.
--- The built-in scans are generators, so they come through here too.

local calls = require "lunacl.generators.call"
local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require "lunacl.generators.elementwise"
local list_builder = require "lunacl.generators.list_builder"
local move = require "lunacl.array.move"
local options = require "lunacl.base.options"
local pieces = require "lunacl.shard.pieces"
local reducer = require "lunacl.shard.reducer"
local reduction = require "lunacl.generators.reduction"
local scan = require "lunacl.generators.scan"
local shapes = require "lunacl.base.shapes"
local sharded_call = require "lunacl.shard.call"
local views = require "lunacl.array.views"

local generators = {}

--- The inputs that derived generators add. Users cannot declare names that start with "lunacl_".
local ITEM, HAS_HEAD, CARRY = "lunacl_item", "lunacl_has_head", "lunacl_carry"

---@param definition lunacl.Definition
local function refuse_whole_outputs(definition)
  for _, parameter in ipairs(definition.outputs) do
    if parameter.is_whole then
      options.fail(
        "%s: the pieces cannot share the whole array '%s'; :gather() the arguments first",
        definition.name,
        parameter.name
      )
    end
  end
end

---@param definition lunacl.Definition
---@param rules table<string, lunacl.Rule>
---@param ... any
---@return lunacl.Sharded ...
local function run_elementwise(definition, rules, ...)
  refuse_whole_outputs(definition)
  local call, results = sharded_call.bind(definition, rules, true, ...), {}
  local generator = call:derive(elementwise, "piece")
  for piece in ipairs(call.placements) do
    results[piece] = call:run_piece(generator, piece, call:options_for(piece))
  end
  return call:outputs(results)
end

--- Reduces along axes other than the first. Each piece gives its own rows of the result.
---@param call lunacl.ShardedCall
---@return lunacl.Sharded
local function reduce_within_pieces(call)
  local generator, results = call:derive(reduction, "piece"), {}
  for piece in ipairs(call.placements) do
    results[piece] = call:run_piece(generator, piece, call.opts)
  end
  return (pieces.assemble(results))
end

--- Reduces along the first axis. Each piece is reduced with no `finish`, and then a second reduction
--- combines those partial results and finishes them.
---@param call lunacl.ShardedCall
---@return any result an array on the first piece's queue, or a Lua value
local function reduce_across_pieces(call)
  local opts, partials = call.opts, {}
  local reduce_piece = call:derive(reduction, "partial", { fields = { is_partial = true } })
  for index, piece in ipairs(call:nonempty_pieces()) do
    partials[index] = call:run_piece(reduce_piece, piece, options.merge(opts, { keepdims = true }))[1]
  end
  local items <close> = move.joined(partials, call.placements[1].queue)
  local finish = call:derive(reduction, "finish " .. items.dtype, {
    fields = { map = ITEM },
    extra_inputs = { sharded_call.input(ITEM, items.dtype) },
  })
  local finish_opts = options.merge(opts, { shape = items.shape })
  -- `out` needs an array, and naming the axes keeps the result from becoming a Lua value.
  if call.given_out and not (opts.axis or opts.keepdims) then finish_opts.axis = options.sorted_keys(call.axes) end
  return call:run_on_partials(finish, finish_opts, items)
end

---@param definition lunacl.Definition
---@param rules table<string, lunacl.Rule>
---@param ... any
---@return any
local function run_reduction(definition, rules, ...)
  local call = sharded_call.bind(definition, rules, false, ...)
  local is_across, out = call.axes[1], call.given_out
  local result = (is_across and reduce_across_pieces or reduce_within_pieces)(call)
  if not out then return result end
  calls.check_out(definition.name, out, result.shape, result.dtype)
  return reducer.set(out, result)
end

--- The last item of a scan of one piece alone, with the scanned axes kept at extent 1.
---@param call lunacl.ShardedCall
---@param piece integer
---@return lunacl.Array
local function piece_total(call, piece)
  local reduce = call:derive(reduction, "total of a piece", {
    fields = { is_partial = true, ordered = not call.definition.fields.commutative, store = false },
    outputs = {},
  })
  return call:run_piece(reduce, piece, { axis = call.opts.axis, dtype = call.opts.dtype, keepdims = true })[1]
end

--- As `piece_total`, for a segmented scan. A reduction knows no segments, so this runs the scan itself.
---@param call lunacl.ShardedCall
---@param piece integer
---@return lunacl.Array total
---@return lunacl.Array has_head whether a segment starts within the piece
local function segmented_piece_total(call, piece)
  local axis = call.opts.axis
  local scan_piece =
    call:derive(scan, "total of a piece", { fields = { is_partial = true, store = false }, outputs = {} })
  local any_head = call:derive(reduction, "any head", {
    fields = { map = call.definition.fields.segment, type = "bool", combine = "a | b", neutral = "0", store = false },
    outputs = {},
  })
  local total = call:run_piece(scan_piece, piece, { axis = axis, dtype = call.opts.dtype, total = true })[2]
  local has_head = call:run_piece(any_head, piece, { axis = axis, keepdims = true })[1]
  return views.reshape(total, has_head.shape), has_head
end

--- Scans the totals of the pieces that are not empty. Row k of the result is what the k-th of them
--- carries into the next.
---@param call lunacl.ShardedCall
---@return lunacl.Array
local function find_carries(call)
  local is_segmented, queue = call.definition.fields.segment ~= nil, call.placements[1].queue
  local total_of, totals, heads = is_segmented and segmented_piece_total or piece_total, {}, {}
  for index, piece in ipairs(call:nonempty_pieces()) do
    totals[index], heads[index] = total_of(call, piece)
  end
  local items <close> = move.joined(totals, queue)
  local scan_totals = call:derive(scan, "carries " .. items.dtype, {
    fields = { map = ITEM, segment = is_segmented and HAS_HEAD, store = false, total = false },
    extra_inputs = { sharded_call.input(ITEM, items.dtype), sharded_call.input(HAS_HEAD, "bool") },
    outputs = {},
  })
  local opts = { axis = 1, dtype = items.dtype, shape = items.shape }
  return call:run_on_partials(scan_totals, opts, items, is_segmented and move.joined(heads, queue))
end

--- Scans one piece, starting from a row of the carries.
---@param call lunacl.ShardedCall
---@param piece integer
---@param opts table
---@param carries lunacl.Array
---@param row integer from 1
---@return any[] results
local function scan_from_carry(call, piece, opts, carries, row)
  local generator = call:derive(scan, "piece with a carry of " .. carries.dtype, {
    fields = { initial = CARRY },
    extra_inputs = { sharded_call.input(CARRY, carries.dtype) },
  })
  local carry = move.to(views.stretch(carries, 1, row - 1, 1), call.placements[piece].queue)
  return call:run_piece(generator, piece, opts, carry)
end

--- A scan along the first axis finds what each piece carries into the next, and then scans the pieces.
---@param definition lunacl.Definition
---@param rules table<string, lunacl.Rule>
---@param ... any
---@return any ...
local function run_scan(definition, rules, ...)
  refuse_whole_outputs(definition)
  local call = sharded_call.bind(definition, rules, true, ...)
  local is_across, nonempty = call.axes[1], call:nonempty_pieces()
  local has_total = scan.has_total(definition, call.opts)
  local needs_carries = is_across and #nonempty > 1 and shapes.size(call.shape) > 0
  local carries <close> = needs_carries and find_carries(call) or nil
  local results, totals, nonempty_before = {}, {}, 0
  for piece, placement in ipairs(call.placements) do
    local opts = call:options_for(piece)
    -- Across the pieces, the last one has the whole total. Within them, each has its own rows of it.
    opts.total = has_total and (not is_across or piece == nonempty[#nonempty]) or false
    if carries and nonempty_before > 0 and placement.length > 0 then
      results[piece] = scan_from_carry(call, piece, opts, carries, nonempty_before)
    else
      results[piece] = call:run_piece(call:derive(scan, "piece"), piece, opts)
    end
    if placement.length > 0 then nonempty_before = nonempty_before + 1 end
    if opts.total then totals[#totals + 1] = table.remove(results[piece]) end
  end
  local outputs = { call:outputs(results) }
  if has_total and is_across then
    outputs[#outputs + 1] = totals[1]
  elseif has_total then
    outputs[#outputs + 1] = core.sharded(totals)
  end
  return table.unpack(outputs)
end

--- Each list's values and starts stay on the queue of the piece that made them.
---@param definition lunacl.Definition
---@param rules table<string, lunacl.Rule>
---@param ... any
---@return table<string, {values: lunacl.Sharded, starts: lunacl.Sharded}>
local function run_list_builder(definition, rules, ...)
  local call, results, lists = sharded_call.bind(definition, rules, false, ...), {}, {}
  local generator = call:derive(list_builder, "piece")
  for piece in ipairs(call.placements) do
    results[piece] = call:run_piece(generator, piece, call.opts)[1]
  end
  for name in pairs(results[1]) do
    local values, starts, total = {}, {}, 0
    for piece, result in ipairs(results) do
      local list = result[name]
      -- A piece's last start marks its end, which is also the next piece's first start.
      local start_count = piece < #results and #list.starts - 1 or #list.starts
      values[piece] = list.values
      starts[piece] = core.cast(views.stretch(list.starts, 1, 0, start_count), "int64") + total
      total = total + #list.values
    end
    lists[name] =
      { values = core.sharded(values), starts = core.cast(core.sharded(starts), dtypes.for_indices(total + 1)) }
  end
  return lists
end

local RUN =
  { elementwise = run_elementwise, reduction = run_reduction, scan = run_scan, list_builder = run_list_builder }

--- This is the `__generator_call` of a sharded array.
---@param kind lunacl.GeneratorKind
---@param definition lunacl.Definition
---@param rules table<string, lunacl.Rule>
---@param ... any
---@return any ...
function generators.call(kind, definition, rules, ...)
  return RUN[kind](definition, rules, ...)
end

return generators

--- `cl.scan`: the running fold along an axis, returned or handed to the user's `store`.

local call = require "lunacl.generators.call"
local core = require "lunacl.core"
local definition = require "lunacl.generators.definition"
local dtypes = require "lunacl.base.dtypes"
local fragments = require "lunacl.generators.fragments"
local operations = require "lunacl.codegen.operations"
local options = require "lunacl.base.options"
local parameters = require "lunacl.generators.parameters"
local reduce_scan = require "lunacl.launch.reduce_scan"
local reduction = require "lunacl.generators.reduction"
local replay = require "lunacl.launch.replay"
local shapes = require "lunacl.base.shapes"

local variable = fragments.variable
local scan = {}

local FIELDS = { segment = "text", outputs = "text", store = "text", total = "boolean", commutative = "boolean" }
local CALL_OPTIONS = {
  axis = "integer",
  exclusive = "boolean",
  total = "boolean",
  dtype = "dtype",
  out = "any",
  shape = "any",
  queue = "queue",
}

local GLUE = [[
#define COMMUTES %d
#define SEGMENTS %d
#define HAS_CARRY %d
typedef %s Result;
INLINE Result carried_in(const Args *args, Inputs in) { return %s; }
INLINE Result neutral_value(const Args *args) { return %s; }
INLINE Result combine_values(const Args *args, Result a, Result b) { return %s; }
INLINE Result map_value(const Args *args, Inputs in, Index i, Index n) { return %s; }
INLINE bool is_head(const Args *args, Inputs in, Index i, Index n) { return %s; }
INLINE Outputs emit_values(const Args *args, Inputs in, Result item, Result prev_item,
                           bool is_exclusive, Index i, Index n) {
  %s
  return out;
}
#include "scan/items.cl"]]

local PLAIN_STORE = "const Result chosen = is_exclusive ? prev_item : item; const Outputs out = {%s};"

--- A bound on the size of the kernels' Item.
---@param defined lunacl.Definition
---@param dtype string
---@return integer
local function item_size(defined, dtype)
  local size = dtypes.facts(dtype).size
  return defined.fields.segment and 2 * size + 8 or size
end

---@param defined lunacl.Definition
---@param letters table<string, string>
---@param item string
---@return table
local function template_for(defined, letters, item)
  local fields = defined.fields
  return {
    local_bytes = item_size(defined, item),
    tile = reduce_scan.tile,
    parts = function(signature, settings)
      local code = fragments.new(defined, letters, signature)
      local neutral = code:expression("neutral", fields.neutral, item, {})
      local glue = GLUE:format(
        fields.commutative and not fields.segment and 1 or 0,
        fields.segment and 1 or 0,
        fields.has_carry and 1 or 0,
        operations.ctype(item),
        fields.has_carry and code:value_of "lunacl_carry" or neutral,
        neutral,
        code:expression("combine", fields.combine, item, { variable("a", item), variable("b", item) }),
        code:expression("map", definition.map(defined), item),
        fields.segment and code:expression("segment", fields.segment, "bool") or "false",
        fields.store and code:statements("store", fields.store, { variable("item", item), variable("prev_item", item) })
          or PLAIN_STORE:format(operations.convert("chosen", item, signature.arrays[1].dtype))
      )
      return code:parts("scan/" .. reduce_scan.file(settings), glue, { item })
    end,
  }
end

--- Gives a scan with no `store` its one output, which is flat when there is no axis.
---@param bound lunacl.Call
---@param item string
local function bind_plain_output(bound, item)
  local name, out = bound.definition.name, bound.given_out
  local shape = (bound.opts.axis or #bound.shape == 1) and bound.shape or { shapes.size(bound.shape) }
  if out ~= nil then
    out = options.check(name, "out", type(out) == "table" and #out == 1 and out[1] or out, "array")
    call.check_out(name, out, shapes.equal(out.shape, bound.shape) and bound.shape or shape, item)
  end
  local result = out or core.empty(bound.queue, shape, item)
  local written = result
  if result.ndim ~= #bound.shape then
    local strides = shapes.strides(bound.shape, result.strides[1])
    written = core.view(result, bound.shape, strides, result.offset, result.dtype)
  end
  bound.results, bound.outputs, bound.in_place = { result }, { written }, true
end

--- The total of empty rows is the neutral element, which only the device can work out.
---@param bound lunacl.Call
---@param item string
---@param ... any the call's arguments
---@return any
local function empty_total(bound, item, ...)
  local defined = bound.definition
  local changes = { key = defined.key .. "\0total", outputs = {}, templates = {}, forms = {} }
  local count = #bound.definition.inputs
  local arguments = table.move({ ... }, 1, count, 1, {})
  arguments[count + 1] = { axis = bound.opts.axis, dtype = item, shape = bound.shape, queue = bound.queue }
  return reduction.of_definition(options.merge(defined, changes))(table.unpack(arguments))
end

--- Whether a call returns the last item too.
---@param defined lunacl.Definition
---@param opts table the call's
---@return boolean?
function scan.has_total(defined, opts)
  return opts.total or opts.total == nil and defined.fields.total
end

---@param defined lunacl.Definition
---@param rules? table<string, lunacl.Rule> the options of a call, if not all of them
---@return fun(...): any, ...
function scan.of_definition(defined, rules)
  rules = rules or CALL_OPTIONS
  local item_type = {}
  item_type.dtype, item_type.letter = parameters.type("scan: type", defined.fields.type)

  local function prepare(bound)
    local opts, letters = bound.opts, bound.letters
    local item = dtypes.facts(opts.dtype or call.dtype(bound, item_type)).computed
    local job = reduce_scan.job(bound, shapes.axis_set(defined.name, opts.axis, #bound.shape), item_size(defined, item))
    job.item, job.is_scan, job.is_exclusive = item, true, opts.exclusive
    job.template = definition.template(defined, call.variant(bound) .. " " .. item, function()
      return template_for(defined, letters, item)
    end)
    -- An output that is given may also be an input, which a second reading would find overwritten.
    local may_overwrite = bound.given_out ~= nil and #bound.outputs > 0
    if dtypes.facts(item).kind == 1 and dtypes.facts(item).is_scalar and not may_overwrite then
      reduce_scan.try_single_pass(bound, job)
    end
    return job
  end

  local function run(...)
    local bound = call.bind(defined, rules, ...)
    local opts = bound.opts
    if defined.fields.store then
      call.bind_outputs(bound)
    else
      bind_plain_output(bound, opts.dtype or call.dtype(bound, item_type))
    end
    local job = call.prepare(bound, prepare)
    local has_total, total = scan.has_total(defined, opts), nil
    if has_total or not rawequal(bound.results[1], bound.outputs[1]) then bound.is_repeatable = false end
    if job.length > 0 then
      total = has_total and core.empty(bound.queue, job.kept, job.item) or nil
      reduce_scan.run(bound, job, total)
      if total and not (opts.axis or defined.fields.keeps_items) then total = total:item() end
    elseif has_total then
      total = empty_total(bound, job.item, ...)
    end
    local results = call.results(bound)
    if has_total then results[#results + 1] = total end
    return table.unpack(results)
  end
  return replay.around(defined, rules, "scan", run)
end

---@param given lunacl.ScanDefinition
---@param rules? table<string, lunacl.Rule>
---@return fun(...): any, ...
function scan.with_options(given, rules)
  local defined = definition.read_fold("scan", given, FIELDS)
  if (given.store == nil) ~= (#defined.outputs == 0) then options.fail "scan: 'outputs' and 'store' go together" end
  return scan.of_definition(defined, rules)
end

--- Makes a function that scans its arguments.
---@param given lunacl.ScanDefinition
---@return fun(...): any, ...
function scan.scan(given)
  return scan.with_options(given)
end

return scan

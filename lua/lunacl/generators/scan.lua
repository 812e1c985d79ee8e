--- `cl.scan` makes a generator that scans along an axis. It returns the running values, which are
--- called items, or hands them to the user's `store`.
---
--- A derived definition may set two more fields. `initial` names an input that the scan starts from,
--- in place of the neutral element. With `is_partial`, the total is always returned as an array.

local calls = require "lunacl.generators.call"
local core = require "lunacl.core"
local definitions = require "lunacl.generators.definition"
local dispatch = require "lunacl.generators.dispatch"
local dtypes = require "lunacl.base.dtypes"
local fragments = require "lunacl.generators.fragments"
local inputs = require "lunacl.generators.inputs"
local operations = require "lunacl.codegen.operations"
local options = require "lunacl.base.options"
local parameters = require "lunacl.generators.parameters"
local reduce_scan = require "lunacl.launch.reduce_scan"
local reduction = require "lunacl.generators.reduction"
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
typedef %s Widened;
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

local DEFAULT_STORE = "const Result chosen = is_exclusive ? prev_item : item; const Outputs out = {%s};"

--- An upper bound on the size of the kernels' `Item`, which with segments also holds a padded flag.
---@param definition lunacl.Definition
---@param dtype string
---@return integer
local function item_size(definition, dtype)
  local size = dtypes.facts(dtype).size
  return definition.fields.segment and 2 * size + 8 or size
end

---@param definition lunacl.Definition
---@param type_arguments table<string, string>
---@param item string
---@return table
local function template_for(definition, type_arguments, item)
  local fields = definition.fields
  return {
    local_bytes = reduce_scan.local_bytes(item_size(definition, item)),
    tile = reduce_scan.tile,
    parts = function(signature, settings)
      local code = fragments.new(definition, type_arguments, signature)
      local neutral = operations.neutral(code:expression("neutral", fields.neutral, item, {}), item)
      local facts = dtypes.facts(item)
      local glue = GLUE:format(
        fields.commutative and not fields.segment and 1 or 0,
        fields.segment and 1 or 0,
        fields.initial and 1 or 0,
        operations.ctype(item),
        facts.is_scalar and facts.size == 1 and "int" or "Result",
        fields.initial and code:value_of(fields.initial) or neutral,
        neutral,
        code:expression("combine", fields.combine, item, { variable("a", item), variable("b", item) }),
        code:expression("map", fields.map, item),
        fields.segment and code:expression("segment", fields.segment, "bool") or "false",
        fields.store and code:statements("store", fields.store, { variable("item", item), variable("prev_item", item) })
          or DEFAULT_STORE:format(operations.convert("chosen", item, signature.arrays[1].dtype))
      )
      return code:parts("scan/" .. reduce_scan.file(settings), glue, { item })
    end,
  }
end

--- Finds the one output of a scan that has no `store`. With no axis the result is flat, so the kernel
--- writes it through a view in the inputs' shape.
---@param call lunacl.Call
---@param item string
local function bind_default_output(call, item)
  local name, out = call.definition.name, call.given_out
  local shape = (call.opts.axis or #call.shape == 1) and call.shape or { shapes.size(call.shape) }
  if out ~= nil then
    if type(out) == "table" and #out == 1 then out = out[1] or out end
    options.check(name, "out", out, "array")
    calls.check_out(name, out, shapes.equal(out.shape, call.shape) and call.shape or shape, item)
  end
  local result = out or core.empty(call.queue, shape, item)
  local written = result
  if result.ndim ~= #call.shape then
    local strides = shapes.strides(call.shape, result.strides[1])
    written = core.view(result, call.shape, strides, result.offset, result.dtype)
  end
  call.results, call.outputs, call.in_place = { result }, { written }, true
end

--- The total of empty rows is the neutral element, which only the device can work out.
---@param call lunacl.Call
---@param item string
---@param ... any the call's arguments
---@return any
local function empty_total(call, item, ...)
  local count = #call.definition.inputs
  local arguments = table.move({ ... }, 1, count, 1, {})
  arguments[count + 1] = { axis = call.opts.axis, dtype = item, shape = call.shape, queue = call.queue }
  local reduce = reduction.of_definition(definitions.derive(call.definition, "total", { outputs = {} }))
  return reduce(table.unpack(arguments))
end

--- Whether a call also returns the total, which is the last item.
---@param definition lunacl.Definition
---@param opts table the call's options
---@return boolean?
function scan.has_total(definition, opts)
  return opts.total or opts.total == nil and definition.fields.total
end

---@param definition lunacl.Definition
---@param rules? table<string, lunacl.Rule> the options that a call takes; by default, all
---@return fun(...): any, ...
function scan.of_definition(definition, rules)
  rules = rules or CALL_OPTIONS
  local item_type = parameters.declared_type("scan: type", definition.fields.type)

  ---@param call lunacl.Call
  ---@return lunacl.Job
  local function prepare(call)
    local opts, type_arguments = call.opts, call.type_arguments
    local item = dtypes.facts(opts.dtype or inputs.dtype(call, item_type)).computed
    local job =
      reduce_scan.job(call, shapes.axis_set(definition.name, opts.axis, #call.shape), item_size(definition, item))
    job.item, job.is_scan, job.is_exclusive = item, true, opts.exclusive
    job.template = definitions.template(definition, calls.variant(call) .. " " .. item, function()
      return template_for(definition, type_arguments, item)
    end)
    local may_overwrite = call.given_out ~= nil and #call.outputs > 0
    if not may_overwrite then reduce_scan.try_single_pass(call, job, dtypes.facts(item)) end
    return job
  end

  local function run(...)
    local call = calls.bind(definition, rules, ...)
    local opts = call.opts
    if definition.fields.store then
      calls.bind_outputs(call)
    else
      bind_default_output(call, opts.dtype or inputs.dtype(call, item_type))
    end
    local job = calls.prepare(call, prepare)
    local has_total, total = scan.has_total(definition, opts), nil
    -- A replay returns just the arrays that the kernels write, so neither a total nor a flat result.
    if has_total or not rawequal(call.results[1], call.outputs[1]) then call.is_repeatable = false end
    if job.length > 0 then
      total = has_total and core.empty(call.queue, job.kept, job.item) or nil
      reduce_scan.run(call, job, total)
      if total and not (opts.axis or definition.fields.is_partial) then total = total:item() end
    elseif has_total then
      total = empty_total(call, job.item, ...)
    end
    local results = calls.results(call)
    if has_total then results[#results + 1] = total end
    return table.unpack(results)
  end
  return dispatch.generator("scan", definition, rules, run)
end

--- As `cl.scan`, for a built-in function that takes only some of the options.
---@param given lunacl.ScanDefinition
---@param rules? table<string, lunacl.Rule>
---@return fun(...): any, ...
function scan.with_options(given, rules)
  local definition = definitions.read_combining("scan", given, FIELDS)
  if (given.store == nil) ~= (#definition.outputs == 0) then options.fail "scan: 'outputs' and 'store' go together" end
  return scan.of_definition(definition, rules)
end

--- Makes a function that scans its arguments.
---@param given lunacl.ScanDefinition
---@return fun(...): any, ...
function scan.scan(given)
  return scan.with_options(given)
end

return scan

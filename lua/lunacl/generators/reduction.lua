--- `cl.reduction` makes a generator that maps each element, reduces along some axes, and finishes
--- each result. An item is a value that `map` or `combine` gives.
---
--- A derived definition may set the field `is_partial`. The results are then the items themselves,
--- with no `finish`, so that another reduction can go on from them.

local calls = require "lunacl.generators.call"
local core = require "lunacl.core"
local definitions = require "lunacl.generators.definition"
local dispatch = require "lunacl.generators.dispatch"
local dtypes = require "lunacl.base.dtypes"
local fragments = require "lunacl.generators.fragments"
local inputs = require "lunacl.generators.inputs"
local operations = require "lunacl.codegen.operations"
local parameters = require "lunacl.generators.parameters"
local reduce_scan = require "lunacl.launch.reduce_scan"
local shapes = require "lunacl.base.shapes"

local variable = fragments.variable
local reduction = {}

local FIELDS = { result = "text", finish = "text", ordered = "boolean" }
local CALL_OPTIONS =
  { axis = "any", keepdims = "boolean", dtype = "dtype", out = "arrays", shape = "any", queue = "queue" }

local GLUE = [[
#define COMMUTES %d
typedef %s Item;
typedef %s Result;
INLINE Item neutral(const Args *args) { return %s; }
INLINE Item combine(const Args *args, Item a, Item b) { return %s; }
INLINE Item map(const Args *args, Inputs in, Index i, Index n) { return %s; }
INLINE Result finish(const Args *args, Item a, Index n) { return %s; }
#include "reduce/finish.cl"]]

---@param definition lunacl.Definition
---@param type_arguments table<string, string>
---@param item string
---@param result string
---@return table
local function template_for(definition, type_arguments, item, result)
  local fields = definition.fields
  return {
    local_bytes = reduce_scan.local_bytes(dtypes.facts(item).size),
    parts = function(signature, settings)
      local code = fragments.new(definition, type_arguments, signature)
      local a, computed = variable("a", item), dtypes.facts(result).computed
      local finish = not fields.is_partial and fields.finish or "a"
      local glue = GLUE:format(
        fields.ordered and 0 or 1,
        operations.ctype(item),
        operations.ctype(result),
        operations.neutral(code:expression("neutral", fields.neutral, item, {}), item),
        code:expression("combine", fields.combine, item, { a, variable("b", item) }),
        code:expression("map", fields.map, item),
        operations.convert(code:expression("finish", finish, computed, { a, code.n }), computed, result)
      )
      return code:parts("reduce/" .. reduce_scan.file(settings), glue, { item, result })
    end,
  }
end

--- Whether a call with these options returns a Lua value, not an array. They must be valid options.
---@param given any
---@return boolean
local function returns_lua_value(given)
  if type(given) ~= "table" then return given == nil end
  return not (given.keepdims or given.axis or given[1] or given.out)
end

---@param definition lunacl.Definition
---@return fun(...): any
function reduction.of_definition(definition)
  local fields = definition.fields
  local item_type = parameters.declared_type("reduction: type", fields.type)
  local result_type = fields.result and parameters.declared_type("reduction: result", fields.result)

  ---@param call lunacl.Call
  ---@return lunacl.Job
  local function prepare(call)
    local opts, type_arguments = call.opts, call.type_arguments
    -- The option `dtype` sets the type of the results. The items share it unless `result` is declared.
    local item, result
    if result_type then
      item = inputs.dtype(call, item_type)
      result = opts.dtype or inputs.dtype(call, result_type)
    else
      item = opts.dtype or inputs.dtype(call, item_type)
      result = item
    end
    item = dtypes.facts(item).computed
    if fields.is_partial then result = item end
    local reduced_axes = shapes.axis_set(definition.name, opts.axis, #call.shape)
    local job = reduce_scan.job(call, reduced_axes, dtypes.facts(item).size)
    job.result, job.shape = result, shapes.reduced(call.shape, reduced_axes, opts.keepdims)
    job.template = definitions.template(definition, ("%s %s %s"):format(calls.variant(call), item, result), function()
      return template_for(definition, type_arguments, item, result)
    end)
    return job
  end

  local function run(...)
    local call = calls.bind(definition, CALL_OPTIONS, ...)
    local job, out = calls.prepare(call, prepare), call.given_out
    if out then calls.check_out(definition.name, out, job.shape, job.result) end
    local results = core.empty(call.queue, job.shape, job.result)
    reduce_scan.run(call, job, results)
    if not out then return results end
    local _ <close> = results
    return out:set(results)
  end
  local reduce, count = dispatch.generator("reduction", definition, CALL_OPTIONS, run), #definition.inputs
  return function(...)
    local results = reduce(...)
    if core.kind(results) ~= "array" or not returns_lua_value((select(count + 1, ...))) then return results end
    local _ <close> = results
    return results:item()
  end
end

--- Makes a function that reduces its arguments, and takes the options of `sum`.
---@param given lunacl.ReductionDefinition
---@return fun(...): any
function reduction.reduction(given)
  return reduction.of_definition(definitions.read_combining("reduction", given, FIELDS))
end

return reduction

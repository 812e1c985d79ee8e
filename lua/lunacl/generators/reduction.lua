--- `cl.reduction`: maps each element, folds along some axes, and finishes each result.

local call = require "lunacl.generators.call"
local core = require "lunacl.core"
local definition = require "lunacl.generators.definition"
local dispatch = require "lunacl.generators.dispatch"
local dtypes = require "lunacl.base.dtypes"
local fragments = require "lunacl.generators.fragments"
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

---@param defined lunacl.Definition
---@param letters table<string, string>
---@param item string
---@param result string
---@return table
local function template_for(defined, letters, item, result)
  local fields = defined.fields
  return {
    local_bytes = dtypes.facts(item).size,
    parts = function(signature, settings)
      local code = fragments.new(defined, letters, signature)
      local a, computed = variable("a", item), dtypes.facts(result).computed
      local glue = GLUE:format(
        fields.ordered and 0 or 1,
        operations.ctype(item),
        operations.ctype(result),
        code:expression("neutral", fields.neutral, item, {}),
        code:expression("combine", fields.combine, item, { a, variable("b", item) }),
        code:expression("map", definition.map(defined), item),
        operations.convert(
          code:expression("finish", not fields.keeps_items and fields.finish or "a", computed, { a, code.position[2] }),
          computed,
          result
        )
      )
      return code:parts("reduce/" .. reduce_scan.file(settings), glue, { item, result })
    end,
  }
end

--- Whether a call with these options, which are valid, returns a Lua value.
---@param given any
---@return boolean
local function gives_value(given)
  if type(given) ~= "table" then return given == nil end
  return not (given.keepdims or given.axis or given[1] or given.out)
end

---@param defined lunacl.Definition
---@param rules? table<string, lunacl.Rule> the options of a call, if not all of them
---@return fun(...): any
function reduction.of_definition(defined, rules)
  rules = rules or CALL_OPTIONS
  local given = defined.fields
  local item_type, result_type = {}, {}
  item_type.dtype, item_type.letter = parameters.type("reduction: type", given.type)
  if given.result then
    result_type.dtype, result_type.letter = parameters.type("reduction: result", given.result)
  end

  local function prepare(bound)
    local opts, letters = bound.opts, bound.letters
    local item = not defined.fields.result and opts.dtype or call.dtype(bound, item_type)
    local result = opts.dtype or defined.fields.result and call.dtype(bound, result_type) or item
    item = dtypes.facts(item).computed
    if given.keeps_items then result = item end
    local folded = shapes.axis_set(defined.name, opts.axis, #bound.shape)
    local job = reduce_scan.job(bound, folded, dtypes.facts(item).size)
    job.result, job.shape = result, shapes.reduced(bound.shape, folded, opts.keepdims)
    job.template = definition.template(defined, ("%s %s %s"):format(call.variant(bound), item, result), function()
      return template_for(defined, letters, item, result)
    end)
    return job
  end

  local function run(...)
    local bound = call.bind(defined, rules, ...)
    local job, out = call.prepare(bound, prepare), bound.given_out
    if out then call.check_out(defined.name, out, job.shape, job.result) end
    local results = core.empty(bound.queue, job.shape, job.result)
    reduce_scan.run(bound, job, results)
    if not out then return results end
    local _ <close> = results
    return out:set(results)
  end
  local reduce, count = dispatch.generator("reduction", defined, rules, run), #defined.inputs
  return function(...)
    local results = reduce(...)
    if core.kind(results) ~= "array" or not gives_value((select(count + 1, ...))) then return results end
    local _ <close> = results
    return results:item()
  end
end

---@param given lunacl.ReductionDefinition
---@param rules? table<string, lunacl.Rule>
---@return fun(...): any
function reduction.with_options(given, rules)
  return reduction.of_definition(definition.read_fold("reduction", given, FIELDS), rules)
end

--- Makes a function that reduces its arguments, and takes the options of `sum`.
---@param given lunacl.ReductionDefinition
---@return fun(...): any
function reduction.reduction(given)
  return reduction.with_options(given)
end

return reduction

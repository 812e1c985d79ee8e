--- `cl.list_builder` makes a generator in which each element appends any number of values to lists.
--- The body runs twice: first to count the values, and then to write them.

local calls = require "lunacl.generators.call"
local core = require "lunacl.core"
local definitions = require "lunacl.generators.definition"
local dispatch = require "lunacl.generators.dispatch"
local dtypes = require "lunacl.base.dtypes"
local elementwise = require "lunacl.generators.elementwise"
local inputs = require "lunacl.generators.inputs"
local options = require "lunacl.base.options"
local parameters = require "lunacl.generators.parameters"
local scan = require("lunacl.generators.scan").scan
local shapes = require "lunacl.base.shapes"

local list_builder = {}

local CALL_OPTIONS = { shape = "any", origin = "origin", queue = "queue" }

--- What a pass declares for each list. `${name}` is the list's name, `${type}` the type of its values,
--- and `${cast}` converts a value to that type. `${parameter}` and `${value}` name a macro's argument.
---@alias lunacl.ListPass {inputs: string?, outputs: string, preamble: string}

---@type lunacl.ListPass
local COUNTING = {
  outputs = "long ${name}_count_",
  preamble = "#define append_${name}(${parameter}) ((void)(${value}), (void)${name}_count_++)",
}

--- An element writes only within the range that it counted, even if it appends more the second time.
---@type lunacl.ListPass
local WRITING = {
  inputs = "long ${name}_next_, long ${name}_end_",
  outputs = "${type} *${name}_values_",
  preamble = "#define append_${name}(${parameter}) (${name}_next_ < ${name}_end_"
    .. " ? (void)(${name}_values_[${name}_next_++] = ${cast}(${value})) : (void)0)",
}

--- Whether a list is given a value in braces, whose commas only a variadic macro can take. OpenCL C has no
--- such macros, and some compilers refuse them, so other lists do without.
---@param definition lunacl.Definition
---@param name string
---@return boolean
local function appends_braces(definition, name)
  local code = (definition.fields.preamble or "") .. "\n" .. definition.fields.body
  for arguments in code:gmatch("append_" .. name .. "%s*(%b())") do
    if arguments:find "{" then return true end
  end
  return false
end

--- Makes the elementwise generator that runs one pass.
---@param definition lunacl.Definition
---@param pass lunacl.ListPass
---@param list_dtypes string[] the dtype of each list; empty for counting, which needs none
---@return function
local function generator_for(definition, pass, list_dtypes)
  local texts = { inputs = {}, outputs = {}, preamble = { definition.fields.preamble } }
  for index, list in ipairs(definition.outputs) do
    local is_variadic = appends_braces(definition, list.name)
    local substitutions = {
      name = list.name,
      type = list.type_parameter or dtypes.facts(list.dtype).computed,
      cast = list_dtypes[index] == "bool" and "(bool)" or "",
      parameter = is_variadic and "..." or "lunacl_value",
      value = is_variadic and "__VA_ARGS__" or "lunacl_value",
    }
    for field, template in pairs(pass) do
      table.insert(texts[field], (template:gsub("%${(%a+)}", substitutions)))
    end
  end
  local names = {}
  for _, parameter in ipairs(definition.inputs) do
    names[parameter.name] = true
  end
  return elementwise.of_definition(definitions.derive(definition, "pass " .. table.concat(list_dtypes, " "), {
    fields = { preamble = table.concat(texts.preamble, "\n") },
    extra_inputs = parameters.parse("list_builder: inputs", table.concat(texts.inputs, ", "), names),
    outputs = parameters.parse("list_builder: outputs", table.concat(texts.outputs, ", "), names),
  }))
end

local running_total = scan {
  name = "list starts",
  inputs = "long count",
  type = "long",
  combine = "a + b",
  neutral = "0",
  commutative = true,
  total = true,
}

--- Scans one list's counts, to find the range that each element writes. Offsets count from 0.
---@param call lunacl.Call
---@param counts lunacl.Array
---@return {offsets: lunacl.Array, firsts: lunacl.Array, ends: lunacl.Array, total: integer}
local function find_ranges(call, counts)
  local size, offset_bytes = shapes.size(call.shape), dtypes.facts("int64").size
  local offsets, strides = core.empty(call.queue, size + 1, "int64"), shapes.strides(call.shape, offset_bytes)
  -- Each range ends where the next one starts, so the two are views of one array.
  local firsts = core.view(offsets, call.shape, strides, 0, "int64")
  local ends = core.view(offsets, call.shape, strides, size > 0 and offset_bytes or 0, "int64")
  offsets[1] = 0
  local _, total = running_total(counts, { out = ends })
  return { offsets = offsets, firsts = firsts, ends = ends, total = total }
end

---@param definition lunacl.Definition
---@return function
function list_builder.of_definition(definition)
  local input_count = #definition.inputs
  local counter, writers = generator_for(definition, COUNTING, {}), {}

  local function run(...)
    local call = calls.bind(definition, CALL_OPTIONS, ...)
    local arguments = table.move({ ... }, 1, input_count, 1, {})
    table.insert(arguments, { shape = call.shape, queue = call.queue })
    local counts_by_list = { counter(table.unpack(arguments)) }
    table.remove(arguments)

    local lists, out, list_dtypes = {}, {}, {}
    for index, list in ipairs(definition.outputs) do
      local ranges = find_ranges(call, counts_by_list[index])
      table.insert(arguments, ranges.firsts)
      table.insert(arguments, ranges.ends)
      list_dtypes[index] = inputs.dtype(call, list)
      out[index] = core.empty(call.queue, ranges.total, list_dtypes[index])
      local starts = core.cast(ranges.offsets + (call.opts.origin or 1), dtypes.for_indices(ranges.total + 1))
      lists[list.name] = { values = out[index], starts = starts }
    end

    table.insert(arguments, { shape = call.shape, queue = call.queue, out = out })
    local key = table.concat(list_dtypes, " ")
    writers[key] = writers[key] or generator_for(definition, WRITING, list_dtypes)
    writers[key](table.unpack(arguments))
    return lists
  end
  return dispatch.generator("list_builder", definition, CALL_OPTIONS, run)
end

--- Makes a function that gives, for each output, `{values =, starts =}`: element k's values are
--- those from `starts[k]` to `starts[k + 1] - 1`.
---@param given lunacl.ElementwiseDefinition
---@return fun(...): table<string, {values: lunacl.Array, starts: lunacl.Array}>
function list_builder.list_builder(given)
  local definition = elementwise.define("list_builder", given)
  for _, list in ipairs(definition.outputs) do
    if list.is_whole then
      options.fail("list_builder: the output '%s' is one value of its list, so it has no *", list.name)
    end
  end
  return list_builder.of_definition(definition)
end

return list_builder

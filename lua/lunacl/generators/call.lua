--- Binds one call of a generator: finds its specialization, queue and shape, and arrays for its results.

local core = require "lunacl.core"
local definitions = require "lunacl.generators.definition"
local device = require "lunacl.runtime.device"
local dtypes = require "lunacl.base.dtypes"
local inputs = require "lunacl.generators.inputs"
local options = require "lunacl.base.options"
local shapes = require "lunacl.base.shapes"

local fail = options.fail
local calls = {}

local NONE = {}
local MOST_SPECIALIZATIONS = 64 -- for each generator

--- What is shared by calls that differ only in their values. It is cached, because working it out
--- takes longer than a launch. It is the metatable of each such call, so calls inherit its fields.
---@class lunacl.Specialization
---@field definition lunacl.Definition
---@field opts table the options, without `out` and `queue`
---@field type_arguments table<string, string> the dtype of each type parameter
---@field argument_dtypes string[] the dtype that each argument is converted to
---@field dtypes string[] the same, without the whole arrays
---@field takes_number boolean[] for each argument, whether the kernel can take a Lua number directly
---@field needs_conversion? boolean false if the kernel can take all the arguments as they are
---@field first_array? integer the index of the first argument that is an array
---@field shape integer[] the shape that the inputs broadcast to
---@field is_repeatable? boolean whether the core may replay the launches; see launch/replay.lua
---@field is_repeated? boolean whether it has had a second call
---@field prepared? {value: any, tuning: any} see `calls.prepare`

--- One call. It is also the request that `core.plan` reads.
---@class lunacl.Call: lunacl.Specialization
---@field specialization lunacl.Specialization
---@field queue lunacl.Queue
---@field inputs any[] arrays and numbers
---@field outputs lunacl.Array[]
---@field whole_inputs lunacl.Array[]
---@field whole_outputs lunacl.Array[]
---@field given_out any the option `out`, as it was given
---@field out lunacl.Array[] the same as a list, with an array for each declared output, or none
---@field results lunacl.Array[] the array that the kernel writes for each declared output
---@field in_place? boolean
---@field order? integer[]
---@field row_length? integer

--- The shape that the option `shape` or `out` asks for, if any.
---@param call lunacl.Call
---@return integer[]?
local function requested_shape(call)
  if call.opts.shape ~= nil then return core.check_shape(call.opts.shape) end
  for index, parameter in ipairs(call.definition.outputs) do
    if call.out[index] and not parameter.is_whole then return call.out[index].shape end
  end
end

---@param call lunacl.Call
---@return integer[]
local function find_shape(call)
  local name, shape = call.definition.name, nil
  for _, input in ipairs(call.inputs) do
    shape = shapes.broadcast(name, shape or {}, type(input) == "number" and {} or input.shape)
  end
  local requested = requested_shape(call)
  if requested then
    if shape and not shapes.equal(shapes.broadcast(name, shape, requested), requested) then
      fail("%s: inputs of shape %s do not fit shape %s", name, shapes.describe(shape), shapes.describe(requested))
    end
    return requested
  end
  -- With only scalars and whole arrays, running a single element is unlikely to be what was meant.
  local has_whole = #call.whole_inputs > 0
  for _, parameter in ipairs(call.definition.outputs) do
    has_whole = has_whole or parameter.is_whole
  end
  if not shape or #shape == 0 and has_whole then
    fail("%s: no input gives the number of elements; pass { shape = ... }", name)
  end
  return shape --[[@as integer[] ]]
end

--- Checks the option `out`, and returns it as a list.
---@param definition lunacl.Definition
---@param given any
---@return lunacl.Array[]
local function out_arrays(definition, given)
  if given == nil or #definition.outputs == 0 then return NONE end
  local out = type(given) == "table" and core.check_list(given) or { given }
  if #out ~= #definition.outputs then
    fail(
      "%s: out must have %d array%s (%s), got %d",
      definition.name,
      #definition.outputs,
      #definition.outputs == 1 and "" or "s",
      definition.fields.outputs,
      #out
    )
  end
  for _, array in ipairs(out) do
    options.check(definition.name, "out", array, "array")
  end
  return out
end

--- Starts a specialization by reading the options. `complete_specialization` does the rest.
---@param definition lunacl.Definition
---@param rules table<string, lunacl.Rule>
---@param arguments table
---@return lunacl.Specialization
local function new_specialization(definition, rules, arguments)
  local opts = definitions.read_call(definition, rules, arguments)
  opts.out, opts.queue = nil, nil
  -- A list of axes is copied, because the caller may change it later.
  if type(opts.axis) == "table" then opts.axis = options.merge(core.plain(opts.axis)) end
  local specialization = {
    definition = definition,
    opts = opts,
    type_arguments = {},
    argument_dtypes = {},
    dtypes = {},
    takes_number = {},
    outputs = NONE,
    whole_inputs = NONE,
    whole_outputs = NONE,
  }
  specialization.specialization, specialization.__index = specialization, specialization
  for index = #definition.inputs, 1, -1 do
    if core.kind(arguments[index]) == "array" then specialization.first_array = index end
  end
  return specialization
end

--- Works out the types and the shape of a new specialization from its first call.
---@param call lunacl.Call
---@param arguments table
local function complete_specialization(call, arguments)
  local specialization, is_ready = call.specialization, true
  inputs.deduce_types(call, arguments)
  for index, parameter in ipairs(call.definition.inputs) do
    local value = arguments[index]
    local facts = dtypes.facts(inputs.check(call, index, arguments))
    specialization.argument_dtypes[index] = facts.name
    specialization.takes_number[index] = facts.is_scalar and not facts.is_complex
    if not parameter.is_whole then table.insert(specialization.dtypes, facts.name) end
    is_ready = is_ready and inputs.is_ready(parameter, value, facts.name)
  end
  inputs.convert(call, arguments)
  specialization.shape = find_shape(call)
  specialization.needs_conversion = not is_ready
end

--- Caches a specialization. A full cache is emptied first.
---@param specialization lunacl.Specialization
---@param key string
local function remember(specialization, key)
  local definition = specialization.definition
  if definition.specialization_count == MOST_SPECIALIZATIONS then
    definition.specializations, definition.specialization_count = {}, 0
  end
  definition.specialization_count = definition.specialization_count + 1
  definition.specializations[key] = specialization
end

--- Binds the inputs of a call. The last argument may be options.
---@param definition lunacl.Definition
---@param rules table<string, lunacl.Rule>
---@param ... any
---@return lunacl.Call
function calls.bind(definition, rules, ...)
  if definition.generation ~= dtypes.generation then
    definition.specializations, definition.specialization_count, definition.templates = {}, 0, {}
    definition.generation = dtypes.generation
  end
  local count, arguments = #definition.inputs, { ... }
  local key, given = core.call_key(count, ...), arguments[count + 1]
  local known = definition.specializations[key]
  local specialization = known or new_specialization(definition, rules, table.pack(...))
  local given_out, given_queue
  if type(given) == "table" then
    given_out, given_queue = given.out, given.queue
  end
  local out = out_arrays(definition, given_out)
  local queue = given_queue
    or specialization.first_array and arguments[specialization.first_array].queue
    or out[1] and out[1].queue
    or device.current()
  arguments[count + 1] = nil
  local call = setmetatable({ queue = queue, given_out = given_out, out = out, inputs = arguments }, specialization)
  if known then
    known.is_repeated = true
    if known.needs_conversion then inputs.convert(call, arguments) end
    return call
  end
  complete_specialization(call, arguments)
  if key then
    remember(specialization, key)
    -- A replay takes the arguments as they are, runs on the first array's queue, and makes new results.
    specialization.is_repeatable = not (specialization.needs_conversion or given_out or given_queue)
      and specialization.first_array ~= nil
  end
  return call
end

--- Returns what `make` works out for the call's specialization, and keeps it until the tuning
--- differs. The value must hold no OpenCL object, since it outlives contexts.
---@generic T
---@param call lunacl.Call
---@param make fun(call: lunacl.Call): T
---@return T
function calls.prepare(call, make)
  local specialization, cache = call.specialization, core.device_cache(call.queue)
  if not specialization.prepared or specialization.prepared.tuning ~= cache.tuning then
    specialization.prepared = { value = make(call), tuning = cache.tuning }
  end
  return specialization.prepared.value
end

--- Raises unless a result can be put into `out`.
---@param name string
---@param out lunacl.Array
---@param shape integer[]
---@param dtype string
function calls.check_out(name, out, shape, dtype)
  if not shapes.equal(out.shape, shape) then
    fail("%s: out has shape %s, but the result has shape %s", name, shapes.describe(out.shape), shapes.describe(shape))
  end
  local from, to = dtypes.facts(dtype), dtypes.facts(out.dtype)
  if not dtypes.can_cast(from, to) then
    fail("%s: out is an array of %s, but the result is %s", name, to.name, from.name)
  end
end

--- Finds an array for each output. One that is given in `out` is also an input, so that the code can
--- update its elements.
---@param call lunacl.Call
function calls.bind_outputs(call)
  local name = call.definition.name
  call.results, call.outputs, call.whole_outputs = {}, {}, {}
  for index, parameter in ipairs(call.definition.outputs) do
    local dtype, array = inputs.dtype(call, parameter), call.out[index]
    if not array and parameter.is_whole then
      fail("%s: the whole array '%s' must be given in out", name, parameter.name)
    end
    if parameter.is_whole and parameter.type_parameter then dtype = dtypes.facts(dtype).computed end
    if array then
      calls.check_out(name, array, parameter.is_whole and array.shape or call.shape, dtype)
      -- If the kernel cannot write the array itself, it writes a copy; see `calls.results`.
      if array.dtype ~= dtype or parameter.is_whole and not array.contiguous then
        array = core.cast(array, dtype):copy()
      end
      if not parameter.is_whole then table.insert(call.inputs, array) end
    end
    call.results[index] = array or core.empty(call.queue, call.shape, dtype)
    table.insert(parameter.is_whole and call.whole_outputs or call.outputs, call.results[index])
  end
  call.in_place = true
end

--- Writes any copies back to the arrays that were given in `out`, and returns the outputs.
---@param call lunacl.Call
---@return lunacl.Array[]
function calls.results(call)
  for index, given in ipairs(call.out) do
    if not rawequal(given, call.results[index]) then given:set(call.results[index]) end
    call.results[index] = given
  end
  return call.results
end

--- Names what the source depends on, other than the definition and the kernel's signature.
---@param call lunacl.Call
---@return string
function calls.variant(call)
  local variant = #call.out > 0 and "out" or ""
  for _, name in ipairs(options.sorted_keys(call.type_arguments)) do
    variant = variant .. " " .. call.type_arguments[name]
  end
  return variant
end

return calls

--- Binds a generator's arguments to its parameters: types, shape, queue, and arrays for the results.

local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local dtypes = require "lunacl.base.dtypes"
local inputs = require "lunacl.generators.inputs"
local options = require "lunacl.base.options"
local shapes = require "lunacl.base.shapes"

local read_call, fail = require("lunacl.generators.definition").read_call, options.fail
local call = { dtype = inputs.dtype }

local NONE = {}
local MOST_FORMS = 64 -- for each generator

--- What calls that differ only in their values share. Working it out takes longer than a launch.
--- It is the metatable of each such call.
---@class lunacl.Form
---@field definition lunacl.Definition
---@field opts table less `out` and `queue`
---@field letters table<string, string>
---@field argument_dtypes string[] that each argument becomes
---@field dtypes string[] the same, less the whole arrays
---@field is_plain? boolean whether the arguments are the inputs as they stand
---@field key? string
---@field is_repeatable? boolean see generators/replay.lua
---@field is_real boolean[] whether a Lua number can go to the kernel as it is
---@field first_array? integer
---@field shape integer[]
---@field prepared? table see `call.prepare`

--- The lists are those of `core.plan`.
---@class lunacl.Call: lunacl.Form
---@field form lunacl.Form
---@field given_out any the option as it was given
---@field queue lunacl.Queue
---@field inputs any[] arrays and numbers
---@field outputs lunacl.Array[]
---@field whole_inputs lunacl.Array[]
---@field whole_outputs lunacl.Array[]
---@field out lunacl.Array[] as given
---@field results lunacl.Array[] in the order of the definition's outputs
---@field in_place? boolean
---@field order? integer[]
---@field row_length? integer

---@param self lunacl.Call
local function find_shape(self)
  local name, shape = self.definition.name, nil
  for _, input in ipairs(self.inputs) do
    local own = type(input) == "number" and {} or input.shape
    shape = shape and shapes.broadcast(name, shape, own) or own
  end
  local fixed = self.opts.shape ~= nil and core.check_shape(self.opts.shape)
  for place, parameter in ipairs(self.definition.outputs) do
    fixed = fixed or not parameter.is_whole and self.out[place] and self.out[place].shape
  end
  if fixed and shape and not shapes.equal(shapes.broadcast(name, shape, fixed), fixed) then
    fail("%s: inputs of shape %s do not fit shape %s", name, shapes.describe(shape), shapes.describe(fixed))
  end
  local has_whole = #self.whole_inputs > 0
  for _, parameter in ipairs(self.definition.outputs) do
    has_whole = has_whole or parameter.is_whole
  end
  if not fixed and (not shape or #shape == 0 and has_whole) then
    fail("%s: no input gives the number of elements; pass { shape = ... }", name)
  end
  self.form.shape = fixed or shape --[[@as integer[] ]]
end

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

--- A form with the options alone.
---@param definition lunacl.Definition
---@param rules table<string, lunacl.Rule>
---@param arguments table
---@return lunacl.Form
local function new_form(definition, rules, arguments)
  local opts = read_call(definition, rules, arguments)
  opts.out, opts.queue = nil, nil
  if type(opts.axis) == "table" then opts.axis = options.merge(core.plain(opts.axis)) end
  local form = {
    definition = definition,
    opts = opts,
    letters = {},
    argument_dtypes = {},
    dtypes = {},
    is_real = {},
    outputs = NONE,
    whole_inputs = NONE,
    whole_outputs = NONE,
  }
  form.form, form.__index = form, form
  for place = #definition.inputs, 1, -1 do
    if inputs.is_array(arguments[place]) then form.first_array = place end
  end
  return form
end

--- Works out the rest of a new form from its first call.
---@param self lunacl.Call
---@param arguments table
local function complete_form(self, arguments)
  local form, is_plain = self.form, true
  inputs.bind_letters(self, arguments)
  for place, parameter in ipairs(self.definition.inputs) do
    local value = arguments[place]
    local facts = dtypes.facts(inputs.check_argument(self, place, arguments))
    form.argument_dtypes[place], form.is_real[place] = facts.name, facts.is_scalar and not facts.is_complex
    if not parameter.is_whole then table.insert(form.dtypes, facts.name) end
    is_plain = is_plain
      and not parameter.is_whole
      and (inputs.is_array(value) and value.dtype == facts.name or inputs.always_fits(value, facts.name))
  end
  inputs.convert_arguments(self, arguments)
  find_shape(self)
  form.is_plain = is_plain
end

--- Binds the inputs; the last argument may be options.
---@param definition lunacl.Definition
---@param rules table<string, lunacl.Rule>
---@param ... any
---@return lunacl.Call
function call.bind(definition, rules, ...)
  local count, arguments = #definition.inputs, { ... }
  local key, given = core.call_key(count, ...), arguments[count + 1]
  local known = definition.forms[key]
  local form = known or new_form(definition, rules, table.pack(...))
  local given_out, given_queue
  if type(given) == "table" then
    given_out, given_queue = given.out, given.queue
  end
  local out = out_arrays(definition, given_out)
  local queue = given_queue
    or form.first_array and arguments[form.first_array].queue
    or out[1] and out[1].queue
    or device.current()
  arguments[count + 1] = nil
  local self = setmetatable({ queue = queue, given_out = given_out, out = out, inputs = arguments }, form)
  if known then
    if not known.is_plain then inputs.convert_arguments(self, arguments) end
    return self
  end
  complete_form(self, arguments)
  if key then
    definition.form_count = definition.form_count % MOST_FORMS + 1
    if definition.form_count == 1 then definition.forms = {} end
    definition.forms[key], form.key = form, key
    form.is_repeatable = form.is_plain and form.first_array and not given_out and not given_queue
  end
  return self
end

--- What `make` works out for this form of call on this device. It must hold no OpenCL object.
---@generic T
---@param self lunacl.Call
---@param make fun(bound: lunacl.Call): T
---@return T
function call.prepare(self, make)
  local form, cache = self.form, core.device_cache(self.queue)
  if not form.prepared or form.prepared.tuning ~= cache.tuning then
    form.prepared = { value = make(self), tuning = cache.tuning }
  end
  return form.prepared.value
end

--- Raises unless a result can be put into `out`.
---@param name string
---@param out lunacl.Array
---@param shape integer[]
---@param dtype string
function call.check_out(name, out, shape, dtype)
  if not shapes.equal(out.shape, shape) then
    fail("%s: out has shape %s, but the result has shape %s", name, shapes.describe(out.shape), shapes.describe(shape))
  end
  local from, to = dtypes.facts(dtype), dtypes.facts(out.dtype)
  if from ~= to and (not (from.is_scalar and to.is_scalar) or from.kind > to.kind) then
    fail("%s: out is an array of %s, but the result is %s", name, to.name, from.name)
  end
end

--- Makes or adopts an array for each output. Given ones are inputs too, so code can update them.
---@param self lunacl.Call
function call.bind_outputs(self)
  local name = self.definition.name
  self.results, self.outputs, self.whole_outputs = {}, {}, {}
  for place, parameter in ipairs(self.definition.outputs) do
    local dtype, array = call.dtype(self, parameter), self.out[place]
    if not array and parameter.is_whole then
      fail("%s: the whole array '%s' must be given in out", name, parameter.name)
    end
    if parameter.is_whole and parameter.letter then dtype = dtypes.facts(dtype).computed end
    if array then
      call.check_out(name, array, parameter.is_whole and array.shape or self.shape, dtype)
      if array.dtype ~= dtype or parameter.is_whole and not array.contiguous then
        array = core.cast(array, dtype):copy()
      end
      if not parameter.is_whole then table.insert(self.inputs, array) end
    end
    self.results[place] = array or core.empty(self.queue, self.shape, dtype)
    table.insert(parameter.is_whole and self.whole_outputs or self.outputs, self.results[place])
  end
  self.in_place = true
end

--- The outputs, once those that stood in for a given array are written back to it.
---@param self lunacl.Call
---@return lunacl.Array[]
function call.results(self)
  for place, given in ipairs(self.out) do
    if not rawequal(given, self.results[place]) then given:set(self.results[place]) end
    self.results[place] = given
  end
  return self.results
end

--- What the source depends on, beyond the definition and the signature.
---@param self lunacl.Call
---@return string
function call.variant(self)
  local variant = #self.out > 0 and "out" or ""
  for _, letter in ipairs(options.sorted_keys(self.letters)) do
    variant = variant .. " " .. self.letters[letter]
  end
  return variant
end

return call

--- Binds a generator's arguments to its parameters: types, shape, queue, and arrays for the results.

local core = require "lunacl.core"
local device = require "lunacl.device"
local dtypes = require "lunacl.dtypes"
local options = require "lunacl.options"
local shapes = require "lunacl.shapes"

local fail = options.fail
local call = {}

--- The lists are those of `core.plan`.
---@class lunacl.Call
---@field definition lunacl.Definition
---@field opts table
---@field queue lunacl.Queue
---@field shape integer[]
---@field letters table<string, string>
---@field inputs lunacl.Array[]
---@field outputs lunacl.Array[]
---@field tables lunacl.Array[]
---@field targets lunacl.Array[]
---@field out lunacl.Array[] as given
---@field results lunacl.Array[] in the order of the definition's outputs
---@field in_place? boolean
---@field order? integer[]
---@field row_length? integer

---@param value any
---@return boolean
local function is_array(value)
  return core.kind(value) == "array"
end

---@param definition lunacl.Definition
---@param arguments table
local function check_count(definition, arguments)
  local wanted, last = #definition.inputs, arguments[arguments.n]
  local has_options = arguments.n == wanted + 1 and (last == nil or type(last) == "table" or type(last) == "number")
  if arguments.n ~= wanted and not has_options then
    fail(
      "%s takes %d argument%s (%s), got %d",
      definition.name,
      wanted,
      wanted == 1 and "" or "s",
      definition.fields.inputs or "none",
      arguments.n
    )
  end
end

--- A letter's type comes from its input arrays, else its output arrays, else its scalars.
---@param self lunacl.Call
---@param arguments table
local function bind_letters(self, arguments)
  local definition = self.definition
  local function gather(parameters, values, type_of)
    local found = {}
    for place, parameter in ipairs(parameters) do
      local letter = parameter.letter
      local dtype = letter and not self.letters[letter] and type_of(values[place])
      if letter and dtype then
        local common = not found[letter] and dtype or core.promote(found[letter], dtype)
        if not common then
          fail("%s: type %s cannot be both %s and %s", definition.name, letter, found[letter], dtype)
        end
        found[letter] = common
      end
    end
    self.letters = options.merge(self.letters, found)
  end
  local function array_type(value)
    return is_array(value) and value.dtype
  end
  gather(definition.inputs, arguments, array_type)
  gather(definition.outputs, self.out, array_type)
  gather(definition.inputs, arguments, function(value)
    local is_data = value ~= nil and type(value) ~= "string" and type(value) ~= "function"
    return is_data and core.fromvalue(self.queue, value).dtype
  end)
end

--- The dtype of a parameter or of a `type` field.
---@param self lunacl.Call
---@param declared {dtype: string?, letter: string?}
---@return string
function call.dtype(self, declared)
  local dtype = declared.dtype or self.letters[declared.letter]
  if not dtype then fail("%s: no argument gives the type %s", self.definition.name, declared.letter) end
  return dtype --[[@as string]]
end

---@param self lunacl.Call
---@param place integer
---@param value any
---@return lunacl.Array
local function converted(self, place, value)
  local parameter = self.definition.inputs[place]
  local function refuse(problem, ...)
    fail("%s: argument %d ('%s') " .. problem, self.definition.name, place, parameter.name, ...)
  end
  if not is_array(value) then
    if parameter.is_whole or value == nil or type(value) == "string" or type(value) == "function" then
      refuse("must be an array%s, got %s", parameter.is_whole and "" or " or a number", core.describe(value))
    end
    local dtype = call.dtype(self, parameter)
    local facts = dtypes.facts(dtype)
    if type(value) == "number" and facts.is_integer and not dtypes.holds(dtype, value) then
      refuse("is %s, which does not fit %s", core.describe(value), dtype)
    end
    if type(value) ~= "table" or not facts.is_scalar or facts.is_complex then
      return core.fromvalue(self.queue, value, facts.computed)
    end
    value = core.fromvalue(self.queue, value, facts.is_float and dtype or nil)
  end
  local from, to = dtypes.facts(value.dtype), dtypes.facts(call.dtype(self, parameter))
  -- Only a pointer that is declared as `half` shows halves to the code.
  if not (parameter.is_whole and parameter.dtype) then to = dtypes.facts(to.computed) end
  if from == to then return value end
  if not (from.is_scalar and to.is_scalar) or from.kind > to.kind and to.name ~= "bool" then
    refuse(
      "is an array of %s, but is declared as %s%s",
      from.name,
      to.name,
      from.is_scalar and to.is_scalar and "; convert it with :astype" or ""
    )
  end
  return core.cast(value, to.name)
end

---@param self lunacl.Call
local function find_shape(self)
  local name, shape = self.definition.name, nil
  for _, input in ipairs(self.inputs) do
    shape = shape and shapes.broadcast(name, shape, input.shape) or input.shape
  end
  local fixed = self.opts.shape ~= nil and core.check_shape(self.opts.shape)
  for place, parameter in ipairs(self.definition.outputs) do
    fixed = fixed or not parameter.is_whole and self.out[place] and self.out[place].shape
  end
  if fixed and shape and not shapes.equal(shapes.broadcast(name, shape, fixed), fixed) then
    fail("%s: inputs of shape %s do not fit shape %s", name, shapes.describe(shape), shapes.describe(fixed))
  end
  local has_whole = #self.tables > 0
  for _, parameter in ipairs(self.definition.outputs) do
    has_whole = has_whole or parameter.is_whole
  end
  if not fixed and (not shape or #shape == 0 and has_whole) then
    fail("%s: no input gives the number of elements; pass { shape = ... }", name)
  end
  self.shape = fixed or shape --[[@as integer[] ]]
end

---@param definition lunacl.Definition
---@param given any
---@return lunacl.Array[]
local function out_arrays(definition, given)
  if given == nil or #definition.outputs == 0 then return {} end
  local out = type(given) == "table" and given or { given }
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

--- Binds the inputs; the last argument may be options.
---@param definition lunacl.Definition
---@param rules table<string, lunacl.Rule>
---@param ... any
---@return lunacl.Call
function call.bind(definition, rules, ...)
  local arguments = table.pack(...)
  check_count(definition, arguments)
  local read = rules.axis and options.read_with_axis or options.read
  local opts = read(definition.name, arguments[#definition.inputs + 1], rules)
  local self = {
    definition = definition,
    opts = opts,
    letters = {},
    out = out_arrays(definition, opts.out),
    inputs = {},
    outputs = {},
    tables = {},
    targets = {},
    results = {},
  }
  for place = #definition.inputs, 1, -1 do
    if is_array(arguments[place]) then self.queue = arguments[place].queue end
  end
  self.queue = opts.queue or self.queue or self.out[1] and self.out[1].queue or device.current()
  bind_letters(self, arguments)
  for place, parameter in ipairs(definition.inputs) do
    local array = converted(self, place, arguments[place])
    if parameter.is_whole then
      table.insert(self.tables, array.contiguous and array or array:copy())
    else
      table.insert(self.inputs, array)
    end
  end
  find_shape(self)
  return self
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
    table.insert(parameter.is_whole and self.targets or self.outputs, self.results[place])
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

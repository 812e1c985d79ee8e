--- Checks a generator's arguments, and converts them to the types of its inputs.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local options = require "lunacl.base.options"

local fail = options.fail
local inputs = {}

local PLAIN_DATA = { number = true, boolean = true, table = true }

---@param value any
---@return boolean
function inputs.is_array(value)
  return core.kind(value) == "array"
end

--- A letter's type comes from its input arrays, else its output arrays, else its scalars.
---@param self lunacl.Call
---@param arguments table
function inputs.bind_letters(self, arguments)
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
    for letter, dtype in pairs(found) do
      self.letters[letter] = dtype
    end
  end
  local function array_type(value)
    return inputs.is_array(value) and value.dtype
  end
  gather(definition.inputs, arguments, array_type)
  gather(definition.outputs, self.out, array_type)
  gather(definition.inputs, arguments, function(value)
    return PLAIN_DATA[type(value)] and core.fromvalue(self.queue, value).dtype
  end)
end

--- The dtype of a parameter or of a `type` field.
---@param self lunacl.Call
---@param declared {dtype: string?, letter: string?}
---@return string
function inputs.dtype(self, declared)
  local dtype = declared.dtype or self.letters[declared.letter]
  if not dtype then fail("%s: no argument gives the type %s", self.definition.name, declared.letter) end
  return dtype --[[@as string]]
end

---@param self lunacl.Call
---@param place integer
---@param problem string
---@param ... any
local function refuse(self, place, problem, ...)
  fail("%s: argument %d ('%s') " .. problem, self.definition.name, place, self.definition.inputs[place].name, ...)
end

--- Checks an argument, and gives the type that it becomes. A list becomes an array.
---@param self lunacl.Call
---@param place integer
---@param arguments table
---@return string
function inputs.check_argument(self, place, arguments)
  local parameter, value = self.definition.inputs[place], arguments[place]
  if not inputs.is_array(value) and (parameter.is_whole or not PLAIN_DATA[type(value)]) then
    refuse(self, place, "must be an array%s, got %s", parameter.is_whole and "" or " or a number", core.describe(value))
  end
  local to = dtypes.facts(inputs.dtype(self, parameter))
  -- Only a pointer that is declared as `half` shows halves to the code.
  if not (parameter.is_whole and parameter.dtype) then to = dtypes.facts(to.computed) end
  if type(value) == "table" and to.is_scalar and not to.is_complex then
    value = core.fromvalue(self.queue, value, to.is_float and to.name or nil)
    arguments[place] = value
  end
  local from = inputs.is_array(value) and dtypes.facts(value.dtype) or to
  if from ~= to and (not (from.is_scalar and to.is_scalar) or from.kind > to.kind and to.name ~= "bool") then
    local advice = from.is_scalar and to.is_scalar and "; convert it with :astype" or ""
    refuse(self, place, "is an array of %s, but is declared as %s%s", from.name, to.name, advice)
  end
  return to.name
end

--- Whether the type takes every number of the value's kind.
---@param value any
---@param dtype string
---@return boolean
function inputs.always_fits(value, dtype)
  return dtype == "int64" and math.type(value) == "integer" or type(value) == "number" and dtypes.facts(dtype).is_float
end

---@param self lunacl.Call
---@param arguments table
function inputs.convert_arguments(self, arguments)
  local parameters = self.definition.inputs
  self.inputs, self.whole_inputs = {}, {}
  for place, dtype in ipairs(self.argument_dtypes) do
    local value = arguments[place]
    if type(value) == "number" then
      if not inputs.always_fits(value, dtype) and dtypes.facts(dtype).is_integer and not dtypes.holds(dtype, value) then
        refuse(self, place, "is %s, which does not fit %s", core.describe(value), dtype)
      end
      if not self.is_real[place] then value = core.fromvalue(self.queue, value, dtype) end
    elseif not inputs.is_array(value) then
      value = core.fromvalue(self.queue, value, dtype)
    elseif value.dtype ~= dtype then
      value = core.cast(value, dtype)
    end
    if parameters[place].is_whole then
      self.whole_inputs[#self.whole_inputs + 1] = value.contiguous and value or value:copy()
    else
      self.inputs[#self.inputs + 1] = value
    end
  end
end

return inputs

--- Checks a generator's arguments, and converts them to the types of its inputs.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local options = require "lunacl.base.options"

local fail = options.fail
local inputs = {}

local LUA_VALUES = { number = true, boolean = true, table = true }

---@param value any
---@return boolean
local function is_array(value)
  return core.kind(value) == "array"
end

--- Gives each type parameter that has no dtype yet the common dtype of its values.
---@param call lunacl.Call
---@param parameters lunacl.Parameter[]
---@param values any[] one for each parameter
---@param dtype_of fun(value: any): string|false|nil returns no dtype for a value that does not count
local function deduce_from(call, parameters, values, dtype_of)
  local deduced = {}
  for index, parameter in ipairs(parameters) do
    local name = parameter.type_parameter
    local dtype = name and not call.type_arguments[name] and dtype_of(values[index])
    if name and dtype then
      local earlier = deduced[name]
      deduced[name] = not earlier and dtype or core.promote(earlier, dtype)
      if not deduced[name] then
        fail("%s: type %s cannot be both %s and %s", call.definition.name, name, earlier, dtype)
      end
    end
  end
  for name, dtype in pairs(deduced) do
    call.type_arguments[name] = dtype
  end
end

--- Deduces each type parameter from its input arrays, or else its output arrays, or else its Lua values.
---@param call lunacl.Call
---@param arguments table
function inputs.deduce_types(call, arguments)
  local definition = call.definition
  local function array_dtype(value)
    return is_array(value) and value.dtype
  end
  deduce_from(call, definition.inputs, arguments, array_dtype)
  deduce_from(call, definition.outputs, call.out, array_dtype)
  deduce_from(call, definition.inputs, arguments, function(value)
    return LUA_VALUES[type(value)] and core.fromvalue(call.queue, value).dtype
  end)
end

--- The dtype that a declared type has in this call.
---@param call lunacl.Call
---@param declared lunacl.DeclaredType
---@return string
function inputs.dtype(call, declared)
  local dtype = declared.dtype or call.type_arguments[declared.type_parameter]
  if not dtype then fail("%s: no argument gives the type %s", call.definition.name, declared.type_parameter) end
  return dtype --[[@as string]]
end

--- Makes an array of a Lua list that is passed for a parameter. For a float parameter it is made in
--- that precision. Otherwise its values choose the dtype, so that it is checked like any array.
--- Where an element is itself written as a table, as a struct is, the table is returned as it is.
---@param queue lunacl.Queue
---@param list table
---@param dtype? string the parameter's, if that is known
---@return lunacl.Array|table
function inputs.from_list(queue, list, dtype)
  if not dtype then return core.fromvalue(queue, list) end
  local facts = dtypes.facts(dtype)
  if not facts.is_scalar or facts.is_complex then return list end
  if not facts.is_float then
    local array = core.fromvalue(queue, list)
    if array.size > 0 then return array end
  end
  return core.fromvalue(queue, list, facts.computed)
end

---@param call lunacl.Call
---@param index integer
---@param problem string
---@param ... any
local function refuse(call, index, problem, ...)
  fail("%s: argument %d ('%s') " .. problem, call.definition.name, index, call.definition.inputs[index].name, ...)
end

--- Checks an argument, and returns the dtype that the kernel gets it in. A list is replaced by an array.
---@param call lunacl.Call
---@param index integer
---@param arguments table
---@return string
function inputs.check(call, index, arguments)
  local parameter, value = call.definition.inputs[index], arguments[index]
  if not is_array(value) and (parameter.is_whole or not LUA_VALUES[type(value)]) then
    refuse(call, index, "must be an array%s, got %s", parameter.is_whole and "" or " or a number", core.describe(value))
  end
  local to = dtypes.facts(inputs.dtype(call, parameter))
  -- The code sees float16 as float, except through a pointer that is declared as `half *`.
  if not (parameter.is_whole and parameter.dtype) then to = dtypes.facts(to.computed) end
  if type(value) == "table" then
    value = inputs.from_list(call.queue, value, to.name)
    arguments[index] = value
  end
  local from = is_array(value) and dtypes.facts(value.dtype) or to
  local is_truth_test = from.is_scalar and to.name == "bool"
  if not (dtypes.can_cast(from, to) or is_truth_test) then
    local advice = from.is_scalar and to.is_scalar and "; convert it with :astype" or ""
    refuse(call, index, "is an array of %s, but is declared as %s%s", from.name, to.name, advice)
  end
  return to.name
end

--- Whether the dtype takes every number of the value's Lua subtype, so that none needs a range check.
---@param value any
---@param dtype string
---@return boolean
local function always_fits(value, dtype)
  return dtype == "int64" and math.type(value) == "integer" or type(value) == "number" and dtypes.facts(dtype).is_float
end

--- Whether the kernel can take this argument, and any other of the same type, as it is.
---@param parameter lunacl.Parameter
---@param value any
---@param dtype string what `inputs.check` returned
---@return boolean
function inputs.is_ready(parameter, value, dtype)
  if parameter.is_whole then return false end
  return is_array(value) and value.dtype == dtype or always_fits(value, dtype)
end

--- Converts the arguments, and sorts them into the call's `inputs` and `whole_inputs`.
---@param call lunacl.Call
---@param arguments table
function inputs.convert(call, arguments)
  local parameters = call.definition.inputs
  call.inputs, call.whole_inputs = {}, {}
  for index, dtype in ipairs(call.argument_dtypes) do
    local value = arguments[index]
    if type(value) == "number" then
      if not always_fits(value, dtype) and dtypes.facts(dtype).is_integer and not dtypes.holds(dtype, value) then
        refuse(call, index, "is %s, which does not fit %s", core.describe(value), dtype)
      end
      if not call.takes_number[index] then value = core.fromvalue(call.queue, value, dtype) end
    elseif not is_array(value) then
      value = core.fromvalue(call.queue, value, dtype)
    elseif value.dtype ~= dtype then
      value = core.cast(value, dtype)
    end
    if parameters[index].is_whole then
      call.whole_inputs[#call.whole_inputs + 1] = value.contiguous and value or value:copy()
    else
      call.inputs[#call.inputs + 1] = value
    end
  end
end

return inputs

--- Decides who runs a call to a generator: the core's launch cache, one of the arguments, or the
--- generator itself.
---
--- An array that is not a plain one takes over every call that it is part of, as with NumPy's
--- `__array_function__`. Its field `__generator_call` is the function that runs such calls.

local core = require "lunacl.core"
local options = require "lunacl.base.options"

local kind_of = core.kind
local dispatch = {}

---@alias lunacl.GeneratorKind "elementwise"|"reduction"|"scan"|"list_builder"

--- The type of `__generator_call`. It gets the call's arguments unchecked, and returns its results.
---@alias lunacl.Override fun(kind: lunacl.GeneratorKind, definition: lunacl.Definition, rules: table, ...): ...

--- Looks among the arguments, and in the option `out`, for an array that takes the call over.
---@param ... any
---@return lunacl.Override?
local function find_override(...)
  local values, count = { ... }, select("#", ...)
  if type(values[count]) == "table" then
    local out = rawget(values[count], "out")
    values[count] = type(out) == "table" and rawget(out, 1) or out
  end
  for index = 1, count do
    local value = values[index]
    local kind = kind_of(value)
    if kind and kind ~= "array" and options.is_arrays(value) and not core.is_released(value) then
      return value.__generator_call
    end
  end
end

--- Each generator has a function here that releases it.
---@type table<function, function>
local releasers = setmetatable({}, { __mode = "k" })

--- Makes the function that users call.
---@param kind lunacl.GeneratorKind
---@param definition lunacl.Definition
---@param rules table<string, lunacl.Rule> the options that a call takes
---@param run function runs a call that the core cannot replay and no argument takes over
---@return function
function dispatch.generator(kind, definition, rules, run)
  local input_count, is_released = #definition.inputs, false
  local function generator(...)
    if is_released then options.fail("attempt to use a released generator ('%s')", definition.name) end
    local results = { core.replay(definition.specializations, input_count, ...) }
    if results[1] then return table.unpack(results) end
    local override = find_override(...)
    if override then return override(kind, definition, rules, ...) end
    return run(...)
  end
  releasers[generator] = function()
    is_released, definition.specializations, definition.specialization_count, definition.templates = true, {}, 0, {}
  end
  return generator
end

--- Releases any object, as its `:release()` does, or a generator, which is a function and so has no methods.
---@param object any
function dispatch.release(object)
  local name = getmetatable(object)
  local is_ours = core.kind(object) or type(name) == "string" and name:find "^lunacl%."
  local release = releasers[object] or is_ours and object.release
  if not release then options.fail("release: expected an object or a generator, got %s", core.describe(object)) end
  release(object)
end

return dispatch

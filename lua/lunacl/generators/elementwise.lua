--- `cl.elementwise` makes a generator that runs the user's statements once for each element.

local calls = require "lunacl.generators.call"
local definitions = require "lunacl.generators.definition"
local dispatch = require "lunacl.generators.dispatch"
local fragments = require "lunacl.generators.fragments"
local map = require "lunacl.launch.map"
local shapes = require "lunacl.base.shapes"
local tuning = require "lunacl.launch.tuning"

local elementwise = {}

local FIELDS = { outputs = "text", body = "text" }
local CALL_OPTIONS = { out = "any", shape = "any", queue = "queue" }

local GLUE = [[
INLINE Outputs transform(const Args *args, Inputs in, Index i) {
  const Index n = args->size;
  %s
  return out;
}]]

---@param definition lunacl.Definition
---@param type_arguments table<string, string>
---@return table
local function template_for(definition, type_arguments)
  return {
    tile = map.tile,
    parts = function(signature, settings)
      local code = fragments.new(definition, type_arguments, signature)
      local glue = GLUE:format(code:statements("body", definition.fields.body, {}))
      return code:parts(("map/%s.cl"):format(settings.variant), glue, {})
    end,
  }
end

--- Chooses the kernel and its settings for a specialization.
---@param call lunacl.Call
---@return {template: lunacl.KernelTemplate, settings: lunacl.Settings, size: integer, is_unpacked: boolean}
local function prepare(call)
  local definition, type_arguments = call.definition, call.type_arguments
  local settings = tuning.settings(call.queue, "map")
  return {
    template = definitions.template(definition, calls.variant(call), function()
      return template_for(definition, type_arguments)
    end),
    settings = settings,
    -- Code that indexes whole arrays coalesces best when each work-item takes one element, not a pack.
    is_unpacked = settings.variant == "packed" and #call.whole_inputs + #call.whole_outputs > 0,
    size = shapes.size(call.shape),
  }
end

---@param definition lunacl.Definition
---@return function
function elementwise.of_definition(definition)
  local function run(...)
    local call = calls.bind(definition, CALL_OPTIONS, ...)
    calls.bind_outputs(call)
    local prepared = calls.prepare(call, prepare)
    if prepared.size > 0 then
      call.row_length = prepared.is_unpacked and 1 or nil
      map.run(call, prepared.template, prepared.settings, prepared.size)
    end
    return table.unpack(calls.results(call))
  end
  return dispatch.generator("elementwise", definition, CALL_OPTIONS, run)
end

---@param kind "elementwise"|"list_builder"
---@param given lunacl.ElementwiseDefinition
---@return lunacl.Definition
function elementwise.define(kind, given)
  return definitions.read(kind, given, FIELDS, { "outputs", "body" })
end

--- Makes a function that runs `body` for each element and returns the outputs.
---@param given lunacl.ElementwiseDefinition
---@return function
function elementwise.elementwise(given)
  return elementwise.of_definition(elementwise.define("elementwise", given))
end

return elementwise

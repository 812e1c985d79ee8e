--- `cl.elementwise`: the user's statements, once for each element.

local call = require "lunacl.generators.call"
local definition = require "lunacl.generators.definition"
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

---@param defined lunacl.Definition
---@param letters table<string, string>
---@return table
local function template_for(defined, letters)
  return {
    tile = map.tile,
    parts = function(signature, settings)
      local code = fragments.new(defined, letters, signature)
      local glue = GLUE:format(code:statements("body", defined.fields.body, {}))
      return code:parts(("map/%s.cl"):format(settings.variant), glue, {})
    end,
  }
end

--- How a form of call runs.
---@param bound lunacl.Call
---@return {template: lunacl.KernelTemplate, settings: lunacl.Settings, size: integer, is_unpacked: boolean}
local function prepare(bound)
  local defined, letters = bound.definition, bound.letters
  local settings = tuning.settings(bound.queue, "map")
  return {
    template = definition.template(defined, call.variant(bound), function()
      return template_for(defined, letters)
    end),
    settings = settings,
    -- Where code indexes by hand, neighbouring work-items take neighbouring elements, not packs.
    is_unpacked = settings.variant == "packed" and #bound.whole_inputs + #bound.whole_outputs > 0,
    size = shapes.size(bound.shape),
  }
end

---@param defined lunacl.Definition
---@return function
function elementwise.of_definition(defined)
  local function run(...)
    local bound = call.bind(defined, CALL_OPTIONS, ...)
    call.bind_outputs(bound)
    local how = call.prepare(bound, prepare)
    if how.size > 0 then
      bound.row_length = how.is_unpacked and 1 or nil
      map.run(bound, how.template, how.settings, how.size)
    end
    return table.unpack(call.results(bound))
  end
  return dispatch.generator("elementwise", defined, CALL_OPTIONS, run)
end

---@param kind "elementwise"|"list_builder"
---@param given lunacl.ElementwiseDefinition
---@return lunacl.Definition
function elementwise.define(kind, given)
  return definition.read(kind, given, FIELDS, { "outputs", "body" })
end

--- Makes a function that runs `body` for each element and returns the outputs.
---@param given lunacl.ElementwiseDefinition
---@return function
function elementwise.elementwise(given)
  return elementwise.of_definition(elementwise.define("elementwise", given))
end

return elementwise

--- The kernels that store an expression, which the core asks for by signature.

local operations = require "lunacl.codegen.operations"
local routines = require "lunacl.launch.kernel_cache"
local tuning = require "lunacl.launch.tuning"

local assign = {}

--- Elements per group in kernels/map/.
---@param signature lunacl.Signature
---@param settings lunacl.Settings
---@return integer
function assign.tile(signature, settings)
  return settings.chunk or settings.group * settings.packs * signature.pack
end

---@type lunacl.Recipe
local RECIPE = {
  key = "assign",
  name = "expression",
  tile = assign.tile,
  parts = function(signature, settings)
    local value = operations.convert("in.in1", signature.inputs[1].dtype, signature.streams[1].dtype)
    return {
      file = ("map/%s.cl"):format(settings.variant),
      glue = ([[
INLINE Outputs transform(const Streams *s, Inputs in, Index i) {
  const Outputs out = {%s};
  return out;
}]]):format(value),
    }
  end,
}

--- The core's one hook.
---@param queue lunacl.Queue
---@param signature string
---@param refused? lunacl.Routine one whose group the device would not launch
---@return lunacl.Routine
function assign.routine(queue, signature, refused)
  return routines.kit(queue, RECIPE, signature, tuning.settings(queue, "map"), refused ~= nil).map
end

return assign

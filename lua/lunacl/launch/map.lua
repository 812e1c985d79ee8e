--- The kernels that store an expression, which the core asks for by signature.

local core = require "lunacl.core"
local kernel_cache = require "lunacl.launch.kernel_cache"
local operations = require "lunacl.codegen.operations"
local replay = require "lunacl.launch.replay"
local shapes = require "lunacl.base.shapes"
local tuning = require "lunacl.launch.tuning"

local map = {}

--- Elements per group in kernels/map/.
---@param signature lunacl.Signature
---@param settings lunacl.Settings
---@return integer
function map.tile(signature, settings)
  return settings.chunk or settings.group * settings.packs * signature.pack
end

---@type lunacl.KernelTemplate
local TEMPLATE = {
  key = "assign",
  name = "expression",
  tile = map.tile,
  parts = function(signature, settings)
    local value = operations.convert("in.in1", signature.inputs[1].dtype, signature.arrays[1].dtype)
    return {
      file = ("map/%s.cl"):format(settings.variant),
      glue = ([[
INLINE Outputs transform(const Args *args, Inputs in, Index i) {
  const Outputs out = {%s};
  return out;
}]]):format(value),
    }
  end,
}

--- The core's one hook.
---@param queue lunacl.Queue
---@param signature string
---@param refused? lunacl.GeneratedKernel one whose group the device would not launch
---@return lunacl.GeneratedKernel
function map.assignment_kernel(queue, signature, refused)
  return kernel_cache.get(queue, TEMPLATE, signature, tuning.settings(queue, "map"), refused ~= nil).map
end

--- Runs a template's kernel once for each of `size` elements.
---@param bound lunacl.Call
---@param template lunacl.KernelTemplate
---@param settings lunacl.Settings
---@param size integer
function map.run(bound, template, settings, size)
  local plan <close>, signature = core.plan(bound)
  kernel_cache.launch(bound.queue, template, signature, settings, function(compiled)
    local groups = shapes.pieces(size, compiled.tile)
    -- A body may be costly, so even a few elements are shared among a CPU's cores.
    if compiled.settings.variant == "serial" then
      groups = math.max(groups, math.min(size // 16, 8 * compiled.settings.units))
    end
    return replay.run(bound, plan, signature, { { kernel = compiled.map, groups = groups } })
  end)
end

return map

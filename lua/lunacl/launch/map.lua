--- Builds and launches the elementwise kernels of kernels/map/.

local core = require "lunacl.core"
local kernel_cache = require "lunacl.launch.kernel_cache"
local operations = require "lunacl.codegen.operations"
local replay = require "lunacl.launch.replay"
local shapes = require "lunacl.base.shapes"
local tuning = require "lunacl.launch.tuning"

local map = {}

local MIN_CPU_CHUNK = 16
local GROUPS_PER_CORE = 8

--- Returns the number of elements that a work-group takes.
---@param signature lunacl.Signature
---@param settings lunacl.Settings
---@return integer
function map.tile(signature, settings)
  return settings.chunk_size or settings.group * settings.packs * signature.pack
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

--- Returns the kernel that evaluates an expression into an array. The core calls this, and launches it.
---@param queue lunacl.Queue
---@param signature string
---@param refused? lunacl.GeneratedKernel an earlier result whose work-group size the device refused
---@return lunacl.GeneratedKernel
function map.assignment_kernel(queue, signature, refused)
  return kernel_cache.get(queue, TEMPLATE, signature, tuning.settings(queue, "map"), refused ~= nil).map
end

--- Launches a template's kernel over `size` elements.
---@param call lunacl.Call
---@param template lunacl.KernelTemplate
---@param settings lunacl.Settings
---@param size integer
function map.run(call, template, settings, size)
  local plan <close>, signature = core.plan(call)
  kernel_cache.launch(call.queue, template, signature, settings, function(compiled)
    local groups = shapes.pieces(size, compiled.tile)
    -- The user's code may be slow for each element, so even a small array is shared among the cores.
    if compiled.settings.variant == "serial" then
      groups = math.max(groups, math.min(size // MIN_CPU_CHUNK, GROUPS_PER_CORE * compiled.settings.compute_units))
    end
    return replay.run(call, plan, signature, { { kernel = compiled.map, groups = groups } })
  end)
end

return map

--- Builds and launches the elementwise kernels of kernels/map/.

local core = require "lunacl.core"
local kernel_cache = require "lunacl.launch.kernel_cache"
local replay = require "lunacl.launch.replay"
local shapes = require "lunacl.base.shapes"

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

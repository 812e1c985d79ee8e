--- `cl.wrap`: objects for handles that other libraries made.

local core = require "lunacl.core"
local declarations = require "lunacl.program.declarations"
local kernels = require "lunacl.program.kernels"
local options = require "lunacl.base.options"

local wrap = {}

local KINDS = { "device", "context", "queue", "buffer", "image", "program", "kernel", "event" }

--- An object for the handle, which is retained.
---@param kind "device"|"context"|"queue"|"buffer"|"image"|"program"|"kernel"|"event"
---@param handle lightuserdata
---@return any
function wrap.wrap(kind, handle)
  local object = core.wrap(options.check("wrap", "kind", kind, KINDS), handle)
  if kind ~= "kernel" then return object end
  local program <close> = object.program
  return kernels.declare(object, declarations.of(object, program.source))
end

return wrap

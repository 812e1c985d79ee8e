--- Implements `cl.wrap`, which makes objects for the OpenCL handles of other libraries.

local core = require "lunacl.core"
local declarations = require "lunacl.program.declarations"
local kernels = require "lunacl.program.kernels"
local options = require "lunacl.base.options"

local wrap = {}

local KINDS = { "platform", "device", "context", "queue", "buffer", "image", "sampler", "program", "kernel", "event" }

--- Retains the handle, and returns an object for it.
---@param kind "platform"|"device"|"context"|"queue"|"buffer"|"image"|"sampler"|"program"|"kernel"|"event"
---@param handle lightuserdata
---@return any
function wrap.wrap(kind, handle)
  local object = core.wrap(options.check("wrap", "kind", kind, KINDS), handle)
  if kind ~= "kernel" then return object end
  local program <close> = object.program
  return kernels.declare(object, declarations.of(object, program.source))
end

return wrap

--- Builds source for a queue's context. Every program, the user's or generated, comes through here.

local core = require "lunacl.core"
local log = require "lunacl.program.log"
local options = require "lunacl.options"

local build = {}

---@class lunacl.BuildRequest
---@field queue lunacl.Queue
---@field source string
---@field name string what errors call it
---@field flags string[]
---@field sections lunacl.Section[]
---@field is_chosen? boolean whether the user named the queue
---@field is_generated? boolean built for the queue's device alone

--- Splits build options at white space, which some drivers accept only singly.
---@param caller string
---@param given? string|string[]
---@return string[]
function build.flags(caller, given)
  local flags = {}
  for _, part in ipairs(type(given) == "table" and given or { given }) do
    for flag in options.check(caller, "options", part, "text"):gmatch "%S+" do
      flags[#flags + 1] = flag
    end
  end
  return flags
end

---@param request lunacl.BuildRequest
---@return lunacl.Program
function build.program(request)
  local program = core.program(request.queue, request.is_chosen or false, request.source)
  local flags = table.concat({ "-cl-kernel-arg-info", table.unpack(request.flags) }, " ")
  local status = core.build(program, flags, request.is_generated or false)
  if status then
    local explained = log.explain(program.log, request.source, request.sections)
    program:release()
    options.fail("cannot build %s for '%s' (%s):\n%s", request.name, request.queue.device.name, status, explained)
  end
  return program
end

return build

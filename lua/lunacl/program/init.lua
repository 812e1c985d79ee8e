--- The user's own programs.

local build = require "lunacl.program.build"
local device = require "lunacl.device"
local options = require "lunacl.options"

local program = {}

local OPTIONS = { options = "any", name = "text", queue = "queue" }

--- Builds OpenCL C source.
---@param source string
---@param given? {options: string|string[]?, name: string?, queue: lunacl.Queue?}
---@return lunacl.Program
function program.program(source, given)
  options.check("program", "the source", source, "text")
  local opts = options.read("program", given, OPTIONS)
  return build.program {
    queue = opts.queue or device.current(),
    is_chosen = opts.queue ~= nil,
    source = source,
    name = opts.name and ("'%s'"):format(opts.name) or "the program",
    flags = build.flags("program", opts.options),
    sections = { { name = opts.name or "source", first = 1, last = select(2, source:gsub("\n", "")) + 1 } },
  }
end

return program

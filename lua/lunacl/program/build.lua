--- Builds source for a queue's context, through the cache. Every program, the user's or generated,
--- comes through here.

local cache = require "lunacl.program.cache"
local core = require "lunacl.core"
local envelope = require "lunacl.program.envelope"
local kernels = require "lunacl.program.kernels"
local log = require "lunacl.program.log"
local options = require "lunacl.options"
local stats = require "lunacl.stats"
local text = require "lunacl.program.text"

local build = {}

---@class lunacl.BuildRequest
---@field queue lunacl.Queue
---@field name string what errors call it
---@field flags lunacl.Flags
---@field pieces? lunacl.Piece[]
---@field headers? table<string, string>
---@field is_chosen? boolean whether the user named the queue
---@field is_generated? boolean built for the queue's device alone

---@param request lunacl.BuildRequest
---@param source? lunacl.Source
---@return string
local function driver_options(request, source)
  local words = { table.unpack(request.flags.words) }
  if core.platform_version(request.queue.device) >= 120 then words[#words + 1] = "-cl-kernel-arg-info" end
  -- Only for includes that a macro names. Some drivers crash on a folder with a space.
  for _, folder in ipairs(source and not source.is_whole and request.flags.folders or {}) do
    if folder:find "^[%w_./+-]+$" then words[#words + 1] = "-I" .. folder end
  end
  return table.concat(words, " ")
end

--- Raises the failure of a step, with the log; otherwise notes the log.
---@param request lunacl.BuildRequest
---@param program? lunacl.Program
---@param failure? string
---@param source? lunacl.Source
---@return lunacl.Program
function build.conclude(request, program, failure, source)
  local explained = log.explain(program and program.log or "", source or { text = "", sections = {} })
  if failure then
    if program then program:release() end
    if failure:find "OPTIONS$" then
      explained = "the options were: " .. table.concat(request.flags.words, " ") .. "\n" .. explained
    end
    options.fail("cannot build %s for '%s' (%s):\n%s", request.name, request.queue.device.name, failure, explained)
  end
  core.attachments(program).log = explained
  return program
end

--- Builds a program that was made of binaries or SPIR-V.
---@param request lunacl.BuildRequest
---@param program lunacl.Program
---@param contents? lunacl.Envelope what was stored with them
---@return lunacl.Program
function build.finish(request, program, contents)
  build.conclude(request, program, core.build(program, driver_options(request), false))
  if contents then
    local noted = core.attachments(program)
    noted.log, noted.declarations = contents.log, next(contents.declarations) and contents.declarations or nil
  end
  return program
end

---@param request lunacl.BuildRequest
---@param contents lunacl.Envelope
---@return lunacl.Program
local function from_entry(request, contents)
  return build.finish(request, core.program_of_binaries(request.queue, request.is_chosen, contents.binaries), contents)
end

---@param request lunacl.BuildRequest
---@param program lunacl.Program
---@param key string
local function store(request, program, key)
  local binaries = {}
  for _, binary in ipairs(core.binaries(program)) do
    if binary ~= "" and (not request.is_generated or #binaries == 0) then binaries[#binaries + 1] = binary end
    if binary == "" and not request.is_generated then return end
  end
  local declarations = request.is_generated and {} or kernels.declarations(program)
  if #binaries > 0 then
    cache.store { made_for = key, log = program.log, binaries = binaries, declarations = declarations }
  end
end

---@param request lunacl.BuildRequest
---@return lunacl.Program
function build.program(request)
  local queue, source = request.queue, text.join(request.pieces, request.flags.folders, request.headers)
  if request.is_generated and (core.getenv "LUNACL_DEBUG" or ""):find "source" then
    core.log(("// %s\n%s\n"):format(request.name, source.text))
  end
  local words, key = driver_options(request, source), ""
  for _, device in ipairs(request.is_generated and { queue.device } or queue.context.devices) do
    key = key .. envelope.identify(device) .. "\n"
  end
  key = key .. words .. "\n" .. source.text

  local entry = source.is_whole and cache.find(key)
  if entry then
    local is_loaded, program = pcall(from_entry, request, entry)
    if is_loaded then
      stats.count "cache_hits"
      return program
    end
  end
  local program = core.program(queue, request.is_chosen, source.text)
  stats.count "builds"
  local failure = core.build(program, words, request.is_generated)
  if failure and program.log:find "ptxas.*Parsing error" then
    -- NVIDIA's compiler trips over the argument info of a kernel that has no arguments.
    failure = core.build(program, (words:gsub("%-cl%-kernel%-arg%-info", "")), request.is_generated)
  end
  build.conclude(request, program, failure, source)
  if source.is_whole and cache.prepare() then pcall(store, request, program, key) end
  return program
end

--- Compiles for a later link.
---@param request lunacl.BuildRequest
---@return lunacl.Program
function build.compile(request)
  local source = text.join(request.pieces, request.flags.folders, request.headers)
  local program = core.program(request.queue, request.is_chosen, source.text)
  local failure = core.compile(program, driver_options(request, source))
  stats.count "builds"
  core.attachments(build.conclude(request, program, failure, source)).needs_link = true
  return program
end

return build

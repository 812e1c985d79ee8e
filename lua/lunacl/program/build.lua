--- Builds source for a queue's context, through the cache. Every program, the user's or generated,
--- comes through here.

local cache = require "lunacl.program.cache"
local core = require "lunacl.core"
local envelope = require "lunacl.program.envelope"
local includes = require "lunacl.program.includes"
local input = require "lunacl.program.input"
local kernels = require "lunacl.program.kernels"
local log = require "lunacl.program.log"
local options = require "lunacl.base.options"
local stats = require "lunacl.runtime.stats"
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
---@return string
local function driver_options(request)
  local words = { table.unpack(request.flags.words) }
  if core.platform_version(request.queue.device) >= 120 then words[#words + 1] = "-cl-kernel-arg-info" end
  return table.concat(words, " ")
end

--- Raises the failure of a step, with the log; otherwise notes the log.
---@param request lunacl.BuildRequest
---@param program? lunacl.Program
---@param failure? string
---@param given? lunacl.Input what the compiler was given
---@return lunacl.Program
function build.conclude(request, program, failure, given)
  local explained = log.explain(program and program.log or "", given)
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
---@return lunacl.Device[]
local function devices_of(request)
  return request.is_generated and { request.queue.device } or request.queue.context.devices
end

---@param request lunacl.BuildRequest
---@return lunacl.Includes
local function find_includes(request)
  return includes.find(request.pieces, request.flags.folders, request.headers)
end

---@param request lunacl.BuildRequest
---@return lunacl.Program
function build.program(request)
  local source, included = text.join(request.pieces), find_includes(request)
  if request.is_generated and (core.getenv "LUNACL_DEBUG" or ""):find "source" then
    core.log(("// %s\n%s\n"):format(request.name, source.text))
  end
  local words, key = driver_options(request), ""
  for _, device in ipairs(devices_of(request)) do
    key = key .. envelope.identify(device) .. "\n"
  end
  key = key .. words .. "\n" .. source.text .. included.key

  local entry = included.is_complete and cache.find(key)
  if entry then
    local is_loaded, program = pcall(from_entry, request, entry)
    if is_loaded then
      stats.count "cache_hits"
      return program
    end
  end
  local given <close> = input.prepare(source, included, devices_of(request))
  local program = core.program(request.queue, request.is_chosen, given.text)
  stats.count "builds"
  local failure = core.build(program, words .. given.options, request.is_generated)
  if failure and program.log:find "ptxas.*Parsing error" then
    -- NVIDIA's compiler trips over the argument info of a kernel that has no arguments.
    failure = core.build(program, words:gsub("%-cl%-kernel%-arg%-info", "") .. given.options, request.is_generated)
  end
  build.conclude(request, program, failure, given)
  -- If a header was edited during the build, the program may not be the one that the key describes.
  if included.is_complete and cache.prepare() and find_includes(request).key == included.key then
    pcall(store, request, program, key)
  end
  return program
end

--- Compiles for a later link.
---@param request lunacl.BuildRequest
---@return lunacl.Program
function build.compile(request)
  local given <close> = input.prepare(text.join(request.pieces), find_includes(request), devices_of(request))
  local program = core.program(request.queue, request.is_chosen, given.text)
  local failure = core.compile(program, driver_options(request) .. given.options)
  stats.count "builds"
  core.attachments(build.conclude(request, program, failure, given)).needs_link = true
  return program
end

return build

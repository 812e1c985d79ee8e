--- Builds a program for a queue's context, through the kernel cache. The user's programs and the
--- generated ones all come through here.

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
local typedefs = require "lunacl.program.typedefs"

local build = {}

local USES_BEFORE_BINARY, MOST_KERNELS_FOR_BINARY = 2, 2
local has_fetched_binary = false

---@class lunacl.BuildRequest
---@field queue lunacl.Queue
---@field name string what errors call it
---@field flags lunacl.Flags
---@field pieces? lunacl.Piece[]
---@field headers? table<string, string>
---@field has_explicit_queue? boolean whether the user passed the queue, rather than using the current one
---@field is_question? boolean whether it is only built to ask about typedefs
---@field is_generated? boolean whether lunacl wrote the source; if so it is built for the queue's device alone

---@param request lunacl.BuildRequest
---@return string
local function driver_options(request)
  local words = { table.unpack(request.flags.words) }
  if core.platform_version(request.queue.device) >= 120 then words[#words + 1] = "-cl-kernel-arg-info" end
  return table.concat(words, " ")
end

--- Checks the result of a build, compile or link. A failure raises with the log; a success sets `program.log`.
---@param request lunacl.BuildRequest
---@param program? lunacl.Program
---@param failure? string
---@param prepared? lunacl.Input what the compiler received
---@return lunacl.Program
function build.check_result(request, program, failure, prepared)
  local explained = log.explain(program and program.log or "", prepared)
  if failure then
    if program then program:release() end
    if failure:find "OPTIONS$" then
      explained = "the options were: " .. table.concat(request.flags.words, " ") .. "\n" .. explained
    end
    if failure:find "LINK" and not explained:find "%S" then
      explained = "the driver gives no reason; is each function that is called defined, and only once?"
    end
    options.fail("cannot build %s for '%s' (%s):\n%s", request.name, request.queue.device.name, failure, explained)
  end
  core.attachments(program).log = explained
  return program
end

--- Builds a program that was created from binaries or SPIR-V.
---@param request lunacl.BuildRequest
---@param program lunacl.Program
---@param contents? lunacl.Envelope the envelope that the binaries came in
---@return lunacl.Program
function build.precompiled(request, program, contents)
  build.check_result(request, program, core.build(program, driver_options(request), false))
  if contents then
    local attachments = core.attachments(program)
    attachments.log = contents.log
    attachments.declarations = next(contents.declarations) and contents.declarations or nil
  end
  return program
end

---@param request lunacl.BuildRequest
---@param contents lunacl.Envelope
---@return lunacl.Program
local function from_cache_entry(request, contents)
  local program = core.program_of_binaries(request.queue, request.has_explicit_queue, contents.binaries)
  return build.precompiled(request, program, contents)
end

---@param request lunacl.BuildRequest
---@return lunacl.Device[]
local function devices_of(request)
  return request.is_generated and { request.queue.device } or request.queue.context.devices
end

--- Stores a program in the cache. A generated program has one binary; a user's needs one for every device.
---@param request lunacl.BuildRequest
---@param program lunacl.Program
---@param key string
local function store_binaries(request, program, key)
  local binaries = {}
  for _, binary in ipairs(core.binaries(program)) do
    if binary ~= "" then
      binaries[#binaries + 1] = binary
      if request.is_generated then break end
    elseif not request.is_generated then
      return
    end
  end
  local declarations = request.is_generated and {} or kernels.declarations(program)
  if #binaries > 0 then
    cache.store { made_for = key, log = program.log, binaries = binaries, declarations = declarations }
  end
end

--- Whether the driver keeps what it builds, and would compile it all again to give its binary.
---@param request lunacl.BuildRequest
---@return boolean
local function has_own_cache(request)
  return core.has_quirk(request.queue.device, "QUIRK_RECOMPILES_FOR_BINARY") and core.getenv "POCL_KERNEL_CACHE" ~= "0"
end

--- Stores a program that was built from source. Where the driver has a cache of its own, the entry has no
--- binary, and its log only counts the processes that have used it. A binary loads faster still, so a
--- small program that keeps being used gets one, though never more than one program in a process.
---@param request lunacl.BuildRequest
---@param program lunacl.Program
---@param key string
---@param entry? lunacl.Envelope the one that was found
local function store(request, program, key, entry)
  if not has_own_cache(request) then return store_binaries(request, program, key) end
  local uses = entry and tonumber(entry.log) or 0
  if uses < USES_BEFORE_BINARY then
    local declarations = core.attachments(program).has_typedefs and kernels.declarations(program) or {}
    cache.store { made_for = key, log = tostring(uses + 1), binaries = {}, declarations = declarations }
  elseif not has_fetched_binary and #kernels.names(program) <= MOST_KERNELS_FOR_BINARY then
    has_fetched_binary = true
    store_binaries(request, program, key)
  end
end

---@param request lunacl.BuildRequest
---@return lunacl.Includes
local function find_includes(request)
  return includes.find(request.pieces, request.flags.folders, request.headers)
end

--- Returns the request with a question from typedefs.lua at the end of its source.
---@param request lunacl.BuildRequest
---@param question string
---@return lunacl.BuildRequest
local function with_question(request, question)
  local pieces = { table.unpack(request.pieces) }
  table.insert(pieces, { text = question })
  return options.merge(request, { pieces = pieces, is_question = true })
end

---@param request lunacl.BuildRequest
---@param program lunacl.Program
---@param entry? lunacl.Envelope the cache's, which may have the answers
local function resolve_typedefs(request, program, entry)
  local attachments = core.attachments(program)
  if entry and next(entry.declarations) then
    attachments.declarations, attachments.has_typedefs = entry.declarations, true
    return
  end
  local function rebuild(question)
    return build.program(with_question(request, question))
  end
  attachments.source = request.pieces[#request.pieces].text
  attachments.has_typedefs = typedefs.resolve(kernels.declarations(program), { rebuild })
end

--- Loads the program from the cache, or else builds it from source and stores it there.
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

  local entry = included.is_complete and not request.is_question and cache.find(key) or nil
  if entry and #entry.binaries > 0 then
    local is_loaded, program = pcall(from_cache_entry, request, entry)
    if is_loaded then
      stats.count "cache_hits"
      return program
    end
  end
  local prepared <close> = input.prepare(source, included, devices_of(request))
  local program = core.program(request.queue, request.has_explicit_queue, prepared.text)
  local is_new = not (entry and #entry.binaries == 0 and has_own_cache(request))
  stats.count(is_new and "builds" or "cache_hits")
  local failure = core.build(program, words .. prepared.options, request.is_generated, is_new)
  if failure and (program.log or ""):find "ptxas.*Parsing error" then
    -- Try again without the argument info. See QUIRK_ARGUMENT_INFO_NEEDS_ARGUMENTS.
    failure = core.build(program, words:gsub("%-cl%-kernel%-arg%-info", "") .. prepared.options, request.is_generated)
  end
  build.check_result(request, program, failure, prepared)
  if request.is_question then return program end
  if not request.is_generated then resolve_typedefs(request, program, entry) end
  -- If a header was edited during the build, the program may not be the one that the key describes.
  if included.is_complete and cache.prepare() and find_includes(request).key == included.key then
    pcall(store, request, program, key, entry)
  end
  return program
end

--- Compiles source for a later link. The result is not cached.
---@param request lunacl.BuildRequest
---@return lunacl.Program
function build.compile(request)
  local prepared <close> = input.prepare(text.join(request.pieces), find_includes(request), devices_of(request))
  local program = core.program(request.queue, request.has_explicit_queue, prepared.text)
  local failure = core.compile(program, driver_options(request) .. prepared.options)
  stats.count "builds"
  local attachments = core.attachments(build.check_result(request, program, failure, prepared))
  attachments.needs_link, attachments.request = true, request
  return program
end

--- Finds the typedefs of a linked program, by linking it again with a question in each part in turn.
---@param program lunacl.Program
---@param parts lunacl.Program[]
---@param words string the linker's options
function build.resolve_linked(program, parts, words)
  local sources = {}
  for index, part in ipairs(parts) do
    local request = core.attachments(part).request
    sources[#sources + 1] = request
      and function(question)
        local asking <close>, changed = build.compile(with_question(request, question)), { table.unpack(parts) }
        changed[index] = asking
        local failure, linked = core.link(changed, words)
        return build.check_result(request, linked, failure)
      end
  end
  typedefs.resolve(kernels.declarations(program), sources)
end

return build

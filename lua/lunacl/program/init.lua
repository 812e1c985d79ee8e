--- Makes the user's own programs from source, files, binaries and SPIR-V.

local build = require "lunacl.program.build"
local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local envelope = require "lunacl.program.envelope"
local files = require "lunacl.base.files"
local flags = require "lunacl.program.flags"
local kernels = require "lunacl.program.kernels"
local options = require "lunacl.base.options"
local spirv = require "lunacl.program.spirv"
local system = require "lunacl.base.system"
local text = require "lunacl.program.text"

local check, fail = options.check, options.fail
local program = {}

local BUILD_OPTIONS = { options = "any", name = "text", queue = "queue" }
local SOURCE_OPTIONS = options.merge(BUILD_OPTIONS, { include = "any", defines = "table", headers = "table" })

---@param caller string
---@param opts table
---@return lunacl.BuildRequest
local function request_for(caller, opts)
  return {
    flags = flags.read(caller, opts),
    queue = opts.queue or device.current(),
    has_explicit_queue = opts.queue ~= nil,
    name = opts.name and ("'%s'"):format(opts.name) or "the program",
  }
end

---@param caller string
---@param source string
---@param opts table
---@param make fun(request: lunacl.BuildRequest): lunacl.Program
---@param folder? string
---@return lunacl.Program
local function from_source(caller, source, opts, make, folder)
  check(caller, "the source", source, "text")
  for name, header in pairs(opts.headers or {}) do
    check(caller, ("header '%s'"):format(check(caller, "a header's name", name, "text")), header, "text")
  end
  local request = request_for(caller, opts)
  request.headers = opts.headers
  if folder and folder ~= "" then table.insert(request.flags.folders, folder) end
  request.pieces = {
    { text = request.flags.macros, name = "defines" },
    { text = source, name = opts.name or "source", folder = folder },
  }
  local made = make(request)
  core.attachments(made).source = source
  return made
end

--- Builds OpenCL C source.
---@param source string
---@param given? lunacl.ProgramOptions
---@return lunacl.Program
function program.program(source, given)
  return from_source("program", source, options.read("program", given, SOURCE_OPTIONS), build.program)
end

--- Builds a source file. Returns nil and a message if it cannot be read.
---@param path string
---@param given? lunacl.ProgramOptions
---@return lunacl.Program?
---@return string? problem
function program.load_program(path, given)
  local opts = options.read("load_program", given, SOURCE_OPTIONS)
  local source, problem = files.read(check("load_program", "the path", path, "text"), text.MAX_FILE_BYTES)
  if not source then return nil, problem end
  if source:find("\0", 1, true) then return nil, path .. ": not a text file" end
  opts.name = opts.name or path
  return from_source("load_program", source, opts, build.program, system.folder_of(path))
end

--- Compiles source for `cl.link`.
---@param source string
---@param given? lunacl.ProgramOptions
---@return lunacl.Program
function program.compile(source, given)
  return from_source("compile", source, options.read("compile", given, SOURCE_OPTIONS), build.compile)
end

--- Links compiled programs into one.
---@param parts lunacl.Program[]
---@param given? lunacl.BuildOptions
---@return lunacl.Program
function program.link(parts, given)
  local opts = options.read("link", given, BUILD_OPTIONS)
  local sources = {}
  for index = 1, math.max(#check("link", "the first argument", parts, "list"), 1) do
    local part = check("link", ("program %d"):format(index), parts[index], "program")
    if part.binary_type == "executable" then
      fail("link: program %d is already built; make it with cl.compile", index)
    end
    sources[index] = part.source
  end
  if opts.queue and opts.queue.context ~= parts[1].context then fail "link: the queue is of another context" end
  local request = request_for("link", options.merge({ queue = parts[1].queue }, opts))
  local words = table.concat(request.flags.words, " ")
  local failure, linked = core.link(parts, words)
  local attachments = core.attachments(build.check_result(request, linked, failure))
  attachments.source, attachments.needs_link = table.concat(sources, "\n"), words:find "%-create%-library"
  if not attachments.needs_link then build.resolve_linked(linked, parts, words) end
  return linked
end

--- Returns a string for each of the context's devices, to pass to `cl.program_from_binary`.
---@param self lunacl.Program
---@param given? lunacl.BinaryOptions
---@return string[]
function program.binaries(self, given)
  local binaries, devices = core.binaries(check("binaries", "the program", self, "program")), self.devices
  if options.read("binaries", given, { raw = "boolean" }).raw then return binaries end
  for index, binary in ipairs(binaries) do
    binaries[index] = envelope.seal {
      made_for = envelope.identify(devices[index]),
      log = self.log,
      binaries = { binary },
      declarations = kernels.declarations(self),
    }
  end
  return binaries
end

--- Opens an envelope, and raises unless it is intact and was made for the device.
---@param bytes string
---@param target lunacl.Device
---@return lunacl.Envelope
local function open_envelope(bytes, target)
  local contents, problem = envelope.open(bytes)
  if not contents then return fail("program_from_binary: %s (CL_INVALID_BINARY)", problem) end
  local identity = envelope.identify(target)
  if contents.made_for ~= identity then
    fail("program_from_binary: it was made for %s, not for %s (CL_INVALID_BINARY)", contents.made_for, identity)
  end
  return contents
end

--- Builds a program from what `program:binaries()` returned.
---@param binaries string|string[] one for the queue's device, or one for each device of its context
---@param given? lunacl.BuildOptions
---@return lunacl.Program
function program.program_from_binary(binaries, given)
  local request = request_for("program_from_binary", options.read("program_from_binary", given, BUILD_OPTIONS))
  local list = type(binaries) == "table" and core.check_list(binaries) or { binaries }
  local devices = #list <= 1 and { request.queue.device } or request.queue.context.devices
  if #list > 1 and #list ~= #devices then
    fail("program_from_binary: got %d binaries for %d devices", #list, #devices)
  end
  local raw = {}
  local contents
  for index, target in ipairs(devices) do
    raw[index] = check("program_from_binary", "the binary", list[index], "string")
    if envelope.has_magic(raw[index]) then
      contents = open_envelope(raw[index], target)
      raw[index] = contents.binaries[1]
    end
  end
  return build.precompiled(request, core.program_of_binaries(request.queue, request.has_explicit_queue, raw), contents)
end

--- Builds a SPIR-V module.
---@param il string
---@param given? lunacl.ModuleOptions
---@return lunacl.Program
function program.program_from_il(il, given)
  local opts = options.read("program_from_il", given, options.merge(BUILD_OPTIONS, { constants = "table" }))
  local request = request_for("program_from_il", opts)
  il = spirv.specialize(check("program_from_il", "the module", il, "string"), opts.constants or {})
  if not (request.queue.device.il_version or ""):find "SPIR%-V" then
    fail(
      "program_from_il: '%s' does not take SPIR-V, which needs OpenCL 2.1 and a driver with it",
      request.queue.device.name
    )
  end
  local built = build.precompiled(request, core.program(request.queue, request.has_explicit_queue, il, true))
  -- SPIR-V's integers have no sign, so the type that a driver reports for a pointer to them is a guess.
  -- Only pointers to float, double and half keep their types.
  for _, declared in pairs(kernels.declarations(built)) do
    for _, parameter in ipairs(declared) do
      if parameter.passing == "global" and not parameter.type:find "^[fdh]" then parameter.type = "void" end
    end
  end
  return built
end

return program

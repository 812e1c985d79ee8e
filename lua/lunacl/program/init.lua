--- The user's own programs: from source, files, binaries and SPIR-V.

local build = require "lunacl.program.build"
local core = require "lunacl.core"
local device = require "lunacl.runtime.device"
local envelope = require "lunacl.program.envelope"
local files = require "lunacl.base.files"
local flags = require "lunacl.program.flags"
local kernels = require "lunacl.program.kernels"
local options = require "lunacl.base.options"
local system = require "lunacl.base.system"

local check, fail = options.check, options.fail
local program = {}

local MOST_FILE_BYTES = 1 << 26
local BINARY_OPTIONS = { options = "any", name = "text", queue = "queue" }
local SOURCE_OPTIONS = options.merge(BINARY_OPTIONS, { include = "any", defines = "table", headers = "table" })

---@param caller string
---@param opts table
---@return lunacl.BuildRequest
local function request_for(caller, opts)
  return {
    flags = flags.read(caller, opts),
    queue = opts.queue or device.current(),
    is_chosen = opts.queue ~= nil,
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

--- Builds a file; gives nil and a message if it cannot be read.
---@param path string
---@param given? lunacl.ProgramOptions
---@return lunacl.Program?
---@return string? problem
function program.load_program(path, given)
  local opts = options.read("load_program", given, SOURCE_OPTIONS)
  local source, problem = files.read(check("load_program", "the path", path, "text"), MOST_FILE_BYTES)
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
---@param given? {options: string|string[]?, name: string?, queue: lunacl.Queue?}
---@return lunacl.Program
function program.link(parts, given)
  local opts = options.read("link", given, { options = "any", name = "text", queue = "queue" })
  local sources = {}
  for place = 1, math.max(#check("link", "the first argument", parts, "list"), 1) do
    local part = check("link", ("program %d"):format(place), parts[place], "program")
    if part.binary_type == "executable" then
      fail("link: program %d is already built; make it with cl.compile", place)
    end
    sources[place] = part.source
  end
  if opts.queue and opts.queue.context ~= parts[1].context then fail "link: the queue is of another context" end
  local request = request_for("link", options.merge({ queue = parts[1].queue }, opts))
  local words = table.concat(request.flags.words, " ")
  local failure, linked = core.link(parts, words)
  local noted = core.attachments(build.conclude(request, linked, failure))
  noted.source, noted.needs_link = table.concat(sources, "\n"), words:find "%-create%-library"
  return linked
end

--- A string for each of the context's devices, for `cl.program_from_binary`.
---@param self lunacl.Program
---@param given? {raw: boolean?} the driver's own bytes, which nothing checks when they are loaded
---@return string[]
function program.binaries(self, given)
  local binaries, devices = core.binaries(check("binaries", "the program", self, "program")), self.devices
  if options.read("binaries", given, { raw = "boolean" }).raw then return binaries end
  for place, binary in ipairs(binaries) do
    binaries[place] = envelope.seal {
      made_for = envelope.identify(devices[place]),
      log = self.log,
      binaries = { binary },
      declarations = kernels.declarations(self),
    }
  end
  return binaries
end

---@param binaries string|string[] one for the queue's device, or one for each of its context's
---@param given? {options: string|string[]?, name: string?, queue: lunacl.Queue?}
---@return lunacl.Program
function program.program_from_binary(binaries, given)
  local request = request_for("program_from_binary", options.read("program_from_binary", given, BINARY_OPTIONS))
  local list = type(binaries) == "table" and core.check_list(binaries) or { binaries }
  local devices = #list <= 1 and { request.queue.device } or request.queue.context.devices
  if #list > 1 and #list ~= #devices then
    fail("program_from_binary: got %d binaries for %d devices", #list, #devices)
  end
  local raw = {}
  local contents, problem
  for place, target in ipairs(devices) do
    raw[place] = check("program_from_binary", "the binary", list[place], "string")
    if envelope.is_one(raw[place]) then
      contents, problem = envelope.open(raw[place])
      if not contents then return fail("program_from_binary: %s (CL_INVALID_BINARY)", problem) end
      if contents.made_for ~= envelope.identify(target) then
        fail(
          "program_from_binary: it was made for %s, not for %s (CL_INVALID_BINARY)",
          contents.made_for,
          envelope.identify(target)
        )
      end
      raw[place] = contents.binaries[1]
    end
  end
  return build.finish(request, core.program_of_binaries(request.queue, request.is_chosen, raw), contents)
end

--- Whether a module's instructions are all whole, and its functions ended.
---@param il string
---@return boolean
local function is_whole_spirv(il)
  local order = il:find "^\x03\x02\x23\x07" and "<I4" or il:find "^\x07\x23\x02\x03" and ">I4"
  local FUNCTION_END, at, opcode = 56, 21, nil
  while order and at + 3 <= #il do
    local word = order:unpack(il, at)
    if word >> 16 == 0 then return false end
    at, opcode = at + 4 * (word >> 16), word & 0xffff
  end
  return at == #il + 1 and opcode == FUNCTION_END
end

--- Builds a SPIR-V module.
---@param il string
---@param given? {options: string|string[]?, name: string?, queue: lunacl.Queue?}
---@return lunacl.Program
function program.program_from_il(il, given)
  check("program_from_il", "the module", il, "string")
  local request = request_for("program_from_il", options.read("program_from_il", given, BINARY_OPTIONS))
  if not is_whole_spirv(il) then fail "program_from_il: that is not a whole SPIR-V module (CL_INVALID_VALUE)" end
  if not (request.queue.device.il_version or ""):find "SPIR%-V" then
    fail(
      "program_from_il: '%s' does not take SPIR-V, which needs OpenCL 2.1 and a driver with it",
      request.queue.device.name
    )
  end
  local built = build.finish(request, core.program(request.queue, request.is_chosen, il, true))
  -- SPIR-V's integers have no sign, so what a driver reports for a pointer to them is a guess.
  for _, declared in pairs(kernels.declarations(built)) do
    for _, each in ipairs(declared) do
      if each.passing == "global" and not each.type:find "^[fdh]" then each.type = "void" end
    end
  end
  return built
end

return program

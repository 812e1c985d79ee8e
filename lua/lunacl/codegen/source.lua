--- Assembles a generated program: types, loader, glue and kernels, and then the user's own code.
--- The user's code comes last and the library's names give way to it, so the two cannot clash.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local files = require "lunacl.program.library"
local options = require "lunacl.base.options"
local parameters = require "lunacl.codegen.parameters"

local rename, with_includes = files.rename, files.with_includes
local source = {}

--- What a primitive adds to the loader, to make a program.
---@class lunacl.Parts
---@field file string its kernels, under kernels/
---@field glue? string the definitions that those kernels expect
---@field dtypes? string[] types used beyond the signature's
---@field user? lunacl.Piece[]

--- A text with the files under kernels/ that it includes.
---@param text string
---@return string
function source.with_includes(text)
  return with_includes(text, {})
end

--- The text of a file under kernels/, with those that it includes.
---@param name string
---@return string
function source.file(name)
  return with_includes(core.embedded_file(name), {})
end

--- The lines that remove every macro which a text defines.
---@param text string
---@return string
local function undefine_macros(text)
  local lines = {}
  for name in text:gmatch "#define ([%w_]+)" do
    lines[#lines + 1] = ("#undef %s\n"):format(name)
  end
  return table.concat(lines)
end

--- Makes a text that can share a program with others that define the same names. Its functions and
--- types get a suffix, and its macros and pragmas end with it.
---@param text string
---@return string isolated
---@return string suffix
function source.isolate(text)
  text = with_includes(text, { ["common/prelude.cl"] = true })
  local suffix = ("_%x"):format(core.checksum(text))
  local renamed = rename(text:gsub("\nstatic inline ", "\nINLINE "), function(name)
    return name .. suffix
  end)
  return ("%s\n%s#pragma OPENCL FP_CONTRACT OFF"):format(renamed, undefine_macros(text)), suffix
end

--- Removes every kernel from a program's text but one.
---@param text string
---@param kept string
---@return string
function source.only_kernel(text, kept)
  return (text:gsub("\nKERNEL ([%w_]+)%b() %b{}", function(name)
    return name ~= kept and "\n" or nil
  end))
end

---@param settings lunacl.Settings
---@return string
local function define_settings(settings)
  local lines = {}
  for _, key in ipairs(options.sorted_keys(settings)) do
    if math.type(settings[key]) == "integer" then
      lines[#lines + 1] = ("#define %s %d\n"):format(key:upper(), settings[key])
    end
  end
  return table.concat(lines)
end

--- Declares the structs among some dtypes, and notes their names as taken.
---@param types string[]
---@param taken table<string, true>
---@return string
local function declare_structs(types, taken)
  local structs = dtypes.declare(types, taken)
  for _, name in ipairs(options.sorted_keys(taken)) do
    structs = ("%stypedef %s struct_%s;\n"):format(structs, name, name)
  end
  return structs
end

--- Makes a whole program of generated code.
---@param generated string
---@param types string[] the dtypes that it names
---@param settings lunacl.Settings
---@param user? lunacl.Piece[]
---@return lunacl.Piece[]
---@return table<string, string[]> own_parameters by the kernel's name
function source.program(generated, types, settings, user)
  local taken = {}
  local structs = declare_structs(types, taken)
  for _, piece in ipairs(user or {}) do
    for name in (piece.name and piece.text or ""):gmatch "[%a_][%w_]*" do
      taken[name] = true
    end
  end
  local library = with_includes(('%s#include "common/prelude.cl"\n%s'):format(define_settings(settings), generated), {})
  local text = source.file "common/extensions.cl"
    .. structs
    .. rename(library, function(name)
      return taken[name] and "lunacl_" .. name or nil
    end)
  if user then text = text .. undefine_macros(library) end
  return { { text = text }, table.unpack(user or {}) }, parameters.of_kernels(library)
end

--- Makes the program of a primitive or a generator, which goes through a plan's loader.
---@param signature lunacl.Signature
---@param settings lunacl.Settings
---@param parts lunacl.Parts
---@return lunacl.Piece[]
---@return table<string, string[]> own_parameters by the kernel's name
function source.assemble(signature, settings, parts)
  local types = { table.unpack(parts.dtypes or {}) }
  table.move(signature.dtypes, 1, #signature.dtypes, #types + 1, types)
  -- A CPU addresses with 64 bits anyway, and its loops vectorise better without the widening.
  local index = (signature.is_wide or settings.variant == "serial") and "long" or "int"
  local generated = ('typedef %s Index;\n%s\n%s\n#include "%s"'):format(
    index,
    signature.source,
    parts.glue or "",
    parts.file
  )
  return source.program(generated, types, settings, parts.user)
end

return source

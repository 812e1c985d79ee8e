--- Assembles a generated program: types, loader, glue and kernels, and then the user's own code.
--- The user's code comes last and the library's names give way to it, so the two cannot clash.

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local loader = require "lunacl.codegen.loader"
local options = require "lunacl.base.options"
local parameters = require "lunacl.codegen.parameters"

local source = {}

--- What a primitive adds to the loader, to make a program.
---@class lunacl.Parts
---@field file string its kernels, under kernels/
---@field glue? string the definitions that those kernels expect
---@field dtypes? string[] types used beyond the signature's
---@field user? lunacl.Piece[]

--- Replaces each `#include` of a file under kernels/ with its text, the first time only.
---@param text string
---@param seen table<string, true>
---@return string
local function with_includes(text, seen)
  return (
    text:gsub('#include "([%w_/]+%.cl)"', function(name)
      if seen[name] then return "" end
      seen[name] = true
      return with_includes(core.kernel_source(name), seen)
    end)
  )
end

--- The text of a file under kernels/, with those that it includes.
---@param name string
---@return string
function source.file(name)
  return with_includes(core.kernel_source(name), {})
end

--- Renames the library's functions and types that have one of the user's names.
---@param library string
---@param taken table<string, true>
---@return string
local function rename_clashes(library, taken)
  local renamed = {}
  for _, pattern in ipairs { "\nINLINE [^(\n]-([%w_]+)%(", "\ntypedef [^\n]-([%w_]+);%f[\n]", "\n} ([%w_]+);" } do
    for name in library:gmatch(pattern) do
      renamed[name] = taken[name] and "lunacl_" .. name or nil
    end
  end
  return next(renamed) and library:gsub("[%a_][%w_]*", renamed) or library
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

---@param signature lunacl.Signature
---@param settings lunacl.Settings
---@param parts lunacl.Parts
---@param plan_parameters lunacl.PlanParameter[]
---@return lunacl.Piece[]
---@return table<string, string[]> own_parameters by the kernel's name
function source.assemble(signature, settings, parts, plan_parameters)
  local types, taken = { table.unpack(parts.dtypes or {}) }, {}
  for _, items in ipairs { signature.arrays, signature.steps } do
    for _, item in ipairs(items) do
      types[#types + 1] = item.dtype
    end
  end
  local structs = dtypes.declare(types, taken)
  for _, name in ipairs(options.sorted_keys(taken)) do
    structs = ("%stypedef %s struct_%s;\n"):format(structs, name, name)
  end
  for _, piece in ipairs(parts.user or {}) do
    for name in (piece.name and piece.text or ""):gmatch "[%a_][%w_]*" do
      taken[name] = true
    end
  end

  -- A CPU addresses with 64 bits anyway, and its loops vectorise better without the widening.
  local is_wide = signature.is_wide or settings.variant == "serial"
  local library = with_includes(
    ('%s#include "common/prelude.cl"\n%s\n%s\n#include "%s"'):format(
      define_settings(settings),
      loader.source(signature, plan_parameters, is_wide),
      parts.glue or "",
      parts.file
    ),
    {}
  )
  local text = source.file "common/extensions.cl" .. structs .. rename_clashes(library, taken)
  for name in (parts.user and library or ""):gmatch "#define ([%w_]+)" do
    text = ("%s#undef %s\n"):format(text, name)
  end
  return { { text = text }, table.unpack(parts.user or {}) }, parameters.of_kernels(library)
end

return source

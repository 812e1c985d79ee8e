--- Makes the kernel objects of a program, and tells the core which types their arguments convert to.

local core = require "lunacl.core"
local declarations = require "lunacl.program.declarations"
local dtypes = require "lunacl.base.dtypes"
local options = require "lunacl.base.options"

local kernels = {}

--- Lists a program's kernels by their names in the source. See QUIRK_RENAMES_BUILTINS.
---@param program lunacl.Program
---@return string[]
function kernels.names(program)
  local names = {}
  for name in (program.kernel_names or ""):gmatch "[^;]+" do
    names[#names + 1] = name:gsub("^_cl_", "")
  end
  return names
end

---@param kernel lunacl.Kernel
---@param declared lunacl.Declaration[]
---@return lunacl.Kernel
function kernels.declare(kernel, declared)
  local parameters = {}
  for index, declaration in ipairs(declared) do
    local actual = declaration.actual_type
    local dtype = dtypes.from_ctype(actual or declaration.type)
    parameters[index] = options.merge(declaration, { dtype = dtype, is_typedef = actual and dtype and true })
  end
  core.declare(kernel, parameters)
  return kernel
end

--- Returns the parameters of every kernel, by its name. A program that was loaded from an envelope has
--- them already. See QUIRK_BINARY_LOSES_ARGUMENT_INFO.
---@param program lunacl.Program
---@return table<string, lunacl.Declaration[]>
function kernels.declarations(program)
  local attachments = core.attachments(program)
  if not attachments.declarations then
    local all = {}
    for _, name in ipairs(kernels.names(program)) do
      local kernel <close> = core.kernel(program, name)
      all[name] = kernel and declarations.of(kernel, program.source)
    end
    attachments.declarations = all
  end
  return attachments.declarations
end

--- Returns a program's kernel by name. Each call returns the same object, until that is released.
---@param program lunacl.Program
---@param name string
---@return lunacl.Kernel
function kernels.kernel(program, name)
  local attachments = core.attachments(options.check("kernel", "the program", program, "program"))
  attachments.kernels = attachments.kernels or {}
  local kernel = attachments.kernels[name]
  if kernel and not core.is_released(kernel) then return kernel end
  options.check("kernel", "the name", name, "text")
  if attachments.needs_link then
    options.fail("the program is only compiled: pass it to cl.link before using '%s'", name)
  end
  kernel = core.kernel(program, name)
  if not kernel then
    options.fail("the program has no kernel '%s'%s", name, options.hint(name, kernels.names(program)))
  end
  attachments.kernels[name] = kernels.declare(kernel, kernels.declarations(program)[name] or declarations.of(kernel))
  return kernel
end

return kernels

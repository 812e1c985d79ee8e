--- The kernels of a user's program, with the declared types that their arguments convert to.

local core = require "lunacl.core"
local declarations = require "lunacl.program.declarations"
local dtypes = require "lunacl.base.dtypes"
local options = require "lunacl.base.options"

local kernels = {}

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
  for place, each in ipairs(declared) do
    parameters[place] = options.merge(each, { dtype = dtypes.from_ctype(each.type) })
  end
  core.declare(kernel, parameters)
  return kernel
end

--- Every kernel's parameters. Some drivers forget them in a binary, so they are stored beside it.
---@param program lunacl.Program
---@return table<string, lunacl.Declaration[]>
function kernels.declarations(program)
  local noted = core.attachments(program)
  if not noted.declarations then
    local all = {}
    for _, name in ipairs(kernels.names(program)) do
      local kernel <close> = core.kernel(program, name)
      all[name] = kernel and declarations.of(kernel, program.source)
    end
    noted.declarations = all
  end
  return noted.declarations
end

--- The same kernel object every time.
---@param program lunacl.Program
---@param name string
---@return lunacl.Kernel
function kernels.kernel(program, name)
  local noted = core.attachments(options.check("kernel", "the program", program, "program"))
  noted.kernels = noted.kernels or {}
  local kernel = noted.kernels[name]
  if kernel and not core.is_released(kernel) then return kernel end
  options.check("kernel", "the name", name, "text")
  if noted.needs_link then options.fail("the program is only compiled: pass it to cl.link before using '%s'", name) end
  kernel = core.kernel(program, name)
  if not kernel then
    options.fail("the program has no kernel '%s'%s", name, options.hint(name, kernels.names(program)))
  end
  noted.kernels[name] = kernels.declare(kernel, kernels.declarations(program)[name] or declarations.of(kernel))
  return kernel
end

return kernels

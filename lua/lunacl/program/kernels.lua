--- The kernels of a user's program, with the declared types that their arguments convert to.

local core = require "lunacl.core"
local dtypes = require "lunacl.dtypes"
local options = require "lunacl.options"

local kernels = {}

local PASSING = { global = "global", constant = "global", ["local"] = "local", private = "value" }

---@param kernel lunacl.Kernel
local function declare(kernel)
  local parameters = {}
  for place, info in ipairs(core.parameter_info(kernel)) do
    local ctype = info.type_name and info.type_name:gsub("%s*%*$", "")
    parameters[place] = {
      name = info.name,
      type = ctype,
      dtype = ctype and dtypes.from_ctype(ctype),
      passing = PASSING[info.address_qualifier],
      is_const = info.address_qualifier == "constant" or info.type_qualifier == "const",
    }
  end
  core.declare(kernel, parameters)
end

--- The same kernel object every time.
---@param program lunacl.Program
---@param name string
---@return lunacl.Kernel
function kernels.kernel(program, name)
  options.check("kernel", "the program", program, "program")
  options.check("kernel", "the name", name, "text")
  local made = core.attachments(program)
  if made[name] and not core.is_released(made[name]) then return made[name] end
  local kernel = core.kernel(program, name)
  if not kernel then
    local names = {}
    for other in program.kernel_names:gmatch "[^;]+" do
      names[#names + 1] = other
    end
    options.fail("the program has no kernel '%s'%s", name, options.hint(name, names))
  end
  declare(kernel)
  made[name] = kernel
  return kernel
end

return kernels

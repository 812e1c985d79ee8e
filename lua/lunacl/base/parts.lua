--- The optional parts, each of which needs an outside library.

local core = require "lunacl.core"
local options = require "lunacl.base.options"

local parts = {}

---@class lunacl.Part
---@field name string
---@field gives string what the user gets from it
---@field library string
---@field headers? string the Debian package that it needs when lunacl is built
---@field runtime? string the one that it needs when it runs
---@field is_built fun(): any
---@field is_loaded? fun(): any

---@param name string
---@return fun(): any
local function has_function(name)
  return function()
    return core[name]
  end
end

---@type lunacl.Part[]
parts.list = {
  {
    name = "codec",
    gives = "PNG and JPEG files",
    library = "libpng and libjpeg",
    headers = "libpng-dev and libjpeg-dev",
    is_built = function()
      return (pcall(require, "lunacl.codec"))
    end,
  },
  {
    name = "tiff",
    gives = "TIFF files",
    library = "libtiff 4.5 or later",
    headers = "libtiff-dev",
    runtime = "libtiff6",
    is_built = has_function "has_tiff",
    is_loaded = core.has_tiff,
  },
  {
    name = "zip",
    gives = ".npz files",
    library = "libzip",
    headers = "libzip-dev",
    runtime = "libzip4",
    is_built = has_function "has_zip",
    is_loaded = core.has_zip,
  },
  { name = "fft", gives = "FFTs", library = "VkFFT", headers = "libvkfft-dev", is_built = has_function "plan_fft" },
  {
    name = "lapack",
    gives = "large factorisations",
    library = "LAPACK, from OpenBLAS",
    runtime = "libopenblas0-pthread",
    is_built = has_function "lapack",
    is_loaded = function()
      return core.lapack_routine "sgetrf_"
    end,
  },
}

local by_name = {}
for _, part in ipairs(parts.list) do
  by_name[part.name] = part
end

--- Says what to install, or returns nil if the part is there.
---@param name string
---@return string?
function parts.problem(name)
  local part = by_name[name]
  local need = ("%s need %s"):format(part.gives, part.library)
  if not part.is_built() then return ("%s: install %s, and build lunacl again"):format(need, part.headers) end
  if part.is_loaded and not part.is_loaded() then return ("%s: install %s"):format(need, part.runtime) end
  return nil
end

--- Raises unless the part is there.
---@param caller string
---@param name string
function parts.require(caller, name)
  local problem = parts.problem(name)
  if problem then options.fail("%s: %s", caller, problem) end
end

return parts

--- Parses a generator's C-style declarations, such as "T x, float *table".

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local identifiers = require "lunacl.base.identifiers"
local options = require "lunacl.base.options"

local parameters = {}

--- A type as it is declared. Exactly one of the fields is set.
---@class lunacl.DeclaredType
---@field dtype? string
---@field type_parameter? string a capital letter, whose dtype each call takes from its arguments

---@class lunacl.Parameter: lunacl.DeclaredType
---@field name string
---@field is_whole boolean true for a pointer: the code gets the whole array, and indexes it itself

local IGNORED_QUALIFIERS = { const = true, global = true, __global = true, restrict = true }

--- Raises unless `name` can name something in OpenCL C.
---@param where string
---@param name string
function parameters.check_name(where, name)
  if not name:find "^[%a_][%w_]*$" then options.fail("%s: '%s' is not a name", where, name) end
  if identifiers.is_reserved(name) then options.fail("%s: the name '%s' is reserved", where, name) end
end

--- Parses the name of a type, which is either a dtype or a type parameter.
---@param where string
---@param spelling string
---@return string? dtype
---@return string? type_parameter
function parameters.type(where, spelling)
  spelling = spelling:match "^%s*(.*%S)" or ""
  local name = spelling:gsub("^unsigned$", "uint"):gsub("^unsigned%s+", "u"):gsub("^struct%s+", "")
  if core.is_dtype(name) then return dtypes.facts(name).name end
  if name:find "^%u$" then return nil, name end
  local _, problem = pcall(core.dtype, spelling)
  return options.fail("%s: %s", where, options.reason(problem))
end

--- As `parameters.type`, with the result as one value.
---@param where string
---@param spelling string
---@return lunacl.DeclaredType
function parameters.declared_type(where, spelling)
  local dtype, type_parameter = parameters.type(where, spelling)
  return { dtype = dtype, type_parameter = type_parameter }
end

---@param where string
---@param entry string
---@return lunacl.Parameter
local function parse_one(where, entry)
  local plain, stars = entry:gsub("%*", " ")
  local words = {}
  for word in plain:gmatch "%S+" do
    if not IGNORED_QUALIFIERS[word] then words[#words + 1] = word end
  end
  if #words < 2 or stars > 1 or entry:find "%*%s*$" or entry:find "[^%w_%s*]" then
    options.fail(
      "%s: expected a type and a name, as in 'float x' or 'float *table', got %s",
      where,
      core.describe(entry:match "^%s*(.*%S)" or "")
    )
  end
  local name = table.remove(words)
  parameters.check_name(where, name)
  local dtype, type_parameter = parameters.type(where, table.concat(words, " "))
  return { name = name, dtype = dtype, type_parameter = type_parameter, is_whole = stars == 1 }
end

---@param where string the generator and its field
---@param text string?
---@param names table<string, true> the names in use, to which the new ones are added
---@return lunacl.Parameter[]
function parameters.parse(where, text, names)
  local list = {}
  if not text or not text:find "%S" then return list end
  for entry in (text .. ","):gmatch "([^,]*)," do
    local parameter = parse_one(where, entry)
    if names[parameter.name] then options.fail("%s: '%s' is declared twice", where, parameter.name) end
    names[parameter.name] = true
    list[#list + 1] = parameter
  end
  return list
end

return parameters

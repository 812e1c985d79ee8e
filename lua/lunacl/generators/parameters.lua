--- Parses C-style declarations: "T x, float *table".

local core = require "lunacl.core"
local dtypes = require "lunacl.base.dtypes"
local options = require "lunacl.base.options"

local parameters = {}

---@class lunacl.Parameter
---@field name string
---@field dtype? string
---@field letter? string a type taken from the arguments
---@field is_whole boolean a whole array, indexed by hand

local IGNORED = { const = true, global = true, __global = true, restrict = true }

local RESERVED = {}
for word in
  ([[auto break case const constant continue default do else enum extern for global goto half if
  inline kernel local private register restrict return signed sizeof static struct switch typedef union
  unsigned void volatile while true false bool char uchar short ushort int uint long ulong float
  double]]):gmatch "%S+"
do
  RESERVED[word] = true
end

--- Raises unless `name` can name something in OpenCL C.
---@param where string
---@param name string
function parameters.check_name(where, name)
  if not name:find "^[%a_][%w_]*$" then options.fail("%s: '%s' is not a name", where, name) end
  if RESERVED[name] or name:find "^lunacl_" then options.fail("%s: the name '%s' is reserved", where, name) end
end

--- A type's dtype, or else its letter.
---@param where string
---@param spelling string
---@return string? dtype
---@return string? letter
function parameters.type(where, spelling)
  spelling = spelling:match "^%s*(.*%S)" or ""
  local name = spelling == "unsigned" and "uint" or spelling:gsub("^unsigned%s+", "u"):gsub("^struct%s+", "")
  if core.is_dtype(name) then return dtypes.facts(name).name end
  if name:find "^%u$" then return nil, name end
  local _, problem = pcall(core.dtype, spelling)
  return options.fail("%s: %s", where, options.reason(problem))
end

---@param where string
---@param entry string
---@return lunacl.Parameter
local function parse_one(where, entry)
  local plain, stars = entry:gsub("%*", " ")
  local words = {}
  for word in plain:gmatch "%S+" do
    if not IGNORED[word] then words[#words + 1] = word end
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
  local dtype, letter = parameters.type(where, table.concat(words, " "))
  return { name = name, dtype = dtype, letter = letter, is_whole = stars == 1 }
end

---@param where string the generator and its field
---@param text string?
---@param seen table<string, true> the names in use; these are added
---@return lunacl.Parameter[]
function parameters.parse(where, text, seen)
  local list = {}
  if not text or not text:find "%S" then return list end
  for entry in (text .. ","):gmatch "([^,]*)," do
    local parameter = parse_one(where, entry)
    if seen[parameter.name] then options.fail("%s: '%s' is declared twice", where, parameter.name) end
    seen[parameter.name] = true
    list[#list + 1] = parameter
  end
  return list
end

return parameters

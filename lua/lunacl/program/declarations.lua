--- Finds how a kernel's parameters are declared. It asks the driver, and reads the source if that fails.

local core = require "lunacl.core"
local text = require "lunacl.program.text"

local declarations = {}

---@class lunacl.Declaration
---@field name string
---@field type string for a pointer, the type that it points to
---@field passing "value"|"global"|"local"|"image"|"sampler"|"undeclared"
---@field is_const boolean whether the kernel only reads it
---@field is_constant? boolean whether it points to constant memory
---@field is_struct? boolean whether the keyword is in its type
---@field actual_type? string the scalar or vector that `type` stands for; see typedefs.lua

local PASSING = { global = "global", constant = "global", ["local"] = "local" }

---@param info table as `core.parameter_info` gives it
---@return lunacl.Declaration
local function from_info(info)
  local ctype = info.type_name:gsub("[%s*]+$", ""):gsub("^__%a+_only%s+", ""):gsub("^struct%s+", "")
  local passing, is_const
  if ctype:find "^image%dd[%a_]*_t$" then
    passing = "image"
    is_const = info.access_qualifier ~= "write_only" and info.access_qualifier ~= "read_write"
  else
    passing = ctype == "sampler_t" and "sampler" or PASSING[info.address_qualifier] or "value"
    is_const = info.address_qualifier == "constant" or info.type_qualifier == "const"
  end
  return {
    name = info.name or "",
    type = ctype,
    passing = passing,
    is_const = is_const,
    is_constant = info.address_qualifier == "constant",
    is_struct = info.type_name:find "^struct%s" ~= nil or info.type_name:find "^union%s" ~= nil,
  }
end

--- This maps each qualifier to the field of `core.parameter_info` that reports it.
local QUALIFIERS = {
  global = "address_qualifier",
  constant = "address_qualifier",
  ["local"] = "address_qualifier",
  private = "address_qualifier",
  read_only = "access_qualifier",
  write_only = "access_qualifier",
  read_write = "access_qualifier",
  const = "type_qualifier",
  volatile = "other",
  restrict = "other",
}

--- Parses one parameter, such as "global const float *x". It has no `type_name` if a macro may hide the type.
---@param entry string
---@return table info as `core.parameter_info` gives it
local function parse_parameter(entry)
  local info, words, is_past_star = {}, {}, false
  for star, word in entry:gmatch "(%*?)%s*([%w_]+)" do
    is_past_star = is_past_star or star == "*"
    local plain = word:gsub("^__", "")
    if not QUALIFIERS[plain] then
      words[#words + 1] = word
    elseif not is_past_star then
      info[QUALIFIERS[plain]] = plain
    end
  end
  info.name = table.remove(words)
  -- Every pointer has an address space and nothing else has one, so a mismatch means that a macro hides one.
  local has_address_space = PASSING[info.address_qualifier] ~= nil
  local is_plain = #words > 0 and not entry:find "[^%w_%s*]" and is_past_star == has_address_space
  info.type_name = is_plain and table.concat(words, " ") or nil
  return info
end

--- Parses a kernel's parameters from the source. The list is empty unless exactly one definition is found.
---@param source string
---@param name string
---@return table[]
local function info_in_source(source, name)
  local code, lists = text.without_comments(source):gsub("__attribute__%s*%b()", " "), {}
  for list in code:gmatch("kernel%s+void%s+" .. name .. "%s*%(([^()]*)%)%s*{") do
    lists[#lists + 1] = list
  end
  local infos = {}
  for entry in (#lists == 1 and lists[1] or ""):gmatch "[^,]+" do
    infos[#infos + 1] = parse_parameter(entry)
  end
  return infos
end

---@param kernel lunacl.Kernel
---@param source? string
---@return lunacl.Declaration[]
function declarations.of(kernel, source)
  local infos, list = core.parameter_info(kernel), {}
  if infos[1] and not infos[1].type_name and source then
    local parsed = info_in_source(source, kernel.name)
    if #parsed == #infos then infos = parsed end
  end
  for index, info in ipairs(infos) do
    list[index] = info.type_name and from_info(info)
      or { name = "#" .. index, type = "", passing = "undeclared", is_const = false }
  end
  return list
end

return declarations

--- What a kernel's parameters are: from the driver, or from the source where the driver is silent.

local core = require "lunacl.core"
local text = require "lunacl.program.text"

local declarations = {}

---@class lunacl.Declaration
---@field name string
---@field type string less any star
---@field passing "value"|"global"|"local"|"image"|"sampler"|"undeclared"
---@field is_const boolean whether the kernel only reads it

local PASSING = { global = "global", constant = "global", ["local"] = "local" }

---@param info table as `core.parameter_info` gives it
---@return lunacl.Declaration
local function from_info(info)
  local ctype = info.type_name:gsub("[%s*]+$", ""):gsub("^__%a+_only%s+", ""):gsub("^struct%s+", "")
  local is_image = ctype:find "^image%dd[%a_]*_t$"
  return {
    name = info.name or "",
    type = ctype,
    passing = is_image and "image" or ctype == "sampler_t" and "sampler" or PASSING[info.address_qualifier] or "value",
    is_const = is_image and info.access_qualifier ~= "write_only" and info.access_qualifier ~= "read_write"
      or not is_image and (info.address_qualifier == "constant" or info.type_qualifier == "const"),
  }
end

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

--- The parameters of the one plain definition of a kernel; none where macros may be at work.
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
    local is_plain = #words > 0
      and not entry:find "[^%w_%s*]"
      and is_past_star == (PASSING[info.address_qualifier] ~= nil)
    info.type_name = is_plain and table.concat(words, " ") or nil
    infos[#infos + 1] = info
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
  for place, info in ipairs(infos) do
    list[place] = info.type_name and from_info(info)
      or { name = "#" .. place, type = "", passing = "undeclared", is_const = false }
  end
  return list
end

return declarations

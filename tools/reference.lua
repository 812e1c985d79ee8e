-- Writes the reference from the annotations: lua tools/reference.lua FOLDER
-- lua/lunacl/prompt/entries.lua reads these pages again, for cl.help.

local annotations = dofile "tools/annotations.lua"

local PAGES = [[arrays dtypes shapes elementwise reductions sorting linalg fft random image evaluation lua-kernels
  generators programs memory image-objects devices]]

local LINE_WIDTH = 80
local NOTE = "<!-- `make reference` writes this page from lua/lunacl/meta/%s. -->\n"

local INTRODUCTION = [[
# Reference

Every function, method and option has an entry here. `cl.help "sum"` gives one
at the prompt, and `lunacl help sum` in a shell. The examples are as you would
type them after starting `lua5.4 -l cl=lunacl`. Arguments in square brackets
may be left out.
]]

local pages, classes, aliases = {}, {}, {}
for name in PAGES:gmatch "%S+" do
  local file = name:gsub("-", "_") .. ".lua"
  local page = { name = name, file = file, blocks = annotations.read("lua/lunacl/meta/" .. file) }
  pages[#pages + 1] = page
  for _, block in ipairs(page.blocks) do
    if block.alias then aliases[block.alias.name] = block.alias.type end
    if block.class and (block.text ~= "" or not classes[block.class]) then classes[block.class] = block end
  end
end

--- Fills lines with words. A span of code stays on one line.
---@param text string
---@param first string what starts the first line
---@return string
local function wrap(text, first)
  local lines, is_empty = { first }, true
  local joined = text:gsub("%b``", function(code)
    return (code:gsub("%s", "\0"))
  end)
  for word in joined:gmatch "%S+" do
    -- A line that started with such a word would be a list or a quotation.
    local can_start = not word:find "^[-+*>#]$" and not word:find "^%d+[.)]$"
    if not is_empty and can_start and #lines[#lines] + #word >= LINE_WIDTH then
      lines[#lines + 1], is_empty = (" "):rep(#first), true
    end
    lines[#lines], is_empty = lines[#lines] .. (is_empty and "" or " ") .. word, false
  end
  return table.concat(lines, "\n"):gsub("\0", " ") .. "\n"
end

---@param text string paragraphs and lists
---@return string
local function prose(text)
  local paragraphs = {}
  for paragraph in (text .. "\n"):gmatch "(.-)\n\n" do
    local items = {}
    for item in (paragraph .. "\n- "):gmatch "(.-)\n%- " do
      items[#items + 1] = wrap(item:gsub("^%- ", ""), paragraph:find "^%- " and "- " or "")
    end
    paragraphs[#paragraphs + 1] = table.concat(items)
  end
  return table.concat(paragraphs, "\n")
end

--- Gives a class's fields, and then those of its parents.
---@param class Block
---@return Item[]
local function all_fields(class)
  local fields = { table.unpack(class.field) }
  for parent in class.parents:gmatch "[%w.]+" do
    local inherited = all_fields(classes[parent])
    table.move(inherited, 1, #inherited, #fields + 1, fields)
  end
  return fields
end

--- Writes a type with no aliases. A class with no entry is a plain table, whose fields are given too.
---@param type string
---@return string
---@return Item[] fields
local function expand(type)
  local fields = {}
  local function name_of(name)
    if aliases[name] then return (aliases[name]:gsub("lunacl%.%w+", name_of)) end
    local class = assert(classes[name], name)
    if name == "lunacl.List" then return "list" end
    if class.text ~= "" then return name:match "%w+$" end
    fields = all_fields(class)
    return "table"
  end
  local text = type:gsub("lunacl%.%w+", name_of)
  return text:gsub("|table|table$", "|table"), fields
end

---@param item Item
---@param label string
---@param indent string
---@return string
local function list_item(item, label, indent)
  local type, fields = expand(item.type)
  type = type:gsub("^(.*)|", "%1 or "):gsub("|", ", "):gsub("<(.-)>", " of %1"):gsub(" of (%a+), ", " from %1 to ")
  local words = ("%s (%s)%s"):format(label, type, item.text ~= "" and ": " or "")
  local lines = { wrap(words .. item.text, indent .. "- ") }
  for _, field in ipairs(fields) do
    lines[#lines + 1] = list_item(field, ("`%s`"):format(field.name:gsub("?", "")), indent .. "  ")
  end
  return table.concat(lines)
end

---@param name string
---@param parameters Item[]
---@param first integer
---@return string
local function signature(name, parameters, first)
  local text = ""
  for index = first, #parameters do
    local word, mark = parameters[index].name:match "^(.-)(%??)$"
    local part = (index > first and ", " or "") .. word
    text = text .. (mark == "" and part or (index > first and " [" or "[") .. part .. "]")
  end
  return ("%s(%s)\n"):format(name, text)
end

--- A method is shown on a variable that is named after its class.
---@param class string
---@return string
local function variable(class)
  return class == "Array" and "a" or class:lower()
end

---@param block Block
---@return string
local function signatures(block)
  local lines = signature(block.name:gsub("^%u%a+", variable), block.param, 1)
  for _, class in ipairs(block.methods) do
    lines = lines .. signature(variable(class) .. ":" .. block.name:match "[%w_]+$", block.param, 2)
  end
  return "```lua\n" .. lines .. "```\n"
end

---@param name string
---@param block Block
---@return string
local function entry(name, block)
  local text, example = block.text:match "^(.-)\n```lua\n(.*)$"
  assert(text, name .. " has no example")
  local parts, items = { "## " .. name .. "\n" }, {}
  parts[#parts + 1] = block.name and signatures(block)
  parts[#parts + 1] = prose(text)
  for _, item in ipairs(block.name and block.param or block.field) do
    items[#items + 1] = list_item(item, ("`%s`"):format(item.name:gsub("?", "")), "")
  end
  for index, item in ipairs(block["return"]) do
    items[#items + 1] = list_item(item, #block["return"] > 1 and "Result " .. index or "Result", "")
  end
  parts[#parts + 1] = items[1] and (block.name and "Arguments and results:\n\n" or "Fields:\n\n") .. table.concat(items)
  parts[#parts + 1] = "Example:\n\n```text\n" .. example
  return table.concat(parts, "\n")
end

---@param name string
---@param parts string[]
local function write(name, parts)
  local file <close> = assert(io.open(("%s/%s.md"):format(arg[1], name), "wb"))
  assert(file:write(table.concat(parts, "\n")))
end

local contents = { NOTE:format "", INTRODUCTION }
for _, page in ipairs(pages) do
  local title, introduction = page.blocks[1].text:match "^# (.-)\n\n(.*)"
  local parts, links = { NOTE:format(page.file), "# " .. title .. "\n", prose(introduction) }, {}
  for _, block in ipairs(page.blocks) do
    local name = block.name or block.class and block.text ~= "" and block.class:match "%w+$"
    if name then
      parts[#parts + 1] = entry(name, block)
      links[#links + 1] = ("[`%s`](%s.md#%s)"):format(name:gsub("^cl%.", ""), page.name, name:lower():gsub("[.:]", ""))
    end
  end
  write(page.name, parts)
  contents[#contents + 1] = ("## [%s](%s.md)\n\n%s"):format(title, page.name, wrap(table.concat(links, " "), ""))
end
write("README", contents)

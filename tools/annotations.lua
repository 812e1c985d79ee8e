-- Reads the LuaCATS annotations of lua/lunacl/meta/, as far as the reference needs them.

local annotations = {}

---@alias Item {name: string?, type: string, text: string} a parameter, a result or a field

--- A run of comment lines, with the code that follows it.
---@class Block
---@field text string the description, in Markdown
---@field param Item[]
---@field field Item[]
---@field return Item[]
---@field class? string
---@field parents? string
---@field alias? Item
---@field name? string that of its function
---@field methods string[] the classes that have the function as a method too

--- Splits a type from the words after it. A type has spaces only after its commas.
---@param line string
---@return string type
---@return string text
local function split_type(line)
  local type, text = (line .. " "):match "^(.-[^,]) (.*)$"
  return type, (text:gsub("^# ", ""):gsub(" $", ""))
end

--- Adds a tag to its block, and gives the item that further lines would continue.
---@param block Block
---@param tag string
---@param line string
---@return Item?
local function add_tag(block, tag, line)
  local item = {}
  if tag == "class" then
    block.class, block.parents = line:match "^([%w.]+)(.*)"
  elseif tag == "return" then
    item.type, item.text = split_type(line)
    item.text = item.text:gsub("^%.%.%. ?", "")
    table.insert(block[tag], item)
  elseif tag == "param" or tag == "field" or tag == "alias" then
    local name, rest = line:match "^(%S+) (.*)"
    item.name, item.type, item.text = name, split_type(rest)
    if tag == "alias" then
      block.alias = item
    elseif not name:find "^%[" then
      table.insert(block[tag], item)
    end
  end
  return item
end

---@param lines string
---@return Block
local function read_block(lines)
  local block, item = { text = "", param = {}, field = {}, ["return"] = {}, methods = {} }, nil
  for line in lines:gmatch "[^\n]+" do
    local tag, rest = line:match "^%-%-%-@(%a+) (.*)"
    local comment = line:match "^%-%-%- ?(.*)"
    if tag then
      item = tag ~= "meta" and add_tag(block, tag, rest) or nil
    elseif comment and item then
      item.text = item.text .. " " .. comment
    elseif comment then
      block.text = block.text .. comment .. "\n"
    else
      block.name = line:match "^function ([%w_.:]+)" or block.name
      block.methods[#block.methods + 1] = line:match "^(%u%a+)%.[%w_]+ = cl"
    end
  end
  return block
end

--- Gives the blocks of a file. The first has its title and its introduction.
---@param path string
---@return Block[]
function annotations.read(path)
  local file <close> = assert(io.open(path))
  local blocks = {}
  for lines in (file:read "a" .. "\n"):gmatch "(.-\n)\n" do
    blocks[#blocks + 1] = read_block(lines)
  end
  return blocks
end

return annotations

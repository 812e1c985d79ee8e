--- Implements `cl.help`, which gives a part of the reference as plain text.

local cl = require "lunacl"
local core = require "lunacl.core"
local entries = require "lunacl.prompt.entries"
local options = require "lunacl.base.options"

local help = {}

local LINE_WIDTH = 80

--- The classes of the objects that are written in Lua.
local CLASSES = { ["lunacl.random"] = "Random", ["lunacl.dtype"] = "DType", ["lunacl.kernel"] = "LuaKernel" }

--- Indents the blocks of code, and writes a link as its words and its page.
---@param markdown string
---@return string
local function plain(markdown)
  local text = markdown:gsub("```%a*\n(.-)```\n", function(code)
    return (code:gsub("[^\n]*\n", "    %0"))
  end)
  text = text:gsub("%[([^%[%]]*)%]%(([%w./-]*)[^)%s]*%)", function(words, path)
    local page = path:match "^%.%./%.%./(.*)" or path:find "^%.%./" and "docs" .. path:sub(3)
    return page and page ~= words and ("%s (%s)"):format(words, page) or words
  end)
  return (text:gsub("%s+$", ""))
end

---@param names string[]
---@return string
local function in_lines(names)
  local lines = { " " }
  for _, name in ipairs(names) do
    if #lines[#lines] + #name >= LINE_WIDTH then lines[#lines + 1] = " " end
    lines[#lines] = lines[#lines] .. " " .. name
  end
  return table.concat(lines, "\n")
end

---@param page lunacl.Page
---@return string
local function names_on(page)
  local names = {}
  for index, entry in ipairs(page.entries) do
    names[index] = entry.name:gsub("^cl%.", "")
  end
  return in_lines(names)
end

---@return string
local function contents()
  local parts = { 'cl.help "NAME", or `lunacl help NAME`, explains any of these names or [topics].' }
  for _, page in ipairs(entries.pages()) do
    parts[#parts + 1] = ("%s [%s]\n%s"):format(page.title, page.name, names_on(page))
  end
  parts[#parts + 1] = "The guides are in docs/, and the README lists them."
  return table.concat(parts, "\n\n")
end

---@param entry lunacl.Entry
---@return string
local function of_entry(entry)
  return entry.name .. "\n\n" .. plain(entry.text)
end

--- Gives what holds the functions of a table such as "cl.image", or the methods of a class.
---@param owner string
---@return table[]
local function holders_of(owner)
  if owner:find "^cl" then return { cl[owner:sub(4)] or cl } end
  if owner == "Array" then return { core.methods.array, core.methods.sharded } end
  if owner == "Kernel" then return { core.methods.kernel, cl.kernel(function() end) } end
  if owner == "Random" then return { cl.random.new() } end
  if owner == "DType" then return { cl.dtype "int32" } end
  if owner ~= "Object" then return { core.methods[owner:lower()] } end
  local all = { cl.random.new(), cl.kernel(function() end) }
  for _, methods in pairs(core.methods) do
    all[#all + 1] = methods
  end
  return all
end

---@param fn function
---@return string
local function of_function(fn)
  local found
  entries.each(function(name, entry)
    local owner, own = entries.split(name)
    for _, holder in ipairs(owner and holders_of(owner) or {}) do
      if holder[own] == fn then found = found or entry end
    end
  end)
  return found and of_entry(found) or options.fail "help: the function is not one of lunacl's"
end

--- The forms of a name that count as the same, such as "cl.image.resize" and "image.resize".
---@param name string
---@return string
local function normal(name)
  return (name:lower():gsub(":", "."):gsub("^cl%.", ""):gsub("^a%.", "array."))
end

---@param word string
---@param name string
---@return boolean
local function is_exactly(word, name)
  return name == word or name == "cl." .. word
end

---@param word string
---@param name string
---@return boolean
local function is_form_of(word, name)
  return normal(name) == normal(word)
end

---@param word string
---@param name string
---@return boolean
local function is_end_of(word, name)
  local owner, own = entries.split(name)
  return own == word or owner == "Object" and own == select(2, entries.split(word))
end

--- Says which topics and entries mention a word.
---@param word string
---@return string?
local function of_mentions(word)
  local pattern, names = word:find "^[%w_]+$" and #word < LINE_WIDTH and "%f[%w_]" .. word:lower() .. "%f[^%w_]", {}
  for _, page in ipairs(pattern and entries.pages() or {}) do
    if (page.title .. " " .. page.introduction):lower():find(pattern) then
      names[#names + 1] = "[" .. page.name .. "]"
    end
    for _, entry in ipairs(page.entries) do
      if entry.text:gsub("Example:.*", ""):lower():find(pattern) then
        names[#names + 1] = entry.name:gsub("^cl%.", "")
      end
    end
  end
  return names[1] and ("`%s` is mentioned in:\n%s"):format(word, in_lines(names))
end

---@param word string
---@param matches fun(word: string, name: string): boolean
---@return string?
local function of_matching(word, matches)
  local texts, is_taken = {}, {}
  entries.each(function(name, entry)
    if not is_taken[entry] and matches(word, name) then
      is_taken[entry], texts[#texts + 1] = true, of_entry(entry)
    end
  end)
  return texts[1] and table.concat(texts, "\n\n\n")
end

---@param word string
---@return string?
local function of_page(word)
  for _, page in ipairs(entries.pages()) do
    if page.name == normal(word) then
      return ("%s\n\n%s\n\n%s"):format(page.title, plain(page.introduction), names_on(page))
    end
  end
end

--- Says which entries have an option or a field of this name, and quotes the first.
---@param word string
---@return string?
local function of_option(word)
  local names, first = {}, nil
  entries.each(function(name, entry)
    local item = name == entry.name
      and word:find "^[%w_]+$"
      and entry.text:match("\n *(%- `" .. word .. "`.-)\n *[-\n]")
    if item then
      names[#names + 1], first = name:gsub("^cl%.", ""), first or item
    end
  end)
  return first and ("`%s` is described in:\n%s\n\nIn %s:\n%s"):format(word, in_lines(names), names[1], plain(first))
end

---@param word string
---@return any never
local function refuse(word)
  local names = {}
  entries.each(function(name, entry)
    for _, form in ipairs { name:gsub("^cl%.", ""), entry.page, (select(2, entries.split(name))) } do
      names[#names + 1] = form
    end
  end)
  local last = select(2, entries.split(word))
  local ours = entries.FROM_PYTHON[last] or cl[last] and "cl." .. last
  if word:find "^lunacl_" or word:find "^embed" then
    options.fail "help: the C functions are in lunacl.h and docs/embedding.md"
  end
  local hint = ours and (" (did you mean %s?)"):format(ours) or core.suggest(word:gsub("^cl%.", ""), names)
  return options.fail("help: there is no entry for %s%s", core.describe(word), hint)
end

---@param subject? string|function|lunacl.Object
---@return string
function help.help(subject)
  if subject == nil or rawequal(subject, cl) then return contents() end
  if type(subject) == "function" then return of_function(subject) end
  for name, value in pairs(cl) do
    if type(value) == "table" and rawequal(value, subject) then return help.help(name) end
  end
  local kind = core.kind(subject) or CLASSES[getmetatable(subject) or ""]
  local word = kind and kind:gsub("^.", string.upper) or options.check("help", "the name", subject, "string")
  -- People paste whole calls, such as `lunacl.sum(a, 1)` or `:sum()`.
  word = word:match "^[%s:]*([^(]*)":gsub("^lunacl%.", "cl."):match "^.*%S" or ""
  return of_matching(word, is_exactly)
    or word:find "^%l" and of_page(word)
    or of_matching(word, is_form_of)
    or of_matching(word, is_end_of)
    or of_option(word)
    or of_mentions(word)
    or refuse(word)
end

return help

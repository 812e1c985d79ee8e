--- Parses build options. It separates the macros and include folders from the other options, because
--- drivers disagree on how to quote them.

local core = require "lunacl.core"
local options = require "lunacl.base.options"

local check, fail = options.check, options.fail
local flags = {}

---@class lunacl.Flags
---@field words string[] the options that go to the driver as they are
---@field macros string a #define line for each macro
---@field folders string[] where to look for included files

--- Splits at white space, except within quotes or after a backslash. On Windows a backslash is part of a path.
---@param caller string
---@param text string
---@param words string[] the words are appended to this list
local function split(caller, text, words)
  local word, quote, is_escaped
  for char in text:gmatch "." do
    if is_escaped then
      word[#word + 1], is_escaped = char, false
    elseif not quote and char:find "%s" then
      words[#words + 1], word = word and table.concat(word), nil
    else
      word = word or {}
      if char == "\\" and quote ~= "'" and core.system ~= "windows" then
        is_escaped = true
      elseif char == quote then
        quote = nil
      elseif not quote and char:find "['\"]" then
        quote = char
      else
        word[#word + 1] = char
      end
    end
  end
  if quote or is_escaped then fail("%s: the options end within a quotation: %s", caller, text) end
  words[#words + 1] = word and table.concat(word)
end

--- Writes a number as an OpenCL C literal, whatever the locale.
---@param value number
---@return string
local function literal(value)
  if value ~= value then return "NAN" end
  if value == math.huge or value == -math.huge then return value > 0 and "INFINITY" or "(-INFINITY)" end
  if math.type(value) == "integer" then
    return value == math.mininteger and "LONG_MIN" or (value < 0 and "(%d)" or "%d"):format(value)
  end
  local text = ("%.15g"):format(value)
  if tonumber(text) ~= value then text = ("%.17g"):format(value) end
  text = text:gsub("[^%de+-]+", ".")
  if not text:find "[.e]" then text = text .. ".0" end
  return text:find "^-" and "(" .. text .. ")" or text
end

---@param caller string
---@param name any
---@param value any
---@return string
local function define(caller, name, value)
  if type(name) ~= "string" or not (name:find "^[%a_][%w_]*$" or name:find "^[%a_][%w_]*%([%w_,. ]*%)$") then
    fail("%s: '%s' is not a macro's name", caller, name)
  end
  if type(value) == "boolean" then value = value and 1 or 0 end
  local text = type(value) == "number" and literal(value) or check(caller, "the value of " .. name, value, "text")
  if text:find "[\r\n]" or text:find "\\%s*$" then fail("%s: the value of %s must be one line", caller, name) end
  return ("#define %s %s\n"):format(name, text)
end

---@param given any
---@return any[]
local function as_list(given)
  return type(given) == "table" and core.check_list(given) or { given }
end

--- Splits the options into words. In a list, each entry is one option, so a folder or value needs no quotes.
---@param caller string
---@param given? string|string[]
---@return string[]
local function words_of(caller, given)
  local words = {}
  for _, entry in ipairs(as_list(given)) do
    local text = check(caller, "options", entry, "text")
    local is_one_option = type(given) == "table" and not text:find "%s%-" and not text:find "^%s*%-[DI]%s*['\"]"
    local prefix, rest = text:match "^%s*(%-[DI])%s*(%S.*)"
    if is_one_option and (prefix or words[#words] == "-I" or words[#words] == "-D") then
      words[#words + 1] = prefix and prefix .. rest or text
    else
      split(caller, text, words)
    end
  end
  return words
end

---@param caller string
---@param opts {options: any, defines: table?, include: any}
---@return lunacl.Flags
function flags.read(caller, opts)
  local parsed, macros = { words = {}, folders = {} }, {}
  local pending = "" -- This holds a bare -D or -I, whose value is the next word.
  for _, word in ipairs(words_of(caller, opts.options)) do
    local prefix, rest = (pending .. word):match "^(%-[DI])(.*)"
    pending = ""
    if not prefix then
      if not word:find "^%-[%w_+=.,:-]+$" then fail("%s: '%s' is not a build option", caller, word) end
      table.insert(parsed.words, word)
    elseif rest == "" then
      pending = prefix
    elseif prefix == "-I" then
      table.insert(parsed.folders, rest)
    else
      local name, value = rest:match "^([^=]*)=(.*)"
      macros[#macros + 1] = define(caller, name or rest, value or 1)
    end
  end
  if pending ~= "" then fail("%s: nothing follows the option %s", caller, pending) end
  local lines = {}
  for name, value in pairs(opts.defines or {}) do
    lines[#lines + 1] = define(caller, name, value)
  end
  table.sort(lines) -- The order of `pairs` varies, and the cache's key must not.
  parsed.macros = table.concat(macros) .. table.concat(lines)
  for _, folder in ipairs(as_list(opts.include)) do
    table.insert(parsed.folders, check(caller, "include", folder, "text"))
  end
  return parsed
end

return flags

--- Reads build options. Macros and include folders are taken out, since drivers disagree on how to
--- quote them.

local core = require "lunacl.core"
local options = require "lunacl.base.options"

local check, fail = options.check, options.fail
local flags = {}

---@class lunacl.Flags
---@field words string[] for the driver
---@field macros string directives
---@field folders string[] where to look for included files

--- Splits at white space, except within quotes or after a backslash.
---@param caller string
---@param text string
---@param words string[]
local function split(caller, text, words)
  local word, quote, is_escaped
  for char in text:gmatch "." do
    if is_escaped then
      word[#word + 1], is_escaped = char, false
    elseif not quote and char:find "%s" then
      words[#words + 1], word = word and table.concat(word), nil
    else
      word = word or {}
      if char == "\\" and quote ~= "'" then
        is_escaped = true
      elseif char == quote or not quote and char:find "['\"]" then
        quote = not quote and char or nil
      else
        word[#word + 1] = char
      end
    end
  end
  if quote or is_escaped then fail("%s: the options end within a quotation: %s", caller, text) end
  words[#words + 1] = word and table.concat(word)
end

--- A number as OpenCL C reads it, in any locale.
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

--- An entry of a list of options is one option, so a folder or value in it needs no quotes.
---@param caller string
---@param given? string|string[]
---@return string[]
local function words_of(caller, given)
  local words = {}
  for _, entry in ipairs(as_list(given)) do
    local text = check(caller, "options", entry, "text")
    local is_whole = type(given) == "table" and not text:find "%s%-" and not text:find "^%s*%-[DI]%s*['\"]"
    local prefix, rest = text:match "^%s*(%-[DI])%s*(%S.*)"
    if is_whole and (prefix or words[#words] == "-I" or words[#words] == "-D") then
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
  local read, macros, pending = { words = {}, folders = {} }, {}, ""
  for _, word in ipairs(words_of(caller, opts.options)) do
    local letter, rest = (pending .. word):match "^%-([DI])(.*)"
    pending = rest == "" and "-" .. letter or ""
    if letter == "I" and rest ~= "" then
      table.insert(read.folders, rest)
    elseif letter == "D" and rest ~= "" then
      local name, value = rest:match "^([^=]*)=(.*)"
      macros[#macros + 1] = define(caller, name or rest, value or 1)
    elseif not letter then
      if not word:find "^%-[%w_+=.,:-]+$" then fail("%s: '%s' is not a build option", caller, word) end
      table.insert(read.words, word)
    end
  end
  if pending ~= "" then fail("%s: nothing follows the option %s", caller, pending) end
  local lines = {}
  for name, value in pairs(opts.defines or {}) do
    lines[#lines + 1] = define(caller, name, value)
  end
  table.sort(lines)
  read.macros = table.concat(macros) .. table.concat(lines)
  for _, folder in ipairs(as_list(opts.include)) do
    table.insert(read.folders, check(caller, "include", folder, "text"))
  end
  return read
end

return flags

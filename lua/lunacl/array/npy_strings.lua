--- Reads and writes Python's string literals, which hold the names of fields in a `.npy` header.

local strings = {}

local ESCAPES = { ["\\"] = "\\", ["'"] = "'", ['"'] = '"', n = "\n", r = "\r", t = "\t" }
local HEX_DIGITS = { x = 2, u = 4, U = 8 }

--- Encodes a code point. This avoids the `utf8` library, which an embedding program may not have loaded.
---@param code integer
---@return string
local function to_utf8(code)
  if code < 0x80 then return string.char(code) end
  local following = code < 0x800 and 1 or code < 0x10000 and 2 or 3
  local text = string.char((0xff80 >> following) & 0xff | code >> 6 * following)
  for index = following - 1, 0, -1 do
    text = text .. string.char(0x80 | (code >> 6 * index) & 0x3f)
  end
  return text
end

---@param text string
---@return string in_utf8
function strings.from_latin1(text)
  return (text:gsub("[\x80-\xff]", function(char)
    return to_utf8(char:byte())
  end))
end

--- Returns the character for the escape that follows a backslash, and the position after the escape.
---@param text string
---@param at integer
---@return string?
---@return integer
local function parse_escape(text, at)
  local letter = text:sub(at, at)
  local count = HEX_DIGITS[letter]
  if not count then return ESCAPES[letter], at + 1 end
  local digits = text:match("^" .. ("%x"):rep(count), at + 1)
  local code = digits and tonumber(digits, 16)
  return code and code <= 0x10ffff and to_utf8(code) or nil, at + 1 + count
end

--- Returns the string that starts at a position, and the position after it; nil if there is no valid one.
---@param text string
---@param at integer
---@return string?
---@return integer?
function strings.parse(text, at)
  local quote, start = text:match("^u?(['\"])()", at)
  if not quote then return nil end
  local parts = {}
  while true do
    local plain, stop, after = text:match("^([^\\\n" .. quote .. "]*)(.?)()", start)
    parts[#parts + 1] = plain
    if stop == quote then return table.concat(parts), after end
    if stop ~= "\\" then return nil end
    local char
    char, start = parse_escape(text, after)
    if not char then return nil end
    parts[#parts + 1] = char
  end
end

---@param text string
---@return string literal
function strings.quote(text)
  return "'" .. text:gsub("[\0-\31\127'\\]", function(char)
    return ("\\x%02x"):format(char:byte())
  end) .. "'"
end

return strings

--- Lists the places where OpenCL C names another file or says `#pragma once`. No condition is
--- evaluated and no macro expanded, so the list also has places that the compiler will skip.

local text = require "lunacl.program.text"

local directives = {}

---@class lunacl.Directive
---@field kind "include"|"has_include"|"once"
---@field first integer its first byte in the code
---@field last integer
---@field name? string
---@field is_quoted? boolean whether it is "name" rather than <name>
---@field target? lunacl.SourceFile the file of that name, once it is found

--- Directives that read a file by rules of their own.
local UNFOLLOWED = { include_next = true, import = true, embed = true }

--- Joins each line that ends in a backslash to the next.
---@param code string
---@return string joined
---@return fun(place: integer): integer original the place in `code`; ask in ascending order
local function join_continued_lines(code)
  local cuts, removed, passed = {}, 0, 0
  local joined = code:gsub("()\\[ \t]*\n()", function(first, after)
    cuts[#cuts + 1] = { place = first - removed, removed = removed + after - first }
    removed = cuts[#cuts].removed
    return ""
  end)
  return joined,
    function(place)
      while cuts[passed + 1] and cuts[passed + 1].place <= place do
        passed = passed + 1
      end
      return place + (passed > 0 and cuts[passed].removed or 0)
    end
end

--- Reads "name" or <name>.
---@param code string
---@param place integer
---@return string? name
---@return integer after
---@return boolean is_quoted
local function name_at(code, place)
  local is_quoted = code:sub(place, place) == '"'
  local name, after = code:match(is_quoted and '^"([^"\n]+)"()' or "^<([^>\n]+)>()", place)
  return name, after or place, is_quoted
end

---@param code string as `text.normalize` gives it
---@return lunacl.Directive[] in order
---@return boolean is_complete false if the code may read a file that is not listed, as when a macro names it
function directives.list(code)
  local joined, original = join_continued_lines(code)
  -- A trigraph can spell a directive, or continue a line.
  local list, is_complete = {}, not code:find "%?%?[=/]"
  local function add(kind, first, after, name, is_quoted)
    list[#list + 1] =
      { kind = kind, first = original(first), last = original(after - 1), name = name, is_quoted = is_quoted }
  end
  for start, line in text.without_comments(joined):gmatch "()([^\n]+)" do
    local offset = start - 1
    local hash, sign, word, rest = line:match "^%s*()([#%%]:?)%s*([%w_]*)%s*()"
    if sign ~= "#" and sign ~= "%:" then
      local first, after = line:match '^%s*()_Pragma%s*%(%s*"once"%s*%)()'
      if first then add("once", offset + first, offset + after) end
    elseif word == "include" then
      local name, after, is_quoted = name_at(joined, offset + rest)
      if name then add("include", offset + hash, after, name, is_quoted) end
      is_complete = is_complete and name ~= nil
    elseif word == "pragma" and line:find("^once%f[^%w_]", rest) then
      add("once", offset + hash, offset + rest + #"once")
    elseif word == "if" or word == "elif" then
      for first, suffix, place in line:gmatch "()%f[%w_]__has_include([%w_]*)%s*%(%s*()" do
        local name, after, is_quoted = name_at(joined, offset + place)
        local closed = name and suffix == "" and line:match("^%s*%)()", after - offset)
        if closed then add("has_include", offset + first, offset + closed, name, is_quoted) end
        if not closed then is_complete = false end
      end
    elseif UNFOLLOWED[word] or word == "define" and line:find("__has_include", rest + 1, true) then
      is_complete = false
    end
  end
  return list, is_complete
end

return directives

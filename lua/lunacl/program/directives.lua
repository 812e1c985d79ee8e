--- Lists the directives in OpenCL C that name another file or say `#pragma once`. It evaluates no
--- condition and expands no macro, so it also lists directives that the compiler will skip.

local text = require "lunacl.program.text"

local directives = {}

---@class lunacl.Directive
---@field kind "include"|"has_include"|"once"
---@field first integer its first byte in the code
---@field last integer
---@field name? string
---@field is_quoted? boolean whether it is "name" rather than <name>
---@field target? lunacl.SourceFile the file of that name, once it is found

--- These directives read files by rules of their own, which lunacl does not follow.
local UNFOLLOWED = { include_next = true, import = true, embed = true }

--- Joins each line that ends in a backslash to the next.
---@param code string
---@return string joined
---@return fun(position: integer): integer original maps a position back to `code`; call it in ascending order
local function join_continued_lines(code)
  local cuts, removed, passed = {}, 0, 0
  local joined = code:gsub("()\\[ \t]*\n()", function(first, after)
    cuts[#cuts + 1] = { position = first - removed, removed = removed + after - first }
    removed = cuts[#cuts].removed
    return ""
  end)
  return joined,
    function(position)
      while cuts[passed + 1] and cuts[passed + 1].position <= position do
        passed = passed + 1
      end
      return position + (passed > 0 and cuts[passed].removed or 0)
    end
end

--- Reads "name" or <name> at a position.
---@param code string
---@param position integer
---@return string? name
---@return integer after
---@return boolean is_quoted
local function name_at(code, position)
  local is_quoted = code:sub(position, position) == '"'
  local name, after = code:match(is_quoted and '^"([^"\n]+)"()' or "^<([^>\n]+)>()", position)
  return name, after or position, is_quoted
end

---@param code string as `text.normalize` gives it
---@return lunacl.Directive[] list in the order of the code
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
    -- "%:" is the digraph for "#".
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
      for first, suffix, position in line:gmatch "()%f[%w_]__has_include([%w_]*)%s*%(%s*()" do
        local name, after, is_quoted = name_at(joined, offset + position)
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

--- Handles OpenCL C as text: it blanks out comments, and joins pieces into a program's source.

local text = {}

--- No larger source file is read.
text.MAX_FILE_BYTES = 1 << 26

--- A piece with a name is quoted in compile errors, and may include files.
---@class lunacl.Piece
---@field text string
---@field name? string
---@field line? integer the number of its first line, if that is not 1
---@field folder? string the folder of the file that it was read from, as `system.folder_of` gives it

---@class lunacl.Source
---@field text string
---@field sections lunacl.Section[]

--- Returns the position of the newline that ends a `//` comment. A backslash continues the comment.
---@param code string
---@param first integer where the comment starts
---@return integer
local function end_of_line_comment(code, first)
  local last = code:find("\n", first + 2, true) or #code
  while last < #code and code:sub(last - 1, last) == "\\\n" do
    last = code:find("\n", last + 1, true) or #code
  end
  return last
end

--- Returns the position of the quote that ends a string or character literal, or of its line's end.
---@param code string
---@param first integer where the opening quote is
---@return integer
local function end_of_literal(code, first)
  local stops = "[\\\n" .. code:sub(first, first) .. "]"
  local last = code:find(stops, first + 1) or #code
  while last < #code and code:sub(last, last) == "\\" do
    last = code:find(stops, last + 2) or #code
  end
  return last
end

--- Replaces each comment with spaces, so that every other byte keeps its position.
---@param code string
---@return string
function text.without_comments(code)
  local parts, from = {}, 1
  local function blank_out(first, last, pattern)
    parts[#parts + 1] = code:sub(from, first - 1) .. code:sub(first, last):gsub(pattern, " ")
    from = last + 1
  end
  local first = code:find "[/\"']"
  while first do
    local opening, last = code:sub(first, first + 1), first
    if opening == "//" then
      last = end_of_line_comment(code, first)
      blank_out(first, last, "[^\n]")
    elseif opening == "/*" then
      last = select(2, code:find("*/", first + 2, true)) or #code
      -- Newlines are blanked too, because a directive continues after a block comment of several lines.
      blank_out(first, last, ".")
    elseif opening:find "^[\"']" then
      last = end_of_literal(code, first)
    end
    first = code:find("[/\"']", last + 1)
  end
  return table.concat(parts) .. code:sub(from)
end

--- Returns the code as a compiler first reads it: with no byte order mark, and with "\n" ending each line.
---@param code string
---@return string
function text.normalize(code)
  return (code:gsub("^\xef\xbb\xbf", ""):gsub("\r\n?", "\n"))
end

---@param code string
---@return integer
function text.count_newlines(code)
  return (select(2, code:gsub("\n", "")))
end

--- Joins pieces into one source, and lists the lines that each named piece takes up.
---@param pieces lunacl.Piece[]
---@return lunacl.Source
function text.join(pieces)
  local parts, sections, lines = {}, {}, 0
  for _, piece in ipairs(pieces) do
    if piece.text ~= "" then
      local code, first = (piece.name and text.normalize(piece.text) or piece.text) .. "\n", lines + 1
      parts[#parts + 1], lines = code, lines + text.count_newlines(code)
      if piece.name then
        sections[#sections + 1] = { name = piece.name, first = first, last = lines, line = piece.line or 1 }
      end
    end
  end
  return { text = #parts > 0 and table.concat(parts) or "\n", sections = sections }
end

return text

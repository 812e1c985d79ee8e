--- OpenCL C as text: its comments, and the pieces that a program's source is joined from.

local text = {}

--- A piece with a name is quoted in compile errors, and may include files.
---@class lunacl.Piece
---@field text string
---@field name? string
---@field line? integer the number of its first line, if that is not 1
---@field folder? string that of the file it was read from, as `system.folder_of` gives it

---@class lunacl.Source
---@field text string
---@field sections lunacl.Section[]

--- The code with each comment blanked out, so that every place stays where it is.
---@param code string
---@return string
function text.without_comments(code)
  local parts, from, at = {}, 1, 1
  while true do
    at = code:find("[/\"']", at)
    if not at then return table.concat(parts) .. code:sub(from) end
    local opening = code:sub(at, at + 1)
    if opening == "//" or opening == "/*" then
      local last = select(2, code:find(opening == "//" and "\n" or "*/", at + 2, true)) or #code
      while opening == "//" and last < #code and code:sub(last - 1, last) == "\\\n" do
        last = code:find("\n", last + 1, true) or #code
      end
      -- A directive goes on after a block comment, even one of several lines.
      local blank = code:sub(at, last):gsub(opening == "//" and "[^\n]" or ".", " ")
      parts[#parts + 1] = code:sub(from, at - 1) .. blank
      from, at = last + 1, last
    elseif opening:find "^[\"']" then
      local stops = "[\\\n" .. opening:sub(1, 1) .. "]"
      at = code:find(stops, at + 1) or #code
      while at < #code and code:sub(at, at) == "\\" do
        at = code:find(stops, at + 2) or #code
      end
    end
    at = at + 1
  end
end

--- The code as a compiler first reads it: with no byte order mark, and each line ended by "\n".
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

---@param pieces lunacl.Piece[]
---@return lunacl.Source
function text.join(pieces)
  local parts, sections, lines = {}, {}, 0
  for _, piece in ipairs(pieces) do
    if piece.text ~= "" then
      local code, first = (piece.name and text.normalize(piece.text) or piece.text) .. "\n", lines + 1
      parts[#parts + 1], lines = code, lines + text.count_newlines(code)
      sections[#sections + 1] = piece.name
        and { name = piece.name, first = first, last = lines, line = piece.line or 1 }
    end
  end
  return { text = #parts > 0 and table.concat(parts) or "\n", sections = sections }
end

return text

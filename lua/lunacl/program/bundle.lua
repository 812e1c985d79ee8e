--- Puts a program and its included files into one text, for a compiler that cannot find the files.
--- The text includes itself, and a macro picks the part that stands for each file:
---
---     #ifndef LUNACL_FILE
---       the main source, where `#include "a.h"` now sets LUNACL_FILE to 1 and includes this text
---     #elif LUNACL_FILE == 1 && !defined LUNACL_ONCE_1
---       a.h, where `#pragma once` now defines LUNACL_ONCE_1
---     #endif
---
--- So each file is there once, and the driver's preprocessor still follows conditions and recursion.

local text = require "lunacl.program.text"

local bundle = {}

--- Returns the lines that include one file's part of the bundle.
---@param file lunacl.SourceFile
---@param own_name string
---@return string
local function include_part(file, own_name)
  return ("#undef LUNACL_FILE\n#define LUNACL_FILE %d\n#include %s"):format(file.number, own_name)
end

--- Adds a file's text, with its directives replaced. The code between them keeps its line numbers.
---@param pieces lunacl.Piece[]
---@param file lunacl.SourceFile
---@param own_name string
---@param once? string the macro that stands for its `#pragma once`
local function add(pieces, file, own_name, once)
  local parts, from, line = {}, 1, 1
  for _, directive in ipairs(file.directives or {}) do
    local before, original = file.text:sub(from, directive.first - 1), file.text:sub(directive.first, directive.last)
    if directive.kind == "has_include" and directive.target then
      parts[#parts + 1] = before .. " 1 " .. ("\\\n"):rep(text.count_newlines(original))
      from = directive.last + 1
    elseif directive.target or directive.kind == "once" and once then
      -- Keep the rest of the directive's line, because a comment may begin there and end on a later line.
      local code = table.concat(parts) .. before
      local replacement = directive.target and include_part(directive.target, own_name) or "#define " .. once
      pieces[#pieces + 1] = { text = code .. " ", name = file.name, line = line }
      pieces[#pieces + 1] = { text = replacement }
      parts, from, line = {}, directive.last + 1, line + text.count_newlines(code .. original)
    end
  end
  pieces[#pieces + 1] = { text = table.concat(parts) .. file.text:sub(from), name = file.name, line = line }
end

---@param included lunacl.Includes
---@param own_name string what follows `#include` when the text includes itself
---@return lunacl.Source
function bundle.join(included, own_name)
  local pieces, once = { { text = "#ifndef LUNACL_FILE" } }, {}
  for _, piece in ipairs(included.pieces) do
    add(pieces, piece, own_name)
  end
  -- Each part is followed by an empty line, in case it ends in a backslash.
  for number, file in ipairs(included.files) do
    once[file.identity] = once[file.identity] or ("LUNACL_ONCE_" .. number)
    pieces[#pieces + 1] = { text = ("\n#elif LUNACL_FILE == %d && !defined %s"):format(number, once[file.identity]) }
    add(pieces, file, own_name, once[file.identity])
  end
  pieces[#pieces + 1] = { text = "\n#endif" }
  return text.join(pieces)
end

return bundle

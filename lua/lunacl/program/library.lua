--- Reads the library's own OpenCL C, which is under kernels/.

local core = require "lunacl.core"

local library = {}

local INTEGERS = { float = "int", double = "long" }

--- Writes a text for one type, such as float16, as kernels/math/formats.cl describes.
---@param text string
---@param ctype string
---@return string
local function for_type(text, ctype)
  local real, lanes = ctype:match "(%l+)(%d*)"
  local words = { real = real, whole = INTEGERS[real], bits = "u" .. INTEGERS[real] }
  text = text:gsub("(%l+)N%f[^%w_]", function(word)
    return (words[word] or word) .. lanes
  end)
  return (text:gsub("%f[%w]real%f[^%w_]", real):gsub("_N%f[^%w_]", "_" .. lanes))
end

--- Replaces each `#include` of a file under kernels/ with its text, the first time only, even if that is
--- under a false `#if`. A file whose functions' names end in N is written for the type that a comment on
--- the line gives, as in "for float16", or else for that of the file which includes it.
---@param text string
---@param seen table<string, true>
---@param outer_type? string float by default
---@return string
function library.with_includes(text, seen, outer_type)
  return (
    text:gsub('#include "([%w_/]+%.cl)"([^\n]*)', function(name, rest)
      local file = core.embedded_file(name)
      local ctype = file:find "%lN%(" and (rest:match "for (%w+)" or outer_type or "float")
      if seen[name .. (ctype or "")] then return "" end
      seen[name .. (ctype or "")] = true
      return library.with_includes(ctype and for_type(file, ctype) or file, seen, ctype or nil)
    end)
  )
end

--- Each of these finds the names of functions, of types or of include guards.
local DEFINITIONS = {
  "\nINLINE [^(\n]-([%w_]+)%(",
  "\ntypedef [^\n]-([%w_]+);%f[\n]",
  "\n} ([%w_]+);",
  "\n#ifndef ([%w_]+)\n#define %1\n",
}

--- Renames some of the things that a text defines.
---@param text string
---@param new_name fun(name: string): string?
---@return string
function library.rename(text, new_name)
  local renamed = {}
  for _, pattern in ipairs(DEFINITIONS) do
    for name in text:gmatch(pattern) do
      renamed[name] = new_name(name)
    end
  end
  return next(renamed) and text:gsub("[%a_][%w_]*", renamed) or text
end

return library

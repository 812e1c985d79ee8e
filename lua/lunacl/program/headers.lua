--- Makes the headers that users' kernels can include, from the library's own files under kernels/.

local library = require "lunacl.program.library"
local memoize = require "lunacl.base.memoize"

local headers = {}

local FILES = { ["lunacl/complex.h"] = "headers/complex.cl", ["lunacl/random.h"] = "headers/random.cl" }

--- Every name gets a prefix, so that none can clash with the user's.
local text_of = memoize(function(file)
  local text = library.with_includes(('#include "%s"'):format(file), { ["common/prelude.cl"] = true })
  local is_macro = {}
  for name in text:gmatch "#define ([%w_]+)" do
    is_macro[name] = true
  end
  text = library.rename(text, function(name)
    return not is_macro[name] and "lunacl_" .. name or nil
  end)
  return (
    text:gsub("[%a_][%w_]*", function(word)
      if word == "INLINE" then return "static inline" end
      return is_macro[word] and "LUNACL_" .. word or word:find "^complex_" and "lunacl_" .. word or nil
    end)
  )
end)

--- Gives the text of one of lunacl's headers, or nil for any other name.
---@param name string
---@return string?
function headers.find(name)
  return FILES[name] and text_of(FILES[name])
end

return headers

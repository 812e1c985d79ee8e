-- Writes the C source that compiles files into the core: lua embed.lua OUTPUT TABLE FILE...
-- Each file is named by its path without the first folder.

local output = assert(io.open(arg[1], "w"))
output:write '#include "base/embedded.h"\n'

local entries = {}
for place = 3, #arg do
  local file <close> = assert(io.open(arg[place], "rb"))
  local bytes = file:read("a"):gsub(".", function(char)
    return char:byte() .. (char == "\n" and ",\n" or ",")
  end)
  output:write(("static const unsigned char file%d[] = {\n%s};\n"):format(place, bytes))
  local name = arg[place]:match "/(.*)"
  entries[#entries + 1] = ('{"%s", file%d, sizeof file%d},\n'):format(name, place, place)
end

output:write(("const EmbeddedFile %s[] = {\n"):format(arg[2]), table.concat(entries), "{0, 0, 0}};\n")
assert(output:close())

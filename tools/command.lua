-- Prints bin/lunacl as it is installed: lua command.lua PREFIX LUA

local prefix, lua = ...
local file <close> = assert(io.open("bin/lunacl", "rb"))
file:read "l"
local script = file:read("a"):gsub("INSTALLED_PREFIX = nil", function()
  return ("INSTALLED_PREFIX = %q"):format(prefix .. "/")
end)
io.write(lua:find "^/" and "#!" or "#!/usr/bin/env ", lua, "\n", script)

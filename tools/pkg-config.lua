-- Prints lunacl.pc: lua pkg-config.lua PREFIX VERSION LIBS

local prefix, version, libs = ...

print(([[
prefix=%s

Name: lunacl
Description: OpenCL from Lua, for embedding
Version: %s
Requires: lua5.4
Cflags: -I${prefix}/include
Libs: -L${prefix}/lib -llunacl %s]]):format(prefix:gsub("[%s'\"\\#]", "\\%0"), version, libs))

rockspec_format = "3.0"
package = "lunacl"
version = "scm-1"

-- `make rock URL=...` writes a copy with the repository's address.
source = { url = "git+file://." }

description = {
  summary = "OpenCL from Lua: kernels, fused arrays, reductions, scans, sorts and images",
  license = "MIT",
  labels = { "opencl", "gpu", "array" },
}

supported_platforms = { "unix", "mingw32" }
dependencies = { "lua >= 5.4, < 5.6" }

-- Only the first is needed. The others are optional, so only their folders are asked for.
external_dependencies = { OPENCL = { header = "CL/cl.h" }, PNG = {}, JPEG = {} }

build = {
  type = "make",
  variables = {
    LUA = "$(LUA)",
    BUILD = "build/rock",
    CFLAGS = "$(CFLAGS)",
    LIBFLAG = "$(LIBFLAG)",
    LUA_CFLAGS = "-I$(LUA_INCDIR)",
    OPENCL_CFLAGS = "-I$(OPENCL_INCDIR)",
    CPPFLAGS = "-I$(PNG_INCDIR) -I$(JPEG_INCDIR)",
    LDFLAGS = "-L$(PNG_LIBDIR) -L$(JPEG_LIBDIR)",
  },
  platforms = { mingw32 = { variables = { LUA_LIBS = "$(LUA_LIBDIR)/$(LUALIB)" } } },
  install_target = "install-modules",
  install_variables = { LUADIR = "$(LUADIR)", LIBDIR = "$(LIBDIR)" },
  install = { bin = { lunacl = "bin/lunacl" } },
  copy_directories = { "docs", "examples", "include" },
}

test = { type = "command", command = "make test" }

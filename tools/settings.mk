# Works out which system and which Lua the Makefile builds for. Any `?=` here can be given to make.

# The compiler says what the system is, which need not be the one that make runs on.
TARGET := $(shell $(CC) -dumpmachine 2>/dev/null)
ifneq ($(findstring mingw,$(TARGET))$(findstring windows,$(TARGET)),)
SYSTEM := windows
else ifneq ($(findstring darwin,$(TARGET))$(findstring macos,$(TARGET)),)
SYSTEM := macos
else
SYSTEM := linux
endif

ifeq ($(SYSTEM),windows)
LUA ?= lua
SO := dll
EXE := .exe
OS_SOURCES := $(wildcard src/os/windows_*.c)
# Otherwise a variable is reached through a pointer, which the linker would merge with a host's of the same name.
SYSTEM_CFLAGS := -mcmodel=small
SYSTEM_LIBS := -lntdll -ladvapi32
# A DLL names the Lua that it belongs to. The compiler's own libraries go inside, so that none is shipped beside it.
MODULE_LIBS = $(LUA_LIBS) $(SYSTEM_LIBS) -static-libgcc -Wl,-Bstatic
# LuaRocks gives paths with backslashes, which the shell would drop.
$(foreach name,LUA LUA_CFLAGS LUA_LIBS OPENCL_CFLAGS CODEC_CFLAGS CODEC_LIBS LUADIR LIBDIR, \
	$(if $(findstring \,$($(name))),$(eval override $(name) := $$(subst \,/,$$($(name))))))
else
SO := so
OS_SOURCES := $(wildcard src/os/posix_*.c) src/os/$(SYSTEM).c
MODULE_LIBS = $(SYSTEM_LIBS)
endif

ifeq ($(SYSTEM),macos)
LUA ?= lua
LIBFLAG ?= -bundle -undefined dynamic_lookup
# Apple's headers end at OpenCL 1.2, and the core also uses later calls where a driver has them.
OPENCL_CFLAGS ?= $(call once,OPENCL_CFLAGS,-I$(shell brew --prefix opencl-headers)/include)
endif

ifeq ($(SYSTEM),linux)
LUA ?= lua5.4
CFLAGS ?= -O2 -g -fno-plt
SYSTEM_LIBS := -ldl -lpthread -lm
endif

CFLAGS ?= -O2 -g
LIBFLAG ?= -shared
NM ?= nm
OBJCOPY ?= objcopy

# These are worked out at their first use, so that `make setup demo` sees what setup installed.
once = $(eval $(1) := $$(2))$(2)
pkg_config = $(shell pkg-config $(1) 2>/dev/null)
LUA_VERSION = $(call once,LUA_VERSION,$(shell $(LUA) -e 'print(_VERSION:sub(5))' 2>/dev/null | tr -d '\r'))
LUA_PACKAGE = $(call once,LUA_PACKAGE,$(firstword $(foreach name,lua$(LUA_VERSION) lua-$(LUA_VERSION) \
	lua$(subst .,,$(LUA_VERSION)),$(if $(call pkg_config,--modversion $(name)),$(name)))))
# A Lua that pkg-config does not know has its headers and its library beside its bin folder.
LUA_PREFIX = $(call once,LUA_PREFIX,$(shell cd "$$(dirname "$$(command -v $(LUA))")/.." && pwd))
LUA_OWN_LIBS = -L$(LUA_PREFIX)/lib $(if $(EXE),,-Wl,-rpath,$(LUA_PREFIX)/lib) -llua
LUA_CFLAGS ?= $(call once,LUA_CFLAGS,$(if $(LUA_PACKAGE),$(call pkg_config,--cflags $(LUA_PACKAGE)),-I$(LUA_PREFIX)/include))
LUA_LIBS ?= $(if $(LUA_PACKAGE),$(call pkg_config,--libs $(LUA_PACKAGE)),$(LUA_OWN_LIBS))
CODEC_CFLAGS ?= $(call pkg_config,--cflags libpng libjpeg)
CODEC_LIBS ?= $(or $(call pkg_config,--libs libpng libjpeg),-lpng -ljpeg)

PARTS_CFLAGS ?= $(call once,PARTS_CFLAGS,$(call pkg_config,--cflags libtiff-4) $(call pkg_config,--cflags libzip))

# The optional parts whose headers are installed.
FOUND_PARTS := $(filter codec fft tiff zip, \
	$(shell $(CC) $(CODEC_CFLAGS) $(PARTS_CFLAGS) $(CPPFLAGS) $(CFLAGS) -E -P tools/parts.h 2>/dev/null))

HEADERS_VERSION = $(call once,HEADERS_VERSION,$(shell echo 'lua LUA_VERSION_NUM' | \
	$(CC) $(LUA_CFLAGS) $(CPPFLAGS) $(CFLAGS) -include lua.h -E -x c - 2>/dev/null | \
	sed -nE 's/^lua[^0-9]*([0-9]).*([0-9])[^0-9]*$$/\1.\2/p'))

# Stops make with one line, unless this Lua and its headers will do.
define check_lua
$(if $(LUA_VERSION),,$(error cannot run $(LUA): install Lua 5.4 or 5.5 (see `make setup`), or pass LUA=COMMAND))
$(if $(filter 5.4 5.5,$(LUA_VERSION)),,$(error lunacl needs Lua 5.4 or 5.5, but $(LUA) is Lua $(LUA_VERSION)))
$(if $(filter-out $(LUA_VERSION),$(HEADERS_VERSION)),$(error $(LUA) is Lua $(LUA_VERSION), but lua.h is that of \
	Lua $(HEADERS_VERSION): name its headers with LUA_CFLAGS=-IFOLDER))
endef

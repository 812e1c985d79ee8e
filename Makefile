# make [all]        build into build/ [LUA=lua5.5] [LUA_CFLAGS=-I...] [PARTS="fft tiff zip"]
# make setup        install what is missing (Debian and Ubuntu), or list what is needed
# make install      [PREFIX=/usr/local] [DESTDIR=...] [IMAGE_FILES=0]; `make uninstall` undoes it
# make rock         pack a source rock [URL=git+https://...] [RELEASE=1]
# make demo         run examples/enhance.lua [IMAGE=in.jpg] [OUTPUT=out.png]
# make test         run the specs [SPECS=spec/primitives/sort_spec.lua]
# make test-all     also the slow ones, on other drivers and systems, under sanitizers and stress; see docs/testing.md
# make bench        time lunacl beside its peers
# make lint         check format, static analysis and types; `make format` rewrites

# The demo's paths travel in the environment, unexpanded, so that any file name stays a file name.
unexport IMAGE OUTPUT

# What setup installs decides what is built, so the other targets wait for a second make.
ifneq ($(filter setup,$(MAKECMDGOALS)),)
OTHER_GOALS := $(filter-out setup,$(MAKECMDGOALS))
.PHONY: $(MAKECMDGOALS)
$(OTHER_GOALS): setup
	@:
setup:
	@sh tools/setup.sh
	$(if $(OTHER_GOALS),@$(MAKE) --no-print-directory $(OTHER_GOALS))
else

include tools/settings.mk

BUILD ?= build
IMAGE_FILES ?= $(if $(filter codec,$(FOUND_PARTS)),1,0)
PARTS ?= $(filter-out codec,$(FOUND_PARTS))
PREFIX ?= /usr/local
LUADIR ?= $(PREFIX)/share/lua/$(LUA_VERSION)
LIBDIR ?= $(PREFIX)/lib/lua/$(LUA_VERSION)
URL ?= git+file://$(CURDIR)
OUTPUT ?= enhanced.png

LANGUAGE = -std=c11 -D_GNU_SOURCE -DIMAGE_FILES=$(IMAGE_FILES) $(PARTS:%=-DHAS_%) -Isrc -Iinclude \
	$(LUA_CFLAGS) $(OPENCL_CFLAGS) $(PARTS_CFLAGS)
WARNINGS = -Wall -Wextra -Wshadow
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden $(SYSTEM_CFLAGS) -MMD $(CPPFLAGS) $(CFLAGS)

KERNELS := $(sort $(wildcard kernels/*/*.cl))
REFERENCE := $(sort $(wildcard docs/reference/*.md))
CORE_SOURCES := $(filter-out src/codec/% src/fft/% src/tiff/% src/zip/% src/static/% src/os/%,$(wildcard src/*.c src/*/*.c)) \
	src/os/exit_hooks.c $(OS_SOURCES) $(wildcard $(PARTS:%=src/%/*.c))
CORE_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(CORE_SOURCES)) $(BUILD)/embedded.o
CODEC := $(if $(filter 0,$(IMAGE_FILES)),,codec)
CODEC_OBJECTS := $(if $(CODEC),$(patsubst %.c,$(BUILD)/%.o,$(wildcard src/codec/*.c)))
MODULES := $(patsubst %,$(BUILD)/lunacl/%.$(SO),core $(CODEC))
LUA_MODULES := $(sort $(filter-out lua/lunacl/meta/%,$(wildcard lua/lunacl/*.lua lua/lunacl/*/*.lua)))
# What is in the archive depends on IMAGE_FILES, so each setting has its own.
STATIC := $(BUILD)/static$(IMAGE_FILES)
STATIC_LIBS = $(if $(CODEC),$(CODEC_LIBS)) $(SYSTEM_LIBS)
VERSION := $(shell sed -n 's/.*define LUNACL_VERSION "\(.*\)".*/\1/p' include/lunacl.h)
ROCKSPEC := lunacl-$(if $(RELEASE),$(VERSION),scm)-1.rockspec
HOST_FILES := lib/pkgconfig/lunacl.pc lib/cmake/lunacl/lunaclConfig.cmake lib/cmake/lunacl/lunaclConfigVersion.cmake

# A Lua for Windows reads paths with a drive, and not those of MSYS2's shell.
native = $(if $(EXE),$(shell cygpath -m "$(1)"),$(1))
IN_TREE = LUA_PATH="$(call native,$(CURDIR))/lua/?.lua;$(call native,$(CURDIR))/lua/?/init.lua;$${LUA_PATH:-;}" \
	LUA_CPATH="$(call native,$(abspath $(BUILD)))/?.$(SO);$${LUA_CPATH:-;}"

.PHONY: all demo install install-modules uninstall rock rockspec clean always
.DELETE_ON_ERROR:

all: $(MODULES)

# This file changes with the system, the Lua or the parts, and so has everything built again.
$(BUILD)/settings: always
	@$(strip $(check_lua))mkdir -p $(@D)
	@echo "$(SYSTEM) $(LUA_VERSION) $(PARTS)" | cmp -s - $@ || echo "$(SYSTEM) $(LUA_VERSION) $(PARTS)" >$@

$(CORE_OBJECTS) $(CODEC_OBJECTS) $(BUILD)/embedded.c $(BUILD)/modules.c $(STATIC)/preload.o: $(BUILD)/settings

$(BUILD)/src/codec/%.o: src/codec/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(CODEC_CFLAGS) -c $< -o $@

# VkFFT is large, and only writes the text of kernels. So it is not worth optimising.
$(BUILD)/src/fft/planner.o: src/fft/planner.c
	@mkdir -p $(@D)
	$(COMPILE) -O0 -g0 -w -fno-sanitize=all -c $< -o $@

$(BUILD)/src/%.o: src/%.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/embedded.c: tools/embed.lua $(KERNELS) $(REFERENCE)
	@$(LUA) tools/embed.lua $@ embedded_files $(KERNELS) $(REFERENCE)

$(BUILD)/modules.c: tools/embed.lua $(LUA_MODULES)
	@$(LUA) tools/embed.lua $@ embedded_modules $(LUA_MODULES)

$(BUILD)/%.o: $(BUILD)/%.c
	$(COMPILE) -c $< -o $@

$(BUILD)/lunacl/core.$(SO): $(CORE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LIBFLAG) $(CFLAGS) $(LDFLAGS) $^ -o $@ $(MODULE_LIBS)

$(BUILD)/lunacl/codec.$(SO): $(CODEC_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LIBFLAG) $(CFLAGS) $(LDFLAGS) $^ -o $@ $(CODEC_LIBS) $(MODULE_LIBS)

$(STATIC)/preload.o: src/static/preload.c include/lunacl.h
	@mkdir -p $(@D)
	$(COMPILE) -fvisibility=default -c $< -o $@

# A host must not see the private symbols. So the archive is one object in which they are local, as
# Apple's linker makes them by itself. On Windows that would break the unwind tables, so they get a prefix.
$(STATIC)/liblunacl.a: $(STATIC)/preload.o $(BUILD)/modules.o $(CORE_OBJECTS) $(CODEC_OBJECTS)
	rm -f $@
ifeq ($(SYSTEM),windows)
	$(AR) qcs $@ $^
	$(NM) -g --defined-only $@ | awk '$$3 != "" && $$3 !~ /^(lunacl_|luaopen_)/ { print $$3, "lunacl_private_" $$3 }' | \
		sort -u >$(STATIC)/names
	$(OBJCOPY) --redefine-syms=$(STATIC)/names $@
else
	$(CC) -r -nostdlib $^ -o $(STATIC)/lunacl.o
	$(if $(filter linux,$(SYSTEM)),$(OBJCOPY) --localize-hidden $(STATIC)/lunacl.o)
	$(AR) rcs $@ $(STATIC)/lunacl.o
endif

demo: export DEMO_IMAGE := $(value IMAGE)
demo: export DEMO_OUTPUT := $(value OUTPUT)
demo: all
	@$(IN_TREE) $(LUA) examples/enhance.lua "$$DEMO_IMAGE" "$$DEMO_OUTPUT"

# LuaRocks calls this with its own LUADIR and LIBDIR.
install-modules: all
	mkdir -p "$(DESTDIR)$(LUADIR)" "$(DESTDIR)$(LIBDIR)/lunacl"
	rm -rf "$(DESTDIR)$(LUADIR)/lunacl"
	cp -R lua/lunacl "$(DESTDIR)$(LUADIR)"
	install -m 755 $(MODULES) "$(DESTDIR)$(LIBDIR)/lunacl"

install: install-modules $(STATIC)/liblunacl.a
	for folder in bin include lib/pkgconfig lib/cmake/lunacl; do mkdir -p "$(DESTDIR)$(PREFIX)/$$folder"; done
	install -m 644 include/lunacl.h "$(DESTDIR)$(PREFIX)/include"
	install -m 644 $(STATIC)/liblunacl.a "$(DESTDIR)$(PREFIX)/lib"
	$(LUA) tools/command.lua "$(PREFIX)" "$(if $(EXE),lua,$(LUA))" | tr -d '\r' >"$(DESTDIR)$(PREFIX)/bin/lunacl"
	chmod 755 "$(DESTDIR)$(PREFIX)/bin/lunacl"
	$(if $(EXE),printf '@lua "%%~dp0lunacl" %%*\r\n' >"$(DESTDIR)$(PREFIX)/bin/lunacl.bat")
	for file in $(HOST_FILES); do \
		$(LUA) tools/host-files.lua "$${file##*/}" "$(PREFIX)" $(VERSION) "$(STATIC_LIBS)" "$(OPENCL_CFLAGS)" \
			"$(LUA_CFLAGS)" "$(LUA_LIBS)" >"$(DESTDIR)$(PREFIX)/$$file" || exit; done

uninstall:
	@$(strip $(check_lua))
	rm -rf "$(DESTDIR)$(LUADIR)/lunacl" "$(DESTDIR)$(LIBDIR)/lunacl"
	for file in bin/lunacl bin/lunacl.bat include/lunacl.h lib/liblunacl.a $(HOST_FILES); do rm -f "$(DESTDIR)$(PREFIX)/$$file"; done

# The versioned rockspec is the development one, with the header's version.
rockspec:
	rm -f $(filter-out %-scm-1.rockspec,$(wildcard rockspec/*.rockspec))
	sed 's/^version = .*/version = "$(VERSION)-1"/; /^source = /s/ }/, tag = "v$(VERSION)" }/' \
		rockspec/lunacl-scm-1.rockspec >rockspec/lunacl-$(VERSION)-1.rockspec

# The rockspec for the repository at URL, and a rock that holds its last commit, or with RELEASE=1 the version's tag.
rock: export ROCK_URL := $(URL)
rock:
	@$(strip $(check_lua))mkdir -p $(BUILD)
	{ cat rockspec/$(ROCKSPEC); $(LUA) -e 'print(("source.url = %q"):format(os.getenv "ROCK_URL"))'; } \
		>$(BUILD)/$(ROCKSPEC)
	cd $(BUILD) && luarocks --lua-version $(LUA_VERSION) pack $(ROCKSPEC)

clean:
	rm -rf $(BUILD)

include tools/checks.mk

# A header that has been moved or removed since the last build must not stop this one.
src/%.h: ;

-include $(CORE_OBJECTS:.o=.d) $(CODEC_OBJECTS:.o=.d)

endif

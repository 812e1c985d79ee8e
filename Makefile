# make [all]        build into build/
# make setup        install what is missing (Debian and Ubuntu), or list what is needed
# make demo         run examples/enhance.lua [IMAGE=in.jpg] [OUTPUT=out.png]
# make test         run the specs [SPECS=spec/sort_spec.lua]
# make test-races   run the kernels' specs under Oclgrind
# make test-all     both, and the specs that need gigabytes
# make bench        time lunacl beside its peers
# make lint         check format, static analysis and types; `make format` rewrites

LUA ?= lua5.4
BUILD ?= build
CFLAGS ?= -O2 -g
LIBFLAG ?= -shared
OUTPUT ?= enhanced.png
SPECS ?= $(shell ls -S spec/*_spec.lua)
RACE_SPECS ?= spec/reduce_spec.lua spec/scan_spec.lua spec/sort_spec.lua spec/select_spec.lua \
	spec/transfer_spec.lua

# Expanded when used, so that `make setup demo` sees what setup installed.
LUA_CFLAGS ?= $(shell pkg-config --cflags lua5.4 2>/dev/null)
CODEC_CFLAGS ?= $(shell pkg-config --cflags libpng libjpeg 2>/dev/null)
CODEC_LIBS ?= $(shell pkg-config --libs libpng libjpeg 2>/dev/null || echo -lpng -ljpeg)
LANGUAGE = -std=c11 -D_GNU_SOURCE -Isrc $(LUA_CFLAGS)
WARNINGS = -Wall -Wextra -Wshadow
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden -MMD $(CPPFLAGS) $(CFLAGS)

KERNELS := $(sort $(wildcard kernels/*/*.cl))
CORE_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard src/*.c)) $(BUILD)/embedded.o
CODEC_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard src/codec/*.c))
MODULES := $(BUILD)/lunacl/core.so $(BUILD)/lunacl/codec.so
SPEC_MODULES := $(patsubst %,$(BUILD)/spec/%.so,faulty bare process)
C_FILES := $(wildcard src/*.[ch] src/*/*.[ch] spec/*/*.c bench/*.c)

IN_TREE = LUA_PATH="$(CURDIR)/lua/?.lua;$(CURDIR)/lua/?/init.lua;$${LUA_PATH:-;}" \
	LUA_CPATH="$(abspath $(BUILD))/?.so;$${LUA_CPATH:-;}"

.PHONY: all setup demo test test-races test-all bench bench-compiled sweep chart lint format install-modules clean
.DELETE_ON_ERROR:

all: $(MODULES)

setup:
	@sh tools/setup.sh

# With -j, the build still waits for a setup named on the same command line.
$(CORE_OBJECTS) $(CODEC_OBJECTS) $(SPEC_MODULES) $(BUILD)/embedded.c: | $(filter setup,$(MAKECMDGOALS))

$(BUILD)/src/codec/%.o: src/codec/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(CODEC_CFLAGS) -c $< -o $@

$(BUILD)/src/%.o: src/%.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/embedded.c: tools/embed.lua $(KERNELS)
	@mkdir -p $(@D)
	@$(LUA) tools/embed.lua $@ $(KERNELS)

$(BUILD)/embedded.o: $(BUILD)/embedded.c
	$(COMPILE) -c $< -o $@

$(BUILD)/lunacl/core.so: $(CORE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LIBFLAG) $(CFLAGS) $(LDFLAGS) $^ -o $@ -ldl -lpthread -lm

$(BUILD)/lunacl/codec.so: $(CODEC_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LIBFLAG) $(CFLAGS) $(LDFLAGS) $^ -o $@ $(CODEC_LIBS)

$(BUILD)/spec/%.so: spec/driver/%.c src/loader.h
	@mkdir -p $(@D)
	$(COMPILE) $(LIBFLAG) $< -o $@ -ldl

$(BUILD)/spec/bare.so: spec/driver/faulty.c src/loader.h
	@mkdir -p $(@D)
	$(COMPILE) -DBARE $(LIBFLAG) $< -o $@ -ldl

$(BUILD)/bench/launch.so: bench/launch.c
	@mkdir -p $(@D)
	$(COMPILE) $(LIBFLAG) $< -o $@ -l:libOpenCL.so.1

# The paths travel in the environment, unexpanded, so that any file name stays a file name.
unexport IMAGE OUTPUT
demo: export DEMO_IMAGE := $(value IMAGE)
demo: export DEMO_OUTPUT := $(value OUTPUT)
demo: all
	@$(IN_TREE) $(LUA) examples/enhance.lua "$$DEMO_IMAGE" "$$DEMO_OUTPUT"

test: all $(SPEC_MODULES)
	@$(IN_TREE) LUA=$(LUA) sh tools/run-specs.sh $(SPECS)

test-races: all
	@$(IN_TREE) LUA=$(LUA) sh tools/check-races.sh $(RACE_SPECS)

test-all: test test-races
	@$(IN_TREE) LUA=$(LUA) sh tools/run-specs.sh spec/large/*_spec.lua

bench: all $(BUILD)/bench/launch.so
	@$(IN_TREE) LUA=$(LUA) $(LUA) bench/run.lua $(ROWS)

bench-compiled: all
	@$(IN_TREE) $(LUA) bench/compiled.lua

sweep: all
	@$(IN_TREE) $(LUA) bench/sweep.lua

chart:
	$(LUA) bench/chart.lua <docs/performance.md >docs/performance.svg

lint:
	clang-format --dry-run --Werror $(C_FILES) $(KERNELS)
	printf '%s\n' $(filter %.c,$(C_FILES)) | \
		xargs -P "$$(nproc)" -I{} clang-tidy --quiet {} -- $(LANGUAGE) $(WARNINGS) $(CODEC_CFLAGS)
	stylua --check .
	luacheck --quiet . bin/lunacl
	lua-language-server --check=lua --checklevel=Warning --configpath="$(CURDIR)/.luarc.json" \
		--logpath="$(abspath $(BUILD))/types"

format:
	clang-format -i $(C_FILES) $(KERNELS)
	stylua .

# LUADIR and LIBDIR are where Lua looks for modules; LuaRocks passes its own.
install-modules: all
	@test -n "$(LUADIR)" -a -n "$(LIBDIR)" || { echo "set LUADIR and LIBDIR" >&2; exit 2; }
	mkdir -p "$(DESTDIR)$(LUADIR)" "$(DESTDIR)$(LIBDIR)/lunacl"
	cp -R lua/lunacl "$(DESTDIR)$(LUADIR)"
	cp $(MODULES) "$(DESTDIR)$(LIBDIR)/lunacl"

clean:
	rm -rf $(BUILD)

-include $(CORE_OBJECTS:.o=.d) $(CODEC_OBJECTS:.o=.d)

# make [all]        build into build/
# make setup        install what is missing (Debian and Ubuntu), or list what is needed
# make install      [PREFIX=/usr/local] [DESTDIR=...] [IMAGE_FILES=0]; `make uninstall` undoes it
# make rock         pack a source rock [URL=git+https://...]
# make demo         run examples/enhance.lua [IMAGE=in.jpg] [OUTPUT=out.png]
# make test         run the specs [SPECS=spec/primitives/sort_spec.lua]
# make test-all     also the slow ones, on other drivers, under sanitizers and under stress; see docs/testing.md
# make bench        time lunacl beside its peers
# make lint         check format, static analysis and types; `make format` rewrites

LUA ?= lua5.4
BUILD ?= build
CFLAGS ?= -O2 -g -fno-plt
LIBFLAG ?= -shared
IMAGE_FILES ?= 1
PREFIX ?= /usr/local
LUADIR ?= $(PREFIX)/share/lua/5.4
LIBDIR ?= $(PREFIX)/lib/lua/5.4
URL ?= git+file://$(CURDIR)
OBJCOPY ?= objcopy
OUTPUT ?= enhanced.png
# Largest first, so that the cores finish together. These three folders have targets of their own.
ALL_SPECS := $(filter-out spec/large/% spec/remote/% spec/stress/%,$(shell ls -S spec/*_spec.lua spec/*/*_spec.lua))
# These build some hundreds of kernels, which takes minutes with cold caches.
SLOW_SPECS := spec/image/image_reference_spec.lua spec/examples_spec.lua spec/linalg/libraries_spec.lua \
	spec/api/accuracy_spec.lua spec/array/selection_spec.lua spec/image/strips_spec.lua
CHOSEN_SPECS = $(or $(SPECS),$(ALL_SPECS))
# Oclgrind cannot wait for user events, and is too slow for CLBlast, photographs and long loops.
RACE_SPECS ?= $(filter-out $(foreach name,docs embedding event examples image_files image_reference \
	libraries process throttle,%/$(name)_spec.lua),$(ALL_SPECS))
DRIVERS ?= $(BUILD)/drivers
DRIVER_NAMES ?= groups-1 groups-12 pocl7 intel rusticl

# Expanded when used, so that `make setup demo` sees what setup installed.
LUA_CFLAGS ?= $(shell pkg-config --cflags lua5.4 2>/dev/null)
CODEC_CFLAGS ?= $(shell pkg-config --cflags libpng libjpeg 2>/dev/null)
CODEC_LIBS ?= $(shell pkg-config --libs libpng libjpeg 2>/dev/null || echo -lpng -ljpeg)
LANGUAGE = -std=c11 -D_GNU_SOURCE -DIMAGE_FILES=$(IMAGE_FILES) -Isrc -Iinclude $(LUA_CFLAGS)
WARNINGS = -Wall -Wextra -Wshadow
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden -MMD $(CPPFLAGS) $(CFLAGS)

KERNELS := $(sort $(wildcard kernels/*/*.cl))
CORE_SOURCES := $(filter-out src/codec/% src/static/%,$(wildcard src/*.c src/*/*.c))
CORE_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(CORE_SOURCES)) $(BUILD)/embedded.o
CODEC := $(if $(filter 0,$(IMAGE_FILES)),,codec)
CODEC_OBJECTS := $(if $(CODEC),$(patsubst %.c,$(BUILD)/%.o,$(wildcard src/codec/*.c)))
MODULES := $(patsubst %,$(BUILD)/lunacl/%.so,core $(CODEC))
LUA_MODULES := $(sort $(filter-out lua/lunacl/meta/%,$(wildcard lua/lunacl/*.lua lua/lunacl/*/*.lua)))
# What is in the archive depends on IMAGE_FILES, so each setting has its own.
STATIC := $(BUILD)/static$(IMAGE_FILES)
STATIC_LIBS = $(if $(CODEC),$(CODEC_LIBS)) -ldl -lpthread -lm
VERSION := $(shell sed -n 's/.*define LUNACL_VERSION "\(.*\)"/\1/p' include/lunacl.h)
SPEC_MODULES := $(patsubst %,$(BUILD)/spec/%.so,faulty bare process refusing_clblast) $(BUILD)/spec/host
C_FILES := $(wildcard include/*.h src/*.[ch] src/*/*.[ch] spec/*/*.c bench/*.c examples/*/*.c)

IN_TREE = LUA_PATH="$(CURDIR)/lua/?.lua;$(CURDIR)/lua/?/init.lua;$${LUA_PATH:-;}" \
	LUA_CPATH="$(abspath $(BUILD))/?.so;$${LUA_CPATH:-;}"

.PHONY: all setup drivers demo lint format annotations install install-modules uninstall rock clean
.PHONY: test test-slow test-large test-races test-drivers test-remote test-sanitized test-stress test-all
.PHONY: bench bench-compiled bench-shards bench-tuning bench-lengths sweep chart
.DELETE_ON_ERROR:

all: $(MODULES)

setup:
	@sh tools/setup.sh

# With -j, the build still waits for a setup named on the same command line.
$(CORE_OBJECTS) $(CODEC_OBJECTS) $(SPEC_MODULES) $(BUILD)/embedded.c $(BUILD)/modules.c $(STATIC)/preload.o: \
	| $(filter setup,$(MAKECMDGOALS))

$(BUILD)/src/codec/%.o: src/codec/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(CODEC_CFLAGS) -c $< -o $@

$(BUILD)/src/%.o: src/%.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/embedded.c: tools/embed.lua $(KERNELS)
	@mkdir -p $(@D)
	@$(LUA) tools/embed.lua $@ embedded_files $(KERNELS)

$(BUILD)/modules.c: tools/embed.lua $(LUA_MODULES)
	@mkdir -p $(@D)
	@$(LUA) tools/embed.lua $@ embedded_modules $(LUA_MODULES)

$(BUILD)/%.o: $(BUILD)/%.c
	$(COMPILE) -c $< -o $@

$(BUILD)/lunacl/core.so: $(CORE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LIBFLAG) $(CFLAGS) $(LDFLAGS) $^ -o $@ -ldl -lpthread -lm

$(BUILD)/lunacl/codec.so: $(CODEC_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LIBFLAG) $(CFLAGS) $(LDFLAGS) $^ -o $@ $(CODEC_LIBS)

$(STATIC)/preload.o: src/static/preload.c include/lunacl.h
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

# One object, so that all but the public symbols can be made local.
$(STATIC)/liblunacl.a: $(STATIC)/preload.o $(BUILD)/modules.o $(CORE_OBJECTS) $(CODEC_OBJECTS)
	$(LD) -r $^ -o $(STATIC)/lunacl.o
	$(OBJCOPY) --localize-hidden $(STATIC)/lunacl.o
	rm -f $@ && $(AR) rcs $@ $(STATIC)/lunacl.o

$(BUILD)/spec/host: spec/support/host.c $(STATIC)/liblunacl.a
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) $^ -o $@ $$(pkg-config --libs lua5.4) -l:libOpenCL.so.1 $(STATIC_LIBS)

$(BUILD)/spec/%.so: spec/support/%.c src/base/loader.h
	@mkdir -p $(@D)
	$(COMPILE) $(LIBFLAG) $< -o $@ -ldl

$(BUILD)/spec/bare.so: spec/support/faulty.c src/base/loader.h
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
	@$(IN_TREE) LUA=$(LUA) SPEC_HOST=$(BUILD)/spec/host sh tools/run-specs.sh \
		$(or $(SPECS),$(filter-out $(SLOW_SPECS),$(ALL_SPECS)))

test-slow:
	@$(MAKE) -s test SPECS="$(SLOW_SPECS)"

test-races: all $(SPEC_MODULES)
	@$(IN_TREE) LUA=$(LUA) sh tools/check-races.sh $(RACE_SPECS)

test-large: all
	@$(IN_TREE) LUA=$(LUA) sh tools/run-specs.sh spec/large/*_spec.lua

test-stress: all $(SPEC_MODULES)
	@$(IN_TREE) LUA=$(LUA) sh tools/run-specs.sh spec/stress/stress_spec.lua

drivers:
	@sh tools/install-drivers.sh "$(DRIVERS)"

test-drivers: all $(SPEC_MODULES)
	@for name in $(DRIVER_NAMES); do \
		sh tools/on-driver.sh "$(DRIVERS)" $$name $(MAKE) -s test SPECS="$(CHOSEN_SPECS)" || exit; done

test-remote: export POCL_REMOTE ?= $(abspath $(DRIVERS))/remote
test-remote: all
	@$(IN_TREE) LUA=$(LUA) sh tools/with-servers.sh sh tools/run-specs.sh spec/shard/shard_spec.lua
	@$(IN_TREE) LUA=$(LUA) sh tools/run-specs.sh spec/remote/*_spec.lua

test-sanitized:
	@LUA=$(LUA) MAKE=$(MAKE) BUILD=$(BUILD)/sanitized \
		sh tools/on-driver.sh "$(DRIVERS)" pocl7 sh tools/check-sanitized.sh $(CHOSEN_SPECS)

test-all: test test-slow test-large test-races test-drivers test-remote test-sanitized test-stress
	@$(MAKE) -s test-drivers DRIVER_NAMES="two-devices pocl7+intel" SPECS=spec/shard/shard_spec.lua

bench: all $(BUILD)/bench/launch.so
	@$(IN_TREE) LUA=$(LUA) $(LUA) bench/run.lua $(ROWS)

bench-compiled: all
	@$(IN_TREE) $(LUA) bench/compiled.lua

bench-shards: all
	@$(IN_TREE) $(LUA) bench/shards.lua

bench-tuning: all
	@$(IN_TREE) $(LUA) bench/tuning.lua $(ROWS)

sweep: all
	@$(IN_TREE) $(LUA) bench/sweep.lua $(ROWS)

bench-lengths: all
	@$(IN_TREE) $(LUA) bench/lengths.lua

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

annotations: all
	@$(IN_TREE) $(LUA) tools/annotate.lua >lua/lunacl/meta/api.lua

# LuaRocks calls this with its own LUADIR and LIBDIR.
install-modules: all
	mkdir -p "$(DESTDIR)$(LUADIR)" "$(DESTDIR)$(LIBDIR)/lunacl"
	rm -rf "$(DESTDIR)$(LUADIR)/lunacl"
	cp -R lua/lunacl "$(DESTDIR)$(LUADIR)"
	install -m 755 $(MODULES) "$(DESTDIR)$(LIBDIR)/lunacl"

install: install-modules $(STATIC)/liblunacl.a
	install -D -m 755 bin/lunacl "$(DESTDIR)$(PREFIX)/bin/lunacl"
	install -D -m 644 include/lunacl.h "$(DESTDIR)$(PREFIX)/include/lunacl.h"
	install -D -m 644 $(STATIC)/liblunacl.a "$(DESTDIR)$(PREFIX)/lib/liblunacl.a"
	mkdir -p "$(DESTDIR)$(PREFIX)/lib/pkgconfig"
	$(LUA) tools/pkg-config.lua "$(PREFIX)" $(VERSION) "$(STATIC_LIBS)" \
		>"$(DESTDIR)$(PREFIX)/lib/pkgconfig/lunacl.pc"

uninstall:
	rm -rf "$(DESTDIR)$(LUADIR)/lunacl" "$(DESTDIR)$(LIBDIR)/lunacl"
	for file in bin/lunacl include/lunacl.h lib/liblunacl.a lib/pkgconfig/lunacl.pc; do \
		rm -f "$(DESTDIR)$(PREFIX)/$$file"; done

# The rockspec for the repository at URL, and a rock that holds its last commit.
rock: export ROCK_URL := $(URL)
rock:
	@mkdir -p $(BUILD)
	{ cat rockspec/lunacl-scm-1.rockspec; $(LUA) -e 'print(("source.url = %q"):format(os.getenv "ROCK_URL"))'; } \
		>$(BUILD)/lunacl-scm-1.rockspec
	cd $(BUILD) && luarocks --lua-version 5.4 pack lunacl-scm-1.rockspec

clean:
	rm -rf $(BUILD)

# A header that has been moved or removed since the last build must not stop this one.
src/%.h: ;

-include $(CORE_OBJECTS:.o=.d) $(CODEC_OBJECTS:.o=.d)

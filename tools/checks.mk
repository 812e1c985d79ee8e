# The Makefile's targets for contributors: specs, benchmarks and lint. docs/testing.md describes them.

# Largest first, so that the cores finish together. These three folders have targets of their own.
ALL_SPECS := $(filter-out spec/large/% spec/remote/% spec/stress/%,$(shell ls -S spec/*_spec.lua spec/*/*_spec.lua))
# These build some hundreds of kernels, which takes minutes with cold caches.
SLOW_SPECS := spec/image/image_reference_spec.lua spec/examples_spec.lua spec/linalg/libraries_spec.lua \
	spec/api/accuracy_spec.lua spec/array/selection_spec.lua spec/image/strips_spec.lua spec/primitives/sort_spec.lua \
	spec/shard/shard_spec.lua spec/generators/generators_spec.lua spec/array/extremes_spec.lua spec/docs_spec.lua \
	spec/tune_spec.lua spec/array/functions_spec.lua spec/image/windows_spec.lua spec/fft/fft_spec.lua \
	spec/linalg/linalg_spec.lua spec/prompt/reference_spec.lua spec/compiler/compiler_random_spec.lua \
	spec/array/scatter_spec.lua spec/linalg/matmul_spec.lua
CHOSEN_SPECS = $(or $(SPECS),$(ALL_SPECS))
# Oclgrind cannot wait for user events, and is too slow for CLBlast, photographs and long loops.
RACE_SPECS ?= $(filter-out $(foreach name,docs embedding event examples image_files image_reference \
	libraries process throttle tune,%/$(name)_spec.lua),$(ALL_SPECS))
DRIVERS ?= $(BUILD)/drivers
DRIVER_NAMES ?= groups-1 groups-12 pocl7 intel rusticl

SPEC_HOST := $(BUILD)/spec/host$(EXE)
SPEC_MODULES := $(patsubst %,$(BUILD)/spec/%.$(SO),faulty bare process refusing_clblast) $(SPEC_HOST)
C_FILES := $(wildcard include/*.h src/*.[ch] src/*/*.[ch] spec/*/*.c bench/*.c examples/*/*.c)
WINDOWS_FILES := $(wildcard src/os/windows_*.c)
OPENCL_LIBS ?= $(if $(filter macos,$(SYSTEM)),-framework OpenCL,$(if $(EXE),-lOpenCL,-l:libOpenCL.so.1))

.PHONY: drivers lint format reference spec-modules
.PHONY: test test-slow test-large test-races test-drivers test-remote test-sanitized test-stress test-all
.PHONY: test-lua5.5 test-windows check-macos check-gpus
.PHONY: bench bench-compiled bench-shards bench-tuning bench-lengths sweep chart

spec-modules: all $(SPEC_MODULES)

$(SPEC_MODULES) $(BUILD)/bench/launch.$(SO): $(BUILD)/settings

$(SPEC_HOST): spec/support/host.c $(STATIC)/liblunacl.a
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) $< $(STATIC)/liblunacl.a -o $@ $(OPENCL_LIBS) $(STATIC_LIBS) $(LUA_LIBS) -pthread $(if $(EXE),-static)

OS_OBJECTS := $(filter $(BUILD)/src/os/%,$(CORE_OBJECTS))

$(BUILD)/spec/%.$(SO): spec/support/%.c src/base/loader.h $(OS_OBJECTS)
	@mkdir -p $(@D)
	$(COMPILE) $(LIBFLAG) $< $(OS_OBJECTS) -o $@ $(MODULE_LIBS)

$(BUILD)/spec/bare.$(SO): spec/support/faulty.c src/base/loader.h $(OS_OBJECTS)
	@mkdir -p $(@D)
	$(COMPILE) -DBARE $(LIBFLAG) $< $(OS_OBJECTS) -o $@ $(MODULE_LIBS)

$(BUILD)/bench/launch.$(SO): bench/launch.c
	@mkdir -p $(@D)
	$(COMPILE) $(LIBFLAG) $< -o $@ $(OPENCL_LIBS) $(MODULE_LIBS)

test: spec-modules
	@$(IN_TREE) LUA=$(LUA) SPEC_HOST=$(SPEC_HOST) sh tools/run-specs.sh \
		$(or $(SPECS),$(filter-out $(SLOW_SPECS),$(ALL_SPECS)))

test-slow:
	@$(MAKE) -s test SPECS="$(filter $(SLOW_SPECS),$(ALL_SPECS))"

test-races: spec-modules
	@$(IN_TREE) LUA=$(LUA) sh tools/check-races.sh $(RACE_SPECS)

test-large: all
	@$(IN_TREE) LUA=$(LUA) sh tools/run-specs.sh spec/large/*_spec.lua

test-stress: spec-modules
	@$(IN_TREE) LUA=$(LUA) sh tools/run-specs.sh spec/stress/stress_spec.lua

drivers:
	@sh tools/install-drivers.sh "$(DRIVERS)"
	@sh tools/build-luas.sh "$(DRIVERS)"

test-drivers: spec-modules
	@for name in $(DRIVER_NAMES); do \
		sh tools/on-driver.sh "$(DRIVERS)" $$name $(MAKE) -s test SPECS="$(CHOSEN_SPECS)" || exit; done

test-remote: export POCL_REMOTE ?= $(abspath $(DRIVERS))/remote
test-remote: all
	@$(IN_TREE) LUA=$(LUA) sh tools/with-servers.sh sh tools/run-specs.sh spec/shard/shard_spec.lua
	@$(IN_TREE) LUA=$(LUA) sh tools/run-specs.sh spec/remote/*_spec.lua

test-lua5.5:
	@sh tools/on-driver.sh "$(DRIVERS)" lua5.5 $(MAKE) -s test BUILD=$(BUILD)/lua5.5 \
		LUA="$(abspath $(DRIVERS))/lua5.5/bin/lua" SPECS="$(CHOSEN_SPECS)"

test-windows:
	@LUA=$(LUA) MAKE=$(MAKE) BUILD=$(BUILD)/windows sh tools/check-windows.sh "$(DRIVERS)" $(CHOSEN_SPECS)

check-macos: spec-modules
	@LUA=$(LUA) MAKE=$(MAKE) BUILD=$(BUILD)/macos sh tools/check-macos.sh "$(DRIVERS)"
	@LUNACL_LIBRARY=$(abspath $(BUILD))/spec/faulty.so FAULT_APPLE=1 $(MAKE) -s test SPECS="$(CHOSEN_SPECS)"

check-gpus: all
	@$(IN_TREE) $(LUA) tools/check-gpus.lua "$(DRIVERS)" $(BUILD)/gpus

test-sanitized:
	@LUA=$(LUA) MAKE=$(MAKE) BUILD=$(BUILD)/sanitized \
		sh tools/on-driver.sh "$(DRIVERS)" pocl7 sh tools/check-sanitized.sh $(CHOSEN_SPECS)

test-all: test test-slow test-large test-races test-drivers test-remote test-sanitized test-stress \
	test-lua5.5 test-windows check-macos check-gpus
	@$(MAKE) -s test-drivers DRIVER_NAMES="two-devices pocl7+intel" SPECS=spec/shard/shard_spec.lua

bench: all $(BUILD)/bench/launch.$(SO)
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
	printf '%s\n' $(filter-out $(WINDOWS_FILES) src/os/macos.c,$(filter %.c,$(C_FILES))) | \
		xargs -P "$$(nproc)" -I{} clang-tidy --quiet {} -- $(LANGUAGE) $(WARNINGS) $(CODEC_CFLAGS)
	printf '%s\n' $(WINDOWS_FILES) | \
		xargs -P "$$(nproc)" -I{} clang-tidy --quiet {} -- --target=x86_64-w64-mingw32 -std=c11 -Isrc $(WARNINGS)
	clang-tidy --quiet src/os/macos.c -- --target=arm64-apple-macos13 -std=c11 -Isrc $(WARNINGS) \
		$(addprefix -isystem,$(wildcard $(DRIVERS)/zig/lib/zig/libc/include/any-macos-any))
	stylua --check .
	luacheck --quiet . bin/lunacl
	lua-language-server --check=lua --checklevel=Warning --configpath="$(CURDIR)/.luarc.json" \
		--logpath="$(abspath $(BUILD))/types"

format:
	clang-format -i $(C_FILES) $(KERNELS)
	stylua .

reference:
	@$(LUA) tools/reference.lua docs/reference

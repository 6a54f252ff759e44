# Short names for the CMake build. Pass its options as CMAKE_FLAGS="-DNAME=VALUE ...".
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)

configure = cmake -S . -B "$(BUILD)" --log-level=WARNING $(CMAKE_FLAGS)
compile = MAKEFLAGS=--no-print-directory cmake --build "$(BUILD)" --parallel $(JOBS)

.PHONY: all install demo test clean
.NOTPARALLEL:

all:
	@sh scripts/setup --check build
	$(configure)
	$(compile)

install: all
	cmake --install "$(BUILD)" --prefix "$(PREFIX)"

demo:
	@sh scripts/setup build
	$(configure)
	$(compile) --target rein_cli rein_demo
	"$(BUILD)/examples/demo" examples/kernel.ptx examples/axpy.ptx

test:
	@sh scripts/setup build test
	$(configure) -DREIN_BUILD_TESTS=ON
	$(compile)
	ctest --test-dir "$(BUILD)" --parallel $(JOBS) --output-on-failure --no-tests=error $(CTEST_FLAGS)

# Only a folder that CMake made is removed, whatever BUILD says.
clean:
	if [ -f "$(BUILD)/CMakeCache.txt" ] && [ ! -f "$(BUILD)/CMakeLists.txt" ]; then rm -rf "$(BUILD)"; fi

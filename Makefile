# Short names for the CMake build. Pass its options as CMAKE_FLAGS="-DNAME=VALUE ...".
BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)

configure = cmake -S . -B "$(BUILD)" --log-level=WARNING $(CMAKE_FLAGS)
compile = MAKEFLAGS=--no-print-directory cmake --build "$(BUILD)" --parallel $(JOBS)

.PHONY: all install demo test deb docs coverage soak fuzz clean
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

deb: all
	@sh scripts/setup package
	cpack --config "$(BUILD)/CPackConfig.cmake" -B "$(BUILD)"

# The reference, from the headers.
docs:
	@sh scripts/setup docs
	mkdir -p "$(BUILD)/docs"
	REIN_DOCS="$(BUILD)/docs" doxygen docs/Doxyfile
	@echo "$(BUILD)/docs/html/index.html"

# The library's lines that the tests reach with no GPU.
coverage:
	@sh scripts/setup cover
	$(MAKE) test BUILD="$(BUILD)-coverage" CTEST_FLAGS="-E '^package|gpu$$$$'" \
	  CMAKE_FLAGS="-DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS='-Og --coverage'"
	gcovr --filter src/ --gcov-ignore-parse-errors --fail-under-line 90 "$(BUILD)-coverage/src"

# A million random operations from eight threads, and as many again to see memory stay flat.
soak:
	@sh scripts/setup build test
	$(configure) -DREIN_BUILD_TESTS=ON
	$(compile) --target reliability_model
	REIN_TEST_OPERATIONS=1000000 "$(BUILD)/tests/system/reliability/reliability_model"

# Ten minutes for each fuzzer, or FUZZ_SECONDS for those that FUZZ_TARGETS names.
FUZZ_SECONDS ?= 600
fuzz: override BUILD := $(BUILD)-fuzz
fuzz:
	@sh scripts/setup build test fuzz
	$(configure) -DREIN_BUILD_TESTS=ON -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=None \
	  -DCMAKE_C_FLAGS="-O1 -g1" -DREIN_SANITIZE=fuzzer-no-link,address,undefined
	$(compile) --target fuzzer
	sh tests/system/fuzz/run.sh "$(BUILD)/tests/system/fuzz/fuzzer" $(FUZZ_SECONDS) $(FUZZ_TARGETS)

# Only a folder that CMake made is removed, whatever BUILD says.
clean:
	if [ -f "$(BUILD)/CMakeCache.txt" ] && [ ! -f "$(BUILD)/CMakeLists.txt" ]; then rm -rf "$(BUILD)"; fi

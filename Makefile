# The everyday commands. CMake does the building; options for it go in CMAKE_FLAGS.
PYTHON := .venv/bin/python
DEMO := examples/demo/model.mlir --weights examples/demo/weights.safetensors \
        --input examples/demo/digits.npy
FUZZ_SECONDS := 60
C_FILES = $(shell find include src python tests examples bench -name '*.[ch]' 2>/dev/null)

.PHONY: demo test setup bench tables lint format wheel check-wheel sanitize fuzz portability clean command

demo: command
	@echo 'A small transformer sorts the digits in each row, and leaves the blanks (-1) alone.'
	@echo 'Here are its input, its answer, and its least confidence in each row.'
	build/tegula run $(DEMO)
	build/tegula bench $(DEMO) --seconds 0.2

test: setup
	@scripts/setup test
	ctest --test-dir build --parallel 2 --output-on-failure --timeout 600
	$(PYTHON) -m pytest

# build/tegula, and .venv with the package, its extras and the peers.
setup:
	@scripts/setup build python
	@scripts/build build -DPython_EXECUTABLE=$(abspath $(PYTHON)) $(CMAKE_FLAGS)

command:
	@scripts/setup build
	@TARGET=tegula_cli scripts/build build $(CMAKE_FLAGS)

bench: setup
	$(PYTHON) -m bench $(BENCH_FLAGS)

tables: setup
	PYTHONPATH=python:tests/python $(PYTHON) -m mission.tables
	$(PYTHON) tests/python/lowering/ops_page.py

lint: setup
	@scripts/setup lint
	@clang-format-22 --dry-run --Werror $(C_FILES)
	$(PYTHON) scripts/check_layers.py
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m ruff check
	$(PYTHON) -m mypy
	$(PYTHON) scripts/tidy.py build

format:
	@scripts/setup lint
	@clang-format-22 -i $(C_FILES)
	$(PYTHON) -m ruff format

# The wheel carries every library that it needs, but shares OpenMP's threads with PyTorch.
wheel:
	@scripts/setup build python
	rm -rf build/wheel dist
	$(PYTHON) -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir build/wheel .
	PATH=$(abspath .venv/bin):$$PATH auditwheel repair --exclude libgomp.so.1 -w dist build/wheel/*.whl

check-wheel: wheel
	scripts/check_wheel

sanitize:
	@scripts/setup build clang test
	@scripts/build build-sanitize -DCMAKE_C_COMPILER=clang-22 -DTEGULA_SANITIZE=ON $(CMAKE_FLAGS)
	LSAN_OPTIONS=suppressions=$(abspath tests/c/leaks.txt) \
	  ctest --test-dir build-sanitize --parallel 2 --output-on-failure --timeout 600

fuzz: setup
	@scripts/setup clang
	@TARGET=fuzzers scripts/build build-fuzz -DCMAKE_C_COMPILER=clang-22 -DTEGULA_FUZZ=ON $(CMAKE_FLAGS)
	$(PYTHON) scripts/fuzz.py build-fuzz $(FUZZ_SECONDS) $(FUZZERS)

portability: setup
	scripts/portability

clean:
	rm -rf build build-* dist
	find python -name '*.so' -delete

# Each target does its own set-up, given micromamba, mamba or conda.
#
#   make build [TARGET=name]     build/bin/lochan, or another CMake target
#   make demo                    a bronze, silver and gold tour
#   make test [PYTEST='-k x']    the unit tests, then the end-to-end tests
#   make interop [PYTEST='-k x'] the tests against Spark
#   make lint [FILES='a b']      formatters, linters and the type checker
#   make bench [BENCH='--help']  TPC-H, beside DuckDB
#   make bench-commits           the 100th and the 10,000th commit, beside PyIceberg
#   make clean                   remove build/

# Tools and libraries are installed outside the checkout, in folders named after what they hold, so clones share them.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/lochan
digest = $(shell cat $(1) | cksum | cut -d' ' -f1)
BUILD_INPUTS := environment.yml scripts/fetch_duckdb_headers.py
ENV := $(CACHE)/build-$(call digest,$(BUILD_INPUTS))
PYTHON_ENV := $(CACHE)/python-$(call digest,$(BUILD_INPUTS) requirements-dev.txt)
CLANG_ENV := $(CACHE)/clang-$(call digest,scripts/clang-tools.yml)
SPARK_ENV := $(CACHE)/spark-$(call digest,scripts/spark.yml scripts/spark-requirements.txt scripts/spark-jars.txt)

export PATH := $(ENV)/bin:$(PATH)
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := true

TARGET ?= lochan
JOBS ?= $(shell nproc)
BUILD := $(ENV)/bin/cmake --build build -j $(JOBS) --target

.PHONY: build demo test interop lint bench bench-commits clean tools
# Two builds in one folder would spoil each other's files. Each build is parallel in itself.
.NOTPARALLEL:

build: build/build.ninja
	$(BUILD) $(TARGET)

demo: build/build.ninja
	$(BUILD) lochan
	build/bin/lochan demo

test: build/build.ninja $(PYTHON_ENV)/.ready
	$(BUILD) lochan unit_tests
	$(ENV)/bin/ctest --test-dir build/tests -j $(JOBS) --output-on-failure --no-tests=error
	$(PYTHON_ENV)/bin/pytest $(PYTEST)

interop: build/build.ninja $(PYTHON_ENV)/.ready $(SPARK_ENV)/.ready
	$(BUILD) lochan
	SPARK_PYTHON=$(SPARK_ENV)/bin/python $(PYTHON_ENV)/bin/pytest tests/interop/spark $(PYTEST)

lint: $(ENV)/.ready
	$(ENV)/bin/python scripts/lint.py $(FILES)

bench: build/build.ninja $(PYTHON_ENV)/.ready
	$(BUILD) lochan
	$(PYTHON_ENV)/bin/python bench/tpch.py --cache $(CACHE) $(BENCH)

bench-commits: build/build.ninja $(PYTHON_ENV)/.ready
	$(BUILD) lochan
	$(PYTHON_ENV)/bin/python bench/commits.py

clean:
	rm -rf build .mypy_cache .pytest_cache .ruff_cache

# Links every environment under build/tools, and brings the list of compile commands up to date.
tools: build/build.ninja $(PYTHON_ENV)/.ready $(CLANG_ENV)/.ready
	$(BUILD) build.ninja > /dev/null
	mkdir -p build/tools
	ln -sfn $(ENV) build/tools/compiler
	ln -sfn $(PYTHON_ENV) build/tools/python
	ln -sfn $(CLANG_ENV) build/tools/clang

$(ENV)/.ready:
	@scripts/setup.sh build $(@D)

$(CLANG_ENV)/.ready:
	@scripts/setup.sh clang $(@D)

$(SPARK_ENV)/.ready:
	@scripts/setup.sh spark $(@D)

$(PYTHON_ENV)/.ready: | $(ENV)/.ready
	@scripts/setup.sh python $(@D) $(ENV)/bin/python

build/build.ninja: $(ENV)/.ready $(BUILD_INPUTS)
	$(ENV)/bin/cmake --fresh -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH=$(ENV) \
	  -DCMAKE_CXX_COMPILER=$(ENV)/bin/g++ -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_LINKER_TYPE=MOLD \
	  -DCMAKE_BUILD_RPATH=$(ENV)/lib -DDUCKDB_INCLUDE_DIR=$(ENV)/duckdb-include

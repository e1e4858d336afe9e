# Each target does its own set-up, given micromamba, mamba or conda.
#
#   make build [TARGET=name]     build/bin/lochan, or another CMake target
#   make demo                    a bronze, silver and gold tour
#   make package [PYTHON=path]   dist/: a wheel for that Python (python3), and an archive of the program
#   make install [PREFIX=folder] the program, the C++ library and shell completions (in ~/.local)
#   make test [PYTEST='-k x']    the unit tests, then the end-to-end tests
#   make test-console            the web console, in the Chromium that is on the path or that CHROMIUM names
#   make test-dbt                the dbt adapter
#   make test-package            the wheel and the archive, out of reach of the checkout and the build environment
#   make interop [PYTEST='-k x'] the tests against Spark, Iceberg's Java library and the JDBC driver
#   make stores [PYTEST='-k x']  the tests against S3, Azure, GCS, HDFS and PostgreSQL servers
#   make queues [PYTEST='-k x']  the tests against Kafka and RabbitMQ
#   make interop-full            those, with the slow ones, Trino, Flink, Hive, Debezium, and every script on every store
#   make soak [SCHEDULES=n]      the simulation of many writers, at length
#   make sanitize                the C++ tests under ASan and UBSan, then TSan
#   make fuzz [SECONDS=n]        each parser under libFuzzer, for that long
#   make lint [FILES='a b']      formatters, linters and the type checker
#   make bench [BENCH='--help']  each job beside its peers
#   make bench-commits           the 100th and the 10,000th commit, beside PyIceberg
#   make bench-clustering        what filters skip after ZORDER BY, beside delta-rs
#   make bench-mirrors           a small commit, with a mirror and without
#   make bench-hudi              upserts, beside Spark with Hudi
#   make bench-pipelines         an aggregate's refresh, and the delay and memory of following
#   make bench-python            reading into Arrow and writing from it, beside delta-rs
#   make bench-search            SEARCH in a lake of 10,000 tables
#   make bench-serve             the server's loads and commits a second, and what a kill loses
#   make bench-streaming         JSON from Kafka into a table, beside Spark Structured Streaming
#   make bench-stores            requests for each operation, and planning over a slow network
#   make console-picture         docs/console.png
#   make stored-lake             a lake of this release in tests/releases, which all later ones must open
#   make clean                   remove build/ and dist/

# Tools and libraries are installed outside the checkout, in folders named after what they hold, so clones share them.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/lochan
digest = $(shell cat $(1) | cksum | cut -d' ' -f1)
BUILD_INPUTS := environment.yml scripts/fetch_duckdb_headers.py
ENV := $(CACHE)/build-$(call digest,$(BUILD_INPUTS))
PYTHON_ENV := $(CACHE)/python-$(call digest,$(BUILD_INPUTS) requirements-dev.txt)
DUCKDB_ENV := $(CACHE)/duckdb-$(call digest,$(BUILD_INPUTS) scripts/duckdb-requirements.txt)
AIRFLOW_ENV := $(CACHE)/airflow-$(call digest,$(BUILD_INPUTS) scripts/airflow-requirements.txt)
DBT_ENV := $(CACHE)/dbt-$(call digest,$(BUILD_INPUTS) scripts/dbt-requirements.txt)
CLANG_ENV := $(CACHE)/clang-$(call digest,scripts/clang-tools.yml)
WEB_ENV := $(CACHE)/web-$(call digest,scripts/web.yml web/package-lock.json)
SPARK_ENV := $(CACHE)/spark-$(call digest,scripts/spark.yml scripts/spark-requirements.txt scripts/spark-jars.txt)
HUDI_SPARK_ENV := $(CACHE)/hudi-spark-$(call digest,$(addprefix scripts/hudi-spark,.yml -requirements.txt -jars.txt))
SERVER_ENV := $(CACHE)/servers-$(call digest,scripts/servers.yml scripts/server-jars.txt scripts/setup.sh)
# A folder for each of tests/interop/java/PEER/pom.xml.
JARS := $(CACHE)/jars-$(call digest,$(wildcard tests/interop/java/*/pom.xml) /dev/null)
jars = $(patsubst %,$(JARS)/%/.ready,$(1))
QUEUE_ENV := $(CACHE)/queues-$(call digest,scripts/queues.yml)
TRINO_ENV := $(CACHE)/trino-$(call digest,scripts/trino.yml)
SHELLS_ENV := $(CACHE)/shells-$(call digest,scripts/shells.yml)
FUZZ_ENV := $(CACHE)/fuzz-$(call digest,scripts/fuzz.yml)

# Asked before the path gains the build environment's own Python.
PYTHON ?= python3
SYSTEM_PYTHON := $(shell $(PYTHON) -c 'import sys; print(sys.executable)' 2>/dev/null)
PYTHON_RELEASE := $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_python_version())' 2>/dev/null)
HEADERS_ENV := $(CACHE)/headers-$(PYTHON_RELEASE)

export PATH := $(ENV)/bin:$(PATH)
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := true
# It then runs no preprocessor of its own, and can keep what uses a precompiled header.
export CCACHE_DEPEND := true
export CCACHE_SLOPPINESS := pch_defines,time_macros

TARGET ?= lochan
DIST ?= dist
PREFIX ?= $(HOME)/.local
JOBS ?= $(shell nproc)
SCHEDULES ?= 100000
SECONDS ?= 60
BUILD := flock build $(ENV)/bin/cmake --build build -j $(JOBS) --target
CONFIGURE := $(ENV)/bin/cmake -S . -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH=$(ENV) \
  -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_LINKER_TYPE=MOLD -DCMAKE_BUILD_RPATH=$(ENV)/lib \
  -DDUCKDB_INCLUDE_DIR=$(ENV)/duckdb-include
GCC := -DCMAKE_CXX_COMPILER=$(ENV)/bin/g++
PACKAGE := $(ENV)/bin/python -B scripts/package.py
WITH_MODULE := PYTHONPATH=$(CURDIR)/build/python
WITH_PEERS := DUCKDB_PYTHON=$(DUCKDB_ENV)/bin/python SPARK_PYTHON=$(SPARK_ENV)/bin/python SERVER_ENV=$(SERVER_ENV)
QUICK := -m 'not full'
WITH_QUEUES := $(WITH_PEERS) JARS=$(JARS) QUEUE_ENV=$(QUEUE_ENV)
TESTS := $(WITH_MODULE) $(WITH_PEERS) SHELLS_PATH=$(SHELLS_ENV)/bin \
  $(PYTHON_ENV)/bin/pytest --numprocesses $(JOBS) --dist worksteal

.PHONY: build demo package wheel archive install test test-console test-dbt test-package interop stores interop-full \
  soak sanitize fuzz lint bench bench-commits bench-clustering bench-stores bench-mirrors bench-hudi bench-python \
  bench-serve bench-search bench-pipelines bench-streaming queues console-picture stored-lake clean tools web-packages
# Two builds in one folder would spoil each other's files. Each build is parallel in itself.
.NOTPARALLEL:

build: build/build.ninja
	$(BUILD) $(TARGET)

demo: build/build.ninja
	$(BUILD) lochan
	build/bin/lochan demo

package: wheel archive

wheel: build/build.ninja $(HEADERS_ENV)/.ready
	$(ENV)/bin/cmake -B build -DLOCHAN_WHEEL_PYTHON=$(HEADERS_ENV)/include/python$(PYTHON_RELEASE) > /dev/null
	$(BUILD) wheel_module
	$(PACKAGE) wheel '$(DIST)' --python $(PYTHON_RELEASE)

archive: build/build.ninja
	$(BUILD) lochan
	$(PACKAGE) archive '$(DIST)'

install: build/build.ninja
	$(BUILD) lochan
	$(ENV)/bin/cmake --install build --prefix '$(PREFIX)'

test: build/build.ninja $(PYTHON_ENV)/.ready $(SHELLS_ENV)/.ready $(DUCKDB_ENV)/.ready
	$(BUILD) lochan python_module unit_tests
	$(ENV)/bin/ctest --test-dir build/tests -j $(JOBS) --output-on-failure --no-tests=error
	$(TESTS) $(QUICK) $(PYTEST)

test-console: build/build.ninja $(PYTHON_ENV)/.ready
	$(BUILD) lochan
	$(PYTHON_ENV)/bin/pytest tests/console $(QUICK) $(PYTEST)

console-picture: build/build.ninja $(PYTHON_ENV)/.ready
	$(BUILD) lochan
	PYTHONPATH=tests $(PYTHON_ENV)/bin/python -m console.picture

# The tests of one class share a project, and run in order.
test-dbt: build/build.ninja $(PYTHON_ENV)/.ready $(DBT_ENV)/.ready
	$(BUILD) lochan python_module
	$(WITH_MODULE) PEER_PYTHON=$(PYTHON_ENV)/bin/python \
	  $(DBT_ENV)/bin/pytest tests/dbt_adapter --numprocesses $(JOBS) --dist loadscope $(QUICK) $(PYTEST)

stored-lake: build/build.ninja $(PYTHON_ENV)/.ready
	$(BUILD) lochan
	PYTHONPATH=tests $(PYTHON_ENV)/bin/python -m releases.write

test-package: build/build.ninja $(PYTHON_ENV)/.ready
	SYSTEM_PYTHON=$(SYSTEM_PYTHON) BUILD_CACHE=$(CACHE) $(PYTHON_ENV)/bin/pytest tests/package $(PYTEST)

interop: build/build.ninja $(PYTHON_ENV)/.ready $(SPARK_ENV)/.ready $(HUDI_SPARK_ENV)/.ready \
  $(SERVER_ENV)/.ready $(call jars,iceberg aws s3a jdbc)
	$(BUILD) lochan
	$(WITH_PEERS) HUDI_SPARK_PYTHON=$(HUDI_SPARK_ENV)/bin/python JARS=$(JARS) TRINO_JAVA_HOME=$(TRINO_ENV)/lib/jvm \
	  $(PYTHON_ENV)/bin/pytest tests/interop/java tests/interop/spark $(QUICK) $(PYTEST)

stores: build/build.ninja $(PYTHON_ENV)/.ready $(SERVER_ENV)/.ready $(DUCKDB_ENV)/.ready
	$(BUILD) lochan storage_tests catalog_tests
	$(WITH_PEERS) $(PYTHON_ENV)/bin/pytest tests/stores $(QUICK) $(PYTEST)

queues: build/build.ninja $(PYTHON_ENV)/.ready $(QUEUE_ENV)/.ready $(call jars,kafka)
	$(BUILD) lochan
	$(WITH_QUEUES) $(PYTHON_ENV)/bin/pytest tests/queues $(QUICK) $(PYTEST)

interop-full: QUICK :=
interop-full: $(call jars,trino flink hive debezium) $(TRINO_ENV)/.ready $(AIRFLOW_ENV)/.ready \
  interop stores queues test-dbt
	$(BUILD) python_module
	SEEDS=4 $(TESTS) tests/queries/test_differential.py $(PYTEST)
	AIRFLOW_ENV=$(AIRFLOW_ENV) $(TESTS) -m full $(PYTEST)
	$(WITH_PEERS) $(PYTHON_ENV)/bin/python bench/compare.py --cache $(CACHE) --size 0.01 --rounds 1 --growth 0

soak: build/build.ninja
	$(BUILD) simulation
	printf '%s\n' iceberg delta hudi | xargs -P $(JOBS) -I FORMAT build/bin/simulation FORMAT --schedules $(SCHEDULES)

sanitize: $(ENV)/.ready
	for kind in address,undefined thread; do \
	  $(CONFIGURE) $(GCC) -B build/$${kind%,*} -DLOCHAN_SANITIZE=$$kind && \
	  $(ENV)/bin/cmake --build build/$${kind%,*} -j $(JOBS) --target unit_tests && \
	  $(ENV)/bin/ctest --test-dir build/$${kind%,*}/tests -j $(JOBS) --output-on-failure --no-tests=error -E _finds_ || exit; \
	done

fuzz: build $(PYTHON_ENV)/.ready $(FUZZ_ENV)/.ready
	$(CONFIGURE) -B build/fuzz -DLOCHAN_SANITIZE=address,undefined,fuzzer-no-link \
	  -DCMAKE_CXX_COMPILER=$(FUZZ_ENV)/bin/clang++
	$(ENV)/bin/cmake --build build/fuzz -j $(JOBS) --target fuzzers
	PYTHONPATH=tests $(PYTHON_ENV)/bin/python tests/fuzz/run.py $(SECONDS)

lint: $(ENV)/.ready
	$(ENV)/bin/python scripts/lint.py $(FILES)

bench: build/build.ninja $(PYTHON_ENV)/.ready $(DUCKDB_ENV)/.ready $(SPARK_ENV)/.ready $(SERVER_ENV)/.ready
	$(BUILD) lochan
	$(WITH_PEERS) $(PYTHON_ENV)/bin/python bench/compare.py --cache $(CACHE) $(BENCH)

bench-commits: build/build.ninja $(PYTHON_ENV)/.ready
	$(BUILD) lochan
	$(PYTHON_ENV)/bin/python bench/commits.py

bench-clustering: build/build.ninja $(PYTHON_ENV)/.ready
	$(BUILD) lochan
	$(PYTHON_ENV)/bin/python bench/clustering.py $(BENCH)

bench-mirrors: build/build.ninja $(PYTHON_ENV)/.ready
	$(BUILD) lochan
	$(PYTHON_ENV)/bin/python bench/mirrors.py $(BENCH)

bench-hudi: build/build.ninja $(PYTHON_ENV)/.ready $(HUDI_SPARK_ENV)/.ready
	$(BUILD) lochan
	$(PYTHON_ENV)/bin/python bench/upserts.py --cache $(CACHE) --spark-python $(HUDI_SPARK_ENV)/bin/python $(BENCH)

bench-pipelines: build/build.ninja $(PYTHON_ENV)/.ready
	$(BUILD) lochan python_module
	$(WITH_MODULE) $(PYTHON_ENV)/bin/python bench/pipelines.py $(BENCH)

bench-python: build/build.ninja $(PYTHON_ENV)/.ready
	$(BUILD) python_module
	$(WITH_MODULE) $(PYTHON_ENV)/bin/python bench/frames.py $(BENCH)

bench-search: build/build.ninja $(PYTHON_ENV)/.ready
	$(BUILD) lochan
	$(PYTHON_ENV)/bin/python bench/search.py --cache $(CACHE) $(BENCH)

bench-serve: build/build.ninja $(PYTHON_ENV)/.ready
	$(BUILD) lochan
	$(PYTHON_ENV)/bin/python bench/serving.py $(BENCH)

bench-stores: build/build.ninja $(PYTHON_ENV)/.ready $(SERVER_ENV)/.ready
	$(BUILD) lochan
	SERVER_ENV=$(SERVER_ENV) PYTHONPATH=tests $(PYTHON_ENV)/bin/python -m stores.costs

bench-streaming: build/build.ninja $(PYTHON_ENV)/.ready $(call jars,kafka spark-kafka)
	$(BUILD) lochan
	$(WITH_QUEUES) PYTHONPATH=tests $(PYTHON_ENV)/bin/python bench/streaming.py --cache $(CACHE) $(BENCH)

clean:
	rm -rf build dist web/node_modules .mypy_cache .pytest_cache .ruff_cache

# Links every environment under build/tools, and brings the list of compile commands up to date.
tools: build/build.ninja $(PYTHON_ENV)/.ready $(DBT_ENV)/.ready $(CLANG_ENV)/.ready
	$(BUILD) build.ninja > /dev/null
	mkdir -p build/tools
	ln -sfn $(ENV) build/tools/compiler
	ln -sfn $(PYTHON_ENV) build/tools/python
	ln -sfn $(DBT_ENV) build/tools/dbt
	ln -sfn $(CLANG_ENV) build/tools/clang

# CMake, the linters and editors all look for them there.
web-packages: $(WEB_ENV)/.ready
	@test web/node_modules -ef $(WEB_ENV)/node_modules || \
	  { rm -rf web/node_modules && ln -s $(abspath $(WEB_ENV))/node_modules web/node_modules; }

$(ENV)/.ready:
	@scripts/setup.sh build $(@D)

$(CLANG_ENV)/.ready:
	@scripts/setup.sh clang $(@D)

$(WEB_ENV)/.ready:
	@scripts/setup.sh web $(@D)

$(SPARK_ENV)/.ready:
	@scripts/setup.sh spark $(@D)

$(HUDI_SPARK_ENV)/.ready:
	@scripts/setup.sh hudi-spark $(@D)

$(JARS)/%/.ready: | $(SPARK_ENV)/.ready
	@scripts/setup.sh jars $(@D) $(SPARK_ENV) tests/interop/java/$*/pom.xml

$(HEADERS_ENV)/.ready:
	@test -n '$(PYTHON_RELEASE)' || { echo 'Name the Python that the wheel is for: make package PYTHON=path' >&2; exit 1; }
	@scripts/setup.sh headers $(@D) $(PYTHON_RELEASE)

$(SERVER_ENV)/.ready:
	@scripts/setup.sh servers $(@D)

$(QUEUE_ENV)/.ready:
	@scripts/setup.sh queues $(@D)

$(TRINO_ENV)/.ready:
	@scripts/setup.sh trino $(@D)

$(SHELLS_ENV)/.ready:
	@scripts/setup.sh shells $(@D)

$(FUZZ_ENV)/.ready:
	@scripts/setup.sh fuzz $(@D)

$(PYTHON_ENV)/.ready: | $(ENV)/.ready
	@scripts/setup.sh python $(@D) $(ENV)/bin/python requirements-dev.txt

$(DUCKDB_ENV)/.ready: | $(ENV)/.ready
	@scripts/setup.sh python $(@D) $(ENV)/bin/python scripts/duckdb-requirements.txt

$(AIRFLOW_ENV)/.ready: | $(ENV)/.ready
	@scripts/setup.sh python $(@D) $(ENV)/bin/python scripts/airflow-requirements.txt

$(DBT_ENV)/.ready: | $(ENV)/.ready
	@scripts/setup.sh python $(@D) $(ENV)/bin/python scripts/dbt-requirements.txt

build/build.ninja: $(ENV)/.ready $(BUILD_INPUTS) | web-packages
	$(CONFIGURE) $(GCC) --fresh -B build

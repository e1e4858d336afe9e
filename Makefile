# Tools and libraries are installed outside the checkout, in a folder named after what it holds, so clones share them.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/lochan
digest = $(shell cat $(1) | cksum | cut -d' ' -f1)
ENV := $(CACHE)/build-$(call digest,environment.yml scripts/fetch_duckdb_headers.py)
CONDA = $(or $(shell command -v micromamba || command -v mamba || command -v conda),$(error \
  Lochan gets its compiler and libraries from conda-forge. Install micromamba, mamba or conda, then run make again))

export PATH := $(ENV)/bin:$(PATH)
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := true

TARGET ?= lochan

.PHONY: build
build: build/build.ninja
	cmake --build build --target $(TARGET) -j $(shell nproc)

$(ENV)/.ready:
	rm -rf $(ENV)
	$(CONDA) env create --yes --prefix $(ENV) --file environment.yml
	$(ENV)/bin/python scripts/fetch_duckdb_headers.py $(ENV)/duckdb-include
	touch $@

build/build.ninja: $(ENV)/.ready
	cmake --fresh -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH=$(ENV) \
	  -DCMAKE_CXX_COMPILER=$(ENV)/bin/g++ -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_LINKER_TYPE=MOLD \
	  -DCMAKE_BUILD_RPATH=$(ENV)/lib -DDUCKDB_INCLUDE_DIR=$(ENV)/duckdb-include

# The compiler and the libraries that Lochan is built with. The Makefile creates this environment on first use.
name: lochan
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=15
  - gcc=15
  - sysroot_linux-64=2.28
  - cmake=4.4
  - ninja=1.*
  - ccache=4.*
  - mold=2.*
  - pkg-config
  - python=3.12
  - pip
  - libduckdb=1.5.1
  - simdjson=4.6
  - nlohmann_json=3.12
  - croaring=4.7
  - zstd=1.5
  - zlib=1.3
  - snappy=1.2
  - xxhash=0.8
  - orc=2.3
  - geos=3.14
  - libzip=1.12
  - expat=2.8
  - libsqlite=3.*
  - libiconv=1.*
  - cli11=2.7
  - fmt=12.1
  - libedit=3.1
  - gtest=1.17
  - gmock=1.17
  - rapidcheck

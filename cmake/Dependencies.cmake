# The libraries of environment.yml.
# A package below turns this on. Were it off here, a second configuration would change every compile command.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(ArrowFlightSql CONFIG REQUIRED)
find_package(azure-identity-cpp CONFIG REQUIRED)
find_package(azure-storage-blobs-cpp CONFIG REQUIRED)
find_package(AWSSDK CONFIG REQUIRED COMPONENTS s3 identity-management)
find_package(CLI11 CONFIG REQUIRED)
find_package(CURL REQUIRED)
find_package(jwt-cpp CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(GEOS CONFIG REQUIRED)
find_package(libdeflate CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(roaring CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(Snappy CONFIG REQUIRED)
find_package(zstd CONFIG REQUIRED)
set(Iconv_IS_BUILT_IN OFF)
find_package(Iconv REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(expat REQUIRED IMPORTED_TARGET expat)
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET grpc++)
pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka)
pkg_check_modules(thrift REQUIRED IMPORTED_TARGET thrift)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp)

# ORC's own CMake package calls for the headers of Protobuf, which its users do not need.
find_library(ORC_LIBRARY orc REQUIRED)
find_path(ORC_INCLUDE_DIR orc/OrcFile.hh REQUIRED)
add_library(orc::orc SHARED IMPORTED)
set_target_properties(orc::orc PROPERTIES
  IMPORTED_LOCATION ${ORC_LIBRARY}
  INTERFACE_INCLUDE_DIRECTORIES ${ORC_INCLUDE_DIR})

# The conda package holds the library alone; the Makefile fetches the headers of the same release.
find_library(DUCKDB_LIBRARY duckdb REQUIRED)
add_library(DuckDB::duckdb SHARED IMPORTED)
set_target_properties(DuckDB::duckdb PROPERTIES
  IMPORTED_LOCATION ${DUCKDB_LIBRARY}
  INTERFACE_INCLUDE_DIRECTORIES ${DUCKDB_INCLUDE_DIR})

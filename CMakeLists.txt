cmake_minimum_required(VERSION 3.28)
project(Lochan VERSION 0.1.0 LANGUAGES CXX)

option(LOCHAN_TESTS "Define the test programs" ON)
set(DUCKDB_INCLUDE_DIR "" CACHE PATH "src/include of DuckDB 1.5.1")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra -Wshadow -Werror -Wno-missing-field-initializers)

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

# Each layer may include only the layers that it uses, directly or through them.
lochan_layer(base LINKS fmt::fmt Threads::Threads PRIVATE_LINKS simdjson::simdjson ${CMAKE_DL_LIBS})
lochan_layer(storage USES base)
lochan_layer(codec USES base LINKS nlohmann_json::nlohmann_json ZLIB::ZLIB zstd::libzstd_shared Snappy::snappy
  PRIVATE_LINKS roaring::roaring)
lochan_layer(table USES storage codec)
lochan_layer(datafile USES table)
lochan_layer(formats/iceberg USES table LINKS simdjson::simdjson)
lochan_layer(formats/delta USES table LINKS simdjson::simdjson)
lochan_layer(formats/hive USES datafile)
lochan_layer(catalog USES formats/iceberg formats/delta formats/hive LINKS SQLite3::SQLite3)
lochan_layer(sql USES base)
lochan_layer(engine USES datafile sql PRIVATE_LINKS DuckDB::duckdb simdjson::simdjson)
lochan_layer(commands USES engine catalog LINKS Iconv::Iconv)
lochan_layer(api USES commands)
lochan_layer(cli USES api LINKS CLI11::CLI11 PkgConfig::libedit)
target_compile_definitions(lochan_cli PRIVATE LOCHAN_VERSION="${PROJECT_VERSION}")

add_executable(lochan src/main.cc)
target_link_libraries(lochan PRIVATE lochan_cli)

lochan_module(geos USES engine LINKS GEOS::geos_c)
lochan_module(orc USES datafile LINKS orc::orc)
target_sources(lochan_orc_module PRIVATE src/codec/arrow_reader.cc)
target_compile_definitions(lochan_orc_module PRIVATE LOCHAN_ZONE_FOLDER="${ORC_INCLUDE_DIR}/../share/zoneinfo")
lochan_module(xlsx USES datafile LINKS PkgConfig::expat PkgConfig::libzip)

if(LOCHAN_TESTS)
  add_subdirectory(tests)
endif()

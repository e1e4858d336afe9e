# What keeps a first build on two cores short. scripts/lint.py knows these flags.

# The compiler need not collect its garbage until it holds 2 GB.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  get_property(targets DIRECTORY PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    target_compile_options(${target} PRIVATE --param=ggc-min-heapsize=2000000)
  endforeach()
endif()

# Code that runs once for a statement, a commit or a request, and never for a row, needs less optimizing.
file(GLOB_RECURSE glue src/catalog/*.cc src/commands/*.cc src/modules/azure/*.cc src/modules/s3/*.cc src/modules/web/*.cc
  src/governance/*.cc src/server/*.cc src/modules/flight/*.cc src/modules/serve/*.cc
  src/cli/arguments.cc src/cli/shell_completion.cc src/formats/*.cc)
list(FILTER glue EXCLUDE REGEX "src/commands/(folders|load)/|_reader.cc$|_snapshot.cc$|_index.cc$|/log_(format|state).cc$")
list(FILTER glue EXCLUDE REGEX "/(bounds|manifest_set).cc$|hudi/(java_data|timeline|write_layout).cc$")
# At that level GCC takes the strings in a variant for uninitialized. The last two flags change no code there, and let
# it use a header that was precompiled at the usual level.
set_source_files_properties(${glue} PROPERTIES COMPILE_OPTIONS
  "-O1;$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-munroll-only-small-loops;-mvzeroupper>")

# Their loops run for every value, and gain from more.
set_source_files_properties(src/codec/parquet_encoder.cc src/codec/position_set.cc src/engine/duck/stats_collector.cc
  src/formats/delta/stats_reader.cc src/formats/iceberg/manifest_reader.cc PROPERTIES COMPILE_OPTIONS -O3)

# Each of the larger layers parses what nearly all of its files include just once.
function(lochan_precompile header)
  if(LOCHAN_SANITIZE)
    return()
  endif()
  foreach(layer ${ARGN})
    target_precompile_headers(lochan_${layer} PRIVATE <fmt/format.h> <fmt/ranges.h> <algorithm> <mutex> <${header}>)
  endforeach()
endfunction()
lochan_precompile(sql/cursor.h sql)
lochan_precompile(table/table.h table iceberg delta hudi catalog)
lochan_precompile(commands/table_write.h commands server)

# DuckDB's headers take most of the time of each file that includes them.
target_precompile_headers(lochan_engine PRIVATE
  <fmt/format.h> <duckdb/main/client_context.hpp> <duckdb/main/connection.hpp>
  <duckdb/main/extension/extension_loader.hpp> <duckdb/common/multi_file/multi_file_reader.hpp>)
file(GLOB_RECURSE without_duckdb src/engine/*.cc)
list(FILTER without_duckdb EXCLUDE REGEX src/engine/duck/)
set_source_files_properties(${without_duckdb} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

# lochan_group_sources(LAYER SOURCE...): compiles these a few at a time. Those of a folder must have the same flags. The
# groups are made when CMake configures, so if a name that you add meets one of another source, run `cmake build`.
function(lochan_group_sources layer)
  execute_process(COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/group_sources.py ${ARGN}
    OUTPUT_VARIABLE groups COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[^\n]+" groups "${groups}")
  foreach(group ${groups})
    string(REPLACE "\t" ";" sources "${group}")
    set_source_files_properties(${sources} PROPERTIES HEADER_FILE_ONLY ON)
    list(GET sources 0 first)
    get_property(options SOURCE ${first} PROPERTY COMPILE_OPTIONS)
    string(REPLACE "${PROJECT_SOURCE_DIR}/src/" "" names "${sources}")
    list(GET names 0 name)
    list(JOIN names "\"\n#include \"" includes)

    set(unit ${PROJECT_BINARY_DIR}/groups/${name}.cxx)
    file(CONFIGURE OUTPUT ${unit} CONTENT "#include \"@includes@\"\n" @ONLY)
    target_sources(lochan_${layer} PRIVATE ${unit})
    # GCC takes an included source for a header, and what it finds uninitialized changes with the group.
    set_property(SOURCE ${unit} PROPERTY COMPILE_OPTIONS
      ${options} "$<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage;-Wno-maybe-uninitialized>")
  endforeach()
endfunction()

# In these two layers, the templates of the headers take longer than a source's own code.
file(GLOB_RECURSE command_sources src/commands/*.cc)
lochan_group_sources(commands ${command_sources})
file(GLOB duck_sources src/engine/duck/*.cc)
list(FILTER duck_sources EXCLUDE REGEX /stats_collector.cc$)
lochan_group_sources(engine ${duck_sources})

# lochan_layer(FOLDER [USES folder...] [LINKS library...] [PRIVATE_LINKS library...])
#
# Makes src/FOLDER the library lochan_<last part of FOLDER>. Its include path is a folder that holds one link, to
# its own sources, so including a layer that it does not use fails to compile.
function(lochan_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LINKS;PRIVATE_LINKS")
  cmake_path(GET folder FILENAME name)
  cmake_path(GET folder PARENT_PATH parent)
  set(include_dir ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${include_dir}/${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${folder} ${include_dir}/${folder} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.cc)
  add_library(lochan_${name} STATIC ${sources})
  target_include_directories(lochan_${name} PUBLIC ${include_dir})
  list(TRANSFORM layer_USES REPLACE "^(.*/)?(.+)$" "lochan_\\2")
  target_link_libraries(lochan_${name} PUBLIC ${layer_USES} ${layer_LINKS} PRIVATE ${layer_PRIVATE_LINKS})
endfunction()

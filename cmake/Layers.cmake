# lochan_layer(FOLDER [USES folder...] [LINKS library...] [PRIVATE_LINKS library...])
#
# Makes src/FOLDER the library lochan_<last part of FOLDER>. Its include path is a folder that holds one link, to
# its own sources, so including a layer that it does not use fails to compile. All layers see the public headers.
function(lochan_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LINKS;PRIVATE_LINKS")
  cmake_path(GET folder FILENAME name)
  cmake_path(GET folder PARENT_PATH parent)
  set(include_dir ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${include_dir}/${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${folder} ${include_dir}/${folder} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.cc)
  add_library(lochan_${name} STATIC ${sources})
  target_include_directories(lochan_${name} PUBLIC ${include_dir} ${PROJECT_SOURCE_DIR}/include)
  list(TRANSFORM layer_USES REPLACE "^(.*/)?(.+)$" "lochan_\\2")
  target_link_libraries(lochan_${name} PUBLIC ${layer_USES} ${layer_LINKS} PRIVATE ${layer_PRIVATE_LINKS})
endfunction()

# lochan_text(LAYER FILE...): the layer can include each file as a string literal, by its last name and `.inc`.
function(lochan_text layer)
  foreach(source ${ARGN})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(READ ${source} text)
    cmake_path(GET source FILENAME name)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/layers/${layer}/${name}.inc CONTENT "R\"text(@text@)text\"" @ONLY)
  endforeach()
endfunction()

# lochan_module(NAME [USES folder...] [LINKS library...])
#
# Makes src/modules/NAME the file lib/lochan_NAME.so, which base/module.h loads and which is built with the program.
# Of the layers that it uses, a module gets only what their headers define, and the class Error.
function(lochan_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "USES;LINKS")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/modules/${name}/*.cc)
  add_library(lochan_${name}_module MODULE ${sources} ${PROJECT_SOURCE_DIR}/src/base/error.cc)
  set_target_properties(lochan_${name}_module PROPERTIES
    PREFIX "" OUTPUT_NAME lochan_${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  list(TRANSFORM module_USES REPLACE "^(.*/)?(.+)$" "$<COMPILE_ONLY:lochan_\\2>")
  target_link_libraries(lochan_${name}_module PRIVATE $<COMPILE_ONLY:lochan_base> ${module_USES} ${module_LINKS}
    fmt::fmt Threads::Threads)
  # In Python, nothing that loads it offers its symbols.
  if(NOT LOCHAN_SANITIZE)
    target_link_options(lochan_${name}_module PRIVATE LINKER:-z,defs)
  endif()
  add_dependencies(lochan lochan_${name}_module)
  set_property(GLOBAL APPEND PROPERTY LOCHAN_MODULES lochan_${name}_module)
endfunction()

# lochan_exports(TARGET FILE): a shared library exports only what this version script names.
function(lochan_exports target file)
  target_link_options(${target} PRIVATE LINKER:--version-script=${file})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${file})
endfunction()

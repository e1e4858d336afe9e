# `cmake --install`: the program, the C++ library with its CMake package, and shell completions. The libraries that
# they need go into lib/lochan, so the result runs wherever it is put, and without the build environment.
include(CMakePackageConfigHelpers)

add_library(lochan_library SHARED $<TARGET_OBJECTS:lochan_api> $<TARGET_OBJECTS:lochan_base>)
set_target_properties(lochan_library PROPERTIES OUTPUT_NAME lochan EXPORT_NAME lochan SOVERSION 0
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_link_libraries(lochan_library PRIVATE lochan_commands)
target_compile_features(lochan_library INTERFACE cxx_std_20)
# A process has one C++ runtime, and the system's may be too old.
target_link_libraries(lochan_library INTERFACE $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/lib/lochan/libstdc++.so.6>)
lochan_exports(lochan_library ${PROJECT_SOURCE_DIR}/src/api/exports.map)
add_dependencies(lochan lochan_library)

get_property(modules GLOBAL PROPERTY LOCHAN_MODULES)
install(TARGETS lochan DESTINATION bin)
install(TARGETS lochan_library EXPORT Lochan DESTINATION lib INCLUDES DESTINATION include)
install(TARGETS ${modules} DESTINATION lib/lochan)
install(DIRECTORY include/lochan DESTINATION include)
install(FILES LICENSE README.md DESTINATION share/doc/lochan)
install(DIRECTORY docs examples DESTINATION share/doc/lochan)

install(EXPORT Lochan NAMESPACE Lochan:: FILE LochanConfig.cmake DESTINATION lib/cmake/Lochan)
write_basic_package_version_file(LochanConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/LochanConfigVersion.cmake DESTINATION lib/cmake/Lochan)

install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
  \"${Python_EXECUTABLE}\" -B \"${PROJECT_SOURCE_DIR}/scripts/package.py\" finish \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\")")

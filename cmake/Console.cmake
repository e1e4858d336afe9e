# The web console: esbuild bundles web/, and the server gets the files through server/console/files.h.
# web/node_modules, which has Node.js too, is a link that the Makefile makes.
block()
  set(web ${PROJECT_SOURCE_DIR}/web)
  set(folder ${PROJECT_BINARY_DIR}/console)
  set(names index.html console.js console.css icon.svg text.woff2 code.woff2 licenses.txt)
  list(TRANSFORM names PREPEND ${folder}/ OUTPUT_VARIABLE files)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${web}/src/*)
  add_custom_command(OUTPUT ${files} COMMAND ${web}/node_modules/.bin/node bundle.ts ${folder} WORKING_DIRECTORY ${web}
    DEPENDS ${sources} ${web}/bundle.ts ${web}/package-lock.json ${web}/tsconfig.json COMMENT "Bundling the web console")

  list(TRANSFORM names REPLACE ".+" [[
  if (name == "\0") {
    static constexpr unsigned char kBytes[] = {
#embed "\0"
    }@end@
    return {reinterpret_cast<const char*>(kBytes), sizeof(kBytes)}@end@
  }
]] OUTPUT_VARIABLE cases)
  list(JOIN cases "" cases)
  string(REPLACE "@end@" ";" cases "${cases}")
  file(CONFIGURE OUTPUT ${folder}/files.cc @ONLY CONTENT [[
#include "server/console/files.h"

std::string_view lochan::server::ConsoleFile(std::string_view name) {
@cases@  return {};
}
]])
  set_source_files_properties(${folder}/files.cc PROPERTIES OBJECT_DEPENDS "${files}")
  add_library(lochan_console_files STATIC ${folder}/files.cc)
  target_include_directories(lochan_console_files PRIVATE ${PROJECT_BINARY_DIR}/layers/server)
  # INTERFACE, so that the server's own sources need not wait for the bundle.
  target_link_libraries(lochan_server INTERFACE lochan_console_files)
endblock()

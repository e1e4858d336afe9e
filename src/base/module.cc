#include "base/module.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include "lochan/error.h"

namespace lochan {

void* FindInModule(const std::string& module, const char* function) {
  // The run path of the program, or of the library that holds this code, leads to the modules.
  void* library = dlopen(("lochan_" + module + ".so").c_str(), RTLD_NOW | RTLD_LOCAL);
  if (void* address = library == nullptr ? nullptr : dlsym(library, function)) return address;
  throw Error(ErrorCode::kUnsupported,
              {.what = fmt::format("cannot load Lochan's {} module: {}", module, dlerror()),
               .next = "keep the folder lib beside the program's folder, or install Lochan again"});
}

}  // namespace lochan

#include "base/module.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

#include "base/error.h"

namespace lochan {

void* FindInModule(const std::string& module, const char* function) {
  std::error_code ignored;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", ignored);
  const std::filesystem::path path =
      program.parent_path().parent_path() / "lib" / ("lochan_" + module + ".so");
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (void* address = library == nullptr ? nullptr : dlsym(library, function)) return address;
  throw Error(ErrorCode::kUnsupported,
              {.what = fmt::format("cannot load Lochan's {} module: {}", module, dlerror()),
               .next = "keep the folder lib beside the program's folder, or run make build again"});
}

}  // namespace lochan

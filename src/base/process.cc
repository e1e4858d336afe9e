#include "base/process.h"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>

#include "base/amounts.h"

namespace lochan {
namespace {

// Where a process id has its meaning. Empty if the system does not tell.
const std::string& IdSpace() {
  static const std::string kSpace = [] {
    std::string boot;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
    std::error_code failure;
    const std::string ids = std::filesystem::read_symlink("/proc/self/ns/pid", failure);
    return boot.empty() || failure ? "" : boot + '/' + ids + '/';
  }();
  return kSpace;
}

}  // namespace

std::string ProcessMark() { return IdSpace() + std::to_string(getpid()); }

bool HasEnded(std::string_view mark) {
  if (IdSpace().empty() || !mark.starts_with(IdSpace())) return false;
  const std::int64_t id = ParseInteger(mark.substr(IdSpace().size())).value_or(0);
  return id > 0 && kill(static_cast<pid_t>(id), 0) != 0 && errno == ESRCH;
}

}  // namespace lochan

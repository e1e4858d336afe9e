#include "base/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>

#include "base/clock.h"
#include "lochan/error.h"

namespace lochan {
namespace {

constexpr int kCannotRun = 127;
constexpr int kSignalled = 128;
constexpr int kPatienceMs = 5000;
constexpr int kPollMs = 20;

// Only calls that are safe after a fork of several threads.
[[noreturn]] void Become(char* const* arguments, const char* log, pid_t parent) {
  for (const int signal : {SIGINT, SIGTERM, SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_DFL);
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  const int input = open("/dev/null", O_RDONLY | O_CLOEXEC);
  const int output = open(log, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (getppid() == parent && input >= 0 && output >= 0 && dup2(input, STDIN_FILENO) >= 0 &&
      dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0)
    execv(arguments[0], arguments);
  _exit(kCannotRun);
}

}  // namespace

std::optional<std::string> FindProgram(const std::string& name, std::string_view folders) {
  while (!folders.empty()) {
    const std::string_view folder = folders.substr(0, folders.find(':'));
    folders.remove_prefix(std::min(folder.size() + 1, folders.size()));
    std::string path = std::string(folder) + '/' + name;
    std::error_code ignored;
    if (std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

ChildProcess::ChildProcess(std::vector<std::string> arguments, const std::string& log) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ == 0) Become(pointers.data(), log.c_str(), parent);
  if (id_ < 0) {
    throw Error(ErrorCode::kIo,
                {.what = "cannot start " + arguments[0] + ": " + std::generic_category().message(errno)});
  }
  setpgid(id_, id_);  // Whichever of the two comes first, the group exists before it is signalled.
}

ChildProcess::~ChildProcess() {
  kill(-id_, SIGTERM);
  for (int waited_ms = 0; !Status() && waited_ms < kPatienceMs; waited_ms += kPollMs)
    SystemClock().SleepMs(kPollMs);
  kill(-id_, SIGKILL);
  while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

// It is not reaped, so that its id stays ours to signal.
std::optional<int> ChildProcess::Status() const {
  siginfo_t info = {};
  if (waitid(P_PID, static_cast<id_t>(id_), &info, WEXITED | WNOHANG | WNOWAIT) != 0) return kCannotRun;
  if (info.si_pid == 0) return std::nullopt;
  return info.si_status + (info.si_code == CLD_EXITED ? 0 : kSignalled);
}

}  // namespace lochan

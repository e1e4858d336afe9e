// Another program, run with no shell. It belongs to the thread that started it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lochan {

// `folders` are separated by colons, as in PATH.
std::optional<std::string> FindProgram(const std::string& name, std::string_view folders);

class ChildProcess {
 public:
  // The first argument is the program's path. It reads nothing, and all that it prints goes to `log`. It is
  // told to stop if this process is killed. Throws kIo.
  ChildProcess(std::vector<std::string> arguments, const std::string& log);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  // Tells it and its own children to stop, and kills them if that takes five seconds.
  ~ChildProcess();

  // Nullopt while it runs. After a signal, 128 more than its number.
  std::optional<int> Status() const;

 private:
  int id_ = 0;
};

}  // namespace lochan

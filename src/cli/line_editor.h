// Reads lines from the terminal with libedit, with a history that is kept in ~/.lochan_history. The prompt
// goes to standard error, so standard output may be a file. Main thread only.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "cli/completion.h"

namespace lochan::cli {

struct Input {
  enum class Kind : std::uint8_t { kLine, kInterrupted, kEnd };

  Kind kind = Kind::kLine;
  std::string line;  // With its line feed.
};

class LineEditor {
 public:
  // Answers Tab, given the line and the cursor's offset in it. Nullopt means that a tab is wanted there.
  using Completer = std::function<std::optional<Completions>(std::string_view line, std::size_t cursor)>;

  explicit LineEditor(Completer completer);
  ~LineEditor();

  Input Read(std::string prompt);
  void Remember(const std::string& entry);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lochan::cli

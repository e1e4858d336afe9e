// Completes lochan's own command line. Each shell's script only asks the program, so none can fall behind it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace lochan::cli {

// What the scripts run, followed by the words up to the cursor.
inline constexpr std::string_view kCompleteCommand = "__complete";

// Empty unless `shell` is bash, zsh or fish.
std::string_view CompletionScript(std::string_view shell);
// What the last of `words` could become, a line each. With none, the shell offers files.
std::string CompleteWords(const CLI::App& app, const std::vector<std::string>& words);

}  // namespace lochan::cli

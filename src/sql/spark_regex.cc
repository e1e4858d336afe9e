// Java's regular expressions, as far as the engine's can mean the same.
#include "sql/spark_translator.h"

namespace lochan::sql {
namespace {

constexpr std::string_view kLineEnds = R"(\n\r\x{85}\x{2028}\x{2029})";

// Empty if the engines differ on it.
std::string Escape(char letter, bool in_class) {
  if (letter == 's') return in_class ? R"(\s\v)" : R"([\s\v])";
  if (letter == 'S') return in_class ? "" : R"([^\s\v])";
  const bool is_alike =
      std::string_view(R"(dDwWtnrf!"#$%&()*+,-./:;<=>?@[\]^_`{|}~)").find(letter) != std::string_view::npos;
  return is_alike ? std::string{'\\', letter} : "";
}

// The first character of `rest`, which is outside any class. Empty likewise.
std::string Plain(std::string_view rest) {
  if (rest.starts_with("(?") && !rest.starts_with("(?:")) return "";
  if (rest.starts_with("[]") || rest.starts_with("[^]")) return "";
  if (rest[0] == '.') return "[^" + std::string(kLineEnds) + "]";
  if (rest[0] != '$') return {rest[0]};
  // Java's also matches before a last line end.
  const bool is_last =
      rest.size() == 1 || rest[1] == '|' || rest.find_first_not_of(')', 1) == std::string_view::npos;
  return is_last ? R"((?:\r\n|[)" + std::string(kLineEnds) + R"(])?\z)" : "";
}

}  // namespace

std::string SparkRegexTest(const std::string& subject, std::string_view pattern, const Cursor& at) {
  if (!pattern.starts_with('\'') || !pattern.ends_with('\''))
    RefuseSpark(at, "a regular expression that is not a string");
  std::string ours;
  bool in_class = false;
  for (std::string_view rest = pattern.substr(1, pattern.size() - 2); !rest.empty(); rest.remove_prefix(1)) {
    std::string part;
    if (rest[0] == '\\') {
      if (rest.size() > 1) part = Escape(rest[1], in_class);
      rest.remove_prefix(1);
    } else if (in_class) {
      if (rest[0] != '[' && !rest.starts_with("&&")) part = rest[0];
      in_class = rest[0] != ']';
    } else {
      part = Plain(rest);
      in_class = rest[0] == '[';
    }
    if (part.empty()) RefuseSpark(at, "the regular expression " + std::string(pattern));
    ours += part;
  }
  return "regexp_matches(" + Guarded(subject, "s", "RLIKE") + ", '" + ours + "')";
}

}  // namespace lochan::sql

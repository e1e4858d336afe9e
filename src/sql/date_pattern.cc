#include "sql/date_pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

namespace lochan::sql {
namespace {

struct PatternField {
  std::string_view spelling;
  std::string_view engine;
  bool parse_only = false;  // The engine reads any form of the field, but writes another.
};

constexpr auto kJavaFields = std::to_array<PatternField>({
    {"y", "%Y"},       {"yy", "%y"},       {"yyyy", "%Y"},      {"M", "%-m"},       {"MM", "%m"},
    {"MMM", "%b"},     {"MMMM", "%B"},     {"L", "%-m"},        {"LL", "%m"},       {"LLL", "%b"},
    {"LLLL", "%B"},    {"d", "%-d"},       {"dd", "%d"},        {"D", "%-j"},       {"DDD", "%j"},
    {"E", "%a"},       {"EE", "%a"},       {"EEE", "%a"},       {"EEEE", "%A"},     {"a", "%p"},
    {"H", "%-H"},      {"HH", "%H"},       {"h", "%-I"},        {"hh", "%I"},       {"m", "%-M"},
    {"mm", "%M"},      {"s", "%-S"},       {"ss", "%S"},        {"SSS", "%g"},      {"SSSSSS", "%f"},
    {"S", "%f", true}, {"SS", "%f", true}, {"X", "%z", true},   {"XX", "%z", true}, {"XXX", "%z", true},
    {"x", "%z", true}, {"xx", "%z", true}, {"xxx", "%z", true}, {"Z", "%z", true},
});

constexpr auto kMySqlFields = std::to_array<PatternField>({
    {"%Y", "%Y"},  {"%y", "%y"}, {"%c", "%-m"}, {"%m", "%m"},       {"%b", "%b"},          {"%M", "%B"},
    {"%e", "%-d"}, {"%d", "%d"}, {"%j", "%j"},  {"%a", "%a"},       {"%W", "%A"},          {"%p", "%p"},
    {"%k", "%-H"}, {"%H", "%H"}, {"%l", "%-I"}, {"%h", "%I"},       {"%I", "%I"},          {"%i", "%M"},
    {"%s", "%S"},  {"%S", "%S"}, {"%f", "%f"},  {"%T", "%H:%M:%S"}, {"%r", "%I:%M:%S %p"}, {"%v", "%V"},
    {"%x", "%G"},  {"%%", "%%"},
});

class Translator {
 public:
  Translator(const Cursor& argument, PatternUse use) : argument_(argument), use_(use) {}

  std::string FromMySql(std::string_view pattern) const {
    std::string translated;
    while (!pattern.empty()) {
      const std::string_view part = pattern.substr(0, pattern.front() == '%' ? 2 : 1);
      translated += part.front() == '%' ? Field(kMySqlFields, part) : part;
      pattern.remove_prefix(part.size());
    }
    return translated;
  }

  std::string FromJava(std::string_view pattern) const {
    std::string translated;
    bool quoted = false;
    while (!pattern.empty()) {
      const char c = pattern.front();
      std::size_t length = 1;
      if (pattern.starts_with("''")) {
        translated += c;
        length = 2;
      } else if (c == '\'') {
        quoted = !quoted;
      } else if (!quoted && IsJavaSyntax(c)) {
        length = std::min(pattern.find_first_not_of(c), pattern.size());
        translated += Field(kJavaFields, pattern.substr(0, length));
      } else {
        translated += c;
      }
      pattern.remove_prefix(length);
    }
    if (quoted) argument_.Fail(ErrorCode::kSyntax, "a quote in the date pattern is never closed");
    return translated;
  }

 private:
  // Square brackets mark an optional section.
  static bool IsJavaSyntax(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '['; }

  std::string_view Field(std::span<const PatternField> fields, std::string_view spelling) const {
    const auto found = std::ranges::find(fields, spelling, &PatternField::spelling);
    if (found == fields.end() || (found->parse_only && use_ == PatternUse::kFormat)) {
      argument_.Refuse(fmt::format("'{}' in a date pattern", spelling),
                       "use strftime or strptime, which take patterns such as '%Y-%m-%d'");
    }
    return found->engine;
  }

  Cursor argument_;
  PatternUse use_;
};

}  // namespace

std::string TranslateDatePattern(const Cursor& argument, PatternUse use) {
  Cursor rest = argument;
  if (rest.Size() != 1 || (!rest.Peek().IsString() && !rest.Peek().text.starts_with('"'))) {
    argument.Refuse("a date pattern that is not a literal", "write it as one string, such as 'yyyy-MM-dd'");
  }
  const std::string pattern = rest.ExpectString("a date pattern");
  const Translator translator(argument, use);
  return pattern.find('%') == std::string::npos ? translator.FromJava(pattern)
                                                : translator.FromMySql(pattern);
}

}  // namespace lochan::sql

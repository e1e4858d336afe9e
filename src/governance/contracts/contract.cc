#include "governance/contracts/contract.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/amounts.h"
#include "base/text.h"

namespace lochan::governance {
namespace {

std::string PathsText(const std::vector<ValuePath>& paths) {
  std::vector<std::string> texts;
  texts.reserve(paths.size());
  for (const ValuePath& path : paths) texts.push_back(PathText(path));
  return texts.size() == 1 ? texts.front() : fmt::format("({})", fmt::join(texts, ", "));
}

std::string ValuesText(const std::vector<std::optional<std::string>>& values, std::size_t max_values) {
  std::vector<std::string> texts;
  for (const auto& value : values) {
    if (texts.size() == max_values) {
      texts.push_back(fmt::format("and {} more", values.size() - max_values));
      break;
    }
    texts.push_back(value ? fmt::format("{:?}", *value) : "null");
  }
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

}  // namespace

bool IsEachStep(const std::string& step) {
  return step == kEachItem || step == kEachKey || step == kEachValue;
}

std::string PathText(const ValuePath& path) {
  std::string text;
  for (const std::string& step : path)
    text += text.empty() ? DisplayName(step) : (IsEachStep(step) ? step : "." + DisplayName(step));
  return text;
}

std::string PathKey(const ValuePath& path) { return ToLower(PathText(path)); }

bool Threshold::Admits(double count) const {
  switch (op) {
    case Op::kIs: return count == low;
    case Op::kIsNot: return count != low;
    case Op::kAbove: return count > low;
    case Op::kAtLeast: return count >= low;
    case Op::kBelow: return count < low;
    case Op::kAtMost: return count <= low;
    case Op::kBetween: return count > low && count < high;
    case Op::kNotBetween: break;
  }
  return count <= low || count >= high;
}

std::string Threshold::Text() const {
  constexpr std::array kWords = {"exactly",   "other than", "more than",        "at least",
                                 "less than", "at most",    "strictly between", "not strictly between"};
  const std::string text = fmt::format("{} {}", kWords.at(fmt::underlying(op)), low);
  return op >= Op::kBetween ? fmt::format("{} and {}", text, high) : text;
}

std::string Clause::Text(std::size_t max_values) const {
  std::string text = columns.empty() ? keyword : fmt::format("{}: {}", PathsText(columns), keyword);
  if (!values.empty()) text += " " + ValuesText(values, max_values);
  if (!argument.empty()) text += (values.empty() ? " " : " and pattern ") + argument;
  if (kind == Kind::kQuery) std::ranges::replace(text, '\n', ' ');
  if (!zone.empty()) text += " in " + zone;
  if (kind == Kind::kReference) text += fmt::format(" {}.{}", parent, PathsText(parent_columns));
  if (kind == Kind::kFresh) text += " " + DurationText(max_age_ms);
  const char* joint = MeasuresTable() ? " must be" : ", with failing rows";
  for (const Threshold& threshold : thresholds)
    text += fmt::format("{} {}{}", std::exchange(joint, " and"), threshold.Text(), is_percent ? "%" : "");
  return text;
}

std::optional<std::vector<std::int64_t>> VersionNumbers(const std::string& version) {
  std::vector<std::int64_t> numbers(3);
  const char* next = version.c_str() + (version.starts_with('v') ? 1 : 0);
  for (std::int64_t& number : numbers) {
    const auto [end, error] = std::from_chars(next, version.c_str() + version.size(), number);
    if (&number == numbers.data() && (error != std::errc() || number < 0 || number == INT64_MAX))
      return std::nullopt;
    if (error != std::errc() || *end != '.') break;
    next = end + 1;
  }
  return numbers;
}

}  // namespace lochan::governance

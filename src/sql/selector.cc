#include "sql/selector.h"

#include <array>
#include <utility>

#include "base/text.h"

namespace lochan::sql {

std::optional<Selector> ReadSelector(std::string_view part) {
  using enum Selector::Kind;
  constexpr std::array<std::pair<std::string_view, Selector::Kind>, 4> kPrefixes = {
      {{"branch_", kBranch}, {"tag_", kTag}, {"snapshot_id_", kVersion}, {"at_timestamp_", kTimeMs}}};
  for (const auto& [prefix, kind] : kPrefixes) {
    if (part.size() > prefix.size() && EqualsIgnoreCase(part.substr(0, prefix.size()), prefix))
      return Selector{kind, std::string(part.substr(prefix.size()))};
  }
  return std::nullopt;
}

std::optional<SelectedName> SplitSelector(Name name) {
  std::string& last = name.parts.back();
  for (std::size_t dollar = last.find('$'); dollar != std::string::npos;
       dollar = last.find('$', dollar + 1)) {
    if (auto selector = ReadSelector(std::string_view(last).substr(dollar + 1))) {
      last.resize(dollar);
      return SelectedName{std::move(name), *std::move(selector)};
    }
  }
  std::optional<Selector> selector = name.parts.size() > 1 ? ReadSelector(last) : std::nullopt;
  if (!selector) return std::nullopt;
  name.parts.pop_back();
  return SelectedName{std::move(name), *std::move(selector)};
}

}  // namespace lochan::sql

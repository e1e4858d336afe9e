// Other engines make names that differ only in letter case. Pure.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "lochan/error.h"
#include "table/schema.h"

namespace lochan {

// The position of the spelling that `wanted` means.
inline std::optional<std::size_t> PickSpelling(const std::vector<std::string>& spellings,
                                               const std::string& wanted) {
  const auto exact = std::ranges::find(spellings, wanted);
  if (exact != spellings.end()) return exact - spellings.begin();
  if (spellings.empty()) return std::nullopt;
  if (spellings.size() == 1) return 0;
  throw Error(ErrorCode::kInvalid, {.what = fmt::format("{} is ambiguous: it may mean {}",
                                                        DisplayName(wanted), fmt::join(spellings, " or ")),
                                    .next = "spell it in the exact letter case"});
}

}  // namespace lochan

// What a statement wants of the table or view that it names.
#pragma once

#include <cstdint>

namespace lochan::commands {

enum class Privilege : std::uint8_t {
  kDescribe,   // Its definition. Any grant will do.
  kQuery,      // Its rows, as far as the user's Veil shows them.
  kSelect,     // All of it, with its files and statistics.
  kWriteRows,  // To add rows, and to change those that the Veil shows.
  kModify,     // To change any of it.
  kOwn,
  kCreate,  // To take its name. If a table has that, to replace it.
};

inline bool OnlyReads(Privilege privilege) { return privilege <= Privilege::kSelect; }

}  // namespace lochan::commands

// How one contract differs from another, and whom each difference can break. Pure.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "governance/contracts/contract.h"

namespace lochan::governance {

struct Amendment {
  // Readers lose by a promise that is withdrawn, and writers by a demand that is new.
  enum class Breaks : std::uint8_t { kNobody, kReaders, kWriters, kBoth };

  std::string name;  // The column, if it is about one.
  std::string change;
  Breaks breaks = Breaks::kNobody;
  bool is_binding = true;  // False for words that only people read.

  bool IsBreaking() const { return breaks != Breaks::kNobody; }
  // "readers and writers". Empty for nobody.
  std::string Victims() const;
};

// `known` has the columns that writers know: the table's, as last committed.
std::vector<Amendment> Amendments(const Contract& before, const Contract& after, const Schema& known);

// Throws kInvalid unless the version has risen as far as the amendments ask.
void RequireVersionFor(const Contract& before, const Contract& after, const Schema& known);

}  // namespace lochan::governance

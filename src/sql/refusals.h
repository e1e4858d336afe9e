// What Lochan knows from other engines but cannot run, so that it is refused by name. Pure.
#pragma once

#include <initializer_list>
#include <string_view>

#include "sql/cursor.h"

namespace lochan::sql {

struct Refusal {
  std::string_view phrase;
  std::string_view way_round = {};
};

// Throws kUnsupported if one of the phrases comes next. The error names it after `prefix`.
void RefuseAny(const Cursor& cursor, std::string_view prefix, std::initializer_list<Refusal> refusals);

// The same for whole statements, from their first word.
void RefuseKnownStatement(const Cursor& cursor);

}  // namespace lochan::sql

// Tells where a word that the engine reserves is a keyword, and where it is a name, as Spark allows. Pure.
#pragma once

#include "sql/token.h"

namespace lochan::sql {

// Judges by the neighbours. The uses of the words before this one must be known.
WordUse UseOf(const Token& word);

}  // namespace lochan::sql

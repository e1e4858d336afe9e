// Translates a query that Spark stored, so that it keeps Spark's meaning. Pure.
//
// Only what is known to give Spark's answer is accepted: this is a parser of a part of Spark's SQL, and not
// the respeller, which leaves a query with DuckDB's meaning.
#pragma once

#include <string>
#include <string_view>

namespace lochan::sql {

// A query in Lochan's SQL. `default_catalog` is where Spark looks for a name that has no catalog; empty for
// this one. Throws kUnsupported, naming the first thing that it cannot translate.
std::string TranslateSparkQuery(std::string_view stored, std::string_view default_catalog);

}  // namespace lochan::sql

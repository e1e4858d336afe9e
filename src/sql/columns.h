// What CREATE TABLE and ALTER TABLE both say: columns, partition terms and sort terms. Pure.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "sql/cursor.h"
#include "sql/statement.h"

namespace lochan::sql {

// A name, a type and options. A CHECK among them goes to `checks`, or is refused if that is null.
ColumnDefinition ParseColumn(Cursor& cursor, std::vector<AddCheck>* checks = nullptr);
// [CONSTRAINT name] CHECK (...). Refuses the other kinds of constraint.
std::optional<AddCheck> AcceptCheck(Cursor& cursor);
// What follows CLUSTER BY. Empty for NONE.
std::vector<Name> ParseClustering(Cursor& cursor);
// Only the type.
void ParseColumnType(Cursor& cursor, ColumnDefinition& column);
// NOT NULL, DEFAULT and COMMENT, in any order. `closer` is a further symbol that ends a default.
FieldOptions ParseFieldOptions(Cursor& cursor, std::string_view closer = ",");
// What follows DEFAULT.
ColumnDefault ParseDefault(Cursor& cursor, std::string_view closer = ",");

// region, month(sold_on), bucket(16, id).
PartitionTerm ParsePartitionTerm(Cursor& cursor);
// Such terms with commas between them, each with ASC or DESC and NULLS FIRST or LAST if wanted.
std::vector<SortTerm> ParseSortTerms(Cursor& cursor);
std::vector<Name> ParseNames(Cursor& cursor);

// The same inside properties. Trino has a string for each term, as in ARRAY['month(sold_on)'], and Spark one
// for all of them.
std::vector<PartitionTerm> ParseQuotedPartitioning(Cursor& cursor);
std::vector<SortTerm> ParseQuotedSortOrder(Cursor& cursor);
std::vector<Name> ParseQuotedNames(Cursor& cursor);

}  // namespace lochan::sql

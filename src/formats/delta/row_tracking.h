// Ids and commit versions of rows, by "Row Tracking" in the protocol.
#pragma once

#include <vector>

#include "base/ids.h"
#include "formats/delta/actions.h"
#include "formats/delta/log_state.h"
#include "table/schema.h"

namespace lochan::delta {

// LineageColumns, with the names that they have in this table's files. Empty unless it tracks rows.
std::vector<Field> StoredLineage(const TextMap& configuration);
// Whether writers give such names to those columns. Files keep them after row tracking is turned off.
bool IsLineageName(std::string_view name);

// Gives those columns their names, if the table tracks rows and they have none yet.
void NameLineage(TextMap& configuration, IdSource& ids);

// Gives ids to the rows that `commit` adds to `base`, if the table then supports them, and to all rows that
// have none if the commit switches tracking on. Throws kUnsupported if a file's number of rows is unknown.
void AssignRowIds(const LogState& base, Actions& commit);

inline constexpr const char* kRowTrackingDomain = "delta.rowTracking";

}  // namespace lochan::delta

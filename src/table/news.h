// Which versions of a table bring new rows, as opposed to those that delete, move or describe rows.
#pragma once

#include "table/table.h"

namespace lochan {

// In the summary of a version whose new files hold only the rows that a delete spared, if its format has no
// word of its own for that.
inline constexpr const char* kOnlyDeletesKey = "lochan.only-deletes";

// Whether it inserted or updated any. If its writer left that open, it did.
bool WritesRows(Table& table, const VersionInfo& version);

}  // namespace lochan

// The forms of DESCRIBE.
#pragma once

#include "commands/context.h"

namespace lochan::commands {

// Of a table, a view or a metadata table.
engine::ListedRelation DescribeColumns(Context& context, const sql::Name& name);
// The columns, then rows that describe the table or view itself, as in Spark.
engine::ListedRelation DescribeExtended(Context& context, const Resolved& subject);
// These two use Spark's column names.
engine::ListedRelation DescribeDetail(const OpenTable& table);
engine::ListedRelation DescribeHistory(const OpenTable& table, std::size_t limit);

}  // namespace lochan::commands

// Statements that show lineage, or that heed it.
#pragma once

#include <optional>
#include <string>

#include "commands/context.h"

namespace lochan::commands {

struct LineagePoint;
class LineageGraph;

// SHOW LINEAGE.
engine::ListedRelation ListLineage(Context& context, const sql::Show& show);
// system.lineage and system.column_lineage, if that is the name.
std::optional<engine::ListedRelation> FindLineageTable(Resolver& resolver, const std::string& space,
                                                       const std::string& name);

// For a name such as silver.sales or silver.sales.net. Nullopt if there is no such table or view.
std::optional<LineagePoint> FindPoint(Context& context, LineageGraph& graph, const sql::Name& name,
                                      Privilege privilege);

// CREATE, DROP and SHOW of exposures.
void Run(Context& context, const sql::LineageStatement& statement);
engine::ListedRelation ListExposures(Context& context);

// After the session has given a view its query.
void RecordView(Context& context, const TableName& name);
// Records those of the views that other engines have made or changed which the user can query.
void RecordOtherViews(Context& context);

// Before a table's columns become those of `after`. It warns of what depends on one that is dropped, retyped
// or renamed. Without `cascade` it throws kInvalid if the first two would break a view or a pipeline.
void HeedDependents(Context& context, const OpenTable& table, const Schema& after, bool cascade);

}  // namespace lochan::commands

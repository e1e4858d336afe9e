// SEARCH, tags, and what is said of schemas.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "commands/context.h"

namespace lochan::commands {

void Run(Context& context, const sql::DiscoveryStatement& statement);

engine::ListedRelation Search(Context& context, const sql::Show& search);
engine::ListedRelation ListTags(Context& context, const sql::Show& show);
engine::ListedRelation DescribeSchema(Context& context, const sql::Name& name);

// Those of information_schema, and system.tables and its kin.
std::optional<engine::ListedRelation> FindCatalogTable(Resolver& resolver, const std::string& space,
                                                       const std::string& name);

// The names of those of information_schema, if that is what `space` names.
std::vector<std::string> StandardTablesIn(const std::string& space);
// The same for the built-in tables of the schema `system`, sorted.
std::vector<std::string> SystemTablesIn(const std::string& space);

// After a commit to `table`, whose snapshot is from before it. Keeps tags and the index in step, and only
// warns if it cannot.
void FollowDefinition(Context& context, const OpenTable& table, const Change& change);

}  // namespace lochan::commands

// What a name in a query stands for: a table at some version, one of its metadata tables, or a view.
#pragma once

#include <string>

#include "commands/resolver.h"
#include "engine/relation.h"

namespace lochan::commands {

// As engine::Host::Expect.
void ExpectRelations(Resolver& resolver, const std::vector<engine::RelationName>& names);
// As engine::Host::Resolve.
engine::Relation ResolveRelation(Resolver& resolver, const std::string& space, const std::string& name,
                                 const engine::AsOf& as_of);

engine::ViewRelation RelationOf(Resolver& resolver, const OpenView& view);

}  // namespace lochan::commands

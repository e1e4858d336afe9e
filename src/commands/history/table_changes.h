// table_changes: the rows that a range of versions inserted and deleted.
#pragma once

#include <string>

#include "commands/context.h"

namespace lochan::commands {

// Both ends are included. With no `last`, the range ends at the version that the statement sees.
engine::ViewRelation TableChanges(Context& context, const std::string& name, const engine::AsOf& first,
                                  const engine::AsOf& last);

}  // namespace lochan::commands

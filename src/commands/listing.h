// A listing whose rows are already at hand.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "commands/context.h"
#include "engine/relation.h"
#include "table/listing_parts.h"

namespace lochan::commands {

inline engine::ListedRelation Listing(std::vector<Field> columns, std::vector<Row> rows) {
  return {std::move(columns), [rows = std::move(rows)](const engine::RowVisitor& visit) {
            for (const Row& row : rows) visit(row);
          }};
}

// One row of whole numbers, each with the name of its column.
engine::ListedRelation CountsListing(const std::vector<std::pair<const char*, std::int64_t>>& counts);

// Shows rows as those that tell what a statement did.
void ShowOutcome(Context& context, engine::ListedRelation rows);

}  // namespace lochan::commands

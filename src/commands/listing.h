// A listing whose rows are already at hand.
#pragma once

#include <vector>

#include "engine/relation.h"
#include "table/listing_parts.h"

namespace lochan::commands {

inline engine::ListedRelation Listing(std::vector<Field> columns, std::vector<Row> rows) {
  return {std::move(columns), [rows = std::move(rows)](const engine::RowVisitor& visit) {
            for (const Row& row : rows) visit(row);
          }};
}

}  // namespace lochan::commands

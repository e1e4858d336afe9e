// Row lineage: two hidden columns that say which row this is, and which commit last changed it. A file stores
// them only for rows that came from another file. A NULL is inherited from the file's metadata.
#pragma once

#include <vector>

#include "table/schema.h"

namespace lochan {

inline constexpr const char* kRowIdColumn = "_row_id";
inline constexpr const char* kLastUpdatedColumn = "_last_updated_sequence_number";

// In that order, with the ids that Iceberg reserves for them.
inline std::vector<Field> LineageColumns() {
  return {{.id = FieldId{2147483540}, .name = kRowIdColumn, .type = {.kind = TypeKind::kLong}},
          {.id = FieldId{2147483539}, .name = kLastUpdatedColumn, .type = {.kind = TypeKind::kLong}}};
}

}  // namespace lochan

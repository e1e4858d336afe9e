// The columns of a DeleteFile of the kind kPositions.
#pragma once

#include <vector>

#include "table/schema.h"

namespace lochan {

// The data file's key and the row's position, with the ids that Iceberg reserves for them.
inline std::vector<Field> PositionDeleteColumns() {
  return {{.id = FieldId{2147483546}, .name = "file_path", .type = {.kind = TypeKind::kString}},
          {.id = FieldId{2147483545}, .name = "pos", .type = {.kind = TypeKind::kLong}}};
}

}  // namespace lochan

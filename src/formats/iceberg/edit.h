// Changes to an Iceberg table's metadata that are no change of its rows or definition. Immutable.
#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "formats/iceberg/updates.h"
#include "table/change.h"

namespace lochan::iceberg {

// Gives the updates to make to a table that is in this state, or throws if there can be none. Called anew for
// each attempt, which lands only if the table is still in just that state.
using EditPlan = std::function<std::vector<Update>(const TableMetadata&)>;

// Beside a change of rows, it is planned on the metadata as that change leaves it.
struct Edit final : MetadataEdit {
  explicit Edit(EditPlan edit_plan) : plan(std::move(edit_plan)) {}

  EditPlan plan;
};

// Null if `plan` finds nothing to do to `metadata`.
inline std::shared_ptr<const MetadataEdit> NewEdit(const TableMetadata& metadata, EditPlan plan) {
  return plan(metadata).empty() ? nullptr : std::make_shared<const Edit>(std::move(plan));
}

}  // namespace lochan::iceberg

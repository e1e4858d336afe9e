// Tables that can tell what each of their versions did. Thread-safe.
#pragma once

#include <optional>

#include "table/table.h"

namespace lochan {

class HasChanges {
 public:
  virtual ~HasChanges() = default;

  // What a kept version did to its parent, in the columns of `state`, which is any snapshot of the table.
  // Nullopt if too much has expired to tell.
  virtual std::optional<Difference> ChangesOf(const Snapshot& state, VersionId version) const = 0;
};

}  // namespace lochan

// The ability of a Catalog to hand a name over to another table in the same folder. Thread-safe.
#pragma once

#include <functional>

#include "table/format.h"

namespace lochan {

class SwitchesFormats {
 public:
  virtual ~SwitchesFormats() = default;

  // Makes `name` stand for `heir`, which needs no catalog to commit, in place of `table`. Throws kConflict
  // unless that is still as in `seen`. It calls `release` after that check, while no commit to `table` can
  // land.
  virtual void SwitchFormat(const TableName& name, Table& table, const Snapshot& seen, Table& heir,
                            const std::function<void()>& release) = 0;
};

}  // namespace lochan

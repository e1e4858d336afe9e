// A prepared commit that can raise its table's format version or protocol says so through this.
#pragma once

#include <optional>
#include <string>

namespace lochan {

class MayUpgrade {
 public:
  virtual ~MayUpgrade() = default;

  // What the table now asks of its readers and writers, if that is more than before. Users are told, since
  // older engines lose the table.
  virtual std::optional<std::string> Upgrade() const = 0;
};

}  // namespace lochan

// The counters of identity columns.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>

#include "table/schema.h"

namespace lochan {

// Gives out the values of one write. Thread-safe.
class Counter {
 public:
  explicit Counter(const Field& column) : column_(column.name), identity_(column.rules.identity.value()) {}

  // Returns the first of `count` values, which lie a step apart. Throws kLimit if a BIGINT cannot hold them.
  std::int64_t Take(std::int64_t count);
  Identity Now() const;

 private:
  const std::string column_;
  mutable std::mutex mutex_;
  Identity identity_;
};

// Moves the counter of `column`, if need be, so that it never gives out `value` or one before it.
void CountPast(Field& column, std::int64_t value);
// For a schema that comes back from the past: no value that `present` has given out is given out again.
void KeepCounters(const Schema& present, Schema& restored);
// With no record of what has been given out.
Schema WithoutCounts(Schema schema);

}  // namespace lochan

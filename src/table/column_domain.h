// The values that one column may hold in a file, or a group of files, going by all that the metadata says.
// Short-lived, and for one thread.
//
// A filter is not projected onto partition values. Instead each partition value is turned back into the range
// of source values that give it, so that partitions and statistics narrow one domain and are judged once.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "table/box.h"
#include "table/pruning.h"

namespace lochan {

class ColumnDomain {
 public:
  // Starts out as every value of `type`, which must outlive it.
  explicit ColumnDomain(const Type& type) : type_(type), may_have_nan_(type.IsFloatingPoint()) {}

  // These ignore evidence that makes no sense.
  void NarrowByPartitions(const Transform& transform, const PartitionRange& range);
  void NarrowByStats(const ColumnStats& stats, std::optional<std::int64_t> record_count);

  // `test` is a test of this column.
  Match Judge(const Predicate& test) const;

 private:
  struct Buckets {
    Transform transform;
    std::int64_t first = 0;
    std::int64_t last = 0;
  };

  // Whether some row may pass a test, and whether some row may fail it.
  struct Outcomes {
    bool pass = false;
    bool fail = false;
  };

  void NarrowByCounts(const ColumnStats& stats, std::optional<std::int64_t> record_count);
  void NarrowByTruncated(const Transform& transform, const Value& lower, const Value& upper);
  void NarrowByPeriods(TransformKind unit, std::int64_t first, std::int64_t last);
  void TightenLower(const Value& bound);
  void TightenUpper(const Value& bound, bool is_prefix = false);

  std::weak_ordering CompareToUpper(const Value& value) const;
  bool MayHold(const Value& value) const;
  Outcomes JudgeOrdinary(const Predicate& test) const;
  Outcomes JudgeMembership(const std::vector<Value>& values) const;
  Outcomes JudgeBox(const std::vector<Value>& edges) const;
  Outcomes JudgeLess(const Value& limit) const;
  Outcomes JudgeLessOrEqual(const Value& limit) const;

  const Type& type_;
  bool may_have_null_ = true;
  bool may_have_nan_;
  // Ordinary values are those that are neither NULL nor NaN. The members below bound only them.
  bool may_have_ordinary_ = true;
  std::optional<Value> lower_;
  std::optional<Value> upper_;
  bool upper_is_prefix_ = false;  // Whatever starts with `upper_` is within it too.
  std::vector<Buckets> buckets_;
  std::optional<Box> box_;
};

}  // namespace lochan

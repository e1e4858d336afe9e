// Judges from metadata alone whether the rows of a file, or of a group of files, pass a filter.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "table/data_file.h"
#include "table/predicate.h"

namespace lochan {

// kNone and kAll are proofs. Whatever is absent or makes no sense gives kMaybe.
enum class Match : std::uint8_t { kNone, kMaybe, kAll };

// What is known of one partition field across a group of files, such as an Iceberg manifest.
struct PartitionRange {
  std::optional<Value> lower = {};  // Both absent when there is no value but NULL and NaN.
  std::optional<Value> upper = {};
  bool may_have_null = true;
  bool may_have_nan = true;
};

// By partition values, through the file's own spec, and by column statistics.
Match MatchFile(const Predicate& filter, const Schema& schema, const DataFile& file);

// `ranges` has an entry for each field of `spec`.
Match MatchPartitions(const Predicate& filter, const Schema& schema, const PartitionSpec& spec,
                      const std::vector<PartitionRange>& ranges);

}  // namespace lochan

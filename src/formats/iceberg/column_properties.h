// Table properties that apply column by column: metrics and Bloom filters. Thread-safe.
//
// The getters throw kInvalid, naming the property, for a value that makes no sense.
#pragma once

#include <cstddef>
#include <limits>
#include <map>
#include <string_view>
#include <vector>

#include "formats/iceberg/properties.h"
#include "table/table.h"

namespace lochan::iceberg {

// What a manifest records of one column.
struct MetricsMode {
  bool counts = true;
  // In code points or bytes. Zero for no bounds.
  std::size_t bound_length = std::numeric_limits<std::size_t>::max();
  bool is_set = true;  // By a property.
};

// For each field that ForEachLeaf visits.
std::map<FieldId, MetricsMode> MetricsModesOf(const Properties& properties, const Schema& schema,
                                              const SortOrder& order);
std::vector<BloomFilter> BloomFiltersOf(const Properties& properties, const Schema& schema);

// Throws if `key` is one of these properties, and cannot have this value.
void CheckColumnProperty(std::string_view key, std::string_view value);
// Throws for a property that `before` lacks, and that names a column that `schema` lacks.
void CheckNamedColumns(const Properties& properties, const Properties& before, const Schema& schema);

// Once the columns `before` have become `after`: a renamed column takes its properties along, and a dropped
// one takes them away.
Properties FollowColumns(const Properties& properties, const std::vector<Field>& before,
                         const std::vector<Field>& after);

}  // namespace lochan::iceberg

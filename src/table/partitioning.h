// How rows are grouped into files: by columns, or by transforms of them as the Iceberg spec defines them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "table/schema.h"
#include "table/value.h"

namespace lochan {

enum class TransformKind : std::uint8_t {
  kIdentity,
  kBucket,
  kTruncate,
  kYear,
  kMonth,
  kDay,
  kHour,
  kVoid,
  kUnknown,  // Another engine's: prunes nothing, and the table cannot be written.
};

struct Transform {
  TransformKind kind = TransformKind::kIdentity;
  std::int32_t argument = 0;  // The number of buckets, or the width.

  bool Accepts(const Type& source) const;
  // INT for bucket, year, month and hour; DATE for day; else the source's.
  Type ResultType(const Type& source) const;
  Value Apply(const Value& value, const Type& source) const;

  bool operator==(const Transform&) const = default;
};

struct PartitionField {
  FieldId source{};
  Transform transform;
  std::string name;

  bool operator==(const PartitionField&) const = default;
};

// Empty for a table that is not partitioned.
using PartitionSpec = std::vector<PartitionField>;

// A value for each field of a spec, of its transform's result type.
using PartitionValues = std::vector<Value>;

struct SortField {
  FieldId source{};
  Transform transform;
  bool descending = false;
  bool nulls_first = true;

  bool operator==(const SortField&) const = default;
};

// The order of rows within each new file. Empty for none.
using SortOrder = std::vector<SortField>;

// A field with Iceberg's usual name: id, id_bucket, code_trunc, sold_on_month. Throws kInvalid if the
// transform does not take the source's type or its argument is not positive.
PartitionField MakePartitionField(const Schema& schema, FieldId source, Transform transform);

// As PARTITIONED BY spells it: region, month(sold_on), bucket(16, id).
std::string PartitionFieldSql(const PartitionField& field, const Schema& schema);

// A partition value for people and folder names: 2026 for a year, 2026-02 for a month, 2026-02-01-13 for an
// hour.
std::string PartitionValueText(const Value& value, const PartitionField& field, const Schema& schema);

// Equal for the files of one partition of one spec, and for no others.
std::string PartitionKey(std::int32_t spec_id, const PartitionValues& values);

}  // namespace lochan

// One primitive column of a Parquet file: its type, and the statistics of its chunks taken together.
#pragma once

#include <cstdint>
#include <optional>

#include "codec/thrift.h"
#include "table/data_file.h"

namespace lochan::datafile {

class ParquetLeaf {
 public:
  // Takes a SchemaElement.
  explicit ParquetLeaf(const thrift::Struct& element);

  const Type& GetType() const { return type_; }
  const ColumnStats& Stats() const { return stats_; }
  // Takes a ColumnMetaData.
  void Add(const thrift::Struct& chunk);

 private:
  enum class Physical : std::uint8_t { kBoolean, kInt32, kInt64, kInt96, kFloat, kDouble, kBytes, kFixed };

  Type TypeOf(const thrift::Struct& element);
  Type IntegerType(const thrift::Struct& element);
  Type TimeType(const thrift::Struct& time, TypeKind kind);
  std::optional<Value> Bound(const thrift::Struct& statistics, thrift::Struct::Id field,
                             thrift::Struct::Id old_field) const;
  std::optional<Value> Decode(const std::string& bytes) const;

  Physical physical_;
  std::int64_t factor_ = 1;  // From the stored unit of time to the type's.
  bool has_bounds_ = true;
  Type type_;
  ColumnStats stats_{.value_count = 0, .null_count = 0, .size_bytes = 0};
};

}  // namespace lochan::datafile

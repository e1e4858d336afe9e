// A checkpoint's typed copies of a file's statistics and partition values: `stats_parsed` and
// `partitionValues_parsed`. Everything else knows statistics only as JSON, so they are converted here, and
// never widened: that is for whoever skips files by them. Thread-safe.
#pragma once

#include <string>
#include <vector>

#include "codec/arrow_builder.h"
#include "codec/arrow_reader.h"
#include "formats/delta/actions.h"
#include "formats/delta/partition_values.h"
#include "table/schema.h"

namespace lochan::delta {

class StructStatsReader {
 public:
  explicit StructStatsReader(const Metadata& metadata);

  // A value that is not of its column's type is left out.
  std::string Json(const ArrowValue& stats) const;

 private:
  Field stats_;
};

class StructStatsWriter {
 public:
  explicit StructStatsWriter(const Metadata& metadata);

  // The fields that a checkpoint's `add` gains.
  std::vector<ArrowBuilder> Columns() const;
  // Fills them in `column`, which is that `add`.
  void Append(const AddFile& add, ArrowBuilder& column) const;

 private:
  Field stats_;
  Field partition_;
  PartitionColumns partitions_;
};

}  // namespace lochan::delta

// Puts the stamps of table/file_groups.h before the rows of one file. Thread-safe.
#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "duckdb/common/types/column/column_data_collection.hpp"
#include "engine/duck/flat_encoder.h"
#include "table/file_groups.h"

namespace lochan::engine {

// Some fields of the rows of a chunk, which has the schema's columns. For one thread.
class RowFields {
 public:
  RowFields(duckdb::DataChunk& rows, const Schema& schema, const std::vector<FieldId>& fields);

  // Good until the next call.
  const std::vector<Value>& At(duckdb::idx_t row);

 private:
  std::vector<const duckdb::Vector*> vectors_;
  std::vector<Value> values_;
};

// As a file has the table's columns and the carried stamps, which follow them in `columns`.
std::vector<Field> StampsFirst(const std::vector<Field>& columns);

class Stamper {
 public:
  using Rows = duckdb::unique_ptr<duckdb::ColumnDataCollection>;

  // Borrows `groups`.
  Stamper(const FileGroups& groups, const std::vector<Field>& columns, const std::string& location);

  // A carried stamp that is NULL gets a new value.
  Rows Stamped(duckdb::ClientContext& context, const duckdb::ColumnDataCollection& rows);
  // The stamps alone, in the same way.
  std::vector<parquet::EncodedChunk> EncodeStamps(duckdb::ClientContext& context,
                                                  const duckdb::ColumnDataCollection& rows,
                                                  const FlatEncoder& encoder);
  // For the footer.
  Properties Finish() { return digest_->Finish(); }

 private:
  // `first_columns` are all those of a file, or only the stamps that differ between rows.
  Rows Collect(duckdb::ClientContext& context, const duckdb::ColumnDataCollection& rows,
               const std::vector<Field>& first_columns);
  void StampChunk(duckdb::DataChunk& rows, duckdb::DataChunk& stamped);

  const FileGroups& groups_;
  const Schema schema_;
  const std::string write_ = groups_.WriteStamp();
  const std::string folder_;
  const std::string name_;
  const std::string serial_start_;
  std::atomic<std::int64_t> rows_ = 0;
  const std::unique_ptr<KeyDigest> digest_ = groups_.NewDigest();
};

}  // namespace lochan::engine

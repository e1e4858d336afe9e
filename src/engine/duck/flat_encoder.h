// Encodes row groups in DuckDB's place where all columns are plain ones, in half its time. DuckDB still
// writes the file's schema. Thread-safe.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "codec/parquet_encoder.h"
#include "duckdb/common/types/column/column_data_collection.hpp"
#include "engine/duck/stored_form.h"
#include "table/table.h"

namespace lochan::engine {

class FlatEncoder {
 public:
  // Nullopt if a column's type, or the codec, is one that only DuckDB writes.
  static std::optional<FlatEncoder> For(const WriteLayout& layout, StoredForm::Decimals decimals);

  // Adds a chunk for each of the first columns of `rows`, which `stats` are of.
  void Encode(const duckdb::ColumnDataCollection& rows, std::span<const ColumnStats> stats,
              std::vector<parquet::EncodedChunk>& chunks) const;
  parquet::EncodedChunk EncodeConstant(const std::string& text, std::size_t rows) const;

 private:
  FlatEncoder(parquet::PageCodec codec, StoredForm::Decimals decimals) : codec_(codec), decimals_(decimals) {}

  parquet::PageCodec codec_;
  StoredForm::Decimals decimals_;
};

}  // namespace lochan::engine

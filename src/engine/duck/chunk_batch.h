// A chunk of a result as text and as JSON. Columns are cast to text when first asked for. One thread.
#pragma once

#include <map>

#include "duckdb/common/types/data_chunk.hpp"
#include "engine/result.h"

namespace lochan::engine {

class ChunkBatch final : public RowBatch {
 public:
  // Flattens and borrows `chunk`.
  ChunkBatch(duckdb::ClientContext& context, duckdb::DataChunk& chunk);

  std::size_t RowCount() const override { return chunk_.size(); }
  bool IsNull(std::size_t row, std::size_t column) const override;
  std::string_view Text(std::size_t row, std::size_t column) const override;
  void AppendJson(std::size_t row, std::size_t column, std::string& out) const override;
  void AppendTexts(std::vector<TextRow>& rows) const;

 private:
  // The values of a column, or of a part of a nested one.
  struct Values {
    duckdb::Vector& vector;
    duckdb::idx_t count;
  };

  std::string_view TextOf(Values values, duckdb::idx_t row) const;
  void AppendValue(Values values, duckdb::idx_t row, std::string& out) const;
  void AppendItems(Values items, duckdb::list_entry_t range, bool are_pairs, std::string& out) const;
  void AppendFields(Values values, duckdb::idx_t row, bool with_names, std::string& out) const;
  void AppendMoment(Values values, duckdb::idx_t row, std::string& out) const;

  duckdb::ClientContext& context_;
  duckdb::DataChunk& chunk_;
  mutable std::map<const duckdb::Vector*, duckdb::Vector> texts_;
};

}  // namespace lochan::engine

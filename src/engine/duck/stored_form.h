// A table's columns as DuckDB's Parquet writer is given them. Thread-safe.
//
// VOID is left out. A VARIANT is an optional group of two required fields, which that writer cannot make. But
// each of the two has the levels that an optional field would have in the group's place. So `metadata` takes
// that place, `value` takes it in a further column at the end, and the footer is then edited to join them.
// FIXED is written as binary, and its pages are then rewritten. So are those of decimals that must be packed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "codec/parquet_footer.h"
#include "duckdb/common/types/column/column_data_collection.hpp"
#include "table/schema.h"

namespace lochan::engine {

class StoredForm {
 public:
  using Rows = duckdb::unique_ptr<duckdb::ColumnDataCollection>;

  // Packed decimals take the fewest bytes that their precision needs. The others are integers, or 16 bytes.
  enum class Decimals : std::uint8_t { kAnyForm, kPacked };

  // Borrows `columns`. Throws kUnsupported if Parquet cannot hold them.
  StoredForm(const std::vector<Field>& columns, Decimals decimals);

  const std::vector<Field>& Columns() const { return stored_; }
  // Those of them that keep their field ids.
  std::vector<Field> IdentifiedColumns() const;
  Rows Convert(duckdb::ClientContext& context, Rows rows) const;
  bool RewritesPages() const { return packs_decimals_ || !fixed_.empty(); }
  // If it does, `body` must be all of the file before its footer.
  void RewritePages(parquet::Footer& footer, std::string& body) const;
  // Gives a written file the table's own shape and types.
  void Restore(parquet::Footer& footer) const;

 private:
  const std::vector<Field>& columns_;
  std::vector<Field> stored_;
  std::vector<FieldId> variants_;  // One for each of the last columns.
  std::vector<const Field*> fixed_;
  bool packs_decimals_;
};

}  // namespace lochan::engine

// Converts nested columns of a data file to the table's types, by field ids, where DuckDB's own mapping
// cannot. That loses a struct's NULLs if it reads none of the stored fields: if none is left, or if a query
// wants only a field that has a default.
#pragma once

#include <map>
#include <vector>

#include "duckdb/common/multi_file/multi_file_data.hpp"
#include "duckdb/planner/expression.hpp"
#include "duckdb/planner/table_filter.hpp"
#include "table/schema.h"

namespace lochan::engine {

// DuckDB is asked for such a column as it is stored, and the conversion is put around what it gives.
class Refits {
 public:
  using Columns = duckdb::vector<duckdb::MultiFileColumnDefinition>;

  // Borrows its arguments. `in_file` has the table's ids, and `in_table` describes `fields`. Casts run in
  // `context`.
  Refits(duckdb::ClientContext& context, const Columns& in_file, const Columns& in_table,
         const std::vector<Field>& fields, const duckdb::vector<duckdb::ColumnIndex>& wanted);

  const Columns& AskedFor() const { return refits_.empty() ? in_table_ : asked_for_; }
  // Both go by the places of the wanted columns.
  void Convert(duckdb::TableFilterSet& filters) const;
  void Convert(duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& values) const;

 private:
  struct Refit {
    duckdb::MultiFileColumnDefinition stored;
    const Field& field;
  };

  duckdb::unique_ptr<duckdb::Expression> Converted(duckdb::unique_ptr<duckdb::Expression> value,
                                                   const Refit& refit) const;

  duckdb::ClientContext& context_;
  const Columns& in_table_;
  Columns asked_for_;
  std::map<duckdb::idx_t, Refit> refits_;
};

}  // namespace lochan::engine

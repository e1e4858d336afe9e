// Keeps a table's rules for one write. It wraps the write's queries, so that they number new rows, compute
// generated columns and test conditions on all cores. For a table with no rules it leaves them as they are.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "commands/context.h"
#include "table/identity.h"

namespace lochan::commands {

// Whether it is a generated or an identity column.
bool IsComputed(const Field& column);

// What a statement offers for a column: `value`, or else the default, with the column's type. An offer for a
// computed column also tells whether there was a value, since that may differ from row to row.
sql::SqlText Offer(const std::optional<sql::SqlText>& value, const Field& column);
// For a value from a file, where NULL is all that an empty cell can say.
sql::SqlText LoadedOffer(const sql::SqlText& value, const Field& column);
// The columns as the readers of files should see them: a default is a value, and a computed column may be
// empty.
std::vector<Field> ColumnsForLoading(Context& context, std::vector<Field> columns);

class Enforcer {
 public:
  Enforcer(Context& context, const Format& format) : context_(context), format_(format) {}

  // From a query of offers for the table's columns, to one for RowWriter::Insert.
  sql::SqlText NewRows(const TableDefinition& definition, const sql::SqlText& offers);
  // From a change query with such offers, to one for RowWriter::Apply.
  sql::SqlText ChangedRows(const TableDefinition& definition, const sql::SqlText& changes);
  // `definition` with the identity values that have been given out, if any have.
  std::optional<TableDefinition> Counted(const TableDefinition& definition) const;

 private:
  struct RowKinds;

  sql::SqlText Enforce(const TableDefinition& definition, sql::SqlText rows, const RowKinds& kinds);
  sql::SqlText Numbered(const Field& column, const RowKinds& kinds);

  Context& context_;
  const Format& format_;
  std::map<FieldId, std::shared_ptr<Counter>> counters_;
};

}  // namespace lochan::commands

// The condition of an ERASE, as it applies to one table. A plain value.
#pragma once

#include <string>
#include <vector>

#include "commands/context.h"

namespace lochan::commands {

struct ErasureCondition {
  struct Column {
    std::string name;       // As the condition has it.
    Field own;              // The table's, which in a derived table may have another name.
    std::size_t place = 0;  // Among the table's columns.
  };

  std::string alias;
  sql::SqlText text;
  std::vector<Column> columns = {};
  // Whether it looks up one column by its values, as `id IN (4, 7)` does.
  bool is_lookup = false;

  // For rows with these columns: what follows their name after FROM, so that `text` can be tested on them.
  sql::SqlText Naming(const std::vector<Field>& given) const;
  // The same test on the column `record` of a quarantine. A JSON object that has the columns is judged by
  // them. Any other record is judged only by a lookup, and by the field that has the column's place or name.
  ErasureCondition OnRecords() const;
  // On that column: whether a record that fails OnRecords may be one of the rows all the same.
  sql::SqlText IsDoubtful() const;
  // Whether a row of NULLs passes it, as does one that an outer join has left without a partner.
  bool PassesNulls(Context& context) const;
};

}  // namespace lochan::commands

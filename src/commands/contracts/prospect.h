// A table as a commit would leave it, and the parts of it that a check must read. Immutable.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "commands/context.h"
#include "commands/contracts/conditions.h"

namespace lochan::commands::contracts {

using Rows = std::shared_ptr<const Snapshot>;

struct Prospect {
  OpenTable table;  // As it is before.
  Rows after;
  Properties contract;  // Those that hold it afterwards.
  // Null if the commit may bring any row of `after`, and take away any other.
  std::shared_ptr<const Change> change = {};

  // `mapping` is that of the new files, if the table's own is not yet.
  static Prospect Of(const OpenTable& table, const Change& change, const ColumnMapping* mapping = nullptr);
  static Prospect Showing(const OpenTable& table, Rows rows);

  const Schema& GetSchema() const { return after->Definition().schema; }
  // Those that are new to the contract, and more that lie in the same files. Null if there are none.
  Rows Arriving() const;
  // The same for those that go, with the columns that they have now.
  Rows Leaving() const;
  bool MayLoseRows() const;
  // Whether the writer gave every value of the arriving rows.
  bool HasOnlyOwnRows() const;
};

// A name by which queries read those files of `rows` that may pass the filter. They are files of `table`.
std::string LendRows(Context& context, const OpenTable& table, const Rows& rows, Predicate filter = {});

// Where a query's keys lie: see KeysIn.
class KeyRange {
 public:
  KeyRange(Context& context, const std::string& keys, std::size_t width);

  bool IsEmpty() const { return values_.empty(); }
  // What rows pass that have one of them in these columns.
  Predicate FilterOn(const Schema& schema, const std::vector<ValuePath>& key) const;

 private:
  std::vector<std::vector<Value>> values_;  // All the keys, or else each column's least and greatest value.
  bool is_complete_ = true;
};

}  // namespace lochan::commands::contracts

// UPDATE, DELETE and MERGE all become one query of (action, row address, new values) into the one sink. This
// builds the pieces of that query for one target.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "commands/table_write.h"

namespace lochan::commands {

// Those of a change query that come before the new values.
inline constexpr std::size_t kAddressItems = 3;

// New values, by the column or struct field that they are for. Empty text is DEFAULT for a computed column.
using NewValues = std::map<FieldId, sql::SqlText>;
// A select list.
using Items = std::vector<sql::SqlText>;

class ChangeQuery {
 public:
  // Borrows `context` and `write`.
  ChangeQuery(Context& context, TableWrite& write, const sql::Target& target);

  // The target, as it stands after FROM.
  sql::SqlText Target() const;

  NewValues Assign(const std::vector<sql::Assignment>& assignments) const;
  // The table's field that an assignment names, with or without the target's name before it. Null if none.
  const Field* FindAssigned(const sql::Name& name) const;

  // Columns with no new value get their defaults.
  Items InsertItems(const NewValues& values) const;
  // Columns with no new value keep their old one, but for generated ones.
  Items UpdateItems(const NewValues& values) const;
  // With NULL for every column, so that it fits beside the other two.
  Items DeleteItems(engine::RowAction action) const;
  // The same for one row that counts those of a MERGE's source.
  Items CountItems() const;

  // Runs a query of such items. If it changes a row twice, the error shows that row's `key_columns`, or all.
  RowTally Apply(const sql::SqlText& query, const std::vector<std::string>& key_columns = {}) const;
  // The same with no regard to the table's rules, for a query that brings no new values.
  RowTally ApplyAsItIs(const sql::SqlText& query, const std::vector<std::string>& key_columns = {}) const;

  // Deletes the target's rows that pass `where`, with no reading where they are whole files.
  std::int64_t DeleteWhere(const sql::SqlText& ctes, const std::optional<sql::SqlText>& joined,
                           const sql::SqlText& where) const;

 private:
  void DrawVeil(const Veil& veil);
  sql::SqlText IsWrittenBack(const Field& column, const sql::SqlText& value) const;
  void AddKeptFlags(Items& items, const NewValues* values) const;
  sql::SqlText WithHiddenValues(const sql::SqlText& query) const;
  RowTally Run(const sql::SqlText& query, const std::vector<std::string>& key_columns) const;
  sql::SqlText TargetColumn(const std::string& name) const;
  Items AddressItems(engine::RowAction action) const;
  sql::SqlText UpdateAction(const Items& items) const;
  sql::SqlText ValueOf(const Field& field, const sql::SqlText& old, const NewValues& values) const;
  [[noreturn]] void RefuseChangedTwice(engine::RowAddress row,
                                       const std::vector<std::string>& key_columns) const;

  Context& context_;
  TableWrite& write_;
  std::string alias_;
  std::vector<std::string> name_;  // Catalog, namespace and table; a path has its format for a namespace.
  // What the user's expressions see of a target that has a veil. For each hidden column the items then end
  // with a flag, which tells whether it keeps its value. That is put in outside the user's query.
  sql::SqlText veiled_;
  std::vector<const Field*> hidden_;
};

sql::SqlText ActionItem(engine::RowAction action);
// A field's value, given that of the column which it is or lies in.
sql::SqlText FieldOf(const sql::SqlText& column, const Schema& schema, FieldId id);
// A test of values of ordering fields. With a NULL it is not true.
sql::SqlText IsEarlier(const Items& values, const Items& others);

// "WITH ... ", or nothing.
sql::SqlText With(const sql::SqlText& ctes);

}  // namespace lochan::commands

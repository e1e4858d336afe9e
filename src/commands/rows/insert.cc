#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "commands/new_table.h"
#include "commands/rows/change_query.h"
#include "commands/rows/columns.h"
#include "commands/rows/dynamic_overwrite.h"
#include "commands/rows/rows.h"
#include "commands/rows/upsert.h"

namespace lochan::commands {
namespace {

using sql::SqlText;

// PARTITION (p = 1): the columns that it fixes, and their values.
struct FixedPartition {
  std::vector<std::string> columns;
  Items values;
};

std::string ColumnName(const sql::Name& name) { return fmt::format("{}", fmt::join(name.parts, ".")); }

FixedPartition FixedPartitionOf(Context& context, const sql::Insert& insert, const OpenTable& target) {
  const TableDefinition& definition = target.snapshot->Definition();
  FixedPartition fixed;
  for (const auto& [name, value] : insert.partition) {
    const Field* column = definition.schema.FindColumn(ColumnName(name));
    const auto is_its_identity = [&](const PartitionField& field) {
      return field.source == column->id && field.transform.kind == TransformKind::kIdentity;
    };
    if (column == nullptr || std::ranges::none_of(definition.partitioning, is_its_identity)) {
      throw Error(ErrorCode::kInvalid,
                  {.what = fmt::format("{} is not a partition column of {}", ColumnName(name), target.label),
                   .where = context.resolver.Locate(name),
                   .next = "to overwrite by any condition, use INSERT INTO ... REPLACE WHERE"});
    }
    if (!value) continue;
    fixed.columns.push_back(column->name);
    fixed.values.push_back(engine::StoreAs(*value, *column));
  }
  return fixed;
}

SqlText ValuesQuery(const sql::ValuesList& rows,
                    const std::function<SqlText(const std::optional<SqlText>&, std::size_t)>& wrap) {
  Items tuples;
  for (const auto& row : rows) {
    Items values;
    for (const std::optional<SqlText>& value : row) values.push_back(wrap(value, values.size()));
    tuples.push_back("(" + Join(values, ", ") + ")");
  }
  return "VALUES " + Join(tuples, ", ");
}

// The rows as typed, for learning their columns.
SqlText PlainQuery(const sql::Insert& insert) {
  if (const auto* query = std::get_if<SqlText>(&insert.rows)) return *query;
  return ValuesQuery(std::get<sql::ValuesList>(insert.rows),
                     [](const std::optional<SqlText>& value, std::size_t) { return value.value_or("NULL"); });
}

// The columns that the rows' values are for. With schema evolution, values past the last column keep their
// names.
std::vector<std::string> ListedColumns(Context& context, const sql::Insert& insert, const OpenTable& target,
                                       const FixedPartition& fixed) {
  std::vector<std::string> columns;
  for (const sql::Name& name : insert.columns) {
    columns.push_back(ColumnName(name));
    if (!insert.evolve_schema && target.snapshot->Definition().schema.FindColumn(columns.back()) == nullptr) {
      throw NoSuchColumn(target, columns.back()).At(context.resolver.Locate(name));
    }
  }
  if (!columns.empty()) return columns;
  if (!insert.by_name) {
    columns = ColumnNames(target.snapshot->Definition().schema.columns);
    std::erase_if(columns, [&](const std::string& name) {
      return std::ranges::find(fixed.columns, name) != fixed.columns.end();
    });
  }
  if (insert.by_name || (insert.evolve_schema && std::holds_alternative<SqlText>(insert.rows))) {
    const std::vector<ResultColumn> given = context.engine.Describe(PlainQuery(insert));
    for (std::size_t i = columns.size(); i < given.size(); ++i) columns.push_back(given[i].name);
  }
  return columns;
}

std::optional<TableDefinition> Evolved(Context& context, const sql::Insert& insert, const OpenTable& target,
                                       const std::vector<std::string>& columns) {
  if (!insert.evolve_schema) return std::nullopt;
  std::vector<Field> incoming = context.engine.DescribeAsFields(PlainQuery(insert));
  RequireCount(incoming.size(), columns, target);
  for (std::size_t i = 0; i < incoming.size(); ++i) incoming[i].name = columns[i];
  return Evolve(target, incoming);
}

// Each value of a VALUES list is made an offer on its own. Left together, they would first be forced into one
// common type.
SqlText RowsFor(Context& context, const sql::Insert& insert, const TableWrite& write,
                const std::vector<std::string>& columns) {
  std::vector<const Field*> fields;
  fields.reserve(columns.size());
  for (const std::string& name : columns)
    fields.push_back(&RequireColumn(write.Target(), write.GetSchema(), name));
  if (const auto* query = std::get_if<SqlText>(&insert.rows)) {
    RequireCount(context.engine.Describe(*query).size(), columns, write.Target());
    return *query;
  }
  const sql::ValuesList defaults = {std::vector<std::optional<SqlText>>(columns.size())};
  const auto& listed = std::get<sql::ValuesList>(insert.rows);
  const sql::ValuesList& rows = listed.empty() ? defaults : listed;
  for (const auto& row : rows) RequireCount(row.size(), columns, write.Target());
  return ValuesQuery(
      rows, [&](const std::optional<SqlText>& value, std::size_t i) { return Offer(value, *fields[i]); });
}

SqlText WithinCondition(const SqlText& rows, const SqlText& condition, const std::string& table) {
  return "SELECT * FROM (" + rows + ") AS " + sql::QuoteName(table) + " WHERE CASE WHEN (" + condition +
         ") THEN true ELSE error('a new row does not meet the REPLACE WHERE condition: ' || "
         "struct_pack(*COLUMNS(*))::VARCHAR) END";
}

void RemoveOldRows(Context& context, const sql::Insert& insert, const FixedPartition& fixed,
                   TableWrite& write) {
  Items tests;
  if (insert.replace_where) tests.push_back("(" + *insert.replace_where + ")");
  for (std::size_t i = 0; i < fixed.columns.size(); ++i) {
    tests.push_back(sql::QuoteName(fixed.columns[i]) + " IS NOT DISTINCT FROM " + fixed.values[i]);
  }
  if (tests.empty()) {
    write.RemoveAll();
  } else {
    ChangeQuery(context, write, {insert.table}).DeleteWhere({}, std::nullopt, Join(tests, " AND "));
  }
}

// As in Spark, the mode matters only if PARTITION leaves the value of some partition field open.
bool IsDynamicOverwrite(const Context& context, const sql::Insert& insert, const OpenTable& target,
                        const FixedPartition& fixed) {
  const auto is_real = [](const PartitionField& field) {
    return field.transform.kind != TransformKind::kVoid;
  };
  return insert.overwrite && context.engine.OverwritesDynamically() &&
         std::ranges::count_if(target.snapshot->Definition().partitioning, is_real) >
             std::ssize(fixed.columns);
}

}  // namespace

void Run(Context& context, const sql::Insert& insert) {
  if (context.resolver.Options().MergesSchemas() && !insert.evolve_schema) {
    sql::Insert evolving = insert;
    evolving.evolve_schema = true;
    return Run(context, evolving);
  }
  const OpenTable target = context.resolver.ResolveTable(insert.table, Privilege::kWriteRows);
  if (IsWrittenAlready(context, target)) return;
  const FixedPartition fixed = FixedPartitionOf(context, insert, target);
  std::vector<std::string> columns = ListedColumns(context, insert, target, fixed);
  const bool overwrites = insert.overwrite || insert.replace_where;
  const bool upserts = !overwrites && Upserts(context, target);
  const Operation adding = upserts ? Operation::kMerge : Operation::kAppend;
  TableWrite write(context, target, overwrites ? Operation::kOverwrite : adding,
                   Evolved(context, insert, target, columns));

  if (insert.replace_where) write.Describe(kPredicateParameter, insert.replace_where->Text());
  SqlText rows = RowsFor(context, insert, write, columns);
  if (!fixed.columns.empty()) {
    rows = "SELECT *, " + Join(fixed.values, ", ") + " FROM (" + rows + ")";
    columns.insert(columns.end(), fixed.columns.begin(), fixed.columns.end());
  }
  rows = write.Stored(rows, columns, [&](const SqlText& value, const Field& column) {
    const bool is_offer = IsComputed(column) && std::holds_alternative<sql::ValuesList>(insert.rows) &&
                          std::ranges::count(fixed.columns, column.name) == 0;
    return is_offer ? value : Offer(value, column);
  });
  if (insert.replace_where) rows = WithinCondition(rows, *insert.replace_where, insert.table.parts.back());

  if (upserts) {
    const RowTally counts = Upsert(context, write, rows);
    write.Commit();
    return context.sink.Outcome(fmt::format("upserted into {}: {}", target.label, UpsertOutcome(counts)));
  }
  const bool is_dynamic = IsDynamicOverwrite(context, insert, target, fixed);
  if (overwrites && !is_dynamic) RemoveOldRows(context, insert, fixed, write);
  const std::int64_t count = write.InsertStored(rows);
  if (is_dynamic) ClearWrittenPartitions(context, insert.table, write);
  write.Commit();
  context.sink.Outcome(overwrites ? fmt::format("overwrote {} with {}", target.label, Counted(count, "row"))
                                  : fmt::format("inserted {} into {}", Counted(count, "row"), target.label));
}

}  // namespace lochan::commands

#include "commands/progress/quarantine.h"

#include <fmt/format.h>

#include <algorithm>

#include "commands/lineage/derivation.h"
#include "commands/new_table.h"
#include "commands/rows/columns.h"
#include "commands/table_write.h"
#include "commands/upkeep/settings.h"
#include "table/listing_parts.h"

namespace lochan::commands {
namespace {

std::vector<Field> Columns() {
  using enum TypeKind;
  return {Column("quarantined_at", kTimestampTz), Column("reason", kString), Column("source", kString),
          Column("record", kString)};
}

sql::Name NameOf(const OpenTable& table) { return FullName(QuarantineName(table)); }

std::optional<OpenTable> Find(Context& context, const OpenTable& table) {
  if (!context.resolver.Find(NameOf(table), Privilege::kDescribe)) return std::nullopt;
  OpenTable found = context.resolver.ResolveTable(NameOf(table), Privilege::kWriteRows);
  const Schema& schema = found.snapshot->Definition().schema;
  if (std::ranges::all_of(Columns(), [&](const Field& column) { return schema.FindColumn(column.name); }))
    return found;
  throw Error(ErrorCode::kAlreadyExists,
              {.what = fmt::format("{} is not a quarantine, but {} needs that name for one", found.label,
                                   table.label),
               .next = "rename it with ALTER TABLE ... RENAME TO"});
}

bool HoldsRowsOf(Context& context, const OpenTable& table, const std::string& writer) {
  const std::optional<Resolved> found = context.resolver.Find(NameOf(table), Privilege::kDescribe);
  const OpenTable* quarantine = found ? std::get_if<OpenTable>(&*found) : nullptr;
  return quarantine != nullptr && quarantine->snapshot->WriterSequence(writer) &&
         quarantine->snapshot->Totals().files > 0;
}

OpenTable Stage(Context& context, const OpenTable& table) {
  const Format& format = table.table->GetFormat();
  TableDefinition definition{.properties = {{std::string(kCompactKey), "true"}},
                             .comment = "Rows that could not go into " + table.label};
  for (Field& column : Columns()) AddStoredColumn(definition.schema, std::move(column), format);
  return StageTable(context, NameOf(table), format, definition);
}

void Write(Context& context, const OpenTable& table, const WriterProgress& mark, const SideFiles& rejects,
           Operation operation) {
  if (rejects.empty() && !HoldsRowsOf(context, table, mark.writer)) return;
  const std::optional<OpenTable> found = Find(context, table);
  if (found && found->snapshot->WriterSequence(mark.writer) >= mark.sequence) return;
  TableWrite write(context, found ? *found : Stage(context, table), found ? operation : Operation::kCreate);
  if (found && operation == Operation::kOverwrite) write.RemoveAll();
  write.Sources().SkipQueries();  // Its rows are those that the table never had.
  write.Insert("FROM " + LendSideFiles(context, table, rejects, Columns()), ColumnNames(Columns()));
  write.Record(mark);
  write.Commit();
}

}  // namespace

TableName QuarantineName(const OpenTable& table) {
  return {table.name->space, table.name->name + std::string(kQuarantineSuffix)};
}

std::string QuarantineWriter(const std::string& writer, const Table& table) {
  return writer + "-of-" + table.Uuid();
}

void RequireQuarantine(Context& context, const OpenTable& table) {
  if (!table.name || context.resolver.GetTransaction() != nullptr) {
    throw Error(
        ErrorCode::kUnsupported,
        {.what = "there is no quarantine inside a transaction, nor for a table that has only a path"});
  }
  if (!Find(context, table)) context.resolver.QualifyNew(NameOf(table));
}

void MakeQuarantine(Context& context, const OpenTable& table) {
  if (context.resolver.Find(NameOf(table), Privilege::kDescribe)) return;
  try {
    TableWrite(context, Stage(context, table), Operation::kCreate).Commit();
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kAlreadyExists && error.Code() != ErrorCode::kDenied) throw;
  }
}

sql::SqlText Stamped(const sql::SqlText& rejects) { return "SELECT now(), * FROM (" + rejects + ")"; }

void Quarantine(Context& context, const OpenTable& table, const WriterProgress& mark,
                const SideFiles& rejects, Operation operation) {
  if (!table.name) return;
  ObjectStore& store = context.services.store;
  const auto is_delivered = [&] {
    return !rejects.empty() && !store.Stat(OwnLocation(*table.table, rejects.front().name));
  };
  if (is_delivered()) return;
  try {
    Write(context, table, mark, rejects, operation);
  } catch (const Error& error) {
    if (is_delivered()) return;  // By another run, meanwhile.
    const bool rival_made_it = error.Code() == ErrorCode::kAlreadyExists && Find(context, table);
    if (rival_made_it) throw Error(ErrorCode::kConflict, error.Text());
    throw;
  }
  for (const SideFile& file : rejects) store.Delete(OwnLocation(*table.table, file.name));
}

}  // namespace lochan::commands

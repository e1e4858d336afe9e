// Takes in a table that was made elsewhere: first by name, and then for writing.
#include <fmt/format.h>

#include "commands/ddl/ddl.h"
#include "commands/mirrors/mirrors.h"
#include "table/transaction.h"

namespace lochan::commands {

void RegisterAs(Context& context, const sql::Name& name, Table& table) {
  if (context.resolver.GetTransaction() != nullptr) throw NotInTransaction("registering a table");
  const TableName stored = context.resolver.QualifyNew(name);
  // Its owner may write to it, and purge it.
  if (!context.gate.Own().IsAdmin())
    context.gate.Own().RequirePlaces("", table.Location(), table.Latest()->Definition().properties);
  context.gate.Keep([&](const governance::Steward& steward) { steward.ClaimBrought(table.Uuid()); });
  context.catalog.RegisterTable(stored, table);
  const bool is_borrowed = context.catalog.StandingOf(stored) == Standing::kBorrowed;
  context.sink.Outcome(fmt::format(
      "registered {} table {}{}", table.GetFormat().Name(), stored.ToString(),
      is_borrowed ? fmt::format("; it is read-only until ALTER TABLE {} ADOPT", stored.ToString()) : ""));
}

void Run(Context& context, const sql::Adopt& adopt) {
  if (context.resolver.PathFormat(adopt.table) != nullptr) {
    throw Error(ErrorCode::kInvalid, {.what = "only a table that has a name can be adopted",
                                      .next = "give it one with CALL system.register_table"});
  }
  const CatalogEntry entry = context.resolver.ResolveEntry(adopt.table, Privilege::kOwn);
  const std::string label = entry.name.ToString();
  if (entry.IsView()) throw Error(ErrorCode::kInvalid, {.what = label + " is a view, not a table"});
  const Standing standing = context.catalog.StandingOf(entry.name);
  if (standing == Standing::kBorrowed) {
    const std::shared_ptr<Table> table = context.catalog.OpenTable(entry);
    RequireNoMirror(label, *table, *table->Latest());
  }
  const bool was_own = standing == Standing::kOwn;
  const std::vector<std::string> notices = context.catalog.Adopt(entry.name, context.cancellation);
  for (const std::string& notice : notices) context.sink.Warning(notice);
  context.sink.Outcome(was_own && notices.empty() ? label + " belongs to this catalog already"
                                                  : "adopted " + label);
}

}  // namespace lochan::commands

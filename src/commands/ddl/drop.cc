#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "commands/contracts/commits.h"
#include "commands/ddl/ddl.h"
#include "commands/mirrors/leftovers.h"
#include "commands/mirrors/mirrors.h"
#include "commands/table_files.h"
#include "commands/table_write.h"
#include "governance/tags.h"
#include "storage/location.h"
#include "table/expiry.h"

namespace lochan::commands {
namespace {

// What the table's kept versions and its loaders need, as far as that lies in its own folder. Whatever else
// is there, and files that it only borrows from elsewhere, are not ours to delete.
std::vector<std::string> OwnFiles(Table& table, ObjectStore& store) {
  std::set<std::string> files;
  VisitAllFiles(table, *table.Latest(), store, [&](const KeptFile& file) {
    if (IsWithin(file.location, table.Location())) files.insert(file.location);
  });
  return {files.begin(), files.end()};
}

void Purge(Context& context, const CatalogEntry& entry) {
  if (context.catalog.StandingOf(entry.name) == Standing::kBorrowed) throw NotAdopted(entry.name);
  context.catalog.RequireCurrent(entry.name, Intent::kClean);
  ObjectStore& store = context.services.store;
  const std::shared_ptr<Table> table = context.catalog.OpenTable(entry);
  const OpenTable open{entry.name.ToString(), entry.name, table, table->Latest()};
  if (!context.gate.Own().IsAdmin())
    context.gate.Own().RequirePlaces(context.catalog.Examine(entry.name).value().folder, table->Location(),
                                     {});
  RequireNoMirror(open.label, *table, *open.snapshot);
  if (const CanExpire* versions = ExpiryOf(*table)) versions->CheckMayDeleteFiles(*open.snapshot);
  if (context.catalog.DropWithFiles(entry.name)) {
    governance::ForgetTags(context.catalog.GetLedger().Cards(), governance::TableWith(table->Uuid()));
    context.sink.Outcome(fmt::format("dropped table {}; its catalog deletes its files", open.label));
    return;
  }
  DeleteLeftovers(context, *table);
  std::vector<std::string> files = OwnFiles(*table, store);
  for (const Mirror& mirror : MirrorsOf(context, open))
    std::ranges::move(mirror.OwnFiles(), std::back_inserter(files));
  context.cancellation.ThrowIfRequested();
  // The name goes first, so that a crash leaves stray files and never a broken table.
  context.catalog.DropUnchanged(entry);
  store.DeleteAll(files);
  governance::ForgetTags(context.catalog.GetLedger().Cards(), governance::TableWith(table->Uuid()));
  store.RemoveEmptyFolders(table->Location());
  context.sink.Outcome(fmt::format("dropped table {} and deleted {}", entry.name.ToString(),
                                   Counted(std::ssize(files), "file")));
}

}  // namespace

void Run(Context& context, const sql::Drop& drop) {
  const bool wants_view = drop.kind == sql::Drop::Kind::kView;
  if (wants_view && drop.name.parts.size() == 1 &&
      context.resolver.TemporaryViews().erase(ToLower(drop.name.parts[0])) > 0) {
    context.sink.Outcome(fmt::format("dropped temporary view {}", DisplayName(drop.name.parts[0])));
    return;
  }
  const std::optional<CatalogEntry> entry = drop.if_exists
                                                ? context.resolver.FindEntry(drop.name, Privilege::kOwn)
                                                : context.resolver.ResolveEntry(drop.name, Privilege::kOwn);
  if (!entry) return;
  const std::string kind = entry->IsView() ? "view" : "table";
  if (wants_view != entry->IsView()) {
    throw Error(ErrorCode::kInvalid, {.what = fmt::format("{} is a {}", entry->name.ToString(), kind),
                                      .next = "use DROP " + ToUpper(kind)});
  }
  if (!entry->IsView()) RequireNoChildren(context, entry->name);
  const bool purges = drop.purge && !entry->IsView();
  context.gate.Keep([&](const governance::Steward& steward) {
    steward.Dropping(entry->name,
                     [&] { purges ? Purge(context, *entry) : context.catalog.Drop(entry->name); });
  });
  if (purges) return;
  context.sink.Outcome(fmt::format("dropped {} {}{}", kind, entry->name.ToString(),
                                   entry->IsView() ? "" : "; its files remain"));
}

}  // namespace lochan::commands

// Each table is copied to a free place, and then comes in as any moved table does: registered, then adopted.
#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "commands/backup/archive.h"
#include "commands/backup/backup.h"
#include "commands/table_files.h"
#include "formats/hive/definition_json.h"
#include "table/gathered.h"

namespace lochan::commands {
namespace {

class RestoreRun {
 public:
  RestoreRun(Context& context, Archive archive)
      : context_(context),
        catalog_(context.catalog),
        store_(context.services.store),
        archive_(std::move(archive)) {}

  void Run(const Point& point) {
    std::vector<const ArchivedEntry*> wanted;
    for (const ArchivedEntry& entry : point.entries) {
      if (!IsRestored(entry)) wanted.push_back(&entry);
    }
    // First, so that no table is there without its masks. The lake's own records stand.
    if (!point.records.empty())
      catalog_.GetLedger().Edit(
          [&](Records& records) { records.insert(point.records.begin(), point.records.end()); });
    catalog_.GetLedger().Cards().Edit([&](Drawers& cards) {
      for (const Card& card : point.cards) {
        if (!cards.Find(card.drawer, card.key, card.name)) cards.Put(card);
      }
    });
    for (auto [space, properties] : point.namespaces) {
      properties.erase("location");  // It leads to the old place.
      if (!catalog_.FindNamespace(space)) catalog_.CreateNamespace(space, properties);
    }
    for (const ArchivedEntry* entry : wanted) Restore(*entry);
    for (const ArchivedEntry& entry : point.entries) {
      if (IsTable(entry)) Adopt(entry);
    }
    const std::size_t skipped = point.entries.size() - wanted.size();
    context_.sink.Outcome(
        fmt::format("restored {} as of {}{}", Counted(std::ssize(wanted), "name"),
                    ToText(point.taken_ms * 1000, {TypeKind::kTimestampTz}),
                    skipped == 0 ? "" : fmt::format("; {} had been restored already", skipped)));
  }

 private:
  static bool IsTable(const ArchivedEntry& entry) { return !entry.format.empty() && !entry.id.empty(); }

  bool CameFrom(const CatalogEntry& found, const ArchivedEntry& entry) {
    if ((found.IsView() ? "" : found.format->Name()) != entry.format) return false;
    if (entry.id.empty()) return found.pointer == entry.folder;
    const std::string sign = found.IsView()
                                 ? JoinLocation(ParentFolder(found.pointer), FileName(entry.metadata_path))
                                 : Receipt(entry, catalog_.OpenTable(found)->Location());
    return store_.Stat(sign).has_value();
  }

  // A restore never replaces anything, nor passes the original off as restored.
  bool IsRestored(const ArchivedEntry& entry) {
    const std::optional<CatalogEntry> found = catalog_.Find(entry.name);
    if (!found) return false;
    if (CameFrom(*found, entry)) return true;
    throw Error(
        ErrorCode::kAlreadyExists,
        {.what = fmt::format("the lake already has {}", entry.name.ToString()),
         .next = "restore into a new lake, with --lake; to finish a restore, name the file of its point"});
  }

  // Says from which point the table came.
  static std::string Receipt(const ArchivedEntry& entry, const std::string& folder) {
    return JoinLocation(folder, fmt::format("{}/restored-{}", kOwnFolder, entry.list));
  }

  void Restore(const ArchivedEntry& entry) {
    if (entry.id.empty()) {
      return catalog_.RegisterFolder(entry.name, Known(context_.formats.FindFolder(entry.format), entry),
                                     entry.folder, hive::DefinitionFromJson(entry.definition_json));
    }
    const std::string place = catalog_.FreePlace(entry.name);
    CopyFiles(entry, place);
    const std::string start = entry.metadata_path.empty() ? place : JoinLocation(place, entry.metadata_path);
    if (entry.format.empty()) return catalog_.RegisterView(entry.name, start);
    store_.Put(Receipt(entry, place), "", PutMode::kOverwrite);
    const std::shared_ptr<Table> table = Known(context_.formats.Find(entry.format), entry).OpenByPath(start);
    if (!table || table->Location() != place)
      throw Error(ErrorCode::kCorrupt, {.what = "the restored files are no table", .where = place});
    catalog_.RegisterTable(entry.name, *table);
  }

  static const Format& Known(const Format* format, const ArchivedEntry& entry) {
    if (format != nullptr) return *format;
    throw Error(ErrorCode::kUnsupported,
                {.what = fmt::format("{} is in the unknown format {}", entry.name.ToString(), entry.format)});
  }

  void CopyFiles(const ArchivedEntry& entry, const std::string& place) {
    const std::vector<ArchivedFile> files = archive_.ReadList(entry);
    const auto copy = [&](std::size_t i) {
      context_.cancellation.ThrowIfRequested();
      const std::string target = JoinLocation(place, files[i].path);
      store_.Copy({JoinLocation(archive_.FilesOf(entry), files[i].StoredPath()), files[i].size_bytes}, target,
                  PutMode::kOverwrite);
      if (files[i].modified_ms) store_.Backdate(target, *files[i].modified_ms);
    };
    ParallelFor(files.size(), copy,
                std::max(store_.Concurrency(place), store_.Concurrency(archive_.Folder())));
    if (std::ranges::any_of(files,
                            [](const ArchivedFile& file) { return file.path.starts_with(kGatheredFolder); }))
      store_.Put(GatheredMark(place), "", PutMode::kOverwrite);
  }

  // Those that an adoption has written anew, with the paths of the new place.
  void DeleteSuperseded(const ArchivedEntry& entry, Table& table) {
    std::set<std::string> copies;
    for (const ArchivedFile& file : archive_.ReadList(entry))
      copies.insert(CanonicalLocation(JoinLocation(table.Location(), file.path)));
    VisitAllFiles(table, *table.Latest(), store_,
                  [&](const KeptFile& file) { copies.erase(CanonicalLocation(file.location)); });
    store_.DeleteAll(std::vector(copies.begin(), copies.end()));
  }

  void Adopt(const ArchivedEntry& entry) {
    const TableName& name = entry.name;
    const bool adopts = catalog_.StandingOf(name) != Standing::kOwn;
    if (adopts) {
      for (const std::string& notice : catalog_.Adopt(name, context_.cancellation))
        context_.sink.Warning(notice);
    }
    const std::shared_ptr<Table> table = catalog_.OpenTable(catalog_.Find(name).value());
    if (adopts && table->GetFormat().RecordsItsPlace()) DeleteSuperseded(entry, *table);
    store_.Delete(GatheredMark(table->Location()));
    // A table that an earlier run finished may have taken in other files since.
    const auto copy_of = [&](const std::string& file) {
      if (IsWithin(file, table->Location())) return file;
      std::string copy = JoinLocation(table->Location(), entry.PathOf(file));
      return store_.Stat(copy) ? copy : file;
    };
    if (!table->GetFormat().Rehome(*table, copy_of)) return;
    context_.sink.Warning(
        fmt::format("{} got a version that uses the copies of files that lay elsewhere; its "
                    "earlier versions still read those at their old places",
                    name.ToString()));
  }

  Context& context_;
  Catalog& catalog_;
  ObjectStore& store_;
  const Archive archive_;
};

}  // namespace

void RestoreBackup(Context& context, const std::string& source) {
  context.resolver.Require(Privilege::kCreate);
  context.gate.Own().RequireAdmin("a restore");
  const std::string location = NormalizeLocation(source);
  const bool names_point = FileName(ParentFolder(location)) == "points" && location.ends_with(".json");
  const Archive archive(context.services.store,
                        std::string(names_point ? ParentFolder(ParentFolder(location)) : location));
  const std::optional<std::string> point = names_point ? location : archive.NewestPoint();
  if (!point) {
    throw Error(ErrorCode::kNotFound, {.what = "there is no finished backup here",
                                       .where = location,
                                       .next = "give the folder that was given to `lochan backup`"});
  }
  RestoreRun(context, archive).Run(archive.ReadPoint(*point));
}

}  // namespace lochan::commands

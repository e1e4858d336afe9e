#include "commands/load/raw_files.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/parallel.h"
#include "base/secrets.h"
#include "base/text.h"
#include "catalog/warehouse.h"
#include "governance/subjects.h"
#include "storage/location.h"
#include "table/listing_parts.h"

namespace lochan::commands::load {
namespace {

using nlohmann::json;

constexpr const char* kRecordNote = "raw-record";
constexpr std::string_view kPublished = ".json";
constexpr std::string_view kPending = ".pending";

// Without its ending.
std::string RecordOf(const Catalog& catalog, const Table& table, const std::string& id) {
  return fmt::format("{}/{}/{}", RawRecordsFolder(catalog), FolderName(table.Uuid()), FolderName(id));
}

std::string Ending(const std::string& record, std::string_view ending) {
  return record + std::string(ending);
}

// A name that is too long is cut before its extensions, which tell its format.
std::string KeptName(std::string_view name) {
  constexpr std::size_t kMaxExtensionBytes = 16;
  const std::size_t dot = name.find('.', std::max(name.size(), kMaxExtensionBytes + 1) - kMaxExtensionBytes);
  if (dot == std::string_view::npos) return FolderName(name);
  return FolderName(name.substr(0, dot)) + PercentEncode(name.substr(dot));
}

// The name of a copy follows from its content, so one that is there already is that of an earlier try.
json Keep(Context& context, const SourceFile& file, const std::string& folder, const std::string& salt) {
  const std::string sha256 = Sha256(file, context.cancellation);
  const std::string kept =
      fmt::format("{}/{}/{}", folder, Digest(salt + file.Origin() + sha256).substr(0, 16),
                  KeptName(file.kept_name.empty() ? FileName(file.name) : file.kept_name));
  const std::string location = JoinLocation(RawFolder(context.catalog), kept);
  ObjectStore& store = context.services.store;
  if (const std::optional<ObjectInfo> earlier = store.Stat(location); !earlier) {
    const std::unique_ptr<ObjectWriter> copy = store.OpenWriter(location, PutMode::kCreate);
    if (Sha256(file, context.cancellation, copy.get()) != sha256) throw ChangedWhileLoading(file);
    copy->Finish();
  } else if (earlier->size_bytes != file.size_bytes) {
    throw Error(ErrorCode::kCorrupt, {.what = fmt::format("the copy of {} has been changed", file.name),
                                      .where = location,
                                      .next = "move it away, and load again"});
  }
  if (!file.stamp.empty() && file.address.empty()) RestrictLike(file.path, location);
  return {{"original", file.Origin()}, {"kept", kept}, {"bytes", file.size_bytes}, {"sha256", sha256}};
}

// Those of loads that landed in tables which the user may read.
std::vector<std::string> VisibleRecords(Resolver& resolver, ObjectStore& store) {
  Catalog& catalog = resolver.GetCatalog();
  const governance::Warden& user = resolver.GetGate().Acting();
  std::map<std::string, bool> is_published;
  store.List(RawRecordsFolder(catalog), ListDepth::kDescendants, [&](const ObjectInfo& object) {
    const std::string& location = object.location;
    if (location.ends_with(kPublished) || location.ends_with(kPending))
      is_published[location.substr(0, location.rfind('.'))] |= location.ends_with(kPublished);
  });
  std::map<std::string, Subject, std::less<>> tables;
  if (!user.IsAdmin() ||
      std::ranges::any_of(is_published, [](const auto& record) { return !record.second; })) {
    for (Subject& table : governance::AllSubjects(catalog)) tables[FolderName(table.uuid)] = table;
  }
  const auto has_landed = [&](const std::string& record, const Subject& subject) {
    OpenTable table = {.table = catalog.OpenTable(subject.entry)};
    table.snapshot = table.table->Latest();
    const Properties notes = Progress(kLoadWriter, store, table).Notes();
    return (notes.contains(kRecordNote) && notes.at(kRecordNote) == FileName(record)) ||
           store.Stat(Ending(record, kPublished));
  };
  std::vector<std::string> visible;
  for (const auto& [record, published] : is_published) {
    const auto table = tables.find(FileName(ParentFolder(record)));
    const Subject* subject = table != tables.end() ? &table->second : nullptr;
    const bool may_see = user.IsAdmin() || (subject != nullptr && !user.IsUnderPolicies(*subject) &&
                                            user.Has(governance::Right::kSelect, *subject));
    if (may_see && (published || (subject != nullptr && has_landed(record, *subject))))
      visible.push_back(record);
  }
  return visible;
}

void VisitRecord(ObjectStore& store, const std::string& raw_folder, const std::string& record,
                 const RowVisitor& visit) {
  // It may be published between the first two looks.
  std::optional<std::string> text;
  for (const std::string_view ending : {kPublished, kPending, kPublished}) {
    if (!text) text = store.Get(Ending(record, ending));
  }
  if (!text) return;
  try {
    const json load = json::parse(*text);
    const auto string = [](const json& object, const char* key) {
      return Cell{object.at(key).get<std::string>()};
    };
    for (const json& file : load.at("files")) {
      visit({string(load, "source"), string(load, "table"), string(file, "original"),
             Cell{Printable(JoinLocation(raw_folder, file.at("kept").get<std::string>()))},
             Cell{file.at("bytes").get<std::int64_t>()}, string(file, "sha256"),
             InstantCell(load.at("loaded-ms").get<std::int64_t>())});
    }
  } catch (const json::exception&) {
    throw DamagedRawRecord(Ending(record, kPublished));
  }
}

}  // namespace

std::string RawFolder(const Catalog& catalog) { return JoinLocation(WarehouseOf(catalog), "_raw"); }
std::string RawRecordsFolder(const Catalog& catalog) { return RawFolder(catalog) + "/_loads"; }

Error DamagedRawRecord(const std::string& location) {
  return {ErrorCode::kCorrupt,
          {.what = "the record of a load's raw files is damaged",
           .where = location,
           .next = "put it back from a copy, or move it away to go on with the others"}};
}

void RestrictLike(const std::string& original, const std::string& copy) {
  namespace fs = std::filesystem;
  if (IsRemote(original) || IsRemote(copy)) return;
  // Some mounts have no permissions to set, and a copy that was there already may be another user's.
  std::error_code ignored;
  const fs::perms denied = ~fs::status(original, ignored).permissions();
  fs::permissions(copy, denied & (fs::perms::group_all | fs::perms::others_all), fs::perm_options::remove,
                  ignored);
}

void RequireKeeping(Context& context, const sql::Name& table, const std::optional<std::string>& source) {
  if (context.resolver.PathFormat(table) != nullptr || context.resolver.GetTransaction() != nullptr) {
    throw Error(
        ErrorCode::kUnsupported,
        {.what = "raw files cannot be kept inside a transaction, nor for a table that has only a path"});
  }
  context.resolver.Require(Privilege::kWriteRows);
  const std::string folder = JoinLocation(
      RawFolder(context.catalog), FolderName(source.value_or(context.resolver.Qualify(table).ToString())));
  if (source) context.gate.Own().RequireFiles(governance::Right::kWriteFiles, folder);
  // A table's clean-up would delete them.
  context.catalog.RequireOutsideTables(folder);
  context.catalog.RequireOutsideTables(RawRecordsFolder(context.catalog));
}

std::string KeepRaw(Context& context, const OpenTable& table, const Keeping& keeping,
                    Progress& progress) try {
  const std::string source = keeping.source.value_or(table.label);
  const std::string folder =
      fmt::format("{}/{:%F}", FolderName(source), fmt::gmtime(keeping.loaded_ms / 1000));
  std::vector<json> files(keeping.files.size());
  ParallelFor(files.size(), [&](std::size_t i) {
    const SourceFile& file = *keeping.files[i];
    // Rows that the table has twice need two files to be loaded from.
    const bool repeats = keeping.repeats || file.stamp.empty();
    files[i] = Keep(context, file, folder, repeats ? std::to_string(progress.Sequence()) : "");
  });
  const json record = {{"version", 1},
                       {"source", source},
                       {"table", table.label},
                       {"loaded-ms", keeping.loaded_ms},
                       {"files", files}};
  const std::string id = fmt::format("{}-{}", keeping.loaded_ms, context.services.ids.NewUuid());
  std::string pending = Ending(RecordOf(context.catalog, *table.table, id), kPending);
  context.services.store.Put(pending, record.dump(-1, ' ', false, json::error_handler_t::replace),
                             PutMode::kCreate);
  progress.Notes()[kRecordNote] = id;
  return pending;
} catch (const Error& error) {
  throw WithoutDoubt(error);
}

void PublishRaw(Context& context, const OpenTable& table, const Progress& progress) try {
  if (!progress.Notes().contains(kRecordNote)) return;
  ObjectStore& store = context.services.store;
  const std::string record = RecordOf(context.catalog, *table.table, progress.Notes().at(kRecordNote));
  const std::optional<std::string> text = store.Get(Ending(record, kPending));
  if (!text) return;
  store.Put(Ending(record, kPublished), *text, PutMode::kCreate);
  store.Delete(Ending(record, kPending));
} catch (const Error& error) {
  throw WithoutDoubt(error);
}

std::optional<engine::ListedRelation> FindRawFiles(Resolver& resolver, ObjectStore& store,
                                                   const engine::RelationName& name) {
  using enum TypeKind;
  if (!EqualsIgnoreCase(name.space, "system") || !EqualsIgnoreCase(name.name, "raw_files"))
    return std::nullopt;
  resolver.GetGate().NoteObject("system.raw_files");
  return engine::ListedRelation{
      {Column("source", kString), Column("table_name", kString), Column("original_path", kString),
       Column("kept_path", kString), Column("size_bytes", kLong), Column("sha256", kString),
       Column("loaded_at", kTimestampTz)},
      [&store, folder = RawFolder(resolver.GetCatalog()),
       records = VisibleRecords(resolver, store)](const RowVisitor& visit) {
        for (const std::string& record : records) VisitRecord(store, folder, record, visit);
      }};
}

}  // namespace lochan::commands::load

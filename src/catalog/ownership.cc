#include "catalog/ownership.h"

#include <fmt/format.h>

#include "formats/iceberg/metadata_folder.h"
#include "storage/location.h"

namespace lochan {
namespace {

constexpr std::string_view kIdFile = ".lochan-catalog-id";
constexpr const char* kHomeCatalog = "catalog.db";
// Another engine writes its file just before it moves our pointer, and gets this long to do so.
constexpr std::int64_t kSettleMs = 2000;
constexpr std::int64_t kLookAgainMs = 50;

}  // namespace

Error MovedOn(const TableName& name, const std::string& evidence) {
  return {
      ErrorCode::kReadOnly,
      {.what = fmt::format("{} has moved on without this catalog, which must be a copy or out of date",
                           name.ToString()),
       .where = evidence,
       .next = fmt::format("use the catalog that wrote this; if that is gone for good, catch up with ALTER "
                           "TABLE {} ADOPT",
                           name.ToString())}};
}

void Ownership::RequireWarehouse(std::string_view location) {
  if (has_warehouse_ || !places_.IsInWarehouse(location)) return;
  ObjectStore& store = services_.store;
  const std::string file = JoinLocation(places_.Warehouse(), kIdFile);
  const std::string id = CatalogId() + '\n';
  const bool is_at_home = database_.Label() == JoinLocation(places_.Warehouse(), kHomeCatalog);
  const std::string claim = is_at_home ? id + kHomeCatalog : id;
  try {
    const std::string holder = store.Get(file).value_or("");
    // A new catalog.db takes the place of one that lay there before.
    const PutMode mode =
        is_at_home && holder.ends_with(kHomeCatalog) ? PutMode::kOverwrite : PutMode::kCreate;
    has_warehouse_ = holder.starts_with(id) || store.Put(file, claim, mode) == PutResult::kWritten ||
                     store.Read(file).starts_with(id);
  } catch (const Error& error) {
    throw WithoutDoubt(error);
  }
  if (has_warehouse_) return;
  throw Error(
      ErrorCode::kReadOnly,
      {.what = "the warehouse belongs to another catalog",
       .where = places_.Warehouse(),
       .next = "use that catalog, or another warehouse; if that catalog is gone for good, delete " + file});
}

void Ownership::RequireCurrent(const StoredEntry& entry, Intent intent) {
  if (entry.kind != StoredEntry::Kind::kIceberg && entry.kind != StoredEntry::Kind::kByPath) return;
  RequireWarehouse(entry.location);
  if (const auto successor = FindSuccessor(entry, intent)) throw MovedOn(entry.name, successor->location);
}

std::optional<StoredEntry> Ownership::FindSuccessor(const StoredEntry& entry, Intent intent) {
  StoredEntry successor = entry;
  if (entry.kind == StoredEntry::Kind::kIceberg) {
    successor.location = FindLaterMetadata(entry, intent).value_or(entry.location);
  } else if (intent == Intent::kClean && !entry.table_uuid.empty()) {
    // Such a table takes any writer's commits in turn, but its folder may have gone to another table.
    // A write finds that out as it commits.
    if (const auto table = formats_.Find(entry.format)->OpenByPath(entry.location))
      successor.table_uuid = table->Uuid();
  }
  if (successor.location == entry.location && successor.table_uuid == entry.table_uuid) return std::nullopt;
  return successor;
}

std::string Ownership::CatalogId() {
  if (auto id = CatalogTransaction(database_, Access::kRead).Id()) return *id;
  CatalogTransaction catalog(database_, Access::kWrite);
  if (!catalog.Id()) catalog.SetId(services_.ids.NewUuid());
  std::string id = catalog.Id().value();
  catalog.Commit();
  return id;
}

// A pointer that moves meanwhile shows that the table's writers do use this catalog.
std::optional<std::string> Ownership::FindLaterMetadata(const StoredEntry& entry, Intent intent) {
  const bool cleans = intent == Intent::kClean;
  std::optional<std::string> later =
      iceberg::FindUnknownCommit(formats_.iceberg.Files(), entry.location,
                                 cleans ? iceberg::Evidence::kAnySign : iceberg::Evidence::kProof);
  const auto link = pointers_.Link(entry.name);
  for (std::int64_t waited_ms = 0; later && link->MetadataLocation() == entry.location;
       waited_ms += kLookAgainMs) {
    if (!cleans || waited_ms >= kSettleMs) return later;
    services_.clock.SleepMs(kLookAgainMs);
  }
  return std::nullopt;
}

}  // namespace lochan

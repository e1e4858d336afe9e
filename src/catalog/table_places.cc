#include "catalog/table_places.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "storage/location.h"

namespace lochan {
namespace {

// delta-rs decodes a `%` in a table's path, and then looks for the log in the wrong folder.
std::string PlainFolderName(std::string_view name) {
  std::string folder = FolderName(name);
  std::ranges::replace(folder, '%', '_');
  return folder;
}

bool Overlaps(std::string_view a, std::string_view b) { return IsWithin(a, b) || IsWithin(b, a); }

// A link or a second mount shows the same folder, not a copy.
bool IsSeparateFolder(const std::string& folder, const std::string& other) {
  std::error_code absent;
  return std::filesystem::is_directory(folder, absent) && !std::filesystem::equivalent(folder, other, absent);
}

}  // namespace

TablePlaces::TablePlaces(const std::string& warehouse, const Database& database, const Formats& formats,
                         const Services& services)
    : warehouse_(NormalizeLocation(warehouse)),
      home_(database.Home()),
      catalog_files_(database.Files()),
      formats_(formats),
      services_(services) {}

std::string TablePlaces::Choose(CatalogTransaction& catalog, const TableName& name) const {
  Properties space = catalog.NamespaceProperties(name.space);
  space.try_emplace("location", JoinLocation(warehouse_, PlainFolderName(name.space)));
  std::string parent = NormalizeLocation(space.at("location"));
  const std::vector<std::string> twins = Twins(catalog.Homes(), parent);
  if (!twins.empty() && !IsWithin(parent, warehouse_)) parent = twins.front();
  const std::string child = PlainFolderName(name.name);
  const std::string suffix = fmt::format("-{:08x}", services_.ids.Next() >> 32);
  const std::vector<StoredEntry> entries = TakenPlaces(catalog);
  // The last is for a namespace whose own folder is a file, such as catalog.db, or belongs to a table.
  for (const std::string& place : {JoinLocation(parent, child), JoinLocation(parent, child + suffix),
                                   JoinLocation(parent + suffix, child)}) {
    if (!Overlap(entries, place) && IsEmpty(place)) return place;
  }
  throw Error(ErrorCode::kInvalid, {.what = fmt::format("there is no free place for {}", name.ToString()),
                                    .where = parent,
                                    .next = "give the table a LOCATION outside every other table's"});
}

// A twin is taken even if it is not there, since anything put there would pass for the entry's copy.
std::vector<StoredEntry> TablePlaces::TakenPlaces(CatalogTransaction& catalog) const {
  const std::vector<std::string> homes = catalog.Homes();
  std::vector<StoredEntry> places;
  for (StoredEntry& entry : catalog.AllEntries()) {
    if (entry.location.empty() || entry.kind == StoredEntry::Kind::kFolder) continue;
    for (std::string& twin : Twins(homes, entry.location))
      places.push_back({.name = entry.name, .kind = entry.kind, .location = std::move(twin)});
    places.push_back(std::move(entry));
  }
  return places;
}

bool TablePlaces::IsEmpty(const std::string& location) const {
  ObjectStore& store = services_.store;
  if (store.Stat(location) || store.Stat(std::string(ParentFolder(location)))) return false;
  bool is_empty = true;
  store.List(location, ListDepth::kDescendants, [&](const ObjectInfo&) { is_empty = false; });
  return is_empty;
}

std::optional<std::string> TablePlaces::Overlap(const std::vector<StoredEntry>& entries,
                                                const std::string& location) const {
  for (const std::string& file : catalog_files_) {
    if (Overlaps(location, file)) return "the catalog, " + catalog_files_.front();
  }
  if (IsWithin(warehouse_, location)) return "the warehouse, " + warehouse_;
  for (const StoredEntry& entry : entries) {
    const std::string_view folder = FolderOf(entry);
    if (!folder.empty() && entry.kind != StoredEntry::Kind::kFolder && Overlaps(location, folder)) {
      return fmt::format("{} {}, at {}", entry.kind == StoredEntry::Kind::kView ? "view" : "table",
                         entry.name.ToString(), folder);
    }
  }
  return std::nullopt;
}

void TablePlaces::RequireUnshared(CatalogTransaction& catalog, const std::string& location,
                                  ErrorCode code) const {
  if (const std::optional<std::string> other = Overlap(TakenPlaces(catalog), location)) {
    throw Error(code, {.what = "the location overlaps that of " + *other,
                       .where = location,
                       .next = "choose a place outside it: each table has its folder to itself"});
  }
}

std::optional<std::vector<StoredEntry>> TablePlaces::EntriesAround(CatalogTransaction& catalog,
                                                                   const std::string& location) const {
  const auto overlaps = [&](std::string_view other) { return Overlaps(location, other); };
  if (std::ranges::any_of(catalog_files_, overlaps)) return std::nullopt;
  const std::vector<std::string> homes = catalog.Homes();
  std::vector<StoredEntry> entries = catalog.AllEntries();
  std::erase_if(entries, [&](const StoredEntry& entry) {
    const std::string_view folder = FolderOf(entry);
    return folder.empty() || (!overlaps(folder) && std::ranges::none_of(Twins(homes, folder), overlaps));
  });
  return entries;
}

void TablePlaces::Vacate(CatalogTransaction& catalog, const std::string& location) const {
  RequireUnshared(catalog, location, ErrorCode::kInvalid);
  if (services_.store.Stat(location)) {
    throw Error(ErrorCode::kInvalid, {.what = "the location is a file, not a folder", .where = location});
  }
  for (const Format* format : formats_.All()) {
    std::shared_ptr<Table> found = format->OpenByPath(location);
    // With a second version, somebody has used it by its path since.
    if (found && catalog.HasClaim(location, found->Uuid()) && found->History().size() <= 1) {
      Unmake(*found);
      found = format->OpenByPath(location);
    }
    if (!found) continue;
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("the location already holds a table in {} format", format->Name()),
                 .where = location,
                 .next = fmt::format("choose another folder, or read that table as {}.`{}`. DROP TABLE keeps "
                                     "a table's files unless it says PURGE",
                                     format->Name(), location)});
  }
}

std::vector<std::string> TablePlaces::Twins(const std::vector<std::string>& homes,
                                            std::string_view location) const {
  std::vector<std::string> twins;
  for (const std::string& home : homes) {
    // A copy may lie inside its original.
    if (home == home_ || !IsWithin(location, home) || (IsWithin(home_, home) && IsWithin(location, home_)))
      continue;
    twins.push_back(NormalizeLocation(home_ + "/" + NormalizeLocation(location).substr(home.size())));
  }
  return twins;
}

std::string TablePlaces::PresentLocation(CatalogTransaction& catalog, const StoredEntry& entry) const {
  if (entry.location.empty()) return entry.location;
  for (const std::string& twin : Twins(catalog.Homes(), FolderOf(entry))) {
    const std::string recorded = NormalizeLocation(FolderOf(entry));
    if (IsSeparateFolder(twin, recorded) && !Overlap(catalog.AllEntries(), twin))
      return twin + NormalizeLocation(entry.location).substr(recorded.size());
  }
  return entry.location;
}

bool TablePlaces::IsInWarehouse(std::string_view location) const { return IsWithin(location, warehouse_); }

std::optional<StoredEntry> TablePlaces::FindFolder(CatalogTransaction& catalog, const TableName& name,
                                                   const std::string& location) const {
  std::optional<StoredEntry> entry = catalog.Find(name);
  if (entry && entry->kind == StoredEntry::Kind::kFolder && PresentLocation(catalog, *entry) == location)
    return entry;
  return std::nullopt;
}

// Only the JSON files make a folder a table. The others stay, in case their writer is alive and tries again.
void TablePlaces::Unmake(Table& table) const {
  std::vector<std::string> commits;
  table.VisitFiles(*table.Latest(), [&](const KeptFile& file) {
    const bool makes_it_a_table = file.location.ends_with(".json") || file.location.ends_with(".properties");
    if (makes_it_a_table && IsWithin(file.location, table.Location())) commits.push_back(file.location);
  });
  for (const std::string& file : commits) services_.store.Delete(file);
}

void TablePlaces::Settle(CatalogTransaction& catalog, const StoredEntry& table, ErrorCode if_shared) const {
  StoredEntry entry = table;
  const std::string folder = NormalizeLocation(FolderOf(table));
  if (const std::optional<StoredEntry> plain = FindFolder(catalog, table.name, folder))
    catalog.Delete(*plain);
  entry.name = catalog.RequireFree(table.name);
  RequireUnshared(catalog, folder, if_shared);
  catalog.Insert(entry);
  catalog.DeleteClaims(folder);
}

}  // namespace lochan

// A view's file is small, so it is written while the catalog is locked, and no change to a view loses a race
// with another of ours.
#include "catalog/stored_views.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "formats/iceberg/view_metadata.h"
#include "storage/location.h"

namespace lochan {
namespace {

StoredEntry RequireView(CatalogTransaction& catalog, const TableName& name) {
  StoredEntry entry = catalog.Require(name);
  if (entry.kind == StoredEntry::Kind::kView) return entry;
  throw Error(ErrorCode::kInvalid, {.what = fmt::format("{} is a table, not a view", entry.name.ToString())});
}

// As in Iceberg's library a view keeps its properties, except those that describe the old query.
void Replace(ViewDefinition& view, ViewDefinition replacement) {
  for (const char* key : {"spark.query-column-names", "engine_version"}) view.properties.erase(key);
  replacement.properties.merge(view.properties);
  view = std::move(replacement);
}

}  // namespace

ViewDefinition StoredViews::Open(const TableName& name) {
  CatalogTransaction catalog(database_, Access::kRead);
  const StoredEntry entry = RequireView(catalog, name);
  if (entry.view_in_row) return *entry.view_in_row;
  return iceberg::ReadView(services_.store, places_.PresentLocation(catalog, entry)).current;
}

void StoredViews::Create(const TableName& name, const std::string& uuid, const ViewDefinition& view,
                         OnExisting on_existing) {
  CatalogTransaction catalog(database_, Access::kWrite);
  const std::optional<StoredEntry> old = catalog.Find(name);
  if (old && old->kind == StoredEntry::Kind::kView && on_existing == OnExisting::kReplace) {
    if (!old->view_in_row)
      return Rewrite(catalog, *old, [&](ViewDefinition& stored) { Replace(stored, view); });
    catalog.Delete(*old);
  }
  const TableName stored = catalog.RequireFree(name);
  Name(catalog, stored,
       iceberg::WriteView({.uuid = uuid, .location = places_.Choose(catalog, stored)}, view, services_));
}

std::string StoredViews::AddFile(const TableName& name, const ViewEdit& edit) {
  CatalogTransaction catalog(database_, Access::kWrite);
  const TableName stored = catalog.RequireFree(name);
  iceberg::ViewMetadata metadata{.uuid = {}, .location = places_.Choose(catalog, stored)};
  edit(metadata);
  std::string file = iceberg::WriteView(std::move(metadata), services_);
  Name(catalog, stored, file);
  return file;
}

std::string StoredViews::EditFile(const TableName& name, const ViewEdit& edit) {
  CatalogTransaction catalog(database_, Access::kWrite);
  const StoredEntry entry = RequireView(catalog, name);
  iceberg::ViewMetadata metadata = ReadInPlace(catalog, entry);
  edit(metadata);
  std::string file = iceberg::WriteView(std::move(metadata), services_);
  catalog.SetLocation(entry, file);
  catalog.Commit();
  return file;
}

void StoredViews::Name(CatalogTransaction& catalog, const TableName& name, const std::string& file) {
  places_.Settle(catalog, {.name = name, .kind = StoredEntry::Kind::kView, .location = file},
                 ErrorCode::kInvalid);
  catalog.Commit();
}

// The file's own word for its place is stale in a lake that was copied.
iceberg::ViewMetadata StoredViews::ReadInPlace(CatalogTransaction& catalog, StoredEntry entry) {
  entry.location = places_.PresentLocation(catalog, entry);
  iceberg::ViewMetadata metadata = iceberg::ReadView(services_.store, entry.location);
  metadata.location = NormalizeLocation(FolderOf(entry));
  return metadata;
}

void StoredViews::Alter(const TableName& name, const std::function<void(ViewDefinition&)>& edit) {
  CatalogTransaction catalog(database_, Access::kWrite);
  const StoredEntry entry = RequireView(catalog, name);
  if (entry.view_in_row) {
    throw Error(ErrorCode::kUnsupported,
                {.what = fmt::format("{} was made by an earlier Lochan, and has no metadata file to alter",
                                     entry.name.ToString()),
                 .next = "make it again with CREATE OR REPLACE VIEW"});
  }
  Rewrite(catalog, entry, edit);
}

void StoredViews::Register(const TableName& name, const std::string& metadata_file) {
  StoredEntry entry{.name = name, .kind = StoredEntry::Kind::kView, .location = metadata_file};
  iceberg::ViewMetadata metadata = iceberg::ReadView(services_.store, metadata_file);
  metadata.location = NormalizeLocation(FolderOf(entry));
  entry.location = iceberg::WriteView(metadata, metadata.current, services_);
  CatalogTransaction catalog(database_, Access::kWrite);
  Name(catalog, name, entry.location);
}

void StoredViews::Rewrite(CatalogTransaction& catalog, const StoredEntry& entry,
                          const std::function<void(ViewDefinition&)>& edit) {
  iceberg::ViewMetadata metadata = ReadInPlace(catalog, entry);
  ViewDefinition view = metadata.current;
  edit(view);
  if (view == metadata.current) return;
  catalog.SetLocation(entry, iceberg::WriteView(std::move(metadata), view, services_));
  catalog.Commit();
}

void StoredViews::DeleteFiles(const std::string& metadata_file) {
  ObjectStore& store = services_.store;
  try {
    if (!places_.IsInWarehouse(metadata_file)) return;
    iceberg::ViewMetadata view = iceberg::ReadView(store, metadata_file);
    if (EqualsIgnoreCase(view.current.properties["gc.enabled"], "false")) return;
    const std::vector<std::string> files = iceberg::FilesOfView(store, view);
    if (std::ranges::any_of(
            files, [&](const std::string& file) { return FileName(file) > FileName(metadata_file); }))
      return;
    store.DeleteAll(files);
    store.RemoveEmptyFolders(
        std::string(FolderOf({.kind = StoredEntry::Kind::kView, .location = metadata_file})));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the view is gone all the same.
  }
}

}  // namespace lochan

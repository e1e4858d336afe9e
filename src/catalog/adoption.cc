#include "catalog/adoption.h"

#include <fmt/format.h>

#include <filesystem>
#include <memory>
#include <optional>

#include "formats/iceberg/iceberg_table.h"
#include "formats/iceberg/metadata_folder.h"
#include "formats/iceberg/relocation.h"
#include "storage/location.h"

namespace lochan {
namespace {

using Kind = StoredEntry::Kind;
using Metadata = std::shared_ptr<const iceberg::TableMetadata>;

Metadata MetadataOf(Table& table) { return iceberg::AsIceberg(*table.Latest()).Metadata(); }

// The same file under the folder that the table itself names, if a link leads to that.
std::string Unlinked(Table& table, const iceberg::TableMetadata& metadata) {
  if (!iceberg::IsLocal(metadata.location)) return metadata.file;
  const std::string recorded = NormalizeLocation(metadata.location);
  std::error_code absent;
  if (!IsWithin(metadata.file, table.Location()) ||
      !std::filesystem::equivalent(recorded, table.Location(), absent))
    return metadata.file;
  return recorded + metadata.file.substr(table.Location().size());
}

// A later metadata file in the table's folder, as far as the folder alone tells. Null if there is none.
Metadata FindNewer(Table& table, const iceberg::TableMetadata& metadata) {
  try {
    const std::shared_ptr<Table> in_folder = table.GetFormat().OpenByPath(table.Location());
    Metadata newest = in_folder && in_folder->Uuid() == table.Uuid() ? MetadataOf(*in_folder) : nullptr;
    return newest && newest->last_updated_ms > metadata.last_updated_ms ? newest : nullptr;
  } catch (const Error& error) {
    // Naming a file is the way out of a folder that is ambiguous or damaged.
    if (error.Code() != ErrorCode::kInvalid && error.Code() != ErrorCode::kCorrupt) throw;
    return nullptr;
  }
}

}  // namespace

void Adoption::Register(const TableName& name, Table& table) {
  StoredEntry entry{.name = name,
                    .kind = Kind::kByPath,
                    .location = NormalizeLocation(table.Location()),
                    .table_uuid = table.Uuid(),
                    .format = std::string(table.GetFormat().Name())};
  std::optional<Loan> loan;
  if (&table.GetFormat() == &formats_.iceberg) {
    const Metadata metadata = MetadataOf(table);
    entry = {.name = name, .kind = Kind::kIceberg, .location = Unlinked(table, *metadata)};
    loan = FindNewer(table, *metadata) ? Loan::kOfEarlierVersion : Loan::kOfNewestVersion;
  }
  CatalogTransaction catalog(database_, Access::kWrite);
  if (!places_.FindFolder(catalog, name, NormalizeLocation(table.Location()))) catalog.RequireFree(name);
  places_.RequireUnshared(catalog, table.Location(), ErrorCode::kInvalid);
  places_.Settle(catalog, entry, ErrorCode::kInvalid);
  if (loan) catalog.InsertLoan(entry, *loan);
  catalog.Commit();
}

Standing Adoption::StandingOf(CatalogTransaction& catalog, const StoredEntry& entry) const {
  if (entry.kind == Kind::kView || entry.kind == Kind::kFolder) return Standing::kOwn;
  if (catalog.FindLoan(entry)) return Standing::kBorrowed;
  return places_.PresentLocation(catalog, entry) == entry.location ? Standing::kOwn : Standing::kMoved;
}

std::vector<std::string> Adoption::Adopt(const TableName& name, const Cancellation& cancellation) {
  database_.RequireWritable();
  std::optional<CatalogTransaction> catalog(std::in_place, database_, Access::kRead);
  const StoredEntry entry = catalog->Require(name);
  const Standing standing = StandingOf(*catalog, entry);
  const std::optional<Loan> loan = catalog->FindLoan(entry);
  const std::string location = places_.PresentLocation(*catalog, entry);
  catalog.reset();
  ownership_.RequireWarehouse(location);
  if (standing == Standing::kOwn) return CatchUp(entry);

  const std::shared_ptr<Table> table = OpenByPath(entry, location);
  if (entry.kind == Kind::kByPath) {
    Take(entry, location);
    return {};
  }
  std::vector<std::string> notices;
  Metadata metadata = MetadataOf(*table);
  const Metadata newer = loan ? FindNewer(*table, *metadata) : nullptr;
  if (newer) {
    const bool follows = loan == Loan::kOfNewestVersion;
    notices.push_back((follows ? "the table was written to after it was registered, and is now as in "
                               : "the table stays as it was registered, without the later commits in ") +
                      newer->file);
    if (follows) metadata = newer;
  }
  iceberg::Relocation relocation(iceberg::AsIceberg(*table->Latest()).Files(), table->Location(), services_);
  const Metadata moved = relocation.Write(metadata, newer == metadata ? nullptr : newer.get(), cancellation);
  try {
    Take(entry, moved->file);
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kCommitUnknown) relocation.Discard();
    throw;
  }
  for (const std::string& notice : relocation.AfterPublish(*pointers_.Link(entry.name), *moved))
    notices.push_back(notice);
  return notices;
}

std::vector<std::string> Adoption::CatchUp(const StoredEntry& entry) {
  const std::optional<StoredEntry> successor = ownership_.FindSuccessor(entry, Intent::kClean);
  if (!successor) return {};
  if (entry.kind == Kind::kIceberg &&
      iceberg::HasForked(formats_.iceberg.Files(), entry.location, successor->location)) {
    throw Error(
        ErrorCode::kInvalid,
        {.what = fmt::format("{} has had commits through two catalogs, and neither has them all",
                             entry.name.ToString()),
         .where = fmt::format("{} and {}", entry.location, successor->location),
         .next =
             "query both files by path; then DROP the name, register_table the one to keep, and ADOPT it"});
  }
  Take(entry, successor->location, successor->table_uuid);
  if (entry.kind == Kind::kIceberg) {
    const iceberg::TableFiles files = formats_.iceberg.Files();
    iceberg::UpdateVersionHint(files, *pointers_.Link(entry.name), *files.ReadMetadata(successor->location));
  }
  return {"the table had moved on without this catalog, and is now as in " + successor->location};
}

std::shared_ptr<Table> Adoption::OpenByPath(const StoredEntry& entry, const std::string& location) const {
  const bool is_by_path = entry.kind == Kind::kByPath;
  if (auto table = (is_by_path ? formats_.Find(entry.format) : &formats_.iceberg)->OpenByPath(location))
    return table;
  const char* folder = entry.format == "delta" ? "Delta log" : ".hoodie folder";
  throw Error(ErrorCode::kNotFound,
              {.what = fmt::format("the {} of table {} is missing", is_by_path ? folder : "metadata file",
                                   entry.name.ToString()),
               .where = location,
               .next = "put its files back, or forget it with DROP TABLE"});
}

void Adoption::Take(const StoredEntry& entry, const std::string& location, const std::string& table_uuid) {
  CatalogTransaction catalog(database_, Access::kWrite);
  const std::optional<StoredEntry> stored = catalog.Find(entry.name);
  if (!stored || stored->location != entry.location) throw ChangedMeanwhile(entry.name);
  catalog.DeleteLoan(entry);
  catalog.SetLocation(entry, location);
  if (!table_uuid.empty()) {
    catalog.Delete(entry);
    StoredEntry successor = entry;
    successor.location = location;
    successor.table_uuid = table_uuid;
    catalog.Insert(successor);
  }
  catalog.Commit();
}

}  // namespace lochan

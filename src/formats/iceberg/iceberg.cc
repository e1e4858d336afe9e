#include "formats/iceberg/iceberg.h"

#include <fmt/format.h>

#include <atomic>
#include <utility>

#include "formats/iceberg/definition.h"
#include "formats/iceberg/distinct_counts.h"
#include "formats/iceberg/iceberg_table.h"
#include "formats/iceberg/metadata_folder.h"
#include "formats/iceberg/prepare.h"
#include "formats/iceberg/properties.h"
#include "formats/iceberg/write_layout.h"
#include "storage/location.h"

namespace lochan::iceberg {
namespace {

// Null if the name is free. Later commits may trim a file away between our look at the pointer and our read.
std::shared_ptr<const TableMetadata> ReadCurrent(const TableFiles& files, CatalogLink& link) {
  for (std::optional<std::string> location = link.MetadataLocation(); location;) {
    if (auto metadata = files.FindMetadata(*location)) return metadata;
    const std::optional<std::string> missing = std::exchange(location, link.MetadataLocation());
    if (location == missing) return files.ReadMetadata(*missing);
  }
  return nullptr;
}

class CatalogTable final : public IcebergTable, public KeepsSketches {
 public:
  // `metadata` has no file if the table is staged.
  CatalogTable(const Format& format, const Services& services, TableFiles files,
               std::shared_ptr<CatalogLink> link, const std::shared_ptr<const TableMetadata>& metadata)
      : IcebergTable(format, std::move(files), *metadata, NormalizeLocation(metadata->location)),
        services_(services),
        link_(std::move(link)),
        staged_(metadata->file.empty() ? metadata : nullptr),
        is_staged_(staged_ != nullptr) {}

  WriteLayout BeginWrite(const Snapshot& base, const TableDefinition& definition) override {
    DefinitionUpdates(*AsIceberg(base).Metadata(), definition, Operation::kAlter);
    return MakeWriteLayout(*AsIceberg(base).Metadata(), definition, Location(), services_.ids);
  }

  std::unique_ptr<PreparedCommit> Prepare(const Snapshot& base, const Change& change) override {
    if (change.operation == Operation::kCreate && link_->MetadataLocation()) {
      throw Error(ErrorCode::kAlreadyExists,
                  {.what = fmt::format("table {} already exists", link_->Name().ToString())});
    }
    return PrepareCommit(AsIceberg(base), change, link_, services_);
  }

  Publisher& GetPublisher() override { return link_->GetPublisher(); }

  StoredSketches StoreSketches(const Snapshot& snapshot, const Sketches& sketches) override {
    return WriteSketches(*AsIceberg(snapshot).Metadata(), *AsIceberg(snapshot).Info(), sketches, services_);
  }

 private:
  std::shared_ptr<const TableMetadata> FindMetadata() override {
    std::shared_ptr<const TableMetadata> metadata = ReadCurrent(Files(), *link_);
    if (IsThisTable(metadata.get())) {
      is_staged_ = false;
      return metadata;
    }
    return is_staged_ ? staged_ : metadata;
  }

  const Services services_;
  const std::shared_ptr<CatalogLink> link_;
  const std::shared_ptr<const TableMetadata> staged_;
  std::atomic<bool> is_staged_;
};

// `path` is a table's folder, or a metadata file.
std::shared_ptr<const TableMetadata> FindByPath(const TableFiles& files, const std::string& path) {
  return IsMetadataFile(path) ? files.FindMetadata(path) : FindCurrentMetadata(files, path);
}

class PathTable final : public IcebergTable {
 public:
  PathTable(const Format& format, const TableFiles& files, std::string path, const TableMetadata& metadata)
      : IcebergTable(format, files, metadata, files.Folder()), path_(std::move(path)) {}

  WriteLayout BeginWrite(const Snapshot& /*base*/, const TableDefinition& /*definition*/) override {
    throw ReadOnly();
  }
  std::unique_ptr<PreparedCommit> Prepare(const Snapshot& /*base*/, const Change& /*change*/) override {
    throw ReadOnly();
  }
  Publisher& GetPublisher() override { throw ReadOnly(); }

 private:
  std::shared_ptr<const TableMetadata> FindMetadata() override { return FindByPath(Files(), path_); }

  Error ReadOnly() const {
    return {ErrorCode::kReadOnly,
            {.what = "an Iceberg table that is opened by path is read-only, since only a catalog can commit",
             .where = path_,
             .next = "write to it by its name in its catalog; register_table is how a catalog takes one in"}};
  }

  const std::string path_;
};

}  // namespace

IcebergFormat::IcebergFormat(const Services& services)
    : services_(services), caches_(std::make_shared<Caches>()) {}

Type IcebergFormat::StoredType(const Type& primitive) const {
  const bool is_small = primitive.kind == TypeKind::kByte || primitive.kind == TypeKind::kShort;
  return is_small ? Type{.kind = TypeKind::kInt} : primitive;
}

Isolation IcebergFormat::IsolationOf(const TableDefinition& definition, Operation operation) const {
  return ReadIsolation(definition.properties, operation);
}

TableFiles IcebergFormat::Files() const { return {services_.store, caches_}; }

std::shared_ptr<Table> IcebergFormat::OpenByPath(const std::string& location) const {
  const TableFiles files = Files();
  const std::string path = NormalizeLocation(location);
  const std::shared_ptr<const TableMetadata> metadata = FindByPath(files, path);
  if (!metadata) return nullptr;
  return std::make_shared<PathTable>(*this, files.Following(*metadata), path, *metadata);
}

std::shared_ptr<Table> IcebergFormat::Open(std::shared_ptr<CatalogLink> link) const {
  const TableFiles files = Files();
  const std::shared_ptr<const TableMetadata> metadata = ReadCurrent(files, *link);
  if (!metadata) {
    throw Error(ErrorCode::kNotFound,
                {.what = fmt::format("table {} does not exist", link->Name().ToString())});
  }
  return std::make_shared<CatalogTable>(*this, services_, files, std::move(link), metadata);
}

std::shared_ptr<Table> IcebergFormat::StageByPath(const std::string& location,
                                                  const TableDefinition& /*definition*/) const {
  throw Error(ErrorCode::kReadOnly, {.what = "an Iceberg table needs a name, since only a catalog can commit",
                                     .where = location,
                                     .next = "name the table, and give its place with LOCATION"});
}

std::shared_ptr<Table> IcebergFormat::Stage(std::shared_ptr<CatalogLink> link, const std::string& location,
                                            const TableDefinition& definition,
                                            const std::string& uuid) const {
  const TableCommit creation{.updates = CreationUpdates(uuid.empty() ? services_.ids.NewUuid() : uuid,
                                                        NormalizeLocation(location), definition)};
  const auto metadata = std::make_shared<const TableMetadata>(ApplyCommit(nullptr, creation, 0).value());
  return std::make_shared<CatalogTable>(*this, services_, Files(), std::move(link), metadata);
}

}  // namespace lochan::iceberg

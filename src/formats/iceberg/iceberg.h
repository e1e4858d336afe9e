// Apache Iceberg: a table is a chain of metadata files, and a catalog says which of them is current.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "formats/iceberg/demands.h"
#include "formats/iceberg/iceberg_expiry.h"
#include "formats/iceberg/iceberg_forgetting.h"
#include "formats/iceberg/name_mapping.h"
#include "table/format.h"
#include "table/metadata_tables.h"
#include "table/mirror.h"

namespace lochan::iceberg {

struct TableCommit;
struct TableMetadata;

// One table's entry in a catalog. Thread-safe.
class CatalogLink {
 public:
  virtual ~CatalogLink() = default;

  virtual const TableName& Name() const = 0;
  // The current metadata file. Nullopt if the catalog has no such table.
  virtual std::optional<std::string> MetadataLocation() = 0;
  // Takes the CatalogCommits that this table prepares.
  virtual Publisher& GetPublisher() = 0;
};

// What an Iceberg table prepares: the requirements and updates of the REST protocol, for one table.
class CatalogCommit : public PreparedCommit {
 public:
  virtual const TableName& Name() const = 0;

  // For a catalog that keeps only a pointer. Checks the requirements against the metadata file `current`
  // (nullopt if the table does not exist), applies the updates and writes the next file, whose location it
  // returns. Nullopt if a requirement fails.
  virtual std::optional<std::string> WriteNextMetadata(const std::optional<std::string>& current) = 0;
  // What that wrote.
  virtual std::shared_ptr<const TableMetadata> Next() const = 0;

  // For a catalog that writes the metadata itself. Null unless it applies to `current`, which is null if the
  // table does not exist.
  virtual const TableCommit* StateFor(const TableMetadata* current) = 0;
};

struct Caches;
class TableFiles;

// Its tables share what they have read of metadata files, which never change.
class IcebergFormat final : public Format,
                            public HasMetadataTables,
                            public MakesMirrors,
                            public PropertyNameMapper,
                            public IcebergDemands,
                            public IcebergExpiry,
                            public IcebergForgetting {
 public:
  explicit IcebergFormat(const Services& services);

  std::string_view Name() const override { return "iceberg"; }
  bool NeedsCatalog() const override { return true; }
  bool RecordsItsPlace() const override { return true; }
  Type StoredType(const Type& primitive) const override;
  bool EvolvesPartitioning() const override { return true; }
  TypeKind PlainTimestamp() const override { return TypeKind::kTimestamp; }
  // A table's folder, or one of its metadata files. Read-only, since only a catalog can commit.
  std::shared_ptr<Table> OpenByPath(const std::string& location) const override;
  std::shared_ptr<Table> StageByPath(const std::string& location,
                                     const TableDefinition& definition) const override;

  std::optional<ListedRelation> MetadataTable(const std::shared_ptr<const Snapshot>& snapshot,
                                              std::string_view kind) const override;
  FileList DeleteFiles(const std::shared_ptr<const Snapshot>& snapshot) const override;

  Isolation IsolationOf(const TableDefinition& definition, Operation operation) const override;
  std::unique_ptr<MirrorFormat> AsMirror() const override;

  TableFiles Files() const;
  std::shared_ptr<Table> Open(std::shared_ptr<CatalogLink> link) const;
  // A table that nobody can see until its kCreate commit lands. Writes nothing. `uuid` is empty for a new
  // one.
  std::shared_ptr<Table> Stage(std::shared_ptr<CatalogLink> link, const std::string& location,
                               const TableDefinition& definition, const std::string& uuid = "") const;

 private:
  Services services_;
  std::shared_ptr<Caches> caches_;
};

}  // namespace lochan::iceberg

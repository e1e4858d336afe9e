// An Iceberg table at one snapshot. Thread-safe.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "formats/iceberg/manifest_set.h"
#include "formats/iceberg/metadata.h"
#include "formats/iceberg/table_files.h"
#include "table/refs.h"
#include "table/table.h"

namespace lochan::iceberg {

class IcebergSnapshot final : public Snapshot {
 public:
  // The head of a branch, if there is one, with the current schema and spec.
  IcebergSnapshot(TableFiles files, std::shared_ptr<const TableMetadata> metadata,
                  Destination destination = {});
  // With the schema and spec of its time. Throws kNotFound.
  IcebergSnapshot(TableFiles files, std::shared_ptr<const TableMetadata> metadata, VersionId version);

  std::optional<VersionId> Version() const override;
  const TableDefinition& Definition() const override { return definition_; }
  const ColumnMapping& Mapping() const override { return mapping_; }
  void Scan(const ScanRequest& request, const std::function<void(ScanTask)>& visit) const override;
  void FetchAhead() const override { Manifests().FetchAhead(); }
  FileTotals Totals() const override;
  std::optional<std::int64_t> DistinctCount(FieldId column) const override;
  std::optional<std::int64_t> WriterSequence(const std::string& writer) const override;
  std::vector<std::string> Writers() const override;
  MetadataDebt Debt() const override;

  const TableFiles& Files() const { return files_; }
  const std::shared_ptr<const TableMetadata>& Metadata() const { return metadata_; }
  // Null if the table has no snapshot.
  const SnapshotInfo* Info() const { return info_; }
  std::int32_t SchemaId() const { return schema_id_; }
  const Destination& GetDestination() const { return destination_; }
  // Read on first use.
  const ManifestSet& Manifests() const;

 private:
  void Define(std::int32_t schema_id);
  PartitionSpec SpecOfItsTime() const;
  StatsColumns ColumnsFor(const ScanRequest& request) const;

  TableFiles files_;
  std::shared_ptr<const TableMetadata> metadata_;
  Destination destination_;
  const SnapshotInfo* info_ = nullptr;
  std::int32_t schema_id_ = 0;
  TableDefinition definition_;
  ColumnMapping mapping_;

  mutable std::mutex mutex_;
  mutable std::optional<ManifestSet> manifests_;
};

}  // namespace lochan::iceberg

// One version of another's shared table. Each scan asks its server for the files. Thread-safe.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "catalog/foreign/share/client.h"
#include "formats/delta/partition_values.h"
#include "formats/delta/schema_json.h"
#include "formats/delta/stats_reader.h"

namespace lochan::share {

class SharedSnapshot final : public Snapshot {
 public:
  // `about` has its metadata. A past version is asked for by its number, which takes a share with history.
  SharedSnapshot(std::shared_ptr<Client> client, std::string table, const Answer& about, bool is_past);

  std::optional<VersionId> Version() const override { return VersionId{version_}; }
  const TableDefinition& Definition() const override { return definition_; }
  const ColumnMapping& Mapping() const override { return mapping_; }
  void Scan(const ScanRequest& request, const std::function<void(ScanTask)>& visit) const override;
  FileTotals Totals() const override;
  std::optional<std::int64_t> WriterSequence(const std::string& /*writer*/) const override { return {}; }

  ScanTask TaskOf(const SharedFile& file) const;

 private:
  std::shared_ptr<const Answer> FilesFor(const std::string& hint) const;
  Answer AskFor(const std::string& hint) const;

  const std::shared_ptr<Client> client_;
  const std::string table_;
  const std::string location_ = client_->LocationOf(table_);
  const std::int64_t version_;
  const bool is_past_;
  const bool is_delta_;
  const std::optional<FileTotals> totals_;
  const delta::Metadata metadata_;
  const delta::ParsedSchema schema_ = delta::ParseSchema(metadata_);
  const TableDefinition definition_;
  const ColumnMapping mapping_;
  const std::shared_ptr<const PartitionSpec> spec_ =
      std::make_shared<PartitionSpec>(definition_.partitioning);
  const delta::PartitionColumns partitions_{definition_};
  const delta::StatsReader stats_;

  mutable std::mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<const Answer>> answers_;  // By hint. All are of one version.
};

}  // namespace lochan::share

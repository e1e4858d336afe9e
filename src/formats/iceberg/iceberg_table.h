// What all Iceberg tables can do, however their current metadata is found: be read. Thread-safe.
#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "formats/iceberg/iceberg_refs.h"
#include "formats/iceberg/iceberg_snapshot.h"
#include "formats/iceberg/table_files.h"
#include "table/changes.h"
#include "table/pending.h"
#include "table/table.h"

namespace lochan::iceberg {

class IcebergTable : public Table, public IcebergRefs, public HasChanges {
 public:
  const Format& GetFormat() const final { return format_; }
  const std::string& Uuid() const final { return uuid_; }
  const std::string& Location() const final { return location_; }

  std::shared_ptr<const Snapshot> Latest() final;
  std::shared_ptr<const Snapshot> AtVersion(VersionId version) final;
  std::shared_ptr<const Snapshot> AtTime(std::int64_t time_ms) final;
  std::vector<VersionInfo> History() final;
  void VisitFiles(const Snapshot& newest, const KeptFileVisitor& visit) final;

  std::optional<Difference> Diff(const Snapshot& from, const Snapshot& to) final;
  bool HasCommit(const Snapshot& base, const std::string& commit_id) final;

  std::shared_ptr<const Snapshot> LatestOnBranchOf(const Snapshot& base) final;
  std::optional<Difference> ChangesOf(const Snapshot& state, VersionId version) const final;

 protected:
  IcebergTable(const Format& format, TableFiles files, const TableMetadata& metadata, std::string location);

  // What now stands in the table's place, which may be another table. Null if nothing does.
  virtual std::shared_ptr<const TableMetadata> FindMetadata() = 0;
  // Throws kConflict unless that is still this table.
  std::shared_ptr<const TableMetadata> CurrentMetadata();

  const TableFiles& Files() const { return files_; }
  bool IsThisTable(const TableMetadata* metadata) const;

 private:
  void VisitMetadataFiles(std::shared_ptr<const TableMetadata> metadata, const KeptFileVisitor& visit) const;

  const Format& format_;
  const TableFiles files_;
  const std::string location_;
  const std::string uuid_;

  std::mutex mutex_;
  std::shared_ptr<const IcebergSnapshot> latest_;
};

// A snapshot that came from an Iceberg table.
inline const IcebergSnapshot& AsIceberg(const Snapshot& snapshot) {
  return dynamic_cast<const IcebergSnapshot&>(CommittedPart(snapshot));
}

}  // namespace lochan::iceberg

// A Delta table, which remembers its latest snapshot and moves it on by new commits. Thread-safe.
#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "formats/delta/delta_snapshot.h"
#include "formats/delta/history.h"
#include "formats/delta/log.h"
#include "formats/delta/log_publisher.h"
#include "table/format.h"

namespace lochan::delta {

class DeltaTable final : public Table {
 public:
  // `latest` has no version if the table is only staged.
  DeltaTable(const Format& format, const Services& services, std::string uuid,
             std::shared_ptr<const DeltaSnapshot> latest);

  const Format& GetFormat() const override { return format_; }
  const std::string& Uuid() const override { return uuid_; }
  const std::string& Location() const override { return log_.TableLocation(); }

  std::shared_ptr<const Snapshot> Latest() override { return Refresh(); }
  std::shared_ptr<const Snapshot> AtVersion(VersionId version) override;
  std::shared_ptr<const Snapshot> AtTime(std::int64_t time_ms) override;
  std::vector<VersionInfo> History() override { return RecentHistory(SIZE_MAX); }
  std::vector<VersionInfo> RecentHistory(std::size_t count) override;
  void VisitFiles(const Snapshot& newest, const KeptFileVisitor& visit) override;

  WriteLayout BeginWrite(const Snapshot& base, const TableDefinition& definition) override;
  std::unique_ptr<PreparedCommit> Prepare(const Snapshot& base, const Change& change) override;
  Publisher& GetPublisher() override { return publisher_; }

  std::optional<Difference> Diff(const Snapshot& from, const Snapshot& to) override;
  bool HasCommit(const Snapshot& base, const std::string& commit_id) override;

 private:
  std::shared_ptr<const DeltaSnapshot> Refresh();
  KeptVersions Versions() { return {log_, Refresh()->State()}; }
  void CheckWritable(const DeltaSnapshot& base) const;

  const Format& format_;
  Services services_;
  std::string uuid_;
  Log log_;
  LogPublisher publisher_;
  std::mutex mutex_;
  std::shared_ptr<const DeltaSnapshot> latest_;
  std::optional<TimeMark> time_mark_;
};

}  // namespace lochan::delta

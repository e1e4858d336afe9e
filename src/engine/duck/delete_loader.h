// Works out which rows of a scan task are gone. Every kind of delete becomes a set of positions, so a scan
// has one way to leave rows out. Lives for one statement, and keeps the delete files that tasks share.
// Thread-safe.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "codec/position_set.h"
#include "engine/duck/equality_keys.h"
#include "engine/duck/log_merge.h"
#include "engine/duck/task_reader.h"

namespace lochan::engine {

class DeleteLoader {
 public:
  DeleteLoader(duckdb::ClientContext& utc, const Cancellation& cancellation)
      : scans_{utc, cancellation, *this} {}

  const ScanContext& Scans() const { return scans_; }

  // The rows that the task leaves out, for whatever reason.
  PositionSet Deleted(const ScanTask& task, const ColumnMapping& mapping);
  // Only those that are deleted by position, pending deletes included.
  PositionSet DeletedByPosition(const ScanTask& task);
  // Of a file that has logs. The database keeps it for later statements.
  const MergedLogs& Merged(const DataFile& group);
  PositionSet ReadVector(const DeleteFile& vector) const;

 private:
  using PositionsByFile = std::map<std::string, PositionSet, std::less<>>;

  struct KeptMerge;

  struct Merging {
    std::mutex mutex;
    duckdb::shared_ptr<KeptMerge> result;
  };

  PositionsByFile ReadPositions(const DataFile& file) const;
  std::shared_ptr<const PositionsByFile> Positions(const DeleteFile& file);
  EqualityKeys& KeysOf(const std::vector<Field>& columns);

  const ScanContext scans_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const PositionsByFile>> shared_positions_;
  std::map<std::string, EqualityKeys> keys_by_columns_;
  std::map<std::string, Merging> merged_by_key_;
};

}  // namespace lochan::engine

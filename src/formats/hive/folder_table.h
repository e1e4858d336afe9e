// A folder of plain files as a table that can only be read. Thread-safe.
#pragma once

#include <utility>

#include "formats/hive/folder_snapshot.h"
#include "table/format.h"

namespace lochan::hive {

inline Error OnlyRead(const std::string& location) {
  return {ErrorCode::kReadOnly,
          {.what = "a folder of plain files can only be read",
           .where = location,
           .next = "write files with COPY ... TO, or make a table of it with CONVERT TO DELTA or ICEBERG"}};
}

class FolderTable : public Table {
 public:
  FolderTable(const Format& format, Folder folder, TableDefinition definition)
      : format_(format), folder_(std::move(folder)), definition_(std::move(definition)) {}

  const Format& GetFormat() const override { return format_; }
  // Its place is all the identity that it has.
  const std::string& Uuid() const override { return folder_.location; }
  const std::string& Location() const override { return folder_.location; }

  std::shared_ptr<const Snapshot> Latest() override { return MakeFolderSnapshot(folder_, definition_); }
  std::shared_ptr<const Snapshot> AtVersion(VersionId /*version*/) override { throw NoVersions(); }
  std::shared_ptr<const Snapshot> AtTime(std::int64_t /*time_ms*/) override { throw NoVersions(); }
  std::vector<VersionInfo> History() override { return {}; }
  std::optional<Difference> Diff(const Snapshot& /*from*/, const Snapshot& /*to*/) override {
    return std::nullopt;
  }

  void VisitFiles(const Snapshot& /*newest*/, const KeptFileVisitor& /*visit*/) override {
    throw Error(ErrorCode::kReadOnly, {.what = "the files of a registered folder are not Lochan's to delete",
                                       .where = Location(),
                                       .next = "drop the table without PURGE"});
  }

  WriteLayout BeginWrite(const Snapshot& /*base*/, const TableDefinition& /*definition*/) override {
    throw OnlyRead(Location());
  }
  std::unique_ptr<PreparedCommit> Prepare(const Snapshot& /*base*/, const Change& /*change*/) override {
    throw OnlyRead(Location());
  }
  Publisher& GetPublisher() override { throw OnlyRead(Location()); }
  bool HasCommit(const Snapshot& /*base*/, const std::string& /*commit_id*/) override { return false; }

 protected:
  const Folder& GetFolder() const { return folder_; }
  const TableDefinition& GetDefinition() const { return definition_; }

 private:
  Error NoVersions() const {
    return {ErrorCode::kUnsupported,
            {.what = "a folder of plain files has no versions", .where = Location()}};
  }

  const Format& format_;
  const Folder folder_;
  const TableDefinition definition_;
};

}  // namespace lochan::hive

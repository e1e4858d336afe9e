#include "catalog/foreign/share/shared_table.h"

#include <utility>

#include "catalog/foreign/share/shared_snapshot.h"
#include "table/served_table.h"

namespace lochan::share {
namespace {

using nlohmann::json;
using Role = SharedFile::Role;
using Route = Question::Route;

Error NotWritable() {
  return {ErrorCode::kReadOnly,
          {.what = "a shared table can only be read", .next = "copy it with CREATE TABLE ... AS SELECT"}};
}

Error NoHistory() {
  return {ErrorCode::kUnsupported,
          {.what = "a share does not list a table's versions",
           .next = "use VERSION AS OF, TIMESTAMP AS OF or table_changes, if it is shared with its history"}};
}

std::string TimeText(std::int64_t time_ms) { return ToText(time_ms * 1000, {TypeKind::kTimestampTz}); }

class ShareFormat final : public Format {
 public:
  std::string_view Name() const override { return "share"; }
  bool KeepsVersions() const override { return false; }
  Type StoredType(const Type& primitive) const override { return primitive; }
  TypeKind PlainTimestamp() const override { return TypeKind::kTimestampTz; }
  std::shared_ptr<Table> OpenByPath(const std::string& /*location*/) const override { return nullptr; }
  std::shared_ptr<Table> StageByPath(const std::string& /*location*/,
                                     const TableDefinition& /*definition*/) const override {
    throw NotWritable();
  }
};

// A stored feed tells all. Without one, a file that both went and came has only had its deletes changed.
VersionChanges ChangesOf(const std::vector<const SharedFile*>& files, const SharedSnapshot& columns) {
  VersionChanges changes{.may_hold_copies = false};
  std::map<std::string, ScanTask> gone;
  for (const SharedFile* file : files) {
    if (file->role == Role::kFeed) changes.feed.push_back(columns.TaskOf(*file));
    if (file->role == Role::kRemoved && file->action.file.data_change)
      gone.emplace(file->id, columns.TaskOf(*file));
  }
  if (!changes.feed.empty()) return changes;
  for (const SharedFile* file : files) {
    if (file->role != Role::kAdded || !file->action.file.data_change) continue;
    ScanTask task = columns.TaskOf(*file);
    if (const auto before = gone.extract(file->id)) {
      task.file.stats.clear();  // Bounds may cover only the rows that are left.
      changes.files.altered.push_back({ScanTask{task.file, before.mapped().deletes}, task});
    } else {
      changes.files.added.push_back(std::move(task));
    }
  }
  for (auto& [id, task] : gone) changes.files.removed.push_back(std::move(task));
  return changes;
}

class SharedTable final : public Table, public ServedTable {
 public:
  SharedTable(std::shared_ptr<Client> client, std::string path)
      : client_(std::move(client)), path_(std::move(path)), location_(client_->LocationOf(path_)) {}

  const Format& GetFormat() const override { return SharedFormat(); }
  // The server's own id might be that of one of the lake's tables.
  const std::string& Uuid() const override { return location_; }
  const std::string& Location() const override { return location_; }

  std::shared_ptr<const Snapshot> Latest() override {
    return std::make_shared<SharedSnapshot>(client_, path_, client_->Peek({path_}), false);
  }
  std::shared_ptr<const Snapshot> AtVersion(VersionId version) override {
    return Past("version", fmt::underlying(version));
  }
  std::shared_ptr<const Snapshot> AtTime(std::int64_t time_ms) override {
    return Past("timestamp", TimeText(time_ms));
  }

  ServedChanges ChangesBetween(const RangeEnd& first, const RangeEnd& last) override {
    Question question{path_, Route::kChanges, {{"includeHistoricalMetadata", true}}};
    for (const auto& [word, end] :
         {std::pair(std::string("starting"), first), std::pair(std::string("ending"), last)}) {
      if (end.version) question.parameters[word + "Version"] = fmt::underlying(*end.version);
      if (end.time_ms) question.parameters[word + "Timestamp"] = TimeText(*end.time_ms);
    }
    const Answer answer = client_->Ask(question);
    const auto columns = std::make_shared<const SharedSnapshot>(client_, path_, answer, true);
    std::map<std::int64_t, std::vector<const SharedFile*>> by_version;
    for (const SharedFile& file : answer.files) {
      if (!file.version) throw Error(ErrorCode::kIo, {.what = "the share gives a change no version"});
      if (!last.version || VersionId{*file.version} <= *last.version)
        by_version[*file.version].push_back(&file);
    }
    ServedChanges changes{.feed = {.columns = columns}};
    for (const auto& [version, files] : by_version) {
      changes.versions.push_back({.id = VersionId{version}, .committed_ms = files.front()->time_ms});
      changes.feed.versions.push_back(ChangesOf(files, *columns));
    }
    return changes;
  }

  std::vector<VersionInfo> History() override { throw NoHistory(); }
  void VisitFiles(const Snapshot& /*newest*/, const KeptFileVisitor& /*visit*/) override {
    throw NoHistory();
  }
  std::optional<Difference> Diff(const Snapshot& /*from*/, const Snapshot& /*to*/) override { return {}; }
  bool HasCommit(const Snapshot& /*base*/, const std::string& /*commit_id*/) override { return false; }

  WriteLayout BeginWrite(const Snapshot& /*base*/, const TableDefinition& /*definition*/) override {
    throw NotWritable();
  }
  std::unique_ptr<PreparedCommit> Prepare(const Snapshot& /*base*/, const Change& /*change*/) override {
    throw NotWritable();
  }
  Publisher& GetPublisher() override { throw NotWritable(); }

 private:
  // By a query, since older servers give the latest metadata whatever they are asked.
  std::shared_ptr<const Snapshot> Past(const std::string& parameter, const json& value) {
    const Answer answer = client_->Peek({path_, Route::kQuery, {{parameter, value}, {"limitHint", 1}}});
    if (value.is_number() && value != answer.version) {
      throw Error(ErrorCode::kNotFound, {.what = fmt::format("the share gave version {} in place of {}",
                                                             answer.version, value.dump())});
    }
    return std::make_shared<SharedSnapshot>(client_, path_, answer, true);
  }

  const std::shared_ptr<Client> client_;
  const std::string path_;
  const std::string location_;
};

}  // namespace

const Format& SharedFormat() {
  static const ShareFormat kFormat;
  return kFormat;
}

std::shared_ptr<Table> OpenSharedTable(std::shared_ptr<Client> client, std::string table) {
  return std::make_shared<SharedTable>(std::move(client), std::move(table));
}

}  // namespace lochan::share

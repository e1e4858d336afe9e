#include "engine/task_snapshot.h"

#include "table/pruning.h"

namespace lochan::engine {
namespace {

class TaskSnapshot final : public Snapshot {
 public:
  TaskSnapshot(TableDefinition definition, ColumnMapping mapping, std::vector<ScanTask> tasks)
      : definition_(std::move(definition)), mapping_(std::move(mapping)), tasks_(std::move(tasks)) {}

  std::optional<VersionId> Version() const override { return std::nullopt; }
  const TableDefinition& Definition() const override { return definition_; }
  const ColumnMapping& Mapping() const override { return mapping_; }
  std::optional<std::int64_t> WriterSequence(const std::string& /*writer*/) const override {
    return std::nullopt;
  }

  void Scan(const ScanRequest& request, const std::function<void(ScanTask)>& visit) const override {
    for (const ScanTask& task : tasks_) {
      if (MatchFile(request.filter, definition_.schema, task.file) != Match::kNone) visit(task);
    }
  }

  FileTotals Totals() const override {
    FileTotals totals{.files = std::ssize(tasks_)};
    for (const ScanTask& task : tasks_) totals.bytes += task.file.size_bytes;
    return totals;
  }

 private:
  TableDefinition definition_;
  ColumnMapping mapping_;
  std::vector<ScanTask> tasks_;
};

}  // namespace

std::shared_ptr<const Snapshot> MakeTaskSnapshot(TableDefinition definition, ColumnMapping mapping,
                                                 std::vector<ScanTask> tasks) {
  return std::make_shared<TaskSnapshot>(std::move(definition), std::move(mapping), std::move(tasks));
}

}  // namespace lochan::engine

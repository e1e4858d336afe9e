// Points a table at copies of its data files and deletion vectors.
#include <array>
#include <utility>

#include "formats/delta/commit_info.h"
#include "formats/delta/delta.h"
#include "formats/delta/delta_snapshot.h"
#include "formats/delta/log_publisher.h"
#include "formats/delta/paths.h"
#include "formats/delta/vectors.h"

namespace lochan::delta {

bool DeltaFormat::Rehome(Table& table, const NewPlace& new_place) const {
  const std::shared_ptr<const Snapshot> latest = table.Latest();
  const DeltaSnapshot& base = AsDelta(*latest);
  const std::string& folder = table.Location();
  const std::int64_t now_ms = services_.clock.NowMs();
  Actions actions;
  base.State().VisitLiveFiles(AddFields::kAll, [&](AddFile add) {
    add.file.data_change = false;
    const LogicalFile before = add.file;
    if (const std::string data = ResolvePath(folder, before.path); new_place(data) != data)
      add.file.path = LogPath(folder, new_place(data));
    const auto vector =
        before.deletion_vector ? VectorLocation(folder, *before.deletion_vector) : std::nullopt;
    if (vector && new_place(*vector) != *vector) {
      add.file.deletion_vector->storage_type = "p";
      add.file.deletion_vector->path_or_inline = AbsoluteUri(new_place(*vector));
    }
    if (add.file == before) return;
    actions.removes.push_back({before, now_ms, add.partition_values, add.size_bytes});
    actions.adds.push_back(std::move(add));
  });
  if (actions.adds.empty()) return false;

  base.CheckWritable();
  const Change change{
      .operation = Operation::kMerge, .commit_id = services_.ids.NewUuid(), .statement = "RELOCATE"};
  actions.info = DescribeChange(base, change, actions, now_ms);
  const std::unique_ptr<PreparedCommit> commit =
      PrepareCommit(base.Position(), std::move(actions), services_);
  if (table.GetPublisher().Publish(std::array{commit.get()}) == PublishResult::kConflict)
    throw Error(ErrorCode::kConflict, {.what = "another writer changed the table", .where = folder});
  commit->AfterPublish();
  return true;
}

}  // namespace lochan::delta

#include "formats/delta/change_actions.h"

#include <map>
#include <utility>

#include <fmt/format.h>

#include "formats/delta/commit_info.h"
#include "formats/delta/definition.h"
#include "formats/delta/paths.h"
#include "formats/delta/properties.h"
#include "formats/delta/protocol.h"
#include "formats/delta/stats_writer.h"

namespace lochan::delta {
namespace {

Metadata NewMetadata(const DeltaSnapshot& base, const TableDefinition& definition, Operation operation,
                     const std::string& table_id, std::int64_t now_ms) {
  if (!base.Version()) return MakeMetadata(definition, {.id = table_id, .created_time_ms = now_ms});
  Metadata previous = base.State().GetMetadata();
  if (operation == Operation::kReplace) {
    // A new column owes nothing to an old one of the same name.
    previous.schema_string.clear();
  } else {
    CheckEvolution(base.Definition(), definition);
  }
  return MakeMetadata(definition, std::move(previous));
}

void SetMetadata(const DeltaSnapshot& base, Metadata metadata, const Schema& schema, Actions& actions) {
  const LogState& state = base.State();
  Protocol protocol = RaiseProtocol(state.GetProtocol(), metadata.configuration, schema);
  if (!base.Version() || protocol != state.GetProtocol()) actions.protocol = std::move(protocol);
  if (metadata != state.GetMetadata()) actions.metadata = std::move(metadata);
}

// Adds what every commit has, and makes the checks that need all of it.
Actions Finish(const DeltaSnapshot& base, const Change& change, Actions actions, std::int64_t now_ms) {
  const TextMap& configuration = base.State().GetMetadata().configuration;
  if (!actions.removes.empty() && PropertyWord(configuration, "delta.appendOnly") == "true") {
    throw Error(ErrorCode::kReadOnly,
                {.what = "rows cannot be changed or removed: the table has delta.appendOnly = true",
                 .where = base.State().TableLocation(),
                 .next = "ALTER TABLE ... SET TBLPROPERTIES ('delta.appendOnly' = 'false')"});
  }
  if (const auto& progress = change.progress) {
    actions.transactions.push_back(
        {.app_id = progress->writer, .version = progress->sequence, .last_updated_ms = now_ms});
  }
  actions.info = DescribeChange(base, change, actions, now_ms);
  return actions;
}

void CheckStillStored(const DeltaSnapshot& target, const AddFile& add, ObjectStore& store) {
  const std::string location = ResolvePath(target.State().TableLocation(), add.file.path);
  if (add.file.deletion_vector) throw UnsupportedFeature("deletionVectors", Access::kRead).At(location);
  if (store.Stat(location)) return;
  throw Error(ErrorCode::kNotFound,
              {.what = fmt::format("version {} cannot be restored: one of its data files has been deleted",
                                   target.State().Version()),
               .where = location,
               .next = "restore a later version, or put the file back from a backup"});
}

}  // namespace

Actions ChangeActions(const DeltaSnapshot& base, const Change& change, const std::string& table_id,
                      const Services& services) {
  const std::int64_t now_ms = services.clock.NowMs();
  const TableDefinition& definition = change.definition ? *change.definition : base.Definition();
  Actions actions;
  if (change.definition || !base.Version()) {
    SetMetadata(base, NewMetadata(base, definition, change.operation, table_id, now_ms), definition.schema,
                actions);
  }

  const PartitionColumns old_partitions(base.Definition());
  for (const DataFile& file : change.removed) {
    actions.removes.push_back({.file = {.path = file.key},
                               .deletion_time_ms = now_ms,
                               .partition_values = old_partitions.Serialize(file.partition),
                               .size_bytes = file.size_bytes});
  }

  const Metadata& metadata = actions.metadata ? *actions.metadata : base.State().GetMetadata();
  const PartitionColumns partitions(definition);
  const StatsWriter stats(definition, ReadSettings(metadata.configuration));
  for (const DataFile& file : change.added) {
    actions.adds.push_back({.file = {.path = LogPath(base.State().TableLocation(), file.location)},
                            .partition_values = partitions.Serialize(file.partition),
                            .size_bytes = file.size_bytes,
                            .modification_time_ms = now_ms,
                            .stats = stats.Write(file)});
  }
  return Finish(base, change, std::move(actions), now_ms);
}

Actions RestoreActions(const DeltaSnapshot& base, const Change& change, const DeltaSnapshot& target,
                       const Services& services) {
  target.CheckWritable();
  const std::int64_t now_ms = services.clock.NowMs();
  const std::string& table = base.State().TableLocation();
  Actions actions;
  Metadata metadata = target.State().GetMetadata();
  metadata.id = base.State().GetMetadata().id;
  SetMetadata(base, std::move(metadata), target.Definition().schema, actions);

  std::map<std::string, RemoveFile> unwanted;
  base.State().VisitLiveFiles(AddFields::kAll, [&](const AddFile& add) {
    RemoveFile remove{.file = add.file,
                      .deletion_time_ms = now_ms,
                      .partition_values = add.partition_values,
                      .size_bytes = add.size_bytes};
    remove.file.data_change = true;
    unwanted.emplace(FileIdentity(table, add.file), std::move(remove));
  });
  target.State().VisitLiveFiles(AddFields::kAll, [&](const AddFile& add) {
    if (unwanted.erase(FileIdentity(table, add.file)) > 0) return;
    CheckStillStored(target, add, services.store);
    actions.adds.emplace_back(add).file.data_change = true;
  });
  for (auto& [identity, remove] : unwanted) actions.removes.push_back(std::move(remove));
  return Finish(base, change, std::move(actions), now_ms);
}

}  // namespace lochan::delta

#include "formats/delta/change_actions.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "formats/delta/clustering.h"
#include "formats/delta/commit_info.h"
#include "formats/delta/definition.h"
#include "formats/delta/evolution.h"
#include "formats/delta/horizon.h"
#include "formats/delta/iceberg_compat.h"
#include "formats/delta/mirror_format.h"
#include "formats/delta/paths.h"
#include "formats/delta/properties.h"
#include "formats/delta/protocol.h"
#include "formats/delta/row_tracking.h"
#include "formats/delta/stats_writer.h"
#include "formats/delta/vectors.h"
#include "table/clustering.h"
#include "table/contract_keys.h"
#include "table/identity.h"
#include "table/lasting_properties.h"
#include "table/mirror.h"

namespace lochan::delta {
namespace {

class CommitBuilder {
 public:
  CommitBuilder(const DeltaSnapshot& base, const Change& change, std::string table_id,
                const Services& services)
      : base_(base), change_(change), table_id_(std::move(table_id)), services_(services) {}

  void Edit() {
    const TableDefinition& definition = change_.definition ? *change_.definition : base_.Definition();
    if (change_.definition || !base_.Version()) {
      Metadata previous = state_.GetMetadata();
      if (change_.operation == Operation::kReplace) {
        CheckCompatibleReplacement(base_.Definition(), definition);
        // A new column owes nothing to an old one of the same name.
        previous.schema_string.clear();
      } else if (base_.Version()) {
        CheckEvolution(base_.Definition(), definition);
      }
      Define(definition, MakeMetadata(definition, std::move(previous)));
    }
    for (const DeletedRows& rows : change_.deleted)
      deleted_.emplace(rows.file.location, rows.positions.get());
    AddNewFiles(definition);
    ChangeOldFiles();
    if (change_.operation == Operation::kReplace) KeepReturningFiles();
    if (IsMirror(definition.properties)) SignMirror();
    if (change_.edit) dynamic_cast<const HorizonEdit&>(*change_.edit).Record(state_, actions_);
    if (change_.operation != Operation::kReplace && changes_data_) CheckRowChangesFit();
  }

  void Take(const DeltaSnapshot& source) {
    source.CheckWritable();
    TableDefinition definition = change_.definition.value_or(source.Definition());
    CheckEvolution(source.Definition(), definition);
    if (change_.restore_to) {
      ImposeLasting(base_.Definition().properties, definition.properties);
      ImposeContract(base_.Definition().properties, definition.properties);
      // No id, and no value of an identity column, is given out twice.
      KeepCounters(base_.Definition().schema, definition.schema);
      if (ReadMappingMode(source.State().GetMetadata().configuration) != MappingMode::kNone) {
        definition.schema.last_id =
            std::max(definition.schema.last_id, FieldId{ReadMaxColumnId(state_.GetMetadata().configuration)});
      }
    } else if (const auto ids = source.State().Domains().find(kRowTrackingDomain);
               ids != source.State().Domains().end()) {
      actions_.domains.push_back(ids->second);
    }
    Require(SupportedFeatures(source.State().GetProtocol()));
    const Metadata& metadata = source.State().GetMetadata();
    Define(definition, definition == source.Definition() ? metadata : MakeMetadata(definition, metadata));
    TakeFiles(source.State());
  }

  NewCommit Finish() && {
    if (changes_data_ && !actions_.removes.empty()) CheckMayRemove(state_.GetMetadata().configuration);
    if (!change_.deleted.empty()) Require({"deletionVectors"});
    if (const auto& progress = change_.progress) {
      actions_.transactions.push_back(
          {.app_id = progress->writer, .version = progress->sequence, .last_updated_ms = now_ms_});
    }
    AssignRowIds(state_, actions_);
    actions_.info = DescribeChange(base_, change_, actions_, now_ms_);
    return {.actions = std::move(actions_), .files = vectors_.Finish()};
  }

 private:
  void CheckMayRemove(const TextMap& configuration) const {
    if (!IsOn(configuration, "delta.appendOnly")) return;
    throw Error(ErrorCode::kReadOnly,
                {.what = "rows cannot be changed or removed: the table has delta.appendOnly = true",
                 .where = table_,
                 .next = "first commit ALTER TABLE ... SET TBLPROPERTIES ('delta.appendOnly' = 'false')"});
  }

  // The files were written under properties that another writer, or a later statement, may have changed.
  void CheckRowChangesFit() const {
    const TextMap& before = state_.GetMetadata().configuration;
    const TextMap& after = actions_.metadata ? actions_.metadata->configuration : before;
    const auto refuse = [&](std::string_view key) {
      const bool is_own = IsOn(before, key) != IsOn(after, key);
      throw Error(
          is_own ? ErrorCode::kUnsupported : ErrorCode::kConflict,
          {.what = fmt::format("{} switched {} after the rows were changed",
                               is_own ? "the transaction" : "conflict: another writer", key),
           .where = table_,
           .next = is_own ? "COMMIT between the two" : "nothing was committed; run the statement again"});
    };
    if (!change_.deleted.empty() && !IsOn(after, kVectorsKey)) refuse(kVectorsKey);
    if (actions_.removes.empty()) return;
    CheckMayRemove(after);
    if (change_.rows.copied + change_.rows.updated > 0 && change_.feed.empty() && IsOn(after, kFeedKey))
      refuse(kFeedKey);
  }

  void SetProtocol(Protocol protocol) {
    if (!base_.Version() || protocol != state_.GetProtocol()) actions_.protocol = std::move(protocol);
  }

  void Require(std::vector<std::string> features) {
    SetProtocol(WithFeatures(actions_.protocol.value_or(state_.GetProtocol()), std::move(features)));
  }

  void Define(const TableDefinition& definition, Metadata metadata) {
    metadata.id = table_id_;
    metadata.name = state_.GetMetadata().name;
    metadata.created_time_ms = base_.Version() ? state_.GetMetadata().created_time_ms : now_ms_;
    NameLineage(metadata.configuration, services_.ids);
    SetProtocol(RaiseProtocol(actions_.protocol.value_or(state_.GetProtocol()), definition));
    RecordClustering(state_, definition, actions_);
    if (metadata != state_.GetMetadata()) actions_.metadata = std::move(metadata);
  }

  RemoveFile Removal(const AddFile& add) const {
    RemoveFile remove{.file = add.file,
                      .deletion_time_ms = now_ms_,
                      .partition_values = add.partition_values,
                      .size_bytes = add.size_bytes,
                      .stats = add.stats,
                      .tags = add.tags};
    remove.file.data_change = changes_data_;
    return remove;
  }

  // With the vector that the change gives it, if any.
  void Add(AddFile add, const std::string& location) {
    add.file.data_change = changes_data_;
    if (const auto rows = deleted_.find(location); rows != deleted_.end()) {
      add.file.deletion_vector = vectors_.Add(*rows->second);
      add.stats = WithWideBounds(add.stats.value());
    }
    actions_.adds.push_back(std::move(add));
  }

  void AddNewFiles(const TableDefinition& definition) {
    const PartitionColumns partitions(definition);
    const StatsWriter stats(definition);
    for (const DataFile& file : change_.added) {
      Add({.file = LogicalFile{.path = LogPath(table_, file.location)},
           .partition_values = partitions.Serialize(file.partition),
           .size_bytes = file.size_bytes,
           .modification_time_ms = now_ms_,
           .stats = stats.Write(file)},
          file.location);
      if (!definition.clustering.empty() && ClusteredBy(file) == definition.clustering)
        actions_.adds.back().clustering_provider = kOurProvider;
      deleted_.erase(file.location);
    }
    for (const DataFile& file : change_.feed) {
      actions_.change_data.push_back({.path = LogPath(table_, file.location),
                                      .partition_values = partitions.Serialize(file.partition),
                                      .size_bytes = file.size_bytes});
    }
  }

  // Their actions must repeat what the log has of them, which is more than a scan gives.
  void ChangeOldFiles() {
    std::unordered_map<std::string_view, bool> stays;
    for (const DataFile& file : change_.removed) stays.emplace(file.location, false);
    for (const auto& [location, rows] : deleted_) stays.emplace(location, true);
    if (stays.empty()) return;
    state_.VisitLiveFiles(AddFields::kAll, [&](const AddFile& add) {
      const std::string location = ResolvePath(table_, add.file.path);
      const auto changed = stays.find(location);
      if (changed == stays.end()) return;
      actions_.removes.push_back(Removal(add));
      if (changed->second) Add(add, location);
    });
    if (actions_.removes.size() >= stays.size()) return;
    throw Error(ErrorCode::kConflict,
                {.what = "conflict: a file that this statement changes has left the table",
                 .where = table_,
                 .next = "nothing was committed; run the statement again"});
  }

  // One commit may not both remove and add a file, so the add alone describes it anew.
  void KeepReturningFiles() {
    std::unordered_map<std::string, AddFile*> adds;
    for (AddFile& add : actions_.adds) adds.emplace(FileIdentity(table_, add.file), &add);
    std::erase_if(actions_.removes, [&](const RemoveFile& remove) {
      const auto add = adds.find(FileIdentity(table_, remove.file));
      if (add != adds.end()) add->second->file.data_change = false;
      return add != adds.end();
    });
  }

  // Only a replacement undoes what another writer has done.
  void SignMirror() {
    if (base_.Version() && change_.operation != Operation::kReplace &&
        base_.WriterSequence(kMirrorHeadId) != state_.Version())
      return;
    actions_.transactions.push_back({.app_id = kMirrorHeadId, .version = state_.Version() + 1});
  }

  void TakeFiles(const LogState& source) {
    std::map<std::string, RemoveFile> unwanted;
    state_.VisitLiveFiles(AddFields::kAll, [&](const AddFile& add) {
      unwanted.emplace(FileIdentity(table_, add.file), Removal(add));
    });
    source.VisitLiveFiles(AddFields::kAll, [&](AddFile add) {
      const std::string location = ResolvePath(source.TableLocation(), add.file.path);
      std::optional<DeletionVector>& vector = add.file.deletion_vector;
      const auto vector_location = vector ? VectorLocation(source.TableLocation(), *vector) : std::nullopt;
      if (source.TableLocation() != table_) {
        add.file.path = LogPath(table_, location);
        if (vector_location)
          *vector = {"p", AbsoluteUri(*vector_location), vector->offset, vector->size_bytes,
                     vector->cardinality};
      }
      if (unwanted.erase(FileIdentity(table_, add.file)) > 0) return;
      if (change_.restore_to) CheckStillStored(location);
      if (change_.restore_to && vector_location) CheckStillStored(*vector_location);
      Add(std::move(add), location);
    });
    for (auto& [identity, remove] : unwanted) actions_.removes.push_back(std::move(remove));
  }

  void CheckStillStored(const std::string& location) const {
    if (services_.store.Stat(location)) return;
    throw Error(ErrorCode::kNotFound,
                {.what = fmt::format("version {} cannot be restored: one of its data files has been deleted",
                                     fmt::underlying(*change_.restore_to)),
                 .where = location,
                 .next = "restore a later version, or put the file back from a backup"});
  }

  const DeltaSnapshot& base_;
  const Change& change_;
  const std::string table_id_;
  const Services& services_;
  const LogState& state_ = base_.State();
  const std::string& table_ = state_.TableLocation();
  const std::int64_t now_ms_ = services_.clock.NowMs();
  const bool changes_data_ = change_.operation != Operation::kCompact;

  std::unordered_map<std::string_view, const PositionSet*> deleted_;  // By location.
  VectorWriter vectors_{table_, services_};
  Actions actions_;
};

}  // namespace

NewCommit ChangeActions(const DeltaSnapshot& base, const Change& change, const DeltaSnapshot* source,
                        const std::string& table_id, const Services& services) {
  CommitBuilder builder(base, change, table_id, services);
  if (source != nullptr) {
    builder.Take(*source);
  } else {
    builder.Edit();
  }
  return std::move(builder).Finish();
}

}  // namespace lochan::delta

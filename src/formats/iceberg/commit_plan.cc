#include "formats/iceberg/commit_plan.h"

#include <fmt/format.h>

#include <utility>

#include "formats/iceberg/definition.h"
#include "formats/iceberg/edit.h"
#include "formats/iceberg/format_version.h"
#include "formats/iceberg/properties.h"
#include "formats/iceberg/snapshot_writer.h"
#include "table/schema_evolution.h"

namespace lochan::iceberg {
namespace {

// That the table is still as `base` saw it. Which races matter is for the commit loop to say.
std::vector<Requirement> RequirementsOn(const IcebergSnapshot& base) {
  const TableMetadata& metadata = *base.Metadata();
  const std::string& branch = base.GetDestination().branch;
  const bool has_head = metadata.refs.contains(branch);
  return {AssertTableUuid{metadata.uuid},
          AssertRefSnapshotId{branch, has_head ? std::optional(base.Info()->id) : std::nullopt},
          AssertCurrentSchemaId{base.SchemaId()},
          AssertLastAssignedFieldId{metadata.last_column_id},
          AssertDefaultSpecId{metadata.default_spec_id},
          AssertLastAssignedPartitionId{metadata.last_partition_id},
          AssertDefaultSortOrderId{metadata.default_sort_order_id},
          AssertProperties{metadata.properties}};
}

bool MakesSnapshot(const Change& change) {
  if (change.operation == Operation::kEdit) return false;
  const bool defines = change.operation == Operation::kCreate || change.operation == Operation::kAlter;
  return !defines || !change.added.empty() || !change.removed.empty() || !change.deleted.empty();
}

void CheckDestination(const Destination& destination, Operation operation) {
  // All branches have the same columns, and publishing takes only what a snapshot did to its parent.
  const bool replaces = operation == Operation::kReplace;
  if (destination.staged_id ? replaces || operation == Operation::kRestore
                            : replaces && destination.branch != kMainBranch) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("{} cannot be staged for an audit", replaces ? "REPLACE" : "RESTORE"),
                 .next = "use INSERT OVERWRITE, or RESET spark.wap.branch and spark.wap.id"});
  }
}

class Planner {
 public:
  Planner(const Services& services, AttemptFiles& attempt) : services_(services), attempt_(attempt) {}

  CommitPlan Plan(const IcebergSnapshot& base, const Change& change) && {
    TableDefinition definition = change.definition.value_or(base.Definition());
    // REPLACE starts a new line of snapshots, as in the reference implementation, so that no reader has to
    // make sense of the old manifests with the new columns.
    const IcebergSnapshot* parent = change.operation == Operation::kReplace ? nullptr : &base;
    std::optional<IcebergSnapshot> restored;
    if (change.operation == Operation::kRestore) {
      // The restored snapshot becomes the parent. Adding its files again, on top of the snapshot that deleted
      // them, would let other engines' expiry delete live data.
      parent = &restored.emplace(base.Files(), base.Metadata(), change.restore_to.value());
      // As in Spark the columns stay, unless the table has been replaced since and they could show no old
      // value.
      if (!SharesColumns(parent->Definition().schema, definition.schema)) {
        definition.schema = parent->Definition().schema;
        definition.partitioning = parent->Definition().partitioning;
      }
    }
    PlanDefinition(base, definition, change.operation);

    SetProperties ours;
    if (change.progress)
      ours.updates[WriterKey(change.progress->writer)] = std::to_string(change.progress->sequence);
    if (MakesSnapshot(change)) {
      PlanSnapshot(base, parent, change);
    } else {
      ours.updates[kCommitIdKey] = change.commit_id;
    }
    if (change.edit) PlanEdit(*base.Metadata(), change);
    // No ref need hold the snapshot that these build on, so it could expire before they land.
    if (restored || (base.Info() != nullptr && !base.Metadata()->refs.contains(base.GetDestination().branch)))
      commit_.requirements.emplace_back(AssertMetadataFile{base.Metadata()->file});
    if (!ours.updates.empty()) commit_.updates.emplace_back(std::move(ours));
    return {std::move(commit_), std::move(summary_), std::move(upgrade_)};
  }

 private:
  void PlanDefinition(const IcebergSnapshot& base, const TableDefinition& definition, Operation operation) {
    const TableMetadata& metadata = *base.Metadata();
    if (operation == Operation::kCreate) {
      // A transaction may have given the staged table a column that needs a later version.
      TableDefinition first = definition;
      first.properties[kFormatVersionKey] = std::to_string(VersionFor(metadata, definition));
      commit_ = {{AssertCreate{}}, CreationUpdates(metadata.uuid, metadata.location, first)};
    } else if (base.GetDestination().keeps_columns) {
      commit_ = {.requirements = {AssertMetadataFile{metadata.file}}};
    } else {
      commit_ = {RequirementsOn(base), DefinitionUpdates(metadata, definition, operation)};
      if (const std::int32_t version = VersionFor(metadata, definition); version > metadata.format_version) {
        upgrade_ = fmt::format("the table is now of Iceberg format version {}", version);
        // Version 1 need not have one.
        if (metadata.uuid.empty()) commit_.updates.emplace_back(AssignUuid{services_.ids.NewUuid()});
      }
    }
  }

  // As the updates so far leave it.
  TableMetadata Planned(const TableMetadata& base, const Change& change) const {
    return ApplyCommit(change.operation == Operation::kCreate ? nullptr : &base, {.updates = commit_.updates},
                       0)
        .value();
  }

  void PlanSnapshot(const IcebergSnapshot& base, const IcebergSnapshot* parent, const Change& change) {
    const TableMetadata& metadata = *base.Metadata();
    const auto& [branch, staged_id, keeps_columns] = base.GetDestination();
    CheckDestination(base.GetDestination(), change.operation);
    SnapshotInfo snapshot = WriteSnapshot(parent, Planned(metadata, change), change, services_, attempt_);
    summary_ = SummaryOf(snapshot);
    if (staged_id) {
      summary_[kStagedIdKey] = *staged_id;
      snapshot = WithSummary(std::move(snapshot), summary_);
    }
    SnapshotRef head = metadata.refs.contains(branch) ? metadata.refs.at(branch) : SnapshotRef();
    if (metadata.refs.contains(branch)) commit_.requirements.emplace_back(AssertRef{branch, head});
    head.snapshot_id = snapshot.id;
    commit_.updates.emplace_back(AddSnapshot{std::make_shared<const SnapshotInfo>(std::move(snapshot))});
    if (!staged_id) commit_.updates.emplace_back(SetSnapshotRef{branch, std::move(head)});
  }

  void PlanEdit(const TableMetadata& base, const Change& change) {
    const EditPlan& plan = dynamic_cast<const Edit&>(*change.edit).plan;
    for (Update& update : commit_.updates.empty() ? plan(base) : plan(Planned(base, change)))
      commit_.updates.push_back(std::move(update));
    if (change.operation != Operation::kCreate)
      commit_.requirements.emplace_back(AssertMetadataFile{base.file});
  }

  const Services& services_;
  AttemptFiles& attempt_;
  TableCommit commit_;
  Summary summary_;
  std::optional<std::string> upgrade_;
};

}  // namespace

CommitPlan PlanCommit(const IcebergSnapshot& base, const Change& change, const Services& services,
                      AttemptFiles& attempt) {
  try {
    return Planner(services, attempt).Plan(base, change);
  } catch (const Error&) {
    attempt.Discard();
    throw;
  }
}

}  // namespace lochan::iceberg

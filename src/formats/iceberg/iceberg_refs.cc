#include "formats/iceberg/iceberg_refs.h"

#include <fmt/format.h>

#include <utility>
#include <vector>

#include "formats/iceberg/edit.h"
#include "formats/iceberg/iceberg_table.h"
#include "formats/iceberg/property_values.h"
#include "table/schema_evolution.h"

namespace lochan::iceberg {
namespace {

std::optional<Ref> RefIn(const TableMetadata& metadata, const std::string& name) {
  const auto found = metadata.refs.find(name);
  if (found == metadata.refs.end()) return std::nullopt;
  const SnapshotRef& ref = found->second;
  return Ref{.kind = ref.IsBranch() ? RefKind::kBranch : RefKind::kTag,
             .version = VersionId{ref.snapshot_id},
             .max_age_ms = ref.max_ref_age_ms,
             .max_version_age_ms = ref.max_snapshot_age_ms,
             .min_versions = ref.min_snapshots_to_keep};
}

SnapshotRef Stored(const Ref& ref, RawMembers others) {
  return {.snapshot_id = fmt::underlying(ref.version),
          .type = ref.kind == RefKind::kBranch ? kBranchType : kTagType,
          .max_ref_age_ms = ref.max_age_ms,
          .max_snapshot_age_ms = ref.max_version_age_ms,
          .min_snapshots_to_keep = ref.min_versions,
          .others = std::move(others)};
}

Error Overtaken(const TableMetadata& metadata, const std::string& deed) {
  return {ErrorCode::kConflict,
          {.what = "conflict: another writer " + deed,
           .where = metadata.location,
           .next = "nothing was committed; run the statement again"}};
}

void CheckKept(const TableMetadata& metadata, VersionId version) {
  if (metadata.FindSnapshot(fmt::underlying(version)) == nullptr)
    throw Overtaken(metadata, fmt::format("expired version {}", fmt::underlying(version)));
}

// Else every value would read as NULL.
void CheckShowsValues(const IcebergSnapshot& head) {
  const std::string& branch = head.GetDestination().branch;
  if (branch == kMainBranch || !head.Metadata()->refs.contains(branch) || !head.Info()->schema_id) return;
  const Schema past{.columns = head.Metadata()->SchemaWithId(*head.Info()->schema_id).columns};
  if (SharesColumns(past, head.Definition().schema)) return;
  throw Error(
      ErrorCode::kInvalid,
      {.what =
           fmt::format("the table has been replaced, and has none of the columns of the branch '{}'", branch),
       .next = fmt::format("read its rows with VERSION AS OF {}, or start it anew with REPLACE BRANCH",
                           head.Info()->id)});
}

}  // namespace

std::optional<Ref> IcebergRefs::FindRef(const Snapshot& state, const std::string& name) const {
  return RefIn(*AsIceberg(state).Metadata(), name);
}

std::vector<std::string> IcebergRefs::RefNames(const Snapshot& state) const {
  std::vector<std::string> names;
  for (const auto& [name, ref] : AsIceberg(state).Metadata()->refs)
    names.insert(name == kMainBranch ? names.begin() : names.end(), name);
  return names;
}

bool IcebergRefs::AllowsAudits(const Snapshot& state) const {
  return FlagOf(AsIceberg(state).Metadata()->properties, kAuditsEnabledKey, false);
}

std::shared_ptr<const Snapshot> IcebergRefs::OnBranch(const Snapshot& state, Destination destination) const {
  if (const auto ref = FindRef(state, destination.branch);
      ref && ref->kind == RefKind::kTag && !destination.keeps_columns) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("'{}' is a tag, not a branch", destination.branch)});
  }
  const IcebergSnapshot& known = AsIceberg(state);
  auto head =
      std::make_shared<const IcebergSnapshot>(known.Files(), known.Metadata(), std::move(destination));
  CheckShowsValues(*head);
  return head;
}

// As the table would read if its main branch were there.
std::shared_ptr<const Snapshot> IcebergRefs::RowsOf(const Snapshot& state,
                                                    std::optional<VersionId> version) const {
  auto metadata = std::make_shared<TableMetadata>(*AsIceberg(state).Metadata());
  metadata->refs.clear();
  if (version) {
    CheckKept(*metadata, *version);
    metadata->refs[kMainBranch].snapshot_id = fmt::underlying(*version);
  }
  return std::make_shared<const IcebergSnapshot>(AsIceberg(state).Files(), std::move(metadata));
}

std::shared_ptr<const MetadataEdit> IcebergRefs::SetRef(const Snapshot& state, const std::string& name,
                                                        const std::optional<Ref>& ref) const {
  const std::optional<Ref> before = FindRef(state, name);
  if (before == ref) return nullptr;
  return std::make_shared<const Edit>(
      [name, before, ref](const TableMetadata& metadata) -> std::vector<Update> {
        if (RefIn(metadata, name) != before) throw Overtaken(metadata, fmt::format("changed '{}'", name));
        if (!ref) return {RemoveSnapshotRef{name}};
        CheckKept(metadata, ref->version);
        return {SetSnapshotRef{name, Stored(*ref, before ? metadata.refs.at(name).others : RawMembers())}};
      });
}

std::shared_ptr<const MetadataEdit> IcebergRefs::RequireVersion(VersionId version) const {
  return std::make_shared<const Edit>([version](const TableMetadata& metadata) {
    CheckKept(metadata, version);
    return std::vector<Update>();
  });
}

}  // namespace lochan::iceberg

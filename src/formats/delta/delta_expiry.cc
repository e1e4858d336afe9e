#include "formats/delta/delta_expiry.h"

#include <algorithm>
#include <utility>

#include "formats/delta/delta_snapshot.h"
#include "formats/delta/horizon.h"
#include "formats/delta/paths.h"
#include "formats/delta/properties.h"
#include "formats/delta/vectors.h"

namespace lochan::delta {
namespace {

// The part of a log that can be read.
struct Readable {
  Readable(const Snapshot& snapshot, const Services& services)
      : state(AsDelta(snapshot).State()),
        log(services, state.TableLocation()),
        listing(log.List()),
        oldest(std::max(HorizonOf(state), listing.EarliestBefore(state.Version()))) {}

  LogState state;
  Log log;
  LogListing listing;
  std::int64_t oldest;
};

void VisitParts(const std::string& table, const LogicalFile& file, std::optional<std::int64_t> size_bytes,
                const FileVisitor& visit) {
  visit({ResolvePath(table, file.path), FileRole::kData, size_bytes});
  if (const auto vector = file.deletion_vector ? VectorLocation(table, *file.deletion_vector) : std::nullopt)
    visit({*vector, FileRole::kPositionDeletes});
}

// As in Spark, by what the writer recorded: a copy of a log has new file times.
std::int64_t RemovalTimeMs(const ObjectInfo& file, const Actions& commit) {
  const bool has_time = commit.info && commit.info->timestamp_ms > 0;
  const std::int64_t commit_ms = has_time ? commit.info->timestamp_ms : file.modified_ms;
  std::int64_t time_ms = commit.removes.empty() ? commit_ms : 0;
  for (const RemoveFile& remove : commit.removes)
    time_ms = std::max(time_ms, remove.deletion_time_ms > 0 ? *remove.deletion_time_ms : commit_ms);
  return time_ms;
}

// The last of the commits up to `last` that free files, and that are all old enough.
std::int64_t NewHorizon(const Readable& readable, std::int64_t last, std::int64_t cutoff_ms) {
  std::int64_t horizon = readable.oldest;
  bool is_old = true;
  readable.log.VisitCommits(readable.listing, readable.oldest + 1, last,
                            [&](std::int64_t version, const ObjectInfo& file, const Actions& commit) {
                              if (commit.removes.empty() && commit.change_data.empty()) return;
                              is_old = is_old && RemovalTimeMs(file, commit) <= cutoff_ms;
                              if (is_old) horizon = version;
                            });
  return horizon;
}

// The latest version has its live files. An earlier one has what the next commit removed, and the change
// files that tell of that commit.
class VersionFiles final : public FileGraph {
 public:
  VersionFiles(Readable readable, const std::function<bool(VersionId)>& is_chosen)
      : readable_(std::move(readable)) {
    for (std::int64_t version = readable_.oldest; version <= readable_.state.Version(); ++version) {
      if (is_chosen(VersionId{version})) chosen_.insert(version);
    }
  }

  void VisitRoots(const FileVisitor& visit) override {
    if (chosen_.empty()) return;
    const LogState& state = readable_.state;
    const std::string& table = state.TableLocation();
    if (chosen_.contains(state.Version())) {
      state.VisitLiveFiles(AddFields::kBasic,
                           [&](const AddFile& add) { VisitParts(table, add.file, add.size_bytes, visit); });
    }
    const auto visit_freed = [&](std::int64_t version, const ObjectInfo& /*file*/, const Actions& commit) {
      if (!chosen_.contains(version - 1)) return;
      for (const RemoveFile& remove : commit.removes)
        VisitParts(table, remove.file, remove.size_bytes, visit);
      for (const ChangeDataFile& file : commit.change_data)
        VisitParts(table, {file.path}, file.size_bytes, visit);
    };
    readable_.log.VisitCommits(readable_.listing, *chosen_.begin() + 1,
                               std::min(*chosen_.rbegin() + 1, state.Version()), visit_freed);
  }

  void VisitListed(std::span<const std::string> /*files*/, FileRole /*role*/,
                   const FileVisitor& /*visit*/) override {}

 private:
  const Readable readable_;
  std::set<std::int64_t> chosen_;
};

}  // namespace

std::int64_t DeltaExpiry::RetentionMs(const Snapshot& state) const {
  return TombstoneRetentionMs(AsDelta(state).State().GetMetadata().configuration);
}

ExpiryPlan DeltaExpiry::PlanExpiry(const Snapshot& state, const ExpiryRules& rules,
                                   std::int64_t now_ms) const {
  AsDelta(state).CheckWritable();
  if (!rules.versions.empty() && !rules.forgets) {
    throw Error(ErrorCode::kUnsupported, {.what = "a Delta table's versions can only expire oldest first",
                                          .next = "give older_than or retain_last"});
  }
  const Readable readable(state, services_);
  const std::int64_t latest = readable.state.Version();
  ExpiryPlan plan{.own_folders = {readable.state.TableLocation()}};
  std::int64_t horizon = readable.oldest;
  if (rules.forgets) {
    horizon = latest;
    plan.edit = std::make_shared<const HorizonEdit>(std::nullopt);
  } else if (rules.age != ExpiryRules::Age::kIgnored) {
    horizon = NewHorizon(readable, latest - (rules.min_versions.value_or(1) - 1),
                         rules.older_than_ms.value_or(now_ms - RetentionMs(state)));
    if (horizon > readable.oldest) plan.edit = std::make_shared<const HorizonEdit>(horizon);
  }
  for (std::int64_t version = readable.oldest; version <= latest; ++version)
    (version < horizon ? plan.expired : plan.kept).insert(VersionId{version});
  return plan;
}

std::unique_ptr<FileGraph> DeltaExpiry::FilesOf(const Snapshot& state,
                                                const std::function<bool(VersionId)>& is_chosen) const {
  return std::make_unique<VersionFiles>(Readable(state, services_), is_chosen);
}

std::optional<VersionId> DeltaExpiry::OldestWhole(const Snapshot& state) const {
  const Readable readable(state, services_);
  for (std::int64_t version = readable.state.Version(); version > readable.oldest; --version) {
    bool is_whole = true;
    const auto look = [&](const ReachedFile& file) {
      is_whole = is_whole && services_.store.Stat(file.location);
    };
    const std::shared_ptr<const Actions> commit = readable.log.ReadCommit(version);
    for (const RemoveFile& remove : commit->removes)
      VisitParts(readable.state.TableLocation(), remove.file, {}, look);
    if (!is_whole) return VersionId{version};
  }
  return VersionId{readable.oldest};
}

}  // namespace lochan::delta

#include "commands/procedures/clean_ups.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "commands/listing.h"
#include "commands/upkeep/automatic.h"
#include "commands/upkeep/vacuum.h"
#include "storage/location.h"

namespace lochan::commands {
namespace {

constexpr std::int64_t kMaxConcurrentDeletes = 64;

std::optional<std::int64_t> Positive(const Arguments& arguments, std::string_view name) {
  const std::optional<std::int64_t> number = arguments.Long(name);
  if (number.value_or(1) > 0) return number;
  throw Error(ErrorCode::kInvalid, {.what = fmt::format("the argument {} must be at least 1", name)});
}

std::optional<std::size_t> ConcurrentDeletes(const Arguments& arguments) {
  const std::optional<std::int64_t> count = Positive(arguments, "max_concurrent_deletes");
  return count ? std::optional<std::size_t>(std::min(*count, kMaxConcurrentDeletes)) : std::nullopt;
}

std::string FolderToSweep(const OpenTable& table, const Arguments& arguments) {
  const std::optional<std::string> given = arguments.String("location");
  if (!given) return "";
  std::string folder = NormalizeLocation(*given);
  if (IsWithin(folder, table.table->Location())) return folder;
  throw Error(ErrorCode::kInvalid,
              {.what = "the location lies outside the table's folder, where files may be anybody's",
               .where = folder,
               .next = fmt::format("name a folder within {}", table.table->Location())});
}

}  // namespace

// stream_results tells Spark where to gather the list of files, and means nothing here.
engine::ListedRelation ExpireSnapshots(Context& context, const Arguments& arguments) {
  const OpenTable table = ResolveForCleanUp(context, arguments.TableName(), "expire_snapshots");
  CleanUpRules rules{
      .expiry = {.older_than_ms = arguments.TimeMs("older_than"),
                 .min_versions = Positive(arguments, "retain_last"),
                 .clean_definitions = arguments.Boolean("clean_expired_metadata").value_or(false)},
      .max_concurrent_deletes = ConcurrentDeletes(arguments)};
  for (const std::int64_t id : arguments.Longs("snapshot_ids")) rules.expiry.versions.insert(VersionId{id});
  const CleanUpReport report = CleanUpTable(context, table, rules);
  for (const VersionId version : rules.expiry.versions) {
    if (!report.expired.contains(version))
      context.sink.Warning(fmt::format("the table has no version {}", fmt::underlying(version)));
  }
  WarnOfSpared(context, report);
  if (report.failure) context.sink.Warning(report.failure->what());
  return CountsListing(
      {{"deleted_data_files_count", report.DeletedCount(FileRole::kData)},
       {"deleted_position_delete_files_count", report.DeletedCount(FileRole::kPositionDeletes)},
       {"deleted_equality_delete_files_count", report.DeletedCount(FileRole::kEqualityDeletes)},
       {"deleted_manifest_files_count", report.DeletedCount(FileRole::kManifest)},
       {"deleted_manifest_lists_count", report.DeletedCount(FileRole::kManifestList)},
       {"deleted_statistics_files_count", report.DeletedCount(FileRole::kStatistics)}});
}

// A file that the metadata may know under another prefix always stays, so the arguments about prefixes have
// nothing to decide.
engine::ListedRelation RemoveOrphanFiles(Context& context, const Arguments& arguments) {
  const OpenTable table = ResolveForCleanUp(context, arguments.TableName(), "remove_orphan_files");
  if (arguments.Has("file_list_view"))
    throw Error(ErrorCode::kUnsupported, {.what = "file_list_view is not supported", .next = "leave it out"});
  const std::int64_t latest_ms = context.services.clock.NowMs() - kInFlightMs;
  const std::int64_t before_ms = arguments.TimeMs("older_than").value_or(latest_ms);
  const CleanUpReport report = CleanUpTable(context, table,
                                            {.sweep = SweepRules{before_ms, FolderToSweep(table, arguments)},
                                             .is_dry_run = arguments.Boolean("dry_run").value_or(false),
                                             .max_concurrent_deletes = ConcurrentDeletes(arguments)});
  WarnOfSpared(context, report);
  if (before_ms > latest_ms && !report.young_strays.empty()) {
    context.sink.Warning(fmt::format("kept {} under 3 days old, which may belong to a write in flight",
                                     Counted(std::ssize(report.young_strays), "file")));
  }
  std::vector<Row> rows;
  rows.reserve(report.deleted.size());
  for (const ReachedFile& file : report.deleted) rows.push_back({{file.location}});
  return Listing({Column("orphan_file_location", TypeKind::kString)}, std::move(rows));
}

engine::ListedRelation RunUpkeep(Context& context, const Arguments& arguments) {
  const UpkeepReport report = RunUpkeepNow(context, arguments.TableName());
  return CountsListing({{"dropped_rows_count", report.dropped_rows},
                        {"compacted_files_count", report.compacted_files},
                        {"deleted_files_count", report.deleted_files}});
}

}  // namespace lochan::commands

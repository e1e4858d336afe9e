#include "commands/procedures/expire_snapshots.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/parallel.h"
#include "commands/history/branches.h"
#include "commands/listing.h"
#include "table/expiry.h"

namespace lochan::commands {
namespace {

constexpr std::size_t kMaxConcurrentDeletes = 64;

constexpr std::array<std::pair<const char*, FileRole>, 6> kCounts = {{
    {"deleted_data_files_count", FileRole::kData},
    {"deleted_position_delete_files_count", FileRole::kPositionDeletes},
    {"deleted_equality_delete_files_count", FileRole::kEqualityDeletes},
    {"deleted_manifest_files_count", FileRole::kManifest},
    {"deleted_manifest_lists_count", FileRole::kManifestList},
    {"deleted_statistics_files_count", FileRole::kStatistics},
}};

std::optional<std::int64_t> Positive(const Arguments& arguments, std::string_view name) {
  const std::optional<std::int64_t> number = arguments.Long(name);
  if (number.value_or(1) > 0) return number;
  throw Error(ErrorCode::kInvalid, {.what = fmt::format("the argument {} must be at least 1", name)});
}

// stream_results tells Spark where to gather the list of files, and means nothing here.
ExpiryRules RulesOf(const Arguments& arguments) {
  const std::optional<std::int64_t> deletes = Positive(arguments, "max_concurrent_deletes");
  ExpiryRules rules{
      .older_than_ms = arguments.TimeMs("older_than"),
      .min_versions = Positive(arguments, "retain_last"),
      .clean_definitions = arguments.Boolean("clean_expired_metadata").value_or(false),
      .max_concurrent_deletes =
          deletes ? std::min(static_cast<std::size_t>(*deletes), kMaxConcurrentDeletes) : CoreCount()};
  for (const std::int64_t id : arguments.Longs("snapshot_ids")) rules.versions.insert(VersionId{id});
  return rules;
}

}  // namespace

engine::ListedRelation ExpireSnapshots(Context& context, const Arguments& arguments) {
  const OpenTable main = ResolveMain(context, arguments.TableName());
  if (dynamic_cast<const CanExpire*>(main.table.get()) == nullptr) {
    throw Error(ErrorCode::kUnsupported,
                {.what = fmt::format("expire_snapshots is not supported for {}, a {} table", main.label,
                                     main.table->GetFormat().Name())});
  }
  // A table that may not be written says so, even if it has nothing to expire.
  main.table->BeginWrite(*main.snapshot, main.snapshot->Definition());
  context.catalog.RequireCurrent(main.name.value(), Intent::kClean);
  ExpiryReport report =
      Expire(*main.table, main.snapshot, RulesOf(arguments), context.services, context.cancellation);
  for (const std::string& warning : report.warnings) context.sink.Warning(warning);
  std::vector<Field> columns;
  Row counts;
  for (const auto& [name, role] : kCounts) {
    columns.push_back(Column(name, TypeKind::kLong));
    counts.push_back({report.deleted[role]});
  }
  return Listing(std::move(columns), {std::move(counts)});
}

}  // namespace lochan::commands

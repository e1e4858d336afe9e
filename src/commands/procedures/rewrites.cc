#include "commands/procedures/rewrites.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "codec/position_set.h"
#include "commands/commit_edit.h"
#include "commands/ddl/declarations.h"
#include "commands/listing.h"
#include "commands/upkeep/optimize.h"
#include "commands/upkeep/rewrite.h"
#include "sql/parser.h"

namespace lochan::commands {
namespace {

using Scope = CompactionRules::Scope;

// They steer Spark's jobs, or ask for what is done here anyway.
constexpr auto kWithoutEffect = std::to_array<std::string_view>(
    {"compression-factor", "delete-ratio-threshold", "max-concurrent-file-group-rewrites", "max-output-size",
     "partial-progress.enabled", "partial-progress.max-commits", "partial-progress.max-failed-commits",
     "remove-dangling-deletes", "rewrite-job-order", "shuffle-partitions-per-file",
     "use-starting-sequence-number", "var-length-contribution"});

Error BadOption(const std::string& name, const std::string& value, std::string_view wanted) {
  return {ErrorCode::kInvalid,
          {.what = fmt::format("the option {} cannot be '{}'", name, value),
           .next = fmt::format("give {}", wanted)}};
}

void SetOption(const std::string& name, const std::string& value, CompactionRules& rules) {
  const auto at_least = [&](std::int64_t least) {
    if (const std::optional<std::int64_t> number = ParseInteger(value); number >= least) return *number;
    throw BadOption(name, value, fmt::format("a whole number from {} up", least));
  };
  if (name == "rewrite-all") {
    if (!EqualsIgnoreCase(value, "true") && !EqualsIgnoreCase(value, "false"))
      throw BadOption(name, value, "true or false");
    if (EqualsIgnoreCase(value, "true")) rules.scope = Scope::kAll;
  } else if (name == "target-file-size-bytes") {
    rules.target_bytes = at_least(1);
  } else if (name == "min-file-size-bytes") {
    rules.small_bytes = at_least(0);
  } else if (name == "max-file-size-bytes") {
    rules.oversized_bytes = at_least(1);
  } else if (name == "min-input-files") {
    rules.min_small_files = at_least(1);
  } else if (name == "delete-file-threshold") {
    rules.min_delete_files = at_least(0);
  } else if (name == "max-file-group-size-bytes") {
    rules.max_job_bytes = at_least(1);
  } else if (std::ranges::count(kWithoutEffect, name) == 0) {
    throw Error(
        ErrorCode::kUnsupported,
        {.what = fmt::format("the option {} is not supported", name),
         .next =
             "the options are rewrite-all, target-file-size-bytes, min-file-size-bytes, "
             "max-file-size-bytes, min-input-files, delete-file-threshold and max-file-group-size-bytes"});
  }
}

void SetOptionsAndFilter(Context& context, const OpenTable& table, const Arguments& arguments,
                         CompactionRules& rules) {
  for (const auto& [name, value] : arguments.Map("options")) SetOption(name, value, rules);
  if (const auto where = arguments.String("where"))
    rules.filter = FilterOf(context, table, sql::ParseFilterArgument(*where));
}

void SetOrder(Context& context, const OpenTable& table, const Arguments& arguments, CompactionRules& rules) {
  const std::optional<std::string> order_text = arguments.String("sort_order");
  const std::string strategy =
      ToLower(arguments.String("strategy").value_or(order_text ? "sort" : "binpack"));
  const TableDefinition& definition = table.snapshot->Definition();
  if (strategy == "binpack" && !order_text) return;
  if (strategy != "sort" || (!order_text && definition.sort_order.empty() && definition.clustering.empty())) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("the strategy '{}' makes no sense {} a sort_order", strategy,
                                     order_text ? "with" : "without"),
                 .next = "give 'binpack', or 'sort' and a sort_order unless the table has one"});
  }
  if (!order_text) return;
  const sql::OrderArgument order = sql::ParseOrderArgument(*order_text);
  if (!order.zorder.empty()) return SetZOrder(context, table, order.zorder, rules);
  rules.scope = Scope::kSmall;
  rules.clustering.clear();
  rules.sort_order = DeclaredSortOrder(context, order.terms, definition.schema);
}

OpenTable Open(Context& context, const Arguments& arguments, std::string_view procedure) {
  sql::Name name = arguments.TableName();
  if (const auto branch = arguments.String("branch")) {
    name = FullName(context.resolver.ResolveTable(name, Privilege::kModify));
    name.parts.push_back("branch_" + *branch);
  }
  OpenTable table = context.resolver.ResolveTable(name, Privilege::kModify);
  RequireVersions(table, procedure);
  RewriteLayout(*table.table, *table.snapshot);  // It says so if the table may not be written.
  return table;
}

std::int64_t CountIn(const Properties& counts, const std::string& name) {
  const auto found = counts.find(name);
  return found == counts.end() ? 0 : ParseInteger(found->second).value_or(0);
}

// A vector, or one file of positions for this data file alone, is as good as it gets.
bool HasScatteredPositions(const ScanTask& task) {
  const auto is_shared = [](const auto& file) {
    return file->kind == DeleteFile::Kind::kPositions && !file->is_for_one_file;
  };
  return task.deletes.size() > 1 || std::ranges::any_of(task.deletes, is_shared);
}

}  // namespace

engine::ListedRelation RewriteDataFiles(Context& context, const Arguments& arguments) {
  const OpenTable table = Open(context, arguments, "rewrite_data_files");
  CompactionRules rules = UsualRules(table);
  SetOrder(context, table, arguments, rules);
  const std::int64_t usual_bytes = std::exchange(rules.target_bytes, 0);
  SetOptionsAndFilter(context, table, arguments, rules);
  // As in Spark, a file is split once it passes 1.8 times the size that was asked for.
  const std::int64_t asked_bytes = rules.target_bytes > 0
                                       ? rules.target_bytes
                                       : RewriteLayout(*table.table, *table.snapshot).target_file_bytes;
  if (!rules.oversized_bytes) rules.oversized_bytes = std::min(asked_bytes, INT64_MAX / 2) / 5 * 9;
  if (rules.target_bytes == 0) rules.target_bytes = usual_bytes;
  const CompactionReport report = CompactTable(context, table, rules);
  return CountsListing({{"rewritten_data_files_count", report.removed.files},
                        {"added_data_files_count", report.added.files},
                        {"rewritten_bytes_count", report.removed.bytes},
                        {"failed_data_files_count", report.given_up_files},
                        {"removed_delete_files_count", report.removed_delete_files}});
}

// The manifests of every spec are merged, each with their own kind.
engine::ListedRelation RewriteManifests(Context& context, const Arguments& arguments) {
  const OpenTable table = Open(context, arguments, "rewrite_manifests");
  Properties counts;
  if (table.snapshot->Debt().pieces > 1)
    counts = CommitChange(context, table, {.operation = Operation::kCompact, .merges_metadata = true});
  return CountsListing({{"rewritten_manifests_count", CountIn(counts, "manifests-replaced")},
                        {"added_manifests_count", CountIn(counts, "manifests-created")}});
}

engine::ListedRelation RewritePositionDeleteFiles(Context& context, const Arguments& arguments) {
  const OpenTable table = Open(context, arguments, "rewrite_position_delete_files");
  CompactionRules rules;
  SetOptionsAndFilter(context, table, arguments, rules);
  std::vector<ScanTask> tasks;
  table.snapshot->Scan({.filter = rules.filter}, [&](ScanTask task) {
    std::erase_if(task.deletes, [](const auto& file) { return file->kind == DeleteFile::Kind::kEquality; });
    if (rules.scope == Scope::kAll ? !task.deletes.empty() : HasScatteredPositions(task))
      tasks.push_back(std::move(task));
  });
  Change change{.operation = Operation::kCompact};
  for (const ScanTask& task : tasks) {
    context.cancellation.ThrowIfRequested();
    auto positions =
        std::make_shared<const PositionSet>(context.engine.DeletedRows(task, table.snapshot->Mapping()));
    change.deleted.push_back({task.file, std::move(positions)});
  }
  Properties counts;
  if (!tasks.empty() || table.snapshot->Debt().spent_deletes > 0)
    counts = CommitChange(context, table, std::move(change));
  return CountsListing({{"rewritten_delete_files_count", CountIn(counts, "removed-delete-files")},
                        {"added_delete_files_count", CountIn(counts, "added-delete-files")},
                        {"rewritten_bytes_count", CountIn(counts, "removed-files-size")},
                        {"added_bytes_count", CountIn(counts, "added-files-size")}});
}

}  // namespace lochan::commands

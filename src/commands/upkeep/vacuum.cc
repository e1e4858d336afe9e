#include "commands/upkeep/vacuum.h"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "base/text.h"
#include "commands/history/branches.h"
#include "commands/listing.h"
#include "commands/mirrors/leftovers.h"
#include "commands/mirrors/mirrors.h"
#include "commands/upkeep/borrowers.h"
#include "commands/upkeep/rewrite.h"

namespace lochan::commands {
namespace {

void ShowFiles(Context& context, const CleanUpReport& report) {
  std::vector<Row> rows;
  rows.reserve(report.deleted.size());
  for (const ReachedFile& file : report.deleted) rows.push_back({{file.location}, CellOf(file.size_bytes)});
  ShowOutcome(context, Listing({Column("path", TypeKind::kString), Column("size_bytes", TypeKind::kLong)},
                               std::move(rows)));
}

}  // namespace

OpenTable ResolveForCleanUp(Context& context, const sql::Name& name, std::string_view job) {
  OpenTable table = ResolveMain(context, name);
  RequireVersions(table, job);
  // A table that may not be written says so, even if it has nothing to delete.
  table.table->BeginWrite(*table.snapshot, table.snapshot->Definition());
  ExpiryOf(*table.table)->CheckMayDeleteFiles(*table.snapshot);
  if (table.name) context.catalog.RequireCurrent(*table.name, Intent::kClean);
  return table;
}

CleanUpRules VacuumRules(const Context& context, std::int64_t retain_ms) {
  const std::int64_t cutoff_ms = context.services.clock.NowMs() - retain_ms;
  return {.expiry = {.age = ExpiryRules::Age::kSinceReplaced, .older_than_ms = cutoff_ms},
          .sweep = SweepRules{.strays_before_ms = cutoff_ms}};
}

CleanUpReport CleanUpTable(Context& context, const OpenTable& table, CleanUpRules rules) {
  if (rules.sweep && !rules.is_dry_run) DeleteLeftovers(context, *table.table);
  PrepareMirrorsForCleanUp(context, table, rules);
  Borrowers borrowers(context);
  rules.borrowed = [&]() -> const BorrowedFiles& { return borrowers.FilesOf(*table.table); };
  CleanUpReport report = CleanUp(*table.table, table.snapshot, rules, context.services, context.cancellation);
  for (const std::string& warning : report.warnings) context.sink.Warning(warning);
  return report;
}

void WarnOfSpared(Context& context, const CleanUpReport& report) {
  if (!report.outside.empty()) {
    context.sink.Warning(
        fmt::format("{} of the files that the table no longer needs lay outside its folder, and remain",
                    report.outside.size()));
  }
  std::map<std::string, std::int64_t> lent;
  for (const auto& [location, borrower] : report.lent) ++lent[borrower];
  for (const auto& [borrower, count] : lent)
    context.sink.Warning(fmt::format("kept {} that {} needs", Counted(count, "file"), borrower));
}

void Run(Context& context, const sql::Vacuum& vacuum) {
  const OpenTable table = ResolveForCleanUp(context, vacuum.table, "VACUUM");
  const std::int64_t retention_ms = ExpiryOf(*table.table)->RetentionMs(*table.snapshot);
  if (vacuum.retain_ms.value_or(retention_ms) < retention_ms && !vacuum.force &&
      !context.resolver.Options().ForcesVacuum()) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("{} keeps its versions for {}, and a shorter retention needs FORCE",
                                     table.label, DurationText(retention_ms)),
                 .next = "add FORCE if nobody reads those versions, or will want to go back to them"});
  }
  CleanUpRules rules = VacuumRules(context, vacuum.retain_ms.value_or(retention_ms));
  rules.is_dry_run = vacuum.is_dry_run;
  const CleanUpReport report = CleanUpTable(context, table, std::move(rules));
  if (report.failure) throw Error(*report.failure);
  WarnOfSpared(context, report);
  for (const ReachedFile& file : report.deleted) context.sink.Vacuumed(file.location);
  if (vacuum.is_dry_run) ShowFiles(context, report);
  context.sink.Outcome(fmt::format(
      "{} {} of {}, and {} {} ({})", vacuum.is_dry_run ? "would expire" : "expired",
      Counted(std::ssize(report.expired), "version"), table.label, vacuum.is_dry_run ? "delete" : "deleted",
      Counted(std::ssize(report.deleted), "file"), BytesText(report.DeletedBytes())));
}

}  // namespace lochan::commands

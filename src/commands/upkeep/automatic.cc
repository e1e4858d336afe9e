#include "commands/upkeep/automatic.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "commands/lost_races.h"
#include "commands/rows/change_query.h"
#include "commands/upkeep/optimize.h"
#include "commands/upkeep/rewrite.h"
#include "commands/upkeep/vacuum.h"
#include "storage/location.h"
#include "table/calendar.h"

namespace lochan::commands {
namespace {

// A rival that wins is most likely doing the same upkeep.
constexpr int kRuns = 2;

class Upkeep {
 public:
  Upkeep(Context& context, sql::Name name, const Properties& properties)
      : context_(context), name_(std::move(name)), settings_(ReadUpkeepSettings(properties)) {
    const WriteOptions& options = context.resolver.Options();
    settings_.compacts = options.AutoCompacts().value_or(settings_.compacts);
    settings_.min_small_files = options.AutoCompactFiles().value_or(settings_.min_small_files);
  }

  // With no `commit` to follow, all of it is due.
  UpkeepReport Run(const WrittenTable* commit) {
    // The session's marks and notes are for its own statements.
    const ScopedValue plain(context_.resolver.Options(), WriteOptions());
    if (settings_.rows) Step([&] { DropOldRows(*settings_.rows); });
    if (settings_.compacts && (commit == nullptr || commit->smallest_file_bytes))
      Step([&] { Compact(commit == nullptr ? 0 : *commit->smallest_file_bytes); });
    if (settings_.vacuums) Step([&] { Vacuum(commit == nullptr); });
    return report_;
  }

 private:
  void Step(const std::function<void()>& work) {
    context_.engine.EndStatement();
    context_.resolver.EndStatement();
    RetryLostRaces(context_, work, kRuns);
  }

  OpenTable Open() {
    OpenTable table = context_.resolver.ResolveTable(name_, Privilege::kModify);
    RequireVersions(table, "upkeep");
    return table;
  }

  void DropOldRows(const RowRetention& retention) {
    TableWrite write(context_, Open(), Operation::kDelete);
    const sql::SqlText overdue = OverdueRows(context_, retention, write.GetSchema());
    write.Describe(kPredicateParameter, overdue.Text());
    const std::int64_t count =
        ChangeQuery(context_, write, {.name = name_}).DeleteWhere({}, std::nullopt, overdue);
    write.Commit();
    report_.dropped_rows = count;
  }

  // Only files below half the target, so that a row is not rewritten many times on its way there.
  void Compact(std::int64_t smallest_file_bytes) {
    const OpenTable table = Open();
    CompactionRules rules = UsualRules(table);
    rules.scope = CompactionRules::Scope::kSmall;
    rules.small_bytes = rules.target_bytes / 2;
    rules.min_small_files = settings_.min_small_files;
    rules.min_delete_files = std::numeric_limits<std::int64_t>::max();
    if (smallest_file_bytes >= rules.small_bytes || table.snapshot->Totals().files < rules.min_small_files)
      return;
    report_.compacted_files = CompactTable(context_, table, rules, {{"auto", "true"}}).removed.files;
  }

  // Each run walks the whole history, so one a while is enough.
  void Vacuum(bool is_due) {
    const OpenTable table = Open();
    ObjectStore& store = context_.services.store;
    const std::int64_t retention_ms = ExpiryOf(*table.table)->RetentionMs(*table.snapshot);
    const std::string stamp = JoinLocation(JoinLocation(table.table->Location(), kOwnFolder), "vacuumed");
    const std::optional<ObjectInfo> last = is_due ? std::nullopt : store.Stat(stamp);
    if (last && context_.services.clock.NowMs() - last->modified_ms < std::min(retention_ms / 10, kHourMs))
      return;
    CleanUpRules rules = VacuumRules(context_, retention_ms);
    rules.sweep.reset();
    const CleanUpReport report =
        CleanUpTable(context_, ResolveForCleanUp(context_, name_, "upkeep"), std::move(rules));
    if (report.failure) throw Error(*report.failure);
    report_.deleted_files = std::ssize(report.deleted);
    store.Put(stamp, "", PutMode::kOverwrite);
  }

  Context& context_;
  const sql::Name name_;
  UpkeepSettings settings_;
  UpkeepReport report_;
};

}  // namespace

void RunDueUpkeep(Context& context) {
  for (const WrittenTable& written : context.resolver.TakeWritten()) {
    const std::string name = DisplayName(written.name.parts.back());
    try {
      const std::int64_t rows = Upkeep(context, written.name, written.properties).Run(&written).dropped_rows;
      if (rows > 0)
        context.sink.Outcome(fmt::format("upkeep dropped {} from {}", Counted(rows, "old row"), name));
    } catch (const Error& error) {
      // It waits for a writer who sees the whole table.
      if (error.Code() == ErrorCode::kConflict || error.Code() == ErrorCode::kDenied) continue;
      context.sink.Warning(
          fmt::format("the statement landed, but the upkeep of {} after it failed: {}", name, error.what()));
    }
  }
  context.resolver.TakeWritten();  // Its own commits make nothing due.
}

UpkeepReport RunUpkeepNow(Context& context, const sql::Name& name) {
  const OpenTable table = context.resolver.ResolveTable(name, Privilege::kModify);
  const UpkeepReport report =
      Upkeep(context, FullName(table), table.snapshot->Definition().properties).Run(nullptr);
  context.resolver.TakeWritten();
  return report;
}

sql::SqlText OverdueRows(const Context& context, const RowRetention& retention, const Schema& schema) {
  const Field& column = RetentionColumn(retention, schema);
  std::int64_t cutoff_ms = context.services.clock.NowMs() - retention.max_age_ms;
  // In steps, or every commit would rewrite the file that the edge runs through.
  if (retention.max_age_ms >= kDayMs) cutoff_ms -= FloorMod(cutoff_ms, kHourMs);
  std::int64_t cutoff = cutoff_ms * (column.type.HasNanoseconds() ? kMicrosPerSecond : kNanosPerMicro);
  if (column.type.kind == TypeKind::kDate) cutoff = FloorDiv(cutoff_ms, kDayMs);
  return fmt::format("{} < CAST({} AS {})", sql::QuoteName(column.name),
                     sql::QuoteString(ToText(cutoff, column.type)), engine::EngineTypeName(column.type));
}

}  // namespace lochan::commands

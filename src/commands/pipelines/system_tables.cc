#include "commands/pipelines/system_tables.h"

#include "base/text.h"
#include "catalog/ledger.h"
#include "catalog/run_log.h"
#include "table/listing_parts.h"

namespace lochan::commands {
namespace {

using enum TypeKind;

std::vector<Field> Columns(const std::vector<Field>& own) {
  std::vector<Field> columns = {Column("run_id", kString), Column("started_at", kTimestampTz),
                                Column("user_name", kString), Column("table_name", kString)};
  columns.insert(columns.end(), own.begin(), own.end());
  return columns;
}

// Shows a record's key and `own`, if the user may see it.
auto Shower(const governance::Warden& user, const RowVisitor& visit) {
  return [&](const StepKey& key, std::int64_t started_ms, const Row& own) {
    if (!user.IsAdmin() && key.user != user.User()) return;
    Row row = {Cell{key.run_id}, InstantCell(started_ms), Cell{key.user}, Cell{key.table}};
    row.insert(row.end(), own.begin(), own.end());
    visit(row);
  };
}

engine::ListedRelation Runs(RunLog& log, const governance::Warden& user) {
  return {Columns({Column("pipeline", kString), Column("status", kString), Column("detail", kString),
                   Column("changed_rows", kLong), Column("elapsed_ms", kLong)}),
          [&log, user](const RowVisitor& visit) {
            log.VisitSteps([show = Shower(user, visit)](const StepRecord& step) {
              show(step.key, step.started_ms,
                   {NullIfEmpty(step.pipeline), Cell{step.status}, Cell{step.detail}, Cell{step.changed_rows},
                    Cell{step.elapsed_ms}});
            });
          }};
}

engine::ListedRelation Expectations(RunLog& log, const governance::Warden& user) {
  return {Columns({Column("name", kString), Column("action", kString), Column("passed_rows", kLong),
                   Column("failed_rows", kLong)}),
          [&log, user](const RowVisitor& visit) {
            log.VisitRules([show = Shower(user, visit)](const RuleRecord& rule) {
              show(rule.key, rule.started_ms,
                   {Cell{rule.name}, Cell{rule.action}, Cell{rule.passed_rows}, Cell{rule.failed_rows}});
            });
          }};
}

}  // namespace

std::optional<engine::ListedRelation> FindRunTable(Resolver& resolver, const std::string& space,
                                                   const std::string& name) {
  const bool is_runs = EqualsIgnoreCase(name, "runs");
  if (!EqualsIgnoreCase(space, "system") || (!is_runs && !EqualsIgnoreCase(name, "expectations")))
    return std::nullopt;
  resolver.GetGate().NoteObject("system." + ToLower(name));
  return (is_runs ? Runs : Expectations)(resolver.GetCatalog().GetLedger().Runs(),
                                         resolver.GetGate().Acting());
}

}  // namespace lochan::commands

#include "commands/pipelines/statements.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "commands/pipelines/graph.h"
#include "commands/pipelines/step_runner.h"
#include "commands/upkeep/automatic.h"
#include "engine/outline.h"
#include "sql/parser.h"

namespace lochan::commands {
namespace {

void RunAlone(Context& context, const sql::Step& step, const std::string& space, const RunRequest& request) {
  const RunReport run{.run_id = context.services.ids.NewUuid(), .started_ms = context.services.clock.NowMs()};
  const std::string label = context.resolver.Qualify(step.table.name).ToString();
  StepRunner runner(step, space, request, run);
  StepReport total;
  StepReport batch;
  try {
    while (runner.Advance(context, batch)) {
      total.Add(batch);
      RunDueUpkeep(context);
      context.engine.EndStatement();
      context.resolver.EndStatement();
    }
  } catch (const Error&) {
    total.Add(batch);
    if (total.error) runner.Log(context, total);
    throw;
  }
  total.Add(batch);
  runner.Log(context, total);
  context.sink.Outcome(label + ": " + total.Summary());
}

// Whoever refreshes it lends their rights to its query.
void RequireTrust(Context& context, const OpenTable& table, const std::string& author) {
  const governance::Warden& user = context.gate.Own();
  if (author == user.User() || user.For(author).IsAdmin()) return;
  throw governance::Denied(
      fmt::format("{} defined {}, whose query would run with your rights", author, table.label),
      "refresh it as that user, or define it again yourself");
}

// Gives the session the schema and time zone in which a step was defined, and hides its own views.
class AsDefined {
 public:
  AsDefined(Context& context, const Properties& notes) : context_(context) {
    UseNamespace(context, notes.at(kSchemaNote));
    moves_zone_ = notes.at(kZoneNote) != zone_;
    if (moves_zone_) context.engine.Set("timezone", notes.at(kZoneNote));
  }
  AsDefined(const AsDefined&) = delete;
  AsDefined& operator=(const AsDefined&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): the zone was accepted before.
  ~AsDefined() {
    context_.resolver.UseNamespace(std::move(space_));
    if (moves_zone_) context_.engine.Set("timezone", zone_);
  }

 private:
  Context& context_;
  std::string space_ = context_.resolver.CurrentNamespace();
  const std::string zone_ = context_.engine.OutlineOf("SELECT 1").time_zone;
  bool moves_zone_ = false;
  const ScopedValue<std::map<std::string, OpenView>> views_{context_.resolver.TemporaryViews(), {}};
  const ScopedValue<Inputs> inputs_{context_.resolver.GetInputs(), {}};
};

// Returns false if it is to be left as it is.
bool MayDefine(Context& context, const sql::Step& step) {
  const std::string label = context.resolver.Qualify(step.table.name).ToString();
  const auto is_own = [&](const sql::Name& name) {
    return EqualsIgnoreCase(context.resolver.Qualify(sql::EngineName(name)).ToString(), label);
  };
  if (std::ranges::any_of(step.reads, is_own))
    throw Error(ErrorCode::kInvalid, {.what = label + " would read itself"});
  if (step.refreshes || step.replaces || !context.resolver.Find(step.table.name, Privilege::kDescribe))
    return true;
  if (step.table.if_exists == sql::IfExists::kSkip) return false;
  throw Error(ErrorCode::kAlreadyExists,
              {.what = label + " already exists", .next = "write CREATE OR REFRESH"});
}

}  // namespace

void Run(Context& context, const sql::DefineStep& define) {
  const sql::Step& step = *define.step;
  if (!step.table.query) {
    throw Error(ErrorCode::kInvalid,
                {.what = "outside a pipeline, a streaming table needs a query",
                 .next = "APPLY CHANGES INTO makes its table, and takes the same clauses after its name"});
  }
  if (MayDefine(context, step)) RunAlone(context, step, context.resolver.CurrentNamespace(), {});
}

void Run(Context& context, const sql::Refresh& refresh) {
  const OpenTable table = context.resolver.ResolveTable(refresh.table, Privilege::kOwn);
  const Properties notes = Progress(kStepWriter, context.services.store, table).Notes();
  if (!notes.contains(kStatementNote)) {
    throw Error(ErrorCode::kInvalid,
                {.what = table.label + " is not a materialized view or a streaming table",
                 .next = "every statement reads a table's latest version, so leave it out"});
  }
  RequireTrust(context, table, notes.at(kAuthorNote));
  const AsDefined as_defined(context, notes);
  try {
    sql::Step step =
        std::get<sql::Step>(ReadGraph(context, notes.at(kStatementNote), {}).nodes.at(0).definition);
    // It may have been renamed, moved or converted.
    step.table.name = FullName(table);
    step.table.format.clear();
    step.table.location.reset();
    RunAlone(context, step, notes.at(kSchemaNote), {.is_full = refresh.is_full});
  } catch (const Error& error) {
    // Places in the stored statement mean nothing in the running script.
    throw Error(error.Code(), {error.Text().what, "the definition of " + table.label, error.Text().next});
  }
}

}  // namespace lochan::commands

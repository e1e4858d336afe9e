#include "commands/pipelines/step_runner.h"

#include <limits>

#include "commands/load/source_file.h"
#include "commands/lost_races.h"
#include "commands/pipelines/expectations.h"
#include "sql/spark_step.h"
#include "storage/location.h"

namespace lochan::commands {
namespace {

std::unique_ptr<Refresher> MakeRefresher(StepRun& run) {
  if (run.step.kind == sql::Step::Kind::kStreamingTable) return MakeStreaming(run);
  return sql::IsForSpark(run.step) ? MakeSparkMaterializer(run) : MakeMaterializer(run);
}

}  // namespace

void UseNamespace(Context& context, const std::string& space) {
  context.resolver.UseNamespace(space);
  context.engine.UseNamespace(
      space, !context.resolver.TemporaryViews().empty() || !context.resolver.GetInputs().Empty());
}

StepRunner::StepRunner(const sql::Step& step, std::string space, const RunRequest& request,
                       const RunReport& run)
    : run_{step, request, run.run_id, run.started_ms},
      space_(std::move(space)),
      refresher_(MakeRefresher(run_)) {}

bool StepRunner::Advance(Context& context, StepReport& report) {
  UseNamespace(context, space_);
  if (!run_.request.is_dry) context.resolver.Require(Privilege::kModify);
  const std::int64_t started_ms = context.services.clock.NowMs();
  bool has_more = false;
  try {
    // Each lost race is another writer's progress.
    RetryLostRaces(context, [&] { has_more = Try(context, report); }, std::numeric_limits<int>::max());
  } catch (const Error& error) {
    const bool is_violation = error.Code() == ErrorCode::kViolation;
    if (is_violation)
      context.catalog.GetLedger().Runs().AddRules(RuleRecords(context, run_, OnlyFailures(report.rules)), 0);
    report = {.status = StepStatus::kFailed,
              .rules = is_violation ? report.rules : std::vector<RuleCount>(),
              .elapsed_ms = context.services.clock.NowMs() - started_ms,
              .error = error.At(context.resolver.Locate(run_.step.table.name))};
    throw Error(*report.error);
  }
  report.elapsed_ms = context.services.clock.NowMs() - started_ms;
  if (!run_.is_first_round && report.status != StepStatus::kRefreshed) context.gate.NoteIdle();
  return has_more;
}

bool StepRunner::Try(Context& context, StepReport& report) {
  constexpr int kMaxFailedCreations = 10;
  report = {};
  run_.makes_table = false;
  try {
    return refresher_->Refresh(context, report);
  } catch (const Error& error) {
    const bool rival_made_it = error.Code() == ErrorCode::kAlreadyExists && run_.makes_table &&
                               ++failed_creations_ <= kMaxFailedCreations;
    if (rival_made_it) throw Error(ErrorCode::kConflict, error.Text());
    throw;
  }
}

StepKey StepRunner::Key(Context& context) const {
  UseNamespace(context, space_);
  return {run_.id, context.gate.GetPrincipal().user,
          context.resolver.Qualify(run_.step.table.name).ToString()};
}

bool StepRunner::IsDoneBefore(Context& context) const {
  const std::string status = context.catalog.GetLedger().Runs().StatusOf(Key(context));
  return status == StatusName(StepStatus::kRefreshed) || status == StatusName(StepStatus::kUnchanged);
}

void StepRunner::Log(Context& context, const StepReport& total) const {
  if (run_.request.is_dry || context.gate.GetPrincipal().read_only) return;
  // What follows an error's first line may show rows.
  const std::string detail = total.error ? total.error->Text().what : total.Summary();
  const StepRecord record{Key(context),
                          run_.started_ms,
                          load::Printable(run_.request.pipeline),
                          StatusName(total.status),
                          load::Printable(detail.substr(0, detail.find('\n'))),
                          total.elapsed_ms,
                          total.inserted + total.updated + total.deleted};
  RunLog& log = context.catalog.GetLedger().Runs();
  log.PutSteps({&record, 1});
  if (total.rules.empty()) log.AddRules(RuleRecords(context, run_, NoCounts(run_.step)), 0);
}

}  // namespace lochan::commands

// Refreshes a materialized view on Spark, always in full.
#include "commands/pipelines/expectations.h"
#include "commands/pipelines/spark/job.h"
#include "commands/pipelines/step_runner.h"
#include "commands/pipelines/view_inputs.h"

namespace lochan::commands {
namespace {

// Only a job tells whether the query reads the clock, so the last one leaves word.
constexpr const char* kVariesNote = "varies";

engine::Outline OutlineOf(Context& context, const SparkJob& job) {
  engine::Outline outline = context.engine.OutlineOf("SELECT 1");
  for (const SparkInput& input : job.Inputs()) {
    if (const auto* table = std::get_if<OpenTable>(&input.source))
      outline.readings.push_back({table->label, table->snapshot.get()});
  }
  return outline;
}

class SparkMaterializer final : public Refresher {
 public:
  explicit SparkMaterializer(StepRun& run) : run_(run) {}

  bool Refresh(Context& context, StepReport& report) override {
    StepTable table(context, run_, report);
    SparkJob job(context, run_);
    const ViewInputs inputs(context, run_.step, OutlineOf(context, job));
    const std::optional<std::string> upset = inputs.Upset(table);
    const bool varies = !inputs.VariesBy().empty() || !table.Note(kVariesNote).empty();
    report.status = StepStatus::kUnchanged;
    if (!upset && inputs.Changed(table).empty() && (!varies || !run_.is_first_round || table.IsOfThisRun()))
      return false;

    report.full_because = upset.value_or("it runs on Spark");
    if (run_.request.is_dry) {
      report.status = StepStatus::kPlanned;
      return false;
    }
    const sql::SqlText rows = job.Run(table);
    TableWrite& write = table.Begin(rows, Operation::kOverwrite);
    Progress& progress = table.GetProgress();
    const bool will_vary =
        job.Varies() || !context.engine.OutlineOf(TestedRows(run_.step, rows)).varies_by.empty();
    progress.Notes()[kVariesNote] = will_vary ? "true" : "";
    progress.EmptyQuarantine();
    table.Insert(table.Screen(rows));
    inputs.Note(table, write);
    job.NoteSources(table.Sources());
    table.Commit();
    return false;
  }

 private:
  StepRun& run_;
};

}  // namespace

std::unique_ptr<Refresher> MakeSparkMaterializer(StepRun& run) {
  return std::make_unique<SparkMaterializer>(run);
}

}  // namespace lochan::commands

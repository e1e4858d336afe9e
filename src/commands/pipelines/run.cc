#include "commands/pipelines/run.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/utf8.h"
#include "commands/ddl/ddl.h"
#include "commands/execute.h"
#include "commands/pipelines/graph.h"
#include "commands/pipelines/step_runner.h"

namespace lochan::commands {
namespace {

// The pause between rounds that find nothing doubles up to this.
constexpr std::int64_t kMaxPauseMs = 128;
constexpr std::int64_t kRetryMs = 5000;
constexpr std::int64_t kLogEveryMs = 60'000;

// A node of the graph, and how it has fared.
struct Task {
  const Node& node;
  std::unique_ptr<StepRunner> runner = {};  // Null for a view.
  StepReport* total = nullptr;
  StepStatus status = StepStatus::kSkipped;  // In the last round.
  bool is_unmade = false;                    // In a dry run: it would be made, so nothing can be asked of it.
  std::int64_t retry_ms = 0;
  std::optional<Error> view_error = {};  // Why this view, or one that it reads, could not be made.
};

// Whether `view` would be stored as `known` is. A `*` in a stored view keeps the columns that it first had.
bool IsAsStored(Context& context, const sql::CreateView& view, const ViewDefinition& known) {
  Properties properties = known.properties;
  properties["comment"] = known.comment;
  if (known.sql != view.source || known.default_namespace != context.resolver.CurrentNamespace() ||
      known.column_names != view.column_names || !std::ranges::includes(properties, view.properties))
    return false;
  return known.query_columns.empty() ||
         std::ranges::equal(known.query_columns,
                            context.engine.Describe("SELECT * FROM (" + view.query + ")"), {}, {},
                            &ResultColumn::name);
}

class PipelineRun {
 public:
  PipelineRun(const RunRequest& request, RunReport& report, const StatementRunner& run)
      : request_(request), report_(report), run_(run) {}

  void Run() {
    Prepare();
    try {
      std::int64_t pause_ms = 0;
      for (bool is_first = true;; is_first = false) {
        const bool has_changed = Round(is_first);
        if (!request_.follows || HasFailed()) break;
        if (is_first) Say("following; stop with Ctrl-C");
        if (clock_->NowMs() - logged_ms_ > kLogEveryMs) LogAll();
        pause_ms = has_changed ? 0 : std::clamp<std::int64_t>(2 * pause_ms, 4, kMaxPauseMs);
        clock_->SleepMs(pause_ms);
      }
    } catch (const Error& error) {
      report_.elapsed_ms = clock_->NowMs() - report_.started_ms;
      if (error.Code() != ErrorCode::kCancelled) throw;
      if (!request_.follows) {
        throw Error(ErrorCode::kCancelled,
                    {.what = "cancelled", .next = "what was committed stays; run it again for the rest"});
      }
    }
    if (request_.follows) LogAll();
    report_.elapsed_ms = clock_->NowMs() - report_.started_ms;
    if (std::ranges::any_of(report_.steps, [](const StepReport& step) { return step.error.has_value(); }))
      return;
    for (const Task& task : tasks_) {
      if (task.view_error) throw Error(*task.view_error);  // No step reads it.
    }
  }

 private:
  void Quietly(const std::function<void(Context&)>& work) const {
    run_("RUN", [&](Context& context) {
      context.gate.NoteIdle();
      work(context);
    });
  }

  void Say(const std::string& text) const { sink_->Outcome(text); }

  void Prepare() {
    if (!IsUtf8(request_.run_id)) throw Error(ErrorCode::kInvalid, {.what = "the run id is not UTF-8"});
    Quietly([&](Context& context) {
      clock_ = &context.services.clock;
      sink_ = &context.sink;
      report_.started_ms = clock_->NowMs();
      report_.run_id = request_.run_id.empty() ? context.services.ids.NewUuid() : request_.run_id;
      graph_ = ReadGraph(context, request_.script, request_.parameters);
    });
    report_.steps.reserve(graph_.nodes.size());
    for (const Node& node : graph_.nodes) {
      Task& task = tasks_.emplace_back(Task{node});
      const auto* step = std::get_if<sql::Step>(&node.definition);
      if (step == nullptr) continue;
      task.runner = std::make_unique<StepRunner>(*step, node.space, request_, report_);
      task.total =
          &report_.steps.emplace_back(StepReport{.table = node.name.ToString(), .kind = KindName(*step)});
    }
    if (report_.steps.empty()) {
      throw Error(ErrorCode::kInvalid,
                  {.what = request_.pipeline + " has no steps",
                   .next = "write CREATE OR REFRESH STREAMING TABLE or MATERIALIZED VIEW, or APPLY CHANGES"});
    }
    for (const Preparation& preparation : graph_.preparations) Do(preparation);
  }

  void Do(const Preparation& preparation) const {
    const auto* schema = std::get_if<sql::CreateSchema>(&preparation.statement);
    if (schema != nullptr && request_.is_dry) return;
    run_(preparation.text, [&](Context& context) {
      if (schema != nullptr &&
          context.resolver.FindNamespace(context.resolver.QualifyNamespace(schema->name)))
        return;
      try {
        Execute(context, preparation.statement);
      } catch (const Error& error) {
        throw error.At(context.resolver.Locate({.offset = preparation.offset}));
      }
    });
  }

  bool HasFailed() const {
    return std::ranges::any_of(tasks_, [](const Task& task) { return task.status == StepStatus::kFailed; });
  }

  // Returns whether it changed a table.
  bool Round(bool is_first) {
    bool has_changed = false;
    for (Task& task : tasks_) {
      const StepReport round = Take(task);
      const bool is_news =
          is_first || round.status == StepStatus::kRefreshed || round.status == StepStatus::kFailed;
      task.status = round.status;
      has_changed |= round.status == StepStatus::kRefreshed;
      if (task.total == nullptr) continue;
      if (round.status != StepStatus::kSkipped || is_first) task.total->Add(round);
      if (is_news) Tell(task, round);
      if (is_first && round.status != StepStatus::kDoneBefore)
        Quietly([&](Context& context) { task.runner->Log(context, *task.total); });
    }
    return has_changed;
  }

  void Tell(const Task& task, const StepReport& round) const {
    const std::string time =
        round.status == StepStatus::kRefreshed ? fmt::format(" ({} ms)", round.elapsed_ms) : "";
    Say(fmt::format("[{}/{}] {}: {}{}", task.total - report_.steps.data() + 1, report_.steps.size(),
                    task.total->table, round.Summary(), time));
  }

  bool AnyInput(const Task& task, const std::function<bool(const Task&)>& holds) const {
    return std::ranges::any_of(task.node.inputs, [&](std::size_t input) { return holds(tasks_[input]); });
  }

  bool AnyInputIs(const Task& task, StepStatus status) const {
    return AnyInput(task, [&](const Task& input) { return input.status == status; });
  }

  StepReport Take(Task& task) {
    using enum StepStatus;
    for (const std::size_t input : task.node.inputs) {
      if (!tasks_[input].view_error) continue;
      if (!task.runner) task.view_error = tasks_[input].view_error;
      return {.status = kFailed, .error = tasks_[input].view_error};
    }
    if (AnyInputIs(task, kFailed) || AnyInputIs(task, kSkipped)) return {.status = kSkipped};
    if (AnyInputIs(task, kWaiting)) return {.status = kWaiting};
    task.is_unmade = AnyInput(task, [](const Task& input) { return input.is_unmade; });
    if (task.is_unmade) return {.status = kPlanned, .full_because = "its inputs are yet to be made"};
    if (clock_->NowMs() < task.retry_ms) return {.status = task.status};
    StepReport round = task.runner ? TakeStep(task) : MakeView(task);
    if (round.status == kUnchanged && AnyInputIs(task, kPlanned)) round.status = kPlanned;
    return round;
  }

  StepReport MakeView(Task& task) const {
    const auto& view = std::get<sql::CreateView>(task.node.definition);
    if (task.status == StepStatus::kUnchanged) return {.status = StepStatus::kUnchanged};
    const auto define = [&](Context& context) {
      try {
        DefineView(context, task, view);
      } catch (const Error& error) {
        throw error.At(context.resolver.Locate(view.name));
      }
    };
    for (bool is_first = true;; is_first = false) {
      try {
        run_(task.node.text, define);
        return {.status = StepStatus::kUnchanged};
      } catch (const Error& error) {
        if (error.Code() == ErrorCode::kCancelled) throw;
        if (error.Code() == ErrorCode::kAlreadyExists && is_first) continue;  // A rival may have made it.
        task.view_error = error;
        return {.status = StepStatus::kFailed};
      }
    }
  }

  void DefineView(Context& context, Task& task, const sql::CreateView& view) const {
    UseNamespace(context, task.node.space);
    const std::optional<Resolved> found = context.resolver.Find(view.name, Privilege::kDescribe);
    const OpenView* known = found && !view.temporary ? std::get_if<OpenView>(&*found) : nullptr;
    if (known != nullptr && IsAsStored(context, view, known->definition)) return;
    task.is_unmade = request_.is_dry && !view.temporary;
    if (task.is_unmade) return;
    context.engine.EndStatement();
    context.resolver.EndStatement();  // Or the new query would seem to have read the old view.
    if (!view.temporary) CreateNamespaceIfAbsent(context, task.node.name.space);
    Execute(context, view);
  }

  StepReport TakeStep(Task& task) const {
    StepReport round;
    bool has_more = true;
    if (!request_.run_id.empty() && !request_.follows)
      Quietly([&](Context& context) { has_more = !task.runner->IsDoneBefore(context); });
    if (!has_more) return {.status = StepStatus::kDoneBefore};
    while (has_more) {
      StepReport batch;
      try {
        run_(task.node.text, [&](Context& context) {
          has_more = task.runner->Advance(context, batch);
          task.is_unmade =
              request_.is_dry && !context.resolver.Find(FullName(task.node.name), Privilege::kDescribe);
        });
        round.Add(batch);
      } catch (const Error& error) {
        if (error.Code() != ErrorCode::kCancelled)
          return Failed(task, std::move(round), std::move(batch), error);
        if (round.status == StepStatus::kRefreshed) task.total->Add(round);
        throw;
      }
    }
    task.runner->EndRound();
    return round;
  }

  StepReport Failed(Task& task, StepReport round, StepReport batch, const Error& error) const {
    // The position in the table tells whether a commit in doubt has landed.
    if (request_.follows && (error.Code() == ErrorCode::kBusy || error.Code() == ErrorCode::kCommitUnknown)) {
      sink_->Warning(fmt::format("{} will be tried again: {}", task.total->table, error.Text().what));
      task.retry_ms = clock_->NowMs() + kRetryMs;
      if (round.status == StepStatus::kRefreshed) task.total->Add(round);
      return {};
    }
    batch.status = StepStatus::kFailed;
    batch.error = error;
    round.Add(batch);
    return round;
  }

  void LogAll() {
    logged_ms_ = clock_->NowMs();
    for (const Task& task : tasks_) {
      if (task.runner) Quietly([&](Context& context) { task.runner->Log(context, *task.total); });
    }
  }

  const RunRequest& request_;
  RunReport& report_;
  const StatementRunner& run_;
  Clock* clock_ = nullptr;
  ResultSink* sink_ = nullptr;
  Graph graph_;
  std::vector<Task> tasks_;
  std::int64_t logged_ms_ = 0;
};

}  // namespace

void RunPipeline(const RunRequest& request, RunReport& report, const StatementRunner& run) {
  PipelineRun(request, report, run).Run();
}

}  // namespace lochan::commands

#include "commands/pipelines/spark/job.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "commands/ddl/ddl.h"
#include "commands/lineage/derivation.h"
#include "commands/pipelines/spark/submit.h"
#include "sql/spark_step.h"
#include "storage/location.h"

namespace lochan::commands {
namespace {

using nlohmann::json;

std::string StreamInput(std::size_t number) { return fmt::format("__lochan_stream_{}", number); }

json Copy(Staging& staging, const sql::SqlText& relation) {
  const StagedRows staged = staging.Put("FROM " + relation);
  return {{"format", "parquet"}, {"path", staged.folder}, {"is_empty", staged.is_empty}};
}

json SourceOf(Context& context, Staging& staging, const SparkInput& input) {
  if (const auto* view = std::get_if<SparkView>(&input.source))
    return {{"query", view->query}, {"columns", view->columns}};
  const auto& table = std::get<OpenTable>(input.source);
  if (const std::optional<SparkAddress> address = AddressOf(context, table))
    return {{"format", address->format}, {"path", address->path}, {"options", address->options}};
  return Copy(staging, context.engine.Lend(engine::StoredRelation{table.label, table.snapshot}));
}

}  // namespace

void RequireSpark(Context& context, const RunRequest& request) {
  context.gate.Own().RequireAdmin("a step for Spark");
  if (!request.spark_master.empty()) return;
  throw Error(ErrorCode::kInvalid, {.what = "this step is marked for Spark, and no cluster was named",
                                    .next = fmt::format("use `lochan run --spark MASTER`, or leave out '{}'",
                                                        sql::kEngineProperty)});
}

SparkJob::SparkJob(Context& context, const StepRun& run)
    : context_(context), run_(run), name_(context.resolver.Qualify(run.step.table.name)), inputs_(context) {
  const sql::Step& step = run.step;
  // These come first, since they have their places in the script.
  for (const sql::Name& name : step.reads) inputs_.Resolve(name);
  const auto stand_in = [&](const sql::Name& name) {
    for (std::size_t i = 0; i < step.streams.size(); ++i) {
      if (sql::QuoteName(name.parts[0]) == sql::StreamName(i)) return StreamInput(i);
    }
    return inputs_.Add(name);
  };
  query_ = sql::WithSparkQuotes(sql::WithStandIns(step.table.query->Text(), {.table = stand_in}));
  inputs_of_query_ = Inputs().size();
  for (const sql::Name& name : step.reads) inputs_.Add(name);
}

std::string SparkJob::Home(const StepTable& table) const {
  if (table.Existing() != nullptr) return table.Existing()->table->Location();
  if (run_.step.table.location) return NormalizeLocation(*run_.step.table.location);
  // The catalog gives a new table a folder that is free, so its schema's must serve.
  CreateNamespaceIfAbsent(context_, name_.space);
  return std::string(ParentFolder(context_.catalog.FreePlace(name_)));
}

std::string SparkJob::Describe(std::span<const Batch> batches) {
  json inputs = json::array();
  for (std::size_t i = 0; i < batches.size(); ++i) {
    inputs.emplace_back(Copy(*staging_, batches[i].rows))
        .update({{"name", StreamInput(i)}, {"label", "the stream"}, {"is_stream", true}});
  }
  for (const SparkInput& input : std::span(Inputs()).first(inputs_of_query_)) {
    inputs.emplace_back(SourceOf(context_, *staging_, input))
        .update({{"name", input.name}, {"label", input.label}});
  }
  const json job = {
      {"query", query_},
      {"inputs", inputs},
      {"output", staging_->ResultFolder()},
      {"time_zone", context_.engine.Fetch("SELECT current_setting('TimeZone')").at(0).at(0).value()}};
  return job.dump(2, ' ', false, json::error_handler_t::replace);
}

sql::SqlText SparkJob::Run(const StepTable& table, std::span<const Batch> batches) {
  RequireSpark(context_, run_.request);
  const std::string program = FindSparkSubmit();
  staging_.emplace(context_, Home(table));
  const std::string label = name_.ToString();
  const std::string& master = run_.request.spark_master;
  context_.sink.Outcome(fmt::format("{}: submitting to {}", label, master));
  const SparkOutcome outcome = Submit(context_, {program, master, "lochan " + label, Describe(batches)});
  varies_ = outcome.varies;
  if (table.Existing() == nullptr && context_.resolver.FindEntry(run_.step.table.name, Privilege::kDescribe))
    throw Error(ErrorCode::kConflict, {.what = "conflict: another run has made " + label});
  return "SELECT * FROM " + staging_->LendResult(label, outcome.rows);
}

void SparkJob::NoteSources(Derivation& sources, std::span<const Batch> batches) const {
  for (const Batch& batch : batches) sources.AddUntraced(context_.engine.TraceOf("FROM " + batch.rows));
  engine::Trace named;
  for (const sql::Name& name : run_.step.reads) {
    const Resolved input = inputs_.Resolve(name);
    const auto* table = std::get_if<OpenTable>(&input);
    named.sources.try_emplace(table != nullptr ? engine::Source{engine::Source::Kind::kTable, table->label}
                                               : engine::Source{engine::Source::Kind::kView,
                                                                std::get<OpenView>(input).name.ToString()});
  }
  sources.AddUntraced(named);
}

}  // namespace lochan::commands

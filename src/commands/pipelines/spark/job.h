// One run of a marked step's query on Spark. For one statement.
//
// Spark commits nothing. It reads each input at the version that the statement sees, and stages its result,
// which the step then writes as it would that of a local query.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "commands/pipelines/spark/inputs.h"
#include "commands/pipelines/spark/staging.h"
#include "commands/pipelines/step_table.h"
#include "commands/pipelines/streams/stream.h"

namespace lochan::commands {

// Throws unless the run has a cluster, and its user may use that.
void RequireSpark(Context& context, const RunRequest& request);

class SparkJob {
 public:
  // Resolves the inputs, and starts nothing.
  SparkJob(Context& context, const StepRun& run);

  // With those that the step's expectations and streams read.
  const std::vector<SparkInput>& Inputs() const { return inputs_.All(); }

  // Takes a batch for each stream. Returns a query of the result, which is valid while this object lives.
  sql::SqlText Run(const StepTable& table, std::span<const Batch> batches = {});
  // Only Spark knows how they bear on the columns.
  void NoteSources(Derivation& sources, std::span<const Batch> batches = {}) const;
  // After Run: whether the result may differ though the inputs are the same.
  bool Varies() const { return varies_; }

 private:
  std::string Home(const StepTable& table) const;
  std::string Describe(std::span<const Batch> batches);

  Context& context_;
  const StepRun& run_;
  const TableName name_;
  SparkInputs inputs_;
  std::string query_;
  std::size_t inputs_of_query_ = 0;
  std::optional<Staging> staging_;
  bool varies_ = false;
};

}  // namespace lochan::commands

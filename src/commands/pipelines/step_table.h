// A step's table, for one try at one commit. It makes, widens or replaces the table as the rows need, keeps
// the step's definition in its Progress, and screens rows by the expectations. For one statement.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/run_log.h"
#include "commands/pipelines/run_request.h"
#include "commands/pipelines/step_writer.h"
#include "commands/progress/progress.h"
#include "sql/step.h"

namespace lochan::commands {

// In the notes of its Progress.
inline constexpr const char* kStatementNote = "statement";
inline constexpr const char* kSchemaNote = "schema";
inline constexpr const char* kAuthorNote = "author";
inline constexpr const char* kZoneNote = "time zone";

// What a step carries from one commit to the next, for the length of a run.
struct StepRun {
  const sql::Step& step;
  const RunRequest& request;
  std::string id;
  std::int64_t started_ms = 0;
  bool is_first_round = true;
  // The last that was read, and the table's id.
  std::optional<std::pair<std::string, Progress>> known = {};
  Properties own_notes = {};  // Of this run's last commit. Empty if it has made none.
  bool was_in_force = false;  // Whether the table has been seen with this step's definition.
  std::int64_t logged_sequence = 0;
  std::optional<VersionId> seen_version = {};
  bool makes_table = false;
  bool has_warned_of_versions = false;
};

class StepTable {
 public:
  // `report` is told what the try does.
  StepTable(Context& context, StepRun& run, StepReport& report);

  // Null if it is yet to be made.
  const OpenTable* Existing() const { return table_ ? &*table_ : nullptr; }
  // Why nothing of the table's past counts, if so.
  const std::optional<std::string>& StartsOver() const { return starts_over_; }
  // Whether the step is not the one that made the last commit.
  bool IsRedefined() const { return is_redefined_; }
  // Whether this run made that commit.
  bool IsOfThisRun() const;
  // Whether this run's own last commit had this note, whoever has committed since.
  bool HasCommitted(const std::string& key, const std::string& value) const;
  // Whether the table has the version that it had when See was last called.
  bool IsAsLastSeen() const { return run_.seen_version && run_.seen_version == table_->snapshot->Version(); }
  void See() { run_.seen_version = table_->snapshot->Version(); }

  Progress& GetProgress() { return progress_; }
  // As Progress::State.
  sql::SqlText State(const std::string& name, std::vector<Field> columns) const;
  // Empty if there is none.
  std::string Note(const std::string& key) const;

  // The query's rows that may go on. Throws kViolation for an expectation that fails the update.
  sql::SqlText Screen(const sql::SqlText& query);
  // The same, but it counts nothing, and fails for nothing.
  sql::SqlText Passing(const sql::SqlText& query) const;
  void Reject(sql::SqlText rejects) { rejects_.push_back(std::move(rejects)); }

  // Starts the write, of a table that fits the query's columns. `operation` is kAppend, kMerge or
  // kOverwrite, which it is in any case if the table starts over.
  TableWrite& Begin(const sql::SqlText& query, Operation operation);
  const OpenTable& Target() const { return write_->Target(); }
  Derivation& Sources() const { return write_->Sources(); }
  // The table's columns to which those of the query go.
  const std::vector<std::string>& Columns() const { return columns_; }
  void Insert(const sql::SqlText& query) { report_.inserted += write_->Insert(query, columns_); }
  void Count(const RowTally& rows);
  bool IsMadeEmpty() const { return !table_ && report_.inserted == 0; }
  void Commit();

 private:
  void Open(const sql::Name& name);
  void CheckIsThisKindOfStep() const;
  bool MayStartOver() const;
  void BeginAnew(sql::CreateTable create);
  void BeginOnTop(const sql::CreateTable& create, Operation operation);
  void CheckTypesFit(const std::string& path, const std::vector<Field>& given, const std::vector<Field>& own);
  void MatchColumns(const std::vector<Field>& given);
  void WarnOfVersions(const OpenTable& table);
  void LogRules(const Progress& committed) const;

  Context& context_;
  StepRun& run_;
  const sql::Step& step_ = run_.step;
  StepReport& report_;
  std::optional<OpenTable> table_;
  Progress progress_{kStepWriter};
  std::optional<std::string> starts_over_;
  bool is_redefined_ = true;

  std::vector<sql::SqlText> rejects_;
  std::optional<TableWrite> write_;
  std::vector<std::string> columns_;
};

// "streaming table", "materialized view" or "apply changes".
const char* KindName(const sql::Step& step);
// Their names and types.
std::string ColumnsOf(const Schema& schema);
// The records of these counts.
std::vector<RuleRecord> RuleRecords(Context& context, const StepRun& run,
                                    const std::vector<RuleCount>& rules);

}  // namespace lochan::commands

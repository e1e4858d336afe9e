// Finds all the places that an ERASE reaches, and empties them in the opposite order: a clone before its
// source, so that it no longer needs the source's files, and the named table last, which the condition may
// read.
#include "commands/upkeep/erase.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "commands/contracts/commits.h"
#include "commands/count_rows.h"
#include "commands/load/raw_erasure.h"
#include "commands/load/raw_files.h"
#include "commands/pipelines/step_writer.h"
#include "commands/progress/progress.h"
#include "commands/progress/quarantine.h"
#include "commands/rows/columns.h"
#include "commands/upkeep/borrowers.h"
#include "commands/upkeep/erase_reach.h"
#include "commands/upkeep/rewrite.h"
#include "commands/upkeep/vacuum.h"
#include "engine/trace.h"
#include "governance/shares.h"
#include "governance/subjects.h"

namespace lochan::commands {
namespace {

constexpr std::string_view kNotChecked =
    "not checked: bucket versioning and disk snapshots, backups, copies that lineage does not know, and the "
    "files that the rows were loaded from";

OpenTable ResolveForErasure(Context& context, const sql::Name& name) {
  context.resolver.ResolveTable(name, Privilege::kOwn);
  return ResolveForCleanUp(context, name, "ERASE");
}

ErasureCondition::Column ColumnOf(const OpenTable& table, const std::string& name,
                                  const std::string& own_name) {
  const Schema& schema = table.snapshot->Definition().schema;
  const Field& own = RequireColumn(table, schema, own_name);
  return {name, own, static_cast<std::size_t>(&own - schema.columns.data())};
}

// By the mark of its writer, since either table may have been renamed.
std::vector<TableName> QuarantinesOf(Context& context, const OpenTable& table) {
  std::vector<TableName> names;
  for (const CatalogEntry& entry : governance::AllEntries(context.catalog)) {
    if (entry.IsView() || !entry.name.name.ends_with(kQuarantineSuffix)) continue;
    const auto has_rows_of = [&](const char* writer) {
      return context.catalog.OpenTable(entry)->Latest()->WriterSequence(
          QuarantineWriter(writer, *table.table));
    };
    if (entry.name == QuarantineName(table) || has_rows_of(load::kLoadWriter) || has_rows_of(kStepWriter))
      names.push_back(entry.name);
  }
  return names;
}

class ErasurePlan {
 public:
  ErasurePlan(Context& context, const sql::Erase& erase)
      : context_(context),
        cascades_(erase.cascade),
        table_(ResolveForErasure(context, erase.target.name)),
        condition_{erase.target.alias.empty() ? erase.target.name.parts.back() : erase.target.alias,
                   erase.where} {
    StudyCondition();
    Add(table_, condition_);
    AddDerived();
  }

  std::string Preview() {
    std::vector<std::string> costs;
    costs.reserve(erasures_.size());
    for (const auto& erasure : erasures_) costs.push_back(erasure->Preview());
    if (cascades_ && !left_.empty()) costs.push_back(fmt::format("out of reach: {}", fmt::join(left_, "; ")));
    return fmt::to_string(fmt::join(costs, "; "));
  }

  // Returns the receipt.
  std::string Run() {
    for (const auto& erasure : std::views::reverse(erasures_)) erasure->Run();
    std::string receipt;
    for (const auto& erasure : erasures_) {
      receipt += erasure->Receipt();
      std::ranges::move(erasure->Left(), std::back_inserter(left_));
    }
    left_.emplace_back(kNotChecked);
    return fmt::format("{}out of reach:\n  {}", receipt, fmt::join(left_, "\n  "));
  }

 private:
  void StudyCondition() {
    const Schema& schema = table_.snapshot->Definition().schema;
    const auto query_of = [&](const std::string& label) {
      return "SELECT 1 FROM " + LendTasks(context_, label, *table_.snapshot, {}) +
             condition_.Naming(schema.columns) + " WHERE (" + condition_.text + ")";
    };
    // Under a label of its own, since a subquery may read the table too.
    const std::string own = "the rows to erase";
    const engine::Trace trace = context_.engine.TraceOf(query_of(own));
    for (const auto& [source, column] : trace.reads) {
      if (source.name == own) condition_.columns.push_back(ColumnOf(table_, column, column));
    }
    for (const auto& [label, table] : context_.resolver.Pinned()) read_by_condition_.insert(label);
    condition_.is_lookup = condition_.columns.size() == 1 &&
                           context_.engine.FilterOf(query_of(table_.label)).op == Predicate::Op::kIn;
    if (!cascades_) {
      why_not_ = "add CASCADE to erase from it too";
    } else if (condition_.columns.empty() || condition_.PassesNulls(context_)) {
      why_not_ = "a condition that holds for NULL values could take the rows of others";
    }
  }

  void Add(const OpenTable& table, const ErasureCondition& condition) {
    erasures_.push_back(EraseFromTable(context_, table, condition));
    const bool is_new = reached_.insert(table.label).second;
    if (table.name) AddCompanions(table, condition);
    if (!is_new) return;
    for (const std::string& child : ReferringTables(context_, table.table->Uuid()))
      left_.push_back(fmt::format("the rows of {} that refer to these, and now break its contract", child));
    for (const std::string& share : governance::SharesHolding(context_.catalog, table.table->Uuid()))
      left_.push_back(
          fmt::format("what recipients have read of {} through the share {}", table.label, share));
    if (Progress(kStepWriter, context_.services.store, table).HasAnyState())
      left_.push_back(fmt::format("the keys or totals that the step of {} keeps; --full-refresh drops them",
                                  table.label));
    for (const TableName& clone : borrowers_.ClonesOf(*table.table)) AddClone(clone, condition);
  }

  void AddClone(const TableName& clone, const ErasureCondition& condition) {
    if (reached_.contains(clone.ToString())) return;
    if (!cascades_) {
      reached_.insert(clone.ToString());
      return left_.push_back(fmt::format("the clone {}, from which CASCADE erases too", clone.ToString()));
    }
    try {
      Add(ResolveForErasure(context_, FullName(clone)), condition);
    } catch (const Error& error) {
      throw Error(
          error.Code(),
          {.what = fmt::format("cannot erase from the clone {}: {}", clone.ToString(), error.Text().what),
           .next = "nothing was changed; erase from each table in turn, without CASCADE"});
    }
  }

  // Its raw files and its quarantines, in which columns have the names that they were loaded under.
  void AddCompanions(const OpenTable& table, const ErasureCondition& condition) {
    const auto as_loaded = [&] {
      ErasureCondition loaded = condition;
      for (auto& column : loaded.columns) {
        const std::set<std::string> names = LoadedNames(context_, table, column.own.name);
        if (names.size() > 1)
          throw Error(ErrorCode::kInvalid,
                      {.what = DisplayName(column.own.name) + " was loaded under several names"});
        if (!names.empty() && !EqualsIgnoreCase(*names.begin(), column.own.name))
          column.own.name = *names.begin();
      }
      return loaded;
    };
    if (load::HasRawFiles(context_, table)) {
      Try("the raw files of " + table.label,
          [&] { erasures_.push_back(load::EraseFromRawFiles(context_, table, as_loaded())); });
    }
    for (const TableName& name : QuarantinesOf(context_, table))
      Try("the quarantine " + name.ToString(), [&] { AddQuarantine(name, as_loaded()); });
  }

  void AddQuarantine(const TableName& name, const ErasureCondition& condition) {
    const OpenTable quarantine = ResolveForErasure(context_, FullName(name));
    const ErasureCondition test = condition.OnRecords();
    const sql::SqlText rows =
        context_.engine.Lend(engine::StoredRelation{quarantine.label, quarantine.snapshot});
    const std::int64_t doubtful =
        CountRows(context_, "FROM " + rows + test.Naming({}) + " WHERE " + condition.IsDoubtful());
    erasures_.push_back(EraseFromTable(context_, quarantine, test));
    if (doubtful > 0) {
      left_.push_back(fmt::format("{} of {} that may be among them: look, and erase by the column `record`",
                                  Counted(doubtful, "unparsed row"), quarantine.label));
    }
  }

  void AddDerived() {
    std::vector<std::string> columns;
    for (const auto& column : condition_.columns) {
      if (why_not_.empty()) columns.push_back(column.name);
    }
    const ErasureReach reach = FollowLineage(context_, table_, columns, why_not_);
    const std::set<std::string> clones = reached_;
    for (const auto& [name, stand_ins] : reach.tables) {
      if (!clones.contains(name.ToString()))
        Try("the derived table " + name.ToString(), [&] { AddDerived(name, stand_ins); });
    }
    for (const auto& [label, text] : reach.left) {
      if (!reached_.contains(label)) left_.push_back(text);
    }
  }

  void AddDerived(const TableName& name, const std::map<std::string, std::string>& stand_ins) {
    if (read_by_condition_.contains(name.ToString()))
      throw Error(ErrorCode::kInvalid, {.what = "the condition reads it"});
    const OpenTable table = ResolveForErasure(context_, FullName(name));
    ErasureCondition condition = condition_;
    for (auto& column : condition.columns) column = ColumnOf(table, column.name, stand_ins.at(column.name));
    // What the condition cannot be tested on must show before any table is changed.
    try {
      EraseFromTable(context_, table, condition)->Preview();
    } catch (const Error& error) {
      if (error.Code() != ErrorCode::kBadValue && error.Code() != ErrorCode::kInvalid) throw;
      throw Error(error.Code(), {.what = "the condition does not fit its columns' types or values"});
    }
    Add(table, condition);
  }

  // What cannot be followed does not keep the rest from being erased.
  void Try(const std::string& place, const std::function<void()>& add) {
    if (!why_not_.empty()) return left_.push_back(place + ": " + why_not_);
    try {
      add();
    } catch (const Error& error) {
      if (error.Code() == ErrorCode::kCancelled || error.Code() == ErrorCode::kBusy) throw;
      left_.push_back(place + ": " + error.Text().what);
    }
  }

  Context& context_;
  const bool cascades_;
  const OpenTable table_;
  ErasureCondition condition_;
  std::string why_not_;  // Why it goes no further than clones. Empty if it does.
  std::set<std::string> read_by_condition_;
  Borrowers borrowers_{context_};

  std::vector<std::unique_ptr<Erasure>> erasures_;
  std::set<std::string> reached_;  // Labels.
  std::vector<std::string> left_;
};

}  // namespace

void Run(Context& context, const sql::Erase& erase) {
  ErasurePlan plan(context, erase);
  if (erase.force) return context.sink.Outcome(plan.Run());
  throw Error(ErrorCode::kInvalid, {.what = "ERASE cannot be undone, so it needs FORCE; " + plan.Preview(),
                                    .next = "nothing was changed; add FORCE to go ahead"});
}

}  // namespace lochan::commands

#include "commands/contracts/inspection.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/amounts.h"
#include "base/text.h"
#include "commands/contracts/queries.h"
#include "commands/count_rows.h"
#include "governance/contracts/fit.h"
#include "table/news.h"

namespace lochan::commands::contracts {
namespace {

using Kind = Clause::Kind;

bool IsTally(const Clause& clause) { return !clause.thresholds.empty(); }

bool Admits(const Clause& clause, double measure) {
  return std::ranges::all_of(clause.thresholds,
                             [&](const auto& threshold) { return threshold.Admits(measure); });
}

// How many rows pass each of the conditions, which know a row as `t`.
std::vector<std::int64_t> CountEach(Context& context, const std::string& rows,
                                    const std::vector<std::string>& conditions) {
  std::vector<std::string> items;
  items.reserve(conditions.size());
  for (const std::string& condition : conditions)
    items.push_back("count(CASE WHEN " + condition + " THEN 1 END)");
  const std::vector<Value> found =
      context.engine.FetchValues(fmt::format("SELECT {} FROM {} AS t", fmt::join(items, ", "), rows)).at(0);
  std::vector<std::int64_t> counts;
  counts.reserve(found.size());
  for (const Value& count : found) counts.push_back(std::get<std::int64_t>(count));
  return counts;
}

class Inspector {
 public:
  Inspector(Context& context, const Prospect& prospect, const Contract& contract, Breaches& breaches)
      : context_(context), prospect_(prospect), contract_(contract), breaches_(breaches) {}

  Predicate Run() {
    if (arriving_) CheckEachRow();
    for (const Clause& clause : contract_.clauses) {
      if (clause.kind == Kind::kQuery) {
        CheckQuery(clause);
      } else if (IsTally(clause) && (arriving_ || prospect_.MayLoseRows())) {
        CheckTally(clause);
      }
      if (IsTally(clause) || !arriving_) continue;
      if (clause.kind == Kind::kUnique) CheckUnique(clause);
      if (clause.kind == Kind::kFresh && !clause.columns.empty()) WarnIfStale(clause);
    }
    return arriving_ == prospect_.after ? Predicate() : Predicate::Or(std::move(reads_));
  }

  bool MayShowRows() const { return prospect_.HasOnlyOwnRows() || ReadsAllOf(context_, prospect_.table); }

 private:
  std::string Lent(const Rows& rows, Predicate filter = {}) const {
    return LendRows(context_, prospect_.table, rows, std::move(filter));
  }

  // In one pass, and again for the samples of each clause that fails.
  void CheckEachRow() {
    std::vector<const Clause*> clauses;
    std::vector<std::string> conditions;
    for (const Clause& clause : contract_.clauses) {
      if (!clause.IsOfOneRow() || IsTally(clause)) continue;
      clauses.push_back(&clause);
      conditions.push_back(Fails(clause, schema_, "t"));
    }
    if (clauses.empty()) return;
    const std::string rows = Lent(arriving_);
    const std::vector<std::int64_t> counts = CountEach(context_, rows, conditions);
    for (std::size_t i = 0; i < clauses.size(); ++i) {
      if (counts[i] == 0) continue;
      breaches_.AddRows(
          clauses[i]->Text(), *clauses[i],
          {schema_, fmt::format("SELECT * FROM {} AS t WHERE {}", rows, conditions[i]), MayShowRows()});
    }
  }

  // Only the keys that arrive are held, and only the files that may have one of them are read.
  void CheckUnique(const Clause& clause) {
    const std::vector<ValuePath>& key = clause.columns;
    const std::string rows = Lent(arriving_);
    std::string keys = KeysIn(rows, schema_, key);
    if (arriving_ != prospect_.after) {
      const KeyRange range(context_, keys, key.size());
      if (range.IsEmpty()) return;
      reads_.push_back(range.FilterOn(schema_, key));
      keys = KeysIn(
          fmt::format("(SELECT t.* FROM {} AS t SEMI JOIN ({}) AS arriving ON {})",
                      Lent(prospect_.after, reads_.back()), keys, HasKey("t", schema_, key, "arriving")),
          schema_, key);
    }
    const std::string repeated = fmt::format("SELECT * FROM ({}) GROUP BY ALL HAVING count(*) > 1", keys);
    if (context_.engine.Fetch(repeated + " LIMIT 1").empty()) return;
    breaches_.AddRows(clause.Text(), clause,
                      {schema_,
                       fmt::format("SELECT t.* FROM {} AS t SEMI JOIN ({}) AS repeated ON {}", rows, repeated,
                                   HasKey("t", schema_, key, "repeated")),
                       MayShowRows()});
  }

  void CheckTally(const Clause& clause) {
    reads_.emplace_back();
    const std::string rows = Lent(prospect_.after);
    const std::int64_t total = CountRows(context_, "SELECT 1 FROM " + rows);
    std::int64_t count = total;
    if (clause.kind == Kind::kUnique) {
      const std::string keys = KeysIn(rows, schema_, clause.columns);
      count = CountRows(context_, keys) - CountRows(context_, "SELECT DISTINCT * FROM (" + keys + ")");
    } else if (clause.IsOfOneRow()) {
      count = CountEach(context_, rows, {Fails(clause, schema_, "t")}).at(0);
    }
    const double divisor = clause.is_percent ? static_cast<double>(std::max<std::int64_t>(total, 1)) : 100;
    const double measure = 100 * static_cast<double>(count) / divisor;
    if (Admits(clause, measure)) return;
    const std::string found = clause.kind == Kind::kRowCount
                                  ? fmt::format(", and is {}", total)
                                  : fmt::format(", and {} of {} fail", count, total);
    // A contract may come before the first rows.
    const bool awaits_rows = total == 0 && !prospect_.MayLoseRows();
    breaches_.Add(clause.Text() + (ReadsAllOf(context_, prospect_.table) ? found : ""),
                  clause.only_warns || awaits_rows);
  }

  // NULL passes, since it is the average of no rows.
  void CheckQuery(const Clause& clause) {
    reads_.emplace_back();
    const std::optional<double> measure = Measure(context_, prospect_, contract_, clause);
    if (!measure || Admits(clause, *measure)) return;
    const std::string found =
        ReadsAllOf(context_, prospect_.table) ? fmt::format(", and is {}", *measure) : "";
    breaches_.Add(clause.Text() + found, clause.only_warns);
  }

  // To refuse late rows would leave the table staler still.
  void WarnIfStale(const Clause& clause) {
    if (!ReadsAllOf(context_, prospect_.table)) return;
    if (const auto stale = Staleness(context_, prospect_.table, prospect_.after, clause))
      breaches_.Add(*stale, true);
  }

  Context& context_;
  const Prospect& prospect_;
  const Contract& contract_;
  Breaches& breaches_;
  const Schema& schema_ = prospect_.GetSchema();
  const Rows arriving_ = prospect_.Arriving();
  std::vector<Predicate> reads_;
};

bool HasAddedRowsSince(Table& table, std::int64_t since_ms) {
  constexpr std::size_t kGrowth = 8;
  for (std::size_t count = kGrowth;; count *= kGrowth) {
    const std::vector<VersionInfo> versions = table.RecentHistory(count);
    for (const VersionInfo& version : std::views::reverse(versions)) {
      if (version.committed_ms < since_ms) return false;
      if (WritesRows(table, version)) return true;
    }
    if (versions.size() < count) return false;
  }
}

}  // namespace

std::string Heading(const Contract& contract, const OpenTable& table) {
  return fmt::format("version {} of the contract of {}", contract.version, table.label);
}

Predicate Inspect(Context& context, const Prospect& prospect, const Contract& contract, Breaches& breaches) {
  governance::RequireFit(contract, prospect.GetSchema(), prospect.table.label);
  breaches.Under(Heading(contract, prospect.table));
  Inspector inspector(context, prospect, contract, breaches);
  try {
    return inspector.Run();
  } catch (const Error& error) {
    const bool may_quote = error.Code() == ErrorCode::kBadValue || error.Code() == ErrorCode::kInvalid ||
                           error.Code() == ErrorCode::kViolation;
    if (!may_quote || ReadsAllOf(context, prospect.table)) throw;
    throw Error(error.Code(), {.what = Heading(contract, prospect.table) + " could not be checked",
                               .next = "one who may read all of the table is told why"});
  }
}

std::optional<std::string> Staleness(Context& context, const OpenTable& table, const Rows& rows,
                                     const Clause& clause) {
  const std::int64_t now_ms = context.services.clock.NowMs();
  if (clause.columns.empty()) {
    if (HasAddedRowsSince(*table.table, now_ms - clause.max_age_ms)) return std::nullopt;
    return clause.Text() + ", and no rows were written in that time";
  }
  const std::string recent =
      fmt::format("SELECT 1 FROM {} AS t WHERE {} LIMIT 1", LendRows(context, table, rows),
                  IsRecent(clause, rows->Definition().schema, "t", now_ms));
  if (!context.engine.Fetch(recent).empty()) return std::nullopt;
  return clause.Text() + ", and no row is that recent";
}

}  // namespace lochan::commands::contracts

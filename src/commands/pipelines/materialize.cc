// Refreshes a materialized view. If one of its tables has changed, and the query takes that row by row, the
// query is run on the rows that came and on those that went. If it ends in sums, counts and averages, the
// same goes for its totals, which are kept beside the table. Whatever fails on those ways is tried in full.
#include <fmt/format.h>

#include <algorithm>

#include "base/amounts.h"
#include "commands/history/recent_changes.h"
#include "commands/pipelines/expectations.h"
#include "commands/pipelines/net_rows.h"
#include "commands/pipelines/step_runner.h"
#include "commands/pipelines/view_inputs.h"
#include "engine/trace.h"
#include "sql/parser.h"

namespace lochan::commands {
namespace {

using sql::SqlText;

constexpr const char* kTotalsState = "totals";
// Below this, either way takes no time.
constexpr std::int64_t kFewBytes = 16 * kMebibyte;

enum class Way : std::uint8_t { kIncremental, kKeepingTotals, kPlain };

// One try at a refresh.
class ViewRefresh {
 public:
  ViewRefresh(Context& context, StepRun& run, StepReport& report)
      : context_(context), run_(run), report_(report), table_(context, run, report) {}

  // The way on which it is, should it fail.
  Way Taken() const { return taken_; }

  void Run(Way best, const std::string& failure) {
    const engine::Outline tested = context_.engine.OutlineOf(TestedRows(step_, query_));
    const ViewInputs inputs(context_, step_, tested);
    std::optional<std::string> obstacle = inputs.Upset(table_);
    const std::vector<ChangedInput> changed = inputs.Changed(table_);
    const bool varies = !inputs.VariesBy().empty();
    report_.status = StepStatus::kUnchanged;
    if (!obstacle && changed.empty() && (!varies || !run_.is_first_round || table_.IsOfThisRun())) return;

    if (!obstacle && varies) obstacle = "it depends on " + inputs.VariesBy();
    if (!obstacle && best != Way::kIncremental) obstacle = "the changes could not be used: " + failure;
    if (!obstacle && changed.size() > 1) obstacle = "several of its tables have changed";
    if (best != Way::kPlain && !varies) totals_ = context_.engine.Split(query_);
    if (!obstacle) obstacle = Prepare(changed.front(), tested);
    report_.full_because = obstacle;
    if (run_.request.is_dry) {
      report_.status = StepStatus::kPlanned;
      return;
    }
    inputs.Note(table_, obstacle ? InFull() : ByChanges());
    taken_ = Way::kPlain;
    table_.Commit();
  }

 private:
  // Returns what stands in the way of using the changes, if anything does.
  std::optional<std::string> Prepare(const ChangedInput& input, const engine::Outline& tested) {
    taken_ = Way::kIncremental;
    input_ = input.table;
    std::optional<VersionLine> line = VersionsSince(input_, input.since);
    // ERASE takes rows out of the versions that it expires, with no change to tell of them.
    if (!line || (input.since && line->ancestry->Find(input.since) == nullptr))
      return input_.label + " was rolled back, or its history has expired";
    changes_.emplace(context_, input_, *std::move(line));
    if (changes_->IsEmpty()) return std::nullopt;

    const auto is_input = [&](const engine::Reading& reading) {
      return reading.snapshot == input_.snapshot.get();
    };
    if (std::ranges::count(tested.readings, input_.label, &engine::Reading::name) > 1)
      return "it reads " + input_.label + " twice";
    if (std::ranges::any_of(context_.engine.OutlineOf(TestedRows(step_, Over(changes_->Added()))).readings,
                            is_input))
      return "it reads " + input_.label + " through a view, or in an expectation";
    // Without totals, the expectations see only the changed rows.
    const std::vector<engine::Reading> readings =
        totals_ ? context_.engine.OutlineOf(query_).readings : tested.readings;
    const engine::Reading& reading = *std::ranges::find_if(readings, is_input);
    if (totals_ ? !reading.obstacle_to_groups.empty() : !reading.obstacle.empty()) {
      const std::string& obstacle = totals_ ? reading.obstacle_to_groups : reading.obstacle;
      return "it has " +
             (obstacle == "an aggregate" ? "more than sums, counts and averages by group" : obstacle);
    }
    if (!reading.beside.empty()) return "it has UNION ALL";
    if (tested.compares_loosely && changes_->MayRemove()) return "it has an interval or a collation";
    if (totals_ && !table_.GetProgress().HasState(kTotalsState)) return "it has no totals to go on from";
    if (totals_ && totals_->is_inexact && changes_->MayRemove())
      return "rows cannot be taken out of a sum of FLOAT or DOUBLE exactly";
    if (changes_->Bytes() > std::max(kFewBytes, input_.snapshot->Totals().bytes))
      return "the changes are larger than " + input_.label;
    return std::nullopt;
  }

  // The view's query, with these rows in place of the changed table's.
  SqlText Over(const std::string& rows) const {
    const SqlText marked = engine::Marked("(" + rows + ")", {engine::Source::Kind::kTable, input_.label});
    const SqlText stand_in = context_.engine.Lend(engine::ViewRelation{
        .query = "FROM " + marked, .default_namespace = context_.resolver.CurrentNamespace()});
    return sql::ParseQueryReplacing(step_.query_source, [&](const sql::Name& name) {
      const std::optional<Resolved> found = context_.resolver.Find(sql::EngineName(name), Privilege::kQuery);
      const OpenTable* table = found ? std::get_if<OpenTable>(&*found) : nullptr;
      return table != nullptr && table->snapshot == input_.snapshot ? stand_in.Text() : "";
    });
  }

  TableWrite& InFull() {
    taken_ = totals_ ? Way::kKeepingTotals : Way::kPlain;
    if (totals_) return FromTotals(totals_->totals);
    table_.GetProgress().DropState(kTotalsState);
    return Overwrite(query_);
  }

  TableWrite& ByChanges() {
    if (changes_->IsEmpty()) return table_.Begin(query_, Operation::kAppend);
    const SqlText added = Over(changes_->Added());
    if (totals_) return FromTotals(ChangedTotals(added));
    TableWrite& write = table_.Begin(query_, changes_->MayRemove() ? Operation::kMerge : Operation::kAppend);
    if (changes_->MayRemove()) {
      ApplyNetRows(context_, table_, write, added, Over(changes_->Removed()));
    } else {
      table_.Insert(table_.Screen(added));
    }
    return write;
  }

  SqlText ChangedTotals(const SqlText& added) {
    const std::vector<Field> columns = context_.engine.DescribeAsFields(totals_->totals);
    const auto signed_totals = [&](const SqlText& query, const char* sign) {
      const std::optional<engine::Aggregation> part = context_.engine.Split(query);
      if (!part) throw Error(ErrorCode::kUnsupported, {.what = "its query names columns with their schema"});
      std::vector<SqlText> items;
      items.reserve(columns.size());
      for (std::size_t i = 0; i < columns.size(); ++i)
        items.push_back((i < totals_->keys ? "" : sign) +
                        engine::StoreAs(sql::QuoteName(columns[i].name), columns[i]));
      return " UNION ALL SELECT " + Join(items, ", ") + " FROM (" + part->totals + ")";
    };
    SqlText parts = "FROM " + table_.State(kTotalsState, columns) + signed_totals(added, "");
    if (changes_->MayRemove()) parts += signed_totals(Over(changes_->Removed()), "-");
    std::vector<SqlText> items;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::string name = sql::QuoteName(columns[i].name);
      items.push_back((i < totals_->keys ? name : engine::StoreAs("sum(" + name + ")", columns[i])) + " AS " +
                      name);
    }
    const SqlText sums = "FROM (SELECT " + Join(items, ", ") + " FROM (" + parts + ") GROUP BY ALL)";
    return totals_->keys == 0 ? sums
                              : sums + " WHERE " + sql::QuoteName(columns[totals_->keys].name) + " > 0";
  }

  TableWrite& FromTotals(const SqlText& totals) {
    const SqlText held = context_.engine.Hold(totals);
    TableWrite& write = Overwrite(totals_->result.Replaced(engine::kTotalsName, held.Text()));
    table_.GetProgress().PutState(context_, write.Target(), kTotalsState, "FROM " + held);
    return write;
  }

  TableWrite& Overwrite(const SqlText& rows) {
    TableWrite& write = table_.Begin(query_, Operation::kOverwrite);
    table_.GetProgress().EmptyQuarantine();
    table_.Insert(table_.Screen(rows));
    return write;
  }

  Context& context_;
  StepRun& run_;
  const sql::Step& step_ = run_.step;
  const SqlText& query_ = *step_.table.query;
  StepReport& report_;
  StepTable table_;
  Way taken_ = Way::kPlain;

  std::optional<engine::Aggregation> totals_;
  OpenTable input_;
  std::optional<RecentChanges> changes_;
};

class Materializer final : public Refresher {
 public:
  explicit Materializer(StepRun& run) : run_(run) {}

  bool Refresh(Context& context, StepReport& report) override {
    Try(context, report, Way::kIncremental, "");
    return false;
  }

 private:
  void Try(Context& context, StepReport& report, Way best, const std::string& failure) {
    std::optional<ViewRefresh> refresh(std::in_place, context, run_, report);
    try {
      refresh->Run(best, failure);
    } catch (const Error& error) {
      using enum ErrorCode;
      const Way taken = refresh->Taken();
      const std::array codes = {kSyntax, kInvalid, kBadValue, kNotFound, kUnsupported, kCorrupt, kLimit};
      if (taken == Way::kPlain || std::ranges::count(codes, error.Code()) == 0) throw;
      refresh.reset();
      report = {};
      const std::string& what = error.Text().what;
      Try(context, report, taken == Way::kIncremental ? Way::kKeepingTotals : Way::kPlain,
          what.substr(0, what.find('\n')));
    }
  }

  StepRun& run_;
};

}  // namespace

std::unique_ptr<Refresher> MakeMaterializer(StepRun& run) { return std::make_unique<Materializer>(run); }

}  // namespace lochan::commands

// Beside the table lie the key, sequence and kind of past events: the last of each key for type 1, and all
// for type 2. So a late event finds its place, even after a delete. Type 2 builds the history of each
// touched key anew, and takes the values of a past event from the row whose span holds it.
#include "commands/pipelines/apply_changes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "commands/pipelines/change_events.h"
#include "commands/rows/columns.h"
#include "commands/rows/merge.h"

namespace lochan::commands {
namespace {

using sql::MergeClause;
using sql::QuoteName;
using sql::SqlText;

constexpr const char* kMarksState = "marks";
constexpr const char* kMarksNote = "marks";
constexpr const char* kStartColumn = "__START_AT";
constexpr const char* kEndColumn = "__END_AT";

// With {0} for the quoted name.
std::string Each(const std::vector<std::string>& names, std::string_view pattern,
                 std::string_view separator = ", ") {
  std::vector<std::string> parts;
  parts.reserve(names.size());
  for (const std::string& name : names) parts.push_back(fmt::format(fmt::runtime(pattern), QuoteName(name)));
  return fmt::to_string(fmt::join(parts, separator));
}

class Applier {
 public:
  Applier(Context& context, const sql::Step& step, StepTable& table, ChangeEvents events)
      : context_(context),
        keeps_history_(step.changes->keeps_history),
        table_(table),
        events_(std::move(events)) {}

  void Run() {
    const std::string spans =
        keeps_history_ ? fmt::format(", {0} AS {1}, {0} AS {2}", kSequenceColumn, kStartColumn, kEndColumn)
                       : "";
    TableWrite& write = table_.Begin(
        "SELECT " + Each(events_.columns, "{0}") + spans + " FROM (" + events_.rows + ")", Operation::kMerge);
    const SqlText batch = context_.engine.Hold(Last(Typed(write)));
    const std::vector<Field> columns = context_.engine.DescribeAsFields(MarksOf(batch));
    CheckIsAsBefore(columns);
    const SqlText past = Last("FROM " + table_.State(kMarksState, columns) + " AS a SEMI JOIN " + batch +
                              " AS b ON " + same_key_);
    const SqlText rows = keeps_history_ ? History(write, batch, past) : Newer(batch, past);
    if (table_.StartsOver()) {
      table_.Insert("SELECT " + Each(table_.Columns(), "{0}") + " FROM (" + rows + ") WHERE NOT " +
                    kGoneColumn);
    } else {
      table_.Count(MergeInto(context_, MergeOf(write, rows), write));
    }
    table_.GetProgress().ExtendState(context_, write.Target(), kMarksState, MarksOf(batch),
                                     [&](const SqlText& marks) { return Last(marks); });
  }

 private:
  SqlText MarksOf(const SqlText& events) const {
    return fmt::format("SELECT {}, {}, {}, {} FROM ", keys_, kSequenceColumn, kGoneColumn, kRankColumn) +
           events;
  }

  void CheckIsAsBefore(const std::vector<Field>& marks) {
    const Type& sequence = marks[events_.keys.size()].type;
    const std::string now =
        fmt::format("type {} by {} in the order of {}, a {}", keeps_history_ ? 2 : 1, keys_, events_.order,
                    sequence.IsInteger() ? "whole number" : TypeName(sequence));
    const std::string before = std::exchange(table_.GetProgress().Notes()[kMarksNote], now);
    if (before.empty() || before == now) return;
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("the changes were applied as {}, and now as {}", before, now),
                 .next = "build the table again with --full-refresh"});
  }

  // With the table's types, so that keys and values compare as they are stored.
  SqlText Typed(const TableWrite& write) const {
    std::vector<SqlText> items;
    items.reserve(events_.columns.size());
    for (const std::string& name : events_.columns) {
      items.push_back(
          engine::StoreAs(QuoteName(name), RequireColumn(write.Target(), write.GetSchema(), name)) + " AS " +
          QuoteName(name));
    }
    return "SELECT " + Join(items, ", ") +
           fmt::format(", {}, {}, {} FROM (", kSequenceColumn, kGoneColumn, kRankColumn) + events_.rows + ")";
  }

  // The event that counts for each key, or for each key and sequence. Of equals it is the last to come.
  SqlText Last(const SqlText& events) const {
    return "SELECT * EXCLUDE (__lochan_turn) FROM (SELECT *, row_number() OVER () AS __lochan_turn FROM (" +
           events +
           fmt::format(
               ")) QUALIFY row_number() OVER (PARTITION BY {0}{1} ORDER BY {2} DESC, {3} DESC, __lochan_turn "
               "DESC) = 1",
               keys_, keeps_history_ ? fmt::format(", {}", kSequenceColumn) : "", kSequenceColumn,
               kRankColumn);
  }

  SqlText Newer(const SqlText& batch, const SqlText& past) const {
    return "SELECT a.* FROM " + batch + " AS a LEFT JOIN (" + past + ") AS b ON " + same_key_ +
           fmt::format(" WHERE b.{0} IS NULL OR a.{0} > b.{0} OR a.{0} = b.{0} AND a.{1} >= b.{1}",
                       kSequenceColumn, kRankColumn);
  }

  // Of the table's rows, those with the batch's keys.
  SqlText Touched(const TableWrite& write, const SqlText& batch) const {
    const SqlText none =
        fmt::format("SELECT *, {0} AS {1}, {0} AS {2} FROM ", kSequenceColumn, kStartColumn, kEndColumn) +
        batch + " WHERE false";
    if (table_.StartsOver()) return "(" + none + ")";
    const OpenTable& table = write.Target();
    return context_.engine.Hold(none + " UNION ALL BY NAME SELECT a.* FROM " +
                                context_.engine.Lend(engine::StoredRelation{table.label, table.snapshot}) +
                                " AS a SEMI JOIN " + batch + " AS b ON " + same_key_);
  }

  // The rows that the batch's keys are to have, and as gone those that they are to lose.
  SqlText History(const TableWrite& write, const SqlText& batch, const SqlText& past) const {
    const SqlText old = Touched(write, batch);
    std::vector<std::string> values = events_.columns;
    std::erase_if(values,
                  [&](const std::string& name) { return std::ranges::count(events_.keys, name) > 0; });
    const SqlText earlier = fmt::format("SELECT {0}, {1}a.{2}, b.{3} IS NULL OR a.{4} AS {4}, a.{5} FROM (",
                                        Each(events_.keys, "a.{0}"), Each(values, "b.{0}, ", ""),
                                        kSequenceColumn, kStartColumn, kGoneColumn, kRankColumn) +
                            past + ") AS a ASOF LEFT JOIN " + old + " AS b ON " + same_key_ +
                            fmt::format(" AND a.{} >= b.{}", kSequenceColumn, kStartColumn);
    const SqlText events =
        "SELECT * EXCLUDE (__lochan_is_new) FROM (SELECT *, false AS __lochan_is_new FROM (" + earlier +
        ") UNION ALL BY NAME SELECT *, true AS __lochan_is_new FROM " + batch +
        fmt::format(
            ") QUALIFY row_number() OVER (PARTITION BY {}, {} ORDER BY {} DESC, __lochan_is_new "
            "DESC) = 1",
            keys_, kSequenceColumn, kRankColumn);
    // An event that changes nothing starts no row.
    const std::string in_order = fmt::format("OVER (PARTITION BY {} ORDER BY {})", keys_, kSequenceColumn);
    const std::string content =
        fmt::format("CASE WHEN NOT {} THEN {} END", kGoneColumn, Comparable(write, ""));
    const SqlText turns =
        "FROM (" + events + fmt::format(") QUALIFY {0} IS DISTINCT FROM lag({0}) {1}", content, in_order);
    const SqlText rows = context_.engine.Hold(
        fmt::format("SELECT {0}, {1} AS {2}, lead({1}) {3} AS {4}, {5} FROM (", Each(events_.columns, "{0}"),
                    kSequenceColumn, kStartColumn, in_order, kEndColumn, kGoneColumn) +
        turns + ") QUALIFY NOT " + kGoneColumn);
    return "FROM " + rows +
           fmt::format(" UNION ALL BY NAME SELECT {}, {}, true AS {} FROM ", keys_, kStartColumn,
                       kGoneColumn) +
           old + " AS a ANTI JOIN " + rows + " AS b ON " + SameRow();
  }

  std::string SameRow() const {
    return keeps_history_ ? fmt::format("{0} AND a.{1} = b.{1}", same_key_, kStartColumn) : same_key_;
  }

  // All the values of a row as one. Variants have no equality.
  std::string Comparable(const TableWrite& write, const std::string& qualifier) const {
    std::vector<std::string> values;
    values.reserve(events_.columns.size());
    for (const std::string& name : events_.columns) {
      const bool is_variant = HoldsVariant(write.GetSchema().FindColumn(name)->type);
      values.push_back(fmt::format(fmt::runtime(is_variant ? "v{} := to_json({})" : "v{} := {}"),
                                   values.size(), qualifier + QuoteName(name)));
    }
    return fmt::format("struct_pack({})", fmt::join(values, ", "));
  }

  sql::Merge MergeOf(const TableWrite& write, const SqlText& rows) const {
    using Action = MergeClause::Action;
    using When = MergeClause::When;
    std::vector<sql::Assignment> values;
    values.reserve(table_.Columns().size());
    for (const std::string& name : table_.Columns())
      values.push_back({sql::Name{{"a", name}}, "b." + QuoteName(name)});
    std::string differs = Comparable(write, "a.") + " IS DISTINCT FROM " + Comparable(write, "b.");
    if (keeps_history_) differs += fmt::format(" OR a.{0} IS DISTINCT FROM b.{0}", kEndColumn);
    if (write.GetSchema() != write.Target().snapshot->Definition().schema) differs = "true";
    const std::string gone = fmt::format("b.{}", kGoneColumn);
    return {.target = sql::Target{FullName(write.Target()), "a"},
            .source = sql::MergeSource{.text = "(" + rows + ") AS b", .qualifier = "b", .alias = "b"},
            .on = SameRow(),
            .names_in_on = events_.keys,
            .clauses = {MergeClause{When::kMatched, gone, Action::kDelete},
                        MergeClause{When::kMatched, differs, Action::kUpdate, false, values},
                        MergeClause{When::kNotMatched, "NOT " + gone, Action::kInsert, false, values}}};
  }

  Context& context_;
  const bool keeps_history_;
  StepTable& table_;
  const ChangeEvents events_;
  const std::string keys_ = Each(events_.keys, "{0}");
  const std::string same_key_ = Each(events_.keys, "a.{0} IS NOT DISTINCT FROM b.{0}", " AND ");
};

}  // namespace

void ApplyChanges(Context& context, const sql::Step& step, StepTable& table, const SqlText& records) {
  Applier(context, step, table, EventsOf(context, step, table, records)).Run();
}

}  // namespace lochan::commands

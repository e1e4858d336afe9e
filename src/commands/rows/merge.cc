// MERGE as up to three joins, one for each kind of WHEN. Each then sees only the names that its clauses may
// use, and reads only the columns that it needs.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "commands/new_table.h"
#include "commands/rows/change_query.h"
#include "commands/rows/columns.h"
#include "commands/rows/rows.h"

namespace lochan::commands {
namespace {

using sql::MergeClause;
using sql::SqlText;
using Action = MergeClause::Action;
using When = MergeClause::When;

constexpr const char* kSourceName = "__lochan_source";

// With schema evolution, the source's columns that some clause writes become the table's.
std::optional<TableDefinition> Evolved(Context& context, const sql::Merge& merge, const OpenTable& target) {
  if (!merge.evolve_schema) return std::nullopt;
  std::vector<Field> incoming =
      context.engine.DescribeAsFields(With(merge.ctes) + "SELECT * FROM " + merge.source.text);
  std::erase_if(incoming, [&](const Field& column) {
    const auto names_it = [&](const sql::Assignment& assignment) {
      return !assignment.column.parts.empty() &&
             EqualsIgnoreCase(assignment.column.parts.back(), column.name);
    };
    return std::ranges::none_of(merge.clauses, [&](const MergeClause& clause) {
      return clause.star || std::ranges::any_of(clause.assignments, names_it);
    });
  });
  return Evolve(target, incoming);
}

class MergeQuery {
 public:
  MergeQuery(Context& context, const sql::Merge& merge, TableWrite& write)
      : context_(context), merge_(merge), write_(write), changes_(context, write, merge.target) {}

  engine::RowCounts Run() const {
    SqlText ctes = merge_.ctes;
    SqlText source = merge_.source.text;
    // A table reads the same each time. Any other source is run once, however many joins use it.
    if (merge_.source.is_computed) {
      ctes += fmt::format("{}{} AS (SELECT * FROM ", ctes.Empty() ? "" : ", ", kSourceName) +
              merge_.source.text + ")";
      source = kSourceName + (" AS " + SourceQualifier());
    }
    const SqlText on = " ON (" + merge_.on + ")";
    Items branches;
    AddBranch(When::kMatched, changes_.Target() + " JOIN " + source + on, branches);
    AddBranch(When::kNotMatched, source + " ANTI JOIN " + changes_.Target() + on, branches);
    AddBranch(When::kNotMatchedBySource, changes_.Target() + " ANTI JOIN " + source + on, branches);
    if (branches.empty()) return {};
    return changes_.Apply(With(ctes) + Join(branches, " UNION ALL "), merge_.names_in_on);
  }

 private:
  SqlText SourceQualifier() const {
    if (!merge_.source.qualifier.Empty()) return merge_.source.qualifier;
    if (merge_.source.is_computed) return kSourceName;
    throw Error(ErrorCode::kInvalid, {.what = "* needs a source that is one table or subquery",
                                      .next = "put the join in a subquery"});
  }

  void AddBranch(When when, const SqlText& join, Items& branches) const {
    std::vector<const MergeClause*> clauses;
    for (const MergeClause& clause : merge_.clauses) {
      if (clause.when == when) clauses.push_back(&clause);
    }
    while (!clauses.empty() && clauses.back()->action == Action::kNothing) clauses.pop_back();
    if (clauses.size() == 1) {
      branches.push_back("SELECT " + Join(ItemsOf(*clauses[0], true), ", ") + " FROM " + join + " WHERE " +
                         ConditionOf(*clauses[0]));
    } else if (!clauses.empty()) {
      branches.push_back("SELECT chosen.* FROM (SELECT " + FirstThatApplies(clauses) + " AS chosen FROM " +
                         join + ")");
    }
  }

  // One struct for all items, so that each condition is evaluated once for a row.
  SqlText FirstThatApplies(const std::vector<const MergeClause*>& clauses) const {
    SqlText choice = "CASE";
    for (const MergeClause* clause : clauses) {
      Items fields;
      for (const SqlText& item : ItemsOf(*clause, false))
        fields.push_back(fmt::format("item{} := ", fields.size()) + item);
      choice += " WHEN " + ConditionOf(*clause) + " THEN " +
                (fields.empty() ? "NULL" : "struct_pack(" + Join(fields, ", ") + ")");
    }
    return choice + " END";
  }

  static SqlText ConditionOf(const MergeClause& clause) {
    return "(" + clause.condition.value_or("true") + ")";
  }

  Items ItemsOf(const MergeClause& clause, bool is_alone) const {
    switch (clause.action) {
      case Action::kInsert: return changes_.InsertItems(ValuesOf(clause));
      case Action::kUpdate: return changes_.UpdateItems(ValuesOf(clause));
      case Action::kDelete:
        return changes_.DeleteItems(is_alone && !clause.condition ? engine::RowAction::kDeleteAgain
                                                                  : engine::RowAction::kDelete);
      default: return {};
    }
  }

  NewValues ValuesOf(const MergeClause& clause) const {
    if (clause.star) return SourceValues(clause);
    std::vector<sql::Assignment> assignments = clause.assignments;
    if (!assignments.empty() && assignments[0].column.parts.empty()) {
      const std::vector<std::string> columns = ColumnNames(write_.GetSchema().columns);
      RequireCount(assignments.size(), columns, write_.Target());
      for (std::size_t i = 0; i < columns.size(); ++i) assignments[i].column.parts = {columns[i]};
    }
    return changes_.Assign(assignments);
  }

  NewValues SourceValues(const MergeClause& clause) const {
    const std::vector<ResultColumn> offered =
        context_.engine.Describe(With(merge_.ctes) + "SELECT * FROM " + merge_.source.text);
    NewValues values;
    for (const Field& column : write_.GetSchema().columns) {
      const auto count = std::ranges::count_if(
          offered, [&](const ResultColumn& c) { return EqualsIgnoreCase(c.name, column.name); });
      if (count == 1) {
        values[column.id] = SourceQualifier() + "." + sql::QuoteName(column.name);
      } else if (count > 1 || !merge_.evolve_schema) {
        throw Error(ErrorCode::kInvalid,
                    {.what = fmt::format("* needs one column {} in the source, which has {}",
                                         DisplayName(column.name), count),
                     .where = context_.resolver.Locate({.offset = clause.offset}),
                     .next = "list the columns to write, or use MERGE WITH SCHEMA EVOLUTION"});
      }
    }
    return values;
  }

  Context& context_;
  const sql::Merge& merge_;
  TableWrite& write_;
  ChangeQuery changes_;
};

}  // namespace

void Run(Context& context, const sql::Merge& merge) {
  const OpenTable target = context.resolver.ResolveTable(merge.target.name, Privilege::kModify);
  TableWrite write(context, target, Operation::kMerge, Evolved(context, merge, target));
  const engine::RowCounts counts = MergeQuery(context, merge, write).Run();
  write.Commit();
  context.sink.Outcome(fmt::format("merged into {}: {} inserted, {} updated, {} deleted", target.label,
                                   Counted(counts.inserted, "row"), counts.updated, counts.deleted));
}

}  // namespace lochan::commands

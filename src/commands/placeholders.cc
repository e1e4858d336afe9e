// Each gets a string that no script is likely to hold, and the engine tells what it would cast that to.
#include "commands/placeholders.h"

#include <fmt/format.h>

#include "base/overloaded.h"
#include "commands/rows/change_query.h"
#include "commands/rows/columns.h"
#include "engine/row_writer.h"
#include "sql/parser.h"

namespace lochan::commands {
namespace {

using sql::SqlText;
using Assignments = std::vector<sql::Assignment>;

// A number, since LIMIT reads it at once.
std::string Marker(std::size_t number) { return fmt::format("7193{:08}", number); }

SqlText From(const sql::Target& target, const std::optional<SqlText>& others,
             const std::optional<SqlText>& where) {
  return " FROM " + sql::TableReference(target.name) +
         (target.alias.empty() ? "" : " AS " + sql::QuoteName(target.alias)) +
         (others ? ", " + *others : "") + " WHERE " + where.value_or("true");
}

// A select list. Assignments that name no column go by their place.
SqlText AsStored(Context& context, const sql::Name& table, const std::vector<Assignments>& rows) {
  const OpenTable target = context.resolver.ResolveTable(table, Privilege::kDescribe);
  const std::vector<Field>& columns = target.snapshot->Definition().schema.columns;
  SqlText items = "1";
  for (const Assignments& row : rows) {
    for (std::size_t i = 0; i < std::min(row.size(), columns.size()); ++i) {
      const std::span path(row[i].column.parts);
      const Field* column = path.empty() ? &columns[i] : FindPath(columns, path);
      if (column == nullptr && path.size() > 1) column = FindPath(columns, path.subspan(1));
      if (row[i].value && column != nullptr)
        items += ", CAST(" + *row[i].value + " AS " + engine::EngineTypeName(column->type) + ")";
    }
  }
  return items;
}

SqlText InsertProbe(Context& context, const sql::Insert& insert) {
  if (const auto* query = std::get_if<SqlText>(&insert.rows)) return *query;
  if (insert.columns.empty() && !insert.partition.empty()) return "SELECT 1";
  std::vector<Assignments> rows;
  for (const auto& values : std::get<sql::ValuesList>(insert.rows)) {
    Assignments& row = rows.emplace_back(values.size());
    for (std::size_t i = 0; i < values.size(); ++i)
      row[i] = {i < insert.columns.size() ? insert.columns[i] : sql::Name(), values[i]};
  }
  return "SELECT " + AsStored(context, insert.table, rows);
}

SqlText MergeProbe(Context& context, const sql::Merge& merge) {
  std::vector<Assignments> rows;
  SqlText tests = "(" + merge.on + ")";
  for (const sql::MergeClause& clause : merge.clauses) {
    rows.push_back(clause.assignments);
    if (clause.condition) tests += " AND (" + *clause.condition + ")";
  }
  return With(merge.ctes) + "SELECT " + AsStored(context, merge.target.name, rows) +
         From(merge.target, merge.source.text, tests);
}

// A query that has the statement's values in the same places.
SqlText Probe(Context& context, const sql::Statement& statement) {
  return std::visit(Overloaded{
                        [](const sql::Query& query) { return query.text; },
                        [&](const sql::Insert& insert) { return InsertProbe(context, insert); },
                        [&](const sql::Update& update) {
                          return With(update.ctes) + "SELECT " +
                                 AsStored(context, update.target.name, {update.assignments}) +
                                 From(update.target, update.from, update.where);
                        },
                        [](const sql::Delete& remove) {
                          return With(remove.ctes) + "SELECT 1" +
                                 From(remove.target, remove.using_tables, remove.where);
                        },
                        [&](const sql::Merge& merge) { return MergeProbe(context, merge); },
                        [](const auto& /*other*/) { return SqlText("SELECT 1"); },
                    },
                    statement);
}

}  // namespace

std::vector<Type> PlaceholderTypes(Context& context, std::string_view script) {
  std::vector<Type> types(sql::CountPlaceholders(script), {TypeKind::kString});
  sql::Parameters markers;
  for (std::size_t i = 0; i < types.size(); ++i) markers.positional.emplace_back(Marker(i));
  std::map<std::string, Type> casts;
  try {
    sql::ScriptParser parser(script, markers);
    while (const std::optional<sql::Statement> statement = parser.Next())
      casts.merge(context.engine.CastsOfStrings(Probe(context, *statement)));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the run will tell of it, at the right place.
  }
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (const auto found = casts.find(Marker(i)); found != casts.end()) types[i] = found->second;
  }
  return types;
}

}  // namespace lochan::commands

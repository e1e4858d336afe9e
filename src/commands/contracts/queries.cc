// The table's owner wrote the query, and it runs in the writer's session. So it may read nothing else.
#include "commands/contracts/queries.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "engine/outline.h"
#include "sql/parser.h"

namespace lochan::commands::contracts {
namespace {

// Version 3.0 of the standard has a `$` before each placeholder.
std::string Filled(const Clause& clause, const std::string& table) {
  std::vector<std::string> steps;
  for (const ValuePath& path : clause.columns)
    std::ranges::transform(path, std::back_inserter(steps), sql::QuoteName);
  const std::string column = fmt::to_string(fmt::join(steps, "."));
  sql::SqlText text = sql::SqlText(clause.argument).Replaced("${", "{");
  for (const char* name : {"{object}", "{table}"}) text = text.Replaced(name, sql::QuoteName(table));
  for (const char* name : {"{property}", "{column}"})
    text = text.Replaced(name, column.empty() ? name : column);
  return text.Text();
}

std::optional<double> Evaluate(Context& context, const Prospect& prospect, const Contract& contract,
                               const Clause& clause) {
  const auto fault = [](std::string what) { return Error(ErrorCode::kInvalid, {.what = std::move(what)}); };
  const std::string rows = LendRows(context, prospect.table, prospect.after);
  std::vector<std::string> views;
  for (const std::string& name : std::set{ToLower(contract.object), ToLower(contract.physical_name)})
    views.push_back(fmt::format("{} AS NOT MATERIALIZED (FROM {})", sql::QuoteName(name), rows));
  const std::string query =
      fmt::format("WITH {} SELECT CAST(COLUMNS(*) AS DOUBLE) FROM ({}\n) LIMIT 2", fmt::join(views, ", "),
                  sql::ParseQuery(Filled(clause, contract.object)).Text());
  const engine::Outline outline = context.engine.OutlineOf(query);
  const Snapshot* own = context.engine.OutlineOf("FROM " + rows).readings.at(0).snapshot;
  if (!outline.varies_by.empty()) throw fault("it depends on " + outline.varies_by);
  if (std::ranges::any_of(outline.readings,
                          [&](const engine::Reading& reading) { return reading.snapshot != own; }))
    throw fault("it reads a table by another name than {object}");
  const std::vector<std::vector<Value>> result = context.engine.FetchValues(query);
  if (result.size() != 1 || result.front().size() != 1) throw fault("it must give one row of one column");
  const Value& value = result.front().front();
  return IsNull(value) ? std::nullopt : std::optional(std::get<double>(value));
}

}  // namespace

std::optional<double> Measure(Context& context, const Prospect& prospect, const Contract& contract,
                              const Clause& clause) try {
  return Evaluate(context, prospect, contract, clause);
} catch (const Error& error) {
  using enum ErrorCode;
  if (std::set{kCancelled, kIo, kBusy, kConflict, kCorrupt}.contains(error.Code())) throw;
  throw Error(
      kInvalid,
      {.what = fmt::format("cannot enforce {}: {}", clause.Text(), error.Text().what),
       .next = "a query in a contract is in Lochan's SQL, and depends on the rows of {object} alone"});
}

}  // namespace lochan::commands::contracts

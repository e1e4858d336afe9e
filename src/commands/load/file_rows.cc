#include "commands/load/file_rows.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "commands/load/column_names.h"
#include "commands/load/readers.h"
#include "sql/parser.h"

namespace lochan::commands::load {
namespace {

using sql::SqlText;

// The engine's parser goes only so deep.
constexpr std::size_t kMaxUnionParts = 200;

// With all of `columns`, and their types.
SqlText Filled(const Rows& rows, const std::vector<Field>& columns, const std::string& extra) {
  std::vector<SqlText> inputs;
  inputs.reserve(rows.columns.size() + 1);
  for (std::size_t i = 0; i < rows.columns.size(); ++i) inputs.emplace_back(fmt::format("c{}", i));
  std::vector<SqlText> values;
  for (const Field& column : columns) {
    const std::size_t place = std::ranges::find(rows.columns, column.name) - rows.columns.begin();
    values.push_back(engine::StoreAs(place < inputs.size() ? "incoming." + inputs[place] : "NULL", column) +
                     " AS " + sql::QuoteName(column.name));
  }
  if (!extra.empty()) {
    inputs.emplace_back(kFileNumber);
    values.emplace_back(extra);
  }
  return "SELECT " + Join(values, ", ") + " FROM (" + rows.query + ") AS incoming(" + Join(inputs, ", ") +
         ")";
}

SqlText HoldAll(Context& context, const std::vector<Rows>& all, const std::vector<Field>& columns,
                const std::string& extra) {
  if (all.empty()) {
    const Rows none = {.query = "SELECT 1::BIGINT LIMIT 0", .columns = {}};
    return "(" + Filled(extra.empty() ? Rows{none.query, {""}} : none, columns, extra) + ")";
  }
  std::vector<SqlText> held;
  const auto together = [&] { return "FROM " + Join(held, " UNION ALL FROM "); };
  for (const Rows& rows : all) {
    if (held.size() == kMaxUnionParts) held = {context.engine.Hold(together())};
    try {
      held.push_back(context.engine.Hold(Filled(rows, columns, extra)));
    } catch (const Error& error) {
      throw error.At(rows.source);
    }
  }
  return "(" + together() + ")";
}

// A stream has other ways on than a load.
Error ForStream(const Error& error, const Options& options) {
  ErrorText text = HintedFor(Asker::kStream, error).Text();
  if (const std::optional<std::string> column = UnknownColumnOf(error)) {
    text.what = fmt::format("column {} is new to this stream", *column);
    text.next = "to add such columns, give the option mergeSchema => true";
  } else if (error.Code() == ErrorCode::kBadValue && !options.quarantine) {
    text.next += text.next.empty() ? "" : "; ";
    text.next +=
        "a stream takes its types from the option schema, and sets bad rows aside with quarantine => true";
  }
  return {error.Code(), text};
}

bool HasRule(const sql::ColumnDefinition& column) {
  return column.options.not_null || column.options.default_value || !column.generated.empty() ||
         column.identity;
}

}  // namespace

FileRows ReadFileRows(Context& context, const std::vector<SourceFile>& files, const Options& options,
                      const KnownColumns& known, const std::string& extra) try {
  Readers readers(context, files, options, known.columns);
  FileRows result;
  const auto plan = [&] {
    result = {known.columns};
    if (known.columns.empty() || options.merge_schema) Widen(result.columns, readers.Found());
    Destination destination = {.columns = result.columns, .numbers_files = !extra.empty()};
    for (std::size_t i = 0; i < result.columns.size(); ++i)
      destination.origins[result.columns[i].name] =
          i < known.columns.size() ? known.origin : Origin::kThisLoad;
    return destination;
  };
  context.gate.WithTrustedPaths([&] {
    readers.Read(plan, [&](const std::vector<Rows>& all) {
      if (!result.columns.empty()) result.rows = HoldAll(context, all, result.columns, extra);
    });
    if (readers.GetRejects().Count() > 0)
      result.rejects = "FROM " + context.engine.Hold(readers.GetRejects().Query());
  });
  readers.Warn(Asker::kStream, {result.columns.begin() + std::ssize(known.columns), result.columns.end()},
               true);
  return result;
} catch (const Error& error) {
  throw ForStream(error, options);
}

std::vector<Field> ParseColumns(Context& context, const std::string& list) {
  const auto refusal = [](std::string why) {
    return Error(ErrorCode::kInvalid, {.what = "the schema is no list of columns: " + std::move(why),
                                       .next = "write it as 'id BIGINT, name STRING'"});
  };
  try {
    const std::string script = "CREATE TABLE t (" + list + "\n)";
    const sql::Parameters none;
    sql::ScriptParser parser(script, none);
    const sql::Statement statement = parser.Next().value();
    const auto* create = std::get_if<sql::CreateTable>(&statement);
    if (create == nullptr || !parser.AtEnd() || !sql::StaysInBrackets(list))
      throw Error(ErrorCode::kInvalid, {.what = "it goes on past them"});
    if (!create->checks.empty() || std::ranges::any_of(create->columns, HasRule))
      throw Error(ErrorCode::kInvalid,
                  {.what = "NOT NULL, defaults and other rules go in the table's own list"});
    Schema unique;
    std::vector<std::string> items;
    for (const sql::ColumnDefinition& column : create->columns) {
      unique.AddColumn({.name = column.name.parts.back()});
      items.push_back(fmt::format("CAST(NULL AS {}) AS {}", column.type_if_instant.Text(),
                                  sql::QuoteName(column.name.parts.back())));
    }
    return context.engine.DescribeAsFields(fmt::format("SELECT {}", fmt::join(items, ", ")));
  } catch (const Error& error) {
    if (error.Code() == ErrorCode::kCancelled) throw;
    throw refusal(error.Text().what);
  }
}

std::string ColumnList(const std::vector<Field>& columns) {
  std::vector<std::string> items;
  items.reserve(columns.size());
  for (const Field& column : columns)
    items.push_back(sql::QuoteName(column.name) + ' ' + TypeName(column.type));
  return fmt::format("{}", fmt::join(items, ", "));
}

void Widen(std::vector<Field>& columns, const std::vector<Field>& found) {
  for (const Field& field : found) {
    const Field* known = FindByKey(columns, field.name);
    if (known == nullptr) {
      columns.push_back(field);
    } else if (known->type.kind == field.type.kind) {
      Widen(columns[known - columns.data()].type.children, field.type.children);
    }
  }
}

}  // namespace lochan::commands::load

// Respells what stands after FROM: names, time travel and LATERAL VIEW.
#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "sql/metadata_tables.h"
#include "sql/parser.h"
#include "sql/respell.h"
#include "sql/respeller.h"
#include "sql/selector.h"

namespace lochan::sql {
namespace {

bool IsOneOf(std::string_view name, Words names) {
  return std::ranges::any_of(names, [name](std::string_view other) { return EqualsIgnoreCase(name, other); });
}

bool IsPartOfTable(const std::string& word) { return IsMetadataTable(word) || ReadSelector(word); }

// As s.t.files and s.t.branch_x do.
bool NamesPartOfTable(const Name& name) {
  const std::size_t least_parts =
      !name.parts.empty() && EqualsIgnoreCase(name.parts[0], kCatalogName) ? 4 : 3;
  return name.parts.size() >= least_parts && IsPartOfTable(name.parts.back());
}

// What may follow a table, in either order.
struct TableSuffix {
  std::optional<Cursor> alias;    // The name, and the column names if there are any.
  std::optional<SqlText> travel;  // What goes inside the engine's AT (...).
};

std::optional<SqlText> AcceptTimeTravel(Cursor& cursor) {
  Cursor rest = cursor;
  rest.Accept("FOR");
  const bool version = rest.AcceptAny({"VERSION AS OF", "SYSTEM_VERSION AS OF"});
  if (!version && !rest.AcceptAny({"TIMESTAMP AS OF", "SYSTEM_TIME AS OF"})) return std::nullopt;
  cursor = rest;
  return (version ? "VERSION => " : "TIMESTAMP => ") + RespellConstant(TakeArithmetic(cursor));
}

// Delta's short forms: t@v3, and t@20260201130000000 for a time to the millisecond.
std::optional<SqlText> AcceptAtSign(Cursor& cursor) {
  if (cursor.Peek().spaced || !cursor.Accept("@")) return std::nullopt;
  constexpr std::size_t kTimeDigits = 17;
  const Token& token = cursor.Peek();
  const bool is_version = token.text.starts_with('v') || token.text.starts_with('V');
  const std::string_view digits = token.text.substr(is_version ? 1 : 0);
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string_view::npos ||
      (!is_version && digits.size() != kTimeDigits)) {
    cursor.FailExpecting("a version such as v3, or a time as yyyyMMddHHmmssSSS");
  }
  cursor.Take();
  return SqlText::From(token.offset,
                       is_version ? fmt::format("VERSION => {}", digits)
                                  : fmt::format("TIMESTAMP => strptime('{}', '%Y%m%d%H%M%S%g')", digits));
}

std::optional<Cursor> AcceptAlias(Cursor& cursor) {
  const bool bare = cursor.Peek().IsName() && cursor.Peek().use != WordUse::kKeyword;
  if (bare ? cursor.LooksAt("MINUS SELECT") : !cursor.Accept("AS")) return std::nullopt;
  const Cursor start = cursor;
  if (!cursor.Peek().IsName() && !cursor.Peek().IsString()) cursor.FailExpecting("an alias");
  cursor.Take();
  if (cursor.Peek().Is("(")) cursor.Skip();
  return cursor.Since(start);
}

TableSuffix AcceptSuffix(Cursor& cursor) {
  TableSuffix suffix;
  suffix.travel = AcceptAtSign(cursor);
  if (!suffix.travel) suffix.travel = AcceptTimeTravel(cursor);
  suffix.alias = AcceptAlias(cursor);
  if (!suffix.travel) suffix.travel = AcceptTimeTravel(cursor);
  return suffix;
}

void WriteAlias(Cursor alias, Writer& out) {
  out.Write(" AS ");
  const Token& name = alias.Take();
  out.Replace(name, QuoteName(name.Value()));
  while (!alias.AtEnd()) {
    const Token& token = alias.Take();
    if (token.IsName()) {
      out.Replace(token, QuoteName(token.Value()));
    } else {
      out.Copy(token);
    }
  }
}

bool QualifyTableChanges(Cursor& cursor, Respeller& respeller) {
  const Token& function = cursor.Peek();
  const TableWatcher& watcher = respeller.Watcher();
  if (!function.Is("table_changes") || !cursor.Peek(3).Is(",")) return false;
  if (watcher.table && cursor.Peek(2).IsString()) watcher.table(ParseName(cursor.Peek(2).Value()));
  if (!watcher.qualify) return false;
  cursor.Take();
  Cursor arguments = cursor.TakeGroup();
  const Name table = watcher.qualify(ParseName(arguments.Take().Value()));
  respeller.Out().Replace(function, "table_changes(" + QuoteString(TableReference(table).Text()));
  respeller.Respell(arguments);
  respeller.Out().Write(")");
  return true;
}

// Whether a WITH clause that ends before it, and is in scope, defines this name.
bool NamesCommonTable(const Token& name) {
  int depth = 0;
  const Token* body = nullptr;  // The last bracket in scope that follows AS.
  for (const Token* token = &name.Previous(); token->kind != TokenKind::kEnd; token = &token->Previous()) {
    if (token->Closes()) {
      ++depth;
    } else if (token->Opens() && depth > 0) {
      if (--depth == 0 && token->Previous().IsAny({"as", "materialized"})) body = token;
    } else if (depth == 0 && body != nullptr && token->Previous().IsAny({"with", "recursive", ","})) {
      if (token->IsName() && EqualsIgnoreCase(token->Value(), name.Value())) return true;
      body = nullptr;
    }
  }
  return false;
}

bool RespellStream(Cursor& cursor, Respeller& respeller) {
  const Token& word = cursor.Peek();
  const Token& next = cursor.Peek(1);
  if (!word.Is("stream")) return false;
  if (!next.Is("(") && (!next.IsName() || next.use == WordUse::kKeyword)) return false;
  if (!respeller.Watcher().stream) {
    // A table may be called stream, and have an alias.
    if (!next.Is("(") && !cursor.Peek(2).Is(".")) return false;
    cursor.Refuse("STREAM outside a pipeline step",
                  "leave out STREAM, or write CREATE OR REFRESH STREAMING TABLE");
  }
  cursor.Take();
  const StandIn stream = respeller.Watcher().stream(cursor);
  respeller.Out().Replace(word, stream.text);
  if (const std::optional<Cursor> alias = AcceptAlias(cursor)) {
    WriteAlias(*alias, respeller.Out());
  } else {
    respeller.Out().Write(" AS " + QuoteName(stream.alias));
  }
  return true;
}

bool RespellNamedTable(Cursor& cursor, Respeller& respeller) {
  if (RespellStream(cursor, respeller)) return true;
  if (cursor.Peek().IsAny({"read_files", "read_kafka", "read_amqp"}) && cursor.Peek(1).Is("(")) {
    cursor.Refuse(fmt::format("{} without STREAM", cursor.Peek().text),
                  cursor.Peek().Is("read_files")
                      ? "use read_csv, read_json or read_parquet, or in a streaming table STREAM read_files"
                      : "write STREAM before it, in CREATE OR REFRESH STREAMING TABLE");
  }
  Cursor rest = cursor;
  const TableWatcher& watcher = respeller.Watcher();
  if (watcher.table) SkipLive(rest);
  Name name = rest.ExpectName("a table");
  if (rest.Peek().Is("(")) return QualifyTableChanges(cursor, respeller);  // A table function.
  if (watcher.qualify && name.parts.size() > 1 && IsPartOfTable(name.parts.back()))
    name = watcher.qualify(name);
  const bool is_watched = watcher.table && (name.parts.size() > 1 || !NamesCommonTable(cursor.Peek()));
  const std::string stand_in = is_watched ? watcher.table(name) : "";
  Writer& out = respeller.Out();
  out.Replace(cursor.Peek(), stand_in.empty() ? TableReference(name).Text() : stand_in);
  cursor = rest;
  const TableSuffix suffix = AcceptSuffix(cursor);
  if (suffix.alias) {
    WriteAlias(*suffix.alias, out);
  } else if (NamesPartOfTable(name) || !stand_in.empty()) {
    out.Write(" AS " + QuoteName(name.parts.back()));
  }
  if (suffix.travel) out.Write(" AT (" + *suffix.travel + ")");
  return true;
}

bool IsLiteral(const Token& token) {
  return token.IsString() || token.kind == TokenKind::kNumber || token.kind == TokenKind::kParameter;
}

bool LooksAtInlineTable(const Cursor& cursor) {
  const Token& first = cursor.Peek(1);
  return cursor.Peek().Is("values") && (first.IsAny({"(", "-"}) || IsLiteral(first));
}

// The rows of VALUES (1, 2), (3, 4) or of VALUES 1, 2, which Spark allows with no brackets around them.
std::vector<Cursor> TakeInlineRows(Cursor& cursor) {
  cursor.Expect("VALUES");
  const bool bracketed = cursor.Peek().Is("(");
  const auto starts_row = [bracketed](const Token& token) {
    return bracketed ? token.Is("(") : IsLiteral(token) || token.IsAny({"-", "null"});
  };
  std::vector<Cursor> rows;
  do {
    rows.push_back(bracketed ? cursor.TakeGroup() : TakeArithmetic(cursor));
  } while (starts_row(cursor.Peek(1)) && cursor.Accept(","));
  if (cursor.LooksAt(", AS")) cursor.Take();
  return rows;
}

// DuckDB demands an alias here, so a list with none can have Spark's column names.
void RespellInlineTable(Cursor& cursor, Respeller& respeller) {
  Writer& out = respeller.Out();
  const Token& keyword = cursor.Peek();
  const std::vector<Cursor> rows = TakeInlineRows(cursor);
  out.Replace(keyword, "(VALUES ");
  for (const Cursor& row : rows) {
    out.Write(&row == rows.data() ? "(" : ", (");
    respeller.Respell(row);
    out.Write(")");
  }
  out.Write(")");
  if (const std::optional<Cursor> alias = AcceptAlias(cursor)) return WriteAlias(*alias, out);
  std::vector<SqlText> columns(Cursor(rows[0]).TakeList().size());
  for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = fmt::format("col{}", i + 1);
  out.Write(fmt::format(" AS values_{}(", keyword.offset) + Join(columns, ", ") + ")");
}

// The select list that a generator stands for, over the column `items`.
std::string_view GeneratorColumns(const Cursor& generator, std::size_t column_count) {
  const Token& name = generator.Peek();
  if (name.IsAny({"explode", "explode_outer"})) {
    return column_count == 2 ? "unnest(map_keys(items)), unnest(map_values(items))" : "unnest(items) AS col";
  }
  if (name.IsAny({"posexplode", "posexplode_outer"})) {
    return "CAST(generate_subscripts(items, 1) - 1 AS INTEGER) AS pos, unnest(items) AS col";
  }
  if (name.IsAny({"inline", "inline_outer"})) return "unnest(items, max_depth := 2)";
  generator.Refuse(fmt::format("LATERAL VIEW {}", name.text), "use explode, posexplode or inline");
}

}  // namespace

Name EngineName(const Name& name) {
  Name folded = name;
  if (NamesPartOfTable(name)) {
    folded.parts.pop_back();
    folded.parts.back() += "$" + name.parts.back();
  }
  std::vector<std::string>& parts = folded.parts;
  const std::ptrdiff_t first = !parts.empty() && EqualsIgnoreCase(parts[0], kCatalogName) ? 1 : 0;
  for (; std::ssize(parts) > first + 2; parts.erase(parts.begin() + first + 1))
    parts[first] += "." + parts[first + 1];
  return folded;
}

SqlText TableReference(const Name& name) {
  std::vector<std::string> parts = EngineName(name).parts;
  if (parts.size() == 2 && IsOneOf(parts[0], {"temp", "system", "memory", "information_schema"})) {
    parts.emplace(parts.begin(), kCatalogName);
  }
  std::string text;
  for (const std::string& part : parts) text += (text.empty() ? "" : ".") + QuoteName(part);
  return SqlText::From(name.offset, text);
}

bool RespellTable(Cursor& cursor, Respeller& respeller) {
  if (cursor.Peek().Is("(")) {
    respeller.RespellGroup(cursor, Context::kTables);
    return true;
  }
  // The engine would take a string for a table's name, or a file's.
  if (cursor.Peek().kind == TokenKind::kParameter) {
    cursor.Fail(ErrorCode::kSyntax, "a parameter is a value, and cannot name a table",
                "to read a file, write read_parquet(?), read_csv(?) or read_json(?)");
  }
  if (LooksAtInlineTable(cursor)) {
    RespellInlineTable(cursor, respeller);
    return true;
  }
  return cursor.Peek().IsName() && cursor.Peek().use != WordUse::kKeyword &&
         RespellNamedTable(cursor, respeller);
}

bool RespellLateralView(Cursor& cursor, Respeller& respeller) {
  const Token& start = cursor.Peek();
  if (!cursor.Accept("LATERAL VIEW")) return false;
  const bool outer = cursor.Accept("OUTER") || ToLower(cursor.Peek().text).ends_with("_outer");
  const Cursor generator = cursor;
  cursor.ExpectIdentifier("a function such as explode");
  const Cursor argument = cursor.ExpectGroup();
  const bool named = cursor.Peek().IsName() && cursor.Peek().use != WordUse::kKeyword;
  const std::string alias = named ? cursor.Take().Value() : fmt::format("lateral_view_{}", start.offset);
  std::vector<SqlText> columns;
  if (cursor.Accept("AS") || (cursor.Peek().IsName() && cursor.Peek().use != WordUse::kKeyword)) {
    columns.emplace_back(QuoteName(cursor.ExpectIdentifier("a column's name")));
    while (cursor.Accept(",")) columns.emplace_back(QuoteName(cursor.ExpectIdentifier("a column's name")));
  }

  Writer& out = respeller.Out();
  out.Replace(start, fmt::format("{} JOIN LATERAL (SELECT {} FROM (SELECT ", outer ? "LEFT" : "CROSS",
                                 GeneratorColumns(generator, columns.size())));
  respeller.Respell(argument);
  out.Write(" AS items)) AS " + QuoteName(alias));
  if (!columns.empty()) out.Write("(" + Join(columns, ", ") + ")");
  if (outer) out.Write(" ON true");
  return true;
}

void SkipLive(Cursor& cursor) {
  if (cursor.Peek().text != "LIVE" || !cursor.Peek(1).Is(".")) return;
  cursor.Take();
  cursor.Take();
}

MergeSource ReadMergeSource(Cursor table) {
  MergeSource source{.text = RespellTables(table)};
  Cursor sample = table;
  sample.TakeUntil({"tablesample", "sample"});
  if (LooksAtInlineTable(table)) {
    TakeInlineRows(table);
  } else if (table.Peek().IsName()) {
    const Name name = table.ExpectName("a table");
    const bool is_call = table.Peek().Is("(");
    source.alias = name.parts.back();
    source.qualifier = is_call ? QuoteName(source.alias) : TableReference(name);
    if (is_call) table.Skip();
    if (!is_call && sample.AtEnd()) source.name = name;
  } else {
    table.Skip();
  }
  if (const TableSuffix suffix = AcceptSuffix(table); suffix.alias) {
    source.alias = suffix.alias->Peek().Value();
    source.qualifier = QuoteName(source.alias);
  }
  table.TakeUntil({"join"});
  // Each side of a join has a name of its own.
  return table.AtEnd() ? source : MergeSource{.text = source.text, .is_join = true};
}

}  // namespace lochan::sql

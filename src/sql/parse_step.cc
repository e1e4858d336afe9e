// Streaming tables, materialized views and APPLY CHANGES, as Databricks spells them.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "sql/columns.h"
#include "sql/refusals.h"
#include "sql/respell.h"
#include "sql/spark_step.h"
#include "sql/statements.h"
#include "sql/step.h"

namespace lochan::sql {
namespace {

// From after the word STREAM.
StreamSource ParseStreamSource(Cursor& cursor) {
  StreamSource source;
  Cursor group = cursor.Peek().Is("(") ? cursor.TakeGroup() : cursor;
  const bool is_bracketed = group.Offset() != cursor.Offset();
  Cursor& inside = is_bracketed ? group : cursor;
  SkipLive(inside);
  source.table = inside.ExpectName("a table, or a function such as read_files");
  if (inside.Peek().Is("(")) {
    source.function = ToLower(source.table.parts.back());
    source.table.parts.clear();
    if (source.function == "table_changes") {
      Cursor arguments = Cursor(inside).TakeGroup();
      source.table.parts = ParseName(arguments.ExpectString("a table's name")).parts;
    }
    source.arguments = ParseArguments(inside);
  }
  if (is_bracketed) inside.ExpectEnd();
  source.skips_changes = source.function.empty() && cursor.Accept("WITH ( SKIPCHANGECOMMITS )");
  return source;
}

TableWatcher WatcherFor(Step& step) {
  return {.table =
              [&step](const Name& name) {
                step.reads.push_back(name);
                return std::string();
              },
          .stream =
              [&step](Cursor& cursor) {
                if (step.kind == Step::Kind::kMaterializedView) {
                  cursor.Fail(ErrorCode::kSyntax, "a materialized view reads whole tables, and no STREAM",
                              "leave out STREAM, or write CREATE OR REFRESH STREAMING TABLE");
                }
                const StreamSource& source = step.streams.emplace_back(ParseStreamSource(cursor));
                if (source.function.empty() || source.function == "table_changes")
                  step.reads.push_back(source.table);
                return StandIn{StreamName(step.streams.size() - 1),
                               source.function.empty() ? source.table.parts.back() : source.function};
              }};
}

void NoteMetadata(Cursor cursor, Step& step) {
  while (!cursor.AtEnd()) {
    const Token& token = cursor.Take();
    if (!token.IsName() || !EqualsIgnoreCase(token.Value(), kMetadataColumn)) continue;
    step.mentions_metadata = true;
    step.selects_metadata |= token.Next().IsAny({",", "from"});
  }
}

// One in a subquery is over other rows.
void RefuseWindows(Cursor cursor) {
  if (cursor.LooksAtQuery() && !cursor.Peek().Is("(")) return;
  while (!cursor.AtEnd()) {
    if (cursor.Peek().Is("over") && cursor.Peek().Previous().Closes()) {
      cursor.Fail(ErrorCode::kUnsupported, "a window function would see only one batch of a stream at a time",
                  "put this expectation on a MATERIALIZED VIEW");
    }
    if (cursor.Peek().Opens()) {
      RefuseWindows(cursor.TakeGroup());
    } else {
      cursor.Take();
    }
  }
}

bool AcceptExpectation(Cursor& item, Step& step) {
  if (!item.Peek().Is("constraint") || !item.Peek(2).Is("expect")) return false;
  item.Take();
  const Cursor start = item;
  Expectation expectation{.name = item.ExpectIdentifier("the expectation's name")};
  if (std::ranges::count(step.expectations, expectation.name, &Expectation::name) > 0)
    start.Fail(ErrorCode::kSyntax, fmt::format("there are two expectations named {}", expectation.name));
  item.Expect("EXPECT");
  const Cursor condition = item.ExpectGroup();
  expectation.condition = RespellCondition(condition, WatcherFor(step));
  if (step.kind == Step::Kind::kStreamingTable) RefuseWindows(condition);
  if (item.Accept("ON VIOLATION")) {
    if (!item.LooksAt("DROP ROW") && !item.LooksAt("FAIL UPDATE"))
      item.FailExpecting("DROP ROW or FAIL UPDATE");
    expectation.action = item.Take().Is("drop") ? Expectation::Action::kDrop : Expectation::Action::kFail;
    item.Take();
  }
  step.expectations.push_back(std::move(expectation));
  return true;
}

// A table's name and clauses. Returns the names of the query's columns, if they are listed with no types.
std::vector<SqlText> ParseHead(Cursor& cursor, Step& step) {
  const Cursor start = cursor;
  SkipLive(cursor);
  TableHead head = ParseTableHead(cursor, [&](Cursor& item) { return AcceptExpectation(item, step); });
  if (head.table.clone_of) start.Refuse("a clone in a pipeline");
  step.table = std::move(head.table);
  try {
    if (IsForSpark(step) && !cursor.Peek().IsAny({"as", "schedule"})) {
      throw Error(ErrorCode::kUnsupported,
                  {.what = "APPLY CHANGES cannot run on Spark",
                   .next = "mark a streaming table before it, or leave the mark out"});
    }
  } catch (const Error& error) {
    start.Fail(error.Code(), error.Text().what, error.Text().next);
  }
  return std::move(head.query_columns);
}

Statement Finished(Step step, const Cursor& start) {
  step.source = start.Source();
  // A table's column of that name is like any other.
  step.mentions_metadata &= std::ranges::any_of(
      step.streams, [](const StreamSource& source) { return source.table.parts.empty(); });
  return DefineStep{std::make_shared<const Step>(std::move(step))};
}

std::vector<Name> ParseColumnList(Cursor& cursor) {
  if (cursor.Peek().Is("(")) return ParseNames(cursor);
  std::vector<Name> names = {cursor.ExpectName("a column")};
  while (cursor.Accept(",")) names.push_back(cursor.ExpectName("a column"));
  return names;
}

Cursor TakeClause(Cursor& cursor) {
  return cursor.TakeUntil([](const Cursor& at) {
    return std::ranges::any_of(
        Words{"APPLY AS", "SEQUENCE BY", "COLUMNS", "STORED AS", "TRACK HISTORY", "IGNORE NULL UPDATES"},
        [&](std::string_view phrase) { return at.LooksAt(phrase); });
  });
}

// Databricks writes operation = "DELETE", where a column could hardly be meant.
SqlText RespellDeletes(const Cursor& condition) {
  if (condition.Size() != 3 || !condition.Peek(1).Is("=")) return RespellExpression(condition);
  return RespellExpression(condition.WithoutLast(2)) + " = " + RespellConstant(condition.Last(1));
}

bool AcceptChangeClause(Cursor& cursor, ApplyChanges& changes) {
  RefuseAny(cursor, "APPLY CHANGES ... ",
            {{"IGNORE NULL UPDATES", "send whole rows, or use MERGE"},
             {"APPLY AS TRUNCATE", "use --full-refresh"},
             {"TRACK HISTORY", "leave columns out with COLUMNS * EXCEPT"}});
  if (cursor.AcceptAny({"FORMAT DEBEZIUM", "FORMAT DMS"})) {
    changes.records =
        cursor.Peek().Previous().Is("dms") ? ApplyChanges::Records::kDms : ApplyChanges::Records::kDebezium;
  } else if (cursor.Accept("KEYS")) {
    changes.keys = ParseNames(cursor);
  } else if (cursor.Accept("WHERE")) {
    changes.where = RespellExpression(TakeClause(cursor));
  } else if (cursor.Accept("APPLY AS DELETE WHEN")) {
    changes.deletes = RespellDeletes(TakeClause(cursor));
  } else if (cursor.Accept("SEQUENCE BY")) {
    Cursor terms = TakeClause(cursor);
    if (terms.IsGroup()) terms = terms.TakeGroup();
    if (terms.AtEnd()) terms.FailExpecting("a column");
    for (const Cursor& term : terms.TakeList()) changes.sequence.push_back(RespellExpression(term));
  } else if (cursor.Accept("COLUMNS * EXCEPT")) {
    changes.except = ParseColumnList(cursor);
  } else if (cursor.Accept("COLUMNS")) {
    if (!cursor.Accept("*")) changes.columns = ParseColumnList(cursor);
  } else if (cursor.Accept("STORED AS SCD TYPE")) {
    if (cursor.Peek().Digits() != "1" && cursor.Peek().Digits() != "2") cursor.FailExpecting("1 or 2");
    changes.keeps_history = cursor.Take().Digits() == "2";
  } else {
    return false;
  }
  return true;
}

void RequireStream(const Cursor& query, const Step& step) {
  if (!step.streams.empty()) return;
  query.Fail(ErrorCode::kSyntax, "this reads no STREAM, so each run would take the same rows again",
             "write FROM STREAM before the table or function, or make it a MATERIALIZED VIEW");
}

Statement ParseApplyChanges(Cursor& cursor, const Cursor& start) {
  Step step;
  if (!ParseHead(cursor, step).empty()) cursor.Fail(ErrorCode::kSyntax, "each column needs a type");
  cursor.Expect("FROM");
  NoteMetadata(cursor, step);
  const Cursor from = cursor.TakeUntil([](const Cursor& at) {
    return at.LooksAt("KEYS (") || at.LooksAt("FORMAT DEBEZIUM") || at.LooksAt("FORMAT DMS");
  });
  step.table.query = "SELECT * FROM " + RespellTables(from, WatcherFor(step));
  ApplyChanges& changes = step.changes.emplace();
  while (AcceptChangeClause(cursor, changes)) {
  }
  if (changes.keys.empty()) cursor.FailExpecting("KEYS (...)");
  RequireStream(from, step);
  return Finished(std::move(step), start);
}

Statement ParseTableStep(Cursor& cursor, Step::Kind kind, const Cursor& start) {
  Step step{.kind = kind,
            .refreshes = start.LooksAt("CREATE OR REFRESH"),
            .replaces = start.LooksAt("CREATE OR REPLACE")};
  const std::vector<SqlText> names = ParseHead(cursor, step);
  RefuseAny(cursor, "", {{"SCHEDULE", "use `lochan run` from cron, or with --follow"}});
  if (kind == Step::Kind::kStreamingTable && cursor.AtEnd() && names.empty())
    return Finished(std::move(step), start);
  cursor.Expect("AS");
  const Cursor query = cursor.TakeRest();
  NoteMetadata(query, step);
  step.query_source = query.Source();
  step.table.query = IsForSpark(step) ? SqlText(WithStandIns(query, WatcherFor(step)))
                                      : RespellQuery(query, WatcherFor(step));
  if (!names.empty()) {
    const SqlText alias = ") AS query(" + Join(names, ", ") + ")";
    step.table.query = "SELECT * FROM (" + *step.table.query + alias;
    step.query_source = "SELECT * FROM (" + step.query_source + alias.Text();
  }
  if (kind == Step::Kind::kStreamingTable) RequireStream(query, step);
  return Finished(std::move(step), start);
}

}  // namespace

std::string StreamName(std::size_t number) { return QuoteName(fmt::format("#stream {}", number)); }

std::optional<Statement> AcceptStep(Cursor& cursor) {
  const Cursor start = cursor;
  if (cursor.AcceptAny({"APPLY CHANGES INTO", "AUTO CDC INTO"})) return ParseApplyChanges(cursor, start);
  if (cursor.AcceptAny({"REFRESH MATERIALIZED VIEW", "REFRESH STREAMING TABLE"}))
    return Refresh{.table = cursor.ExpectName("a table's name"), .is_full = cursor.Accept("FULL")};
  if (cursor.AcceptAny({"CREATE OR REFRESH", "CREATE OR REPLACE", "CREATE"})) {
    if (cursor.AcceptAny({"STREAMING TABLE", "STREAMING LIVE TABLE"}))
      return ParseTableStep(cursor, Step::Kind::kStreamingTable, start);
    if (cursor.AcceptAny({"MATERIALIZED VIEW", "LIVE TABLE"}))
      return ParseTableStep(cursor, Step::Kind::kMaterializedView, start);
    if (cursor.Accept("FLOW") && cursor.Peek(1).Is("as")) {
      cursor.Take();
      cursor.Take();
      if (cursor.AcceptAny({"APPLY CHANGES INTO", "AUTO CDC INTO"})) return ParseApplyChanges(cursor, start);
      cursor.Refuse("a flow that inserts", "join the streams with UNION ALL in one streaming table");
    }
    if (start.LooksAt("CREATE OR REFRESH")) cursor.FailExpecting("STREAMING TABLE or MATERIALIZED VIEW");
  }
  cursor = start;
  return std::nullopt;
}

}  // namespace lochan::sql

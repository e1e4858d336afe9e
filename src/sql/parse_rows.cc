// INSERT, UPDATE, DELETE and MERGE.
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "sql/refusals.h"
#include "sql/respell.h"
#include "sql/statements.h"

namespace lochan::sql {
namespace {

constexpr std::string_view kUseMerge = "use MERGE";

// DuckDB's endings, which would otherwise pass into the last expression or query.
void RefuseEndings(Cursor cursor) {
  cursor.TakeUntil([](const Cursor& at) {
    if (at.LooksAt("ON CONFLICT") && at.Peek(2).IsAny({"(", "do", "on"})) return true;
    return at.Peek().Is("returning") && at.Peek().Previous().EndsOperand() && at.Size() > 1 &&
           !at.Peek(1).IsAny({",", "=", "from"});
  });
  RefuseAny(cursor, "", {{"ON CONFLICT", kUseMerge}, {"RETURNING", "query the table afterwards"}});
}

std::optional<SqlText> ParseValue(const Cursor& value,
                                  SqlText (*respell)(const Cursor&) = RespellExpression) {
  if (value.Size() == 1 && value.Peek().Is("default")) return std::nullopt;
  return respell(value);
}

std::vector<Name> ParseColumnNames(Cursor& cursor) {
  std::vector<Name> names;
  cursor.ExpectEach([&names](Cursor& item) { names.push_back(item.ExpectName("a column's name")); });
  return names;
}

// Pairs the columns with the values in the bracket that comes next.
std::vector<Assignment> ParseValuesFor(std::vector<Name> columns, Cursor& cursor) {
  const Cursor start = cursor;
  const std::vector<Cursor> values = cursor.ExpectGroup().TakeList();
  if (values.empty()) start.FailExpecting("values");
  if (columns.empty()) {
    for (const Cursor& value : values) columns.push_back({.offset = value.Offset()});
  }
  if (values.size() != columns.size()) {
    start.Fail(ErrorCode::kSyntax, fmt::format("the number of values, {}, is not the number of columns, {}",
                                               values.size(), columns.size()));
  }
  std::vector<Assignment> assignments;
  assignments.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    assignments.push_back({.column = std::move(columns[i]), .value = ParseValue(values[i])});
  }
  return assignments;
}

// (a, b) = (1, 2)
std::vector<Assignment> ParseRowAssignment(Cursor& cursor) {
  std::vector<Name> columns = ParseColumnNames(cursor);
  cursor.Expect("=");
  cursor.Accept("ROW");
  if (columns.size() > 1 && cursor.LooksAtQuery()) {
    cursor.Refuse("setting several columns from one subquery", "use UPDATE ... FROM, or MERGE");
  }
  if (cursor.LooksAtQuery()) return {{.column = columns[0], .value = RespellExpression(cursor.TakeRest())}};
  std::vector<Assignment> assignments = ParseValuesFor(std::move(columns), cursor);
  cursor.ExpectEnd();
  return assignments;
}

std::vector<Assignment> ParseAssignments(Cursor list) {
  if (list.AtEnd()) list.FailExpecting("a column's name");
  std::vector<Assignment> assignments;
  for (Cursor item : list.TakeList()) {
    if (item.Peek().Is("(")) {
      std::ranges::move(ParseRowAssignment(item), std::back_inserter(assignments));
      continue;
    }
    Name column = item.ExpectName("a column's name");
    item.Expect("=");
    assignments.push_back({.column = std::move(column), .value = ParseValue(item)});
  }
  return assignments;
}

// A condition is placed inside a larger query, where a clause behind it would apply to something else.
SqlText ParseCondition(Cursor condition) {
  SqlText text =
      RespellExpression(condition.TakeUntil({",", "where", "order", "limit", "offset", "group", "having",
                                             "qualify", "union", "except", "intersect", "select"}));
  condition.ExpectEnd();
  return text;
}

std::optional<SqlText> AcceptWhere(Cursor& cursor) {
  if (!cursor.Accept("WHERE")) return std::nullopt;
  return ParseCondition(cursor.TakeRest());
}

// Nullopt unless all that is left is a bare VALUES list. A row of one value needs no brackets.
std::optional<ValuesList> AcceptValuesList(Cursor cursor) {
  if (!cursor.Accept("VALUES")) return std::nullopt;
  if (cursor.AtEnd()) cursor.FailExpecting("a row");
  Cursor list = cursor.TakeUntil({"as", "order", "limit", "offset", "union", "except", "intersect"});
  if (!cursor.AtEnd()) return std::nullopt;
  ValuesList rows;
  for (Cursor row : list.TakeList()) {
    const Cursor start = row;
    if (row.Peek().Is("(") && row.Peek(row.Peek().length).Is("(")) {
      row.Skip();
      row.FailExpecting("a comma between the rows");
    }
    auto& values = rows.emplace_back();
    for (const Cursor& value :
         row.IsGroup() && !row.LooksAtQuery() ? row.TakeGroup().TakeList() : std::vector{row}) {
      values.push_back(ParseValue(value, RespellConstant));
    }
    if (values.empty()) start.Fail(ErrorCode::kSyntax, "this row has no values");
    if (values.size() != rows.front().size()) {
      start.Fail(ErrorCode::kSyntax,
                 fmt::format("the number of values in this row is {}, but in the first it is {}",
                             values.size(), rows.front().size()));
    }
  }
  return rows;
}

std::variant<SqlText, ValuesList> ParseRows(Cursor rows, const SqlText& ctes) {
  if (rows.Accept("DEFAULT VALUES")) {
    rows.ExpectEnd();
    return ValuesList();
  }
  if (ctes.Empty()) {
    if (std::optional<ValuesList> values = AcceptValuesList(rows)) return std::move(*values);
  }
  // Only after FROM can a VALUES list have an alias, and only in brackets a second WITH clause.
  SqlText query = RespellQuery(rows);
  if (rows.Peek().Is("values")) {
    const Cursor start = rows;
    rows.TakeUntil({"as"});
    if (!rows.AtEnd()) query = "SELECT * FROM " + RespellTables(start);
  }
  if (ctes.Empty()) return query;
  return "WITH " + ctes + " " + (rows.Peek().Is("with") ? "SELECT * FROM (" + query + ")" : query);
}

std::vector<Assignment> ParsePartitionValues(Cursor& cursor) {
  std::vector<Assignment> values;
  cursor.ExpectEach([&values](Cursor& item) {
    Assignment& assignment = values.emplace_back(item.ExpectName("a partition column"));
    if (item.Accept("=")) assignment.value = RespellConstant(item.TakeUntil({","}));
  });
  return values;
}

// The condition of REPLACE WHERE runs straight into the rows.
bool LooksAtRows(const Cursor& cursor) {
  if (!cursor.Peek().Previous().EndsOperand() || cursor.LooksAt("WITH TIME ZONE")) return false;
  return cursor.Peek().Is("values") || cursor.LooksAtQuery();
}

bool AcceptInsertClause(Cursor& cursor, Insert& insert) {
  if (insert.partition.empty() && cursor.Accept("PARTITION")) {
    insert.partition = ParsePartitionValues(cursor);
    RefuseAny(cursor, "PARTITION ... ", {{"IF NOT EXISTS"}});
  } else if (insert.columns.empty() && !insert.by_name && cursor.Peek().Is("(") && !cursor.LooksAtQuery()) {
    insert.columns = ParseColumnNames(cursor);
  } else if (insert.columns.empty() && cursor.Accept("BY NAME")) {
    insert.by_name = true;
  } else if (!insert.replace_where && !insert.overwrite && cursor.Accept("REPLACE WHERE")) {
    insert.replace_where = ParseCondition(cursor.TakeUntil(LooksAtRows));
  } else {
    return cursor.Accept("BY POSITION");
  }
  return true;
}

MergeClause::When ParseMergeWhen(Cursor& cursor) {
  cursor.Expect("WHEN");
  if (cursor.Accept("MATCHED")) return MergeClause::When::kMatched;
  if (cursor.Accept("NOT MATCHED BY SOURCE")) return MergeClause::When::kNotMatchedBySource;
  if (cursor.AcceptAny({"NOT MATCHED BY TARGET", "NOT MATCHED"})) return MergeClause::When::kNotMatched;
  cursor.FailExpecting("MATCHED or NOT MATCHED");
}

// DuckDB's bare UPDATE and INSERT go by position; as every other form of them does, ours go by name.
bool AcceptAllColumns(Cursor& action) {
  RefuseAny(action, "MERGE ... ", {{"BY POSITION", "list the columns"}});
  const bool by_name = action.Accept("BY NAME");
  const bool star = action.AcceptAny({"SET *", "*"});
  if (star) RefuseAny(action, "MERGE ... * ", {{"EXCEPT", "list the columns"}});
  return by_name || star || action.AtEnd();
}

void ParseMergeInsert(Cursor& action, MergeClause& clause) {
  clause.action = MergeClause::Action::kInsert;
  clause.star = AcceptAllColumns(action);
  if (clause.star) return;
  std::vector<Name> columns = action.Peek().Is("(") ? ParseColumnNames(action) : std::vector<Name>();
  action.Expect("VALUES");
  clause.assignments = ParseValuesFor(std::move(columns), action);
}

void ParseMergeUpdate(Cursor& action, MergeClause& clause) {
  clause.action = MergeClause::Action::kUpdate;
  const Cursor start = action;
  clause.star = AcceptAllColumns(action);
  if (clause.star && clause.when == MergeClause::When::kNotMatchedBySource) {
    start.Fail(ErrorCode::kSyntax, "WHEN NOT MATCHED BY SOURCE has no source row to copy",
               "list the columns");
  }
  if (clause.star) return;
  action.Expect("SET");
  clause.assignments = ParseAssignments(action.TakeUntil({"where"}));
}

MergeClause ParseMergeClause(Cursor& cursor) {
  MergeClause clause{.offset = cursor.Offset()};
  clause.when = ParseMergeWhen(cursor);
  if (cursor.Accept("AND")) clause.condition = ParseCondition(cursor.TakeUntil({"then"}));
  cursor.Expect("THEN");
  Cursor action = cursor.TakeUntil({"when"});
  RefuseAny(action, "MERGE ... THEN ", {{"ERROR"}});
  if (action.Accept("DO NOTHING")) {
    clause.action = MergeClause::Action::kNothing;
  } else if (clause.when == MergeClause::When::kNotMatched) {
    action.Expect("INSERT");
    ParseMergeInsert(action, clause);
  } else if (action.Accept("DELETE")) {
    clause.action = MergeClause::Action::kDelete;
  } else if (action.Accept("UPDATE")) {
    ParseMergeUpdate(action, clause);
  } else {
    action.FailExpecting("UPDATE or DELETE");
  }
  action.ExpectEnd();
  return clause;
}

// The source may be a join, so the condition is the one behind the last ON.
void ParseMergeSource(Cursor cursor, Merge& merge) {
  const Cursor start = cursor;
  std::optional<Cursor> source;
  Cursor condition = cursor;
  for (cursor.TakeUntil({"on"}); !cursor.AtEnd(); cursor.TakeUntil({"on"})) {
    source = cursor.Since(start);
    cursor.Take();
    condition = cursor;
  }
  if (!source) {
    condition.TakeUntil({"using"});
    RefuseAny(condition, "MERGE with a second ", {{"USING", "write ON target.id = source.id"}});
    cursor.FailExpecting("ON");
  }
  merge.source = ReadMergeSource(*source);
  merge.on = ParseCondition(condition);
  while (!condition.AtEnd()) {
    const Token& token = condition.Take();
    if (token.IsName() && token.use != WordUse::kKeyword) merge.names_in_on.push_back(token.Value());
  }
}

}  // namespace

Target ParseTarget(Cursor& cursor) {
  Target target{.name = cursor.ExpectName("a table's name")};
  const Token& next = cursor.Peek();
  if (cursor.Accept("AS") || (next.IsName() && next.use != WordUse::kKeyword && !next.Is("set"))) {
    target.alias = cursor.ExpectIdentifier("an alias");
  }
  return target;
}

Insert ParseInsert(Cursor& cursor, const SqlText& ctes) {
  RefuseAny(cursor, "INSERT ",
            {{"OR REPLACE", kUseMerge},
             {"OR IGNORE", kUseMerge},
             {"OVERWRITE DIRECTORY", "use COPY (SELECT ...) TO 'file'"},
             {"OVERWRITE LOCAL DIRECTORY", "use COPY (SELECT ...) TO 'file'"}});
  RefuseEndings(cursor);
  Insert insert;
  insert.evolve_schema = cursor.Accept("WITH SCHEMA EVOLUTION");
  insert.overwrite = cursor.Accept("OVERWRITE");
  if (!cursor.Accept("INTO") && !insert.overwrite) cursor.FailExpecting("INTO or OVERWRITE");
  cursor.Accept("TABLE");
  insert.table = cursor.ExpectName("a table's name");
  while (AcceptInsertClause(cursor, insert)) {
  }
  insert.rows = ParseRows(cursor.TakeRest(), ctes);
  return insert;
}

Update ParseUpdate(Cursor& cursor, const SqlText& ctes) {
  RefuseEndings(cursor);
  Update update{.ctes = ctes, .target = ParseTarget(cursor)};
  cursor.Expect("SET");
  update.assignments = ParseAssignments(cursor.TakeUntil([](const Cursor& at) {
    return LooksAtFromClause(at) || at.Peek().IsKeyword({"where"}) ||
           (at.Peek().IsKeyword({"order", "limit"}) && at.Peek().Previous().EndsOperand() &&
            !at.Peek(1).Is("="));
  }));
  if (cursor.Accept("FROM")) update.from = RespellTables(cursor.TakeUntil({"where"}));
  update.where = AcceptWhere(cursor);
  return update;
}

Delete ParseDelete(Cursor& cursor, const SqlText& ctes) {
  RefuseEndings(cursor);
  cursor.Expect("FROM");
  Delete deletion{.ctes = ctes, .target = ParseTarget(cursor)};
  if (cursor.Accept("USING")) deletion.using_tables = RespellTables(cursor.TakeUntil({"where"}));
  deletion.where = AcceptWhere(cursor);
  return deletion;
}

Merge ParseMerge(Cursor& cursor, const SqlText& ctes) {
  RefuseEndings(cursor);
  Merge merge{.ctes = ctes, .evolve_schema = cursor.Accept("WITH SCHEMA EVOLUTION")};
  cursor.Expect("INTO");
  merge.target = ParseTarget(cursor);
  cursor.Expect("USING");
  ParseMergeSource(cursor.TakeUntil({"when"}), merge);
  merge.clauses.push_back(ParseMergeClause(cursor));
  while (!cursor.AtEnd()) merge.clauses.push_back(ParseMergeClause(cursor));
  return merge;
}

}  // namespace lochan::sql

// COPY INTO a table, and COPY ... TO a file.
#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "sql/parser.h"
#include "sql/properties.h"
#include "sql/refusals.h"
#include "sql/respell.h"
#include "sql/statements.h"

namespace lochan::sql {
namespace {

// Takes `word [=]`.
bool AcceptSetting(Cursor& cursor, std::string_view word) {
  if (!cursor.Accept(word)) return false;
  cursor.Accept("=");
  return true;
}

bool AcceptCopyIntoClause(Cursor& cursor, CopyInto& copy) {
  if (copy.file_format.empty() && AcceptSetting(cursor, "FILEFORMAT")) {
    copy.file_format = ToLower(ParsePropertyValue(cursor));
  } else if (!copy.pattern && AcceptSetting(cursor, "PATTERN")) {
    copy.pattern = cursor.ExpectString("a pattern");
  } else if (AcceptSetting(cursor, "FILES")) {
    cursor.ExpectEach([&copy](Cursor& item) { copy.files.push_back(item.ExpectString("a file's name")); });
  } else if (AcceptSetting(cursor, "FORMAT_OPTIONS") || AcceptSetting(cursor, "COPY_OPTIONS")) {
    Properties options;
    ParseProperties(cursor, options);
    for (auto& [key, value] : options) copy.options[ToLower(key)] = std::move(value);
  } else {
    return false;
  }
  return true;
}

CopyInto ParseCopyInto(Cursor& cursor) {
  constexpr std::string_view kUseInsert = "use INSERT INTO ... SELECT ... FROM 'file'";
  CopyInto copy{.table = cursor.ExpectName("a table's name")};
  if (cursor.Peek().Is("(")) cursor.Refuse("COPY INTO with a list of columns", kUseInsert);
  cursor.Expect("FROM");
  if (cursor.Peek().Is("(")) cursor.Refuse("COPY INTO from a query", kUseInsert);
  copy.source = cursor.ExpectString("a file or folder");
  while (AcceptCopyIntoClause(cursor, copy)) {
  }
  RefuseAny(cursor, "COPY INTO ... ", {{"VALIDATE"}, {"WITH"}});
  return copy;
}

SqlText ParseCopySource(Cursor& cursor) {
  if (cursor.Peek().Is("(")) return RespellQuery(cursor.TakeGroup());
  const Name table = cursor.ExpectName("a table, or a query in brackets");
  const SqlText columns = cursor.Peek().Is("(") ? RespellExpression(cursor.TakeGroup()) : "*";
  return "SELECT " + columns + " FROM " + TableReference(table);
}

void ParseCopyOption(Cursor& cursor, CopyTo& copy) {
  const Cursor start = cursor;
  if (cursor.Peek().kind != TokenKind::kWord) cursor.FailExpecting("an option's name");
  const std::string key = ToLower(cursor.Take().text);
  cursor.Accept("=");
  const Cursor value = cursor.TakeUntil({","});
  if (!copy.options.emplace(key, value.AtEnd() ? SqlText() : RespellExpression(value)).second) {
    start.Fail(ErrorCode::kSyntax, fmt::format("the option {} is given twice", key));
  }
}

}  // namespace

Statement ParseCopy(Cursor& cursor) {
  if (cursor.Accept("INTO")) return ParseCopyInto(cursor);
  RefuseAny(cursor, "COPY ", {{"FROM DATABASE"}});
  CopyTo copy{.query = ParseCopySource(cursor)};
  RefuseAny(cursor, "COPY ... ", {{"FROM", "use COPY INTO table FROM 'file'"}});
  cursor.Expect("TO");
  copy.path = cursor.ExpectString("a file's name");
  if (cursor.Accept("WITH") || !cursor.AtEnd()) {
    cursor.ExpectEach([&copy](Cursor& item) { ParseCopyOption(item, copy); });
  }
  return copy;
}

}  // namespace lochan::sql

// SET, RESET, USE and EXPLAIN.
#include <fmt/format.h>

#include "base/text.h"
#include "sql/properties.h"
#include "sql/refusals.h"
#include "sql/respell.h"
#include "sql/statements.h"

namespace lochan::sql {
namespace {

constexpr std::string_view kTimeZone = "timezone";

std::string ParseSettingName(Cursor& cursor) {
  if (cursor.Accept("TIME ZONE")) return std::string(kTimeZone);
  if (cursor.Peek(1).IsName() && !cursor.Peek(1).Is("to")) {
    RefuseAny(cursor, "a setting's scope ", {{"LOCAL", "leave it out"}});
    if (cursor.Peek().IsAny({"variable", "var"})) {
      cursor.Refuse("a variable", "pass values with --param NAME=VALUE, and write :NAME");
    }
    cursor.AcceptAny({"SESSION", "GLOBAL"});
  }
  const std::string name = ToLower(ParsePropertyKey(cursor));
  return name == "spark.sql.session.timezone" ? std::string(kTimeZone) : name;
}

}  // namespace

Statement ParseSet(Cursor& cursor) {
  const bool time_zone = cursor.LooksAt("TIME ZONE");
  Set set{.name = ParseSettingName(cursor)};
  if (!cursor.AcceptAny({"=", "TO"}) && !time_zone) {
    if (cursor.AtEnd())
      cursor.Refuse("SET with no value", "read a setting with SELECT current_setting('name')");
    cursor.FailExpecting("=");
  }
  if (cursor.Accept("DEFAULT") || (time_zone && cursor.Accept("LOCAL"))) return set;
  // As in Spark, a value needs no quotes: SET memory_limit = 1 GB.
  set.value = cursor.Size() > 1 ? cursor.TakeRest().Source() : ParsePropertyValue(cursor);
  return set;
}

Statement ParseReset(Cursor& cursor) { return Set{.name = ParseSettingName(cursor)}; }

Statement ParseUse(Cursor& cursor) {
  const bool catalog = cursor.Size() > 1 && cursor.Accept("CATALOG");
  if (cursor.Size() > 1 && !catalog) cursor.AcceptAny({"SCHEMA", "DATABASE", "NAMESPACE"});
  Use use{.space = cursor.ExpectName(catalog ? "a catalog's name" : "a schema's name")};
  if (catalog) use.space.parts.emplace_back("default");
  return use;
}

Statement ParseExplain(Cursor& cursor) {
  Explain explain{.analyze = cursor.AcceptAny({"ANALYZE", "ANALYSE", "( ANALYZE )"})};
  cursor.AcceptAny({"EXTENDED", "FORMATTED", "COST", "VERBOSE"});
  Cursor body = cursor;
  AcceptCommonTables(body);
  constexpr std::string_view kExplainQuery = "explain a SELECT with the same tables and filter";
  RefuseAny(body, "EXPLAIN ",
            {{"INSERT", kExplainQuery},
             {"UPDATE", kExplainQuery},
             {"DELETE", kExplainQuery},
             {"MERGE", kExplainQuery},
             {"CREATE", kExplainQuery},
             {"COPY", kExplainQuery},
             {"CODEGEN"}});
  if (body.LooksAt("( FORMAT") || body.LooksAt("( TYPE"))
    body.Refuse("EXPLAIN with options", "leave them out");
  explain.query = RespellQuery(cursor.TakeRest());
  return explain;
}

}  // namespace lochan::sql

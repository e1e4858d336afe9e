// CALL, and ALTER TABLE ... EXECUTE. Trino's arguments become those that Spark's procedures take.
#include <algorithm>
#include <utility>
#include <vector>

#include "base/text.h"
#include "sql/respell.h"
#include "sql/statements.h"

namespace lochan::sql {
namespace {

Argument* Find(CallProcedure& call, std::string_view name) {
  const auto found = std::ranges::find(call.arguments, name, &Argument::name);
  return found == call.arguments.end() ? nullptr : &*found;
}

// An expression for the name whose parts two expressions give.
SqlText Qualified(const SqlText& qualifier, const SqlText& name) {
  const auto quoted = [](const SqlText& part) {
    return "'`' || replace(concat(" + part + "), '`', '``') || '`'";
  };
  return quoted(qualifier) + " || '.' || " + quoted(name);
}

// Makes one argument of two, if both are given.
void Combine(CallProcedure& call, std::string_view first, std::string_view second, std::string name,
             SqlText (*join)(const SqlText&, const SqlText&)) {
  Argument* kept = Find(call, first);
  const Argument* dropped = Find(call, second);
  if (kept == nullptr || dropped == nullptr) return;
  *kept = {.name = std::move(name), .value = join(kept->value, dropped->value), .offset = kept->offset};
  call.arguments.erase(call.arguments.begin() + (dropped - call.arguments.data()));
}

void TranslateTrinoArguments(CallProcedure& call) {
  const std::string procedure = ToLower(call.procedure.parts.back());
  std::vector<Argument>& arguments = call.arguments;
  // In Spark each of these takes two.
  if ((procedure == "register_table" || procedure == "rollback_to_snapshot") && arguments.size() == 3 &&
      std::ranges::count(arguments, "", &Argument::name) == 3) {
    arguments[1].value = Qualified(arguments[0].value, arguments[1].value);
    arguments.erase(arguments.begin());
  }
  Combine(call, "schema_name", "table_name", "table", Qualified);
  Combine(call, "format", "location", "source_table", Qualified);
  Combine(call, "table_location", "metadata_file_name", "metadata_file",
          [](const SqlText& folder, const SqlText& file) {
            return "rtrim(" + folder + ", '/') || '/metadata/' || " + file;
          });
  if (Argument* folder = Find(call, "table_location")) folder->name = "metadata_file";
  if (Argument* age = Find(call, "retention_threshold")) {
    age->name = "older_than";
    age->value = "now() - CAST(" + age->value + " AS INTERVAL)";
  }
}

}  // namespace

std::vector<Argument> ParseArguments(Cursor& cursor) {
  std::vector<Argument> arguments;
  Cursor list = cursor.ExpectGroup();
  if (list.AtEnd()) return arguments;
  for (Cursor item : list.TakeList()) {
    Argument& argument = arguments.emplace_back(Argument{.offset = item.Offset()});
    if (item.Peek(1).IsAny({"=>", ":="})) {
      argument.name = ToLower(item.ExpectIdentifier("an argument's name"));
      item.Take();
    }
    argument.value = RespellConstant(item);
  }
  return arguments;
}

Statement ParseCall(Cursor& cursor) {
  CallProcedure call{.procedure = cursor.ExpectName("a procedure's name"),
                     .arguments = ParseArguments(cursor)};
  TranslateTrinoArguments(call);
  return call;
}

Statement ParseExecute(Cursor& cursor, const Name& table) {
  if (cursor.Accept("optimize")) return ParseTrinoOptimize(cursor, table);
  CallProcedure call{.procedure = cursor.ExpectName("a procedure's name")};
  std::string& procedure = call.procedure.parts.back();
  if (EqualsIgnoreCase(procedure, "optimize_manifests")) procedure = "rewrite_manifests";
  if (cursor.Peek().Is("(")) call.arguments = ParseArguments(cursor);
  std::string name;
  for (const std::string& part : table.parts) name += (name.empty() ? "" : ".") + QuoteName(part);
  call.arguments.insert(call.arguments.begin(), {.value = QuoteString(name), .offset = table.offset});
  TranslateTrinoArguments(call);
  return call;
}

}  // namespace lochan::sql

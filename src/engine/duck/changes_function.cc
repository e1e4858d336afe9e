#include "engine/duck/changes_function.h"

#include <algorithm>

#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/parser/tableref/basetableref.hpp"
#include "engine/duck/errors.h"
#include "engine/duck/statement_scope.h"

namespace lochan::engine {
namespace {

using duckdb::LogicalType;

// As 2026-02-01 does, and the name 2026-q1 does not.
bool StartsLikeDate(const std::string& text) {
  return text.find_first_not_of("0123456789") == 4 &&
         std::ranges::count(text.substr(0, text.find_first_not_of("0123456789-")), '-') == 2;
}

// A time, or else a version, a branch or a tag.
AsOf ReadEnd(duckdb::ClientContext& context, const duckdb::Value& end) {
  if (end.IsNull()) {
    throw Error(ErrorCode::kInvalid,
                {.what = "an end of the range of changes is NULL", .next = "give a version or a timestamp"});
  }
  const std::string text = end.ToString();
  if (!StartsLikeDate(text)) return AsOfVersion{text};
  return AsOfTime{InstantMs(context, end)};
}

duckdb::unique_ptr<duckdb::TableRef> BindChanges(duckdb::ClientContext& context,
                                                 duckdb::TableFunctionBindInput& input) {
  StatementScope& scope = *StatementScope::Of(context);
  const duckdb::vector<duckdb::Value>& arguments = input.inputs;
  auto changes = duckdb::make_uniq<duckdb::BaseTableRef>();
  changes->schema_name = kLentNamespace;
  changes->table_name = scope.Lend(CalledByDuckDb([&] {
    if (arguments.size() < 2 || arguments.size() > 3 || arguments[0].IsNull()) {
      throw Error(
          ErrorCode::kInvalid,
          {.what = "table_changes takes a table's name, and the first and perhaps the last version or time",
           .next = "write it like table_changes('sales', '2026-02-01')"});
    }
    return scope.GetHost().Changes(arguments[0].ToString(), ReadEnd(context, arguments[1]),
                                   arguments.size() > 2 ? ReadEnd(context, arguments[2]) : AsOf());
  }));
  return changes;
}

}  // namespace

void RegisterChangesFunction(duckdb::DatabaseInstance& database) {
  duckdb::TableFunction changes("table_changes", {}, nullptr);
  changes.varargs = LogicalType::ANY;
  changes.bind_replace = BindChanges;
  duckdb::ExtensionLoader(database, "lochan").RegisterFunction(std::move(changes));
}

}  // namespace lochan::engine

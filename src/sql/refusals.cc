#include "sql/refusals.h"

#include <fmt/format.h>

namespace lochan::sql {

void RefuseAny(const Cursor& cursor, std::string_view prefix, std::initializer_list<Refusal> refusals) {
  for (const Refusal& refusal : refusals) {
    if (cursor.LooksAt(refusal.phrase)) {
      cursor.Refuse(fmt::format("{}{}", prefix, refusal.phrase), refusal.way_round);
    }
  }
}

void RefuseKnownStatement(const Cursor& cursor) {
  constexpr std::string_view kBuiltIn = "Parquet, CSV, JSON, Iceberg, Delta and Hudi are built in";
  constexpr std::string_view kAlwaysFresh = "every statement reads a table's latest version, so leave it out";
  constexpr std::string_view kUseParam = "pass values with --param NAME=VALUE, and write :NAME";
  RefuseAny(cursor, "",
            {
                {"REORG", "OPTIMIZE t folds in deletes, and OPTIMIZE t FULL also purges dropped columns"},
                {"REFRESH", kAlwaysFresh},
                {"CACHE"},
                {"UNCACHE"},
                {"DENY", "whatever is not granted is denied, so use REVOKE"},
                {"PRAGMA", "use SET, SHOW or DESCRIBE"},
                {"INSTALL", kBuiltIn},
                {"FORCE INSTALL", kBuiltIn},
                {"LOAD DATA", "use COPY INTO"},
                {"LOAD", kBuiltIn},
                {"CHECKPOINT"},
                {"FORCE CHECKPOINT"},
                {"EXPORT DATABASE", "use COPY ... TO for each table"},
                {"IMPORT DATABASE", "use COPY INTO for each table"},
                {"UNLOAD", "use COPY (SELECT ...) TO 'file'"},
                {"PREPARE", kUseParam},
                {"EXECUTE", kUseParam},
                {"DEALLOCATE", kUseParam},
                {"DECLARE", kUseParam},
            });
}

}  // namespace lochan::sql

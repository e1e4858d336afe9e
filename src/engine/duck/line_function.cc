#include "engine/duck/line_function.h"

#include "duckdb/catalog/default/default_table_functions.hpp"
#include "duckdb/main/extension/extension_loader.hpp"

namespace lochan::engine {

// The delimiter is a code point that Unicode keeps out of text. Only with this `new_line` may line ends be
// mixed. read_csv asks the gate about the paths.
void RegisterLineFunction(duckdb::DatabaseInstance& database) {
  const duckdb::DefaultTableMacro macro = {
      DEFAULT_SCHEMA,
      "read_lines",
      {"paths", nullptr},
      {{nullptr, nullptr}},
      "SELECT line, filename FROM read_csv(paths, columns = {line: 'VARCHAR'}, auto_detect = false, "
      "header = false, delim = chr(1114111), quote = '', escape = '', strict_mode = false, "
      R"(new_line = '\r\n', force_not_null = ['line'], hive_partitioning = false))"};
  duckdb::ExtensionLoader(database, "lochan")
      .RegisterFunction(*duckdb::DefaultTableFunctionGenerator::CreateTableMacroInfo(macro));
}

}  // namespace lochan::engine

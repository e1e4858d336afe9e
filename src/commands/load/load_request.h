// What `lochan ingest` and COPY INTO ask for.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace lochan {

// For a source that is PostgreSQL.
struct DatabaseOptions {
  std::optional<std::string> table;
  std::optional<std::string> query;
  std::optional<std::string> rising;  // A column.
  bool overwrite = false;
};

struct LoadRequest {
  std::vector<std::string> sources;  // Files, folders, globs, addresses, or "-" for standard input.
  std::string table;                 // A dotted name, as in SQL.
  std::string table_format;          // Of a table that the load creates. Empty for the default.
  bool force = false;
  std::optional<std::string> sheet;  // Of workbooks.
  // How text files spell their values, such as `--delimiter` or `--skip-rows`. The rest is worked out.
  std::map<std::string, std::string> text_flags;
  std::optional<std::string> file_format;
  bool merge_schema = false;
  bool quarantine = false;
  bool adds_source_columns = false;
  bool keep_raw = false;
  std::optional<std::string> raw_source;
  DatabaseOptions database;
};

}  // namespace lochan

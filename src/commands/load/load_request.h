// What `lochan ingest` and COPY INTO ask for.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace lochan {

// How text files spell their values. Whatever is not given is worked out from each file.
struct TextOptions {
  std::optional<std::string> delimiter;
  std::optional<std::string> encoding;
  std::optional<std::string> decimal;
  std::optional<std::string> thousands;
  std::optional<std::string> date_format;
};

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
  TextOptions text;
  std::optional<std::string> file_format;
  bool merge_schema = false;
  bool quarantine = false;
  bool adds_source_columns = false;
  bool keep_raw = false;
  std::optional<std::string> raw_source;
  DatabaseOptions database;
};

}  // namespace lochan

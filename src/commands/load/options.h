// The flags of `lochan ingest` and the options of COPY INTO, checked. Plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "commands/load/load_request.h"
#include "commands/load/spelling.h"
#include "sql/statement.h"

namespace lochan::commands::load {

enum class FileFormat : std::uint8_t { kCsv, kExcel, kJson, kText, kBinary, kListed, kParquet, kOrc, kAvro };

// Such files have no columns of their own. kListed gives only the facts of each, without its content.
inline bool IsUnstructured(FileFormat format) {
  return format >= FileFormat::kText && format <= FileFormat::kListed;
}

// Whatever is not given is worked out from each file.
struct Options {
  std::optional<FileFormat> format;
  std::optional<std::string> pattern;
  std::string table_format;
  bool force = false;
  bool merge_schema = false;
  bool quarantine = false;  // A bad row is set aside, and does not stop the load.
  // So is a row of JSON with a key that the table lacks.
  bool quarantines_new_columns = false;
  bool overwrite = false;
  bool adds_source_columns = false;
  bool keep_raw = false;
  std::optional<std::string> raw_source;  // What they are kept under, if not the table's name.
  bool infer_types = true;
  std::optional<std::string> sheet;

  std::string encoding = "UTF-8";
  Spelling spelling;

  std::optional<char> delimiter;
  std::optional<char> quote = '"';  // Nullopt if nothing is quoted.
  std::optional<char> escape;       // Nullopt if a quote is doubled.
  std::optional<bool> header;
  std::optional<int> skip_rows;
  std::string null_value;
};

// Those of read_files. `force` lets it take a file again that has changed.
struct StreamOptions : Options {
  std::optional<std::string> schema;
  std::int64_t max_files = 1000;  // Of a batch, as is the next.
  std::int64_t max_bytes = std::int64_t{1} << 30;
  std::int64_t min_age_ms = 500;
};

StreamOptions StreamOptionsOf(const sql::Properties& named);
Options OptionsOf(const LoadRequest& request);
Options OptionsOf(const sql::CopyInto& statement);

// The format that a word such as `tsv` or `ndjson` stands for, as FILEFORMAT or as a file's extension.
std::optional<FileFormat> FormatNamed(std::string_view lower_case_word);

}  // namespace lochan::commands::load

// The flags of `lochan ingest` and the options of COPY INTO, checked. Plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "commands/load/load_request.h"
#include "commands/load/spelling.h"
#include "sql/statement.h"

namespace lochan::commands::load {

enum class FileFormat : std::uint8_t { kCsv, kExcel, kJson, kParquet, kOrc, kAvro };

// Whatever is not given is worked out from each file.
struct Options {
  std::optional<FileFormat> format;
  std::optional<std::string> pattern;
  std::string table_format;
  bool force = false;
  bool merge_schema = false;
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

Options OptionsOf(const LoadRequest& request);
Options OptionsOf(const sql::CopyInto& statement);

// The format that a word such as `tsv` or `ndjson` stands for, as FILEFORMAT or as a file's extension.
std::optional<FileFormat> FormatNamed(std::string_view lower_case_word);

}  // namespace lochan::commands::load

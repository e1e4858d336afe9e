// Finds the delimiter and header of a CSV file, or a sheet's header, from the first lines. The engine's
// sniffer is not used: a title or a line of spaces misleads it without a word, and it takes milliseconds for
// each file.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "commands/load/source_file.h"
#include "table/schema.h"

namespace lochan::commands::load {

struct CsvLayout {
  char delimiter = ',';
  std::int64_t skipped_lines = 0;  // Those above the header, or above the first row if there is none.
  bool has_header = true;
  bool padded = false;  // The header has spaces around its delimiters, so they are not part of values.
  std::vector<std::string> names;  // With distinct keys. None if the file is empty.
  std::vector<std::string> warnings;
};

// A file with no header takes the names of the `existing` columns, in order.
CsvLayout FindLayout(const SourceFile& file, const Options& options, const std::vector<Field>& existing,
                     const Cancellation& cancellation);

// The name of a column that the header gives none.
std::string UnnamedColumn(std::size_t index);

}  // namespace lochan::commands::load

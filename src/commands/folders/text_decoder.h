// A CSV or JSON file as a decoder. One thread splits it into parts of rows, and any thread converts a part.
#pragma once

#include <memory>
#include <vector>

#include "commands/load/convert.h"
#include "commands/load/source_file.h"
#include "datafile/decoder.h"

namespace lochan::commands {

struct TextSource {
  load::SourceFile file;
  std::vector<Field> columns;  // Those that the file lacks are NULL.
  load::Options options;
  load::Origin origin;  // Of the columns' types.
  // Then a row of CSV with only empty fields is still a row, with the values of its folders.
  bool is_in_partition = false;
};

std::unique_ptr<datafile::FileDecoder> OpenTextDecoder(TextSource source);

}  // namespace lochan::commands

// The files that a load's sources stand for.
#pragma once

#include <string>
#include <vector>

#include "commands/context.h"
#include "commands/load/source_file.h"

namespace lochan::commands::load {

// Each file once: sources in their order, and a folder's files by name. Leaves out the lake's own files and
// those under `table_location`, and warns of files that it cannot load. Reads streams to their end.
std::vector<SourceFile> FindFiles(Context& context, const std::vector<std::string>& sources,
                                  const Options& options, const std::string& table_location);

struct Arrivals {
  std::vector<SourceFile> files;
  std::vector<std::string> passed_over;
};

// The same for a source that is watched: it may be absent, files may come and go, and none is opened.
Arrivals ListArrivals(Context& context, const std::string& source, const Options& options,
                      const std::string& table_location);
// Such a file with its format, and its sheet.
SourceFile Identified(SourceFile file, const Options& options, const Cancellation& cancellation);

}  // namespace lochan::commands::load

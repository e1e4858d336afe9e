// A file at an https address, as the source of a load.
#pragma once

#include <string>

#include "commands/load/source_file.h"
#include "commands/progress/progress.h"

namespace lochan::commands::load {

// Asks the gate. If the server says that it is as `loaded` knows it, the result has that stamp and no
// content.
SourceFile DownloadFile(Context& context, const std::string& url, const Options& options,
                        const Progress& loaded);

}  // namespace lochan::commands::load

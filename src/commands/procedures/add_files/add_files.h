// CALL add_files: makes the files of a folder part of a table, where they lie.
#pragma once

#include <span>

#include "commands/procedures/add_files/file_fit.h"
#include "commands/procedures/arguments.h"

namespace lochan::commands {

engine::ListedRelation AddFiles(Context& context, const Arguments& arguments);

// Its steps, which a conversion takes too.
std::size_t Threads(const Arguments& arguments);
void FitAll(Context& context, std::span<DataFile> files, std::size_t threads, FileFit& fit);
void WarnOfIgnored(Context& context, const FileFit& fit, const std::string& label);

}  // namespace lochan::commands

#include "commands/load/reader.h"

#include <algorithm>

#include "commands/table_write.h"

namespace lochan::commands::load {

void RowsBuilder::Add(const SourceFile& file, const std::string& before, const std::string& after,
                      std::vector<std::string> columns) {
  auto group = std::ranges::find_if(groups_, [&](const Group& other) {
    return other.before == before && other.after == after && other.columns == columns;
  });
  if (group == groups_.end()) group = groups_.insert(group, {before, after, std::move(columns)});
  group->files.push_back(&file);
}

std::vector<Rows> RowsBuilder::Finish() const {
  std::vector<Rows> all;
  for (const Group& group : groups_) {
    std::string paths;
    for (const SourceFile* file : group.files) paths += (paths.empty() ? "" : ", ") + PathLiteral(file->path);
    std::string source = group.files.front()->name;
    if (group.files.size() > 1) source += " or one of " + Counted(std::ssize(group.files) - 1, "other file");
    all.push_back({group.before + "[" + paths + "]" + group.after, group.columns, std::move(source)});
  }
  return all;
}

}  // namespace lochan::commands::load

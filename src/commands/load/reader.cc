#include "commands/load/reader.h"

#include <algorithm>

#include "commands/table_write.h"

namespace lochan::commands::load {

std::string PathList(const std::vector<const SourceFile*>& files) {
  std::string paths;
  for (const SourceFile* file : files) paths += (paths.empty() ? "" : ", ") + PathLiteral(file->path);
  return "[" + paths + "]";
}

std::string OneOf(const std::vector<const SourceFile*>& files) {
  const std::string& first = files.front()->name;
  return files.size() == 1 ? first : first + " or one of " + Counted(std::ssize(files) - 1, "other file");
}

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
  all.reserve(groups_.size());
  for (const Group& group : groups_)
    all.push_back({group.before + PathList(group.files) + group.after, group.columns, OneOf(group.files)});
  return all;
}

}  // namespace lochan::commands::load

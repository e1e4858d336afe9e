#include "commands/load/reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/utf8.h"
#include "commands/table_write.h"

namespace lochan::commands::load {

namespace {

template <typename Item>
std::string ListOf(const std::vector<const SourceFile*>& files, const Item& item) {
  std::string items;
  for (const SourceFile* file : files) items += (items.empty() ? "" : ", ") + item(*file);
  return "[" + items + "]";
}

}  // namespace

std::string PathList(const std::vector<const SourceFile*>& files) {
  return ListOf(files, [](const SourceFile& file) { return PathLiteral(file.path); });
}

bool EngineCanName(const SourceFile& file) {
  // In a pattern, it takes a backslash for a slash.
  const bool is_pattern = file.path.find_first_of("*?[") != std::string::npos;
  return IsUtf8(file.path) && (!is_pattern || file.path.find('\\') == std::string::npos);
}

Rows RowsOf(const std::vector<const SourceFile*>& files, std::string query, std::vector<std::string> columns,
            bool numbers_files) {
  if (numbers_files) {
    std::string names;
    for (std::size_t i = 0; i < columns.size(); ++i) names += fmt::format("c{}, ", i);
    query =
        fmt::format("SELECT {0}{1}[place::BIGINT + 1]::BIGINT FROM ({2}) AS indexed({0}place)", names,
                    ListOf(files, [](const SourceFile& file) { return std::to_string(file.number); }), query);
  }
  return {.query = std::move(query),
          .columns = std::move(columns),
          .source = OneOf(files),
          .first_number = files.front()->number,
          .last_number = files.back()->number};
}

std::string OneOf(const std::vector<const SourceFile*>& files) {
  const std::string& first = files.front()->name;
  return files.size() == 1 ? first : first + " or one of " + Counted(std::ssize(files) - 1, "other file");
}

void RowsBuilder::Add(const SourceFile& file, const std::string& before, const std::string& after,
                      std::vector<std::string> columns) {
  auto group = std::ranges::find_if(groups_, [&](const Group& other) {
    return other.before == before && other.after == after && other.columns == columns &&
           (!numbers_files_ || other.files.size() < kMaxListedFiles);
  });
  if (group == groups_.end()) group = groups_.insert(group, {before, after, std::move(columns)});
  group->files.push_back(&file);
}

std::vector<Rows> RowsBuilder::Finish() const {
  std::vector<Rows> all;
  all.reserve(groups_.size());
  for (const Group& group : groups_) {
    const std::string query = group.before + PathList(group.files) + group.after;
    all.push_back(RowsOf(group.files, query, group.columns, numbers_files_));
  }
  return all;
}

}  // namespace lochan::commands::load

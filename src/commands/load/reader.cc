#include "commands/load/reader.h"

#include <fmt/format.h>

#include <algorithm>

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

std::string PathStrings(const std::vector<const SourceFile*>& files) {
  return ListOf(files, [](const SourceFile& file) { return sql::QuoteString(file.path); });
}

std::string PathArgument(const Destination& destination) {
  return destination.numbers_files ? fmt::format(", filename = '{}'", kFilePath) : "";
}

std::string Numbered(const std::string& query, const std::vector<const SourceFile*>& files) {
  return fmt::format("SELECT * REPLACE ({0}[list_position({1}, {2})]::BIGINT AS {2}) FROM ({3})",
                     ListOf(files, [](const SourceFile& file) { return std::to_string(file.number); }),
                     PathStrings(files), kFilePath, query);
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
  for (const Group& group : groups_) {
    const std::string query = group.before + PathList(group.files) + group.after;
    all.push_back({numbers_files_ ? Numbered(query, group.files) : query, group.columns, OneOf(group.files)});
  }
  return all;
}

}  // namespace lochan::commands::load

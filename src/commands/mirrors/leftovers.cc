#include "commands/mirrors/leftovers.h"

#include <fmt/format.h>

#include <ranges>
#include <vector>

#include "storage/location.h"

namespace lochan::commands {
namespace {

std::string ListLocation(const Table& table, const Format& heir) {
  return JoinLocation(table.Location(), fmt::format("{}/superseded-by-{}", kOwnFolder, heir.Name()));
}

}  // namespace

// By their paths within the folder, which may be copied.
void ListLeftovers(Context& context, const Table& table, const Format& heir,
                   const std::set<std::string>& files) {
  const std::size_t folder_length = CanonicalLocation(table.Location()).size();
  std::string text;
  for (const std::string& file : files)
    text += PercentEncode(CanonicalLocation(file).substr(folder_length + 1), "/") + '\n';
  ObjectStore& store = context.services.store;
  try {
    store.Put(ListLocation(table, heir), text, PutMode::kOverwrite);
  } catch (const Error& error) {
    throw WithoutDoubt(error);
  }
}

void DeleteLeftovers(Context& context, const Table& table) {
  ObjectStore& store = context.services.store;
  const std::string list = ListLocation(table, table.GetFormat());
  const std::optional<std::string> text = store.Get(list);
  if (!text) return;
  std::vector<std::string> files;
  for (const auto line : std::views::split(*text, '\n')) {
    std::string file = JoinLocation(table.Location(), PercentDecode({line.begin(), line.end()}));
    if (line.empty() || !IsWithin(file, table.Location())) continue;
    if (auto companion = HadoopChecksumLocation(file)) files.push_back(*std::move(companion));
    files.push_back(std::move(file));
  }
  store.DeleteAll(files);
  store.Delete(list);
  store.RemoveEmptyFolders(table.Location());
}

}  // namespace lochan::commands

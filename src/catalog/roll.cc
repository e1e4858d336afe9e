#include "catalog/roll.h"

#include <sys/stat.h>

#include <array>
#include <utility>

#include "storage/location.h"

namespace lochan {
namespace {

// Those of a format are in the order of its releases, newest first.
constexpr auto kCommitFolders = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"delta", "_delta_log"}, {"hudi", ".hoodie/timeline"}, {"hudi", ".hoodie"}});

}  // namespace

Roll RollOf(Catalog& catalog) {
  auto* caller = dynamic_cast<CallsRoll*>(&catalog);
  return caller != nullptr ? caller->CallRoll() : RollByListing(catalog);
}

Roll RollByListing(Catalog& catalog) {
  Roll roll;
  for (const std::string& space : catalog.ListNamespaces()) {
    roll.namespaces[space] = catalog.NamespaceProperties(space);
    for (const CatalogEntry& entry : catalog.List(space))
      roll.entries.push_back({entry, std::hash<std::string>()(entry.pointer)});
  }
  return roll;
}

std::string CommitFolderOf(const Table& table) {
  if (IsRemote(table.Location())) return "";
  for (const auto& [format, name] : kCommitFolders) {
    std::string folder = JoinLocation(table.Location(), name);
    if (format == table.GetFormat().Name() && FolderChangedNs(folder)) return folder;
  }
  return "";
}

std::optional<std::int64_t> FolderChangedNs(const std::string& folder) {
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0) return std::nullopt;
  return (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec;
}

}  // namespace lochan

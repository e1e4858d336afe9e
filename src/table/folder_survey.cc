#include "table/folder_survey.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "storage/location.h"

namespace lochan {
namespace {

constexpr std::string_view kListPrefix = "spent-";
constexpr std::string_view kMetadataFile = ".metadata.json";

// As in Spark, a name that starts with `_` or `.` is not for clean-ups, unless it is that of a partition.
bool IsHidden(std::string_view path) {
  if (path.starts_with("_temporary/") || IsTemporary(JoinLocation("/", path))) return false;
  return std::ranges::any_of(std::views::split(path, '/'), [](const auto& letters) {
    const std::string_view part(letters.begin(), letters.end());
    return (part.starts_with('_') || part.starts_with('.')) && part != "_change_data" &&
           part.find('=') == std::string_view::npos;
  });
}

// The folder of a table's metadata, if the file lies in one.
std::optional<std::string_view> MetadataFolderOf(std::string_view location) {
  const std::string_view folder = ParentFolder(location);
  const std::string_view name = FileName(folder);
  const bool is_metadata =
      name == "_delta_log" || name == ".hoodie" ||
      (name == "metadata" && FileName(location).find(kMetadataFile) != std::string_view::npos);
  return is_metadata ? std::optional(folder) : std::nullopt;
}

bool IsOfAnotherTable(const Table& table, const std::string& location) {
  if (!location.ends_with(kMetadataFile)) return false;
  try {
    const std::shared_ptr<Table> other = table.GetFormat().OpenByPath(location);
    // An old table may have had no id, and then goes by its place.
    return other && other->Uuid() != table.Uuid() && other->Uuid() != other->Location();
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kCorrupt) throw;
    return false;
  }
}

Error SharedFolder(std::string_view evidence) {
  return {
      ErrorCode::kInvalid,
      {.what = "nothing was deleted, since a second table lies in this one's folder and may need its files",
       .where = std::string(evidence),
       .next = "if that table is no longer used, delete its metadata"}};
}

std::string NewList(std::string_view folder, IdSource& ids) {
  return JoinLocation(JoinLocation(folder, kOwnFolder), std::string(kListPrefix) + ids.NewUuid());
}

void WriteList(const std::string& list, const std::vector<std::string>& files, ObjectStore& store) {
  std::string text;
  for (const std::string& location : files) text += PercentEncode(location, "/:") + '\n';
  if (text.empty()) return store.Delete(list);
  try {
    store.Put(list, text, PutMode::kOverwrite);
  } catch (const Error& error) {
    throw WithoutDoubt(error);
  }
}

}  // namespace

void ListSpentFiles(const Table& table, const std::vector<std::string>& files, const Services& services) {
  WriteList(NewList(table.Location(), services.ids), files, services.store);
}

bool IsTemporary(std::string_view location) {
  const std::string_view name = FileName(location);
  const std::string_view folder = ParentFolder(location);
  if (name.starts_with(kTemporaryPrefix) || folder.ends_with("/_delta_log/.tmp")) return true;
  return folder.ends_with("/_delta_log") &&
         (name.ends_with(".tmp") || name.find('#') != std::string_view::npos);
}

FolderSurvey::FolderSurvey(Table& table, const Snapshot& state, const std::vector<std::string>& own_folders,
                           const std::vector<std::shared_ptr<Table>>& mirrors, const Services& services,
                           const Cancellation& cancellation)
    : services_(services), folder_(JoinLocation(CanonicalLocation(table.Location()), "")) {
  const std::string list_start = JoinLocation(JoinLocation(folder_, kOwnFolder), kListPrefix);
  services.store.ListAll(table.Location(), [&](const ObjectInfo& file) {
    cancellation.ThrowIfRequested();
    std::string location = CanonicalLocation(file.location);
    if (location.starts_with(list_start)) lists_[location];
    listed_.emplace(std::move(location), Listed{file.size_bytes, file.modified_ms});
  });
  for (const auto& [list, files] : lists_) ReadList(list, own_folders);
  table.VisitFiles(state, [&](const KeptFile& file) {
    cancellation.ThrowIfRequested();
    Account(file);
  });
  // What a mirror no longer needs may be another writer's, so it passes for a stray.
  for (const std::shared_ptr<Table>& mirror : mirrors) {
    mirror->VisitFiles(*mirror->Latest(), [&](KeptFile file) {
      cancellation.ThrowIfRequested();
      file.need = std::max(file.need, KeptFile::Need::kNone);
      if (file.need != KeptFile::Need::kSpent) Account(file);
    });
  }
  FindOtherTables(table);
}

void FolderSurvey::Measure(ReachedFiles& files) const {
  std::erase_if(files, [&](const auto& file) {
    if (listed_.contains(file.first)) return IsInDoubt(file.first);
    // A listing does not follow links.
    return file.first.starts_with(folder_) && (IsRemote(folder_) || !services_.store.Stat(file.first));
  });
  for (auto& [location, file] : files) {
    if (const auto found = listed_.find(location); found != listed_.end())
      file.size_bytes = found->second.size_bytes;
  }
}

void FolderSurvey::VisitUnneeded(const std::function<void(const ObjectInfo&, Status)>& visit) const {
  for (const auto& [location, file] : listed_) {
    if (file.status == Status::kNeeded || IsInDoubt(location)) continue;
    const auto holds_it = std::bind_front(IsWithin, std::string_view(location));
    if (file.status == Status::kStray && IsHidden(std::string_view(location).substr(folder_.size())))
      continue;
    if (std::ranges::none_of(nested_tables_, holds_it))
      visit({location, file.size_bytes, file.modified_ms}, file.status);
  }
}

void FolderSurvey::ListAsSpent(const ReachedFiles& files) {
  const std::string list = NewList(folder_, services_.ids);
  for (const auto& [location, file] : files) {
    lists_[list].push_back(location);
    listed_.try_emplace(location, Listed{.status = Status::kNeeded});
  }
  WriteList(list, lists_.at(list), services_.store);
}

void FolderSurvey::ShortenLists(const std::vector<ReachedFile>& deleted) {
  for (const ReachedFile& file : deleted) listed_.erase(file.location);
  for (auto& [list, files] : lists_) {
    const auto is_gone = [&](const std::string& file) { return !listed_.contains(file); };
    if (std::erase_if(files, is_gone) > 0 || files.empty()) WriteList(list, files, services_.store);
  }
}

void FolderSurvey::ReadList(const std::string& list, const std::vector<std::string>& own_folders) {
  const std::string text = services_.store.Get(list).value_or("");
  for (const auto line : std::views::split(text, '\n')) {
    const std::string location = PercentDecode(std::string_view(line.begin(), line.end()));
    const auto holds_it = [&](const std::string& folder) { return IsWithin(location, folder); };
    if (location.empty() || std::ranges::none_of(own_folders, holds_it)) continue;
    if (const auto file = listed_.contains(location) ? std::nullopt : services_.store.Stat(location))
      listed_.emplace(location, Listed{file->size_bytes, file->modified_ms});
    if (const auto found = listed_.find(location); found != listed_.end())
      found->second.status = Status::kSpent;
    lists_.at(list).push_back(location);
  }
}

void FolderSurvey::Account(const KeptFile& file) {
  if (file.need == KeptFile::Need::kHint && IsTemporary(file.location)) return;
  const std::string location = CanonicalLocation(file.location);
  if (const auto folder = MetadataFolderOf(location)) own_metadata_folders_.emplace(*folder);
  if (const auto found = listed_.find(location); found != listed_.end()) {
    found->second.status = std::max(found->second.status,
                                    file.need == KeptFile::Need::kSpent ? Status::kSpent : Status::kNeeded);
    return;
  }
  if (file.need == KeptFile::Need::kSpent) return;
  names_in_doubt_.emplace(FileName(location));
  if (file.need != KeptFile::Need::kAlways || !location.starts_with(folder_) ||
      services_.store.Stat(location))
    return;
  throw Error(ErrorCode::kCorrupt,
              {.what = "nothing was deleted, since a file that the table needs is missing",
               .where = file.location,
               .next = "put it back, or RESTORE a version that does not need it"});
}

void FolderSurvey::FindOtherTables(const Table& table) {
  std::map<std::string_view, bool> is_ours;  // By the folder of its metadata.
  for (const auto& [location, file] : listed_) {
    const std::optional<std::string_view> folder = MetadataFolderOf(location);
    if (!folder || !location.starts_with(folder_)) continue;
    is_ours[*folder] |= own_metadata_folders_.contains(*folder) || IsInDoubt(location);
    const bool is_at_top = ParentFolder(*folder).size() < folder_.size();
    if (is_at_top && file.status == Status::kStray && IsOfAnotherTable(table, location))
      throw SharedFolder(location);
  }
  for (const auto& [folder, ours] : is_ours) {
    if (ours) continue;
    const std::string_view other = ParentFolder(folder);
    if (other.size() < folder_.size()) throw SharedFolder(folder);
    if (!IsHidden(other.substr(folder_.size()))) nested_tables_.emplace(other);
  }
}

bool FolderSurvey::IsInDoubt(std::string_view location) const {
  return names_in_doubt_.contains(FileName(location));
}

}  // namespace lochan

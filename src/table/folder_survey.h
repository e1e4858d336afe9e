// Sets what lies in a table's folder beside what its metadata names. Holds every location in memory, each as
// CanonicalLocation spells it. For one thread.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "table/format.h"
#include "table/reachability.h"

namespace lochan {

// Whether it is named as the files are that Lochan, Spark and delta-rs write first, and then rename.
bool IsTemporary(std::string_view location);

// Stores a list, by which surveys know that commits named these files, whatever the table's metadata says by
// then.
void ListSpentFiles(const Table& table, const std::vector<std::string>& files, const Services& services);

class FolderSurvey {
 public:
  enum class Status : std::uint8_t {
    kStray,  // No commit is known to have named it.
    kSpent,
    kNeeded,
  };

  // Throws kCorrupt if a file of a present version is missing, since an older one may be the way to get its
  // rows back. Throws kInvalid if a second table, which is none of `mirrors`, shares the folder.
  FolderSurvey(Table& table, const Snapshot& state, const std::vector<std::string>& own_folders,
               const std::vector<std::shared_ptr<Table>>& mirrors, const Services& services,
               const Cancellation& cancellation);

  // Gives `files` their sizes, and takes out those that are gone already or are in doubt.
  void Measure(ReachedFiles& files) const;
  // Passes over hidden files, those in doubt, and those of NestedTables.
  void VisitUnneeded(const std::function<void(const ObjectInfo&, Status)>& visit) const;
  const std::set<std::string>& NestedTables() const { return nested_tables_; }

  // As ListSpentFiles.
  void ListAsSpent(const ReachedFiles& files);
  // Takes the files that are gone, `deleted` among them, out of the lists: a path may hold a value.
  void ShortenLists(const std::vector<ReachedFile>& deleted);

 private:
  struct Listed {
    std::int64_t size_bytes = 0;
    std::int64_t modified_ms = 0;
    Status status = Status::kStray;
  };

  void ReadList(const std::string& list, const std::vector<std::string>& own_folders);
  void Account(const KeptFile& file);
  void FindOtherTables(const Table& table);
  bool IsInDoubt(std::string_view location) const;

  const Services& services_;
  const std::string folder_;  // With a slash at its end.
  std::unordered_map<std::string, Listed> listed_;
  // Of needed files that were not listed. The metadata may know the folder by another name.
  std::set<std::string, std::less<>> names_in_doubt_;
  std::set<std::string, std::less<>> own_metadata_folders_;
  std::set<std::string> nested_tables_;
  std::map<std::string, std::vector<std::string>> lists_;
};

}  // namespace lochan

// A table's file groups, from a listing of its folders. Plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/hudi/names.h"
#include "formats/hudi/records.h"

namespace lochan::hudi {

struct GroupFile {
  GroupFileName name;
  std::string location;
  std::int64_t size_bytes = 0;
  Rank rank = kArchived;  // Of the commit that wrote it.
  // Of a log: a base file with a later time than this has its records already.
  std::string settled = {};
  bool is_listed = true;
  // What its commit says, if that was read.
  std::optional<std::int64_t> recorded_bytes = {};
};

// A group's files at one commit.
struct Slice {
  const GroupFile* base = nullptr;
  std::vector<const GroupFile*> logs = {};

  const GroupFile& First() const { return base != nullptr ? *base : *logs.front(); }
  // Differs from that of any other slice of the table.
  std::string Key() const;
};

struct Group {
  GroupId id;
  std::vector<GroupFile> bases = {};  // These two are oldest first.
  std::vector<GroupFile> logs = {};
  std::optional<Rank> replaced = {};

  // Nullopt if it then had no files.
  std::optional<Slice> At(Rank rank) const;
  // The first commit that no longer needs one of its files. Nullopt if the last still does.
  std::optional<Rank> EndOf(const GroupFile& file) const;
};

struct Groups {
  std::vector<Group> all;  // Oldest first.
  std::vector<GroupFile> uncommitted;
  std::vector<ObjectInfo> partition_markers;
};

// Hudi goes by the listing alone, and so takes a file that is lost for one that never was. This also has the
// files that the last `checked_commits` name, whether they are there or not.
Groups ListGroups(const Place& place, const Config& config, const Timeline& timeline,
                  std::size_t checked_commits);

}  // namespace lochan::hudi

// What one write does to one file group, and whether a log can say that.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "codec/position_set.h"
#include "engine/duck/task_reader.h"

namespace lochan::engine {

struct GroupChange {
  std::optional<ScanTask> task = {};  // Nullopt for a bucket that has no group yet.
  // That of the first row that it got.
  std::optional<PartitionValues> partition = {};
  bool has_several_partitions = false;
  bool has_null_ordering = false;
  std::int32_t bucket = 0;

  std::shared_ptr<const PositionSet> gone = std::make_shared<PositionSet>();
  PositionSet updated = {};  // Those of `gone` whose new values stay in the group, under their key.
  // Hashes of the keys of the other rows that join it.
  std::vector<std::size_t> joining = {};
  bool is_logged = false;

  // For each row that it gets.
  void Note(const PartitionValues& values, const std::vector<Value>& ordering);
  // Nullopt unless all its rows will have these values.
  std::optional<PartitionValues> Partition() const;
  bool GainsRows() const { return !joining.empty() || updated.Count() > 0; }
};

// The keys that a log must delete. Nullopt if the group is better written anew: if no row is left, or if a
// key in the log would stand for several rows, which readers would take for one. Reads only keys.
std::optional<std::vector<std::string>> KeysToDelete(const ScanContext& scans, const GroupChange& change);

}  // namespace lochan::engine

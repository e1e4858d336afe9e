// The rows of the equality delete files that compare one set of columns, in one hash table, so that a data
// row costs one look-up however many files there are. Thread-safe.
#pragma once

#include <cstdint>
#include <map>
#include <shared_mutex>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "codec/position_set.h"
#include "engine/duck/task_reader.h"

namespace lochan::engine {

class EqualityKeys {
 public:
  // Adds to `deleted` the rows of `data` that match a row of `files`, reading those that it has not read yet.
  void Match(const ScanContext& scans, const ColumnMapping& mapping, const DataFile& data,
             std::span<const DeleteFile* const> files, PositionSet& deleted);

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::uint32_t Load(const ScanContext& scans, const ColumnMapping& mapping, const DeleteFile& file);

  std::shared_mutex mutex_;
  std::map<std::string, std::uint32_t> numbers_by_location_;
  std::uint32_t next_number_ = 0;
  std::unordered_multimap<std::string, std::uint32_t, Hash, std::equal_to<>> files_by_key_;
};

}  // namespace lochan::engine

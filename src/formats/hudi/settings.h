// How a table wants to be written and cleaned. Its own properties go before those of hoodie.properties. Pure.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "formats/hudi/config.h"
#include "table/file_groups.h"

namespace lochan::hudi {

inline constexpr const char* kTombstoneColumn = "_hoodie_is_deleted";
inline constexpr std::array kIndexKeys = {"hoodie.index.type", "hoodie.bucket.index.num.buckets",
                                          "hoodie.bucket.index.hash.field"};

struct Settings {
  RecordKeys keys;
  std::vector<std::size_t> hashed = {};  // The places, among the key's fields, of those that pick a bucket.
  std::string compression = {};
  std::int64_t target_file_bytes = 0;
};

// Throws kInvalid or kUnsupported.
Settings ReadSettings(const Config& config, const TableDefinition& definition);
std::int64_t ReadRetentionMs(const Config& config, const Properties& properties);
// Throws as Config::MergesByEventTime does.
MergeRule MergeRuleOf(const Config& config, const Schema& schema);

// Whether all of Hudi's writers spell its values alike, in keys and in the names of folders.
bool HasOneSpelling(const Type& type);

}  // namespace lochan::hudi

#include "formats/delta/log_listing.h"

#include <algorithm>
#include <charconv>
#include <functional>
#include <utility>

#include <fmt/format.h>

#include "formats/delta/paths.h"
#include "storage/location.h"

namespace lochan::delta {
namespace {

constexpr std::size_t kVersionDigits = 20;
constexpr std::size_t kPartDigits = 10;
constexpr std::size_t kUuidLength = 36;

bool Consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// A number of exactly `digits` digits and the dot after it.
std::optional<std::int64_t> ConsumeNumber(std::string_view& text, std::size_t digits) {
  if (text.find_first_not_of("0123456789") != digits || text[digits] != '.') return std::nullopt;
  std::int64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc{}) return std::nullopt;
  text.remove_prefix(digits + 1);
  return number;
}

class ListingBuilder {
 public:
  // Writers' temporary files are passed over.
  void Add(const ObjectInfo& file) {
    std::string_view name = FileName(file.location);
    auto version = ConsumeNumber(name, kVersionDigits);
    if (!version) return;
    if (name == "json") {
      listing_.commits.emplace(*version, file);
    } else if (name == "crc") {
      listing_.checksums.insert(*version);
    } else if (Consume(name, "checkpoint.")) {
      if (!AddCheckpoint(*version, name, file)) return;
      listing_.checkpoint_files.emplace(*version, file.location);
    } else {
      const auto last = ConsumeNumber(name, kVersionDigits);
      if (last < version || name != "compacted.json") return;
      listing_.compactions[*version].emplace(*last, file);
      version = last;
    }
    listing_.latest = std::max(*version, listing_.latest.value_or(0));
  }

  LogListing Finish() && {
    for (auto& [key, parts] : parts_) {
      if (std::ssize(parts) != key.second) continue;
      CheckpointFiles& checkpoint = listing_.checkpoints.emplace_back(CheckpointFiles{.version = key.first});
      for (auto& [number, part] : parts) checkpoint.parts.push_back(std::move(part));
    }
    std::ranges::stable_sort(listing_.checkpoints, std::greater<>(), &CheckpointFiles::version);
    return std::move(listing_);
  }

 private:
  // False if `rest` is not how a checkpoint's name ends.
  bool AddCheckpoint(std::int64_t version, std::string_view rest, const ObjectInfo& file) {
    if (rest.find('.') == kUuidLength) {
      rest.remove_prefix(kUuidLength + 1);
      if (rest != "json" && rest != "parquet") return false;
      if (file.size_bytes > 0)
        listing_.checkpoints.push_back({.version = version, .parts = {file}, .is_uuid_named = true});
      return true;
    }
    const std::int64_t part = ConsumeNumber(rest, kPartDigits).value_or(1);
    const std::int64_t count = ConsumeNumber(rest, kPartDigits).value_or(1);
    if (rest != "parquet") return false;
    if (file.size_bytes > 0 && part >= 1 && part <= count) parts_[{version, count}].emplace(part, file);
    return true;
  }

  LogListing listing_;
  // By version and number of parts, then by part.
  std::map<std::pair<std::int64_t, std::int64_t>, std::map<std::int64_t, ObjectInfo>, std::greater<>> parts_;
};

}  // namespace

std::int64_t LogListing::EarliestBefore(std::int64_t version) const {
  std::int64_t missing = version;
  while (commits.contains(missing)) --missing;
  if (missing < 0) return 0;
  std::int64_t earliest = version;
  for (const CheckpointFiles& checkpoint : checkpoints) {
    if (checkpoint.version >= missing) earliest = std::min(earliest, checkpoint.version);
  }
  return earliest;
}

LogListing ListLog(ObjectStore& store, const std::string& table, std::int64_t first_version) {
  ListingBuilder builder;
  store.ListFrom(LogFolder(table), fmt::format("{:020}", first_version),
                 [&](const ObjectInfo& file) { builder.Add(file); });
  return std::move(builder).Finish();
}

}  // namespace lochan::delta

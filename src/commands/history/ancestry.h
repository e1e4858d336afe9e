// How the kept versions of a table descend from each other. Immutable.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "commands/resolver.h"

namespace lochan::commands {

class Ancestry {
 public:
  // What counts as the parent of a version that RESTORE or REPLACE made: the one that the format records, or
  // the one that readers saw before it.
  enum class Parents : std::uint8_t { kRecorded, kSeen };

  // Of the newest `count` versions.
  explicit Ancestry(const OpenTable& table, Parents parents = Parents::kRecorded,
                    std::size_t count = SIZE_MAX);

  // Oldest first.
  const std::vector<VersionInfo>& All() const { return versions_; }
  // Null if it is not kept.
  const VersionInfo* Find(std::optional<VersionId> version) const;
  // Throws kNotFound.
  const VersionInfo& Require(VersionId version) const;

  // `head`, its parent and so on, up to the first that is not kept.
  std::vector<const VersionInfo*> LineOf(std::optional<VersionId> head) const;
  // A version counts as its own ancestor.
  bool IsAncestor(VersionId version, std::optional<VersionId> head) const;

 private:
  std::string label_;
  std::vector<VersionInfo> versions_;
  std::unordered_map<VersionId, std::size_t> places_;
};

// Empty if the version's summary has no such entry.
std::string NoteOf(const VersionInfo& version, const std::string& key);
std::optional<VersionId> ReadVersion(const std::string& text);

}  // namespace lochan::commands

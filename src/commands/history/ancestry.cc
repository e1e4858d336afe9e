#include "commands/history/ancestry.h"

#include <fmt/format.h>

#include <algorithm>

#include "table/refs.h"
#include "table/value.h"

namespace lochan::commands {

Ancestry::Ancestry(const OpenTable& table, Parents parents, std::size_t count)
    : label_(table.label), versions_(table.table->RecentHistory(count)) {
  for (VersionInfo& version : versions_) {
    places_.emplace(version.id, &version - versions_.data());
    const std::optional<VersionId> previous = ReadVersion(NoteOf(version, kPreviousVersionKey));
    if (previous && parents == Parents::kSeen) version.parent = previous;
  }
}

const VersionInfo* Ancestry::Find(std::optional<VersionId> version) const {
  const auto place = version ? places_.find(*version) : places_.end();
  return place == places_.end() ? nullptr : &versions_[place->second];
}

const VersionInfo& Ancestry::Require(VersionId version) const {
  if (const VersionInfo* found = Find(version)) return *found;
  throw Error(ErrorCode::kNotFound,
              {.what = fmt::format("{} has no version {}", label_, fmt::underlying(version)),
               .next = fmt::format("{}.snapshots lists those that are kept", label_)});
}

std::vector<const VersionInfo*> Ancestry::LineOf(std::optional<VersionId> head) const {
  std::vector<const VersionInfo*> line;
  // Bounded, since the parents in damaged metadata may form a circle.
  for (const VersionInfo* version = Find(head); version != nullptr && line.size() < versions_.size();
       version = Find(version->parent)) {
    line.push_back(version);
  }
  return line;
}

bool Ancestry::IsAncestor(VersionId version, std::optional<VersionId> head) const {
  return std::ranges::count(LineOf(head), version, &VersionInfo::id) > 0;
}

std::string NoteOf(const VersionInfo& version, const std::string& key) {
  const auto found = version.summary.find(key);
  return found == version.summary.end() ? "" : found->second;
}

std::optional<VersionId> ReadVersion(const std::string& text) {
  const std::optional<Value> id = FromText(text, {TypeKind::kLong});
  return id ? std::optional(VersionId{std::get<std::int64_t>(*id)}) : std::nullopt;
}

}  // namespace lochan::commands

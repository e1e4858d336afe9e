// Only a catalog knows which metadata file is current. A folder may also hold the file of a writer that lost
// a race, crashed or is about to commit, and the files of a table that was dropped. What we go by:
//  - The version hint names a file that was committed. We update it before we report a commit as done; most
//    engines leave it to go stale.
//  - So a newer file of ours was never reported as done, and may not have landed. The file before it has.
//  - Of another engine's newer files we can only take the newest, and refuse if two are equally new.
#include "formats/iceberg/metadata_folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <set>
#include <utility>
#include <vector>

#include "formats/iceberg/errors.h"
#include "formats/iceberg/metadata_codecs.h"
#include "formats/iceberg/properties.h"
#include "formats/iceberg/spelling.h"
#include "storage/location.h"

namespace lochan::iceberg {
namespace {

constexpr std::string_view kSuffix = ".metadata.json";
// In the names of the files that we write, the last digits of the UUID are not random.
constexpr std::string_view kOurDigits = "10c4a000";
// Hints that race can land out of order, so a writer looks again, this often at most. A writer that is
// overtaken every time has successors enough to put the hint right.
constexpr int kMaxHintWrites = 3;

// The 3 of v3.metadata.json and of 00003-UUID.metadata.json; -1 if there is no such number. Snowflake's
// numbers are times in nanoseconds.
std::int64_t VersionOf(std::string_view location) {
  constexpr std::size_t kUuidLength = 36;
  constexpr std::int64_t kHighest = std::numeric_limits<std::int64_t>::max() - 1;
  std::string_view name = FileName(location);
  name = name.substr(0, name.find('.'));
  // A UUID alone may well start with digits.
  if (name.size() == kUuidLength && std::ranges::count(name, '-') == 4) return -1;
  if (name.starts_with('v')) name.remove_prefix(1);
  return std::min(ParseCount(name.substr(0, name.find('-'))).value_or(-1), kHighest);
}

bool HasOurDigits(std::string_view location) {
  const std::string_view name = FileName(location);
  return name.substr(0, name.find('.')).ends_with(kOurDigits);
}

// A hint is a number, or a file's name with or without its suffix.
bool IsNamedBy(std::string_view hint, std::string_view name) {
  if (name == hint) return true;
  if (name.starts_with('v') && ParseCount(hint)) name.remove_prefix(1);
  if (!name.starts_with(hint)) return false;
  name.remove_prefix(hint.size());
  return name == kSuffix || name == ".gz.metadata.json" || name == ".metadata.json.gz";
}

class FolderSearch {
 public:
  FolderSearch(const TableFiles& files, const std::string& table_folder)
      : files_(files), folder_(JoinLocation(table_folder, "metadata")) {
    // Before the listing, so that the hinted file is in it.
    const std::optional<std::string> hint = files.Store().Get(VersionHintLocation(table_folder));
    files.Store().List(folder_, ListDepth::kChildren, [&](const ObjectInfo& object) {
      if (IsMetadataFile(object.location)) names_.emplace_back(FileName(object.location));
    });
    std::ranges::sort(names_, std::greater(), [](const std::string& name) {
      return std::pair(VersionOf(name), std::string_view(name));
    });
    if (hint) InFile(VersionHintLocation(table_folder), [&] { FollowHint(*hint); });
  }

  std::shared_ptr<const TableMetadata> Run() {
    if (names_.empty()) return nullptr;
    anchor_ = hinted_ ? hinted_ : files_.ReadMetadata(Location(names_.front()));
    LookForOtherTables();
    const std::vector<std::shared_ptr<const TableMetadata>> newest = NewestPastHint();
    if (newest.empty()) return anchor_;
    const auto is_ours = [](const auto& metadata) { return HasOurDigits(metadata->file); };
    if (hinted_ && std::ranges::all_of(newest, is_ours) && !newest.front()->metadata_log.empty()) {
      return files_.ReadMetadata(Location(FileName(newest.front()->metadata_log.back().file)));
    }
    if (newest.size() > 1) throw Ambiguous("two writers made the same version", *newest[0], *newest[1]);
    return newest.front();
  }

 private:
  std::string Location(std::string_view name) const { return JoinLocation(folder_, name); }

  void FollowHint(std::string_view hint) {
    hint = hint.substr(0, hint.find_last_not_of(" \t\r\n") + 1);
    const auto name = std::ranges::find_if(names_, [&](const std::string& n) { return IsNamedBy(hint, n); });
    if (name != names_.end()) {
      hinted_ = files_.ReadMetadata(Location(*name));
      return;
    }
    // A stale hint may name a file that has since been cleaned away, and a number may stand for 00003-UUID.
    const std::int64_t newest = names_.empty() ? -1 : VersionOf(names_.front());
    if (VersionOf(hint) >= 0 && (newest > VersionOf(hint) || newest == ParseCount(hint))) return;
    throw Error(ErrorCode::kCorrupt,
                {.what = fmt::format("the metadata file that the version hint names, {:?}, is missing",
                                     hint.substr(0, 200)),
                 .next = "give the path of a metadata file in place of the folder's"});
  }

  // Every table starts at version 0 or 1, so another one shows among the lowest.
  void LookForOtherTables() {
    MarkExplained(*anchor_);
    for (auto name = names_.rbegin();
         name != names_.rend() && VersionOf(*name) <= VersionOf(names_.back()) + 1; ++name) {
      try {
        if (!explained_.contains(*name)) ReadIfSameTable(*name);
      } catch (const Error& error) {
        // Only the current file need be sound. BigQuery's first is a stub.
        if (error.Code() != ErrorCode::kCorrupt) throw;
      }
    }
  }

  // The table's files of the highest version, if that is above the hint's.
  std::vector<std::shared_ptr<const TableMetadata>> NewestPastHint() {
    std::vector<std::shared_ptr<const TableMetadata>> newest;
    for (const std::string& name : names_) {
      if (hinted_ && VersionOf(name) <= VersionOf(hinted_->file)) break;
      if (!newest.empty() && VersionOf(name) < VersionOf(newest.front()->file)) break;
      if (explained_.contains(name)) continue;
      if (auto metadata = ReadIfSameTable(name)) MarkExplained(*newest.emplace_back(std::move(metadata)));
    }
    // Where names do not count up, the logs still tell which file replaced which.
    std::erase_if(newest,
                  [&](const auto& file) { return explained_.contains(std::string(FileName(file->file))); });
    return newest;
  }

  // Null if the file has gone since the listing, or belongs to a table that the hinted one succeeded.
  std::shared_ptr<const TableMetadata> ReadIfSameTable(const std::string& name) {
    std::shared_ptr<const TableMetadata> metadata = files_.FindMetadata(Location(name));
    if (!metadata || metadata->uuid == anchor_->uuid || metadata->uuid.empty()) return metadata;
    if (!hinted_ || metadata->last_updated_ms > hinted_->last_updated_ms) {
      throw Ambiguous("the folder holds the files of two tables", *anchor_, *metadata);
    }
    MarkExplained(*metadata);
    return nullptr;
  }

  void MarkExplained(const TableMetadata& metadata) {
    for (const MetadataLogEntry& entry : metadata.metadata_log) explained_.emplace(FileName(entry.file));
  }

  Error Ambiguous(std::string_view cause, const TableMetadata& one, const TableMetadata& other) const {
    return {ErrorCode::kInvalid,
            {.what = fmt::format("cannot tell which metadata file is current: {} (see {} and {})", cause,
                                 FileName(one.file), FileName(other.file)),
             .where = folder_,
             .next = "read the table through its catalog, or give the path of a metadata file in place of "
                     "the folder's"}};
  }

  const TableFiles& files_;
  const std::string folder_;
  std::vector<std::string> names_;  // Highest version first.
  std::shared_ptr<const TableMetadata> hinted_;
  std::shared_ptr<const TableMetadata> anchor_;  // A file of the table that we are after.
  std::set<std::string> explained_;              // Files that a later one is known to have replaced.
};

// Looks beside a metadata file for those of its table that are no part of its history.
class UnknownCommits {
 public:
  UnknownCommits(const TableFiles& files, std::shared_ptr<const TableMetadata> known, Evidence evidence)
      : files_(files), known_(std::move(known)), evidence_(evidence) {
    for (const MetadataLogEntry& entry : known_->metadata_log) history_.insert(FileName(entry.file));
  }

  std::optional<std::string> FindNewest() {
    if (HasOurDigits(hint_)) found_ = Find(hint_.ends_with(kSuffix) ? hint_ : hint_ + std::string(kSuffix));
    const std::int64_t since_ms = (found_ ? found_ : known_)->last_updated_ms;
    const auto consider = [&](const ObjectInfo& object) { Consider(object.location, since_ms); };
    if (evidence_ == Evidence::kAnySign) {
      files_.Store().List(folder_, ListDepth::kChildren, consider);
    } else if (!found_) {
      const std::uint64_t after_next = static_cast<std::uint64_t>(VersionOf(known_->file)) + 2;
      files_.Store().ListStartingWith(folder_, fmt::format("{:05}-", after_next), consider);
    }
    return found_ ? std::optional(found_->file) : std::nullopt;
  }

 private:
  std::shared_ptr<const TableMetadata> Find(std::string_view name) const {
    const std::string& oldest =
        known_->metadata_log.empty() ? known_->file : known_->metadata_log.front().file;
    if (VersionOf(name) < VersionOf(oldest) || history_.contains(name)) return nullptr;
    auto other = files_.FindMetadata(JoinLocation(folder_, name));
    return other && other->uuid == known_->uuid ? other : nullptr;
  }

  void Consider(const std::string& file, std::int64_t since_ms) {
    // Had one of ours landed, the hint or a later file would show it.
    const bool only_vouches = evidence_ == Evidence::kProof || (HasOurDigits(file) && !hint_.empty());
    const std::int64_t version = VersionOf(file) - (only_vouches ? 1 : 0);
    if (!IsMetadataFile(file) || version <= VersionOf((found_ ? found_ : known_)->file)) return;
    auto later = Find(FileName(file));
    if (later && only_vouches && !later->metadata_log.empty())
      later = Find(FileName(later->metadata_log.back().file));
    // What an adoption of an earlier version left behind is older than the file that the adoption wrote.
    if (later && later->last_updated_ms >= since_ms) found_ = std::move(later);
  }

  const TableFiles& files_;
  const std::shared_ptr<const TableMetadata> known_;
  const Evidence evidence_;
  const std::string folder_{ParentFolder(known_->file)};
  const std::string hint_ =
      files_.Store().Get(JoinLocation(folder_, FileName(VersionHintLocation("")))).value_or("");
  std::set<std::string_view> history_ = {FileName(known_->file)};
  std::shared_ptr<const TableMetadata> found_;
};

}  // namespace

bool IsMetadataFile(std::string_view location) {
  return !FileName(location).starts_with('.') &&
         (location.ends_with(kSuffix) || location.ends_with(".metadata.json.gz"));
}

std::string NewMetadataLocation(const TableMetadata& metadata, const std::optional<std::string>& previous,
                                IdSource& ids) {
  std::string uuid = ids.NewUuid();
  uuid.replace(uuid.size() - kOurDigits.size(), kOurDigits.size(), kOurDigits);
  const std::string name = fmt::format("{:05}-{}{}{}", previous ? VersionOf(*previous) + 1 : 0, uuid,
                                       GzipsMetadata(metadata.properties) ? ".gz" : "", kSuffix);
  return JoinLocation(MetadataFolder(metadata.properties, metadata.location), name);
}

std::string VersionHintLocation(std::string_view table_location) {
  return JoinLocation(table_location, "metadata/version-hint.text");
}

void UpdateVersionHint(const TableFiles& files, CatalogLink& link, const TableMetadata& metadata) {
  const std::string hint_location = VersionHintLocation(NormalizeLocation(metadata.location));
  std::string current = metadata.file;
  for (int i = 0; i < kMaxHintWrites && IsWithin(current, ParentFolder(hint_location)); ++i) {
    // The name without its suffix is the form that both DuckDB and PyIceberg read.
    std::string_view name = FileName(current);
    if (name.ends_with(kSuffix)) name.remove_suffix(kSuffix.size());
    files.Store().Put(hint_location, name, PutMode::kOverwrite);
    const std::optional<std::string> latest = link.MetadataLocation();
    if (!latest || latest == current) return;
    current = *latest;
  }
}

std::shared_ptr<const TableMetadata> FindCurrentMetadata(const TableFiles& files, const std::string& folder) {
  return FolderSearch(files, folder).Run();
}

std::optional<std::string> FindUnknownCommit(const TableFiles& files, const std::string& known,
                                             Evidence evidence) {
  const std::string folder(ParentFolder(known));
  const std::shared_ptr<const TableMetadata> ours = files.FindMetadata(known);
  // Later commits clean old metadata files away.
  if (!ours) {
    const auto current = FileName(folder) == "metadata"
                             ? FindCurrentMetadata(files, std::string(ParentFolder(folder)))
                             : nullptr;
    return current ? std::optional(current->file) : std::nullopt;
  }
  return UnknownCommits(files, ours, evidence).FindNewest();
}

bool HasForked(const TableFiles& files, const std::string& known, const std::string& later) {
  const auto rivals = [&](const std::string& file) {
    return VersionOf(file) == VersionOf(known) && FileName(file) != FileName(known);
  };
  return files.FindMetadata(known) &&
         (VersionOf(later) <= VersionOf(known) ||
          std::ranges::any_of(files.ReadMetadata(later)->metadata_log, rivals, &MetadataLogEntry::file));
}

}  // namespace lochan::iceberg

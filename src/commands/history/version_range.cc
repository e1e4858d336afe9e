// On the main branch, times mean what they do in TIMESTAMP AS OF, so that a reader who asks for one period
// after another misses nothing: a version that was made on a branch counts from when main took it. Elsewhere,
// and where the table no longer knows what main was, a version counts from when it was made.
#include "commands/history/version_range.h"

#include <fmt/format.h>

#include <algorithm>

#include "commands/history/ref_names.h"
#include "commands/history/time_travel.h"
#include "engine/instant_text.h"

namespace lochan::commands {
namespace {

// Newest first.
using Line = std::vector<const VersionInfo*>;

std::optional<VersionId> HeadOfMain(const OpenTable& table) {
  if (!HasBranches(table)) return table.snapshot->Version();
  const std::optional<Ref> main = FindRef(table, kMainRef);
  return main ? std::optional(main->version) : std::nullopt;
}

class RangeFinder {
 public:
  RangeFinder(const OpenTable& table, const Ancestry& ancestry, const engine::AsOf& last) : table_(table) {
    table_.is_selected = false;  // The branch that its name picks is only the default end.
    const auto* end = std::get_if<engine::AsOfTime>(&last);
    std::optional<VersionId> head = SnapshotAsOf(table_, end != nullptr ? engine::AsOf() : last)->Version();
    is_on_main_ = !table.is_selected && head && HeadOfMain(table) == head;
    if (const auto then = end != nullptr ? MainAt(end->time_ms) : std::nullopt) {
      line_ = ancestry.LineOf(ancestry.Require(*then).id);
    } else if (head) {
      line_ = ancestry.LineOf(ancestry.Require(*head).id);
      if (end != nullptr)
        std::erase_if(line_,
                      [&](const VersionInfo* version) { return version->committed_ms > end->time_ms; });
    }
  }

  Line From(const engine::AsOf& first) const {
    const auto* start = std::get_if<engine::AsOfTime>(&first);
    const auto end = start != nullptr ? EndAtTime(start->time_ms) : EndAtVersion(first);
    return {std::make_reverse_iterator(end), line_.crend()};
  }

 private:
  std::optional<VersionId> MainAt(std::int64_t time_ms) const {
    try {
      return is_on_main_ ? table_.table->AtTime(time_ms)->Version() : std::nullopt;
    } catch (const Error& error) {
      if (error.Code() != ErrorCode::kNotFound) throw;
      return std::nullopt;
    }
  }

  Line::const_iterator EndAtTime(std::int64_t time_ms) const {
    if (const std::optional<VersionId> before = MainAt(time_ms - 1)) {
      const auto found = std::ranges::find(line_, *before, &VersionInfo::id);
      if (found != line_.end()) return found;
      throw Error(
          ErrorCode::kInvalid,
          {.what =
               fmt::format("{} was at version {} at that time, and has since been rolled back or replaced",
                           table_.label, fmt::underlying(*before)),
           .next = "start from a version that ancestors_of lists, or compare two with VERSION AS OF"});
    }
    const auto too_old = std::ranges::find_if(
        line_, [&](const VersionInfo* version) { return version->committed_ms < time_ms; });
    if (too_old != line_.end() || line_.empty() || !line_.back()->parent ||
        line_.back()->committed_ms == time_ms)
      return too_old;
    throw Error(ErrorCode::kNotFound,
                {.what = fmt::format("versions of {} since that time may have expired", table_.label),
                 .next = fmt::format("the oldest that is kept is {}", fmt::underlying(line_.back()->id))});
  }

  Line::const_iterator EndAtVersion(const engine::AsOf& first) const {
    // A Hudi instant need not be that of a commit.
    const auto* given = std::get_if<engine::AsOfVersion>(&first);
    const auto instant =
        given != nullptr && engine::IsInstant(given->version) ? ReadVersion(given->version) : std::nullopt;
    const auto is_later = [&](const VersionInfo* version) {
      return version->id > instant && engine::IsInstant(std::to_string(fmt::underlying(version->id)));
    };
    if (instant && !line_.empty() && !line_.back()->parent && std::ranges::all_of(line_, is_later))
      return line_.end();
    const std::optional<VersionId> start = SnapshotAsOf(table_, first)->Version();
    if (!start) return line_.end();
    const auto oldest = std::ranges::find(line_, *start, &VersionInfo::id);
    if (oldest != line_.end()) return oldest + (instant.value_or(*start) == *start ? 1 : 0);
    const bool has_gap = !line_.empty() && line_.back()->parent;
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("version {} of {} is not an ancestor of the end of the range{}",
                                     fmt::underlying(*start), table_.label,
                                     has_gap ? ", or versions between them have expired" : ""),
                 .next = "give the older end first; a version that was rolled back or made on another "
                         "branch is in no range that ends on this one"});
  }

  OpenTable table_;
  bool is_on_main_ = false;
  Line line_;
};

}  // namespace

std::vector<const VersionInfo*> VersionRange(const OpenTable& table, const Ancestry& ancestry,
                                             const engine::AsOf& first, const engine::AsOf& last) {
  const auto* start = std::get_if<engine::AsOfTime>(&first);
  const auto* end = std::get_if<engine::AsOfTime>(&last);
  if (start != nullptr && end != nullptr && start->time_ms > end->time_ms)
    throw Error(ErrorCode::kInvalid, {.what = "the range of changes ends before it starts"});
  return RangeFinder(table, ancestry, last).From(first);
}

}  // namespace lochan::commands

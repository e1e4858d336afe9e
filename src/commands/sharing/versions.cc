#include "commands/sharing/versions.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/instant_text.h"
#include "engine/task_snapshot.h"
#include "table/changes.h"

namespace lochan::commands {
namespace {

using governance::VersionAnchor;
using Anchors = governance::Filed<VersionAnchor>;

constexpr int kCountingTries = 20;

// Instants follow one another too, but far apart.
bool IsNumberedInARow(const OpenTable& table) {
  const std::optional<VersionId> version = table.snapshot->Version();
  return dynamic_cast<const HasChangeFeed*>(&table.table->GetFormat()) != nullptr && version &&
         !engine::IsInstant(std::to_string(fmt::underlying(*version)));
}

}  // namespace

SharedVersions::SharedVersions(Catalog& catalog, const std::shared_ptr<Table>& table, std::string label,
                               Numbering numbering)
    : table_{.label = std::move(label), .table = table, .snapshot = table->Latest()},
      is_counted_(!IsNumberedInARow(table_)) {
  if (!is_counted_) {
    newest_ = fmt::underlying(table_.snapshot->Version().value_or(VersionId{}));
    return;
  }
  const auto find = [&](const Drawers& drawers) { return Anchors::Find(drawers, table_.table->Uuid()); };
  for (int tries = 0; tries < kCountingTries; ++tries) {
    // The anchor comes first, or one that is newer than our snapshot would look like a rollback.
    const std::optional<VersionAnchor> anchor = governance::ReadCards(catalog, find);
    table_.snapshot = table_.table->Latest();
    const VersionAnchor head = Count(anchor);
    newest_ = head.number;
    bool is_settled = head == anchor || numbering == Numbering::kReadOnly;
    if (is_settled) return;
    catalog.GetLedger().Cards().Edit([&](Drawers& drawers) {
      is_settled = find(drawers) == anchor;
      if (is_settled) Anchors::Put(drawers, head);
    });
    if (is_settled) return;
  }
  throw Error(ErrorCode::kBusy, {.what = table_.label + " keeps changing", .next = "try again"});
}

VersionAnchor SharedVersions::Count(const std::optional<VersionAnchor>& anchor) {
  const std::optional<VersionId> head = table_.snapshot->Version();
  VersionAnchor counted{.uuid = table_.table->Uuid(), .version = fmt::underlying(head.value_or(VersionId{}))};
  line_.clear();
  is_whole_ = false;
  if (anchor && anchor->version == counted.version) return *anchor;
  Reach(0);
  counted.number = std::ssize(line_);
  if (!anchor || anchor->number == 0) return counted;
  const VersionId anchored{anchor->version};
  const auto found = std::ranges::find(line_, anchored, &VersionInfo::id);
  const bool follows = found != line_.end() || (!line_.empty() && line_.back()->parent == anchored);
  // The gap tells a reader who goes on from the anchor that it cannot.
  counted.number = anchor->number + (found - line_.begin()) + (follows ? 0 : 2);
  return counted;
}

void SharedVersions::Reach(std::int64_t number) {
  if (is_whole_ || (number > 0 && newest_ - number < std::ssize(line_))) return;
  // Each version of a log may take a file to read. It may also have grown since our snapshot.
  constexpr std::int64_t kSlack = 16;
  for (const bool is_all : {is_counted_ || number <= 0, true}) {
    ancestry_ = std::make_unique<Ancestry>(table_, Ancestry::Parents::kSeen,
                                           is_all ? SIZE_MAX : newest_ - number + kSlack);
    line_ = ancestry_->LineOf(table_.snapshot->Version());
    is_whole_ = is_all;
    if (is_all || newest_ - number < std::ssize(line_)) return;
  }
}

std::int64_t SharedVersions::Oldest() {
  Reach(0);
  const std::int64_t oldest = newest_ - std::ssize(line_) + 1;
  const bool starts_empty = is_counted_ && oldest == 1 && (line_.empty() || !line_.back()->parent);
  return starts_empty ? 0 : std::min(oldest, newest_);
}

Error SharedVersions::NotKept(std::int64_t number) {
  return {ErrorCode::kNotFound,
          {.what = fmt::format("{} has no version {}", table_.label, number),
           .next = fmt::format("ask for one from {} to {}", Oldest(), newest_)}};
}

std::optional<std::int64_t> SharedVersions::NumberOf(VersionId version) {
  if (!is_counted_) return std::nullopt;
  Reach(0);
  const auto found = std::ranges::find(line_, version, &VersionInfo::id);
  return found == line_.end() ? std::nullopt : std::optional(newest_ - (found - line_.begin()));
}

std::int64_t SharedVersions::Require(std::int64_t number) {
  if (number == newest_) return number;
  if (number >= 0 && number < newest_) {
    Reach(number);
    if (newest_ - number < std::ssize(line_) || number >= Oldest()) return number;
  } else if (const std::optional<std::int64_t> counted = NumberOf(VersionId{number})) {
    return *counted;
  }
  throw NotKept(number);
}

std::int64_t SharedVersions::Clamp(std::int64_t number) {
  return number <= newest_ ? number : NumberOf(VersionId{number}).value_or(newest_);
}

const VersionInfo* SharedVersions::Describe(std::int64_t number) {
  Reach(Require(number));
  return newest_ - number < std::ssize(line_) ? line_.at(newest_ - number) : nullptr;
}

std::shared_ptr<const Snapshot> SharedVersions::At(std::int64_t number) {
  if (number == newest_) return table_.snapshot;
  if (const VersionInfo* version = Describe(number)) return table_.table->AtVersion(version->id);
  return engine::MakeTaskSnapshot(table_.snapshot->Definition(), table_.snapshot->Mapping(), {});
}

std::int64_t SharedVersions::AtTime(std::int64_t time_ms) {
  const VersionInfo* newest = Describe(newest_);
  if (newest == nullptr || (!is_counted_ && time_ms >= newest->committed_ms)) return newest_;
  const VersionId version = table_.table->AtTime(time_ms)->Version().value_or(VersionId{-1});
  if (!is_counted_) return std::min(fmt::underlying(version), newest_);
  if (const std::optional<std::int64_t> number = NumberOf(version)) return *number;
  throw Error(ErrorCode::kNotFound,
              {.what = fmt::format("the version that {} had at that time is no longer shared", table_.label),
               .next = "ask for a later time"});
}

std::int64_t SharedVersions::Since(std::int64_t time_ms) {
  std::int64_t before = 0;
  try {
    before = AtTime(time_ms - 1);
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kNotFound) throw;
    Reach(0);
    const auto too_old = std::ranges::find_if(
        line_, [&](const VersionInfo* version) { return version->committed_ms < time_ms; });
    before = newest_ - (too_old - line_.begin());
  }
  if (before < newest_) return before + 1;
  throw Error(ErrorCode::kInvalid, {.what = fmt::format("{} has no version since that time", table_.label),
                                    .next = fmt::format("its newest is {}", newest_)});
}

}  // namespace lochan::commands

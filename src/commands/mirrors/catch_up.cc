#include "commands/mirrors/catch_up.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/amounts.h"

namespace lochan::commands {
namespace {

constexpr std::string_view kWriterPrefix = "lochan.mirror-of.";
// In each version's summary, or among its parameters, whichever the format keeps.
constexpr const char* kShownKey = "lochan.mirrored-version";
// Of the commits that one compaction makes. More pass for a change of rows, which is slower for streams but
// safe.
constexpr std::size_t kMaxCompactions = 32;

Operation OperationOf(const Lag& lag) {
  if (lag.IsEmpty()) return Operation::kAlter;
  if (lag.missing.empty()) return Operation::kDelete;
  return lag.surplus.empty() && lag.deleted.empty() ? Operation::kAppend : Operation::kOverwrite;
}

}  // namespace

std::string MirrorWriter(const Table& source) { return std::string(kWriterPrefix) + source.Uuid(); }

bool IsMirrorWriter(std::string_view writer) { return writer.starts_with(kWriterPrefix); }

std::optional<VersionId> ShownBy(const VersionInfo& version) {
  const Properties& notes = version.summary.contains(kShownKey) ? version.summary : version.origin.parameters;
  const auto shown = notes.contains(kShownKey) ? ParseInteger(notes.at(kShownKey)) : std::nullopt;
  return shown ? std::optional(VersionId{*shown}) : std::nullopt;
}

Change CatchUp::From(const Snapshot& head, const Recent& recent) {
  const VersionId shown{head.WriterSequence(MirrorWriter(source_)).value()};
  std::optional<Lag> lag = LagSince(shown, head, recent);
  if (!lag) lag = CompareFiles(latest_, head, positions_);
  Operation operation = OperationOf(*lag);
  if (operation == Operation::kOverwrite && recent.may_be_compaction && lag->deleted.empty() &&
      OnlyCompactedSince(shown))
    operation = Operation::kCompact;

  std::optional<Reflection> reflection =
      reflector_.Part(head, std::move(lag->missing), !lag->deleted.empty());
  if (!reflection) return Afresh(&head);
  Change change = Marked(operation, *std::move(reflection));
  if (change.definition == head.Definition()) change.definition.reset();
  change.removed = std::move(lag->surplus);
  std::ranges::move(lag->deleted, std::back_inserter(change.deleted));
  return change;
}

Change CatchUp::Afresh(const Snapshot* head) {
  Change change = Marked(head != nullptr ? Operation::kReplace : Operation::kCreate, reflector_.Whole());
  if (head == nullptr) return change;
  change.read = Predicate();
  head->Scan({}, [&](ScanTask task) { change.removed.push_back(std::move(task.file)); });
  return change;
}

std::optional<Lag> CatchUp::LagSince(VersionId shown, const Snapshot& head, const Recent& recent) {
  if (latest_.Version() == shown) return Lag();
  std::shared_ptr<const Snapshot> then = recent.base;
  try {
    if (!then || then->Version() != shown) then = source_.AtVersion(shown);
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kNotFound) throw;
    return std::nullopt;
  }
  std::optional<Difference> difference = source_.Diff(*then, latest_);
  return difference ? LagAfter(*std::move(difference), head, recent.new_files, positions_) : std::nullopt;
}

bool CatchUp::OnlyCompactedSince(VersionId shown) const {
  const std::vector<VersionInfo> history = source_.RecentHistory(kMaxCompactions);
  std::optional<VersionId> next = latest_.Version();
  for (const VersionInfo& version : std::views::reverse(history)) {
    if (next == shown) break;
    if (version.id == next && version.operation == "replace") next = version.parent;
  }
  return next == shown;
}

Change CatchUp::Marked(Operation operation, Reflection reflection) const {
  const std::int64_t version = fmt::underlying(latest_.Version().value_or(VersionId{}));
  const Properties mark = {{kShownKey, std::to_string(version)}};
  return {.operation = operation,
          .commit_id = context_.services.ids.NewUuid(),
          .definition = std::move(reflection.definition),
          .added = std::move(reflection.files),
          .deleted = std::move(reflection.deleted),
          .progress = WriterProgress{MirrorWriter(source_), version},
          .summary = mark,
          .statement = kMirrorStatement,
          .parameters = mark};
}

}  // namespace lochan::commands

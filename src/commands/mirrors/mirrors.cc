#include "commands/mirrors/mirrors.h"

#include <fmt/format.h>

#include <utility>

#include "commands/mirrors/leftovers.h"
#include "commands/outcome.h"

namespace lochan::commands {
namespace {

// A clean-up reads the clock again, and must find no more to expire than its mirrors were told of.
constexpr std::int64_t kClockMarginMs = 60'000;

std::set<std::string> NamesBefore(const OpenTable& target, const Change& change) {
  if (change.operation == Operation::kCreate) return {};
  return MirrorNames(target.snapshot->Definition().properties);
}

void WarnIfFails(Context& context, const Mirror& mirror, std::string_view failed,
                 const std::function<void()>& step) {
  try {
    step();
  } catch (const std::exception& failure) {
    const auto* error = dynamic_cast<const Error*>(&failure);
    const std::string way =
        error == nullptr || error->Code() == ErrorCode::kCorrupt || error->Text().next.empty()
            ? fmt::format("\n  if this lasts, run {} and add it again", mirror.Statement("DROP"))
            : "";
    context.sink.Warning(
        fmt::format("the commit landed, but {} {}: {}{}", mirror.Label(), failed, failure.what(), way));
  }
}

void Update(Context& context, const OpenTable& target, const std::set<std::string>& names,
            const Recent& recent) {
  for (const std::string& name : names) {
    if (!CanMirror(context, target, name)) {
      context.sink.Warning(
          fmt::format("{} asks for a mirror in {} format, which Lochan does not keep", target.label, name));
      continue;
    }
    const Mirror mirror(context, target, name);
    WarnIfFails(context, mirror, "is behind", [&] { mirror.Update(recent); });
  }
}

}  // namespace

bool CanMirror(const Context& context, const OpenTable& table, const std::string& format) {
  return table.table->GetFormat().KeepsVersions() && format != table.table->GetFormat().Name() &&
         FindMirrorFormat(context, format) != nullptr;
}

// Only a table with a name mapping does.
bool MayAdoptFiles(const Snapshot& base, const Change& change) {
  return !change.added.empty() && base.Mapping().by_id && !base.Mapping().names.empty();
}

std::vector<Mirror> MirrorsOf(Context& context, const OpenTable& table) {
  std::vector<Mirror> mirrors;
  for (const std::string& name : MirrorNames(table.snapshot->Definition().properties)) {
    if (CanMirror(context, table, name)) mirrors.emplace_back(context, table, name);
  }
  return mirrors;
}

void CheckMirrors(Context& context, const OpenTable& target, const Change& change) {
  const TableDefinition& definition = DefinitionAfter(target, change);
  if (IsMirror(definition.properties)) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("the table property '{}' cannot be set", kMirrorOfKey),
                 .next = "make a mirror with ALTER TABLE ... ADD FORMAT"});
  }
  const std::set<std::string> before = NamesBefore(target, change);
  for (const std::string& name : MirrorNames(definition.properties)) {
    const bool is_new = !before.contains(name);
    if (!is_new && !CanMirror(context, target, name)) continue;
    const Mirror mirror(context, target, name);
    if (is_new) {
      DeleteLeftovers(context, *target.table);
      mirror.CheckNew(definition);
    }
    if (is_new || change.restore_to || change.clone_of) {
      mirror.Rehearse(*SnapshotAfter(target, change), nullptr);
    } else if (change.definition || MayAdoptFiles(*target.snapshot, change)) {
      mirror.Rehearse(*SnapshotAfter(target, change), &change.added);
    } else {
      mirror.CheckNewFiles(definition, change.added);
    }
  }
}

void UpdateMirrors(Context& context, const OpenTable& target, const Change& change,
                   const CommitReport& report) try {
  std::set<std::string> names = MirrorNames(DefinitionAfter(target, change).properties);
  for (const std::string& name : NamesBefore(target, change)) {
    if (names.contains(name) || !CanMirror(context, target, name)) continue;
    const Mirror mirror(context, target, name);
    WarnIfFails(context, mirror, "remains", [&] { mirror.Remove(); });
  }
  // The winner of a race may have added one.
  if (report.attempts > 1) names = MirrorNames(target.table->Latest()->Definition().properties);
  const bool are_new = !MayAdoptFiles(*target.snapshot, change);
  Update(context, target, names,
         {.base = target.snapshot,
          .new_files = are_new ? std::span(change.added) : std::span<const DataFile>()});
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a caller would take the commit for failed.
}

void UpdateMirrorsAfterCompaction(Context& context, const OpenTable& target) {
  Update(context, target, MirrorNames(target.snapshot->Definition().properties),
         {.base = target.snapshot, .may_be_compaction = true});
}

void PrepareMirrorsForCleanUp(Context& context, const OpenTable& table, CleanUpRules& rules) {
  for (const Mirror& mirror : MirrorsOf(context, table)) {
    if (!rules.is_dry_run) {
      const std::int64_t now_ms = context.services.clock.NowMs() + kClockMarginMs;
      const ExpiryPlan plan = ExpiryOf(*table.table)->PlanExpiry(*table.snapshot, rules.expiry, now_ms);
      try {
        mirror.Update();
        mirror.KeepOnly(plan.kept);
      } catch (const Error& error) {
        ErrorText text = error.Text();
        text.what =
            fmt::format("no data file was deleted, since {} may need it: {}", mirror.Label(), text.what);
        if (error.Code() == ErrorCode::kCorrupt || text.next.empty())
          text.next = fmt::format("run {}, and add it again", mirror.Statement("DROP"));
        throw Error(WithoutDoubt(error).Code(), std::move(text));
      }
    }
    if (std::shared_ptr<Table> found = rules.sweep ? mirror.Find() : nullptr)
      rules.sweep->mirrors.push_back(std::move(found));
  }
}

void RequireNoMirror(const std::string& label, const Table& table, const Snapshot& snapshot) {
  const Properties& properties = snapshot.Definition().properties;
  if (!IsMirror(properties)) return;
  throw Error(
      ErrorCode::kReadOnly,
      {.what = fmt::format("{} is a mirror, which only follows its table", label),
       .next = fmt::format("use the {} table at {} instead, or make this format its own with CONVERT TO",
                           properties.at(kMirrorOfKey), table.Location())});
}

}  // namespace lochan::commands

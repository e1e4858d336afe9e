// Each step leaves what the next run needs to find the rows again, so a crash at any point loses nothing:
//  1. The heads get successors without the rows. Their old files are still mentioned, and so still found.
//  2. The files that are to go are listed. Then the versions expire, and the files are deleted.
//  3. The format forgets those versions, and at last each mirror forgets all of its own.
// Other writers may have brought the rows back meanwhile, so it ends only when a search finds nothing.
#include "commands/upkeep/erasure.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text.h"
#include "commands/history/ref_names.h"
#include "commands/mirrors/mirrors.h"
#include "commands/upkeep/head_rewriter.h"
#include "commands/upkeep/vacuum.h"
#include "storage/location.h"

namespace lochan::commands {
namespace {

constexpr int kMaxRounds = 8;
constexpr std::size_t kMaxNamed = 100;
constexpr std::string_view kBlindSpot = "versions from before a REPLACE that lack a column of the condition";

// ": a, b, c", or nothing.
std::string Named(std::vector<std::string> names) {
  if (names.size() > kMaxNamed) {
    names[kMaxNamed] = fmt::format("and {} more", names.size() - kMaxNamed);
    names.resize(kMaxNamed + 1);
  }
  return names.empty() ? "" : fmt::format(": {}", fmt::join(names, ", "));
}

class TableErasure final : public Erasure {
 public:
  TableErasure(Context& context, OpenTable table, const ErasureCondition& condition)
      : context_(context), table_(std::move(table)), search_(context, table_, condition) {}

  std::string Preview() override {
    const Locations files = Find(table_.snapshot);
    const std::string caveat = search_.HasBlindSpot() ? fmt::format(" (not searched: {})", kBlindSpot) : "";
    if (files.empty()) return fmt::format("no version of {} holds such rows{}", table_.label, caveat);
    const Traces traces = format_.TracesOf(*table_.snapshot, files);
    std::string text;
    for (const Head& head : heads_.Plan(table_.snapshot, files, traces))
      text += fmt::format("{} would lose {}, ", head.label, Counted(head.lost_rows, "row"));
    const std::vector<std::string> versions = InOrder(traces.versions);
    return fmt::format("{}{} of {} would go{}{}", text, Counted(std::ssize(versions), "version"),
                       table_.label, Named(versions), caveat);
  }

  void Run() override {
    for (int round = 1; !Step(); ++round) {
      if (round < kMaxRounds) continue;
      throw Error(
          ErrorCode::kBusy,
          {.what = fmt::format("the erasure is not finished: other writers keep changing such rows of {}",
                               table_.label),
           .next = "stop them, and run the statement again"});
    }
  }

  std::string Receipt() const override {
    std::string text =
        fmt::format("erased from {} at {}\n", table_.label, InstantText(context_.services.clock.NowMs()));
    for (const auto& [head, rows] : removed_rows_)
      text += fmt::format("  removed {} from {}\n", Counted(rows, "row"), head);
    text += fmt::format("  expired {}{}\n", Counted(std::ssize(expired_), "version"), Named(expired_));
    return text + fmt::format("  deleted {}\n", Counted(deleted_files_, "file"));
  }

  // It names files without their folders, which may be named after values.
  std::vector<std::string> Left() override {
    // What a clone had borrowed may have gone with its source's erasure.
    std::erase_if(remaining_, [&](const std::string& file) { return !context_.services.store.Stat(file); });
    const auto names_of = [](const auto& locations) {
      std::vector<std::string> names;
      names.reserve(locations.size());
      for (const std::string& location : locations) names.emplace_back(FileName(location));
      return Named(std::move(names));
    };
    std::vector<std::string> left;
    if (!last_.young_strays.empty()) {
      left.push_back(fmt::format("{} under 3 days old, which a later ERASE or VACUUM will delete{}",
                                 Counted(std::ssize(last_.young_strays), "uncommitted file"),
                                 names_of(last_.young_strays)));
    }
    if (!remaining_.empty()) {
      left.push_back(fmt::format("{} outside the table's folder, or needed by another table{}",
                                 Counted(std::ssize(remaining_), "file"), names_of(remaining_)));
    }
    if (search_.HasBlindSpot()) left.emplace_back(kBlindSpot);
    return left;
  }

 private:
  Locations Find(const std::shared_ptr<const Snapshot>& state) {
    Locations files = search_.Find(state);
    if (!files.empty()) files.merge(format_.EarlierForms(*state, files));
    return files;
  }

  // True once nothing is left.
  bool Step() {
    const std::shared_ptr<const Snapshot> state = table_.table->Latest();
    const Locations files = Find(state);
    try {
      if (files.empty()) {
        Clean({});
        return true;
      }
      for (const std::string& file : files) found_.insert(CanonicalLocation(file));
      for (const Head& head : heads_.Plan(state, files, format_.TracesOf(*state, files))) {
        heads_.Rewrite(head);
        removed_rows_[head.label] += head.lost_rows;
      }
      const std::shared_ptr<const Snapshot> rewritten = table_.table->Latest();
      const std::set<VersionId> versions = format_.TracesOf(*rewritten, files).versions;
      if (!versions.empty() && !HoldsHead(*rewritten, versions)) Clean(versions);
    } catch (const Error& error) {
      if (error.Code() != ErrorCode::kConflict) throw;
    }
    return false;
  }

  bool HoldsHead(const Snapshot& state, const std::set<VersionId>& versions) const {
    if (!HasBranches(table_)) return false;
    const HasRefs& refs = RefsOf(table_);
    return std::ranges::any_of(refs.RefNames(state), [&](const std::string& name) {
      return versions.contains(refs.FindRef(state, name).value().version);
    });
  }

  // With no `versions` it finishes what an earlier run left.
  void Clean(const std::set<VersionId>& versions) {
    const std::vector<std::string> names = InOrder(versions);
    OpenTable table = table_;
    table.snapshot = table.table->Latest();
    // A mirror may tell of files that the table itself has long forgotten.
    if (versions.empty()) std::ranges::for_each(MirrorsOf(context_, table), &Mirror::Forget);
    last_ = CleanUpTable(context_, table,
                         {.expiry = ExpiryRules{.age = ExpiryRules::Age::kIgnored,
                                                .versions = versions,
                                                .forgets = !versions.empty()},
                          .sweep = SweepRules{.strays_before_ms = context_.services.clock.NowMs()},
                          .leaves_list = true});
    if (last_.failure) throw Error(*last_.failure);
    format_.Forget(*table.table->Latest());
    // A crash may have left the folder of a partition, whose name is a value.
    context_.services.store.RemoveEmptyFolders(table.table->Location());
    expired_.insert(expired_.end(), names.begin(), names.end());
    deleted_files_ += std::ssize(last_.deleted);
    const auto note = [&](const std::string& file) {
      if (found_.contains(file)) remaining_.insert(file);
    };
    std::ranges::for_each(last_.outside, note);
    for (const auto& [file, borrower] : last_.lent) note(file);
  }

  // Oldest first.
  std::vector<std::string> InOrder(const std::set<VersionId>& versions) const {
    std::vector<std::string> names;
    if (versions.empty()) return names;
    for (const VersionInfo& version : table_.table->History()) {
      if (versions.contains(version.id)) names.push_back(std::to_string(fmt::underlying(version.id)));
    }
    return names;
  }

  Context& context_;
  const OpenTable table_;
  const CanForget& format_ = dynamic_cast<const CanForget&>(table_.table->GetFormat());
  RowSearch search_;
  HeadRewriter heads_{context_, table_, search_};

  std::vector<std::string> expired_;
  std::int64_t deleted_files_ = 0;
  std::map<std::string, std::int64_t> removed_rows_;
  Locations found_;
  std::set<std::string> remaining_;  // Of those.
  CleanUpReport last_;
};

}  // namespace

std::unique_ptr<Erasure> EraseFromTable(Context& context, OpenTable table,
                                        const ErasureCondition& condition) {
  return std::make_unique<TableErasure>(context, std::move(table), condition);
}

}  // namespace lochan::commands

// Each step leaves what the next run needs to find the rows again, so a crash at any point loses nothing:
//  1. The heads get successors without the rows. Their old files are still mentioned, and so still found.
//  2. The files that are to go are listed. Then the versions expire, and the files are deleted.
//  3. The format forgets those versions.
// Other writers may have brought the rows back meanwhile, so it ends only when a search finds nothing.
#include "commands/upkeep/erase.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <set>
#include <utility>

#include "base/text.h"
#include "commands/history/ref_names.h"
#include "commands/upkeep/borrowers.h"
#include "commands/upkeep/head_rewriter.h"
#include "commands/upkeep/vacuum.h"
#include "storage/location.h"

namespace lochan::commands {
namespace {

constexpr int kMaxRounds = 8;
constexpr std::size_t kMaxNamed = 100;

// ": a, b, c", or nothing.
std::string Named(std::vector<std::string> names) {
  if (names.size() > kMaxNamed) {
    names[kMaxNamed] = fmt::format("and {} more", names.size() - kMaxNamed);
    names.resize(kMaxNamed + 1);
  }
  return names.empty() ? "" : fmt::format(": {}", fmt::join(names, ", "));
}

class Erasure {
 public:
  Erasure(Context& context, const sql::Erase& erase, const sql::Name& name)
      : context_(context),
        table_(ResolveForCleanUp(context, name, "ERASE")),
        search_(context, table_,
                erase.target.alias.empty() ? erase.target.name.parts.back() : erase.target.alias,
                erase.where) {}

  // What it would cost.
  std::string Preview() {
    const Locations files = search_.Find(table_.snapshot);
    if (files.empty()) return fmt::format("no version of {} holds such rows", table_.label);
    const std::vector<std::string> versions = InOrder(format_.TracesOf(*table_.snapshot, files).versions);
    return fmt::format("{} of {} would go{}", Counted(std::ssize(versions), "version"), table_.label,
                       Named(versions));
  }

  // Returns the receipt.
  std::string Run() {
    for (int round = 1; !Step(); ++round) {
      if (round < kMaxRounds) continue;
      throw Error(
          ErrorCode::kBusy,
          {.what = fmt::format("the erasure is not finished: other writers keep changing such rows of {}",
                               table_.label),
           .next = "stop them, and run the statement again"});
    }
    return Receipt();
  }

 private:
  // True once nothing is left.
  bool Step() {
    const std::shared_ptr<const Snapshot> state = table_.table->Latest();
    const Locations files = search_.Find(state);
    try {
      if (files.empty()) {
        Clean({});
        return true;
      }
      heads_.Rewrite(state, files, format_.TracesOf(*state, files));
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
    last_ = CleanUpTable(
        context_, table,
        {.expiry = {.age = ExpiryRules::Age::kIgnored, .versions = versions, .forgets = !versions.empty()},
         .sweep = SweepRules{.strays_before_ms = context_.services.clock.NowMs()},
         .leaves_list = true});
    if (last_.failure) throw Error(*last_.failure);
    format_.Forget(*table.table->Latest());
    // A crash may have left the folder of a partition, whose name is a value.
    context_.services.store.RemoveEmptyFolders(table.table->Location());
    expired_.insert(expired_.end(), names.begin(), names.end());
    deleted_files_ += std::ssize(last_.deleted);
    outside_.insert(last_.outside.begin(), last_.outside.end());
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

  // It names files without their folders, which may be named after values.
  std::string Receipt() const {
    const auto names_of = [](const auto& locations) {
      std::vector<std::string> names;
      names.reserve(locations.size());
      for (const std::string& location : locations) names.emplace_back(FileName(location));
      return Named(std::move(names));
    };
    std::string text =
        fmt::format("erased from {} at {}\n", table_.label, InstantText(context_.services.clock.NowMs()));
    for (const auto& [head, rows] : heads_.RemovedRows())
      text += fmt::format("  removed {} from {}\n", Counted(rows, "row"), head);
    text += fmt::format("  expired {}{}\n", Counted(std::ssize(expired_), "version"), Named(expired_));
    text += fmt::format("  deleted {}\nout of reach:\n", Counted(deleted_files_, "file"));
    if (!last_.young_strays.empty()) {
      text += fmt::format("  {} under 3 days old, which a later ERASE or VACUUM will delete{}\n",
                          Counted(std::ssize(last_.young_strays), "uncommitted file"),
                          names_of(last_.young_strays));
    }
    std::map<std::string, std::vector<std::string>> lent;
    for (const auto& [location, borrower] : last_.lent) lent[borrower].push_back(location);
    for (const auto& [borrower, files] : lent) {
      text += fmt::format("  {} that the clone {} needs; erase from it too, as CASCADE does{}\n",
                          Counted(std::ssize(files), "file"), borrower, names_of(files));
    }
    if (!outside_.empty())
      text += fmt::format("  {} outside the table's folder{}\n", Counted(std::ssize(outside_), "file"),
                          names_of(outside_));
    return text +
           "  not checked: bucket versioning and disk snapshots, backups, shares, clones that the catalog "
           "does not "
           "know, derived tables, and the files that the rows were loaded from";
  }

  Context& context_;
  const OpenTable table_;
  const CanForget& format_ = dynamic_cast<const CanForget&>(table_.table->GetFormat());
  RowSearch search_;
  HeadRewriter heads_{context_, table_, search_};

  std::vector<std::string> expired_;
  std::int64_t deleted_files_ = 0;
  std::set<std::string> outside_;
  CleanUpReport last_;
};

// Clones come first, so that they no longer need the files of their source when its turn comes.
void AddWithClones(Context& context, Borrowers& borrowers, const sql::Name& name, std::set<std::string>& seen,
                   std::vector<sql::Name>& names) {
  const OpenTable table = context.resolver.ResolveTable(name, Privilege::kModify);
  if (!seen.insert(table.table->Location()).second) return;
  for (const TableName& clone : borrowers.ClonesOf(*table.table))
    AddWithClones(context, borrowers, FullName(clone), seen, names);
  names.push_back(name);
}

}  // namespace

void Run(Context& context, const sql::Erase& erase) {
  std::vector<sql::Name> names;
  if (erase.cascade) {
    Borrowers borrowers(context);
    std::set<std::string> seen;
    AddWithClones(context, borrowers, erase.target.name, seen, names);
  } else {
    names.push_back(erase.target.name);
  }
  // The condition must make sense for all of them before any is changed.
  std::deque<Erasure> erasures;
  for (const sql::Name& name : names) erasures.emplace_back(context, erase, name);
  std::vector<std::string> costs;
  for (Erasure& erasure : erasures) {
    if (erase.force) {
      context.sink.Outcome(erasure.Run());
    } else {
      costs.push_back(erasure.Preview());
    }
  }
  if (erase.force) return;
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("ERASE cannot be undone, so it needs FORCE; {}", fmt::join(costs, "; ")),
               .next = "nothing was changed; add FORCE to go ahead"});
}

}  // namespace lochan::commands

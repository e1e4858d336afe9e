// The walk comes before the commit, so that a table with a damaged file keeps all its versions. What other
// writers commit meanwhile is walked afterwards, and only then is anything deleted.
#include "table/expiry.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "base/parallel.h"
#include "storage/location.h"

namespace lochan {
namespace {

constexpr std::size_t kBatchFiles = 1000;

class Expiry {
 public:
  Expiry(Table& table, const ExpiryRules& rules, const Services& services, const Cancellation& cancellation)
      : table_(table),
        versions_(dynamic_cast<const CanExpire&>(table)),
        rules_(rules),
        services_(services),
        cancellation_(cancellation) {}

  ExpiryReport Run(const std::shared_ptr<const Snapshot>& base) {
    plan_ = versions_.PlanExpiry(*base, rules_, services_.clock.NowMs());
    for (const VersionId version : rules_.versions) {
      if (!plan_.expired.contains(version))
        report_.warnings.push_back(fmt::format("the table has no version {}", fmt::underlying(version)));
    }
    if (!plan_.edit) return report_;
    if (!plan_.expired.empty()) FindUnneeded(*base);

    const Change change{
        .operation = Operation::kEdit, .commit_id = services_.ids.NewUuid(), .edit = plan_.edit};
    for (std::string& warning : Commit(table_, base, change, services_, cancellation_).warnings)
      report_.warnings.push_back(std::move(warning));
    try {
      SpareWhatLaterVersionsNeed();
      SpareBorrowed();
      Delete();
    } catch (const Error& error) {
      report_.warnings.push_back(
          fmt::format("the versions have expired, but some of their files remain: {}", error.what()));
    }
    return report_;
  }

 private:
  void FindUnneeded(const Snapshot& base) {
    const auto dropped = versions_.FilesOf(base, [&](VersionId id) { return plan_.expired.contains(id); });
    const auto kept = versions_.FilesOf(base, [&](VersionId id) { return plan_.kept.contains(id); });
    try {
      unneeded_ = ReachableOnlyFrom(*dropped, *kept, cancellation_);
    } catch (const Error& error) {
      if (error.Code() != ErrorCode::kCorrupt || !HasLostVersions()) throw;
      throw Error(ErrorCode::kConflict, {.what = "conflict: another writer expired versions at the same time",
                                         .where = table_.Location()});
    }
  }

  bool HasLostVersions() {
    const auto was_there = [&](const VersionInfo& version) {
      return plan_.kept.contains(version.id) || plan_.expired.contains(version.id);
    };
    return std::ranges::count_if(table_.History(), was_there) <
           std::ssize(plan_.kept) + std::ssize(plan_.expired);
  }

  // A version may have been tagged, or its files brought back, since the walk.
  void SpareWhatLaterVersionsNeed() {
    const auto unwalked =
        versions_.FilesOf(*table_.Latest(), [&](VersionId id) { return !plan_.kept.contains(id); });
    VisitReachable(
        *unwalked, [&](const ReachedFile& file) { unneeded_.erase(file.location); }, cancellation_);
  }

  void SpareBorrowed() {
    const std::size_t borrowed = std::erase_if(unneeded_, [&](const auto& file) {
      return std::ranges::none_of(plan_.own_folders,
                                  [&](const std::string& folder) { return IsWithin(file.first, folder); });
    });
    if (borrowed == 0) return;
    report_.warnings.push_back(fmt::format(
        "{} of the files that the table no longer needs lay outside its folder, and remain", borrowed));
  }

  void Delete() {
    std::vector<std::vector<std::string>> batches;
    for (const auto& [location, role] : unneeded_) {
      if (batches.empty() || batches.back().size() == kBatchFiles) batches.emplace_back();
      batches.back().push_back(location);
    }
    std::mutex mutex;
    const auto delete_batch = [&](std::size_t i) {
      cancellation_.ThrowIfRequested();
      services_.store.DeleteAll(batches[i]);
      const std::scoped_lock lock(mutex);
      for (const std::string& location : batches[i]) ++report_.deleted[unneeded_.at(location)];
    };
    ParallelFor(batches.size(), delete_batch, rules_.max_concurrent_deletes);
  }

  Table& table_;
  const CanExpire& versions_;
  const ExpiryRules& rules_;
  const Services& services_;
  const Cancellation& cancellation_;

  ExpiryPlan plan_;
  FileRoles unneeded_;
  ExpiryReport report_;
};

}  // namespace

ExpiryReport Expire(Table& table, const std::shared_ptr<const Snapshot>& base, const ExpiryRules& rules,
                    const Services& services, const Cancellation& cancellation) {
  return Expiry(table, rules, services, cancellation).Run(base);
}

}  // namespace lochan

#include "formats/delta/horizon.h"

#include <algorithm>

namespace lochan::delta {
namespace {

constexpr const char* kBlankFeature = "erasedVersion";

}  // namespace

std::int64_t HorizonOf(const LogState& state) {
  const auto record = state.Transactions().find(kHorizonId);
  return record == state.Transactions().end() ? kBeforeFirstVersion : record->second.version;
}

// With no time of update, so that it does not expire.
void HorizonEdit::Record(const LogState& base, Actions& commit) const {
  const std::int64_t own = base.Version() + 1;
  commit.transactions.push_back({kHorizonId, std::max(version.value_or(own), HorizonOf(base))});
  if (!version) commit.transactions.push_back({kForgettingId, own});
}

Actions Blanked(const Actions& commit, const Metadata& present) {
  const CommitInfo info = commit.info.value_or(CommitInfo());
  const std::vector<std::string> features = {kBlankFeature};
  return {.info = CommitInfo{.timestamp_ms = info.timestamp_ms,
                             .operation = "ERASED",
                             .txn_id = info.txn_id,
                             .in_commit_timestamp_ms = info.in_commit_timestamp_ms},
          .protocol = Protocol{3, 7, features, features},
          .metadata = present};
}

bool IsBlanked(const Actions& commit) {
  return commit.protocol && commit.protocol->ListsForWriters(kBlankFeature);
}

}  // namespace lochan::delta

#include "formats/delta/log_publisher.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "formats/delta/action_writer.h"
#include "formats/delta/checkpoint_writer.h"
#include "formats/delta/checksum.h"
#include "formats/delta/commit_times.h"
#include "formats/delta/log_cleanup.h"
#include "formats/delta/paths.h"
#include "formats/delta/properties.h"
#include "table/upgrade.h"

namespace lochan::delta {
namespace {

class LogCommit final : public PreparedCommit, public MayUpgrade {
 public:
  LogCommit(LogPosition base, Actions actions, const Services& services, std::vector<std::string> files,
            Checkpointing checkpointing)
      : services_(services),
        checkpointing_(checkpointing),
        files_(std::move(files)),
        base_(std::move(base)),
        actions_(std::make_shared<Actions>(std::move(actions))),
        text_(CommitText(*actions_)) {}

  PublishResult Publish() {
    const std::string& table = base_.state.TableLocation();
    // If the table was dropped or made anew, the next version's name is free, but is not ours to take.
    if (!Log(services_, table).StillHolds(base_)) return PublishResult::kConflict;
    const PutResult result =
        services_.store.Put(CommitLocation(table, base_.state.Version() + 1), text_, PutMode::kCreate);
    return result == PutResult::kWritten ? PublishResult::kPublished : PublishResult::kConflict;
  }

  std::optional<std::string> Upgrade() const override {
    const std::optional<Protocol>& next = actions_->protocol;
    if (!next || base_.state.Version() < 0 || next == base_.state.GetProtocol()) return std::nullopt;
    return fmt::format("the table now needs Delta reader version {} and writer version {}",
                       next->min_reader_version, next->min_writer_version) +
           (next->reader_features ? fmt::format(", with {}", fmt::join(*next->reader_features, ", ")) : "");
  }

  Properties Counts() const override {
    const auto has_vector = [](const RemoveFile& remove) { return remove.file.deletion_vector.has_value(); };
    Properties counts = {
        {"removed-delete-files", std::to_string(std::ranges::count_if(actions_->removes, has_vector))}};
    if (checkpointing_ == Checkpointing::kNow) {
      counts["manifests-replaced"] = std::to_string(base_.state.Commits().size());
      counts["manifests-created"] = "1";
    }
    return counts;
  }

  void Discard() override {
    for (const std::string& file : files_) services_.store.Delete(file);
  }

  void AfterPublish() override {
    const LiveTotals totals = TotalsAfter(base_.state, actions_);
    LogState state = base_.state;
    state.Apply(actions_);
    WriteChecksum(state, totals, services_.store);
    const std::int64_t interval = ReadSettings(state.GetMetadata().configuration).checkpoint_interval;
    if (checkpointing_ == Checkpointing::kWhenDue &&
        (state.Version() == 0 || state.Version() % interval != 0))
      return;
    // A checkpoint must not make damage to the commits before it permanent.
    Log(services_, state.TableLocation()).Expect(state, totals);
    WriteCheckpoint(state, services_);
    CleanLog(state, services_);
  }

 private:
  Services services_;
  Checkpointing checkpointing_;
  std::vector<std::string> files_;
  LogPosition base_;
  std::shared_ptr<const Actions> actions_;
  std::string text_;
};

}  // namespace

std::unique_ptr<PreparedCommit> PrepareCommit(LogPosition base, Actions actions, const Services& services,
                                              std::vector<std::string> files, Checkpointing checkpointing) {
  StampCommit(base.state, actions, services);
  if (actions.info) actions.info->action_count = actions.Count();
  return std::make_unique<LogCommit>(std::move(base), std::move(actions), services, std::move(files),
                                     checkpointing);
}

PublishResult LogPublisher::Publish(std::span<PreparedCommit* const> commits) {
  if (commits.size() != 1) {
    throw Error(ErrorCode::kUnsupported, {.what = "a Delta commit covers exactly one table"});
  }
  return dynamic_cast<LogCommit&>(*commits.front()).Publish();
}

}  // namespace lochan::delta

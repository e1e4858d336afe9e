// Refs and expiry under races and faults.
#include <gtest/gtest.h>

#include <limits>
#include <map>
#include <mutex>

#include "support/error_code.h"
#include "table/clean_up.h"
#include "table_fixture.h"

namespace lochan::iceberg {
namespace {

using testing::Fault;
using testing::StoreCall;

class Versions : public TableFixture {
 protected:
  Versions() { Create(); }

  HasRefs& Refs() { return dynamic_cast<HasRefs&>(*table_); }

  void CommitOn(std::shared_ptr<const Snapshot> base, Change change) {
    change.commit_id = ids_.NewUuid();
    Commit(*table_, std::move(base), change, services_, Cancellation());
  }

  void SetRef(const std::string& name, const std::optional<Ref>& ref,
              std::shared_ptr<const Snapshot> base = {}) {
    if (!base) base = table_->Latest();
    CommitOn(base, {.operation = Operation::kEdit, .edit = Refs().SetRef(*base, name, ref)});
  }

  std::shared_ptr<const Snapshot> Branch(const std::string& name) {
    return Refs().OnBranch(*table_->Latest(), {name});
  }

  VersionId AppendStored(std::int64_t id) {
    const DataFile file = File(id, "north");
    memory_.Put(file.location, "rows", PutMode::kCreate);
    return Append({file});
  }

  bool IsStored(std::int64_t id) { return memory_.Stat(File(id, "north").location).has_value(); }

  CleanUpReport ExpireAll(const std::shared_ptr<const Snapshot>& base = {}) {
    return CleanUp(*table_, base ? base : table_->Latest(),
                   {.expiry = {.older_than_ms = std::numeric_limits<std::int64_t>::max()}}, services_,
                   Cancellation());
  }
};

TEST_F(Versions, ACommitThatLosesARaceStaysOnItsBranch) {
  SetRef("b", Ref{.version = Append({File(1, "north")})});
  const auto stale = Branch("b");
  Append({File(2, "north")});
  CommitOn(Branch("b"), {.added = {File(3, "north")}});
  CommitOn(stale, {.added = {File(4, "north")}});
  EXPECT_EQ(Names(*Branch("b")), "1 3 4");
  EXPECT_EQ(Names(*table_->Latest()), "1 2");

  SetRef("b", std::nullopt);
  EXPECT_EQ(testing::CodeOf([&] { CommitOn(stale, {.added = {File(5, "north")}}); }), ErrorCode::kConflict);
}

TEST_F(Versions, ARefMovesOnlyFromWhereItWasAndToWhatIsKept) {
  const VersionId first = Append({File(1, "north")});
  Append({File(2, "north")});
  const auto stale = table_->Latest();
  Append({File(3, "north")});
  EXPECT_EQ(testing::CodeOf([&] { SetRef(kMainRef, Ref{.version = first}, stale); }), ErrorCode::kConflict);
  ExpireAll();
  EXPECT_EQ(testing::CodeOf([&] { SetRef("x", Ref{RefKind::kTag, first}, stale); }), ErrorCode::kConflict);
}

TEST_F(Versions, AWriteKeepsLimitsThatWereSetSinceItWasPrepared) {
  const VersionId head = Append({File(1, "north")});
  const auto prepared = table_->Prepare(*table_->Latest(), {.commit_id = "id", .added = {File(2, "north")}});
  CommitForeign({SetSnapshotRef{
      kMainBranch, {.snapshot_id = static_cast<std::int64_t>(head), .min_snapshots_to_keep = 9}}});
  PreparedCommit* const only = prepared.get();
  EXPECT_EQ(pointer_->Publish({&only, 1}), PublishResult::kConflict);
}

TEST_F(Versions, ARestoreDoesNotLandOnAnExpiredParent) {
  const VersionId first = AppendStored(1);
  Delete(1);
  const auto prepared = table_->Prepare(
      *table_->Latest(), {.operation = Operation::kRestore, .commit_id = "id", .restore_to = first});
  CommitForeign({RemoveSnapshots{{static_cast<std::int64_t>(first)}}});
  PreparedCommit* const only = prepared.get();
  EXPECT_EQ(pointer_->Publish({&only, 1}), PublishResult::kConflict);
}

TEST_F(Versions, ExpirySparesWhatARivalTagsOrBringsBack) {
  const VersionId tagged = AppendStored(1);
  Delete(1);
  AppendStored(2);
  Delete(2);
  AppendStored(3);
  Delete(3);
  const auto stale = table_->Latest();
  SetRef("x", Ref{RefKind::kTag, tagged});
  Append({File(2, "north")});
  EXPECT_EQ(ExpireAll(stale).DeletedCount(FileRole::kData), 1);
  EXPECT_TRUE(IsStored(1) && IsStored(2) && !IsStored(3));
  Reopen();
  EXPECT_EQ(Names(*table_->AtVersion(tagged)), "1");
}

TEST_F(Versions, ExpiryKnowsAFileByAnySpelling) {
  AppendStored(1);
  Delete(1);
  DataFile again = File(1, "north");
  for (const char* spelling : {"file:/t/data/1", "/t//data/../data/1"}) {
    again.location = spelling;
    Land({.operation = Operation::kOverwrite, .added = {again}, .removed = Files(*table_->Latest())});
    ExpireAll();
    EXPECT_TRUE(IsStored(1)) << spelling;
  }
}

TEST_F(Versions, ExpiryStopsAtALocationThatItCannotSpell) {
  AppendStored(1);
  Delete(1);
  DataFile foreign = File(1, "north");
  foreign.location = "novel://t/data/1";
  Append({foreign});
  EXPECT_EQ(testing::CodeOf([&] { ExpireAll(); }), ErrorCode::kUnsupported);
  EXPECT_TRUE(IsStored(1));
}

TEST_F(Versions, NoFaultDuringExpiryBreaksAKeptVersion) {
  for (int strike = 0, calls = 1; strike < calls; ++strike) {
    Create();
    const std::int64_t gone = 2 * strike;
    AppendStored(gone);
    AppendStored(gone + 1);
    Delete(gone);
    Reopen();
    const int before = store_.Calls();
    store_.SetRule([&](const StoreCall&) {
      return store_.Calls() == before + strike + 1 ? Fault::kLoseReply : Fault::kNone;
    });
    testing::CodeOf([&] { ExpireAll(); });
    calls = std::max(store_.Calls() - before, IsStored(gone) ? strike + 2 : 0);
    store_.Heal();
    Reopen();
    for (const VersionInfo& version : table_->History()) {
      for (const DataFile& file : Files(*table_->AtVersion(version.id)))
        EXPECT_TRUE(memory_.Stat(file.location)) << "fault at call " << strike;
    }
    ASSERT_LT(strike, 100);
  }
}

TEST_F(Versions, ExpiryReadsEachManifestOnce) {
  constexpr int kCommits = 40;
  for (int id = 0; id < kCommits; ++id) AppendStored(id);
  Delete(0);
  Reopen();
  std::mutex mutex;
  std::map<std::string, int> reads;
  store_.SetRule([&](const StoreCall& call) {
    const std::scoped_lock lock(mutex);
    if (call.kind == StoreCall::Kind::kGet && call.location.ends_with(".avro")) ++reads[call.location];
    return Fault::kNone;
  });
  const CleanUpReport report = ExpireAll();
  store_.Heal();
  EXPECT_EQ(report.DeletedCount(FileRole::kManifestList), kCommits);
  EXPECT_EQ(report.DeletedCount(FileRole::kData), 1);
  for (const auto& [location, count] : reads) EXPECT_EQ(count, 1) << location;
}

}  // namespace
}  // namespace lochan::iceberg

// The commit loop against a table that follows a script, for orders of events that a real one rarely shows.
#include "table/commit.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <deque>

#include "support/error_code.h"
#include "support/fake_clock.h"
#include "support/memory_store.h"
#include "support/no_parquet.h"

namespace lochan::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

[[noreturn]] void Throw(ErrorCode code) { throw Error(code, {.what = "scripted"}); }

class NumberedSnapshot final : public Snapshot {
 public:
  NumberedSnapshot(std::int64_t version, TableDefinition definition)
      : version_(version), definition_(std::move(definition)) {}

  std::optional<VersionId> Version() const override { return VersionId{version_}; }
  const TableDefinition& Definition() const override { return definition_; }
  const ColumnMapping& Mapping() const override { return mapping_; }
  void Scan(const ScanRequest&, const std::function<void(ScanTask)>&) const override {}
  FileTotals Totals() const override { return {}; }
  std::optional<std::int64_t> WriterSequence(const std::string&) const override { return std::nullopt; }

 private:
  std::int64_t version_;
  TableDefinition definition_;
  ColumnMapping mapping_;
};

// Its log is a list of commit ids. A commit lands if the log has not grown since its base.
class ScriptedTable final : public Table, public Publisher {
 public:
  using Step = std::function<void()>;

  std::vector<std::string> log;
  TableDefinition definition;
  // Each runs once, at the start of the next such call.
  std::deque<Step> on_publish;
  std::deque<Step> on_latest;
  std::deque<Step> on_upkeep;
  int discards = 0;

  PublishResult Publish(std::span<PreparedCommit* const> commits) override {
    RunNext(on_publish);
    const auto& commit = dynamic_cast<Prepared&>(*commits.front());
    if (commit.base != VersionId{std::ssize(log)}) return PublishResult::kConflict;
    log.push_back(commit.id);
    return PublishResult::kPublished;
  }
  std::shared_ptr<const Snapshot> Latest() override {
    RunNext(on_latest);
    return std::make_shared<NumberedSnapshot>(std::ssize(log), definition);
  }
  std::unique_ptr<PreparedCommit> Prepare(const Snapshot& base, const Change& change) override {
    return std::make_unique<Prepared>(*this, *base.Version(), change.commit_id);
  }
  bool HasCommit(const Snapshot& base, const std::string& commit_id) override {
    return std::find(log.begin() + static_cast<std::int64_t>(*base.Version()), log.end(), commit_id) !=
           log.end();
  }
  std::optional<Difference> Diff(const Snapshot&, const Snapshot&) override { return std::nullopt; }
  Publisher& GetPublisher() override { return *this; }
  const std::string& Location() const override { return location_; }

  // The loop needs none of these.
  const Format& GetFormat() const override { Throw(ErrorCode::kInternal); }
  const std::string& Uuid() const override { Throw(ErrorCode::kInternal); }
  std::shared_ptr<const Snapshot> AtVersion(VersionId) override { Throw(ErrorCode::kInternal); }
  std::shared_ptr<const Snapshot> AtTime(std::int64_t) override { Throw(ErrorCode::kInternal); }
  std::vector<VersionInfo> History() override { Throw(ErrorCode::kInternal); }
  void VisitFiles(const Snapshot&, const KeptFileVisitor&) override { Throw(ErrorCode::kInternal); }
  WriteLayout BeginWrite(const Snapshot&, const TableDefinition&) override { Throw(ErrorCode::kInternal); }

 private:
  struct Prepared final : PreparedCommit {
    Prepared(ScriptedTable& owner, VersionId version, std::string commit_id)
        : table(owner), base(version), id(std::move(commit_id)) {}
    void Discard() override { ++table.discards; }
    void AfterPublish() override { RunNext(table.on_upkeep); }

    ScriptedTable& table;
    VersionId base;
    std::string id;
  };

  static void RunNext(std::deque<Step>& steps) {
    if (steps.empty()) return;
    const Step step = std::move(steps.front());
    steps.pop_front();
    step();
  }

  std::string location_ = "/t";
};

class CommitLoopTest : public ::testing::Test {
 protected:
  CommitReport Land() {
    return Commit(table_, base_, change_, {store_, parquet_, clock_, ids_}, cancellation_);
  }
  std::optional<ErrorCode> Failure() {
    return CodeOf([&] { Land(); });
  }

  FakeClock clock_;
  MemoryStore store_{clock_};
  NoParquet parquet_;
  IdSource ids_{1};
  Cancellation cancellation_;
  ScriptedTable table_;
  std::shared_ptr<const Snapshot> base_ = table_.Latest();
  Change change_{.commit_id = "ours"};

  ScriptedTable::Step rival_ = [this] { table_.log.emplace_back("rival"); };
  ScriptedTable::Step no_answer_ = [] { Throw(ErrorCode::kCommitUnknown); };
  ScriptedTable::Step outage_ = [] { Throw(ErrorCode::kIo); };
};

TEST_F(CommitLoopTest, AnAppendOutlastsAnyNumberOfRivals) {
  table_.on_publish.assign(500, rival_);
  EXPECT_EQ(Land().attempts, 501);
  EXPECT_EQ(table_.discards, 500);
  EXPECT_LT(clock_.NowMs() - FakeClock::kStartMs, 500 * 128);
}

TEST_F(CommitLoopTest, AConflictNamesTheWinningVersion) {
  change_.read = Predicate{};
  table_.log = {"first", "second"};
  const Error error = ErrorOf([&] { Land(); }).value();
  EXPECT_EQ(error.Code(), ErrorCode::kConflict);
  EXPECT_THAT(error.what(), HasSubstr("version 2"));
}

TEST_F(CommitLoopTest, APlainFailureDiscardsAndIsNotRetried) {
  table_.on_publish = {outage_};
  EXPECT_EQ(Failure(), ErrorCode::kIo);
  EXPECT_EQ(table_.discards, 1);
}

TEST_F(CommitLoopTest, ARequestThatLandsLateIsNotSentTwice) {
  table_.on_publish = {no_answer_, [&] { table_.log.emplace_back("ours"); }};
  Land();
  EXPECT_THAT(table_.log, ElementsAre("ours"));
  EXPECT_EQ(table_.discards, 0);
}

TEST_F(CommitLoopTest, ARequestThatLandsWhileItIsSoughtIsFound) {
  table_.on_publish = {no_answer_};
  table_.on_latest = {outage_, [&] { table_.log = {"ours", "rival"}; }};
  Land();
  EXPECT_THAT(table_.log, ElementsAre("ours", "rival"));
}

TEST_F(CommitLoopTest, ARivalInItsPlaceSettlesTheDoubt) {
  change_.read = Predicate{};
  table_.on_publish = {no_answer_};
  table_.on_latest = {rival_};
  EXPECT_EQ(Failure(), ErrorCode::kConflict);
}

TEST_F(CommitLoopTest, FailuresInDoubtEndAsUnknownAndDeleteNothing) {
  table_.on_publish.assign(100, outage_);
  table_.on_publish.push_front(no_answer_);
  EXPECT_EQ(Failure(), ErrorCode::kCommitUnknown);
  EXPECT_EQ(table_.discards, 0);
}

TEST_F(CommitLoopTest, AnAlterationIsFoundByItsResult) {
  change_ = {
      .operation = Operation::kAlter, .commit_id = "ours", .definition = TableDefinition{.comment = "new"}};
  table_.on_publish = {no_answer_};
  table_.on_latest = {[&] { table_.definition = *change_.definition; }};
  EXPECT_EQ(Land().attempts, 1);
}

TEST_F(CommitLoopTest, CancellingStopsTheNextAttempt) {
  table_.on_publish = {rival_};
  table_.on_latest = {[&] { cancellation_.Request(); }};
  EXPECT_EQ(Failure(), ErrorCode::kCancelled);
  EXPECT_THAT(table_.log, ElementsAre("rival"));
}

TEST_F(CommitLoopTest, CancellingWaitsUntilTheOutcomeIsKnown) {
  table_.on_publish = {no_answer_};
  table_.on_latest = {[&] { cancellation_.Request(); }};
  Land();
  EXPECT_THAT(table_.log, ElementsAre("ours"));
}

TEST_F(CommitLoopTest, FailedUpkeepIsAWarning) {
  table_.on_upkeep = {no_answer_};
  EXPECT_THAT(Land().warnings, ElementsAre(HasSubstr("scripted")));
  EXPECT_THAT(table_.log, ElementsAre("ours"));
}

TEST_F(CommitLoopTest, ALostCreationIsAlreadyExists) {
  change_.operation = Operation::kCreate;
  table_.on_publish = {no_answer_, rival_};
  EXPECT_EQ(Failure(), ErrorCode::kAlreadyExists);
}

}  // namespace
}  // namespace lochan::testing

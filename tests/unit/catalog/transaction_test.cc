// A transaction over two Iceberg tables, under faults and rivals. The data files are made up.
#include "table/transaction.h"

#include <gmock/gmock.h>

#include <functional>
#include <tuple>

#include "catalog/catalog_transaction.h"
#include "catalog/lake_fixture.h"

namespace lochan::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using enum ErrorCode;
using Commits = std::span<PreparedCommit* const>;

// Stands between tables and their catalog.
struct Relay final : Publisher {
  PublishResult Publish(Commits commits) override { return rule ? rule(commits) : catalog->Publish(commits); }

  Publisher* catalog = nullptr;
  std::function<PublishResult(Commits)> rule;
};

class RelayedLink final : public iceberg::CatalogLink {
 public:
  RelayedLink(const SqlCatalogOptions& options, TableName name, Relay& relay)
      : database_(options), name_(std::move(name)), relay_(relay) {}

  const TableName& Name() const override { return name_; }
  std::optional<std::string> MetadataLocation() override {
    return CatalogTransaction(database_, Access::kRead).MetadataLocation(name_);
  }
  Publisher& GetPublisher() override { return relay_; }

 private:
  Database database_;
  TableName name_;
  Relay& relay_;
};

Error NoAnswer() { return {kCommitUnknown, {.what = "no answer"}}; }

class TransactionTest : public LakeTest {
 protected:
  void SetUp() override {
    for (const TableName& name : names_) {
      const std::shared_ptr<Table> table = catalog_->StageTable(name, formats_.iceberg, OneColumn(), {});
      Establish(*table);
      relay_.catalog = &table->GetPublisher();
    }
  }

  Change Append(Table& table) {
    DataFile file{.location = table.Location() + "/data/" + ids_.NewUuid() + ".parquet",
                  .size_bytes = 1,
                  .record_count = 1,
                  .spec = std::make_shared<PartitionSpec>()};
    memory_.Put(file.location, "", PutMode::kCreate);
    return {.commit_id = ids_.NewUuid(), .added = {file}};
  }

  // One that has appended a file to each table.
  std::unique_ptr<Transaction> Begin() {
    auto transaction = std::make_unique<Transaction>(services_);
    for (const TableName& name : names_) {
      const std::shared_ptr<Table> table =
          formats_.iceberg.Open(std::make_shared<RelayedLink>(options_, name, relay_));
      transaction->Join(name.name, name, table, table->Latest());
      transaction->Record(name.name, Append(*table));
    }
    return transaction;
  }

  void RivalAppends() {
    const std::shared_ptr<Table> table = Open(*catalog_, names_[1]);
    Land(*table, table->Latest(), Append(*table));
  }

  // Of each table. Every file must be there.
  std::vector<int> FileCounts() {
    std::vector<int> counts;
    for (const TableName& name : names_) {
      int& count = counts.emplace_back();
      Open(*catalog_, name)->Latest()->Scan({}, [&](const ScanTask& task) {
        EXPECT_TRUE(memory_.Stat(task.file.location));
        ++count;
      });
    }
    return counts;
  }

  const std::vector<TableName> names_ = {{"default", "a"}, {"default", "b"}};
  Relay relay_;
};

TEST_F(TransactionTest, AFaultAtAnyCallLandsBothTablesOrLeavesNothing) {
  int landed = 0;
  for (const Fault fault : {Fault::kFail, Fault::kLoseReply, Fault::kLoseRequest}) {
    for (int position = 0, calls = 1; calls > position; ++position) {
      const std::vector<std::string> before = memory_.Locations();
      std::unique_ptr<Transaction> transaction = Begin();
      calls = 0;
      store_.SetRule([&](const StoreCall&) { return calls++ == position ? fault : Fault::kNone; });
      try {
        transaction->Commit(cancellation_);
        ++landed;
      } catch (const Error& error) {
        EXPECT_THAT(error.Code(), ::testing::AnyOf(kIo, kBusy));
        transaction.reset();
        EXPECT_EQ(memory_.Locations(), before) << position;
      }
      store_.Heal();
      EXPECT_THAT(FileCounts(), Each(landed)) << position;
      if (!transaction) calls = position + 2;
    }
  }
  EXPECT_GE(landed, 3);
}

TEST_F(TransactionTest, ALostAnswerLandsOnce) {
  relay_.rule = [&](Commits commits) -> PublishResult {
    std::ignore = relay_.catalog->Publish(commits);
    RivalAppends();
    throw NoAnswer();
  };
  EXPECT_EQ(Begin()->Commit(cancellation_).attempts, 1);
  EXPECT_THAT(FileCounts(), ElementsAre(1, 2));
}

TEST_F(TransactionTest, ALostRequestIsSentAgain) {
  int requests = 0;
  relay_.rule = [&](Commits commits) {
    if (++requests == 2) RivalAppends();
    if (requests < 3) throw NoAnswer();
    return relay_.catalog->Publish(commits);
  };
  Begin()->Commit(cancellation_);
  EXPECT_THAT(FileCounts(), ElementsAre(1, 2));
}

TEST_F(TransactionTest, AnOutcomeThatStaysUnknownKeepsEveryFile) {
  relay_.rule = [&](Commits commits) -> PublishResult {
    std::ignore = relay_.catalog->Publish(commits);
    store_.SetRule([](const StoreCall& call) {
      return call.kind == StoreCall::Kind::kDelete ? Fault::kNone : Fault::kFail;
    });
    throw NoAnswer();
  };
  EXPECT_EQ(CodeOf([&] { Begin()->Commit(cancellation_); }), kCommitUnknown);
  store_.Heal();
  EXPECT_THAT(FileCounts(), Each(1));
}

TEST_F(TransactionTest, ARivalInOneTableUndoesBothOnlyIfThatWasRead) {
  std::unique_ptr<Transaction> transaction = Begin();
  RivalAppends();
  transaction->Commit(cancellation_);
  EXPECT_THAT(FileCounts(), ElementsAre(1, 2));

  transaction = Begin();
  transaction->DependOn("b", {});
  RivalAppends();
  const std::size_t files = memory_.Locations().size();
  EXPECT_EQ(CodeOf([&] { transaction->Commit(cancellation_); }), kConflict);
  transaction.reset();
  EXPECT_THAT(FileCounts(), ElementsAre(1, 3));
  EXPECT_EQ(memory_.Locations().size(), files - 2);
}

TEST_F(TransactionTest, SnapshotsOfOneMomentShowAllOfACommitOrNone) {
  const CatalogMoment moment = catalog_->Now();
  Begin()->Commit(cancellation_);
  for (const TableName& name : names_) {
    const CatalogEntry entry = catalog_->Find(name).value();
    EXPECT_EQ(catalog_->OpenAt(moment, entry).snapshot->Totals().files, 0);
    EXPECT_EQ(catalog_->OpenAt(catalog_->Now(), entry).snapshot->Totals().files, 1);
  }
}

}  // namespace
}  // namespace lochan::testing

// What every table format promises. Each made-up data file holds one id, by which the tests know it.
#include <gmock/gmock.h>

#include <set>

#include "base/parallel.h"
#include "catalog/catalog_transaction.h"
#include "catalog/lake_fixture.h"
#include "support/footer.h"
#include "table/clean_up.h"

namespace lochan::testing {
namespace {

using ::testing::AnyOf;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using ::testing::Not;
using enum ErrorCode;
using enum Operation;
using Ids = std::vector<std::int64_t>;

// A file is longer than this by its id.
constexpr std::int64_t kLeastBytes = 1000;

// An Iceberg table's entry in a catalog whose every answer to a commit is lost.
class MuteLink final : public iceberg::CatalogLink, private Publisher {
 public:
  MuteLink(const SqlCatalogOptions& options, TableName name, Publisher& catalog)
      : database_(options), name_(std::move(name)), catalog_(catalog) {}

  const TableName& Name() const override { return name_; }
  std::optional<std::string> MetadataLocation() override {
    return CatalogTransaction(database_, Access::kRead).MetadataLocation(name_);
  }
  Publisher& GetPublisher() override { return *this; }

 private:
  PublishResult Publish(std::span<PreparedCommit* const> commits) override {
    std::ignore = catalog_.Publish(commits);
    throw Error(kCommitUnknown, {.what = "no answer"});
  }

  Database database_;
  TableName name_;
  Publisher& catalog_;
};

class FormatContract : public EachFormatTest {
 protected:
  void SetUp() override { Reset("t"); }

  // Moves on to a new, empty table.
  void Reset(const std::string& name) {
    current_ = {"default", name};
    Create(current_);
    table_ = Open(*catalog_, current_);
  }

  // For one commit. The write stays open until the test ends.
  std::vector<DataFile> NewFiles(const Ids& ids, const std::optional<TableDefinition>& next = std::nullopt) {
    const std::shared_ptr<const Snapshot> base = table_->Latest();
    const TableDefinition& definition = next ? *next : base->Definition();
    const WriteLayout layout = table_->BeginWrite(*base, definition);
    std::vector<DataFile> files;
    for (const std::int64_t id : ids) files.push_back(WriteFile(id, definition, layout));
    const std::scoped_lock lock(mutex_);
    open_writes_.push_back(base);
    return files;
  }

  DataFile File(std::int64_t id) { return NewFiles({id}).front(); }

  DataFile WriteFile(std::int64_t id, const TableDefinition& definition, const WriteLayout& layout) {
    const PartitionValues partition(definition.partitioning.size(), id);
    DataFile file{.location = layout.new_location(partition),
                  .size_bytes = kLeastBytes + id,
                  .record_count = 1,
                  .spec = std::make_shared<PartitionSpec>(definition.partitioning),
                  .partition = partition,
                  .stats = {{.field = definition.schema.columns[0].id,
                             .lower = id,
                             .upper = id,
                             .value_count = 1,
                             .null_count = 0}}};
    const std::string footer = FooterOf(definition.schema.columns[0].name, 1, id, id);
    memory_.Put(file.location, std::string(file.size_bytes - footer.size(), ' ') + footer, PutMode::kCreate);
    return file;
  }

  static Predicate IdIs(const Snapshot& snapshot, std::int64_t id) {
    return {.op = Predicate::Op::kIn, .field = snapshot.Definition().schema.columns[0].id, .values = {id}};
  }

  static std::vector<DataFile> Files(const Snapshot& snapshot, const Predicate& filter = {}) {
    std::vector<DataFile> files;
    snapshot.Scan({.filter = filter}, [&](ScanTask task) { files.push_back(std::move(task.file)); });
    return files;
  }

  static Ids IdsOf(const std::vector<DataFile>& files) {
    Ids ids;
    for (const DataFile& file : files) ids.push_back(file.size_bytes - kLeastBytes);
    std::ranges::sort(ids);
    return ids;
  }

  // As a process that has just started sees them.
  Ids Stored() {
    const Formats uncached(services_);
    return IdsOf(Files(*Open(*OpenSqlCatalog(options_, uncached, services_), current_)->Latest()));
  }

  Change Adding(std::int64_t id) { return {.added = {File(id)}}; }

  Change Deleting(std::int64_t id) {
    const std::shared_ptr<const Snapshot> base = table_->Latest();
    return {.operation = kDelete, .removed = Files(*base, IdIs(*base, id)), .read = IdIs(*base, id)};
  }

  Change Altering(const std::function<void(TableDefinition&)>& edit) {
    Change change{.operation = kAlter, .definition = table_->Latest()->Definition()};
    edit(*change.definition);
    return change;
  }

  Change AddingColumn() {
    return Altering([](TableDefinition& definition) { definition.schema.AddColumn({.name = "note"}); });
  }

  Change SettingProperty(const std::string& key) {
    return Altering([&](TableDefinition& definition) { definition.properties[key] = "v"; });
  }

  // Returns the new state.
  std::shared_ptr<const Snapshot> Do(const Change& change) {
    Land(*table_, table_->Latest(), change);
    return table_->Latest();
  }

  // Both were worked out on the present state, and another process lands `winner` first.
  std::optional<ErrorCode> Race(const Change& winner, const Change& loser) {
    const std::shared_ptr<const Snapshot> base = table_->Latest();
    const std::unique_ptr<Catalog> other = Connect();
    // Hudi's files are committed by the process that began them.
    const std::shared_ptr<Table> theirs = GetParam() == "hudi" ? table_ : Open(*other, current_);
    Land(*theirs, theirs->Latest(), winner);
    return CodeOf([&] { Land(*table_, base, loser); });
  }

  // Runs `action` with a fault at its store call number `step`, or at that one and all later ones. Returns
  // whether it got that far.
  bool Strike(int step, Fault fault, bool persists, const std::function<void()>& action) {
    const int target = store_.Calls() + step;
    store_.SetRule([=, this](const StoreCall&) {
      return store_.Calls() == target || (persists && store_.Calls() > target) ? fault : Fault::kNone;
    });
    outcome_ = CodeOf(action);
    store_.Heal();
    return store_.Calls() >= target;
  }

  // Calls `attempt` for every kind of fault and for each step, until it returns false.
  static void Sweep(
      const std::function<bool(int step, Fault, bool persists, const std::string& label)>& attempt) {
    int round = 0;
    for (const Fault fault : {Fault::kFail, Fault::kLoseReply, Fault::kLoseRequest}) {
      for (const bool persists : {false, true}) {
        int step = 1;
        while (attempt(step, fault, persists, "sweep" + std::to_string(++round))) ++step;
        EXPECT_GT(step, 1);
      }
    }
  }

  TableName current_;
  std::shared_ptr<Table> table_;
  std::optional<ErrorCode> outcome_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<const Snapshot>> open_writes_;
};

INSTANTIATE_TEST_SUITE_P(Formats, FormatContract, EachFormat(), FormatLabel);

TEST_P(FormatContract, AppendsAndRemovalsLeaveOldSnapshotsAlone) {
  const auto both = Do({.added = NewFiles({1, 2})});
  Do(Adding(3));
  const auto last = Do(Deleting(1));
  EXPECT_THAT(Stored(), ElementsAre(2, 3));
  EXPECT_THAT(IdsOf(Files(*both)), ElementsAre(1, 2));
  EXPECT_THAT(IdsOf(Files(*last, IdIs(*last, 3))), ElementsAre(3));
  EXPECT_EQ(last->Totals().files, 2);
  EXPECT_EQ(last->Totals().bytes, (2 * kLeastBytes) + 5);
}

TEST_P(FormatContract, TravelsByVersionAndByTime) {
  const VersionId first = Do(Adding(1))->Version().value();
  Do(AddingColumn());
  const VersionId second = Do(Adding(2))->Version().value();
  const std::vector<VersionInfo> history = table_->History();
  const std::int64_t first_ms = std::ranges::find(history, first, &VersionInfo::id)->committed_ms;
  EXPECT_EQ(history.back().id, second);
  EXPECT_EQ(history.back().operation, "append");

  EXPECT_THAT(IdsOf(Files(*table_->AtVersion(first))), ElementsAre(1));
  EXPECT_EQ(table_->AtVersion(first)->Definition().schema.columns.size(), 1U);
  EXPECT_EQ(table_->AtTime(first_ms)->Version(), first);
  EXPECT_EQ(table_->AtTime(first_ms + 999)->Version(), first);
  EXPECT_EQ(table_->AtTime(history.back().committed_ms)->Version(), second);
  EXPECT_EQ(CodeOf([&] { table_->AtTime(FakeClock::kStartMs - 1); }), kNotFound);
  EXPECT_EQ(CodeOf([&] { table_->AtVersion(VersionId{999}); }), kNotFound);
}

TEST_P(FormatContract, CommitTimesRiseEvenIfTheClockFalls) {
  for (std::int64_t id = 1; id <= 3; ++id) {
    Do(Adding(id));
    clock_.Set(FakeClock::kStartMs - 60'000);
  }
  const std::vector<VersionInfo> history = table_->History();
  for (std::size_t i = 1; i < history.size(); ++i)
    EXPECT_LT(history[i - 1].committed_ms, history[i].committed_ms);
}

TEST_P(FormatContract, RestoreBringsBackRowsButNotALoadersProgress) {
  const VersionId good = Do({.added = {File(1)}, .progress = WriterProgress{"loader", 1}})->Version().value();
  Do(AddingColumn());
  Do(Deleting(1));
  const VersionId bad = Do({.added = {File(2)}, .progress = WriterProgress{"loader", 2}})->Version().value();

  Change restore{.operation = kRestore, .restore_to = good, .read = Predicate{}};
  if (!format_.RelistsFiles()) {
    restore = {
        .operation = kRestore, .added = {File(1)}, .removed = Files(*table_->Latest()), .read = Predicate{}};
  }
  const auto restored = Do(restore);
  EXPECT_THAT(Stored(), ElementsAre(1));
  // Iceberg's columns are no part of a version.
  EXPECT_EQ(restored->Definition().schema.columns.size(), table_->GetFormat().Name() == "delta" ? 1U : 2U);
  EXPECT_EQ(restored->WriterSequence("loader"), 2);
  EXPECT_EQ(restored->WriterSequence("other"), std::nullopt);
  EXPECT_THAT(IdsOf(Files(*table_->AtVersion(bad))), ElementsAre(2));
}

TEST_P(FormatContract, ReplaceChangesEverythingAndKeepsHistory) {
  const auto old = Do({.added = {File(1)}, .progress = WriterProgress{"loader", 1}});
  TableDefinition next{.schema = {.last_id = old->Definition().schema.last_id}, .comment = "new"};
  next.schema.AddColumn({.name = "code", .type = {TypeKind::kLong}});
  next.schema.AddColumn({.name = "note"});
  // Hudi's partitioning is no part of a version.
  if (GetParam() != "hudi")
    next.partitioning = {MakePartitionField(next.schema, next.schema.columns[0].id, {})};

  const auto replaced = Do({.operation = kReplace,
                            .definition = next,
                            .added = NewFiles({2, 3}, next),
                            .removed = Files(*old),
                            .read = Predicate{}});
  EXPECT_THAT(Stored(), ElementsAre(2, 3));
  EXPECT_THAT(IdsOf(Files(*replaced, IdIs(*replaced, 3))), ElementsAre(3));
  EXPECT_EQ(replaced->Definition().comment, "new");
  EXPECT_EQ(replaced->Definition().partitioning.size(), next.partitioning.size());
  EXPECT_EQ(replaced->WriterSequence("loader"), 1);
  EXPECT_EQ(table_->AtVersion(*old->Version())->Definition().schema.columns[0].name, "id");
}

TEST_P(FormatContract, AnAlteredDefinitionIsStoredAsGiven) {
  Do(Adding(1));
  const Change change = Altering([](TableDefinition& definition) {
    definition.schema.AddColumn({.name = "Net", .type = {TypeKind::kDecimal, 10, 2}, .comment = "after tax"});
    definition.properties["team"] = "sales";
    definition.comment = "é";
  });
  Do(change);
  EXPECT_TRUE(Open(*Connect(), current_)->Latest()->Definition() == change.definition);
  EXPECT_THAT(Stored(), ElementsAre(1));
}

TEST_P(FormatContract, DiffTellsWhatCameAndWent) {
  const auto from = Do({.added = NewFiles({1, 2})});
  Do(Adding(3));
  const auto to = Do(Deleting(1));
  const Difference difference = table_->Diff(*from, *to).value();
  ASSERT_EQ(difference.added.size(), 1);
  ASSERT_EQ(difference.removed.size(), 1);
  EXPECT_THAT(IdsOf({difference.added[0].file, difference.removed[0].file}), ElementsAre(1, 3));
  EXPECT_EQ(difference.added[0].file.size_bytes, kLeastBytes + 3);
  EXPECT_THAT(difference.added[0].file.stats, Not(IsEmpty()));
  EXPECT_THAT(table_->Diff(*to, *to).value().added, IsEmpty());
}

TEST_P(FormatContract, VisitsEveryFileThatAKeptVersionNeeds) {
  Do({.added = NewFiles({1, 2})});
  Do(Deleting(1));
  std::set<std::string> visited;
  table_->VisitFiles(*table_->Latest(),
                     [&](const KeptFile& file) { visited.insert(NormalizeLocation(file.location)); });
  EXPECT_THAT(visited, IsSupersetOf(TableFiles()));
}

TEST_P(FormatContract, ChangesThatDoNotTouchEachOtherAreRebased) {
  Do({.added = NewFiles({1, 2, 3})});
  EXPECT_EQ(Race(Adding(4), Adding(5)), std::nullopt);
  EXPECT_EQ(Race(Adding(6), Deleting(1)), std::nullopt);
  EXPECT_EQ(Race(Deleting(2), Deleting(3)), std::nullopt);
  EXPECT_EQ(Race(Deleting(4), Adding(7)), std::nullopt);
  EXPECT_EQ(Race(SettingProperty("k"), Adding(8)), std::nullopt);
  EXPECT_EQ(Race(Adding(9), AddingColumn()), std::nullopt);
  EXPECT_THAT(Stored(), ElementsAre(5, 6, 7, 8, 9));
  EXPECT_EQ(table_->Latest()->Definition().properties.count("k"), 1U);
}

TEST_P(FormatContract, TwoRewritesOfOneFileConflict) {
  Do(Adding(1));
  Change first = Deleting(1);
  first.added = {File(2)};
  Change second = Deleting(1);
  second.added = {File(3)};
  second.read.reset();
  EXPECT_EQ(Race(first, second), kConflict);
  EXPECT_THAT(Stored(), ElementsAre(2));
}

TEST_P(FormatContract, AChangeToWhatWasReadConflicts) {
  const auto depending_on = [&](std::int64_t read, std::int64_t added) {
    return Change{.operation = kMerge, .added = {File(added)}, .read = IdIs(*table_->Latest(), read)};
  };
  EXPECT_EQ(Race(depending_on(1, 1), depending_on(1, 1)), kConflict);
  EXPECT_EQ(Race(Deleting(1), depending_on(1, 2)), kConflict);
  EXPECT_EQ(Race(Adding(3), {.operation = kTruncate, .read = Predicate{}}), kConflict);
  EXPECT_THAT(Stored(), ElementsAre(3));
}

TEST_P(FormatContract, AChangeOfDefinitionConflicts) {
  EXPECT_EQ(Race(AddingColumn(), Adding(1)), kConflict);
  EXPECT_THAT(Stored(), IsEmpty());
  // Whether the second is merged or refused, it must not undo the first.
  const std::optional<ErrorCode> second = Race(SettingProperty("a"), SettingProperty("b"));
  const Properties properties = table_->Latest()->Definition().properties;
  EXPECT_TRUE(properties.contains("a"));
  EXPECT_EQ(second, properties.contains("b") ? std::nullopt : std::optional(kConflict));
}

TEST_P(FormatContract, OneLoaderCannotLandOneBatchTwice) {
  const auto batch = [&](const std::string& loader, std::int64_t id) {
    return Change{.added = {File(id)}, .progress = WriterProgress{loader, 1}};
  };
  EXPECT_EQ(Race(batch("a", 1), batch("a", 1)), kConflict);
  EXPECT_EQ(Race(batch("b", 2), batch("c", 3)), std::nullopt);
  EXPECT_THAT(Stored(), ElementsAre(1, 2, 3));
}

TEST_P(FormatContract, ThreadsAppendThroughOneTable) {
  ParallelFor(24, [&](std::size_t i) { Do(Adding(static_cast<std::int64_t>(i) + 1)); }, 6);
  const Ids ids = Stored();
  EXPECT_EQ(ids.size(), 24U);
  EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), 24U);
}

TEST_P(FormatContract, ALostReplyDoesNotCommitTwice) {
  // Iceberg's commit point is in the catalog, and the others' in the store.
  if (&format_ == &formats_.iceberg) {
    table_ = formats_.iceberg.Open(std::make_shared<MuteLink>(options_, current_, table_->GetPublisher()));
  } else {
    store_.SetRule([](const StoreCall& call) {
      const bool commits = call.location.ends_with(".json") || call.location.ends_with("commit");
      return call.kind == StoreCall::Kind::kPut && commits ? Fault::kLoseReply : Fault::kNone;
    });
  }
  Do(Adding(1));
  Do(Adding(2));
  Do(Deleting(1));
  EXPECT_EQ(Do(AddingColumn())->Definition().schema.columns.size(), 2U);
  EXPECT_THAT(Stored(), ElementsAre(2));
}

TEST_P(FormatContract, ACommitWhoseVersionIsGoneIsNeverSaidNotToHaveLanded) {
  const auto base = Do(Adding(1));
  Change change = Adding(2);
  change.commit_id = ids_.NewUuid();
  Commit(*table_, base, change, services_, cancellation_);
  const auto latest = Do(Adding(3));
  if (&format_ == &formats_.iceberg) {
    CleanUp(*table_, latest, {.expiry = {.older_than_ms = clock_.NowMs() + 1, .min_versions = 1}}, services_,
            cancellation_);
    EXPECT_TRUE(table_->HasCommit(*base, change.commit_id));
    EXPECT_FALSE(table_->HasCommit(*base, ids_.NewUuid()));
  } else {
    const std::string newest = std::to_string(fmt::underlying(*latest->Version()));
    memory_.Delete(table_->Location() + "/_delta_log/00000000000000000002.json");
    for (const std::string& file : TableFiles()) {
      if (file.find("/timeline/") != std::string::npos && file.find(newest) == std::string::npos)
        memory_.Delete(file);
    }
    EXPECT_EQ(CodeOf([&] { table_->HasCommit(*base, change.commit_id); }), ErrorCode::kNotFound);
  }
}

TEST_P(FormatContract, ACommitIsFoundByItsIdBelowLaterOnes) {
  const auto base = Do(Adding(1));
  Change change = Adding(2);
  change.commit_id = ids_.NewUuid();
  EXPECT_FALSE(table_->HasCommit(*base, change.commit_id));
  Commit(*table_, base, change, services_, cancellation_);
  Do(Adding(3));
  EXPECT_TRUE(table_->HasCommit(*base, change.commit_id));
}

// Delta's checkpoint fails for want of Parquet. Iceberg's version hint, and the end of Hudi's heartbeat, fail
// by a fault.
TEST_P(FormatContract, AFailureAfterTheCommitPointIsOnlyAWarning) {
  Do(Altering([](TableDefinition& definition) { definition.properties["delta.checkpointInterval"] = "1"; }));
  store_.FailNext(StoreCall::Kind::kPut, "version-hint");
  if (GetParam() == "hudi") store_.FailNext(StoreCall::Kind::kDelete, "heartbeat");
  EXPECT_THAT(Land(*table_, table_->Latest(), Adding(1)).warnings, Not(IsEmpty()));
  EXPECT_THAT(Stored(), ElementsAre(1));
}

TEST_P(FormatContract, AFailedReadIsNeverTakenForAnOlderState) {
  Do(Adding(1));
  Do(Adding(2));
  Sweep([&](int step, Fault fault, bool persists, const std::string&) {
    return Strike(step, fault, persists, [&] { EXPECT_THAT(Stored(), ElementsAre(1, 2)); });
  });
}

TEST_P(FormatContract, AFaultAtAnyStepOfACommitLeavesTheOldStateOrTheNew) {
  Sweep([&](int step, Fault fault, bool persists, const std::string& label) {
    SCOPED_TRACE(label);
    Reset(label);
    const auto base = Do({.added = NewFiles({1, 2})});
    Change update = Deleting(1);
    update.operation = kUpdate;
    update.added = {File(4)};
    Do(Adding(3));  // So that the steps of a lost race are swept too.

    const bool struck = Strike(step, fault, persists, [&] { Land(*table_, base, update); });
    if (outcome_ == kCommitUnknown) {
      EXPECT_TRUE(persists);
      EXPECT_THAT(Stored(), AnyOf(ElementsAre(1, 2, 3), ElementsAre(2, 3, 4)));
    } else {
      EXPECT_EQ(Stored(), outcome_ ? Ids({1, 2, 3}) : Ids({2, 3, 4}));
    }
    Do(Adding(5));
    return struck;
  });
}

TEST_P(FormatContract, AFaultAtAnyStepOfACreationLeavesNoTableOrAWholeOne) {
  Sweep([&](int step, Fault fault, bool persists, const std::string& label) {
    SCOPED_TRACE(label);
    current_ = {"default", label};
    table_ = Stage(current_, "/data/" + label);
    const DataFile file = File(1);

    const bool struck = Strike(step, fault, persists, [&] { Establish(*table_, {file}); });
    const bool exists = catalog_->Find(current_).has_value();
    EXPECT_TRUE(exists == !outcome_ || outcome_ == kCommitUnknown);
    if (exists) {
      EXPECT_THAT(Stored(), ElementsAre(1));
    } else {
      Create(current_, "/data/" + label);
      EXPECT_THAT(Stored(), IsEmpty());
    }
    return struck;
  });
}

}  // namespace
}  // namespace lochan::testing

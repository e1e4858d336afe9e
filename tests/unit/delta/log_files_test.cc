// What a log holds beside its commits: checkpoints, compaction and checksum files, and their clean-up.
#include <gmock/gmock.h>

#include <fmt/format.h>

#include "delta/log_fixture.h"
#include "formats/delta/log.h"
#include "formats/delta/log_cleanup.h"

namespace lochan::delta {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using enum ErrorCode;
using enum TypeKind;
using Call = testing::StoreCall;

class LogFiles : public DeltaLog {
 protected:
  // Each adds a file that is named for its version.
  void PutCommits(int first, int last) {
    for (int version = first; version <= last; ++version)
      Put(version, {.adds = {Add(std::to_string(version))}});
  }

  LogState State() { return Log(services_, "/t").LoadLatest().value().state; }

  // Of the newest version, in JSON, which needs no Parquet to be read.
  std::string PutCheckpoint(const std::string& more_lines = "") {
    const LogState state = State();
    Actions actions{.protocol = state.GetProtocol(), .metadata = state.GetMetadata()};
    state.VisitLiveFiles(AddFields::kAll, [&](const AddFile& add) { actions.adds.push_back(add); });
    std::string location =
        fmt::format("/t/_delta_log/{:020}.checkpoint.{}.json", state.Version(), ids_.NewUuid());
    PutFile(location, fmt::format("{{\"checkpointMetadata\":{{\"version\":{}}}}}\n", state.Version()) +
                          CommitText(actions) + more_lines);
    return location;
  }

  void PutCompaction(int first, int last, const std::string& text) {
    PutFile(fmt::format("/t/_delta_log/{:020}.{:020}.compacted.json", first, last), text);
  }

  // Every file of these tests is one byte long.
  void PutChecksum(int version, int files, const std::string& more_fields = "") {
    PutFile(ChecksumLocation("/t", version),
            fmt::format(R"({{"numFiles":{0},"tableSizeBytes":{0}{1}}})", files, more_fields));
  }

  std::vector<std::int64_t> KeptCommits() {
    std::vector<std::int64_t> versions;
    for (const auto& [version, file] : ListLog(memory_, "/t").commits) versions.push_back(version);
    return versions;
  }

  std::vector<std::string> Read() { return Files(*Open()->Latest()); }
  auto Reading() {
    return [this] { Read(); };
  }
  void Wait(std::int64_t days) { clock_.SleepMs(days * kDayMs); }
};

TEST_F(LogFiles, OpeningReadsOneCheckpointAndTheCommitsAfterIt) {
  Start();
  PutCommits(1, 1);
  PutCheckpoint();
  PutCommits(2, 2);
  const std::string newest = PutCheckpoint();
  PutCommits(3, 3);
  std::vector<std::string> fetched;
  store_.SetRule([&](const Call& call) {
    if (call.kind == Call::Kind::kGet && call.location.ends_with(".json")) fetched.push_back(call.location);
    return testing::Fault::kNone;
  });
  EXPECT_EQ(State().Version(), 3);
  EXPECT_THAT(fetched, ElementsAre(newest, CommitLocation("/t", 3)));
  store_.Heal();
}

TEST_F(LogFiles, ThePointerToTheLastCheckpointIsOnlyAHint) {
  Start();
  PutCheckpoint();
  PutCommits(1, 2);
  PutCheckpoint();
  PutCommits(3, 3);
  for (const char* text : {"", "[]", R"({"version":"x"})", R"({"version":-1})", R"({"version":0})",
                           R"({"version":1})", R"({"version":3})", R"({"version":4})", R"({"version":99})"}) {
    PutFile(LastCheckpointLocation("/t"), text);
    EXPECT_THAT(Read(), ElementsAre("a", "1", "2", "3")) << text;
  }
}

TEST_F(LogFiles, AMissingSidecarIsNamedOnceTheCommitsAreGone) {
  Start();
  PutCommits(1, 1);
  PutCheckpoint(R"({"sidecar":{"path":"lost.parquet"}})");
  EXPECT_THAT(Read(), ElementsAre("a", "1"));
  memory_.Delete(CommitLocation("/t", 0));
  EXPECT_THAT(Reading(), Fails(kCorrupt, "_sidecars/lost.parquet"));
}

TEST_F(LogFiles, AGapIsBlamedOnACheckpointOnlyIfThatWouldBridgeIt) {
  Start();
  PutCommits(1, 3);
  PutFile(CheckpointLocation("/t", 1), "damaged");
  memory_.Delete(CommitLocation("/t", 2));
  EXPECT_THAT(Reading(), Fails(kCorrupt, "02.json"));
  PutFile(CheckpointLocation("/t", 2), "");
  EXPECT_THAT(Reading(), Fails(kCorrupt, "02.checkpoint.parquet is empty"));
}

TEST_F(LogFiles, AV2CheckpointKeepsItsFilesInASidecar) {
  Start(WithFeatures({"v2Checkpoint"}, {"v2Checkpoint"}),
        {{"delta.checkpointPolicy", "v2"}, {"delta.checkpointInterval", "1"}});
  EXPECT_THAT(Append("b").warnings, IsEmpty());
  const Actions& top = parquet_.written.at(CheckpointLocation("/t", 1));
  EXPECT_EQ(top.checkpoint_version, 1);
  EXPECT_EQ(top.metadata, Get(0).metadata);
  EXPECT_THAT(top.adds, IsEmpty());
  EXPECT_EQ(parquet_.written.at("/t/_delta_log/_sidecars/" + top.sidecar_paths.at(0)).adds.size(), 2);
}

TEST_F(LogFiles, StatisticsSurviveAsAStruct) {
  Create({.schema = MakeSchema({{"n", {kShort}},
                                {"s", {kString}},
                                {"d", {.kind = kDecimal, .precision = 38, .scale = 2}},
                                {"t", {kTimestampTz}}}),
          .properties = {{"delta.checkpointInterval", "2"}, {"delta.checkpoint.writeStatsAsJson", "false"}}});
  parquet_.metadata = Get(0).metadata.value();
  AddFile add = Add("a");
  add.stats =
      R"({"numRecords":3,"minValues":{"n":-7,"s":"é\"","d":123456789012345678901234567890.10,)"
      R"("t":"2026-02-01T00:00:00.001000Z"},"maxValues":{"n":7},"nullCount":{"s":1},"tightBounds":false})";
  Put(1, {.adds = {add}});
  EXPECT_THAT(Append("b").warnings, IsEmpty());
  EXPECT_EQ(parquet_.written.at(CheckpointLocation("/t", 2)).adds.at(0).stats, add.stats);
}

TEST_F(LogFiles, TransactionsExpireOnlyIfTheTableSaysSo) {
  Start({},
        {{"delta.checkpointInterval", "2"}, {"delta.setTransactionRetentionDuration", "interval 2 days"}});
  const Transaction recent{"recent", 1, clock_.NowMs() - kDayMs};
  Put(1, {.transactions = {{"ageless", 1}, {"old", 1, clock_.NowMs() - (3 * kDayMs)}, recent}});
  Append("b");
  EXPECT_THAT(parquet_.written.at(CheckpointLocation("/t", 2)).transactions,
              ElementsAre(Transaction{"ageless", 1}, recent));
}

TEST_F(LogFiles, ACompactionFileStandsForItsCommitsUnlessItIsDamaged) {
  Start();
  PutCommits(1, 1);
  Put(2, {.removes = {Remove("a")}, .adds = {Add("2")}});
  PutCommits(3, 3);
  PutCompaction(1, 2, R"({"add":{"pa)");
  EXPECT_THAT(Read(), ElementsAre("1", "2", "3"));
  PutCompaction(1, 2, CommitText({.removes = {Remove("a")}, .adds = {Add("a"), Add("1"), Add("2")}}));
  EXPECT_THAT(Read(), ElementsAre("1", "2", "3"));
  PutCompaction(1, 2, CommitText({.removes = {Remove("a")}, .adds = {Add("1"), Add("2")}}));
  EXPECT_THAT(Files(*Open()->AtVersion(VersionId{1})), ElementsAre("a", "1"));
  memory_.Delete(CommitLocation("/t", 1));
  EXPECT_THAT(Read(), ElementsAre("1", "2", "3"));
}

TEST_F(LogFiles, ACompactionFileThatLostALineIsFoundOut) {
  Start();
  PutCommits(1, 2);
  PutChecksum(2, 3);
  PutCompaction(1, 2, CommitText({.adds = {Add("1")}}));
  EXPECT_THAT(Reading(), Fails(kCorrupt, "compacted.json"));
}

TEST_F(LogFiles, EachOfOurCommitsLeavesAChecksumFile) {
  Start();
  PutFile("/t/a", "x");
  Append("b");
  Append("c");
  Truncate();
  Restore(1);
  std::vector<std::int64_t> files;
  for (const int version : {1, 2, 3, 4}) {
    const Checksum checksum = ParseChecksum(memory_.Read(ChecksumLocation("/t", version))).value();
    EXPECT_EQ(checksum.metadata, Get(0).metadata);
    EXPECT_EQ(checksum.protocol, Get(0).protocol);
    EXPECT_EQ(checksum.totals.size_bytes, checksum.totals.files);
    files.push_back(checksum.totals.files);
  }
  EXPECT_THAT(files, ElementsAre(2, 3, 0, 2));
}

TEST_F(LogFiles, TheFirstCommitAtOddsWithItsChecksumFileIsNamed) {
  Start();
  const auto opened_before = Open();
  PutCommits(1, 3);
  PutChecksum(0, 1);
  PutChecksum(1, 3);
  PutChecksum(2, 4);
  EXPECT_THAT(Reading(), Fails(kCorrupt, "01.json"));
  EXPECT_THAT([&] { Files(*opened_before->Latest()); }, Fails(kCorrupt, "01.json"));
  EXPECT_THAT(Files(*Open()->AtVersion(VersionId{0})), ElementsAre("a"));
  memory_.Delete(ChecksumLocation("/t", 1));
  EXPECT_THAT(Reading(), Fails(kCorrupt, "02.json, or an earlier file back to 00000000000000000001.json"));
}

TEST_F(LogFiles, AnEarlierChecksumFileIsNotHeldAgainstLaterChanges) {
  Start();
  PutCheckpoint();
  PutCommits(1, 1);
  PutChecksum(1, 2);
  Put(2, {.removes = {Remove("a"), Remove("1")}, .adds = {Add("2")}});
  EXPECT_THAT(Read(), ElementsAre("2"));
}

TEST_F(LogFiles, ALostDeletionVectorOrProtocolIsFoundOut) {
  Start();
  PutText(1, R"({"commitInfo":{}})");
  PutChecksum(1, 1, R"(,"numDeletedRecordsOpt":5)");
  EXPECT_THAT(Reading(), Fails(kCorrupt, "mark 0 rows, not 5"));
  PutChecksum(1, 1, R"(,"protocol":{"minReaderVersion":1,"minWriterVersion":4})");
  EXPECT_THAT([&] { Open(); }, Fails(kCorrupt, "another protocol"));
}

TEST_F(LogFiles, AChecksumFileShowsThatTheNewestCommitIsLost) {
  Start();
  const auto opened_before = Open();
  Append("b");
  memory_.Delete(CommitLocation("/t", 1));
  EXPECT_THAT([&] { Open(); }, Fails(kCorrupt, "01.json"));
  EXPECT_THAT([&] { opened_before->Latest(); }, Fails(kCorrupt, "01.json"));
}

TEST_F(LogFiles, AChecksumFileThatCannotBeUnderstoodIsPassedOver) {
  Start();
  for (const char* text : {"", "{}", R"({"numFiles":7,"tableSi)"}) {
    PutFile(ChecksumLocation("/t", 0), text);
    EXPECT_THAT(Read(), ElementsAre("a")) << text;
  }
}

TEST_F(LogFiles, NoCheckpointMakesDamagePermanent) {
  Start({}, {{"delta.checkpointInterval", "2"}});
  PutCommits(1, 1);
  PutChecksum(1, 3);
  EXPECT_THAT(Append("b").warnings, ElementsAre(HasSubstr("01.json")));
  EXPECT_FALSE(memory_.Stat(CheckpointLocation("/t", 2)));
  Put(1, {.adds = {Add("1"), Add("found")}});
  EXPECT_THAT(Read(), ElementsAre("a", "1", "found", "b"));
}

TEST_F(LogFiles, CleanUpKeepsAllThatTheRetainedVersionsRestOn) {
  Start();
  PutCommits(1, 1);
  PutCheckpoint();
  PutChecksum(1, 2);
  PutCommits(2, 2);
  const std::string kept = PutCheckpoint();
  PutCommits(3, 3);
  PutCompaction(2, 3, CommitText({.adds = {Add("2"), Add("3")}}));
  PutFile("/t/_delta_log/_sidecars/unused.parquet", "x");
  Wait(40);
  PutCommits(4, 4);
  const std::string recent = PutCheckpoint();
  PutFile("/t/_delta_log/_sidecars/young.parquet", "x");
  CleanLog(State(), services_);
  EXPECT_THAT(memory_.Locations(),
              ::testing::UnorderedElementsAre(CommitLocation("/t", 2), CommitLocation("/t", 3),
                                              CommitLocation("/t", 4), kept, recent,
                                              "/t/_delta_log/_sidecars/young.parquet"));
  EXPECT_THAT(Files(*Open()->AtVersion(VersionId{2})), ElementsAre("a", "1", "2"));
  EXPECT_THAT([&] { Open()->AtVersion(VersionId{1}); }, Fails(kNotFound, "2 to 4"));
}

TEST_F(LogFiles, CleanUpNeedsAnExpiredCheckpoint) {
  Start();
  PutCommits(1, 1);
  Wait(40);
  PutCommits(2, 2);
  PutCheckpoint();
  CleanLog(State(), services_);
  EXPECT_THAT(KeptCommits(), ElementsAre(0, 1, 2));
}

TEST_F(LogFiles, CleanUpDoesNotRestOnADamagedCheckpoint) {
  Start();
  PutCommits(1, 1);
  PutFile(CheckpointLocation("/t", 1), "damaged");
  Wait(40);
  EXPECT_THAT([&] { CleanLog(State(), services_); }, Fails(kCorrupt, "01.checkpoint.parquet"));
  EXPECT_THAT(KeptCommits(), ElementsAre(0, 1));
}

TEST_F(LogFiles, CleanUpObeysTheTablesProperties) {
  for (const TextMap& configuration : {TextMap{{"delta.enableExpiredLogCleanup", "false"}},
                                       TextMap{{"delta.logRetentionDuration", "interval 6 weeks"}},
                                       TextMap{{"delta.requireCheckpointProtectionBeforeVersion", "2"}}}) {
    Start({}, configuration);
    PutCommits(1, 1);
    const std::string checkpoint = PutCheckpoint();
    Wait(40);
    CleanLog(State(), services_);
    EXPECT_THAT(KeptCommits(), ElementsAre(0, 1)) << configuration.begin()->first;
    memory_.Delete(checkpoint);
  }
}

TEST_F(LogFiles, AnInterruptedCleanUpLeavesTheTableWhole) {
  Start();
  PutCommits(1, 2);
  PutCheckpoint();
  Wait(40);
  store_.FailNext(Call::Kind::kDelete, "01.json");
  EXPECT_THAT([&] { CleanLog(State(), services_); }, Fails(kIo, "01.json"));
  EXPECT_THAT(Read(), ElementsAre("a", "1", "2"));
  CleanLog(State(), services_);
  EXPECT_THAT(KeptCommits(), ElementsAre(2));
}

TEST_F(LogFiles, InCommitTimestampsRiseAndOutliveTheFilesTimes) {
  const std::int64_t start = clock_.NowMs();
  Create({.schema = MakeSchema({{"c", {kInt}}}), .properties = {{"delta.enableInCommitTimestamps", "true"}}});
  clock_.Set(start - 50);
  Append("a");
  clock_.Set(start + 100);
  Append("b");
  EXPECT_EQ(Get(1).info->in_commit_timestamp_ms, start + 1);
  EXPECT_THAT(Get(0).metadata->configuration,
              Not(::testing::Contains(::testing::Key(HasSubstr("Enablement")))));

  Wait(1);
  for (const int version : {0, 1, 2}) PutText(version, memory_.Read(CommitLocation("/t", version)));
  EXPECT_EQ(Open()->AtTime(start + 99)->Version(), VersionId{1});
  EXPECT_EQ(Open()->History().at(2).committed_ms, start + 100);
  EXPECT_THAT([&] { Open()->AtTime(start - 1); }, Fails(kNotFound, "2026-01-01"));
}

TEST_F(LogFiles, InCommitTimestampsRecordSinceWhenTheyApply) {
  const std::int64_t start = clock_.NowMs();
  Start();
  clock_.Set(start - 50);
  Set("delta.enableInCommitTimestamps", "true");
  Set("owner", "sales");
  const TextMap configuration = Get(2).metadata.value().configuration;
  EXPECT_EQ(configuration.at("delta.inCommitTimestampEnablementVersion"), "1");
  EXPECT_EQ(configuration.at("delta.inCommitTimestampEnablementTimestamp"), std::to_string(start + 1));
  EXPECT_EQ(Open()->AtTime(start)->Version(), VersionId{0});
  EXPECT_EQ(Open()->AtTime(start + 1)->Version(), VersionId{1});
}

TEST_F(LogFiles, ACommitThatLostARaceIsStampedAfterTheWinner) {
  Create({.schema = MakeSchema({{"c", {kInt}}}), .properties = {{"delta.enableInCommitTimestamps", "true"}}});
  const std::int64_t theirs = clock_.NowMs() + kDayMs;
  store_.SetRule([&](const Call& call) {
    if (call.kind == Call::Kind::kPut && call.location == CommitLocation("/t", 1))
      Put(1, {.info = CommitInfo{.in_commit_timestamp_ms = theirs}, .adds = {Add("theirs")}});
    return testing::Fault::kNone;
  });
  Append("ours");
  EXPECT_EQ(Get(2).info->in_commit_timestamp_ms, theirs + 1);
}

TEST_F(LogFiles, AllOfACommitIsReadBack) {
  RemoveFile remove = Remove("a");
  remove.stats = R"({"numRecords":1})";
  remove.tags = TextMap{{"k", "v"}};
  const ChangeDataFile changes{.path = "_change_data/c", .partition_values = {{"p", {}}}, .size_bytes = 9};
  Put(0, {.removes = {remove}, .change_data = {changes}});
  EXPECT_THAT(Get(0).removes, ElementsAre(remove));
  EXPECT_THAT(Get(0).change_data, ElementsAre(changes));

  PutText(
      0,
      R"({"commitInfo":{"userId":7,"readVersion":"x","job":{"jobId":"1"},"operationParameters":{"by":["p"]}}})");
  const CommitInfo info = Get(0).info.value();
  EXPECT_EQ(info.user_id, "7");
  EXPECT_EQ(info.read_version, std::nullopt);
  EXPECT_EQ(info.job, (TextMap{{"jobId", "1"}}));
  EXPECT_EQ(info.parameters, (TextMap{{"by", R"(["p"])"}}));
}

}  // namespace
}  // namespace lochan::delta

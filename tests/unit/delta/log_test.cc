// Tables whose logs are written by hand or by us: replay, damage, protocol rules and what commits hold.
#include <gmock/gmock.h>

#include <fmt/format.h>

#include "delta/log_fixture.h"
#include "formats/delta/log.h"
#include "formats/delta/properties.h"

namespace lochan::delta {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;
using enum ErrorCode;
using enum TypeKind;

TEST_F(DeltaLog, TheNewestActionOnAFileWinsHoweverItsPathIsSpelled) {
  EXPECT_EQ(Open(), nullptr);
  Start();
  Put(1, {.adds = {Add("b%20c"), Add("d")}});
  Put(2, {.removes = {Remove("file:///t/b c"), Remove("a")}});
  Put(3, {.adds = {Add("a"), Add("d")}});
  EXPECT_THAT(Files(*Open()->Latest()), ElementsAre("a", "d"));
  EXPECT_THAT(Files(*Open()->AtVersion(VersionId{1})), ElementsAre("a", "b c", "d"));
  EXPECT_EQ(Open()->Latest()->Totals().files, 2);
}

TEST_F(DeltaLog, AFileIsItsPathAndItsDeletionVector) {
  Start(WithFeatures({"deletionVectors"}, {"deletionVectors"}), {{"delta.enableDeletionVectors", "false"}});
  Put(1, {.removes = {Remove("a")}, .adds = {Add("a", "one")}});
  PutText(2, CommitText({.adds = {Add("a", "two")}}) + CommitText({.removes = {Remove("a", "one")}}));
  EXPECT_THAT(Files(*Open()->AtVersion(VersionId{0})), ElementsAre("a"));
  EXPECT_EQ(Open()->Latest()->Totals().files, 1);
  Log(services_, "/t").LoadLatest().value().state.VisitLiveFiles(AddFields::kBasic, [](const AddFile& add) {
    EXPECT_EQ(add, Add("a", "two"));
  });
}

TEST_F(DeltaLog, AMissingEmptyOrCutCommitIsNamed) {
  Start();
  const auto opened_before = Open();
  Put(2, {.adds = {Add("c")}});
  EXPECT_THAT([&] { Open(); }, Fails(kCorrupt, "01.json"));
  EXPECT_THAT([&] { opened_before->Latest(); }, Fails(kCorrupt, "01.json"));
  for (const char* text : {"", "\n", R"({"add":{"path":"b","si)", R"({"add":{"path":"b"}})", "[]"}) {
    PutText(1, text);
    EXPECT_THAT([&] { Open(); }, Fails(kCorrupt, "01.json")) << text;
  }
  Put(0, {.adds = {Add("a")}});
  EXPECT_THAT([&] { Open(); }, Fails(kCorrupt, "00.json"));
}

TEST_F(DeltaLog, OurCommitCutBetweenTwoLinesIsNamed) {
  Start();
  Append("b");
  const std::string text = memory_.Read(CommitLocation("/t", 1));
  PutText(1, text.substr(0, text.find('\n') + 1));
  EXPECT_THAT([&] { Open(); }, Fails(kCorrupt, "01.json"));
}

TEST_F(DeltaLog, AFailedReadOfTheNextCommitIsNoOlderSnapshot) {
  Start();
  const auto table = Open();
  Put(1, {.adds = {Add("b")}});
  store_.FailNext(testing::StoreCall::Kind::kGet, "01.json");
  EXPECT_THAT([&] { table->Latest(); }, Fails(kIo, "01.json"));
  EXPECT_THAT(Files(*table->Latest()), ElementsAre("a", "b"));
}

TEST_F(DeltaLog, CommitsStandInForCheckpointsThatCannotBeUsed) {
  Start();
  for (const int version : {1, 2, 3}) Put(version, {.adds = {Add(std::to_string(version))}});
  PutFile(CheckpointLocation("/t", 1), "damaged");
  PutFile(CheckpointLocation("/t", 2), "");
  for (const int part : {1, 3})
    PutFile(fmt::format("/t/_delta_log/{:020}.checkpoint.{:010}.{:010}.parquet", 3, part, 3), "x");
  PutFile("/t/_delta_log/_last_checkpoint", R"({"version":99)");
  EXPECT_THAT(Files(*Open()->AtVersion(VersionId{0})), ElementsAre("a"));
  parquet_.reads.clear();
  EXPECT_THAT(Files(*Open()->Latest()), ElementsAre("a", "1", "2", "3"));
  EXPECT_THAT(parquet_.reads, ElementsAre(CheckpointLocation("/t", 1)));

  memory_.Delete(CommitLocation("/t", 0));
  EXPECT_THAT([&] { Open(); }, Fails(kCorrupt, "01.checkpoint.parquet"));
}

TEST_F(DeltaLog, APartialCheckpointShowsThatItsCommitIsLost) {
  Start();
  PutFile(fmt::format("/t/_delta_log/{:020}.checkpoint.{:010}.{:010}.parquet", 1, 1, 2), "x");
  EXPECT_THAT([&] { Open(); }, Fails(kCorrupt, "01.json"));
}

TEST_F(DeltaLog, LatestReadsOnlyNewCommits) {
  Start();
  const auto table = Open();
  EXPECT_EQ(table->Latest(), table->Latest());
  Put(1, {.adds = {Add("b")}});
  store_.SetRule([](const testing::StoreCall& call) {
    EXPECT_NE(call.kind, testing::StoreCall::Kind::kList);
    EXPECT_FALSE(call.kind == testing::StoreCall::Kind::kGet && call.location == CommitLocation("/t", 0));
    return testing::Fault::kNone;
  });
  EXPECT_THAT(Files(*table->Latest()), ElementsAre("a", "b"));
}

TEST_F(DeltaLog, ATableMadeAnewInPlaceIsNoticedAndLeftAlone) {
  Start();
  const auto old = Open();
  const auto base = old->Latest();
  Start();
  EXPECT_THAT([&] { old->Latest(); }, Fails(kConflict, "taken its place"));
  EXPECT_THAT([&] { Commit(*old, base, {.added = {{.location = "/t/b"}}}, services_, Cancellation()); },
              Fails(kConflict, "dropped"));
  EXPECT_EQ(Open()->Latest()->Version(), VersionId{0});
}

TEST_F(DeltaLog, CommitTimesRiseStrictly) {
  Start();
  const std::int64_t start = clock_.NowMs();
  clock_.Set(start - 50);
  Append("b");
  clock_.Set(start + 100);
  Truncate();
  const auto table = Open();
  EXPECT_EQ(table->AtTime(start)->Version(), VersionId{0});
  EXPECT_EQ(table->AtTime(start + 99)->Version(), VersionId{1});
  EXPECT_EQ(table->AtTime(start + kDayMs)->Version(), VersionId{2});
  EXPECT_THAT([&] { table->AtTime(start - 1); }, Fails(kNotFound, "2025-12-31"));
  EXPECT_THAT([&] { table->AtVersion(VersionId{3}); }, Fails(kNotFound, "0 to 2"));

  const std::vector<VersionInfo> history = table->History();
  ASSERT_EQ(history.size(), 3);
  EXPECT_EQ(history[1].committed_ms, start + 1);
  EXPECT_EQ(history[1].operation, "append");
  EXPECT_EQ(history[1].summary.at("operation"), "WRITE");
  EXPECT_EQ(history[2].operation, "delete");
  EXPECT_EQ(history[2].summary.at("numRemovedFiles"), "2");
}

TEST_F(DeltaLog, FeaturesOfReadersBlockReads) {
  const auto expect_refused = [&](const char* name) {
    EXPECT_THAT([&] { Open(); }, Fails(kUnsupported, name));
  };
  Start(WithFeatures({"novel"}, {"novel"}));
  expect_refused("novel");
  Start(WithFeatures({"catalogManaged"}, {"catalogManaged"}));
  expect_refused("catalogManaged");
  Start({4, 7});
  expect_refused("reader version 4");
  Start({1, 2}, {{"delta.columnMapping.mode", "name"}}, R"({"delta.columnMapping.physicalName":"col-1"})");
  EXPECT_THAT([&] { Open(); }, Fails(kCorrupt, "columnMapping"));
}

TEST_F(DeltaLog, FeaturesOfWritersBlockOnlyWrites) {
  const auto expect_refused = [&](const char* name) {
    EXPECT_THAT(Files(*Open()->Latest()), ElementsAre("a"));
    EXPECT_THAT([&] { Append("b"); }, Fails(kUnsupported, name));
  };
  for (const char* feature : {"novel", "collations", "icebergWriterCompatV1"}) {
    Start(WithFeatures({}, {feature}));
    expect_refused(feature);
  }
  Start({1, 8});
  expect_refused("writer version 8");
  Start(WithFeatures({}, {"icebergCompatV1"}), {{"delta.enableIcebergCompatV1", "TRUE"}});
  expect_refused("icebergCompatV1");
}

TEST_F(DeltaLog, FeaturesThatAreNotInUsePass) {
  Start(WithFeatures({"deletionVectors", "columnMapping", "variantType-preview"},
                     {"deletionVectors", "changeDataFeed"}),
        {{"delta.enableDeletionVectors", "true"}, {"delta.columnMapping.mode", "none"}});
  Append("b");
  Set("owner", "sales");
  EXPECT_THAT(Files(*Open()->Latest()), ElementsAre("a", "b"));
}

TEST_F(DeltaLog, TheProtocolRisesOnlyForAColumnThatNeedsIt) {
  Create({.schema = MakeSchema({{"c", {kTimestampTz}}})});
  EXPECT_EQ(Get(0).protocol, (Protocol{1, 2}));
  AddColumn(kTimestamp);
  EXPECT_EQ(Get(1).protocol, WithFeatures({"timestampNtz"}, {"appendOnly", "invariants", "timestampNtz"}));
  Restore(0);
  EXPECT_EQ(Get(2).protocol, std::nullopt);
  EXPECT_EQ(Get(2).metadata, Get(0).metadata);
}

TEST_F(DeltaLog, ARaisedProtocolKeepsWhatItsNumbersImplied) {
  Start({2, 5});
  AddColumn(kTimestamp);
  EXPECT_EQ(Get(1).protocol, WithFeatures({"columnMapping", "timestampNtz"},
                                          {"appendOnly", "invariants", "checkConstraints", "changeDataFeed",
                                           "generatedColumns", "columnMapping", "timestampNtz"}));
}

TEST_F(DeltaLog, AppendOnlyIsListedAndEnforced) {
  Start(WithFeatures({}, {}));
  Set("delta.appendonly", "true");
  EXPECT_EQ(Get(1).protocol, WithFeatures({}, {"appendOnly"}));
  EXPECT_EQ(Get(1).metadata->configuration, (TextMap{{"delta.appendOnly", "true"}}));
  Append("b");
  EXPECT_THAT([&] { Truncate(); }, Fails(kReadOnly, "delta.appendOnly"));
  EXPECT_THAT([&] { Restore(1); }, Fails(kReadOnly, "delta.appendOnly"));
  Set("DELTA.APPENDONLY", "false");
  Truncate();
  EXPECT_THAT(Files(*Open()->Latest()), IsEmpty());
}

TEST_F(DeltaLog, PropertiesThatWeCannotHonourAreRefused) {
  Start();
  const auto set = [&](const char* name, const char* value) { return [=, this] { Set(name, value); }; };
  EXPECT_THAT(set("delta.enableIcebergCompatV2", "true"), Fails(kUnsupported, "icebergCompatV2"));
  EXPECT_THAT(set("delta.feature.catalogManaged", "supported"), Fails(kUnsupported, "catalogManaged"));
  EXPECT_THAT(set("delta.feature.appendOnly", "no"), Fails(kInvalid, "supported"));
  EXPECT_THAT(set("delta.columnMapping.mode", "id"), Fails(kUnsupported, "none to name"));
  EXPECT_THAT(set("delta.constraints.positive", "c > 0"), Fails(kInvalid, "ADD CONSTRAINT"));
  EXPECT_THAT(set("delta.minWriterVersion", "8"), Fails(kInvalid, "1 to 7"));
  EXPECT_THAT(set("delta.novel", "1"), Fails(kUnsupported, "delta.novel"));
  EXPECT_THAT(set("delta.checkpointInterval", "0"), Fails(kInvalid, "positive"));
  EXPECT_THAT(set("delta.deletedFileRetentionDuration", "1 month"), Fails(kInvalid, "duration"));
  EXPECT_THAT(set("delta.targetFileSize", "99999999999999999gb"), Fails(kInvalid, "size"));
  Set("delta.enableChangeDataFeed", "false");
}

TEST(Settings, UnitsAreUnderstood) {
  const WriteSettings settings =
      ReadSettings({{"delta.targetFileSize", "128MB"},
                    {"delta.deletedFileRetentionDuration", "INTERVAL 1 week 2 days"},
                    {"delta.parquet.compression.codec", "none"}});
  EXPECT_EQ(settings.target_file_bytes, 128 << 20);
  EXPECT_EQ(settings.tombstone_retention_ms, 9 * kDayMs);
  EXPECT_EQ(settings.compression, "uncompressed");
}

TEST_F(DeltaLog, DefinitionsThatDeltaCannotExpressAreRefused) {
  TableDefinition by_month = Partitioned({{"d", {kDate}}, {"v", {kInt}}});
  by_month.partitioning[0].transform.kind = TransformKind::kMonth;
  EXPECT_THAT([&] { Create(by_month); }, Fails(kUnsupported, "month(d)"));
  EXPECT_THAT([&] { Create(Partitioned({{"p", {kInt}}})); }, Fails(kUnsupported, "not a partition column"));
  EXPECT_THAT([&] { Create({.schema = MakeSchema({{"unit price", {kInt}}})}); },
              Fails(kUnsupported, "unit price"));
  EXPECT_THAT(memory_.Locations(), IsEmpty());
  Start();
  EXPECT_THAT([&] { Create({.schema = MakeSchema({{"c", {kInt}}})}); }, Fails(kAlreadyExists, "/t"));
  EXPECT_THAT([&] { Alter([](auto& table) { table.schema.columns[0].name = "d"; }); },
              Fails(kUnsupported, "columnMapping"));
  EXPECT_THAT([&] { Alter([](auto& table) { table.schema.columns[0].type = {kInt}; }); },
              Fails(kUnsupported, "only widens"));
  EXPECT_THAT([&] { Alter([](auto& table) { table.schema.columns[0].type = {kDecimal, 20}; }); },
              Fails(kUnsupported, "typeWidening"));
}

TEST_F(DeltaLog, MetadataThatWeDoNotUnderstandSurvives) {
  Start({}, {{"delta.novel", "1"}, {"unset", {}}}, R"({"novel":{"id":9007199254740993},"comment":"net"})");
  AddColumn(kInt);
  const Metadata metadata = Get(1).metadata.value();
  EXPECT_EQ(metadata.name, "theirs");
  EXPECT_EQ(metadata.created_time_ms, 5);
  EXPECT_EQ(metadata.configuration, Get(0).metadata->configuration);
  EXPECT_THAT(metadata.schema_string, HasSubstr(R"({"novel":{"id":9007199254740993},"comment":"net"})"));
  EXPECT_EQ(Get(1).info->operation, "ADD COLUMNS");
}

TEST_F(DeltaLog, ReplaceKeepsTheIdAndRecordsStatisticsByTheNewColumns) {
  Start({}, {}, R"({"novel":1})");
  const auto table = Open();
  TableDefinition definition;
  definition.schema.last_id = FieldId{40};
  definition.schema.AddColumn({.name = "c", .type = {kInt}});
  Land(*table,
       {.operation = Operation::kReplace,
        .definition = definition,
        .added = {{.location = "/t/b", .record_count = 1, .stats = {{.field = FieldId{41}, .lower = 7L}}}},
        .removed = {{.location = "/t/a", .key = "a"}}});
  EXPECT_EQ(Get(1).metadata->id, table->Uuid());
  EXPECT_THAT(Get(1).metadata->schema_string, ::testing::Not(HasSubstr("novel")));
  EXPECT_THAT(Get(1).adds.at(0).stats.value(), HasSubstr(R"("minValues":{"c":7})"));
  EXPECT_THAT(Files(*table->Latest()), ElementsAre("b"));
}

TEST_F(DeltaLog, RestoreNeedsItsFilesAndLeavesLoadersAlone) {
  Create({.schema = MakeSchema({{"c", {kInt}}})});
  Append("a");
  Truncate();
  Append("b", WriterProgress{"loader", 4});
  Restore(1);
  EXPECT_THAT(Files(*Open()->Latest()), ElementsAre("a"));
  EXPECT_EQ(Open()->Latest()->WriterSequence("loader"), 4);
  memory_.Delete("/t/b");
  EXPECT_THAT([&] { Restore(3); }, Fails(kNotFound, "/t/b"));
}

TEST_F(DeltaLog, ACheckpointHoldsTheWholeState) {
  Start(WithFeatures({"deletionVectors"}, {"deletionVectors", "domainMetadata"}),
        {{"delta.checkpointInterval", "3"}});
  AddFile tagged = Add("tagged", "vector");
  tagged.tags = {{"k", "v"}, {"n", {}}};
  tagged.file.base_row_id = 40;
  tagged.file.default_row_commit_version = 1;
  tagged.stats = R"({"numRecords":10})";
  RemoveFile recent = Remove("a");
  recent.deletion_time_ms = clock_.NowMs() - (6 * kDayMs);
  RemoveFile expired = Remove("old");
  expired.deletion_time_ms = clock_.NowMs() - (8 * kDayMs);
  Put(1, {.transactions = {{"app", 1}},
          .domains = {{"kept", "1"}, {"gone", "2"}},
          .removes = {recent, expired},
          .adds = {tagged}});
  Put(2, {.transactions = {{"app", 2}}, .domains = {{"gone", "2", true}}});
  EXPECT_THAT(Append("b", WriterProgress{"loader", 7}).warnings, IsEmpty());

  const Actions& checkpoint = parquet_.written.at(CheckpointLocation("/t", 3));
  tagged.file.data_change = false;
  recent.file.data_change = false;
  EXPECT_EQ(checkpoint.protocol, Get(0).protocol);
  EXPECT_EQ(checkpoint.metadata, Get(0).metadata);
  EXPECT_THAT(checkpoint.transactions,
              UnorderedElementsAre(Transaction{"app", 2}, Transaction{"loader", 7, clock_.NowMs()}));
  EXPECT_THAT(checkpoint.domains, ElementsAre(DomainMetadata{"kept", "1"}));
  EXPECT_THAT(checkpoint.adds, ElementsAre(tagged, ::testing::_));
  EXPECT_THAT(checkpoint.removes, ElementsAre(recent));
  EXPECT_EQ(memory_.Read("/t/_delta_log/_last_checkpoint"),
            R"({"version":3,"size":8,"sizeInBytes":1,"numOfAddFiles":2})");
}

TEST_F(DeltaLog, ACheckpointThatIsNotWrittenIsOnlyAWarning) {
  Start({}, {{"delta.checkpointInterval", "1"}});
  store_.FailNext(testing::StoreCall::Kind::kPut, "checkpoint.parquet");
  EXPECT_THAT(Append("b").warnings, ElementsAre(HasSubstr("checkpoint.parquet")));
  EXPECT_FALSE(memory_.Stat(LastCheckpointLocation("/t")));
  EXPECT_THAT(Files(*Open()->Latest()), ElementsAre("a", "b"));
}

}  // namespace
}  // namespace lochan::delta

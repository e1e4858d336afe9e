// What is particular to Iceberg in a table's manifests, snapshots and folder.
#include <array>
#include <atomic>
#include <cmath>
#include <set>

#include "codec/position_set.h"
#include "formats/iceberg/avro_fields.h"
#include "formats/iceberg/schema_json.h"
#include "iceberg/expect_error.h"
#include "iceberg/table_fixture.h"

namespace lochan::iceberg {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using testing::ExpectError;
using ::testing::FieldsAre;
using ::testing::IsSupersetOf;
using ::testing::Pair;

Predicate Is(FieldId field, Value value) {
  return {.op = Predicate::Op::kIn, .field = field, .values = {std::move(value)}};
}

class Manifest : public TableFixture {
 protected:
  struct ForeignEntry {
    std::string path;
    std::string region;
    Content content = Content::kData;
  };

  // Has a field that no spec knows. With the sequence number 0, it is of version 1.
  ManifestFile WriteForeignManifest(const std::vector<ForeignEntry>& entries, std::int64_t sequence_number) {
    const bool is_v1 = sequence_number == 0;
    const std::string partition = RecordJson("p", {OptionalFieldJson(1000, "region", "string")});
    const std::string file = RecordJson(
        "f", {is_v1 ? FieldJson(105, "block_size_in_bytes", "long") : FieldJson(134, "content", "int"),
              FieldJson(100, "file_path", "string"), FieldJson(101, "file_format", "string"),
              FieldJson(102, "partition", partition), FieldJson(103, "record_count", "long"),
              FieldJson(104, "file_size_in_bytes", "long"),
              FieldJson(135, "equality_ids", R"({"type":"array","items":"int"})"),
              FieldJson(9000, "novel", "string")});
    avro::Encoder records;
    for (const ForeignEntry& entry : entries) {
      records.Long(1);
      records.Long(static_cast<int>(entry.content));
      records.Bytes(entry.path);
      records.Bytes("parquet");
      records.OptionalBytes(entry.region);
      records.Long(1);
      records.Long(100);
      for (const int item : {1, static_cast<int>(kId), 0}) records.Long(item);  // A list of one id.
      records.Bytes("novel of " + entry.path);
    }
    const std::string schema =
        RecordJson("e", {FieldJson(0, "status", "int"), FieldJson(2, "data_file", file)});
    const std::string path = "/t/metadata/" + ids_.NewUuid() + ".avro";
    memory_.Put(path, avro::WriteFile(schema, {}, entries.size(), records, ids_), PutMode::kCreate);
    return {.path = path,
            .holds_deletes = entries.front().content != Content::kData,
            .sequence_number = sequence_number,
            .min_sequence_number = sequence_number,
            .added_snapshot_id = 77,
            .added = {std::ssize(entries), std::ssize(entries)}};
  }

  // Each data file's name, then those of its delete files: "1:d 2".
  std::string Tasks(const Predicate& filter = {}) {
    std::string text;
    table_->Latest()->Scan({.filter = filter}, [&](const ScanTask& task) {
      text.append(text.empty() ? "" : " ").append(FileName(task.file.location));
      for (const auto& deletes : task.deletes) text.append(":").append(FileName(deletes->file.location));
    });
    return text;
  }

  void CommitForeignSnapshot(const std::vector<ManifestFile>& manifests) {
    const SnapshotInfo snapshot{.id = static_cast<std::int64_t>(ids_.Next() >> 1),
                                .sequence_number = Metadata().last_sequence_number + 10,
                                .manifest_list = "/t/metadata/" + ids_.NewUuid() + ".avro"};
    memory_.Put(*snapshot.manifest_list, WriteManifestList(manifests, snapshot, Metadata(), ids_),
                PutMode::kCreate);
    CommitForeign({AddSnapshot{std::make_shared<SnapshotInfo>(WithSummary(snapshot, {}))},
                   SetSnapshotRef{kMainBranch, {snapshot.id}}});
  }

  // Of each entry: path, status, snapshot id and sequence number.
  auto Entries(const ManifestFile& manifest) {
    std::vector<std::tuple<std::string, EntryStatus, VersionId, std::int64_t>> entries;
    const PartitionCodec partitions(Metadata().specs[0], table_->Latest()->Definition().schema);
    ReadManifest(
        avro::ReadFile(memory_.Read(manifest.path)), manifest, partitions, {}, [&](const ManifestEntry& e) {
          entries.emplace_back(FileName(e.file.key), e.status, VersionId{e.snapshot_id}, e.sequence_number);
        });
    return entries;
  }

  int ManifestReads(const Predicate& filter) {
    Reopen();
    std::atomic<int> reads = 0;
    store_.SetRule([&](const testing::StoreCall& call) {
      reads += call.location.ends_with("-m0.avro") ? 1 : 0;
      return testing::Fault::kNone;
    });
    Names(*table_->Latest(), filter);
    store_.Heal();
    return reads;
  }
};

TEST_F(Manifest, RemovingAFileRewritesOnlyItsManifest) {
  Create();
  const VersionId first = Append({File(1, "a"), File(2, "a")});
  Append({File(3, "a")});
  const std::string untouched = Manifests()[1].path;
  const VersionId deleting = Delete(1);

  ASSERT_EQ(Manifests().size(), 2);
  EXPECT_THAT(Entries(Manifests()[0]), ElementsAre(FieldsAre("1", EntryStatus::kDeleted, deleting, 1),
                                                   FieldsAre("2", EntryStatus::kExisting, first, 1)));
  EXPECT_EQ(Manifests()[0].min_sequence_number, 1);
  EXPECT_EQ(Manifests()[0].sequence_number, 3);
  EXPECT_EQ(Manifests()[1].path, untouched);
  EXPECT_EQ(Names(*table_->Latest(), Is(kId, std::int64_t{2})), "2");

  Delete(2);
  EXPECT_EQ(Entries(Manifests()[0]).size(), 1);
  Append({File(4, "a")});
  EXPECT_EQ(Manifests()[0].path, untouched);
  EXPECT_EQ(Names(*table_->Latest()), "3 4");
}

TEST_F(Manifest, ARewriteKeepsUnknownFieldsAndUpgradesVersion1) {
  Create();
  CommitForeignSnapshot({WriteForeignManifest({{"/t/data/1", "a"}, {"/t/data/2", "b"}}, 0)});
  Land({.operation = Operation::kDelete, .removed = Files(*table_->Latest(), {.filter = Is(kRegion, "a"s)})});

  const avro::File file = avro::ReadFile(memory_.Read(Manifests()[0].path));
  EXPECT_THAT(file.records, ::testing::HasSubstr("novel of /t/data/2"));
  EXPECT_THAT(file.schema_json,
              AllOf(::testing::HasSubstr("\"content\""), Not(::testing::HasSubstr("block_size"))));
  EXPECT_THAT(Entries(Manifests()[0])[1], FieldsAre("2", EntryStatus::kExisting, VersionId{77}, 0));
  EXPECT_EQ(table_->Latest()->Totals().bytes, 100);
}

TEST_F(Manifest, SummariesSpareReads) {
  Create();
  Append({File(1, "a"), File(2, "c")});
  Append({File(3, "x")});
  EXPECT_EQ(ManifestReads({}), 2);
  EXPECT_EQ(ManifestReads(Is(kRegion, "b"s)), 1);
  EXPECT_EQ(ManifestReads({.op = Predicate::Op::kIsNull, .field = kRegion}), 0);
}

TEST_F(Manifest, SummariesThatMakeNoSensePruneNothing) {
  Create();
  ManifestFile manifest = WriteForeignManifest({{"/t/data/1", "a"}}, 1);
  for (const FieldSummary& summary :
       {FieldSummary{}, {.lower_bound = "x"}, {.lower_bound = "z", .upper_bound = "x"}}) {
    manifest.partitions = {summary};
    CommitForeignSnapshot({manifest});
    EXPECT_EQ(Names(*table_->Latest(), Is(kRegion, "a"s)), "1");
  }
}

TEST_F(Manifest, SummariesOfFloatsKeepNanApartAndOrderZeros) {
  TableDefinition definition;
  definition.schema.AddColumn({.name = "1 x", .type = {TypeKind::kFloat}});
  definition.partitioning = {MakePartitionField(definition.schema, kId, {})};
  CreateAs(definition);
  std::vector<DataFile> files;
  for (const Value& value : {Value(0.0), Value(std::nan("")), Value()}) {
    files.push_back(
        {.location = "/t/data/" + std::to_string(files.size()), .record_count = 1, .partition = {value}});
  }
  Append(files);
  EXPECT_THAT(*Manifests()[0].partitions, ElementsAre(FieldsAre(true, true, "\0\0\0\x80"s, "\0\0\0\0"s)));
  EXPECT_EQ(Names(*table_->Latest(), {.op = Predicate::Op::kGreater, .field = kId, .values = {5.0}}), "1");
}

TEST_F(Manifest, HoldsTheMetricsThatTheTableAsksFor) {
  const auto stats_with = [&](const Properties& properties) {
    Create(properties);
    DataFile file = File(1, "a");
    file.stats = {
        {.field = kRegion, .lower = std::string(20, 'a'), .upper = std::string(20, 'a'), .null_count = 0}};
    Append({file});
    EXPECT_TRUE(Files(*table_->Latest())[0].stats.empty());
    return Files(*table_->Latest(), {.stats = StatsWanted::kAll})[0].stats;
  };
  const std::string key = "write.metadata.metrics.default";
  EXPECT_TRUE(stats_with({})[0].upper == Value(std::string(15, 'a') + "b"));
  EXPECT_TRUE(stats_with({{key, "full"}})[0].upper == Value(std::string(20, 'a')));
  EXPECT_TRUE(stats_with({{key, "none"}, {"write.metadata.metrics.column.region", "truncate(1)"}})[0].lower ==
              Value("a"s));
  EXPECT_FALSE(stats_with({{key, "counts"}})[0].upper);
  EXPECT_TRUE(stats_with({{key, "none"}}).empty());
}

TEST_F(Manifest, ManyFilesAreSplitAndScannedInOrder) {
  Create();
  std::vector<DataFile> files(26'000, File(0, "a"));
  for (std::size_t i = 0; i < files.size(); ++i) files[i].location = "/t/data/" + std::to_string(i);
  Append(files);
  EXPECT_EQ(Manifests().size(), 6);
  EXPECT_TRUE(
      std::ranges::equal(Files(*table_->Latest()), files, {}, &DataFile::location, &DataFile::location));
}

TEST_F(Manifest, DeletesApplyByPartitionAndAge) {
  Create();
  const ManifestFile data = WriteForeignManifest({{"/t/data/1", "a"}, {"/t/data/2", "b"}}, 5);
  const auto with_deletes = [&](Content content, std::int64_t sequence_number) {
    CommitForeignSnapshot({data, WriteForeignManifest({{"/t/data/d", "a", content}}, sequence_number)});
    return Tasks();
  };
  EXPECT_EQ(with_deletes(Content::kEqualityDeletes, 5), "1 2");
  EXPECT_EQ(with_deletes(Content::kPositionDeletes, 4), "1 2");
  EXPECT_EQ(with_deletes(Content::kEqualityDeletes, 6), "1:d 2");
  EXPECT_EQ(with_deletes(Content::kPositionDeletes, 5), "1:d 2");
  Append({File(3, "a")});
  EXPECT_EQ(Tasks(), "1:d 2 3");
}

TEST_F(Manifest, MergingKeepsSequenceNumbers) {
  Create({{"commit.manifest.min-count-to-merge", "2"}});
  CommitForeignSnapshot({WriteForeignManifest({{"/t/data/1", "a"}}, 1),
                         WriteForeignManifest({{"/t/data/d", "a", Content::kEqualityDeletes}}, 2),
                         WriteForeignManifest({{"/t/data/2", "a"}}, 3)});
  for (const int id : {3, 4, 5}) Append({File(id, "a")});
  EXPECT_EQ(Manifests().size(), 4);  // The other writer's, its deletes, our older ones, and the newest.
  EXPECT_EQ(Tasks(), "1:d 2 3 4 5");
}

TEST_F(Manifest, DeletesGoWithTheLastFileThatTheyCouldApplyTo) {
  Create();
  CommitForeignSnapshot({WriteForeignManifest({{"/t/data/1", "a"}, {"/t/data/2", "a"}}, 1),
                         WriteForeignManifest({{"/t/data/d", "a", Content::kEqualityDeletes}}, 2)});
  Append({File(3, "a")});
  const auto remove_oldest = [&] {
    Land({.operation = Operation::kDelete, .removed = {Files(*table_->Latest()).front()}});
    return table_->History().back().summary.at("total-delete-files");
  };
  EXPECT_EQ(remove_oldest(), "1");
  EXPECT_EQ(Tasks(), "2:d 3");
  EXPECT_EQ(remove_oldest(), "0");
}

TEST_F(Manifest, ADeleteConflictsWithOneInTheSameFileOnly) {
  Create({{"format-version", "3"}});
  Append({File(1, "a"), File(2, "a")});
  const std::shared_ptr<const Snapshot> base = table_->Latest();
  const auto positions = std::make_shared<PositionSet>();
  positions->Add(0);
  const auto commit = [&](Change change) {
    change.operation = Operation::kDelete;
    change.commit_id = ids_.NewUuid();
    Commit(*table_, base, change, services_, Cancellation());
  };
  commit({.deleted = {{Files(*base)[0], positions}}});
  ExpectError(ErrorCode::kConflict, "changed a file",
              [&] { commit({.deleted = {{Files(*base)[0], positions}}}); });
  ExpectError(ErrorCode::kConflict, "changed a file", [&] { commit({.removed = {Files(*base)[0]}}); });
  commit({.deleted = {{Files(*base)[1], positions}}});
  EXPECT_EQ(table_->History().back().summary.at("total-position-deletes"), "2");
}

TEST_F(Manifest, ARewriteConflictsWithAnEqualityDeleteThatOvertookIt) {
  Create();
  Append({File(1, "a")});
  const std::shared_ptr<const Snapshot> base = table_->Latest();
  const std::int64_t later = Metadata().last_sequence_number + 1;
  CommitForeignSnapshot(
      {Manifests()[0], WriteForeignManifest({{"/t/data/d", "a", Content::kEqualityDeletes}}, later)});
  const Change rewrite{.operation = Operation::kUpdate, .added = {File(2, "a")}, .removed = Files(*base)};
  ExpectError(ErrorCode::kConflict, "changed a file",
              [&] { Commit(*table_, base, rewrite, services_, Cancellation()); });
}

TEST(PartitionTuple, GoesByOrderUnlessItHasTheIdsOfItsSpec) {
  const SpecInfo spec = MakeSpec(0, {{kId, {}, "a"}, {kRegion, {}, "b"}}, {1001, 1002});
  const auto read = [&](std::int32_t first_id, std::int32_t second_id) {
    avro::Decoder one_and_two("\x02\x04");
    const std::string type =
        RecordJson("p", {FieldJson(first_id, "x", "int"), FieldJson(second_id, "y", "int")});
    return PartitionCodec(spec, {}).Read(one_and_two, *avro::ParseSchema(type));
  };
  EXPECT_EQ(read(1000, 1001), (PartitionValues{std::int64_t{1}, std::int64_t{2}}));
  EXPECT_EQ(read(1002, 1001), (PartitionValues{std::int64_t{2}, std::int64_t{1}}));
}

TEST_F(Manifest, UnpartitionedEqualityDeletesApplyEverywhere) {
  Create();
  CommitForeign({AddSpec{MakeSpec(1, {{kRegion, {TransformKind::kVoid}, "none"}}, {1000})}});
  ManifestFile deletes = WriteForeignManifest({{"/t/data/d", "", Content::kEqualityDeletes}}, 2);
  deletes.spec_id = 1;
  CommitForeignSnapshot({WriteForeignManifest({{"/t/data/1", "a"}}, 1), deletes});
  EXPECT_EQ(Tasks(Is(kRegion, "a"s)), "1:d");
}

TEST_F(Manifest, AFileThatIsCutOrMissingIsNamed) {
  Create();
  Append({File(1, "a")});
  for (const std::string& location :
       {*pointer_->location, *Metadata().snapshots[0]->manifest_list, Manifests()[0].path}) {
    const std::string whole = memory_.Read(location);
    const auto read = [&] {
      Reopen();
      Names(*table_->Latest());
    };
    for (std::size_t size = whole.size() - 200; size < whole.size(); ++size) {
      memory_.Put(location, whole.substr(0, size), PutMode::kOverwrite);
      ExpectError(ErrorCode::kCorrupt, location, read);
    }
    memory_.Delete(location);
    ExpectError(ErrorCode::kCorrupt, location, read);
    memory_.Put(location, whole, PutMode::kCreate);
  }
}

using Snapshots = TableFixture;

TEST_F(Snapshots, SummariesCountChangesAndTotals) {
  Create();
  EXPECT_TRUE(table_->History().empty());
  Append({File(1, "a"), File(2, "b"), File(3, "b")});
  Land({.operation = Operation::kUpdate,
        .added = {File(4, "c")},
        .removed = Files(*table_->Latest(), {.filter = Is(kRegion, "b"s)})});
  const VersionInfo version = table_->History().back();
  EXPECT_EQ(version.operation, "overwrite");
  EXPECT_THAT(version.summary,
              IsSupersetOf({Pair("added-data-files", "1"), Pair("added-records", "1"),
                            Pair("added-files-size", "100"), Pair("deleted-data-files", "2"),
                            Pair("deleted-records", "2"), Pair("removed-files-size", "200"),
                            Pair("changed-partition-count", "2"), Pair("total-data-files", "2"),
                            Pair("total-records", "2"), Pair("total-files-size", "200")}));
}

TEST_F(Snapshots, RestoreDescendsFromTheRestoredSnapshot) {
  Create();
  const VersionId good = Append({File(1, "a")});
  const TableDefinition before = table_->Latest()->Definition();
  const std::string manifest = Manifests()[0].path;
  TableDefinition other{.schema = {.last_id = before.schema.last_id}};
  other.schema.AddColumn({.name = "name"});
  Land({.operation = Operation::kReplace, .definition = other, .removed = Files(*table_->Latest())});
  Land({.operation = Operation::kRestore, .restore_to = good});

  EXPECT_EQ(table_->History().back().parent, good);
  ASSERT_EQ(Manifests().size(), 1);
  EXPECT_EQ(Manifests()[0].path, manifest);
  EXPECT_TRUE(table_->Latest()->Definition().partitioning == before.partitioning);
  EXPECT_EQ(Metadata().current_schema_id, 0);
  EXPECT_EQ(Metadata().last_column_id, 3);
}

TEST_F(Snapshots, TimeTravelFollowsARollback) {
  Create();
  const VersionId a = Append({File(1, "a")});
  clock_.SleepMs(10);
  Append({File(2, "a")});
  clock_.SleepMs(10);
  CommitForeign({SetSnapshotRef{kMainBranch, {static_cast<std::int64_t>(a)}}});
  EXPECT_EQ(Names(*table_->AtTime(clock_.NowMs() - 1)), "1 2");
  EXPECT_EQ(Names(*table_->AtTime(clock_.NowMs())), "1");
}

TEST_F(Snapshots, ALostRaceWritesNothingAndAnUnchangedTableReadsNothing) {
  Create();
  Append({File(1, "a")});
  const auto base = table_->Latest();
  Append({File(2, "a")});
  Names(*table_->Latest());
  const int calls = store_.Calls();
  const auto prepared = table_->Prepare(*base, {.added = {File(3, "a")}});
  EXPECT_EQ(pointer_->Publish(std::array{prepared.get()}), PublishResult::kConflict);
  EXPECT_EQ(Names(*format_->Open(pointer_)->Latest()), "1 2");
  EXPECT_EQ(store_.Calls(), calls);
}

TEST_F(Snapshots, ACommitThatMadeNoneIsStillFound) {
  Create();
  const auto base = table_->Latest();
  TableDefinition definition = base->Definition();
  for (const char* id : {"first", "second"}) {
    definition.comment = id;
    Commit(*table_, table_->Latest(), {Operation::kAlter, id, definition}, services_, Cancellation());
  }
  EXPECT_TRUE(table_->History().empty());
  EXPECT_TRUE(table_->HasCommit(*base, "first"));
  EXPECT_FALSE(table_->HasCommit(*base, "third"));
  EXPECT_FALSE(table_->HasCommit(*table_->Latest(), "second"));
}

TEST_F(Snapshots, EveryMetadataFileIsVisitedThoughTheLogIsTrimmed) {
  Create({{"write.metadata.previous-versions-max", "2"}});
  for (int id = 0; id < 7; ++id) Append({File(id, "a")});
  std::set<std::string> visited;
  table_->VisitFiles(*table_->Latest(), [&](const KeptFile& file) { visited.insert(file.location); });
  EXPECT_THAT(visited, IsSupersetOf(memory_.Locations()));
}

TEST_F(Snapshots, PropertiesSayWhereAndHowToWrite) {
  Create({{"write.data.path", "file:///elsewhere/"},
          {"write.metadata.path", "/other/metadata"},
          {"write.parquet.compression-codec", "GZIP"},
          {"write.target-file-size-bytes", "1000"}});
  const WriteLayout layout = table_->BeginWrite(*table_->Latest(), table_->Latest()->Definition());
  EXPECT_THAT(layout.new_location({"a/b"s}), ::testing::StartsWith("/elsewhere/region=a%2Fb/"));
  EXPECT_EQ(layout.compression, "gzip");
  EXPECT_EQ(layout.target_file_bytes, 1000);
  Append({File(1, "a")});
  EXPECT_THAT(memory_.Locations(), Each(::testing::StartsWith("/other/metadata/")));
  EXPECT_EQ(Files(*format_->OpenByPath(*pointer_->location)->Latest())[0].location, "/t/data/1");
}

class ByPath : public TableFixture {
 protected:
  void SetUp() override {
    Create();
    Append({File(1, "a")});
  }

  std::string Read(const std::string& path = "/t") { return Names(*format_->OpenByPath(path)->Latest()); }
  std::string CurrentFile() { return AsIceberg(*format_->OpenByPath("/t")->Latest()).Metadata()->file; }

  // Leaves the files of a writer that crashed just before its commit.
  void Crash() {
    const auto prepared = table_->Prepare(*table_->Latest(), {.added = {File(9, "a")}});
    dynamic_cast<CatalogCommit&>(*prepared).WriteNextMetadata(pointer_->location);
  }

  const std::string hint_ = "/t/metadata/version-hint.text";
};

TEST_F(ByPath, IsReadOnlyAndFollowsCommits) {
  const std::string old_file = *pointer_->location;
  const std::shared_ptr<Table> table = format_->OpenByPath("file:/t/");
  Append({File(2, "a")});
  EXPECT_EQ(Names(*table->Latest()), "1 2");
  EXPECT_EQ(Read(old_file), "1");
  EXPECT_EQ("/t/metadata/" + memory_.Read(hint_) + ".metadata.json", pointer_->location);
  EXPECT_EQ(format_->OpenByPath("/nothing"), nullptr);
  ExpectError(ErrorCode::kReadOnly, "register_table", [&] { table->BeginWrite(*table->Latest(), {}); });
}

TEST_F(ByPath, PassesOverOurUncommittedFiles) {
  Crash();
  Crash();
  EXPECT_EQ(Read(), "1");
  Append({File(2, "a")});
  EXPECT_EQ(Read(), "1 2");
}

TEST_F(ByPath, IsNotFooledByAStaleHint) {
  CommitForeign({});
  EXPECT_EQ(CurrentFile(), pointer_->location);
  Crash();
  EXPECT_EQ(CurrentFile(), pointer_->location);
}

TEST_F(ByPath, AHintThatLandsLateIsPutRight) {
  store_.SetRule([&](const testing::StoreCall& call) {
    if (call.location != hint_) return testing::Fault::kNone;
    store_.Heal();
    Append({File(3, "a")});
    return testing::Fault::kNone;
  });
  Append({File(2, "a")});
  EXPECT_EQ(Read(), "1 2 3");
}

TEST_F(ByPath, RefusesToChooseBetweenEquals) {
  WriteForeign(Metadata(), 2);
  const std::string other = WriteForeign(Metadata(), 2);
  ExpectError(ErrorCode::kInvalid, "path of a metadata file", [&] { Read(); });
  EXPECT_EQ(Read(other), "1");
}

TEST_F(ByPath, TakesTheHintedOfTwoTables) {
  Append({File(2, "a")});
  Append({File(3, "a")});
  clock_.SleepMs(100);
  Create();
  Append({File(4, "a")});
  EXPECT_EQ(Read(), "4");
  memory_.Delete(hint_);
  ExpectError(ErrorCode::kInvalid, "two tables", [&] { Read(); });
}

TEST_F(ByPath, RefusesAHintThatAnotherEnginesTableLeftBehind) {
  TableMetadata successor = Metadata();
  successor.uuid = "another";
  successor.last_updated_ms += 100;
  WriteForeign(successor, 0);
  ExpectError(ErrorCode::kInvalid, "two tables", [&] { Read(); });
}

TEST_F(ByPath, AMissingHintedFileIsAnErrorNotAnOlderVersion) {
  memory_.Delete(*pointer_->location);
  ExpectError(ErrorCode::kCorrupt, memory_.Read(hint_), [&] { Read(); });
}

TEST_F(ByPath, AMovedTableIsReadFromItsNewFolder) {
  DataFile outside = File(2, "a");
  outside.location = "/t2/p=a%2Fb/2";
  Append({outside});
  for (const std::string& location : memory_.Locations()) {
    memory_.Put("/moved" + location.substr(2), memory_.Read(location), PutMode::kCreate);
    memory_.Delete(location);
  }
  const std::shared_ptr<Table> table = format_->OpenByPath("/moved");
  EXPECT_EQ(table->Location(), "/moved");
  EXPECT_EQ(Files(*table->Latest())[0].location, "/moved/data/1");
  EXPECT_EQ(Files(*table->Latest())[1].location, "/t2/p=a%2Fb/2");
}

}  // namespace
}  // namespace lochan::iceberg

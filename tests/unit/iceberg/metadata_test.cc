// Table metadata as other engines write it, and what commits do to it.
#include "formats/iceberg/metadata.h"

#include <gtest/gtest.h>

#include "formats/iceberg/definition.h"
#include "formats/iceberg/schema_json.h"
#include "formats/iceberg/updates.h"
#include "iceberg/expect_error.h"

namespace lochan::iceberg {
namespace {

using testing::ExpectError;
using ::testing::HasSubstr;

constexpr std::int64_t kHead = 9007199254740993;  // No double holds it.

constexpr std::string_view kForeign = R"json({
  "format-version": 2, "table-uuid": "u", "location": "file:/t", "last-sequence-number": 4,
  "last-updated-ms": 2000, "last-column-id": 3, "current-schema-id": 1,
  "schemas": [{"type": "struct", "schema-id": 1, "identifier-field-ids": [1], "fields": [
    {"id": 1, "name": "id", "required": true, "type": "long", "x-note": [1]},
    {"id": 2, "name": "net", "required": false, "type": "decimal(9,2)", "doc": "a \"b\""}]}],
  "default-spec-id": 0, "last-partition-id": 1004,
  "partition-specs": [{"spec-id": 0, "fields": [
    {"name": "id_bucket", "transform": "bucket[4]", "source-id": 1, "field-id": 1002}]}],
  "default-sort-order-id": 1, "sort-orders": [{"order-id": 1, "fields": [
    {"transform": "identity", "source-id": 2, "direction": "desc", "null-order": "nulls-last"}]}],
  "properties": {"owner": "shop", "write.delete.mode": "merge-on-read"},
  "current-snapshot-id": 9007199254740993,
  "refs": {"audit": {"snapshot-id": 9007199254740993, "type": "tag", "max-ref-age-ms": 5}},
  "snapshots": [{"snapshot-id": 9007199254740993, "sequence-number": 4, "timestamp-ms": 2000,
    "manifest-list": "file:/t/l.avro", "summary": {"operation": "append"}, "x-origin": "elsewhere"}],
  "statistics": [{"snapshot-id": 9007199254740993, "statistics-path": "file:/t/s.puffin"}],
  "snapshot-log": [{"timestamp-ms": 2000, "snapshot-id": 9007199254740993}],
  "x-vendor": {"a": [true, null]}})json";

TableMetadata Foreign(std::string_view from = "", std::string_view to = "") {
  std::string json(kForeign);
  TableMetadata metadata = ParseMetadata(json.replace(json.find(from), from.size(), to));
  metadata.file = "/t/metadata/old.metadata.json";
  return metadata;
}

TableDefinition DefinitionOf(const TableMetadata& metadata) {
  return {.schema = Schema{metadata.schemas[0].columns, FieldId{metadata.last_column_id}},
          .partitioning = metadata.specs[0].fields,
          .properties = metadata.properties,
          .sort_order = metadata.sort_orders[0].fields,
          .identifier_fields = metadata.schemas[0].identifier_fields};
}

TableMetadata Redefine(const TableMetadata& base, const TableDefinition& definition,
                       Operation operation = Operation::kAlter) {
  return ApplyCommit(&base, {.updates = DefinitionUpdates(base, definition, operation)}, 0).value();
}

TableCommit NewHead(std::int64_t id, std::int64_t sequence_number, std::int64_t timestamp_ms) {
  const SnapshotInfo snapshot{.id = id,
                              .sequence_number = sequence_number,
                              .timestamp_ms = timestamp_ms,
                              .manifest_list = "/t/new.avro"};
  return {.updates = {AddSnapshot{std::make_shared<SnapshotInfo>(WithSummary(snapshot, {}))},
                      SetSnapshotRef{kMainBranch, {id}}}};
}

TEST(Metadata, WhatWeDoNotUnderstandSurvivesCommits) {
  TableDefinition definition = DefinitionOf(Foreign());
  definition.schema.AddColumn({.name = "note"});
  const TableMetadata altered = Redefine(Foreign(), definition);
  const std::string json =
      MetadataJson(ParseMetadata(MetadataJson(*ApplyCommit(&altered, NewHead(1, 5, 3000), 0))));

  for (const char* part :
       {R"("x-vendor":{"a":[true,null]})", R"("x-origin":"elsewhere")", R"("null-order":"nulls-last")",
        R"("audit":{"snapshot-id":9007199254740993,"type":"tag","max-ref-age-ms":5})",
        R"("statistics-path":"file:/t/s.puffin")", R"("default-sort-order-id":1)"}) {
    EXPECT_THAT(json, HasSubstr(part));
  }
  const std::string& schema = altered.SchemaWithId(2).json;
  EXPECT_THAT(schema, HasSubstr(R"("identifier-field-ids":[1])"));
  EXPECT_THAT(schema, HasSubstr(R"("x-note":[1])"));
  EXPECT_EQ(altered.SchemaWithId(2).columns[1].comment, "a \"b\"");
  EXPECT_EQ(altered.last_column_id, 4);
}

TEST(Metadata, ReadsTheOldestSpellings) {
  const TableMetadata metadata =
      ParseMetadata(R"({"format-version": 1, "location": "/t", "last-updated-ms": 1,
      "last-column-id": 1, "current-snapshot-id": -1, "properties": null,
      "schema": {"type": "struct", "fields": [{"id": 1, "name": "d", "required": false, "type": "date"}]},
      "partition-spec": [{"name": "d_day", "transform": "day", "source-id": 1}],
      "snapshots": [{"snapshot-id": 5, "timestamp-ms": 1, "manifests": ["/t/m.avro"]}]})");
  EXPECT_EQ(metadata.RefSnapshotId(kMainBranch), std::nullopt);
  EXPECT_THAT(metadata.SpecWithId(0).field_ids, ::testing::ElementsAre(1000));
  EXPECT_EQ(metadata.FindSnapshot(5)->sequence_number, 0);
  ExpectError(ErrorCode::kUnsupported, "format version 1", [&] { ApplyCommit(&metadata, {}, 0); });
}

TEST(Metadata, RefusesByName) {
  ExpectError(ErrorCode::kUnsupported, "format version 4", [] { Foreign("2", "4"); });
  ExpectError(ErrorCode::kUnsupported, "'timestamp_ps'", [] { Foreign("long", "timestamp_ps"); });
  const TableMetadata odd = Foreign("bucket[4]", "zorder");
  ExpectError(ErrorCode::kUnsupported, "'zorder'", [&] { Redefine(odd, DefinitionOf(odd)); });
}

TEST(Metadata, DamageIsAnError) {
  for (std::size_t size = 0; size < kForeign.size(); size += 13) {
    ExpectError(ErrorCode::kCorrupt, "JSON", [&] { ParseMetadata(kForeign.substr(0, size)); });
  }
  ExpectError(ErrorCode::kCorrupt, "JSON",
              [] { ParseMetadata(std::string(5000, '[') + std::string(5000, ']')); });
  ExpectError(ErrorCode::kCorrupt, "'location'", [] { Foreign(R"("file:/t")", "7"); });
  ExpectError(ErrorCode::kCorrupt, "no schema 8", [] { Foreign(R"(schema-id": 1)", R"(schema-id": 8)"); });
  ExpectError(ErrorCode::kCorrupt, "snapshot 5", [] { Foreign("9007199254740993", "5"); });
  ExpectError(ErrorCode::kCorrupt, "id 1", [] { Foreign(R"("id": 2)", R"("id": 1)"); });
}

TEST(Metadata, TypesNestToTheLimit) {
  const auto nested = [](int depth) {
    Field field{.id = FieldId{1}, .name = "f"};
    for (int i = 0; i < depth; ++i)
      field = {FieldId{i + 2}, "f", Type{.kind = TypeKind::kStruct, .children = {field}}};
    return std::vector<Field>{field};
  };
  EXPECT_TRUE(MakeSchema(0, nested(kMaxTypeDepth), nullptr).columns == nested(kMaxTypeDepth));
  ExpectError(ErrorCode::kLimit, "100", [&] { MakeSchema(0, nested(kMaxTypeDepth + 1), nullptr); });
}

TEST(ApplyCommit, ChecksEachRequirement) {
  const TableMetadata base = Foreign();
  const std::vector<std::pair<Requirement, Requirement>> met_and_failed = {
      {AssertTableUuid{"u"}, AssertTableUuid{"v"}},
      {AssertRefSnapshotId{"main", kHead}, AssertRefSnapshotId{"main", kHead - 1}},
      {AssertRefSnapshotId{"absent", {}}, AssertRefSnapshotId{"main", {}}},
      {AssertLastAssignedFieldId{3}, AssertLastAssignedFieldId{2}},
      {AssertCurrentSchemaId{1}, AssertCurrentSchemaId{0}},
      {AssertLastAssignedPartitionId{1004}, AssertLastAssignedPartitionId{1002}},
      {AssertDefaultSpecId{0}, AssertDefaultSpecId{1}},
      {AssertDefaultSortOrderId{1}, AssertDefaultSortOrderId{0}},
      {AssertProperties{base.properties}, AssertProperties{}}};
  for (const auto& [met, failed] : met_and_failed) {
    EXPECT_TRUE(ApplyCommit(&base, {.requirements = {met}}, 0)) << met.index();
    EXPECT_FALSE(ApplyCommit(&base, {.requirements = {met, failed}}, 0)) << met.index();
    EXPECT_FALSE(ApplyCommit(nullptr, {.requirements = {met}}, 0)) << met.index();
  }
  EXPECT_TRUE(ApplyCommit(nullptr, {.requirements = {AssertCreate{}}}, 0));
  EXPECT_FALSE(ApplyCommit(&base, {.requirements = {AssertCreate{}}}, 0));
}

TEST(ApplyCommit, ANumberThatIsTakenIsAConflictAndOneThatIsUnknownAnError) {
  const TableMetadata base = Foreign();
  EXPECT_FALSE(ApplyCommit(&base, NewHead(1, 4, 3000), 0));
  EXPECT_FALSE(ApplyCommit(&base, {.updates = {AddSchema{{.id = 1}}}}, 0));
  ExpectError(ErrorCode::kInvalid, "schema 9",
              [&] { ApplyCommit(&base, {.updates = {SetCurrentSchema{9}}}, 0); });
  ExpectError(ErrorCode::kInvalid, "snapshot 9",
              [&] { ApplyCommit(&base, {.updates = {SetSnapshotRef{"b", {9}}}}, 0); });
}

TEST(ApplyCommit, LogsEachMoveOfMain) {
  const TableMetadata base = Foreign();
  const TableMetadata appended = *ApplyCommit(&base, NewHead(1, 5, 3000), 2500);
  const TableMetadata tagged = *ApplyCommit(&appended, {.updates = {SetSnapshotRef{"b", {kHead}}}}, 3500);
  const TableMetadata rolled_back =
      *ApplyCommit(&tagged, {.updates = {SetSnapshotRef{kMainBranch, {kHead}}}}, 4000);
  EXPECT_EQ(appended.last_updated_ms, 3000);
  EXPECT_EQ(appended.last_sequence_number, 5);
  using ::testing::FieldsAre;
  EXPECT_THAT(rolled_back.snapshot_log,
              ::testing::ElementsAre(FieldsAre(2000, kHead), FieldsAre(3000, 1), FieldsAre(4000, kHead)));
}

TEST(ApplyCommit, TrimsTheMetadataLog) {
  TableMetadata metadata = Foreign(R"("owner": "shop")", R"("write.metadata.previous-versions-max": "2")");
  for (int i = 0; i < 5; ++i) {
    metadata = *ApplyCommit(&metadata, {}, 5000 + i);
    metadata.file = std::to_string(i);
  }
  using ::testing::FieldsAre;
  EXPECT_THAT(metadata.metadata_log, ::testing::ElementsAre(FieldsAre(5002, "2"), FieldsAre(5003, "3")));
}

TEST(Definition, AnEqualOneMakesNoUpdates) {
  EXPECT_TRUE(DefinitionUpdates(Foreign(), DefinitionOf(Foreign()), Operation::kAlter).empty());
}

TEST(Definition, SpecsAndTheirFieldIdsAreReused) {
  TableDefinition definition = DefinitionOf(Foreign());
  definition.partitioning.push_back(MakePartitionField(definition.schema, FieldId{2}, {}));
  const TableMetadata wider = Redefine(Foreign(), definition);
  EXPECT_THAT(wider.SpecWithId(wider.default_spec_id).field_ids, ::testing::ElementsAre(1002, 1005));
  EXPECT_EQ(wider.last_partition_id, 1005);
  const TableMetadata back = Redefine(wider, DefinitionOf(Foreign()));
  EXPECT_EQ(back.default_spec_id, 0);
  EXPECT_EQ(back.specs.size(), 2);
}

TEST(Definition, ReplaceShedsWhatNamesOldColumnsButKeepsOursAndTheNameMapping) {
  const TableMetadata base = Foreign(
      R"("owner")",
      R"("lochan.writer.w": "3", "schema.name-mapping.default": "[{\"field-id\":1,\"names\":[\"id\"]}]", "owner")");
  TableDefinition definition{.schema = {.last_id = FieldId{3}}};
  definition.schema.AddColumn({.name = "name"});
  const TableMetadata replaced = Redefine(base, definition, Operation::kReplace);
  EXPECT_THAT(replaced.SchemaWithId(2).json, Not(HasSubstr("identifier")));
  EXPECT_EQ(replaced.default_sort_order_id, kUnsortedOrderId);
  EXPECT_EQ(replaced.properties,
            (Properties{{"lochan.writer.w", "3"},
                        {"schema.name-mapping.default",
                         R"([{"field-id":1,"names":["id"]},{"field-id":4,"names":["name"]}])"}}));
}

TEST(Definition, BadPropertiesAreRefusedByName) {
  const std::vector<std::tuple<std::string, std::string, ErrorCode>> cases = {
      {"format-version", "4", ErrorCode::kUnsupported},
      {"format-version", "1", ErrorCode::kUnsupported},
      {"write.merge.mode", "merge-on-write", ErrorCode::kInvalid},
      {"write.format.default", "orc", ErrorCode::kUnsupported},
      {"write.update.mode", "sideways", ErrorCode::kInvalid},
      {"write.parquet.compression-codec", "rar", ErrorCode::kInvalid},
      {"write.target-file-size-bytes", "0", ErrorCode::kInvalid},
      {"write.target-file-size-bytes", "1GB", ErrorCode::kInvalid},
      {"write.metadata.previous-versions-max", "-1", ErrorCode::kInvalid},
      {"write.metadata.metrics.column.id", "truncate(0)", ErrorCode::kInvalid},
      {"write.data.path", "relative", ErrorCode::kInvalid},
      {"schema.name-mapping.default", "{}", ErrorCode::kInvalid},
      {"lochan.writer.w", "1", ErrorCode::kInvalid}};
  for (const auto& [key, value, code] : cases) {
    TableDefinition definition = DefinitionOf(Foreign());
    definition.properties[key] = value;
    ExpectError(code, key, [&] { Redefine(Foreign(), definition); });
  }
}

TEST(Definition, ANameCannotMeanTwoThings) {
  TableDefinition shadowed = DefinitionOf(Foreign());
  shadowed.schema.AddColumn({.name = "id_bucket"});
  ExpectError(ErrorCode::kInvalid, "bucket(4, id)", [&] { Redefine(Foreign(), shadowed); });
  TableDefinition doubled = DefinitionOf(Foreign());
  doubled.partitioning.push_back(MakePartitionField(doubled.schema, FieldId{1}, {TransformKind::kBucket, 8}));
  ExpectError(ErrorCode::kInvalid, "id_bucket", [&] { Redefine(Foreign(), doubled); });
}

}  // namespace
}  // namespace lochan::iceberg

// Defaults, sort orders and partition fields as other engines write them, and name mappings through changes.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "formats/iceberg/json_reader.h"
#include "formats/iceberg/name_mapping.h"
#include "formats/iceberg/schema_json.h"
#include "iceberg/expect_error.h"
#include "table/defaults.h"
#include "table/schema_evolution.h"

namespace lochan::iceberg {
namespace {

using testing::ExpectError;
using ::testing::HasSubstr;
using Path = std::vector<std::string>;

SchemaInfo SchemaWith(std::string_view type, std::string_view value) {
  const std::string json = fmt::format(
      R"({{"fields": [{{"id": 1, "name": "c", "required": false, "type": {}, "initial-default": {}}}]}})",
      type, value);
  return ParseSchema(JsonDocument(json, "schema").Root());
}

constexpr std::string_view kPoint = R"({"type": "struct", "fields": [
  {"id": 2, "name": "x", "required": false, "type": "int", "initial-default": 5},
  {"id": 3, "name": "y", "required": false, "type": "date"}]})";

TEST(Defaults, AreWrittenAsTheSpecSpellsThem) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases = {
      {R"("long")", "9007199254740993"},
      {R"("float")", "1.0"},
      {R"json("decimal(4,2)")json", R"("14.20")"},
      {R"("timestamptz")", R"("2017-11-16T22:31:08.123456+00:00")"},
      {R"("timestamp_ns")", R"("2017-11-16T22:31:08.123456789")"},
      {R"("fixed[2]")", R"("00ff")"},
      {kPoint, "{}"},
      {R"({"type": "list", "element-id": 2, "element": "int", "element-required": false})", "[1,null]"},
      {R"({"type": "map", "key-id": 2, "key": "string", "value-id": 3, "value": "int", "value-required": true})",
       R"({"keys":["a"],"values":[1]})"}};
  for (const auto& [type, value] : cases) {
    EXPECT_THAT(MakeSchema(0, SchemaWith(type, value).columns, nullptr).json,
                HasSubstr(fmt::format(R"("initial-default":{})", value)));
  }
}

TEST(Defaults, OneThatIsNotOfItsTypeIsDamage) {
  ExpectError(ErrorCode::kCorrupt, "'c'", [] { SchemaWith(R"("int")", "3000000000"); });
  ExpectError(ErrorCode::kCorrupt, "'c'", [] { SchemaWith(R"("fixed[2]")", R"("00")"); });
  ExpectError(ErrorCode::kCorrupt, "initial-default", [] { SchemaWith(kPoint, "1"); });
}

TEST(Defaults, OfAStructFollowItsFields) {
  TableDefinition definition{.schema =
                                 Schema{SchemaWith(kPoint, R"({"3": "1970-01-02"})").columns, FieldId{3}}};
  ChangeType(definition, FieldId{3}, {.kind = TypeKind::kTimestamp});
  MoveField(definition.schema, FieldId{3}, "");
  AddField(definition.schema, Path{"c"}, {.name = "z"});
  EXPECT_EQ(DefaultOf(definition.schema.columns[0], DefaultKind::kInitial).items,
            (std::vector<Cell>{{std::int64_t{86'400'000'000}}, {std::int64_t{5}}, {}}));
}

TEST(Transforms, OfSeveralColumnsAreUnknown) {
  const JsonDocument json(R"({"spec-id": 0, "order-id": 1, "fields": [
    {"name": "a", "transform": "bucket[4]", "source-ids": [1, 2], "direction": "asc", "null-order": "nulls-last"},
    {"name": "b", "transform": "bucket[4]", "source-ids": [2], "direction": "desc", "null-order": "nulls-first"}]})",
                          "spec");
  const Transform unknown{.kind = TransformKind::kUnknown};
  const Transform bucket{.kind = TransformKind::kBucket, .argument = 4};
  EXPECT_EQ(ParseSpec(json.Root()).fields,
            (PartitionSpec{{FieldId{1}, unknown, "a"}, {FieldId{2}, bucket, "b"}}));
  EXPECT_EQ(ParseSortOrder(json.Root()).fields,
            (SortOrder{{FieldId{1}, unknown, false, false}, {FieldId{2}, bucket, true, true}}));
}

TEST(NameMapping, GainsNewNamesButNeverMovesAnOldOne) {
  TableDefinition definition;
  Schema& schema = definition.schema;
  schema.AddColumn({.name = "a"});
  schema.AddColumn({.name = "s", .type = Type{.kind = TypeKind::kStruct, .children = {{.name = "x"}}}});
  const std::vector<Field> before = schema.columns;
  const std::string mapping = EvolveNameMapping("[]", {}, before);

  DropField(definition, FieldId{1});
  AddField(schema, {}, {.name = "a"});
  RenameField(schema, FieldId{3}, "y");
  AddField(schema, Path{"s"}, {.name = "z"});
  EXPECT_EQ(ParseNameMapping(EvolveNameMapping(mapping, before, schema.columns)),
            (std::vector<FieldNames>{{FieldId{1}, {"a"}},
                                     {FieldId{2}, {"s"}, {{FieldId{3}, {"x", "y"}}, {FieldId{5}, {"z"}}}}}));
}

}  // namespace
}  // namespace lochan::iceberg

#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "codec/parquet_fields.h"
#include "codec/parquet_plain_types.h"
#include "support/error_code.h"

namespace lochan::parquet {
namespace {

using thrift::Struct;

Struct Group(std::string_view name, int children) {
  return Struct().SetString(kElementName, name).SetI32(kElementChildCount, children);
}

Struct Variant(int children) {
  return Group("v", children).SetChild(kElementLogicalType, Struct().SetChild(kLogicalVariant, {}));
}

Struct ZonedNanos(std::string_view name) {
  const Struct timestamp = Struct()
                               .SetBool(kTimestampIsUtc, true)
                               .SetChild(kTimestampUnit, Struct().SetChild(kUnitNanoseconds, {}));
  return Group(name, 0).SetChild(kElementLogicalType, Struct().SetChild(kLogicalTimestamp, timestamp));
}

std::string FooterOf(const std::vector<Struct>& schema) {
  return Struct().SetChildren(kFileSchema, schema).Encode();
}

TEST(PlainTypes, ZonedNanosecondsStayKnownWithinAVariant) {
  const std::string footer = FooterOf(
      {Group("root", 2), Variant(2), Group("metadata", 0), ZonedNanos("typed_value"), ZonedNanos("after")});
  const std::string hidden = HideLogicalTypes(footer);
  EXPECT_EQ(hidden.size(), footer.size());
  const std::vector<Struct> schema = Struct::Parse(hidden).Children(kFileSchema);
  EXPECT_FALSE(schema.at(1).Has(kElementLogicalType));
  EXPECT_EQ(schema.at(3).Integer(kElementConvertedType), kConvertedUnsignedLong);
  EXPECT_EQ(schema.at(4).Child(kElementLogicalType).Child(kLogicalTimestamp).Bool(kTimestampIsUtc), false);
}

TEST(PlainTypes, RefusesShreddedFieldsThatDifferOnlyInCase) {
  const std::string footer =
      FooterOf({Group("root", 1), Variant(1), Group("typed_value", 2), Group("id", 0), Group("ID", 0)});
  EXPECT_EQ(testing::CodeOf([&] { HideLogicalTypes(footer); }), ErrorCode::kUnsupported);
}

}  // namespace
}  // namespace lochan::parquet

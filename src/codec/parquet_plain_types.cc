#include "codec/parquet_plain_types.h"

#include <fmt/format.h>

#include <cstdint>
#include <set>
#include <vector>

#include "base/text.h"
#include "codec/parquet_fields.h"
#include "lochan/error.h"

namespace lochan::parquet {
namespace {

using thrift::Struct;

struct Group {
  std::int64_t children_left = 0;
  bool is_in_variant = false;
  std::set<std::string> names = {};
};

void Hide(Struct& element, bool is_in_variant) {
  Struct logical = element.Child(kElementLogicalType);
  Struct timestamp = logical.Child(kLogicalTimestamp);
  if (logical.Has(kLogicalVariant) || logical.Has(kLogicalGeometry) || logical.Has(kLogicalGeography)) {
    element.Erase(kElementLogicalType);
  } else if (timestamp.Bool(kTimestampIsUtc) == true &&
             timestamp.Child(kTimestampUnit).Has(kUnitNanoseconds)) {
    if (is_in_variant) {
      element.Erase(kElementLogicalType).SetI32(kElementConvertedType, kConvertedUnsignedLong);
    } else {
      element.SetChild(kElementLogicalType,
                       logical.SetChild(kLogicalTimestamp, timestamp.SetBool(kTimestampIsUtc, false)));
    }
  }
}

// A required group adds no level to the pages. Returns whether there was such a list.
bool AddThirdLevels(std::vector<Struct>& schema) {
  std::vector<Struct> longer;
  for (const Struct& element : schema) {
    const bool is_in_list = !longer.empty() && longer.back().Integer(kElementConvertedType) == kConvertedList;
    longer.push_back(element);
    if (is_in_list && element.String(kElementName) == "array" && element.Integer(kElementChildCount) == 1 &&
        element.Integer(kElementRepetition) == kRepetitionRepeated && !element.Has(kElementConvertedType))
      longer.push_back(Struct(element).SetI32(kElementRepetition, kRepetitionRequired));
  }
  schema.swap(longer);
  return schema.size() > longer.size();
}

}  // namespace

std::string HideLogicalTypes(std::string_view footer) {
  Struct file = Struct::Parse(footer);
  std::vector<Struct> schema = file.Children(kFileSchema);
  std::vector<Group> open = {{.children_left = 1}};
  for (Struct& element : schema) {
    while (open.size() > 1 && open.back().children_left <= 0) open.pop_back();
    Group& parent = open.back();
    --parent.children_left;
    const std::string name = element.String(kElementName).value_or("");
    // DuckDB would rename one of them.
    if (parent.is_in_variant && !parent.names.insert(ToLower(name)).second) {
      throw Error(ErrorCode::kUnsupported,
                  {.what = fmt::format(
                       "a VARIANT is shredded into two fields named {}, in different letter case", name),
                   .next = "rewrite the file without shredding"});
    }
    const bool is_in_variant =
        parent.is_in_variant || element.Child(kElementLogicalType).Has(kLogicalVariant);
    Hide(element, is_in_variant);
    open.push_back(
        {.children_left = element.Integer(kElementChildCount).value_or(0), .is_in_variant = is_in_variant});
  }
  // The writers of such lists repeat the schema in the file's metadata, which makes the room.
  if (AddThirdLevels(schema)) file.Erase(kFileMetadata);
  std::string hidden = file.SetChildren(kFileSchema, schema).Encode();
  if (hidden.size() > footer.size())
    throw Error(ErrorCode::kCorrupt, {.what = "a Parquet footer has no schema"});
  hidden.resize(footer.size());
  return hidden;
}

}  // namespace lochan::parquet

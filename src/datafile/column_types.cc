#include "datafile/column_types.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

#include "base/text.h"
#include "lochan/error.h"

namespace lochan::datafile {
namespace {

using enum TypeKind;

// The number of fields if there is none. Files mostly agree on the place, so that is tried first.
std::size_t PlaceOf(const std::vector<Field>& fields, const std::string& name, std::size_t likely) {
  if (likely < fields.size() && fields[likely].name == name) return likely;
  return std::ranges::find_if(fields,
                              [&](const Field& field) { return EqualsIgnoreCase(field.name, name); }) -
         fields.begin();
}

void CheckType(const Type& wanted, const Type& stored, FileFormat format, const std::string& path) {
  // Only ORC's summary tells a small integer from an INT.
  const bool may_be_small = format != FileFormat::kOrc && stored.kind == kInt;
  if (!Holds(wanted, may_be_small ? Type{kByte} : stored, format)) {
    throw Error(
        ErrorCode::kInvalid,
        {.what = fmt::format("{} is {} in the table but {} in the file", path, TypeName(wanted),
                             TypeName(stored)),
         .next = "register the folder with CREATE TABLE ... LOCATION, which looks at every file or takes "
                 "the types that you declare; if no type holds them all, load the files with COPY INTO"});
  }
  for (std::size_t i = 0; i < stored.children.size(); ++i) {
    const Field& part = stored.children[i];
    const std::size_t place = wanted.kind == kStruct ? PlaceOf(wanted.children, part.name, i) : i;
    if (place == wanted.children.size()) continue;
    CheckType(wanted.children[place].type, part.type, format,
              (path.empty() ? "" : path + ".") + DisplayName(part.name));
  }
}

void MergeType(Type& type, const Type& other, const std::string& name) {
  // ORC is the format that stretches no point.
  const auto holds = [](const Type& wide, const Type& narrow) {
    return Holds(wide, narrow, FileFormat::kOrc);
  };
  if (other.kind == kUnknown) return;
  if (type.kind == kStruct && other.kind == kStruct) return MergeFields(type.children, other.children);
  if (type.IsNested() && type.kind == other.kind) {
    for (std::size_t i = 0; i < type.children.size(); ++i)
      MergeType(type.children[i].type, other.children[i].type, name);
  } else if (type.kind == kUnknown || (holds(other, type) && !holds(type, other))) {
    type = other;
  } else if (!holds(type, other)) {
    throw Error(ErrorCode::kInvalid, {.what = fmt::format("{} is {} in this file but {} in another",
                                                          DisplayName(name), TypeName(other), TypeName(type)),
                                      .next = "load the files into a table with COPY INTO"});
  }
}

}  // namespace

bool Holds(const Type& wanted, const Type& stored, FileFormat format) {
  if (stored.kind == kUnknown) return !wanted.IsNested();
  switch (wanted.kind) {
    case kShort:
    case kInt:
    case kLong: return stored.kind >= kByte && stored.kind <= wanted.kind;
    case kDouble: return stored.IsFloatingPoint();
    case kDecimal:
      return stored.kind == kDecimal && stored.scale == wanted.scale && stored.precision <= wanted.precision;
    case kTimestamp:
    case kTimestampTz: return stored.kind == kTimestamp || stored.kind == kTimestampTz;
    case kTimestampTzNs: return stored.kind == kTimestampNs;
    // Old writers do not mark text as such.
    case kString: return stored.kind == kString || (stored.kind == kBinary && format == FileFormat::kParquet);
    case kFixed: return stored == wanted;
    case kBinary: return stored.kind == kBinary || stored.kind == kFixed;
    case kGeometry:
    case kGeography: return stored.kind == kBinary;
    default: return stored.kind == wanted.kind;
  }
}

void CheckReadableAs(const std::vector<Field>& wanted, const std::vector<Field>& stored, FileFormat format) {
  CheckType({.kind = kStruct, .children = wanted}, {.kind = kStruct, .children = stored}, format, "");
}

void MergeFields(std::vector<Field>& fields, const std::vector<Field>& more) {
  std::vector<bool> seen(fields.size() + more.size());
  for (std::size_t i = 0; i < more.size(); ++i) {
    const std::size_t place = PlaceOf(fields, more[i].name, i);
    if (seen[place])
      throw Error(ErrorCode::kInvalid,
                  {.what = fmt::format("the file holds {} twice", DisplayName(more[i].name))});
    seen[place] = true;
    if (place == fields.size()) {
      fields.push_back(more[i]);
    } else {
      MergeType(fields[place].type, more[i].type, more[i].name);
    }
  }
}

Type WithKnownTypes(Type type) {
  if (type.kind == kUnknown) return {kString};
  for (Field& child : type.children) child.type = WithKnownTypes(std::move(child.type));
  return type;
}

}  // namespace lochan::datafile

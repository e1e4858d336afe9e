#include "formats/hudi/schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "base/text.h"
#include "codec/compression.h"
#include "codec/parquet_pages.h"
#include "datafile/avro_columns.h"
#include "formats/hudi/java_data.h"

namespace lochan::hudi {
namespace {

using Json = nlohmann::ordered_json;

// A user's own column may start with _hoodie_ too, as _hoodie_is_deleted does.
constexpr std::array<std::string_view, 6> kMetaColumns = {"_hoodie_commit_time", "_hoodie_commit_seqno",
                                                          "_hoodie_record_key",  "_hoodie_partition_path",
                                                          "_hoodie_file_name",   "_hoodie_operation"};
constexpr std::int32_t kMaxTypes = 1 << 18;
constexpr std::uint32_t kNestedIds = 1 << 29;

bool IsMetaColumn(std::string_view name) { return std::ranges::count(kMetaColumns, name) > 0; }

// A short schema can use a named type so often that it spells out to billions of fields.
void CountTypes(const avro::Type& type, std::int32_t& count) {
  if (++count > kMaxTypes) throw Error(ErrorCode::kLimit, {.what = "a Hudi schema has too many fields"});
  for (const avro::Field& field : type.fields) CountTypes(*field.type, count);
  for (const auto& child : type.children) CountTypes(*child, count);
}

// Calls `visit` for each type but unions and collections, with the names of the fields that lead to it.
void VisitTypes(const avro::Type& type, const std::string& path,
                const std::function<void(const avro::Type&, const std::string&)>& visit) {
  if (type.children.empty()) visit(type, path);
  for (const avro::Field& field : type.fields)
    VisitTypes(*field.type, path.empty() ? field.name : path + "." + field.name, visit);
  for (const auto& child : type.children) VisitTypes(*child, path, visit);
}

std::shared_ptr<const avro::Type> ParseRecord(std::string_view avro_json) {
  auto record = avro::ParseSchema(avro_json);
  if (record->kind != avro::Kind::kRecord)
    throw Error(ErrorCode::kCorrupt, {.what = "the schema of a Hudi table is not an Avro record"});
  std::int32_t count = 0;
  CountTypes(*record, count);
  return record;
}

// Null for a type that Spark writes.
const char* ForeignName(const avro::Type& type) {
  switch (type.logical) {
    case avro::Logical::kTimeMillis: return "time-millis";
    case avro::Logical::kTimeMicros: return "time-micros";
    case avro::Logical::kTimestampMillis:
      return type.is_instant ? "timestamp-millis" : "local-timestamp-millis";
    case avro::Logical::kTimestampNanos: return type.is_instant ? "timestamp-nanos" : "local-timestamp-nanos";
    case avro::Logical::kUuid: return "uuid";
    case avro::Logical::kDecimal:
      if (type.kind == avro::Kind::kBytes) return "decimal in bytes";
      return type.width == parquet::DecimalLength(std::clamp(type.precision, 1, 38)) ? nullptr
                                                                                     : "padded decimal";
    default: break;
  }
  if (type.kind == avro::Kind::kEnum) return "enum";
  return type.kind == avro::Kind::kFixed ? "fixed" : nullptr;
}

// Joins what the decoder of data files makes of each type with what only a table cares for.
class SchemaReader {
 public:
  Schema Read(const avro::Type& record) {
    const std::vector<datafile::FileColumn> columns = datafile::AvroColumns(record);
    Schema schema;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (IsMetaColumn(columns[i].name)) continue;
      Field column = FieldOf(columns[i], record.fields[i], 0);
      column.id = schema.last_id = static_cast<FieldId>(schema.columns.size() + 1);
      schema.columns.push_back(std::move(column));
    }
    if (!nested_ids_.empty()) schema.last_id = *nested_ids_.rbegin();
    return schema;
  }

 private:
  Field FieldOf(const datafile::FileColumn& column, const avro::Field& declared, std::uint32_t parent_hash) {
    Field field{.name = column.name, .type = column.type, .required = true, .comment = declared.doc};
    const avro::Type* type = declared.type.get();
    if (type->kind == avro::Kind::kUnion) {
      for (const auto& branch : declared.type->children) {
        if (branch->kind == avro::Kind::kNull) field.required = false;
        if (branch->kind != avro::Kind::kNull) type = branch.get();
      }
    }
    if (field.type.kind == TypeKind::kUnknown) field.required = false;
    if (!field.type.IsNested()) return field;
    const std::uint32_t hash = Crc32(fmt::format("{}.{}", parent_hash, ToLower(field.name)));
    const std::vector<avro::Field> inner = Inside(*type, field.type.kind);
    for (std::size_t i = 0; i < inner.size(); ++i) {
      Field child = FieldOf(column.children[i], inner[i], hash);
      child.id = NestedId(Crc32(fmt::format("{}.{}", hash, ToLower(child.name))));
      field.type.children.push_back(std::move(child));
    }
    return field;
  }

  static std::vector<avro::Field> Inside(const avro::Type& type, TypeKind kind) {
    if (kind == TypeKind::kStruct) return type.fields;
    const avro::Field item{.type = type.children.front()};
    if (kind == TypeKind::kList) return {item};
    if (type.kind == avro::Kind::kArray) return item.type->fields;
    return {avro::Field{.type = std::make_shared<avro::Type>(avro::Type{avro::Kind::kString})}, item};
  }

  FieldId NestedId(std::uint32_t hash) {
    for (;; hash += static_cast<std::uint32_t>(nested_ids_.size()) | 1) {
      const auto id = static_cast<FieldId>(kMaxTypes + (hash % kNestedIds));
      if (nested_ids_.insert(id).second) return id;
    }
  }

  std::set<FieldId> nested_ids_;
};

// Java's Avro takes the letters of any script, though the spec has only ASCII's. These are the commonest.
bool IsNameLetter(char16_t unit) {
  // The first and last of each range: ASCII, Latin, Greek, Cyrillic, Hebrew, Arabic, kana, Han and Hangul.
  constexpr std::u16string_view kRanges =
      u"09AZ__az"
      u"\u00C0\u00D6\u00D8\u00F6\u00F8\u02AF\u1E00\u1EFF\u0391\u03A1\u03A3\u03F5\u0400\u0481\u05D0\u05EA"
      u"\u0621\u064A\u3041\u3096\u30A1\u30FA\u30FC\u30FE\u4E00\u9FA5\uAC00\uD7A3";
  for (std::size_t i = 0; i < kRanges.size(); i += 2) {
    if (unit >= kRanges[i] && unit <= kRanges[i + 1]) return true;
  }
  return false;
}

void CheckName(const std::string& name) {
  if (IsAvroName(name)) return;
  throw Error(ErrorCode::kUnsupported,
              {.what = fmt::format("Hudi cannot have a column named {}", DisplayName(name)),
               .next = "rename it with AS, to letters, digits and _ with no digit first"});
}

// As Hudi names the record of a table.
std::string RecordStem(std::string_view table_name) {
  std::string stem;
  for (const char16_t unit : ToUtf16(table_name)) {
    const auto letter = static_cast<char>(unit);
    const bool fits = unit < 0x80 && IsNameLetter(unit) && !(stem.empty() && IsDigit(letter));
    stem += fits ? std::string(1, letter) : "__";
  }
  return stem.empty() ? "hoodie" : stem;
}

Json Logical(std::string_view type, std::string_view logical) {
  return {{"type", type}, {"logicalType", logical}};
}

Json RecordJson(const std::vector<Field>& fields, const std::string& name, const std::string& space);
Json NullableJson(const Field& field, const std::string& name, const std::string& space);

// Records and decimals need names, and take them from the fields around them.
Json TypeJson(const Type& type, const std::string& name, const std::string& space) {
  switch (type.kind) {
    case TypeKind::kBoolean: return "boolean";
    case TypeKind::kInt: return "int";
    case TypeKind::kLong: return "long";
    case TypeKind::kFloat: return "float";
    case TypeKind::kDouble: return "double";
    case TypeKind::kString: return "string";
    case TypeKind::kBinary: return "bytes";
    case TypeKind::kDate: return Logical("int", "date");
    case TypeKind::kTimestamp: return Logical("long", "local-timestamp-micros");
    case TypeKind::kTimestampTz: return Logical("long", "timestamp-micros");
    case TypeKind::kDecimal:
      return {{"type", "fixed"},
              {"name", "fixed"},
              {"namespace", space + "." + name},
              {"size", parquet::DecimalLength(type.precision)},
              {"logicalType", "decimal"},
              {"precision", type.precision},
              {"scale", type.scale}};
    case TypeKind::kStruct: return RecordJson(type.children, name, space);
    case TypeKind::kList:
      return {{"type", "array"}, {"items", NullableJson(type.children.back(), name, space)}};
    case TypeKind::kMap:
      return {{"type", "map"}, {"values", NullableJson(type.children.back(), name, space)}};
    default: return TypeJson(StoredType(type), name, space);
  }
}

Json NullableJson(const Field& field, const std::string& name, const std::string& space) {
  Json type = TypeJson(field.type, name, space);
  return field.required ? type : Json::array({"null", type});
}

Json RecordJson(const std::vector<Field>& fields, const std::string& name, const std::string& space) {
  Json members = Json::array();
  for (const Field& field : fields) {
    CheckName(field.name);
    Json member = {{"name", field.name}, {"type", NullableJson(field, field.name, space + "." + name)}};
    if (!field.comment.empty() || IsMetaColumn(field.name)) member["doc"] = field.comment;
    if (!field.required) member["default"] = nullptr;
    members.push_back(std::move(member));
  }
  return {{"type", "record"}, {"name", name}, {"namespace", space}, {"fields", std::move(members)}};
}

Error NoSuchType(const Type& type, std::string next) {
  return {ErrorCode::kUnsupported,
          {.what = fmt::format("Hudi has no type {}", TypeName(type)), .next = std::move(next)}};
}

}  // namespace

Schema ParseSchema(std::string_view avro_json, const std::string& where) try {
  return SchemaReader().Read(*ParseRecord(avro_json));
} catch (const Error& error) {
  throw error.At(where);
}

void CheckHasOnlySparkTypes(std::string_view avro_json) {
  VisitTypes(*ParseRecord(avro_json), "", [](const avro::Type& type, const std::string& path) {
    const char* name = ForeignName(type);
    if (name == nullptr) return;
    throw Error(
        ErrorCode::kUnsupported,
        {.what = fmt::format("writing the Avro type {}, which {} has, is not supported", name, path),
         .next = "write with the engine that made the table, or copy it with CREATE TABLE ... AS SELECT"});
  });
}

bool IsInMilliseconds(std::string_view avro_json, std::string_view dotted_name) {
  bool found = false;
  VisitTypes(*ParseRecord(avro_json), "", [&](const avro::Type& type, const std::string& path) {
    if (type.logical == avro::Logical::kTimeMillis || type.logical == avro::Logical::kTimestampMillis)
      found |= EqualsIgnoreCase(path, dotted_name);
  });
  return found;
}

std::string SchemaJson(const std::vector<Field>& columns, const std::string& table_name) {
  for (const Field& column : columns) StoredType(column.type);
  const std::string stem = RecordStem(table_name);
  return RecordJson(columns, stem + "_record", "hoodie." + stem)
      .dump(-1, ' ', false, Json::error_handler_t::replace);
}

bool IsAvroName(std::string_view name) {
  return !name.empty() && !IsDigit(name.front()) && std::ranges::all_of(ToUtf16(name), IsNameLetter);
}

Type StoredType(const Type& type) {
  switch (type.kind) {
    case TypeKind::kByte:
    case TypeKind::kShort: return {TypeKind::kInt};
    case TypeKind::kTime:
    case TypeKind::kUuid: return {TypeKind::kString};
    case TypeKind::kFixed: return {TypeKind::kBinary};
    case TypeKind::kTimestampNs:
    case TypeKind::kTimestampTzNs: throw NoSuchType(type, "cast it to TIMESTAMP, or use an Iceberg table");
    case TypeKind::kVariant:
    case TypeKind::kGeometry:
    case TypeKind::kGeography:
    case TypeKind::kUnknown: throw NoSuchType(type, "cast it to STRING, or use an Iceberg table");
    default: break;
  }
  Type stored = type;
  for (Field& child : stored.children) child.type = StoredType(child.type);
  if (stored.kind == TypeKind::kMap && stored.children.front().type.kind != TypeKind::kString)
    throw NoSuchType(type, "make the keys of the map STRING");
  return stored;
}

}  // namespace lochan::hudi

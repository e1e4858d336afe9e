#include "datafile/avro_columns.h"

#include <fmt/format.h>

#include <utility>

namespace lochan::datafile {
namespace {

using avro::Kind;
using avro::Logical;

constexpr int kMaxDecimalDigits = 38;
constexpr std::size_t kUuidBytes = 16;

Error Unsupported(const std::string& name, std::string_view type) {
  return {
      ErrorCode::kUnsupported,
      {.what = fmt::format("{} is {} in an Avro file, which no table can hold", DisplayName(name), type)}};
}

// The type of the values that are not null.
const avro::Type* Required(const avro::Type& type, const std::string& name) {
  if (type.kind != Kind::kUnion) return &type;
  if (type.children.empty()) throw Unsupported(name, "an empty union");
  const avro::Type* found = type.children.front().get();
  for (const auto& branch : type.children) {
    if (branch->kind == Kind::kNull) continue;
    if (branch->kind == Kind::kUnion || (found != branch.get() && found->kind != Kind::kNull))
      throw Unsupported(name, "a union of several types");
    found = branch.get();
  }
  return found;
}

TypeKind IntegerKind(const avro::Type& type) {
  switch (type.logical) {
    case Logical::kDate: return TypeKind::kDate;
    case Logical::kTimeMillis:
    case Logical::kTimeMicros: return TypeKind::kTime;
    case Logical::kTimestampMillis:
    case Logical::kTimestampMicros: return type.is_instant ? TypeKind::kTimestampTz : TypeKind::kTimestamp;
    case Logical::kTimestampNanos: return TypeKind::kTimestampNs;
    default: return type.kind == Kind::kInt ? TypeKind::kInt : TypeKind::kLong;
  }
}

Type BytesType(const avro::Type& type, const std::string& name) {
  if (type.logical == Logical::kDecimal) {
    if (type.precision < 1 || type.precision > kMaxDecimalDigits || type.scale < 0 ||
        type.scale > type.precision)
      throw Unsupported(name, fmt::format("DECIMAL({},{})", type.precision, type.scale));
    return {.kind = TypeKind::kDecimal, .precision = type.precision, .scale = type.scale};
  }
  if (type.kind == Kind::kBytes) return {TypeKind::kBinary};
  if (type.logical == Logical::kUuid && type.width == kUuidBytes) return {TypeKind::kUuid};
  return {.kind = TypeKind::kFixed, .length = static_cast<int>(*type.width)};
}

// A map whose keys are not strings is an array of records.
bool IsArrayOfEntries(const avro::Type& array) {
  return array.logical == Logical::kMap && array.children.front()->fields.size() == 2;
}

FileColumn Describe(const std::string& name, const avro::Type& declared) {
  const avro::Type& type = *Required(declared, name);
  const auto of = [&](TypeKind kind, std::vector<FileColumn> children = {}) {
    return FileColumn{.name = name, .type = {kind}, .children = std::move(children)};
  };
  switch (type.kind) {
    case Kind::kBoolean: return of(TypeKind::kBoolean);
    case Kind::kInt:
    case Kind::kLong: return of(IntegerKind(type));
    case Kind::kFloat: return of(TypeKind::kFloat);
    case Kind::kDouble: return of(TypeKind::kDouble);
    case Kind::kString:
    case Kind::kEnum: return of(TypeKind::kString);
    case Kind::kBytes:
    case Kind::kFixed: return {.name = name, .type = BytesType(type, name)};
    case Kind::kRecord:
      if (type.fields.empty()) throw Unsupported(name, "a record with no fields");
      return of(TypeKind::kStruct, AvroColumns(type));
    case Kind::kArray:
      if (IsArrayOfEntries(type)) return of(TypeKind::kMap, AvroColumns(*type.children.front()));
      return of(TypeKind::kList, {Describe("element", *type.children.front())});
    case Kind::kMap: return of(TypeKind::kMap, {{.name = "key"}, Describe("value", *type.children.front())});
    default: return of(TypeKind::kUnknown);
  }
}

void AppendNull(const FileColumn& column, ColumnValues& values) {
  values.is_present.push_back(0);
  if (column.type.kind != TypeKind::kStruct) return;
  for (std::size_t i = 0; i < column.children.size(); ++i) AppendNull(column.children[i], values.children[i]);
}

void AppendBytes(std::string_view bytes, ColumnValues& values) {
  values.bytes += bytes;
  values.ends.push_back(values.bytes.size());
}

std::int64_t ReadInteger(avro::Decoder& input, Logical logical) {
  std::int64_t value = input.Long();
  const bool in_millis = logical == Logical::kTimeMillis || logical == Logical::kTimestampMillis;
  if (in_millis && __builtin_mul_overflow(value, 1000, &value)) throw avro::Damaged("a time is out of range");
  return value;
}

std::string_view ReadSymbol(avro::Decoder& input, const avro::Type& type) {
  const auto index = static_cast<std::size_t>(input.Long());
  if (index >= type.symbols.size()) throw avro::Damaged("a value is no symbol of its enum");
  return type.symbols[index];
}

void DecodeFields(avro::Decoder& input, const avro::Type& record, const FileColumn& column,
                  ColumnValues& values) {
  for (std::size_t i = 0; i < record.fields.size(); ++i)
    DecodeAvro(input, *record.fields[i].type, column.children[i], values.children[i]);
}

void DecodeItem(avro::Decoder& input, const avro::Type& collection, const FileColumn& column,
                ColumnValues& values) {
  const avro::Type& item = *collection.children.front();
  if (collection.kind == Kind::kMap) {
    values.children.front().is_present.push_back(1);
    AppendBytes(input.Bytes(), values.children.front());
  } else if (column.type.kind == TypeKind::kMap) {
    return DecodeFields(input, item, column, values);
  }
  DecodeAvro(input, item, column.children.back(), values.children.back());
}

}  // namespace

std::vector<FileColumn> AvroColumns(const avro::Type& record) {
  std::vector<FileColumn> columns;
  for (const avro::Field& field : record.fields) {
    columns.push_back(Describe(field.name, *field.type));
    if (field.id) columns.back().id = FieldId{*field.id};
  }
  return columns;
}

void DecodeAvro(avro::Decoder& input, const avro::Type& declared, const FileColumn& column,
                ColumnValues& values) {
  const avro::Type& type = input.Branch(declared);
  if (type.kind == Kind::kNull) return AppendNull(column, values);
  values.is_present.push_back(1);
  switch (type.kind) {
    case Kind::kBoolean: return values.integers.push_back(input.Boolean() ? 1 : 0);
    case Kind::kInt:
    case Kind::kLong: return values.integers.push_back(ReadInteger(input, type.logical));
    case Kind::kFloat: return values.reals.push_back(input.Float());
    case Kind::kDouble: return values.reals.push_back(input.Double());
    case Kind::kEnum: return AppendBytes(ReadSymbol(input, type), values);
    case Kind::kRecord: return DecodeFields(input, type, column, values);
    case Kind::kArray:
    case Kind::kMap:
      for (std::size_t count = input.BlockCount(); count > 0; count = input.BlockCount()) {
        for (; count > 0; --count) DecodeItem(input, type, column, values);
      }
      return values.ends.push_back(values.children.front().is_present.size());
    default: break;
  }
  const std::string_view bytes = type.kind == Kind::kFixed ? input.Raw(*type.width) : input.Bytes();
  if (column.type.kind == TypeKind::kDecimal) return values.decimals.push_back(DecimalOf(bytes));
  AppendBytes(bytes, values);
}

}  // namespace lochan::datafile

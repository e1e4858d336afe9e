#include "orc_columns.h"

#include <charconv>
#include <stdexcept>
#include <string>

#include "lochan/error.h"

namespace lochan::datafile {
namespace {

constexpr std::uint64_t kMaxDecimalDigits = 38;
constexpr std::int64_t kNanosPerSecond = 1'000'000'000;

std::string Attribute(const orc::Type& type, const std::string& key) {
  return type.hasAttributeKey(key) ? type.getAttributeValue(key) : "";
}

std::optional<int> NumberAttribute(const orc::Type& type, const std::string& key) {
  if (!type.hasAttributeKey(key)) return std::nullopt;
  const std::string text = type.getAttributeValue(key);
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size())
    throw std::runtime_error(key + " is no number");
  return number;
}

std::optional<Type> DecimalType(const orc::Type& type) {
  // Hive 0.11 wrote no precision.
  if (type.getPrecision() == 0 || type.getPrecision() > kMaxDecimalDigits ||
      type.getScale() > type.getPrecision())
    return std::nullopt;
  return Type{TypeKind::kDecimal, static_cast<int>(type.getPrecision()), static_cast<int>(type.getScale())};
}

Type BinaryType(const orc::Type& type) {
  if (Attribute(type, "iceberg.binary-type") == "UUID") return {TypeKind::kUuid};
  const std::optional<int> length = NumberAttribute(type, "iceberg.length");
  return length ? Type{.kind = TypeKind::kFixed, .length = *length} : Type{TypeKind::kBinary};
}

std::optional<Type> ToType(const orc::Type& type) {
  using enum TypeKind;
  const bool has_nanos = Attribute(type, "iceberg.timestamp-unit") == "NANOS";
  switch (type.getKind()) {
    case orc::BOOLEAN: return Type{kBoolean};
    case orc::BYTE: return Type{kByte};
    case orc::SHORT: return Type{kShort};
    case orc::INT: return Type{kInt};
    case orc::LONG: return Type{Attribute(type, "iceberg.long-type") == "TIME" ? kTime : kLong};
    case orc::FLOAT: return Type{kFloat};
    case orc::DOUBLE: return Type{kDouble};
    case orc::DECIMAL: return DecimalType(type);
    case orc::DATE: return Type{kDate};
    case orc::TIMESTAMP: return Type{has_nanos ? kTimestampNs : kTimestamp};
    case orc::TIMESTAMP_INSTANT: return Type{has_nanos ? kTimestampNs : kTimestampTz};
    case orc::STRING:
    case orc::VARCHAR:
    case orc::CHAR: return Type{kString};
    case orc::BINARY:
    case orc::GEOMETRY:
    case orc::GEOGRAPHY: return BinaryType(type);
    case orc::LIST: return Type{kList};
    case orc::MAP: return Type{kMap};
    case orc::STRUCT:
      if (type.getSubtypeCount() > 0) return Type{kStruct};
      return std::nullopt;
    default: return std::nullopt;
  }
}

std::string ChildName(const orc::Type& type, std::uint64_t child) {
  if (type.getKind() == orc::STRUCT) return type.getFieldName(child);
  return type.getKind() == orc::LIST ? "element" : child == 0 ? "key" : "value";
}

FileColumn Describe(const std::string& name, const orc::Type& type, int depth) {
  if (depth > kMaxTypeDepth) {
    throw Error(ErrorCode::kLimit,
                {.what = "an ORC type nests more than " + std::to_string(kMaxTypeDepth) + " deep"});
  }
  const std::optional<Type> known = ToType(type);
  if (!known) {
    throw Error(ErrorCode::kUnsupported,
                {.what = name + " is " + type.toString() + " in an ORC file, which no table can hold"});
  }
  FileColumn column{.name = name, .type = *known};
  if (const auto id = NumberAttribute(type, "iceberg.id")) column.id = FieldId{*id};
  for (std::uint64_t i = 0; i < type.getSubtypeCount(); ++i)
    column.children.push_back(Describe(ChildName(type, i), *type.getSubtype(i), depth + 1));
  return column;
}

// Calls `copy(batch, row)` for each row that is not NULL.
template <typename Batch, typename Copy>
void ForEachValue(const orc::ColumnVectorBatch& batch, const ColumnValues& values, const Copy& copy) {
  const auto& typed = dynamic_cast<const Batch&>(batch);
  for (std::size_t row = 0; row < values.is_present.size(); ++row) {
    if (values.is_present[row] != 0) copy(typed, row);
  }
}

void CopyTimestamps(const orc::ColumnVectorBatch& batch, std::int64_t nanos_per_unit, ColumnValues& values) {
  ForEachValue<orc::TimestampVectorBatch>(batch, values, [&](const auto& times, std::size_t row) {
    const Int128 units = (Int128{times.data[row]} * (kNanosPerSecond / nanos_per_unit)) +
                         (times.nanoseconds[row] / nanos_per_unit);
    if (units != static_cast<std::int64_t>(units)) throw std::runtime_error("a timestamp is out of range");
    values.integers.push_back(static_cast<std::int64_t>(units));
  });
}

void CopyDecimals(const orc::ColumnVectorBatch& batch, ColumnValues& values) {
  if (dynamic_cast<const orc::Decimal64VectorBatch*>(&batch) != nullptr) {
    return ForEachValue<orc::Decimal64VectorBatch>(batch, values, [&](const auto& narrow, std::size_t row) {
      values.decimals.push_back(narrow.values[row]);
    });
  }
  ForEachValue<orc::Decimal128VectorBatch>(batch, values, [&](const auto& wide, std::size_t row) {
    values.decimals.push_back(ToInt128(wide.values[row]));
  });
}

// Returns the number of items in all of the lists or maps.
template <typename Batch>
std::size_t CopyEnds(const orc::ColumnVectorBatch& batch, ColumnValues& values) {
  ForEachValue<Batch>(batch, values, [&](const auto& lists, std::size_t row) {
    if (lists.offsets[row + 1] < lists.offsets[row]) throw std::runtime_error("a list has a negative length");
    values.ends.push_back(static_cast<std::size_t>(lists.offsets[row + 1]));
  });
  return values.ends.empty() ? 0 : values.ends.back();
}

void CopyNested(const orc::ColumnVectorBatch& batch, const FileColumn& column, ColumnValues& values) {
  const auto copy = [&](std::size_t child, const orc::ColumnVectorBatch& from, std::size_t rows) {
    CopyOrc(from, rows, column.children[child], values.children[child]);
  };
  if (column.type.kind == TypeKind::kList) {
    copy(0, *dynamic_cast<const orc::ListVectorBatch&>(batch).elements,
         CopyEnds<orc::ListVectorBatch>(batch, values));
  } else if (column.type.kind == TypeKind::kMap) {
    const auto& maps = dynamic_cast<const orc::MapVectorBatch&>(batch);
    const std::size_t entries = CopyEnds<orc::MapVectorBatch>(batch, values);
    copy(0, *maps.keys, entries);
    copy(1, *maps.elements, entries);
  } else {
    const auto& fields = dynamic_cast<const orc::StructVectorBatch&>(batch).fields;
    for (std::size_t i = 0; i < fields.size(); ++i) copy(i, *fields[i], values.is_present.size());
  }
}

}  // namespace

std::vector<FileColumn> OrcColumns(const orc::Type& root) {
  if (root.getKind() != orc::STRUCT || root.getSubtypeCount() == 0)
    throw Error(ErrorCode::kUnsupported, {.what = "the ORC file holds no rows with columns"});
  return Describe("", root, 0).children;
}

void CopyOrc(const orc::ColumnVectorBatch& batch, std::size_t rows, const FileColumn& column,
             ColumnValues& values) {
  if (rows > batch.numElements) throw std::runtime_error("a column has too few values");
  if (batch.hasNulls) {
    values.is_present.assign(batch.notNull.data(), batch.notNull.data() + rows);
  } else {
    values.is_present.assign(rows, 1);
  }
  if (!column.children.empty()) return CopyNested(batch, column, values);

  using enum TypeKind;
  switch (column.type.kind) {
    case kFloat:
    case kDouble:
      return ForEachValue<orc::DoubleVectorBatch>(batch, values, [&](const auto& reals, std::size_t row) {
        values.reals.push_back(reals.data[row]);
      });
    case kDecimal: return CopyDecimals(batch, values);
    case kTimestamp:
    case kTimestampTz: return CopyTimestamps(batch, 1000, values);
    case kTimestampNs: return CopyTimestamps(batch, 1, values);
    case kString:
    case kUuid:
    case kFixed:
    case kBinary:
      return ForEachValue<orc::StringVectorBatch>(batch, values, [&](const auto& texts, std::size_t row) {
        values.bytes.append(texts.data[row], static_cast<std::size_t>(texts.length[row]));
        values.ends.push_back(values.bytes.size());
      });
    default:
      return ForEachValue<orc::LongVectorBatch>(batch, values, [&](const auto& longs, std::size_t row) {
        values.integers.push_back(longs.data[row]);
      });
  }
}

}  // namespace lochan::datafile

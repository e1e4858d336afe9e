#include "formats/iceberg/partition_codec.h"

#include <algorithm>
#include <set>

#include "base/overloaded.h"
#include "codec/parquet_pages.h"
#include "formats/iceberg/avro_fields.h"
#include "formats/iceberg/bounds.h"

namespace lochan::iceberg {
namespace {

// Appendix A of the spec. `id` keeps the names of fixed types apart.
std::string AvroType(const Type& type, std::int32_t id) {
  const auto fixed = [&](std::size_t size, std::string_view attributes) {
    return fmt::format(R"({{"type":"fixed","name":"fixed_{}","size":{}{}}})", id, size, attributes);
  };
  switch (type.kind) {
    case TypeKind::kBoolean: return "boolean";
    case TypeKind::kInt: return "int";
    case TypeKind::kLong: return "long";
    case TypeKind::kFloat: return "float";
    case TypeKind::kDouble: return "double";
    case TypeKind::kString: return "string";
    case TypeKind::kDate: return R"({"type":"int","logicalType":"date"})";
    case TypeKind::kTime: return R"({"type":"long","logicalType":"time-micros"})";
    case TypeKind::kTimestamp:
      return R"({"type":"long","logicalType":"timestamp-micros","adjust-to-utc":false})";
    case TypeKind::kTimestampTz:
      return R"({"type":"long","logicalType":"timestamp-micros","adjust-to-utc":true})";
    case TypeKind::kTimestampNs:
      return R"({"type":"long","logicalType":"timestamp-nanos","adjust-to-utc":false})";
    case TypeKind::kTimestampTzNs:
      return R"({"type":"long","logicalType":"timestamp-nanos","adjust-to-utc":true})";
    case TypeKind::kUuid: return fixed(16, R"(,"logicalType":"uuid")");
    case TypeKind::kFixed: return fixed(static_cast<std::size_t>(type.length), "");
    case TypeKind::kDecimal:
      return fixed(
          static_cast<std::size_t>(parquet::DecimalLength(type.precision)),
          fmt::format(R"(,"logicalType":"decimal","precision":{},"scale":{})", type.precision, type.scale));
    default: return "bytes";
  }
}

void WriteDecimal(Int128 unscaled, const Type& type, avro::Encoder& encoder) {
  const std::string bytes = DecimalBytes(unscaled);
  const auto width = static_cast<std::size_t>(parquet::DecimalLength(type.precision));
  // truncate() can round a value down to one that has a digit more than its column.
  if (bytes.size() > width) {
    throw Error(ErrorCode::kBadValue, {.what = fmt::format("the partition value {} does not fit {}",
                                                           ToText(unscaled, type), TypeName(type))});
  }
  encoder.Raw(std::string(width - bytes.size(), unscaled < 0 ? '\xff' : '\0'));
  encoder.Raw(bytes);
}

void WriteValue(const Value& value, const Type& type, avro::Encoder& encoder) {
  encoder.Presence(!IsNull(value));
  const bool is_fixed = type.kind == TypeKind::kUuid || type.kind == TypeKind::kFixed;
  std::visit(
      Overloaded{[](std::monostate) {}, [&](bool flag) { encoder.Boolean(flag); },
                 [&](std::int64_t number) { encoder.Long(number); },
                 [&](double number) {
                   type.kind == TypeKind::kFloat ? encoder.Float(static_cast<float>(number))
                                                 : encoder.Double(number);
                 },
                 [&](Int128 unscaled) { WriteDecimal(unscaled, type, encoder); },
                 [&](const std::string& bytes) { is_fixed ? encoder.Raw(bytes) : encoder.Bytes(bytes); }},
      value);
}

Value ReadStored(avro::Decoder& decoder, const avro::Type& type) {
  switch (type.kind) {
    case avro::Kind::kNull: return {};
    case avro::Kind::kBoolean: return decoder.Boolean();
    case avro::Kind::kInt:
    case avro::Kind::kLong: return decoder.Long();
    case avro::Kind::kFloat: return double{decoder.Float()};
    case avro::Kind::kDouble: return decoder.Double();
    case avro::Kind::kBytes:
    case avro::Kind::kString: return std::string(decoder.Bytes());
    case avro::Kind::kFixed: return std::string(decoder.Skip(type));
    default: throw Damaged("a partition value is not of a primitive type");
  }
}

Value ReadValue(avro::Decoder& decoder, const avro::Field& field, const std::optional<Type>& type) {
  const avro::Type& stored_type = decoder.Branch(*field.type);
  Value stored = ReadStored(decoder, stored_type);
  if (!type || IsNull(stored)) return stored;
  std::optional<Value> value = std::move(stored);
  if (const auto* bytes = std::get_if<std::string>(&*value)) {
    // Avro's own uuid type is text, and some writers use it.
    const bool is_uuid_text = type->kind == TypeKind::kUuid && stored_type.kind == avro::Kind::kString;
    value = is_uuid_text ? FromText(*bytes, *type) : DecodeBound(*bytes, *type);
  }
  const bool was_date = stored_type.kind == avro::Kind::kInt &&
                        (type->kind == TypeKind::kTimestamp || type->kind == TypeKind::kTimestampNs);
  if (was_date) value = DecodeBound(EncodeBound(*value, {.kind = TypeKind::kDate}), *type);
  if (!value || !IsOfType(*value, *type)) {
    throw Damaged(fmt::format("a value of the partition field '{}' is not {}", field.name, TypeName(*type)));
  }
  return *std::move(value);
}

std::optional<PartitionRange> RangeOf(const FieldSummary& summary, const Type& type) {
  PartitionRange range{.may_have_null = summary.contains_null,
                       .may_have_nan = type.IsFloatingPoint() && summary.contains_nan.value_or(true)};
  if (!summary.lower_bound && !summary.upper_bound) {
    // A manifest has some value, so a summary that allows none was never filled in.
    return summary.contains_null || summary.contains_nan.value_or(false) ? std::optional(range)
                                                                         : std::nullopt;
  }
  if (summary.lower_bound) range.lower = DecodeBound(*summary.lower_bound, type);
  if (summary.upper_bound) range.upper = DecodeBound(*summary.upper_bound, type);
  if (!range.lower || !range.upper || Compare(*range.lower, *range.upper) > 0) return std::nullopt;
  return range;
}

// Iceberg puts -0.0 before 0.0, where Compare has them equal.
Value WithZeroAs(double zero, const Value& bound) { return bound == Value(0.0) ? Value(zero) : bound; }

std::optional<FieldSummary> SummarizeField(std::span<const DataFile> files, std::size_t index,
                                           const Type& type) {
  FieldSummary summary{.contains_nan = false};
  const Value* lower = nullptr;
  const Value* upper = nullptr;
  for (const DataFile& file : files) {
    const Value& value = file.partition[index];
    if (IsNull(value)) {
      summary.contains_null = true;
    } else if (IsNan(value)) {
      summary.contains_nan = true;
    } else {
      if (lower == nullptr || Compare(value, *lower) < 0) lower = &value;
      if (upper == nullptr || Compare(value, *upper) > 0) upper = &value;
    }
  }
  if (lower != nullptr) {
    if (!AreSafeBounds(*lower, *upper, type)) return std::nullopt;
    summary.lower_bound = EncodeBound(WithZeroAs(-0.0, *lower), type);
    summary.upper_bound = EncodeBound(WithZeroAs(0.0, *upper), type);
  }
  return summary;
}

}  // namespace

PartitionCodec::PartitionCodec(const SpecInfo& spec, const Schema& schema)
    : spec_(std::make_shared<const PartitionSpec>(spec.fields)), field_ids_(spec.field_ids) {
  for (const PartitionField& field : spec.fields) {
    const Field* source = schema.FindField(field.source);
    std::optional<Type>& type = types_.emplace_back();
    if (source != nullptr && field.transform.Accepts(source->type)) {
      type = field.transform.ResultType(source->type);
    } else if (field.transform.kind == TransformKind::kVoid) {
      type = Type{TypeKind::kInt};  // The spec allows it in place of the source's.
    }
  }
}

PartitionValues PartitionCodec::Read(avro::Decoder& decoder, const avro::Type& record) const {
  // BigQuery's tuple of no fields is null.
  const bool is_tuple = record.kind == avro::Kind::kRecord || record.kind == avro::Kind::kNull;
  if (!is_tuple || record.fields.size() != types_.size())
    throw Damaged("a partition tuple does not match its spec");
  PartitionValues values(types_.size());
  // In version 1 a manifest's ids need not be those of the spec, but the order is.
  const bool by_id = std::ranges::is_permutation(record.fields, field_ids_, {}, IdOf);
  for (std::size_t position = 0; position < values.size(); ++position) {
    const avro::Field& field = record.fields[position];
    const std::size_t index =
        by_id ? static_cast<std::size_t>(std::ranges::find(field_ids_, IdOf(field)) - field_ids_.begin())
              : position;
    values[index] = ReadValue(decoder, field, types_[index]);
  }
  return values;
}

std::optional<std::vector<PartitionRange>> PartitionCodec::Ranges(const ManifestFile& manifest) const {
  if (!manifest.partitions || manifest.partitions->size() != types_.size()) return std::nullopt;
  std::vector<PartitionRange> ranges(types_.size());
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (!types_[i]) continue;  // No filter is judged by such a field.
    std::optional<PartitionRange> range = RangeOf((*manifest.partitions)[i], *types_[i]);
    if (!range) return std::nullopt;
    ranges[i] = *std::move(range);
  }
  return ranges;
}

const PartitionField* PartitionCodec::UntypedField() const {
  const auto type = std::ranges::find_if(types_, std::logical_not());
  return type == types_.end() ? nullptr : &(*spec_)[type - types_.begin()];
}

std::string PartitionCodec::AvroTypeJson() const {
  std::vector<std::string> fields;
  std::set<std::string> names;
  for (std::size_t i = 0; i < types_.size(); ++i) {
    std::string name = avro::LegalName((*spec_)[i].name);
    while (!names.insert(name).second) name += '_';
    fields.push_back(OptionalFieldJson(field_ids_[i], name, AvroType(types_[i].value(), field_ids_[i])));
  }
  return RecordJson("r102", fields);
}

void PartitionCodec::Write(const PartitionValues& values, avro::Encoder& encoder) const {
  for (std::size_t i = 0; i < types_.size(); ++i) WriteValue(values.at(i), types_[i].value(), encoder);
}

std::optional<std::vector<FieldSummary>> PartitionCodec::Summarize(std::span<const DataFile> files) const {
  std::vector<FieldSummary> summaries;
  summaries.reserve(types_.size());
  for (std::size_t i = 0; i < types_.size(); ++i) {
    std::optional<FieldSummary> summary = types_[i] ? SummarizeField(files, i, *types_[i]) : std::nullopt;
    if (!summary) return std::nullopt;
    summaries.push_back(*std::move(summary));
  }
  return summaries;
}

}  // namespace lochan::iceberg

// Avro files as Spark writes them: every value is a union with null, and blocks are compressed with Snappy.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "codec/arrow_reader.h"
#include "codec/avro_file.h"
#include "datafile/encoder.h"
#include "lochan/error.h"

namespace lochan::datafile {
namespace {

using Json = nlohmann::ordered_json;
using enum TypeKind;

constexpr std::size_t kBlockBytes = 256 << 10;
constexpr avro::Codec kCodec = avro::Codec::kSnappy;

Error CannotHold(const Field& field, std::string_view why, std::string next) {
  return {ErrorCode::kUnsupported,
          {.what = fmt::format("Avro cannot hold {}: {}", DisplayName(field.name), why),
           .next = std::move(next)}};
}

Json Logical(const char* type, const char* meaning) { return {{"type", type}, {"logicalType", meaning}}; }

class SchemaBuilder {
 public:
  Json Record(const std::vector<Field>& fields) {
    Json record = {
        {"type", "record"}, {"name", fmt::format("record{}", records_++)}, {"fields", Json::array()}};
    for (const Field& field : fields) {
      if (avro::LegalName(field.name) != field.name)
        throw CannotHold(field, "a name has only ASCII letters, digits and _", "rename it with AS");
      record["fields"].push_back({{"name", field.name}, {"type", Optional(field)}, {"default", nullptr}});
    }
    return record;
  }

 private:
  Json Optional(const Field& field) { return Json::array({"null", Required(field)}); }

  Json Required(const Field& field) {
    const Type& type = field.type;
    switch (type.kind) {
      case kBoolean: return "boolean";
      case kLong: return "long";
      case kFloat: return "float";
      case kDouble: return "double";
      case kString: return "string";
      case kBinary: return "bytes";
      case kDate: return Logical("int", "date");
      case kTimestamp: return Logical("long", "local-timestamp-micros");
      case kTimestampTz: return Logical("long", "timestamp-micros");
      case kDecimal:
        return {{"type", "bytes"},
                {"logicalType", "decimal"},
                {"precision", type.precision},
                {"scale", type.scale}};
      case kStruct: return Record(type.children);
      case kList: return {{"type", "array"}, {"items", Optional(type.children[0])}};
      case kMap:
        if (type.children[0].type.kind != kString)
          throw CannotHold(field, "a map's keys are strings", "cast the keys, or select map_entries of it");
        return {{"type", "map"}, {"values", Optional(type.children[1])}};
      default: return "int";
    }
  }

  int records_ = 0;
};

void EncodeOptional(const ArrowValue& value, const Type& type, avro::Encoder& out);

void EncodeFields(const ArrowValue& record, const std::vector<Field>& fields, avro::Encoder& out) {
  for (std::size_t i = 0; i < fields.size(); ++i) EncodeOptional(record.FieldAt(i), fields[i].type, out);
}

void EncodeItems(const ArrowValue& collection, const Type& type, avro::Encoder& out) {
  const std::vector<ArrowValue> items = collection.Items();
  avro::Encoder encoded;
  for (const ArrowValue& item : items) {
    if (type.kind == kMap) encoded.Bytes(item.FieldAt(0).Text());
    EncodeOptional(type.kind == kMap ? item.FieldAt(1) : item, type.children.back().type, encoded);
  }
  out.Items(items.size(), encoded);
}

void EncodeOptional(const ArrowValue& value, const Type& type, avro::Encoder& out) {
  out.Presence(!value.IsNull());
  if (value.IsNull()) return;
  switch (type.kind) {
    case kBoolean: return out.Boolean(value.Flag());
    case kFloat: return out.Float(value.Fixed<float>());
    case kDouble: return out.Double(value.Fixed<double>());
    case kDecimal: return out.Bytes(DecimalBytes(value.Fixed<Int128>()));
    case kString:
    case kBinary: return out.Bytes(value.Text());
    case kStruct: return EncodeFields(value, type.children, out);
    case kList:
    case kMap: return EncodeItems(value, type, out);
    default: return out.Long(value.Units());
  }
}

class AvroEncoder final : public FileEncoder {
 public:
  AvroEncoder(std::vector<Field> columns, ObjectWriter& output, IdSource& ids)
      : columns_(std::move(columns)), output_(output), sync_(fmt::format("{:016x}", ids.Next())) {
    output_.Append(avro::HeaderBytes(SchemaBuilder().Record(columns_).dump(), {}, sync_, kCodec));
  }

  void Append(const ArrowSchema& schema, const ArrowArray& rows) override {
    for (std::int64_t row = 0; row < rows.length; ++row) {
      EncodeFields({schema, rows, row}, columns_, block_);
      ++count_;
      if (block_.Output().size() >= kBlockBytes) EndBlock();
    }
  }

  void Finish() override { EndBlock(); }

 private:
  void EndBlock() {
    output_.Append(avro::BlockBytes(std::exchange(count_, 0), std::exchange(block_, {}), sync_, kCodec));
  }

  const std::vector<Field> columns_;
  ObjectWriter& output_;
  const std::string sync_;
  avro::Encoder block_;
  std::size_t count_ = 0;
};

}  // namespace

std::unique_ptr<FileEncoder> OpenAvroEncoder(const std::vector<Field>& columns, ObjectWriter& output,
                                             IdSource& ids) {
  return std::make_unique<AvroEncoder>(columns, output, ids);
}

}  // namespace lochan::datafile

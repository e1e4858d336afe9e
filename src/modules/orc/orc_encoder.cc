// Writes ORC files with Apache ORC's library.

#include <orc/OrcFile.hh>
#include <utility>

#include "codec/arrow_reader.h"
#include "datafile/encoder.h"
#include "lochan/error.h"
#include "orc_zones.h"

namespace lochan::datafile {
namespace {

using enum TypeKind;
using Values = std::vector<ArrowValue>;

constexpr std::uint64_t kWriteBytes = std::uint64_t{256} << 10;
constexpr std::int64_t kMicrosPerSecond = 1'000'000;

class StoreOutput final : public orc::OutputStream {
 public:
  explicit StoreOutput(ObjectWriter& output) : output_(output) {}

  std::uint64_t getLength() const override { return size_; }
  std::uint64_t getNaturalWriteSize() const override { return kWriteBytes; }
  const std::string& getName() const override { return name_; }
  void write(const void* bytes, std::size_t size) override {
    output_.Append({static_cast<const char*>(bytes), size});
    size_ += size;
  }
  void close() override {}

 private:
  ObjectWriter& output_;
  std::uint64_t size_ = 0;
  std::string name_ = "the file";
};

std::unique_ptr<orc::Type> ToOrc(const Type& type) {
  const auto of = orc::createPrimitiveType;
  switch (type.kind) {
    case kBoolean: return of(orc::BOOLEAN);
    case kByte: return of(orc::BYTE);
    case kShort: return of(orc::SHORT);
    case kInt: return of(orc::INT);
    case kLong: return of(orc::LONG);
    case kFloat: return of(orc::FLOAT);
    case kDouble: return of(orc::DOUBLE);
    case kDecimal: return orc::createDecimalType(type.precision, type.scale);
    case kDate: return of(orc::DATE);
    // Spark cannot open a file that has ORC's own type for instants.
    case kTimestampTz:
    case kTimestamp: return of(orc::TIMESTAMP);
    case kString: return of(orc::STRING);
    case kList: return orc::createListType(ToOrc(type.children[0].type));
    case kMap: return orc::createMapType(ToOrc(type.children[0].type), ToOrc(type.children[1].type));
    case kStruct: break;
    default: return of(orc::BINARY);
  }
  std::unique_ptr<orc::Type> fields = orc::createStructType();
  for (const Field& field : type.children) fields->addStructField(field.name, ToOrc(field.type));
  return fields;
}

void Fill(orc::ColumnVectorBatch& batch, const Type& type, const Values& values);

// Of each struct, one field.
std::vector<Values> FieldsOf(const Values& structs, std::size_t width) {
  std::vector<Values> fields(width);
  for (const ArrowValue& value : structs) {
    for (std::size_t i = 0; i < width; ++i) fields[i].push_back(value.FieldAt(i));
  }
  return fields;
}

// Returns the items of all the lists or maps.
Values FillOffsets(orc::DataBuffer<std::int64_t>& offsets, const Values& collections) {
  Values items;
  offsets[0] = 0;
  for (std::size_t row = 0; row < collections.size(); ++row) {
    if (!collections[row].IsNull()) {
      for (const ArrowValue& item : collections[row].Items()) items.push_back(item);
    }
    offsets[row + 1] = std::ssize(items);
  }
  return items;
}

void FillNested(orc::ColumnVectorBatch& batch, const Type& type, const Values& values) {
  const std::vector<Field>& parts = type.children;
  if (auto* list = dynamic_cast<orc::ListVectorBatch*>(&batch))
    return Fill(*list->elements, parts[0].type, FillOffsets(list->offsets, values));
  auto* map = dynamic_cast<orc::MapVectorBatch*>(&batch);
  const std::vector<orc::ColumnVectorBatch*> children =
      map != nullptr ? std::vector{map->keys.get(), map->elements.get()}
                     : dynamic_cast<orc::StructVectorBatch&>(batch).fields;
  const auto fields = FieldsOf(map != nullptr ? FillOffsets(map->offsets, values) : values, parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) Fill(*children[i], parts[i].type, fields[i]);
}

void SetTimestamp(orc::TimestampVectorBatch& times, std::size_t row, std::int64_t micros) {
  const std::int64_t fraction = ((micros % kMicrosPerSecond) + kMicrosPerSecond) % kMicrosPerSecond;
  times.data[row] = (micros - fraction) / kMicrosPerSecond;
  times.nanoseconds[row] = fraction * 1000;
  // The format stores these as it does those of the second after.
  if (times.data[row] == -1 && fraction >= 1000) {
    throw Error(ErrorCode::kBadValue, {.what = "ORC cannot hold a time inside the last second of 1969",
                                       .next = "cut it to whole seconds, or write Parquet"});
  }
}

void SetValue(orc::ColumnVectorBatch& batch, const Type& type, std::size_t row, const ArrowValue& value) {
  if (type.IsFloatingPoint()) {
    dynamic_cast<orc::DoubleVectorBatch&>(batch).data[row] =
        type.kind == kFloat ? value.Fixed<float>() : value.Fixed<double>();
  } else if (auto* longs = dynamic_cast<orc::LongVectorBatch*>(&batch)) {
    longs->data[row] = type.kind == kBoolean ? std::int64_t{value.Flag()} : value.Units();
  } else if (auto* texts = dynamic_cast<orc::StringVectorBatch*>(&batch)) {
    texts->data[row] = const_cast<char*>(value.Text().data());
    texts->length[row] = std::ssize(value.Text());
  } else if (auto* times = dynamic_cast<orc::TimestampVectorBatch*>(&batch)) {
    SetTimestamp(*times, row, value.Units());
  } else if (auto* narrow = dynamic_cast<orc::Decimal64VectorBatch*>(&batch)) {
    narrow->values[row] = static_cast<std::int64_t>(value.Fixed<Int128>());
  } else {
    const auto unscaled = value.Fixed<Int128>();
    dynamic_cast<orc::Decimal128VectorBatch&>(batch).values[row] = {static_cast<std::int64_t>(unscaled >> 64),
                                                                    static_cast<std::uint64_t>(unscaled)};
  }
}

void Fill(orc::ColumnVectorBatch& batch, const Type& type, const Values& values) {
  batch.resize(values.size());
  batch.numElements = values.size();
  batch.hasNulls = false;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const bool is_null = values[row].IsNull();
    batch.notNull[row] = is_null ? 0 : 1;
    batch.hasNulls |= is_null;
    if (!is_null && !type.IsNested()) SetValue(batch, type, row, values[row]);
  }
  if (type.IsNested()) FillNested(batch, type, values);
}

class OrcEncoder final : public FileEncoder {
 public:
  OrcEncoder(const std::vector<Field>& columns, ObjectWriter& output)
      : row_{.kind = kStruct, .children = columns}, stream_(output) {}

  void Append(const ArrowSchema& schema, const ArrowArray& rows) override {
    Values values;
    for (std::int64_t row = 0; row < rows.length; ++row) values.emplace_back(schema, rows, row);
    Fill(*batch_, row_, values);
    writer_->add(*batch_);
  }

  void Finish() override { writer_->close(); }

 private:
  const Type row_;
  StoreOutput stream_;
  const std::unique_ptr<orc::Type> type_ = ToOrc(row_);
  const std::unique_ptr<orc::Writer> writer_ = orc::createWriter(*type_, &stream_, orc::WriterOptions());
  const std::unique_ptr<orc::ColumnVectorBatch> batch_ = writer_->createRowBatch(1);
};

}  // namespace

// The caller owns the result.
extern "C" FileEncoder* LochanWriteOrc(const std::vector<Field>* columns, ObjectWriter* output) {
  FindTimeZones();
  return std::make_unique<OrcEncoder>(*columns, *output).release();
}

}  // namespace lochan::datafile

#include "bridge.h"

#include <arrow/c/bridge.h>
#include <arrow/flight/types.h>
#include <arrow/util/byte_size.h>
#include <fmt/format.h>

#include <utility>

namespace lochan::flight {
namespace {

using arrow::flight::FlightStatusCode;
using arrow::flight::MakeFlightError;
using Kind = Parameter::Kind;

// gRPC's clients take 4 MB unless they are told otherwise.
constexpr std::int64_t kMessageBytes = 2 << 20;

class RowsReader final : public arrow::RecordBatchReader {
 public:
  RowsReader(std::shared_ptr<arrow::Schema> schema, std::unique_ptr<server::SqlRows> rows)
      : schema_(std::move(schema)), rows_(std::move(rows)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    return Guarded([&] {
      if (ArrowArray array{}; !rest_ && rows_->Next(&array))
        rest_ = OrThrow(arrow::ImportRecordBatch(&array, schema_));
      *batch = rest_;
      if (!rest_) return arrow::Status::OK();
      const auto bytes = [&] { return arrow::util::ReferencedBufferSize(**batch).ValueOr(0); };
      while ((*batch)->num_rows() > 1 && bytes() > kMessageBytes)
        *batch = rest_->Slice(0, (*batch)->num_rows() / 2);
      rest_ = *batch == rest_ ? nullptr : rest_->Slice((*batch)->num_rows());
      return arrow::Status::OK();
    });
  }

 private:
  const std::shared_ptr<arrow::Schema> schema_;
  const std::unique_ptr<server::SqlRows> rows_;
  std::shared_ptr<arrow::RecordBatch> rest_;
};

Parameter Of(Kind kind, std::string text) {
  Parameter parameter(std::move(text));
  parameter.kind = kind;
  return parameter;
}

Parameter ToParameter(const arrow::Scalar& value) {
  const arrow::Type::type type = value.type->id();
  if (!value.is_valid) return {};
  if (const auto* bytes = dynamic_cast<const arrow::BaseBinaryScalar*>(&value)) {
    const bool is_text = arrow::is_string(type) || type == arrow::Type::STRING_VIEW;
    return Of(is_text ? Kind::kString : Kind::kBytes, std::string(bytes->view()));
  }
  if (arrow::is_integer(type) || arrow::is_decimal(type)) {
    std::string text = value.ToString();
    const Kind kind = text.find('E') == std::string::npos ? Kind::kExact : Kind::kString;
    return Of(kind, std::move(text));
  }
  if (const auto* choice = dynamic_cast<const arrow::UnionScalar*>(&value))
    return ToParameter(*choice->child_value());
  if (const auto* list = dynamic_cast<const arrow::ListScalar*>(&value)) {
    Parameter parameter = Of(Kind::kList, "");
    for (std::int64_t i = 0; i < list->value->length(); ++i)
      parameter.items.push_back(ToParameter(*OrThrow(list->value->GetScalar(i))));
    return parameter;
  }
  switch (type) {
    case arrow::Type::BOOL: return Of(Kind::kBoolean, value.ToString());
    case arrow::Type::FLOAT:
    case arrow::Type::DOUBLE: return Of(Kind::kDouble, value.ToString());
    case arrow::Type::DATE32:
    case arrow::Type::DATE64: return Of(Kind::kDate, value.ToString());
    case arrow::Type::TIME32:
    case arrow::Type::TIME64: return Of(Kind::kTime, value.ToString());
    case arrow::Type::TIMESTAMP: {
      const auto& time = dynamic_cast<const arrow::TimestampScalar&>(value);
      const auto& stamp = dynamic_cast<const arrow::TimestampType&>(*value.type);
      const std::string text = arrow::TimestampScalar(time.value, stamp.unit()).ToString();
      return stamp.timezone().empty() ? Of(Kind::kTimestamp, text) : Of(Kind::kInstant, text + "+00:00");
    }
    case arrow::Type::DICTIONARY:
      return ToParameter(*OrThrow(dynamic_cast<const arrow::DictionaryScalar&>(value).GetEncodedValue()));
    default:
      throw Error(ErrorCode::kUnsupported,
                  {.what = fmt::format("a parameter cannot be of the type {}", value.type->ToString()),
                   .next = "bind it as text, and CAST it"});
  }
}

}  // namespace

arrow::Status ToStatus(const Error& error) {
  using enum ErrorCode;
  switch (error.Code()) {
    case kDenied:
    case kReadOnly: return MakeFlightError(FlightStatusCode::Unauthorized, error.what());
    case kNotFound: return arrow::Status::KeyError(error.what());
    case kAlreadyExists: return arrow::Status::AlreadyExists(error.what());
    case kUnsupported: return arrow::Status::NotImplemented(error.what());
    case kBusy:
    case kConflict: return MakeFlightError(FlightStatusCode::Unavailable, error.what());
    case kCancelled: return MakeFlightError(FlightStatusCode::Cancelled, error.what());
    case kCorrupt:
    case kIo:
    case kCommitUnknown:
    case kInternal: return MakeFlightError(FlightStatusCode::Internal, error.what());
    default: return arrow::Status::Invalid(error.what());
  }
}

std::shared_ptr<arrow::Schema> SchemaOf(server::SqlService& service, const std::string& user,
                                        const std::string& handle) {
  if (handle.empty()) return arrow::schema(arrow::FieldVector());
  ArrowSchema schema{};
  service.ExportSchema(user, handle, &schema);
  return OrThrow(arrow::ImportSchema(&schema));
}

std::shared_ptr<arrow::RecordBatchReader> ReaderOf(server::SqlService& service,
                                                   const server::SqlClient& client,
                                                   const std::string& handle) {
  std::shared_ptr<arrow::Schema> schema = SchemaOf(service, client.user, handle);
  return std::make_shared<RowsReader>(std::move(schema), service.Fetch(client, handle));
}

std::shared_ptr<arrow::Schema> TrySchema(server::SqlService& service, const server::SqlClient& client,
                                         const std::string& script) {
  const std::string handle = service.Try(client, script).handle;
  std::shared_ptr<arrow::Schema> schema = SchemaOf(service, client.user, handle);
  if (!handle.empty()) service.Cancel(client.user, handle);
  return schema;
}

// The driver would cut a number to fit a narrow type, and takes every time for milliseconds.
std::shared_ptr<arrow::DataType> ParameterType(const Type& type) {
  using enum TypeKind;
  switch (type.kind) {
    case kBoolean: return arrow::boolean();
    case kByte:
    case kShort:
    case kInt:
    case kLong: return arrow::int64();
    case kFloat:
    case kDouble: return arrow::float64();
    case kDecimal: return arrow::decimal128(arrow::Decimal128Type::kMaxPrecision, type.scale);
    case kDate: return arrow::date32();
    case kTime: return arrow::time32(arrow::TimeUnit::MILLI);
    case kTimestamp: return arrow::timestamp(arrow::TimeUnit::MILLI);
    case kTimestampTz: return arrow::timestamp(arrow::TimeUnit::MILLI, "UTC");
    case kBinary: return arrow::binary();
    default: return arrow::utf8();
  }
}

void AppendValues(const arrow::RecordBatch& batch, Values& values) {
  if (const arrow::Status status = batch.ValidateFull(); !status.ok())
    throw Error(ErrorCode::kInvalid, {.what = "the parameters are damaged: " + status.message()});
  for (std::int64_t row = 0; row < batch.num_rows(); ++row) {
    std::vector<Parameter>& parameters = values.emplace_back();
    for (const auto& column : batch.columns())
      parameters.push_back(ToParameter(*OrThrow(column->GetScalar(row))));
  }
}

}  // namespace lochan::flight

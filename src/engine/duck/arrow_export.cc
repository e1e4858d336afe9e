#include "engine/duck/arrow_export.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "duckdb/function/table/arrow/arrow_duck_schema.hpp"
#include "engine/duck/own_types.h"

namespace lochan::engine {
namespace {

using duckdb::idx_t;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;

constexpr idx_t kBatchRows = 122'880;
constexpr std::size_t kBatchBytes = std::size_t{16} << 20;

// Arrow's plainest types, with instants in UTC.
duckdb::ClientProperties Properties(duckdb::ClientContext& context) {
  duckdb::ClientProperties properties;
  properties.client_context = &context;
  return properties;
}

LogicalType Exported(const LogicalType& type) {
  if (IsVariant(type)) return LogicalType::JSON();
  using enum LogicalTypeId;
  switch (type.id()) {
    case UHUGEINT:
    case BIGNUM:
    case BIT:
    case ENUM:
    case UNION:
    case TIME_TZ: return LogicalType::VARCHAR;
    case LIST: return LogicalType::LIST(Exported(duckdb::ListType::GetChildType(type)));
    case ARRAY: return LogicalType::LIST(Exported(duckdb::ArrayType::GetChildType(type)));
    case MAP: return LogicalType::MAP(Exported(duckdb::ListType::GetChildType(type)));
    case STRUCT: break;
    default: return type;
  }
  auto fields = duckdb::StructType::GetChildTypes(type);
  for (std::size_t i = 0; i < fields.size(); ++i)
    fields[i] = {fields[i].first.empty() ? fmt::format("col{}", i + 1) : fields[i].first,
                 Exported(fields[i].second)};
  return LogicalType::STRUCT(std::move(fields));
}

duckdb::vector<LogicalType> Exported(duckdb::vector<LogicalType> types) {
  for (LogicalType& type : types) type = Exported(type);
  return types;
}

// To DuckDB these are timestamps with no zone.
void MarkZonedNanos(const LogicalType& type, ArrowSchema& schema) {
  if (type == ZonedNanosType()) schema.format = "tsn:UTC";
  const bool is_struct = type.id() == LogicalTypeId::STRUCT;
  for (std::int64_t i = 0; i < schema.n_children; ++i) {
    MarkZonedNanos(
        is_struct ? duckdb::StructType::GetChildType(type, i) : duckdb::ListType::GetChildType(type),
        *schema.children[i]);
  }
}

std::size_t TextBytes(duckdb::Vector& texts, idx_t count) {
  duckdb::UnifiedVectorFormat format;
  texts.ToUnifiedFormat(count, format);
  const auto* values = duckdb::UnifiedVectorFormat::GetData<duckdb::string_t>(format);
  std::size_t bytes = 0;
  for (idx_t row = 0; row < count; ++row) {
    const idx_t index = format.sel->get_index(row);
    if (format.validity.RowIsValid(index)) bytes += values[index].GetSize();
  }
  return bytes;
}

// Near enough to keep a batch far below what 32-bit offsets reach.
std::size_t BytesOf(duckdb::Vector& values, idx_t count) {
  const duckdb::PhysicalType type = values.GetType().InternalType();
  if (type == duckdb::PhysicalType::VARCHAR) return (count * sizeof(std::int32_t)) + TextBytes(values, count);
  std::size_t bytes = count * duckdb::GetTypeIdSize(type);
  if (values.GetType().IsNested()) values.Flatten(count);
  if (type == duckdb::PhysicalType::LIST)
    bytes += BytesOf(duckdb::ListVector::GetEntry(values), duckdb::ListVector::GetListSize(values));
  if (type == duckdb::PhysicalType::STRUCT) {
    for (const auto& field : duckdb::StructVector::GetEntries(values)) bytes += BytesOf(*field, count);
  }
  return bytes;
}

}  // namespace

SharedSchema ExportSchema(duckdb::ClientContext& context, const QueryShape& shape) {
  const duckdb::vector<LogicalType> types = Exported(shape.types);
  duckdb::ClientProperties properties = Properties(context);
  ArrowSchema schema = {};
  duckdb::ArrowConverter::ToArrowSchema(&schema, types, shape.names, properties);
  for (std::size_t i = 0; i < types.size(); ++i) MarkZonedNanos(types[i], *schema.children[i]);
  return Own(schema);
}

BatchBuilder::BatchBuilder(duckdb::ClientContext& context, const duckdb::vector<LogicalType>& types)
    : context_(context), types_(Exported(types)) {}

void BatchBuilder::Append(duckdb::DataChunk& chunk) {
  duckdb::DataChunk exported;
  exported.InitializeEmpty(types_);
  exported.SetCardinality(chunk);
  for (idx_t i = 0; i < types_.size(); ++i) {
    if (chunk.data[i].GetType() == types_[i]) {
      exported.data[i].Reference(chunk.data[i]);
    } else {
      exported.data[i].Initialize(false, chunk.size());
      duckdb::VectorOperations::Cast(context_, chunk.data[i], exported.data[i], chunk.size());
    }
    bytes_ += BytesOf(exported.data[i], chunk.size());
  }
  if (!appender_) {
    appender_.emplace(types_, std::max(last_rows_, chunk.size()), Properties(context_),
                      std::unordered_map<idx_t, const duckdb::shared_ptr<duckdb::ArrowTypeExtensionData>>());
  }
  appender_->Append(exported, 0, chunk.size(), chunk.size());
}

bool BatchBuilder::IsFull() const {
  return appender_ && (appender_->RowCount() >= kBatchRows || bytes_ >= kBatchBytes);
}

std::optional<SizedBatch> BatchBuilder::Finish() {
  if (!appender_) return std::nullopt;
  last_rows_ = appender_->RowCount();
  ArrowArray array = appender_->Finalize();
  appender_.reset();
  return SizedBatch{Own(array), std::exchange(bytes_, 0)};
}

}  // namespace lochan::engine

#include "engine/duck/arrow_export.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <limits>
#include <utility>

#include "duckdb/common/arrow/arrow_appender.hpp"
#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "engine/duck/own_types.h"
#include "engine/duck/text_copy.h"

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

// Near enough to keep a batch far below what 32-bit offsets reach.
std::size_t BytesOf(duckdb::Vector& values, idx_t count) {
  const duckdb::PhysicalType type = values.GetType().InternalType();
  std::size_t bytes = count * duckdb::GetTypeIdSize(type);
  if (type == duckdb::PhysicalType::VARCHAR) {
    duckdb::UnifiedVectorFormat texts;
    values.ToUnifiedFormat(count, texts);
    bytes += TextBytes(texts, count);
  }
  if (values.GetType().IsNested()) values.Flatten(count);
  if (type == duckdb::PhysicalType::LIST)
    bytes += BytesOf(duckdb::ListVector::GetEntry(values), duckdb::ListVector::GetListSize(values));
  if (type == duckdb::PhysicalType::STRUCT) {
    for (const auto& field : duckdb::StructVector::GetEntries(values)) bytes += BytesOf(*field, count);
  }
  return bytes;
}

// DuckDB's own grows its buffer for each string. Returns the bytes that were added.
std::size_t AppendTexts(duckdb::Vector& values, idx_t count, duckdb::ArrowAppendData& column) {
  duckdb::UnifiedVectorFormat texts;
  values.ToUnifiedFormat(count, texts);
  duckdb::ArrowBuffer& bytes = column.GetAuxBuffer();
  const std::size_t start = bytes.size();
  const std::size_t end = start + TextBytes(texts, count);
  if (end > std::numeric_limits<std::int32_t>::max()) {
    throw Error(ErrorCode::kLimit,
                {.what = "2,048 values of one column take over 2 GB, which is too much for a batch",
                 .next = "read fewer rows at a time"});
  }
  column.AppendValidity(texts, 0, count);
  bytes.reserve(end + kCopySlack);
  bytes.resize(end);
  column.GetMainBuffer().resize((column.row_count + count + 1) * sizeof(std::int32_t));
  std::int32_t* offsets = column.GetMainBuffer().GetData<std::int32_t>() + column.row_count;
  char* const first = bytes.GetData<char>();
  char* next = first + start;
  offsets[0] = static_cast<std::int32_t>(start);
  for (idx_t row = 0; row < count; ++row) {
    const idx_t index = texts.sel->get_index(row);
    if (texts.validity.RowIsValid(index))
      next = CopyText(duckdb::UnifiedVectorFormat::GetData<duckdb::string_t>(texts)[index], next);
    offsets[row + 1] = static_cast<std::int32_t>(next - first);
  }
  column.row_count += count;
  return end - start + (count * sizeof(std::int32_t));
}

// New memory comes quicker in one request than a page at a time. It is only a hint, which old kernels refuse.
void Prepare(duckdb::ArrowBuffer& buffer, std::size_t bytes) {
  constexpr int kPopulateWrite = 23;
  constexpr std::size_t kPageBytes = 4096;
  if (bytes < 16 * kPageBytes) return;
  buffer.reserve(bytes);
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(buffer.data()) % kPageBytes;
  madvise(buffer.data() + skipped, (bytes - skipped) / kPageBytes * kPageBytes, kPopulateWrite);
}

LogicalType RowType(const duckdb::vector<LogicalType>& types) {
  duckdb::child_list_t<LogicalType> fields;
  for (const LogicalType& type : types) fields.emplace_back(std::to_string(fields.size()), Exported(type));
  return LogicalType::STRUCT(std::move(fields));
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
    : context_(context), type_(RowType(types)), last_sizes_(types.size()) {}

void BatchBuilder::Start(idx_t rows) {
  duckdb::ClientProperties properties = Properties(context_);
  rows_ = duckdb::ArrowAppender::InitializeChild(type_, rows, properties);
  for (std::size_t i = 0; i < last_sizes_.size(); ++i) {
    Prepare(rows_->child_data[i]->GetMainBuffer(), last_sizes_[i].first);
    Prepare(rows_->child_data[i]->GetAuxBuffer(), last_sizes_[i].second);
  }
}

void BatchBuilder::Append(duckdb::DataChunk& chunk) {
  const idx_t count = chunk.size();
  if (!rows_) Start(count);
  for (idx_t i = 0; i < chunk.ColumnCount(); ++i) {
    const LogicalType& type = duckdb::StructType::GetChildType(type_, i);
    std::optional<duckdb::Vector> cast;
    if (chunk.data[i].GetType() != type)
      duckdb::VectorOperations::Cast(context_, chunk.data[i], cast.emplace(type, count), count);
    duckdb::Vector& values = cast ? *cast : chunk.data[i];
    duckdb::ArrowAppendData& column = *rows_->child_data[i];
    if (type.InternalType() == duckdb::PhysicalType::VARCHAR) {
      bytes_ += AppendTexts(values, count, column);
    } else {
      bytes_ += BytesOf(values, count);
      column.append_vector(column, values, 0, count, count);
    }
  }
  rows_->row_count += count;
}

bool BatchBuilder::IsFull() const {
  return rows_ && (rows_->row_count >= kBatchRows || bytes_ >= kBatchBytes);
}

std::optional<SizedBatch> BatchBuilder::Finish() {
  if (!rows_) return std::nullopt;
  for (std::size_t i = 0; i < last_sizes_.size(); ++i) {
    duckdb::ArrowAppendData& column = *rows_->child_data[i];
    last_sizes_[i] = {column.GetMainBuffer().size(), column.GetAuxBuffer().size()};
  }
  // The array lies in what its release frees.
  ArrowArray array = *duckdb::ArrowAppender::FinalizeChild(type_, std::move(rows_));
  array.buffers[0] = nullptr;
  return SizedBatch{Own(array), std::exchange(bytes_, 0)};
}

}  // namespace lochan::engine

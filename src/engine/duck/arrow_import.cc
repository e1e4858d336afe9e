#include "engine/duck/arrow_import.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "base/text.h"
#include "engine/duck/errors.h"
#include "engine/duck/own_types.h"

namespace lochan::engine {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;

// DuckDB would cut an instant in nanoseconds down to microseconds.
LogicalType WithZonedNanos(const LogicalType& type, const ArrowSchema& schema) {
  if (schema.dictionary != nullptr) return type;
  if (type.id() == LogicalTypeId::TIMESTAMP_TZ && std::string_view(schema.format).starts_with("tsn:"))
    return ZonedNanosType();
  if (std::string_view(schema.format) == "+r") return type;
  const auto first = [&](const LogicalType& child) { return WithZonedNanos(child, *schema.children[0]); };
  switch (type.id()) {
    case LogicalTypeId::LIST: return LogicalType::LIST(first(duckdb::ListType::GetChildType(type)));
    case LogicalTypeId::MAP: return LogicalType::MAP(first(duckdb::ListType::GetChildType(type)));
    case LogicalTypeId::ARRAY:
      return LogicalType::ARRAY(first(duckdb::ArrayType::GetChildType(type)),
                                duckdb::ArrayType::GetSize(type));
    case LogicalTypeId::STRUCT: break;
    default: return type;
  }
  auto fields = duckdb::StructType::GetChildTypes(type);
  for (std::size_t i = 0; i < fields.size(); ++i)
    fields[i].second = WithZonedNanos(fields[i].second, *schema.children[i]);
  return LogicalType::STRUCT(std::move(fields));
}

duckdb::shared_ptr<duckdb::ArrowType> LayoutOf(duckdb::ClientContext& context, ArrowSchema& column,
                                               const std::string& name) {
  try {
    auto layout = duckdb::ArrowType::GetArrowLogicalType(context, column);
    layout->ThrowIfInvalid();
    return layout;
  } catch (const std::exception& exception) {
    throw Error(ErrorCode::kUnsupported,
                {.what = fmt::format("column {} has an Arrow type that cannot be read: {}", DisplayName(name),
                                     FromDuckDb(exception).Text().what),
                 .next = "cast it to another type, or leave it out"});
  }
}

}  // namespace

ArrowColumns::ArrowColumns(duckdb::ClientContext& context, const ArrowSchema& schema) {
  for (std::int64_t i = 0; i < schema.n_children; ++i) {
    ArrowSchema& column = *schema.children[i];
    const bool is_named = column.name != nullptr && *column.name != '\0';
    names.push_back(is_named ? column.name : fmt::format("col{}", i + 1));
    const auto& layout = layouts[i] = LayoutOf(context, column, names.back());
    types.push_back(WithZonedNanos(layout->GetDuckType(true), column));
  }
}

ArrowSlice::ArrowSlice(duckdb::ClientContext& context, const BatchRange& range,
                       duckdb::vector<duckdb::column_t> chosen)
    : state_(duckdb::make_uniq<duckdb::ArrowArrayWrapper>(), context), end_(range.end) {
  state_.chunk->arrow_array = Share(range.batch);
  state_.chunk_offset = range.begin;
  state_.column_ids = std::move(chosen);
}

bool ArrowSlice::Read(const ArrowColumns& columns, duckdb::DataChunk& chunk) {
  if (state_.chunk_offset == end_) return false;
  chunk.SetCardinality(std::min<duckdb::idx_t>(STANDARD_VECTOR_SIZE, end_ - state_.chunk_offset));
  duckdb::ArrowTableFunction::ArrowToDuckDB(state_, columns.layouts, chunk, false);
  state_.chunk_offset += chunk.size();
  return true;
}

}  // namespace lochan::engine

#include "engine/duck/chunk_batch.h"

#include <algorithm>

#include "base/json_string.h"
#include "base/text.h"
#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "engine/duck/own_types.h"
#include "engine/duck/types.h"

namespace lochan::engine {
namespace {

using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::LogicalTypeId;

void AppendNumber(std::string_view text, std::string& out) {
  if (text.ends_with("nan")) {
    out += "\"NaN\"";
  } else if (text.ends_with("inf")) {
    out += text.starts_with('-') ? "\"-Infinity\"" : "\"Infinity\"";
  } else {
    // DuckDB writes a DECIMAL(2,2) as .50.
    const std::size_t digits = text.starts_with('-') ? 1 : 0;
    out += text.substr(0, digits);
    if (text[digits] == '.') out += '0';
    out += text.substr(digits);
  }
}

}  // namespace

ChunkBatch::ChunkBatch(duckdb::ClientContext& context, duckdb::DataChunk& chunk)
    : context_(context), chunk_(chunk) {
  chunk_.Flatten();
}

bool ChunkBatch::IsNull(std::size_t row, std::size_t column) const {
  return FlatVector::IsNull(chunk_.data[column], row);
}

std::string_view ChunkBatch::Text(std::size_t row, std::size_t column) const {
  return IsNull(row, column) ? std::string_view() : TextOf({chunk_.data[column], chunk_.size()}, row);
}

void ChunkBatch::AppendJson(std::size_t row, std::size_t column, std::string& out) const {
  AppendValue({chunk_.data[column], chunk_.size()}, row, out);
}

void ChunkBatch::AppendTexts(std::vector<TextRow>& rows) const {
  for (std::size_t row = 0; row < RowCount(); ++row) {
    TextRow& values = rows.emplace_back(chunk_.ColumnCount());
    for (std::size_t column = 0; column < values.size(); ++column) {
      if (!IsNull(row, column)) values[column] = Text(row, column);
    }
  }
}

std::string_view ChunkBatch::TextOf(Values values, idx_t row) const {
  const auto [entry, is_new] = texts_.try_emplace(
      &values.vector,
      IsVariant(values.vector.GetType()) ? duckdb::LogicalType::JSON() : duckdb::LogicalType::VARCHAR,
      values.count);
  duckdb::Vector& texts = entry->second;
  if (is_new) {
    duckdb::VectorOperations::Cast(context_, values.vector, texts, values.count);
    texts.Flatten(values.count);
  }
  const duckdb::string_t& text = FlatVector::GetData<duckdb::string_t>(texts)[row];
  return {text.GetData(), text.GetSize()};
}

void ChunkBatch::AppendValue(Values values, idx_t row, std::string& out) const {
  duckdb::Vector& vector = values.vector;
  if (vector.GetVectorType() != duckdb::VectorType::FLAT_VECTOR) vector.Flatten(values.count);
  if (FlatVector::IsNull(vector, row)) {
    out += "null";
    return;
  }
  const duckdb::LogicalType& type = vector.GetType();
  switch (IsVariant(type) ? LogicalTypeId::VARIANT : type.id()) {
    case LogicalTypeId::BOOLEAN:
    case LogicalTypeId::VARIANT: out += TextOf(values, row); return;
    case LogicalTypeId::BLOB:
      if (OwnType(type)) break;
      AppendJsonString(ToHex(std::get<std::string>(ReadValue(vector, row))), out);
      return;
    case LogicalTypeId::STRUCT: AppendFields(values, row, !duckdb::StructType::IsUnnamed(type), out); return;
    case LogicalTypeId::LIST:
    case LogicalTypeId::MAP:
      AppendItems({duckdb::ListVector::GetEntry(vector), duckdb::ListVector::GetListSize(vector)},
                  FlatVector::GetData<duckdb::list_entry_t>(vector)[row], type.id() == LogicalTypeId::MAP,
                  out);
      return;
    case LogicalTypeId::ARRAY: {
      const idx_t size = duckdb::ArrayType::GetSize(type);
      AppendItems({duckdb::ArrayVector::GetEntry(vector), values.count * size}, {row * size, size}, false,
                  out);
      return;
    }
    case LogicalTypeId::DATE:
    case LogicalTypeId::TIMESTAMP:
    case LogicalTypeId::TIMESTAMP_TZ:
    case LogicalTypeId::TIMESTAMP_SEC:
    case LogicalTypeId::TIMESTAMP_MS:
    case LogicalTypeId::TIMESTAMP_NS: AppendMoment(values, row, out); return;
    default: break;
  }
  if (type.IsNumeric()) {
    AppendNumber(TextOf(values, row), out);
  } else {
    AppendJsonString(TextOf(values, row), out);
  }
}

void ChunkBatch::AppendItems(Values items, duckdb::list_entry_t range, bool are_pairs,
                             std::string& out) const {
  out += '[';
  for (idx_t i = 0; i < range.length; ++i) {
    if (i > 0) out += ',';
    if (are_pairs) {
      AppendFields(items, range.offset + i, false, out);
    } else {
      AppendValue(items, range.offset + i, out);
    }
  }
  out += ']';
}

void ChunkBatch::AppendFields(Values values, idx_t row, bool with_names, std::string& out) const {
  values.vector.Flatten(values.count);
  const auto& fields = duckdb::StructVector::GetEntries(values.vector);
  out += with_names ? '{' : '[';
  for (idx_t i = 0; i < fields.size(); ++i) {
    if (i > 0) out += ',';
    if (with_names) {
      AppendJsonString(duckdb::StructType::GetChildName(values.vector.GetType(), i), out);
      out += ':';
    }
    AppendValue({*fields[i], values.count}, row, out);
  }
  out += with_names ? '}' : ']';
}

void ChunkBatch::AppendMoment(Values values, idx_t row, std::string& out) const {
  const duckdb::LogicalType& type = values.vector.GetType();
  const Value value = ReadValue(values.vector, row);
  const std::int64_t ticks = std::get<std::int64_t>(value);
  const bool is_finite = type.id() == LogicalTypeId::DATE
                             ? duckdb::Value::IsFinite(duckdb::date_t(static_cast<std::int32_t>(ticks)))
                             : duckdb::Value::IsFinite(duckdb::timestamp_t(ticks));
  const Type nearest = ToField({}, type).type;
  if (is_finite && ToDuckType(nearest) == type) {
    AppendJsonString(ToText(value, nearest), out);
    return;
  }
  std::string text(TextOf(values, row));
  std::ranges::replace(text, ' ', 'T');
  AppendJsonString(text, out);
}

}  // namespace lochan::engine

#include "engine/duck/arrow_import.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <ranges>
#include <string_view>
#include <utility>

#include "base/text.h"
#include "base/utf8.h"
#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "engine/duck/errors.h"
#include "engine/duck/own_types.h"

namespace lochan::engine {
namespace {

using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::LogicalType;
using Kind = ArrowLayout::Kind;

std::string NameOf(const ArrowSchema& field, std::size_t place) {
  return field.name != nullptr && *field.name != '\0' ? field.name : fmt::format("col{}", place + 1);
}

ArrowLayout LeafLayout(duckdb::ClientContext& context, ArrowSchema& schema) {
  const std::string format = schema.format;
  if (format == "n") return {Kind::kNull, format, LogicalType::SQLNULL};
  if (format == "ttn") return {Kind::kNanoTime, format, LogicalType::TIME};
  duckdb::shared_ptr<duckdb::ArrowType> leaf = duckdb::ArrowType::GetArrowLogicalType(context, schema);
  leaf->ThrowIfInvalid();
  // DuckDB would cut an instant in nanoseconds down to microseconds.
  const bool is_zoned_nanos = format.starts_with("tsn:") && format != "tsn:";
  return {Kind::kLeaf, format, is_zoned_nanos ? ZonedNanosType() : leaf->GetDuckType(), leaf};
}

ArrowLayout LayoutOf(duckdb::ClientContext& context, ArrowSchema& schema) {
  const std::string format = schema.format;
  if (schema.dictionary != nullptr) {
    const ArrowLayout values = LayoutOf(context, *schema.dictionary);
    return {Kind::kDictionary, format, values.type, {}, {values}};
  }
  if (!format.starts_with('+')) return LeafLayout(context, schema);
  if (format.starts_with("+u") || schema.n_children == 0)
    throw Error(ErrorCode::kUnsupported, {.what = "a union, or a struct with no fields"});
  ArrowLayout layout{Kind::kList, format};
  duckdb::child_list_t<LogicalType> fields;
  for (std::int64_t i = 0; i < schema.n_children; ++i) {
    layout.children.push_back(LayoutOf(context, *schema.children[i]));
    fields.emplace_back(NameOf(*schema.children[i], i), layout.children.back().type);
  }
  const LogicalType last = fields.back().second;
  if (format == "+s" || format == "+r") {
    layout.kind = format == "+s" ? Kind::kStruct : Kind::kRuns;
    layout.type = format == "+s" ? LogicalType::STRUCT(fields) : last;
  } else if (format == "+m") {
    layout.type = LogicalType::MAP(duckdb::StructType::GetChildType(last, 0),
                                   duckdb::StructType::GetChildType(last, 1));
  } else {
    layout.type = LogicalType::LIST(last);
  }
  return layout;
}

// The interface has no way to tell a batch's own type, so this is all that can be checked.
void CheckShape(bool fits) {
  if (fits) return;
  throw Error(ErrorCode::kBadValue, {.what = "a batch does not match the schema of its stream",
                                     .next = "cast every batch to that schema"});
}

std::int64_t BufferCount(const ArrowLayout& layout) {
  const std::string_view format = layout.format;
  if (layout.kind == Kind::kNull || layout.kind == Kind::kRuns) return 0;
  if (format == "+s" || format.starts_with("+w")) return 1;
  const bool has_third =
      format.starts_with("+v") || format.starts_with('v') || format.find_first_of("uUzZ") == 0;
  return has_third ? 3 : 2;
}

template <typename T>
T At(const ArrowArray& array, int buffer, std::int64_t slot) {
  return static_cast<const T*>(array.buffers[buffer])[slot];
}

std::int64_t IntegerAt(char format, const ArrowArray& array, int buffer, std::int64_t slot) {
  switch (format) {
    case 'c':
    case 'C': return At<std::uint8_t>(array, buffer, slot);
    case 's':
    case 'S': return At<std::uint16_t>(array, buffer, slot);
    case 'i':
    case 'I': return At<std::uint32_t>(array, buffer, slot);
    default: return At<std::int64_t>(array, buffer, slot);
  }
}

// Calls `visit` with each row that is NULL.
void ForNulls(const ArrowArray& array, std::int64_t first, idx_t count, const auto& visit) {
  if (array.null_count == 0 || array.buffers[0] == nullptr) return;
  for (idx_t row = 0; row < count; ++row) {
    if ((At<std::uint8_t>(array, 0, (first + row) / 8) >> (first + row) % 8 & 1) == 0) visit(row);
  }
}

// Where one list's items start, and how many they are.
duckdb::list_entry_t ItemsAt(std::string_view format, const ArrowArray& array, std::int64_t slot) {
  if (format.starts_with("+w:")) {
    const idx_t size = std::strtoull(&format[3], nullptr, 10);
    return {slot * size, size};
  }
  const char width = format.ends_with('L') ? 'l' : 'i';
  const idx_t start = IntegerAt(width, array, 1, slot);
  return {start, format.starts_with("+v") ? IntegerAt(width, array, 2, slot)
                                          : IntegerAt(width, array, 1, slot + 1) - start};
}

// A file with other bytes in a string could not be read again. Most strings lie end to end, and are checked
// so.
void CheckText(const ArrowLayout& layout, const ArrowArray& array, std::int64_t first, idx_t count,
               const duckdb::Vector& texts) {
  if (layout.format == "u" || layout.format == "U") {
    const char width = layout.format == "u" ? 'i' : 'l';
    const auto offset = [&](idx_t row) { return IntegerAt(width, array, 1, first + row); };
    const auto* bytes = static_cast<const char*>(array.buffers[2]);
    const std::string_view all(bytes + offset(0), bytes + offset(count));
    const auto cuts_a_letter = [&](idx_t row) {
      return offset(row) < offset(count) && (bytes[offset(row)] & 0xc0) == 0x80;
    };
    if (IsUtf8(all) && std::ranges::none_of(std::views::iota(idx_t{0}, count), cuts_a_letter)) return;
  }
  for (idx_t row = 0; row < count; ++row) {
    const duckdb::string_t& text = FlatVector::GetData<duckdb::string_t>(texts)[row];
    if (!FlatVector::IsNull(texts, row) && !IsUtf8({text.GetData(), text.GetSize()}))
      throw Error(ErrorCode::kBadValue,
                  {.what = "a string is not UTF-8", .next = "decode it, or give it as binary"});
  }
}

// Tables hold microseconds, and Polars has no other unit than this.
void ReadNanoTimes(const ArrowArray& array, std::int64_t first, idx_t count, duckdb::Vector& out) {
  for (idx_t row = 0; row < count; ++row) {
    const auto nanos = At<std::int64_t>(array, 1, first + row);
    if (nanos % 1000 != 0 && !FlatVector::IsNull(out, row))
      throw Error(ErrorCode::kBadValue,
                  {.what = "a time of day has nanoseconds", .next = "round it to microseconds"});
    FlatVector::GetData<duckdb::dtime_t>(out)[row] = duckdb::dtime_t(nanos / 1000);
  }
}

}  // namespace

ArrowColumns::ArrowColumns(duckdb::ClientContext& context, const ArrowSchema& schema) {
  for (std::int64_t i = 0; i < schema.n_children; ++i) {
    names.push_back(NameOf(*schema.children[i], i));
    try {
      types.push_back(layouts.emplace_back(LayoutOf(context, *schema.children[i])).type);
    } catch (const std::exception& exception) {
      throw Error(ErrorCode::kUnsupported,
                  {.what = fmt::format("column {} has an Arrow type that cannot be read: {}",
                                       DisplayName(names.back()), FromDuckDb(exception).Text().what),
                   .next = "cast it to another type, or leave it out"});
    }
  }
}

ArrowSlice::ArrowSlice(duckdb::ClientContext& context, BatchRange range,
                       duckdb::vector<duckdb::column_t> chosen)
    : rest_(std::move(range)), chosen_(std::move(chosen)), leaves_(context) {
  leaves_.owned_data = duckdb::make_shared_ptr<duckdb::ArrowArrayWrapper>();
  leaves_.owned_data->arrow_array = Share(rest_.batch);
}

bool ArrowSlice::Read(const ArrowColumns& columns, duckdb::DataChunk& chunk) {
  if (rest_.begin == rest_.end) return false;
  const ArrowArray& batch = *rest_.batch;
  CheckShape(batch.n_children == std::ssize(columns.layouts));
  chunk.SetCardinality(std::min<idx_t>(STANDARD_VECTOR_SIZE, rest_.end - rest_.begin));
  for (idx_t i = 0; i < chunk.ColumnCount(); ++i) {
    const idx_t place = chosen_.empty() ? i : chosen_[i];
    const ArrowArray& column = *batch.children[place];
    try {
      ReadArray(columns.layouts[place], column, batch.offset + rest_.begin + column.offset, chunk.size(),
                chunk.data[i]);
    } catch (const Error& error) {
      throw error.At("column " + DisplayName(columns.names[place]));
    }
  }
  rest_.begin += static_cast<std::int64_t>(chunk.size());
  return true;
}

void ArrowSlice::ReadArray(const ArrowLayout& layout, const ArrowArray& array, std::int64_t first,
                           idx_t count, duckdb::Vector& out) {
  if (count == 0) return;
  const bool has_dictionary = layout.kind == Kind::kDictionary;
  CheckShape(array.n_buffers >= BufferCount(layout) && (array.dictionary != nullptr) == has_dictionary &&
             array.n_children == (has_dictionary ? 0 : std::ssize(layout.children)) &&
             std::cmp_less_equal(first + count, array.offset + array.length));
  switch (layout.kind) {
    case Kind::kNull:
      for (idx_t row = 0; row < count; ++row) FlatVector::SetNull(out, row, true);
      return;
    case Kind::kDictionary:
    case Kind::kRuns: return ReadEncoded(layout, array, first, count, out);
    case Kind::kStruct:
      for (std::size_t i = 0; i < layout.children.size(); ++i) {
        ReadArray(layout.children[i], *array.children[i], first + array.children[i]->offset, count,
                  *duckdb::StructVector::GetEntries(out)[i]);
      }
      break;
    default: break;
  }
  // That makes the fields of a struct NULL too.
  ForNulls(array, first, count, [&](idx_t row) { FlatVector::SetNull(out, row, true); });
  if (layout.kind == Kind::kLeaf) ReadLeaf(layout, array, first, count, out);
  if (layout.kind == Kind::kNanoTime) ReadNanoTimes(array, first, count, out);
  if (layout.kind == Kind::kList) ReadList(layout, array, first, count, out);
}

void ArrowSlice::ReadLeaf(const ArrowLayout& layout, const ArrowArray& array, std::int64_t first, idx_t count,
                          duckdb::Vector& out) {
  ArrowArray part = array;
  part.offset = first;
  part.length = static_cast<std::int64_t>(count);
  duckdb::ArrowToDuckDBConversion::ColumnArrowToDuckDB(out, part, 0, leaves_, count, *layout.leaf);
  if (layout.type.id() == duckdb::LogicalTypeId::VARCHAR) CheckText(layout, array, first, count, out);
}

void ArrowSlice::ReadList(const ArrowLayout& layout, const ArrowArray& array, std::int64_t first, idx_t count,
                          duckdb::Vector& out) {
  auto* lists = FlatVector::GetData<duckdb::list_entry_t>(out);
  idx_t start = std::numeric_limits<idx_t>::max();
  idx_t end = 0;
  for (idx_t row = 0; row < count; ++row) {
    lists[row] = FlatVector::IsNull(out, row) ? duckdb::list_entry_t(0, 0)
                                              : ItemsAt(layout.format, array, first + row);
    if (lists[row].length == 0) continue;
    start = std::min(start, lists[row].offset);
    end = std::max(end, lists[row].offset + lists[row].length);
  }
  start = std::min(start, end);
  for (idx_t row = 0; row < count; ++row)
    lists[row].offset = lists[row].length == 0 ? 0 : lists[row].offset - start;
  const ArrowArray& items = *array.children[0];
  CheckShape(std::cmp_less_equal(end, items.length));
  duckdb::ListVector::Reserve(out, end - start);
  duckdb::ListVector::SetListSize(out, end - start);
  ReadArray(layout.children[0], items, items.offset + start, end - start, duckdb::ListVector::GetEntry(out));
}

void ArrowSlice::ReadEncoded(const ArrowLayout& layout, const ArrowArray& array, std::int64_t first,
                             idx_t count, duckdb::Vector& out) {
  const ArrowArray& values = layout.kind == Kind::kRuns ? *array.children[1] : *array.dictionary;
  const auto index_at = [&](std::int64_t slot) -> std::uint64_t {
    if (layout.kind == Kind::kDictionary) return IntegerAt(layout.format[0], array, 1, slot);
    const ArrowArray& ends = *array.children[0];
    return *std::ranges::partition_point(
        std::views::iota(std::int64_t{0}, ends.length), [&](std::int64_t run) {
          return IntegerAt(layout.children[0].format[0], ends, 1, ends.offset + run) <= slot;
        });
  };
  const auto null = static_cast<std::uint64_t>(values.length);
  duckdb::SelectionVector picked(count);
  for (idx_t row = 0; row < count; ++row) picked.set_index(row, std::min(index_at(first + row), null));
  if (layout.kind == Kind::kDictionary)
    ForNulls(array, first, count, [&](idx_t row) { picked.set_index(row, null); });
  duckdb::VectorOperations::Copy(ValuesOf(layout.children.back(), values), out, picked, count, 0, 0);
}

const duckdb::Vector& ArrowSlice::ValuesOf(const ArrowLayout& layout, const ArrowArray& values) {
  const auto [entry, is_new] = dictionaries_.try_emplace(&values, layout.type, values.length + 1);
  if (is_new) {
    // A leaf may come to point into the array, which has no room for the NULL.
    duckdb::Vector read(layout.type, std::max<idx_t>(values.length, 1));
    ReadArray(layout, values, values.offset, values.length, read);
    duckdb::VectorOperations::Copy(read, entry->second, values.length, 0, 0);
    FlatVector::SetNull(entry->second, values.length, true);
  }
  return entry->second;
}

}  // namespace lochan::engine

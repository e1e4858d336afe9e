// A row is a header, with its size and its cell, and then for each value a byte for its length and so many
// bytes. A number leaves out its high bytes that are zero.
#include "engine/duck/binned_rows.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "engine/duck/text_copy.h"

namespace lochan::engine {
namespace {

using duckdb::idx_t;
using duckdb::string_t;

constexpr int kCellBits = 24;
constexpr std::uint8_t kNull = 255;
constexpr std::uint8_t kLongText = 254;  // Its length follows in four bytes.
// More than any value takes but for its text, with what a copy of a fixed length adds.
constexpr std::size_t kValueRoom = 32;
// Each pile holds a block while it is filled.
constexpr std::int64_t kMaxPiles = 128;

template <typename T>
T Load(const char* from) {
  return duckdb::Load<T>(duckdb::const_data_ptr_cast(from));
}

char* PackNumber(std::uint64_t number, char* to) {
  const std::size_t length = (std::bit_width(number) + 7) / 8;
  *to = static_cast<char>(length);
  std::memcpy(to + 1, &number, sizeof number);
  return to + 1 + length;
}

char* PackText(const string_t& text, char* to) {
  const std::uint32_t size = text.GetSize();
  *to++ = static_cast<char>(std::min<std::uint32_t>(size, kLongText));
  if (size >= kLongText) to = static_cast<char*>(mempcpy(to, &size, sizeof size));
  return CopyText(text, to);
}

// The values of a flat vector.
struct Column {
  char* Pack(idx_t row, char* to) const {
    if (!validity->RowIsValid(row)) {
      *to = static_cast<char>(kNull);
      return to + 1;
    }
    switch (width) {
      case 0: return PackText(Text(row), to);
      case 4: return PackNumber(Load<std::uint32_t>(data + (row * 4)), to);
      case 8: return PackNumber(Load<std::uint64_t>(data + (row * 8)), to);
      default:
        *to = static_cast<char>(width);
        return static_cast<char*>(mempcpy(to + 1, data + (row * width), width));
    }
  }

  // Reads up to eight bytes past the value. Text stays where it is.
  const char* Unpack(const char* from, idx_t row) const {
    std::size_t length = static_cast<std::uint8_t>(*from++);
    if (length == kNull) {
      validity->SetInvalid(row);
      return from;
    }
    if (width == 0) {
      if (length == kLongText)
        length = Load<std::uint32_t>(std::exchange(from, from + sizeof(std::uint32_t)));
      Text(row) = string_t(from, length);
    } else if (width == 4 || width == 8) {
      const std::uint64_t number =
          Load<std::uint64_t>(from) & ~(~std::uint64_t{0} << (4 * length) << (4 * length));
      width == 4 ? std::memcpy(data + (row * 4), &number, 4) : std::memcpy(data + (row * 8), &number, 8);
    } else {
      std::memcpy(data + (row * width), from, width);
    }
    return from + length;
  }

  string_t& Text(idx_t row) const { return reinterpret_cast<string_t*>(data)[row]; }

  std::size_t width;
  char* data;
  duckdb::ValidityMask* validity;
};

std::vector<Column> ColumnsOf(duckdb::DataChunk& rows, const std::vector<std::size_t>& widths) {
  std::vector<Column> columns;
  columns.reserve(widths.size());
  for (duckdb::Vector& vector : rows.data) {
    columns.push_back({widths[columns.size()], duckdb::char_ptr_cast(duckdb::FlatVector::GetData(vector)),
                       &duckdb::FlatVector::Validity(vector)});
  }
  return columns;
}

}  // namespace

char* BinnedRows::Pile::Room(duckdb::BufferManager& buffers, std::int32_t cell, std::size_t bytes) {
  first_cell = std::min(first_cell, cell);
  last_cell = std::max(last_cell, cell);
  if (used + bytes > open.size()) {
    Seal(buffers);
    open.resize(std::max<std::size_t>(buffers.GetBlockSize(), bytes));
  }
  return &open[used];
}

void BinnedRows::Pile::Seal(duckdb::BufferManager& buffers) {
  if (used > 0) blocks.emplace_back(buffers, std::string_view(open.data(), std::exchange(used, 0)));
}

bool BinnedRows::CanHold(const duckdb::vector<duckdb::LogicalType>& types) {
  return std::ranges::none_of(types, &duckdb::LogicalType::IsNested);
}

BinnedRows::BinnedRows(duckdb::ClientContext& context, duckdb::vector<duckdb::LogicalType> types)
    : buffers_(&duckdb::BufferManager::GetBufferManager(context)), types_(std::move(types)) {
  for (const duckdb::LogicalType& type : types_) {
    const duckdb::PhysicalType held = type.InternalType();
    widths_.push_back(held == duckdb::PhysicalType::VARCHAR ? 0 : duckdb::GetTypeIdSize(held));
  }
}

void BinnedRows::Append(duckdb::DataChunk& rows, std::span<const duckdb::sel_t> selected,
                        std::span<const Cells::Place> places) {
  const std::vector<Column> columns = ColumnsOf(rows, widths_);
  std::vector<Column> texts = columns;
  std::erase_if(texts, [](const Column& column) { return column.width > 0; });
  for (const duckdb::sel_t row : selected) {
    std::size_t most = (columns.size() + 1) * kValueRoom;
    for (const Column& text : texts) most += text.validity->RowIsValid(row) ? text.Text(row).GetSize() : 0;
    char* start = pile_.Room(*buffers_, places[row].cell, most);
    char* end = start + sizeof(std::uint64_t);
    for (const Column& column : columns) end = column.Pack(row, end);
    const std::uint64_t header = static_cast<std::uint64_t>(end - start) << kCellBits | places[row].cell;
    std::memcpy(start, &header, sizeof header);
    pile_.used += end - start;
  }
}

void BinnedRows::Take(BinnedRows other) {
  other.pile_.Seal(*buffers_);
  std::ranges::move(other.pile_.blocks, std::back_inserter(pile_.blocks));
  pile_.first_cell = std::min(pile_.first_cell, other.pile_.first_cell);
  pile_.last_cell = std::max(pile_.last_cell, other.pile_.last_cell);
}

void BinnedRows::Drain(const Consumer& consume) && {
  pile_.Seal(*buffers_);
  Drain(std::move(pile_), consume);
}

// Deals the rows into piles of fewer cells, until a pile has only one.
void BinnedRows::Drain(Pile pile, const Consumer& consume) {
  const std::int32_t cells = pile.last_cell - pile.first_cell + 1;
  if (cells <= 1) {
    for (SpillableBytes& block : pile.blocks) Unpack(std::move(block).Take(), consume);
    return;
  }
  const auto cells_per_pile = static_cast<std::int32_t>((cells + kMaxPiles - 1) / kMaxPiles);
  std::vector<Pile> piles((cells + cells_per_pile - 1) / cells_per_pile);
  for (SpillableBytes& block : pile.blocks) {
    const std::string bytes = std::move(block).Take();
    for (std::string_view rest = bytes; !rest.empty();) {
      const auto header = Load<std::uint64_t>(&rest.front());
      const std::size_t size = header >> kCellBits;
      const auto cell = static_cast<std::int32_t>(header % (1 << kCellBits));
      Pile& part = piles[(cell - pile.first_cell) / cells_per_pile];
      std::memcpy(part.Room(*buffers_, cell, size), rest.data(), size);
      part.used += size;
      rest.remove_prefix(size);
    }
  }
  for (Pile& part : piles) {
    part.Seal(*buffers_);
    std::string().swap(part.open);
  }
  for (Pile& part : piles) Drain(std::move(part), consume);
}

void BinnedRows::Unpack(std::string block, const Consumer& consume) {
  const std::size_t size = block.size();
  block.append(sizeof(std::uint64_t), '\0');
  duckdb::DataChunk rows;
  rows.Initialize(buffers_->GetBufferAllocator(), types_);
  for (const char* next = block.data(); next < &block[size]; rows.Reset()) {
    const std::vector<Column> columns = ColumnsOf(rows, widths_);
    idx_t count = 0;
    for (; count < STANDARD_VECTOR_SIZE && next < &block[size]; ++count) {
      next += sizeof(std::uint64_t);
      for (const Column& column : columns) next = column.Unpack(next, count);
    }
    rows.SetCardinality(count);
    consume(rows);
  }
}

}  // namespace lochan::engine

// Data pages are of version 1, which every engine reads: see Encodings.md in apache/parquet-format.
#include "codec/parquet_encoder.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <span>
#include <string_view>

#include "codec/parquet_fields.h"
#include "codec/parquet_pages.h"
#include "lochan/error.h"

namespace lochan::parquet {
namespace {

using thrift::Struct;

// Of values in the plain encoding. It is a dictionary's limit too.
constexpr std::size_t kPageBytes = std::size_t{1} << 20;
// A dictionary pays only if its average entry is used this often.
constexpr std::size_t kLeastRepeats = 5;
constexpr std::size_t kMostEntries = std::size_t{1} << 16;
constexpr std::size_t kGroup = 8;  // Bits are packed for this many numbers at a time.

template <typename T>
void AppendRaw(T value, std::size_t bytes, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), bytes);
}

// Of at most 16 bits. A last group that is short is filled with zeros.
template <typename T>
void PackBits(std::span<const T> numbers, unsigned bits, std::string& out) {
  const std::size_t start = out.size();
  const std::size_t size = (numbers.size() + kGroup - 1) / kGroup * bits;
  out.resize(start + size + sizeof(__uint128_t));
  char* next = &out[start];
  const auto pack = [&](const T* group) {
    const auto half = [&](const T* four) {
      return four[0] | std::uint64_t{four[1]} << bits | std::uint64_t{four[2]} << (2 * bits) |
             std::uint64_t{four[3]} << (3 * bits);
    };
    const __uint128_t packed = half(group) | __uint128_t{half(group + 4)} << (4 * bits);
    std::memcpy(next, &packed, sizeof packed);
    next += bits;
  };
  for (; numbers.size() >= kGroup; numbers = numbers.subspan(kGroup)) pack(numbers.data());
  std::array<T, kGroup> last{};
  std::ranges::copy(numbers, last.begin());
  pack(last.data());
  out.resize(start + size);
}

// The hybrid of run lengths and packed bits. A run can only start after a whole number of groups.
template <typename T>
void AppendHybrid(std::span<const T> numbers, unsigned bits, std::string& out) {
  constexpr std::size_t kLeastRun = 2 * kGroup;
  constexpr std::size_t kMostPacked = 63 * kGroup;
  const auto run_starts = [&](std::size_t at) {
    if (numbers.size() - at < kLeastRun) return false;
    T differences = 0;
    for (std::size_t i = 0; i < kLeastRun; ++i) differences |= numbers[at + i] ^ numbers[at];
    return differences == 0;
  };
  while (!numbers.empty()) {
    std::size_t count = kGroup;
    if (run_starts(0)) {
      count = std::ranges::find_if(numbers, [&](T n) { return n != numbers[0]; }) - numbers.begin();
      out += thrift::Varint(count << 1);
      AppendRaw(numbers[0], (bits + 7) / 8, out);
    } else {
      const std::size_t most = std::min(numbers.size(), kMostPacked);
      while (count < most && !run_starts(count)) count += kGroup;
      out += thrift::Varint((count / kGroup) << 1 | 1);
      count = std::min(count, most);
      PackBits(numbers.first(count), bits, out);
    }
    numbers = numbers.subspan(count);
  }
}

std::size_t CountDefined(std::span<const std::uint8_t> levels) {
  const bool has_null = std::memchr(levels.data(), 0, levels.size()) != nullptr;
  return has_null ? std::ranges::count(levels, 1) : levels.size();
}

template <typename T>
T Load(const char* bytes) {
  T value{};
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

std::size_t SizeOfBytes(const char* value) { return sizeof(std::uint32_t) + Load<std::uint32_t>(value); }

struct Dictionary {
  std::string values;
  std::size_t size = 0;
  std::vector<std::uint16_t> indices;  // For each of the column's values.
};

// The first and last bytes of a plain value, which tell it from all others unless it is long.
struct Print {
  static constexpr std::size_t kWholeBytes = 16;

  static Print Of(std::string_view value) {
    const std::size_t size = value.size();
    if (size < sizeof first)
      return {Load<std::uint32_t>(&value.front()), Load<std::uint32_t>(&value[size - 4])};
    return {Load<std::uint64_t>(&value.front()), Load<std::uint64_t>(&value[size - 8])};
  }

  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

// Numbers values in the order in which they first come. They are equal if their bytes are, so -0.0 stays
// apart from 0.0.
template <std::size_t kWidth>
class Numbering {
 public:
  // Borrows the value, if it is new.
  std::size_t NumberOf(std::string_view value) {
    const Print print = Print::Of(value);
    std::uint32_t& slot = SlotOf(value, print);
    if (slot != 0) return slot - 1;
    entries_.push_back({print, value});
    slot = entries_.size();
    if (entries_.size() * kLeastSlotsPerEntry > slots_.size()) Grow();
    return entries_.size() - 1;
  }

 private:
  static constexpr std::size_t kLeastSlotsPerEntry = 8;

  struct Entry {
    Print print;
    std::string_view value;
  };

  std::uint32_t& SlotOf(std::string_view value, const Print& print) {
    const bool is_long = value.size() > Print::kWholeBytes;
    const auto is_it = [&](const Entry& entry) {
      if (kWidth > 0) return entry.print.first == print.first;
      return entry.print.first == print.first && entry.print.last == print.last &&
             (!is_long || entry.value == value);
    };
    const __uint128_t mixed =
        __uint128_t{print.first ^ 0x9E3779B97F4A7C15} * (print.last ^ 0xC2B2AE3D27D4EB4F);
    const std::uint64_t hash = is_long ? XXH3_64bits(value.data(), value.size()) : mixed ^ (mixed >> 64);
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = hash & mask;
    while (slots_[slot] != 0 && !is_it(entries_[slots_[slot] - 1])) slot = (slot + 1) & mask;
    return slots_[slot];
  }

  [[gnu::noinline]] void Grow() {
    slots_.assign(slots_.size() * 4, 0);
    for (std::size_t i = 0; i < entries_.size(); ++i) SlotOf(entries_[i].value, entries_[i].print) = i + 1;
  }

  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(1024);  // An entry's number, from 1.
  std::vector<Entry> entries_;
};

template <std::size_t kWidth>
std::optional<Dictionary> BuildDictionary(std::string_view values, std::size_t count) {
  const std::size_t most = std::min(count / kLeastRepeats, kMostEntries);
  Numbering<kWidth> numbering;
  Dictionary dictionary{.indices = std::vector<std::uint16_t>(count)};
  const char* next = values.data();
  for (std::uint16_t& index : dictionary.indices) {
    const std::string_view value(next, kWidth > 0 ? kWidth : SizeOfBytes(next));
    next += value.size();
    const std::size_t number = numbering.NumberOf(value);
    index = number;
    if (number < dictionary.size) continue;
    if (++dictionary.size > most || dictionary.values.size() + value.size() > kPageBytes) return std::nullopt;
    dictionary.values += value;
  }
  return dictionary;
}

std::optional<Dictionary> DictionaryOf(const PlainColumn& column, std::size_t count) {
  if (count == 0) return std::nullopt;
  switch (column.width) {
    case 0: return BuildDictionary<0>(column.values, count);
    case 4: return BuildDictionary<4>(column.values, count);
    case 8: return BuildDictionary<8>(column.values, count);
    default: return std::nullopt;
  }
}

class ChunkWriter {
 public:
  ChunkWriter(const PlainColumn& column, const PageCodec& codec)
      : codec_(codec),
        width_(column.width),
        decimal_length_(column.decimal_length),
        defined_(column.defined),
        values_(column.values) {}

  void WriteDictionary(const Dictionary& dictionary) {
    const Struct header =
        Struct().SetI32(kDataCount, dictionary.size).SetI32(kDataEncoding, kEncodingDictionary);
    WritePage(
        Struct().SetI32(kPageType, kDictionaryPage).SetChild(kPageOfDictionary, header),
        decimal_length_ ? ShortenDecimals(dictionary.values, width_, *decimal_length_) : dictionary.values);
    chunk_.metadata.SetI64(kColumnDictionaryOffset, 0);
  }

  void WriteIndices(const Dictionary& dictionary) {
    chunk_.metadata.SetI64(kColumnDataOffset, std::ssize(chunk_.pages));
    const unsigned bits = std::max<unsigned>(1, std::bit_width(dictionary.size - 1));
    for (std::span<const std::uint16_t> indices = dictionary.indices; !defined_.empty();) {
      const std::size_t rows = std::min(defined_.size(), kPageBytes / sizeof(std::uint32_t));
      const std::size_t count = StartPage(rows);
      page_ += static_cast<char>(bits);
      AppendHybrid(indices.first(count), bits, page_);
      indices = indices.subspan(count);
      EndPage(rows, kEncodingDictionary);
    }
  }

  void WritePlain() {
    chunk_.metadata.SetI64(kColumnDataOffset, 0);
    while (!defined_.empty()) {
      std::size_t rows = 0;
      std::size_t bytes = 0;
      for (; width_ == 0 && rows < defined_.size() && bytes < kPageBytes; ++rows)
        bytes += defined_[rows] != 0 ? SizeOfBytes(&values_[bytes]) : 0;
      if (width_ > 0) rows = std::min(defined_.size(), kPageBytes / width_);
      bytes += StartPage(rows) * width_;
      if (width_ == 1) {
        PackBits(std::span(reinterpret_cast<const std::uint8_t*>(values_.data()), bytes), 1, page_);
      } else if (decimal_length_) {
        page_ += ShortenDecimals(values_.substr(0, bytes), width_, *decimal_length_);
      } else {
        page_ += values_.substr(0, bytes);
      }
      values_.remove_prefix(bytes);
      EndPage(rows, kEncodingPlain);
    }
  }

  EncodedChunk Finish(std::int64_t rows, std::int32_t encoding) && {
    const std::int32_t codec = !codec_.compression                        ? kCodecNone
                               : codec_.compression == Compression::kZstd ? kCodecZstd
                                                                          : kCodecSnappy;
    chunk_.metadata.SetI32s(kColumnEncodings, {encoding, kEncodingHybrid})
        .SetI32(kColumnCodec, codec)
        .SetI64(kColumnValueCount, rows)
        .SetI64(kColumnUncompressedBytes, uncompressed_bytes_)
        .SetI64(kColumnStoredBytes, std::ssize(chunk_.pages));
    return std::move(chunk_);
  }

 private:
  // With the levels of the next rows. Returns how many of those have a value.
  std::size_t StartPage(std::size_t rows) {
    const std::span<const std::uint8_t> levels = defined_.first(rows);
    defined_ = defined_.subspan(rows);
    const std::size_t count = CountDefined(levels);
    std::string encoded;
    if (count == rows) {
      encoded = thrift::Varint(rows << 1) + '\1';
    } else {
      AppendHybrid(levels, 1, encoded);
    }
    page_.clear();
    AppendRaw(encoded.size(), sizeof(std::uint32_t), page_);
    page_ += encoded;
    return count;
  }

  void EndPage(std::size_t rows, std::int32_t encoding) {
    const Struct header = Struct()
                              .SetI32(kDataCount, rows)
                              .SetI32(kDataEncoding, encoding)
                              .SetI32(kDataDefinitionEncoding, kEncodingHybrid)
                              .SetI32(kDataRepetitionEncoding, kEncodingHybrid);
    WritePage(Struct().SetI32(kPageType, kDataPage).SetChild(kPageOfData, header), page_);
  }

  void WritePage(Struct header, std::string_view page) {
    const std::string stored =
        codec_.compression ? Compress(page, *codec_.compression, codec_.level) : std::string(page);
    if (std::max(page.size(), stored.size()) > std::numeric_limits<std::int32_t>::max())
      throw Error(ErrorCode::kLimit, {.what = "a value is over 2 GB long, which Parquet cannot hold"});
    const std::string start =
        header.SetI32(kPageUncompressedBytes, page.size()).SetI32(kPageStoredBytes, stored.size()).Encode();
    chunk_.pages.append(start).append(stored);
    uncompressed_bytes_ += std::ssize(start) + std::ssize(page);
  }

  const PageCodec& codec_;
  const std::size_t width_;
  const std::optional<std::size_t> decimal_length_;
  std::span<const std::uint8_t> defined_;  // These two are what is still to be written.
  std::string_view values_;
  std::string page_;
  EncodedChunk chunk_;
  std::int64_t uncompressed_bytes_ = 0;
};

EncodedChunk Encode(const PlainColumn& column, const std::optional<Dictionary>& dictionary,
                    const PageCodec& codec) {
  ChunkWriter writer(column, codec);
  if (dictionary) {
    writer.WriteDictionary(*dictionary);
    writer.WriteIndices(*dictionary);
  } else {
    writer.WritePlain();
  }
  return std::move(writer).Finish(std::ssize(column.defined),
                                  dictionary ? kEncodingDictionary : kEncodingPlain);
}

}  // namespace

EncodedChunk EncodeChunk(const PlainColumn& column, const PageCodec& codec) {
  return Encode(column, DictionaryOf(column, CountDefined(column.defined)), codec);
}

EncodedChunk EncodeConstant(std::string_view text, std::size_t rows, const PageCodec& codec) {
  Dictionary dictionary{.size = 1, .indices = std::vector<std::uint16_t>(rows)};
  AppendRaw(text.size(), sizeof(std::uint32_t), dictionary.values);
  dictionary.values += text;
  return Encode({.defined = std::vector<std::uint8_t>(rows, 1)}, std::move(dictionary), codec);
}

}  // namespace lochan::parquet

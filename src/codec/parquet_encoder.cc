// Data pages are of version 1, which every engine reads: see Encodings.md in apache/parquet-format.
#include "codec/parquet_encoder.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <span>
#include <string_view>

#include "codec/parquet_fields.h"
#include "lochan/error.h"

namespace lochan::parquet {
namespace {

using thrift::Struct;

// Of values in the plain encoding. It is a dictionary's limit too.
constexpr std::size_t kPageBytes = std::size_t{1} << 20;
// A dictionary pays only if its average entry is used this often.
constexpr std::size_t kLeastRepeats = 5;
constexpr std::size_t kGroup = 8;  // Bits are packed for this many numbers at a time.

template <typename T>
void AppendRaw(T value, std::size_t bytes, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), bytes);
}

// A last group that is short is filled with zeros.
template <typename T>
void PackBits(std::span<const T> numbers, unsigned bits, std::string& out) {
  const std::size_t start = out.size();
  const std::size_t size = (numbers.size() + kGroup - 1) / kGroup * bits;
  out.resize(start + size + sizeof(std::uint64_t));
  char* next = &out[start];
  std::uint64_t pending = 0;
  unsigned filled = 0;
  for (const T number : numbers) {
    pending |= std::uint64_t{number} << filled;
    filled += bits;
    std::memcpy(next, &pending, sizeof pending);
    next += filled / 8;
    pending >>= filled & ~7U;
    filled %= 8;
  }
  out.resize(start + size);
}

// The hybrid of run lengths and packed bits. A run can only start after a whole number of groups.
template <typename T>
void AppendHybrid(std::span<const T> numbers, unsigned bits, std::string& out) {
  constexpr std::size_t kLeastRun = 2 * kGroup;
  constexpr std::size_t kMostPacked = 63 * kGroup;
  const auto run_at = [&](std::size_t at) -> std::size_t {
    return std::ranges::find_if(numbers.subspan(at), [&](T n) { return n != numbers[at]; }) -
           numbers.begin() - at;
  };
  while (!numbers.empty()) {
    std::size_t count = run_at(0);
    if (count >= kLeastRun) {
      out += thrift::Varint(count << 1);
      AppendRaw(numbers[0], (bits + 7) / 8, out);
    } else {
      const std::size_t most = std::min(numbers.size(), kMostPacked);
      for (count = kGroup; count < most && run_at(count) < kLeastRun;) count += kGroup;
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

std::size_t SizeOfBytes(const char* value) {
  std::uint32_t length = 0;
  std::memcpy(&length, value, sizeof length);
  return sizeof length + length;
}

struct Dictionary {
  std::string values;
  std::size_t size = 0;
  std::vector<std::uint32_t> indices;  // For each of the column's values.
};

// Values are equal if their bytes are, so -0.0 stays apart from 0.0.
template <std::size_t kWidth>
std::optional<Dictionary> BuildDictionary(std::string_view values, std::size_t count) {
  const std::size_t most = std::min(count / kLeastRepeats, kPageBytes / std::max<std::size_t>(kWidth, 4));
  std::vector<std::uint32_t> slots(std::bit_ceil(4 * (most + 1)));  // An entry's number, from 1.
  std::vector<std::string_view> entries;
  Dictionary dictionary{.indices = std::vector<std::uint32_t>(count)};
  const char* next = values.data();
  for (std::uint32_t& index : dictionary.indices) {
    const std::size_t size = kWidth > 0 ? kWidth : SizeOfBytes(next);
    const auto is_it = [&](std::string_view entry) {
      return (kWidth > 0 || entry.size() == size) && std::memcmp(entry.data(), next, size) == 0;
    };
    std::size_t slot = XXH3_64bits(next, size) & (slots.size() - 1);
    while (slots[slot] != 0 && !is_it(entries[slots[slot] - 1])) slot = (slot + 1) & (slots.size() - 1);
    if (slots[slot] == 0) {
      if (entries.size() == most || dictionary.values.size() + size > kPageBytes) return std::nullopt;
      dictionary.values += entries.emplace_back(next, size);
      slots[slot] = entries.size();
    }
    index = slots[slot] - 1;
    next += size;
  }
  dictionary.size = entries.size();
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
      : codec_(codec), width_(column.width), defined_(column.defined), values_(column.values) {}

  void WriteDictionary(const Dictionary& dictionary) {
    const Struct header =
        Struct().SetI32(kDataCount, dictionary.size).SetI32(kDataEncoding, kEncodingDictionary);
    WritePage(Struct().SetI32(kPageType, kDictionaryPage).SetChild(kPageOfDictionary, header),
              dictionary.values);
    chunk_.metadata.SetI64(kColumnDictionaryOffset, 0);
  }

  void WriteIndices(const Dictionary& dictionary) {
    chunk_.metadata.SetI64(kColumnDataOffset, std::ssize(chunk_.pages));
    const unsigned bits = std::max<unsigned>(1, std::bit_width(dictionary.size - 1));
    for (std::span<const std::uint32_t> indices = dictionary.indices; !defined_.empty();) {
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
  std::span<const std::uint8_t> defined_;  // These two are what is still to be written.
  std::string_view values_;
  std::string page_;
  EncodedChunk chunk_;
  std::int64_t uncompressed_bytes_ = 0;
};

}  // namespace

EncodedChunk EncodeChunk(const PlainColumn& column, const PageCodec& codec) {
  ChunkWriter writer(column, codec);
  const std::optional<Dictionary> dictionary = DictionaryOf(column, CountDefined(column.defined));
  if (dictionary) {
    writer.WriteDictionary(*dictionary);
    writer.WriteIndices(*dictionary);
  } else {
    writer.WritePlain();
  }
  return std::move(writer).Finish(std::ssize(column.defined),
                                  dictionary ? kEncodingDictionary : kEncodingPlain);
}

}  // namespace lochan::parquet

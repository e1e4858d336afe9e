#include "codec/parquet_pages.h"

#include <cmath>
#include <utility>

#include "codec/parquet_fields.h"
#include "lochan/error.h"

namespace lochan::parquet {
namespace {

using thrift::Struct;

std::string_view Take(std::string_view& bytes, std::int64_t count) {
  if (count < 0 || count > std::ssize(bytes))
    throw Error(ErrorCode::kCorrupt, {.what = "a Parquet page is cut short"});
  return std::exchange(bytes, bytes.substr(count)).substr(0, count);
}

constexpr std::size_t kLengthBytes = 4;

// Takes a length and that many bytes off the front, and returns both.
std::string_view TakeCounted(std::string_view& bytes) {
  std::uint32_t length = 0;
  bytes.copy(reinterpret_cast<char*>(&length), kLengthBytes);
  const std::string_view counted = bytes.substr(0, kLengthBytes + length);
  bytes.remove_prefix(counted.size());
  return counted;
}

std::string RecodePage(std::string_view page, int runs_of_levels, const Recode& recode) {
  std::string levels;
  for (int i = 0; i < runs_of_levels; ++i) levels += TakeCounted(page);
  return levels + recode(page);
}

}  // namespace

std::optional<Compression> CompressionOf(std::int64_t codec) {
  switch (codec) {
    case kCodecSnappy: return Compression::kSnappy;
    case kCodecGzip: return Compression::kGzip;
    case kCodecZstd: return Compression::kZstd;
    default: return std::nullopt;
  }
}

Page Page::TakeFrom(std::string_view& pages) {
  Page page{Struct::TakeFrom(pages)};
  page.values = Take(pages, page.header.Integer(kPageStoredBytes).value_or(-1));
  const Struct second = page.header.Child(kPageOfData2);
  const auto size_of = [&](Struct::Id levels) {
    return static_cast<std::uint32_t>(second.Integer(levels).value_or(0));
  };
  page.levels =
      Take(page.values, std::int64_t{size_of(kData2RepetitionBytes)} + size_of(kData2DefinitionBytes));
  page.is_compressed = !page.values.empty() && second.Bool(kData2IsCompressed) != false;
  return page;
}

void Page::AppendWith(std::string_view stored, std::string& pages) const {
  const auto size = static_cast<std::int32_t>(levels.size() + stored.size());
  pages.append(Struct(header).Erase(kPageChecksum).SetI32(kPageStoredBytes, size).Encode())
      .append(levels)
      .append(stored);
}

std::string WithoutLengths(std::string_view values) {
  std::string joined;
  while (!values.empty()) joined += TakeCounted(values).substr(kLengthBytes);
  return joined;
}

std::int32_t DecimalLength(int precision) {
  return static_cast<std::int32_t>(std::ceil(((precision * std::log2(10)) + 1) / 8));
}

std::string ShortenDecimals(std::string_view values, std::size_t old_length, std::size_t length) {
  std::string shortened(values.size() / old_length * length, '\0');
  const bool is_integer = old_length <= sizeof(std::int64_t);
  for (char* to = shortened.data(); values.size() >= old_length; values.remove_prefix(old_length)) {
    for (std::size_t i = length; i > 0; --i) *to++ = values[is_integer ? i - 1 : old_length - i];
  }
  return shortened;
}

Pages RecodePages(std::string_view pages, std::int64_t codec, bool is_repeated, const Recode& recode) {
  const std::optional<Compression> compression = CompressionOf(codec);
  Pages result;
  while (!pages.empty()) {
    Page old = Page::TakeFrom(pages);
    Struct& header = old.header;
    std::string page(old.values);
    std::int64_t size = header.Integer(kPageUncompressedBytes).value();

    const bool is_dictionary = !header.Has(kPageOfData);
    if (is_dictionary || header.Child(kPageOfData).Integer(kDataEncoding) == kEncodingPlain) {
      const int runs_of_levels = is_repeated ? 2 : 1;
      page = RecodePage(compression ? Decompress(page, *compression, size) : page,
                        is_dictionary ? 0 : runs_of_levels, recode);
      size = std::ssize(page);
      if (compression) page = Compress(page, *compression);
    }
    const std::string start = header.SetI32(kPageUncompressedBytes, static_cast<std::int32_t>(size))
                                  .SetI32(kPageStoredBytes, static_cast<std::int32_t>(page.size()))
                                  .Encode();
    result.bytes.append(start).append(page);
    result.uncompressed_bytes += std::ssize(start) + size;
    if (is_dictionary) result.dictionary_bytes = std::ssize(result.bytes);
  }
  return result;
}

}  // namespace lochan::parquet

#include "codec/parquet_unpacking.h"

#include <algorithm>
#include <optional>

#include "codec/parquet_fields.h"
#include "codec/parquet_footer.h"
#include "codec/parquet_pages.h"

namespace lochan::parquet {
namespace {

using thrift::Struct;

// A reader that wants one page waits for all the others.
constexpr std::int64_t kMaxUnpackedBytes = 16 << 20;
// Early writers left the header of a dictionary out of a chunk's length.
constexpr std::int64_t kSpareBytes = 100;

// One that has hardly shrunk is as quick to decompress as to copy.
std::optional<PackedChunk> IfWorthUnpacking(const Struct& metadata, std::int64_t file_bytes) {
  const std::int64_t offset = StartOfChunk(metadata);
  const std::int64_t stored = metadata.Integer(kColumnStoredBytes).value_or(0);
  const std::int64_t unpacked = metadata.Integer(kColumnUncompressedBytes).value_or(0);
  const std::int64_t codec = metadata.Integer(kColumnCodec).value_or(kCodecNone);
  if (!CompressionOf(codec) || offset < std::ssize(kMagic) || stored <= 0 || stored > file_bytes - offset ||
      unpacked > kMaxUnpackedBytes || unpacked <= stored + (stored / 16))
    return std::nullopt;
  return PackedChunk{offset, std::min(stored + kSpareBytes, file_bytes - offset), codec,
                     metadata.Integer(kColumnValueCount).value_or(0), unpacked};
}

}  // namespace

UnpackedFile PlanUnpacking(Struct footer, std::int64_t file_bytes) {
  UnpackedFile file;
  std::vector<Struct> row_groups = footer.Children(kFileRowGroups);
  for (Struct& row_group : row_groups) {
    std::vector<Struct> chunks = row_group.Children(kRowGroupChunks);
    for (Struct& chunk : chunks) {
      Struct metadata = chunk.Child(kChunkMetadata);
      const std::optional<PackedChunk> packed = IfWorthUnpacking(metadata, file_bytes);
      if (!packed) continue;
      metadata.SetI32(kColumnCodec, kCodecNone).SetI64(kColumnDataOffset, file.EndingOffset());
      if (metadata.Has(kColumnDictionaryOffset))
        metadata.SetI64(kColumnDictionaryOffset, file.EndingOffset());
      chunk.SetChild(kChunkMetadata, metadata);
      file.slots.push_back(*packed);
    }
    row_group.SetChildren(kRowGroupChunks, chunks);
  }
  file.ending = EndingOf(footer.SetChildren(kFileRowGroups, row_groups));
  return file;
}

std::string Unpack(const PackedChunk& chunk, std::string_view pages) {
  std::string unpacked;
  unpacked.reserve(chunk.unpacked_bytes + kSpareBytes);
  for (std::int64_t values = 0; values < chunk.value_count;) {
    const Page page = Page::TakeFrom(pages);
    const Struct::Id kind = page.header.Has(kPageOfData) ? kPageOfData : kPageOfData2;
    values += std::max<std::int32_t>(
        0, static_cast<std::int32_t>(page.header.Child(kind).Integer(kDataCount).value_or(0)));
    const std::size_t room = kSlotBytes / 2 - std::min<std::size_t>(unpacked.size(), kSlotBytes / 2);
    page.AppendWith(page.is_compressed ? Decompress(page.values, CompressionOf(chunk.codec).value(), room)
                                       : std::string(page.values),
                    unpacked);
  }
  return unpacked;
}

}  // namespace lochan::parquet

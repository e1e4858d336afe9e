#include "codec/parquet_lz4.h"

#include <algorithm>
#include <utility>

#include "codec/parquet_fields.h"
#include "codec/parquet_pages.h"
#include "lochan/error.h"

namespace lochan::parquet {
namespace {

using thrift::Struct;

Error Damaged() { return {ErrorCode::kCorrupt, {.what = "a Parquet page in LZ4 is damaged"}}; }

std::string_view Take(std::string_view& bytes, std::size_t count) {
  if (count > bytes.size()) throw Damaged();
  return std::exchange(bytes, bytes.substr(count)).substr(0, count);
}

std::size_t TakeBigEndian(std::string_view& bytes, std::size_t width) {
  std::size_t number = 0;
  for (const char byte : Take(bytes, width)) number = number << 8 | static_cast<std::uint8_t>(byte);
  return number;
}

// A block is a run of sequences: a token that holds two lengths, bytes to copy, and a match among the earlier
// bytes. Only the last has no match, so to join two blocks its bytes move into the sequence that follows.
class BlockJoiner {
 public:
  // Returns how many bytes the block stands for.
  std::size_t Add(std::string_view block) {
    constexpr std::size_t kOffsetBytes = 2;
    constexpr std::size_t kShortestMatch = 4;
    std::size_t size = 0;
    while (true) {
      const std::size_t token = TakeBigEndian(block, 1);
      const std::string_view literals = Take(block, TakeLength(block, token >> 4));
      literals_ += literals;
      size += literals.size();
      if (block.empty()) return size;
      const std::string_view match = block;
      Take(block, kOffsetBytes);
      size += kShortestMatch + TakeLength(block, token & kLong);
      StartSequence(token & kLong);
      joined_ += match.substr(0, match.size() - block.size());
    }
  }

  std::string Finish() && {
    StartSequence(0);
    return std::move(joined_);
  }

 private:
  // Half a token of this value is followed by bytes to add to it, up to the first that is not kMore.
  static constexpr std::size_t kLong = 15;
  static constexpr std::size_t kMore = 255;

  static std::size_t TakeLength(std::string_view& block, std::size_t length) {
    for (std::size_t more = length == kLong ? kMore : 0; more == kMore; length += more)
      more = TakeBigEndian(block, 1);
    return length;
  }

  void StartSequence(std::size_t match_length) {
    const std::size_t count = literals_.size();
    joined_ += static_cast<char>(std::min(count, kLong) << 4 | match_length);
    if (count >= kLong) {
      joined_.append((count - kLong) / kMore, static_cast<char>(kMore));
      joined_ += static_cast<char>((count - kLong) % kMore);
    }
    joined_ += std::exchange(literals_, {});
  }

  std::string joined_;
  std::string literals_;
};

// A frame has the size of what it holds, and then blocks, each after its own size.
std::string AsOneBlock(std::string_view frames) {
  constexpr std::size_t kSizeBytes = 4;
  BlockJoiner joiner;
  while (!frames.empty()) {
    const std::size_t size = TakeBigEndian(frames, kSizeBytes);
    for (std::size_t done = 0; done < size;)
      done += joiner.Add(Take(frames, TakeBigEndian(frames, kSizeBytes)));
  }
  return std::move(joiner).Finish();
}

}  // namespace

bool IsFramed(const std::vector<Struct>& row_groups) {
  const std::vector<Struct> chunks =
      row_groups.empty() ? row_groups : row_groups[0].Children(kRowGroupChunks);
  return !chunks.empty() && chunks[0].Child(kChunkMetadata).Integer(kColumnCodec) == kCodecFramedLz4;
}

std::vector<FramedChunk> RelabelFramedChunks(std::string& footer) {
  Struct file = Struct::Parse(footer);
  std::vector<Struct> row_groups = file.Children(kFileRowGroups);
  if (!IsFramed(row_groups)) return {};
  std::vector<FramedChunk> framed;
  for (std::size_t i = 0; i < row_groups.size(); ++i) {
    std::vector<Struct> chunks = row_groups[i].Children(kRowGroupChunks);
    for (Struct& chunk : chunks) {
      Struct metadata = chunk.Child(kChunkMetadata);
      if (metadata.Integer(kColumnCodec) != kCodecFramedLz4) continue;
      framed.push_back({StartOfChunk(metadata), metadata.Integer(kColumnStoredBytes).value_or(0), i});
      chunk.SetChild(kChunkMetadata, metadata.SetI32(kColumnCodec, kCodecRawLz4));
    }
    row_groups[i].SetChildren(kRowGroupChunks, chunks);
  }
  const std::string relabelled = file.SetChildren(kFileRowGroups, row_groups).Encode();
  if (relabelled.size() > footer.size()) throw Damaged();
  std::ranges::copy(relabelled, footer.begin());
  std::ranges::sort(framed, {}, &FramedChunk::offset);
  return framed;
}

std::string Unframe(std::string_view pages) {
  const std::size_t room = pages.size();
  std::string raw;
  while (!pages.empty()) {
    const Page page = Page::TakeFrom(pages);
    page.AppendWith(page.is_compressed ? AsOneBlock(page.values) : std::string(page.values), raw);
  }
  raw.resize(room);
  return raw;
}

}  // namespace lochan::parquet

#include "codec/deletion_vector.h"

#include <cstdint>
#include <optional>
#include <utility>

#include "codec/compression.h"
#include "lochan/error.h"

namespace lochan {
namespace {

constexpr std::string_view kMagic = "\xD1\xD3\x39\x64";
constexpr std::size_t kWordBytes = 4;

// The length and the checksum are big-endian, though the bitmap is not.
std::string BigEndian(std::size_t word) {
  std::string bytes;
  for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(word >> shift);
  return bytes;
}

Error Damaged(const std::string& problem) {
  return {ErrorCode::kCorrupt,
          {.what = "a deletion vector is damaged: " + problem, .next = "restore this file from a backup"}};
}

}  // namespace

std::string EncodeDeletionVector(const PositionSet& positions) {
  return FrameDeletionVector(std::string(kMagic) + positions.Serialize());
}

std::string FrameDeletionVector(const std::string& body) {
  return BigEndian(body.size()) + body + BigEndian(Crc32(body));
}

PositionSet DecodeDeletionVector(std::string_view bytes) {
  if (bytes.size() < 2 * kWordBytes) throw Damaged("it is cut short");
  const std::string_view body = bytes.substr(kWordBytes, bytes.size() - 2 * kWordBytes);
  if (!bytes.starts_with(BigEndian(body.size()))) throw Damaged("its length is not the recorded one");
  if (!body.starts_with(kMagic)) throw Damaged("it has the wrong magic number");
  if (!bytes.ends_with(BigEndian(Crc32(body)))) throw Damaged("its checksum does not match");
  std::optional<PositionSet> positions = PositionSet::Deserialize(body.substr(kMagic.size()));
  if (!positions) throw Damaged("it holds no valid bitmap");
  return *std::move(positions);
}

}  // namespace lochan

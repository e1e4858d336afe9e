#include "codec/puffin.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <utility>

namespace lochan::puffin {
namespace {

constexpr std::string_view kMagic = "PFA1";

void AppendLittleEndian(std::uint32_t value, std::string& bytes) {
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(value >> shift);
}

}  // namespace

Writer::Writer() : bytes_(kMagic) {}

std::int64_t Writer::Add(const Blob& blob, std::string_view bytes) {
  const std::int64_t offset = Size();
  bytes_ += bytes;
  const nlohmann::json description = {{"type", blob.type},
                                      {"fields", blob.fields},
                                      {"snapshot-id", blob.snapshot_id},
                                      {"sequence-number", blob.sequence_number},
                                      {"offset", offset},
                                      {"length", bytes.size()},
                                      {"properties", blob.properties}};
  descriptions_.push_back(description.dump());
  return offset;
}

File Writer::Finish() && {
  const std::int64_t footer_start = Size();
  const std::string payload = fmt::format(R"({{"blobs":[{}],"properties":{{"created-by":"Lochan"}}}})",
                                          fmt::join(descriptions_, ","));
  bytes_ += kMagic;
  bytes_ += payload;
  AppendLittleEndian(static_cast<std::uint32_t>(payload.size()), bytes_);
  AppendLittleEndian(0, bytes_);  // No flags.
  bytes_ += kMagic;
  const std::int64_t footer_bytes = Size() - footer_start;
  return {std::move(bytes_), footer_bytes};
}

}  // namespace lochan::puffin

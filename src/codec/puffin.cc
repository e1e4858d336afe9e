#include "codec/puffin.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "lochan/error.h"

namespace lochan::puffin {
namespace {

constexpr std::string_view kMagic = "PFA1";
// After a footer's payload come its size, the flags and the magic.
constexpr std::size_t kTailBytes = 12;
constexpr int kMaxFooterDepth = 16;

void AppendLittleEndian(std::uint32_t value, std::string& bytes) {
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(value >> shift);
}

std::uint32_t ReadLittleEndian(std::string_view bytes) {
  std::uint32_t value = 0;
  for (int i = 3; i >= 0; --i) value = value << 8 | static_cast<std::uint8_t>(bytes[i]);
  return value;
}

void AppendFooter(std::string_view payload, std::string& bytes) {
  bytes += kMagic;
  bytes += payload;
  AppendLittleEndian(static_cast<std::uint32_t>(payload.size()), bytes);
  AppendLittleEndian(0, bytes);  // No flags.
  bytes += kMagic;
}

Error DamagedFooter() { return {ErrorCode::kCorrupt, {.what = "the footer of a Puffin file is damaged"}}; }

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
  AppendFooter(payload, bytes_);
  const std::int64_t footer_bytes = Size() - footer_start;
  return {std::move(bytes_), footer_bytes};
}

std::string EditBlobProperty(std::string file, const std::string& key,
                             const std::function<std::string(const std::string&)>& edit) {
  if (!file.starts_with(kMagic)) return file;
  if (file.size() < kTailBytes || !file.ends_with(kMagic)) throw DamagedFooter();
  const std::size_t end = file.size() - kTailBytes;
  const std::string_view tail = std::string_view(file).substr(end);
  const std::size_t size = ReadLittleEndian(tail);
  if (size + (2 * kMagic.size()) > end) throw DamagedFooter();
  if (ReadLittleEndian(tail.substr(4)) != 0) return file;
  const auto limit_depth = [](int depth, nlohmann::json::parse_event_t /*event*/, nlohmann::json& /*value*/) {
    if (depth > kMaxFooterDepth) throw DamagedFooter();
    return true;
  };
  try {
    nlohmann::json footer = nlohmann::json::parse(file.substr(end - size, size), limit_depth);
    for (nlohmann::json& blob : footer.at("blobs")) {
      if (blob.contains("properties") && blob["properties"].contains(key))
        blob["properties"][key] = edit(blob["properties"][key].get<std::string>());
    }
    file.resize(end - size - kMagic.size());
    AppendFooter(footer.dump(), file);
    return file;
  } catch (const nlohmann::json::exception&) {
    throw DamagedFooter();
  }
}

}  // namespace lochan::puffin

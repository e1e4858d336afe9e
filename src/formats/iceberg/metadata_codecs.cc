#include "formats/iceberg/metadata_codecs.h"

#include <string>

#include <utility>

#include "base/text.h"
#include "codec/compression.h"
#include "formats/iceberg/property_values.h"

namespace lochan::iceberg {
namespace {

constexpr const char* kManifestCodecKey = "write.manifest.compression-codec";
constexpr const char* kAvroCodecKey = "write.avro.compression-codec";
constexpr const char* kMetadataCodecKey = "write.metadata.compression-codec";

avro::Codec ParseAvroCodec(std::string_view key, std::string_view value) {
  const std::string codec = ToLower(value);
  if (codec == "gzip") return avro::Codec::kDeflate;
  if (codec == "zstd") return avro::Codec::kZstandard;
  if (codec == "snappy") return avro::Codec::kSnappy;
  if (codec == "uncompressed") return avro::Codec::kNull;
  throw BadValue(key, value, "gzip, zstd, snappy or uncompressed");
}

bool ParseIsGzip(std::string_view key, std::string_view value) {
  if (EqualsIgnoreCase(value, "gzip")) return true;
  if (EqualsIgnoreCase(value, "none")) return false;
  throw BadValue(key, value, "none or gzip");
}

}  // namespace

// The Java library has a property for manifests. PyIceberg takes the one for Avro data files.
avro::Codec ManifestCodec(const Properties& properties) {
  if (const auto codec = PropertyAs(ParseAvroCodec, properties, kManifestCodecKey)) return *codec;
  return PropertyAs(ParseAvroCodec, properties, kAvroCodecKey).value_or(avro::Codec::kDeflate);
}

bool GzipsMetadata(const Properties& properties) {
  return PropertyAs(ParseIsGzip, properties, kMetadataCodecKey).value_or(false);
}

std::string PackMetadata(std::string json, const Properties& properties) {
  return GzipsMetadata(properties) ? Compress(json, Compression::kGzip) : std::move(json);
}

std::string UnpackMetadata(std::string bytes) {
  constexpr std::size_t kMaxBytes = std::size_t{1} << 30;
  return bytes.starts_with("\x1f\x8b") ? Decompress(bytes, Compression::kGzip, kMaxBytes) : std::move(bytes);
}

void CheckCodecProperty(std::string_view key, std::string_view value) {
  if (key == kManifestCodecKey || key == kAvroCodecKey) ParseAvroCodec(key, value);
  if (key == kMetadataCodecKey) ParseIsGzip(key, value);
}

}  // namespace lochan::iceberg

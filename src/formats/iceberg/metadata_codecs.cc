#include "formats/iceberg/metadata_codecs.h"

#include <string>

#include "base/text.h"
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

bool IsGzipped(std::string_view location) {
  return location.ends_with(".gz.metadata.json") || location.ends_with(".gz");
}

void CheckCodecProperty(std::string_view key, std::string_view value) {
  if (key == kManifestCodecKey || key == kAvroCodecKey) ParseAvroCodec(key, value);
  if (key == kMetadataCodecKey) ParseIsGzip(key, value);
}

}  // namespace lochan::iceberg

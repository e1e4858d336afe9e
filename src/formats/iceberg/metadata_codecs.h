// How a table's properties have its metadata files and manifests compressed. Thread-safe.
//
// The getters throw kInvalid, naming the property, for a value that makes no sense.
#pragma once

#include <string>
#include <string_view>

#include "codec/avro_file.h"
#include "table/snapshot.h"

namespace lochan::iceberg {

// For manifest lists too.
avro::Codec ManifestCodec(const Properties& properties);
bool GzipsMetadata(const Properties& properties);
// A metadata file's bytes from its JSON, and back. Not every writer's file names tell, so the bytes do.
std::string PackMetadata(std::string json, const Properties& properties);
std::string UnpackMetadata(std::string bytes);

// Throws if `key` is one of these properties, and cannot have this value.
void CheckCodecProperty(std::string_view key, std::string_view value);

}  // namespace lochan::iceberg

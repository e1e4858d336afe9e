// A table's schema as JSON, by "Schema Serialization Format" in the protocol.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "table/schema.h"

namespace lochan::delta {

struct ParsedSchema {
  // Fields are numbered in order, so adding a column changes no other's id.
  Schema schema;
  // The keys of every field's metadata, which is where several table features show that they are in use.
  std::set<std::string> metadata_keys;
};

// Throws kCorrupt, kLimit, or kUnsupported for a type that Lochan lacks.
ParsedSchema ParseSchema(std::string_view json);

// A field that is also in the schema `previous`, if one is given, keeps the metadata that it has there.
// Throws kUnsupported for a type that Delta lacks.
std::string SchemaJson(const Schema& schema, std::string_view previous = {});
std::string FieldJson(const Field& field);

}  // namespace lochan::delta

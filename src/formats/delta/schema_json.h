// A table's schema as JSON, by "Schema Serialization Format" in the protocol.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "formats/delta/actions.h"
#include "table/schema.h"

namespace lochan::delta {

// The keys of a field's metadata that Lochan understands.
inline constexpr const char* kColumnIdKey = "delta.columnMapping.id";
inline constexpr const char* kPhysicalNameKey = "delta.columnMapping.physicalName";
// The protocol names another key, which no writer uses.
inline constexpr const char* kPartIdsKey = "delta.columnMapping.nested.ids";
inline constexpr const char* kDefaultKey = "CURRENT_DEFAULT";
inline constexpr const char* kGenerationKey = "delta.generationExpression";
inline constexpr const char* kInvariantKey = "delta.invariants";
inline constexpr const char* kIdentityStartKey = "delta.identity.start";
inline constexpr const char* kIdentityStepKey = "delta.identity.step";
inline constexpr const char* kIdentityLastKey = "delta.identity.highWaterMark";
inline constexpr const char* kIdentityOpenKey = "delta.identity.allowExplicitInsert";
inline constexpr const char* kTypeChangesKey = "delta.typeChanges";

struct ParsedSchema {
  // Under column mapping, fields have their stored ids and names. Else they are numbered in order, so adding
  // a column changes no other's id.
  Schema schema;
  // The DOUBLE fields that were FLOAT once. Old files' bounds have only a FLOAT's digits.
  std::set<FieldId> once_floats;
};

// Throws kCorrupt, kLimit, or kUnsupported for a type or a change of type that Lochan lacks.
ParsedSchema ParseSchema(const Metadata& metadata);

// A field that is also in the schema `previous`, if one is given, keeps the metadata that it has there, and
// has any change of its type recorded. Throws kUnsupported for a type that Delta lacks.
std::string SchemaJson(const Schema& schema, std::string_view previous = {});
std::string FieldJson(const Field& field);

}  // namespace lochan::delta

// A Hudi table's schema, which is an Avro record. Pure.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "table/schema.h"

namespace lochan::hudi {

// Leaves out the meta columns. Hudi has no field ids, so a column's is its place, from 1, and that of a field
// inside one is a large number made from the names that lead to it. Adding a last column, or a nested field
// anywhere, thus changes no other id. Throws kCorrupt, kUnsupported or kLimit.
Schema ParseSchema(std::string_view avro_json, const std::string& where);

// Flink and Hudi's streamer use Avro types that Spark does not. A commit of ours would spell those otherwise,
// and Hudi would then misread the older files. Throws kUnsupported for one.
void CheckHasOnlySparkTypes(std::string_view avro_json);

// Whether a field, named as in "place.seen", is a time or a timestamp that is stored in milliseconds.
bool IsInMilliseconds(std::string_view avro_json, std::string_view dotted_name);

// As Spark writes it. Throws kUnsupported for a name or a type that Hudi cannot store.
std::string SchemaJson(const std::vector<Field>& columns, const std::string& table_name);

bool IsAvroName(std::string_view name);
// The nearest type that Hudi has and that loses nothing. Throws kUnsupported if there is none.
Type StoredType(const Type& type);

}  // namespace lochan::hudi

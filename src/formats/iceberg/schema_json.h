// Schemas, partition specs and name mappings in JSON, as Appendix C of the spec lays them out. Thread-safe.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/iceberg/metadata.h"

namespace lochan::iceberg {

class Json;

// Throws kUnsupported for a type that we lack.
SchemaInfo ParseSchema(const Json& json);
// Throws kUnsupported for a type that Iceberg lacks. What `previous` says beyond its columns, such as which
// of them identify a row, carries over.
SchemaInfo MakeSchema(std::int32_t id, const std::vector<Field>& columns, const SchemaInfo* previous);

SpecInfo ParseSpec(const Json& json);
// Spec 0, from its array of fields.
SpecInfo ParseSpecFields(const Json& json);
SpecInfo MakeSpec(std::int32_t id, const PartitionSpec& fields, const std::vector<std::int32_t>& field_ids);
// No transform of `spec` is unknown.
std::string SpecFieldsJson(const SpecInfo& spec);

std::vector<FieldNames> ParseNameMapping(std::string_view json);
// The mapping with an entry for each column whose id and name it does not have yet.
std::string ExtendNameMapping(std::string_view json, const std::vector<Field>& columns);

}  // namespace lochan::iceberg

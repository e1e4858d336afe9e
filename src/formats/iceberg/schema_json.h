// Schemas, partition specs and sort orders in JSON, as Appendix C of the spec lays them out. Thread-safe.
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
// Throws kUnsupported for a type that Iceberg lacks. What `previous` says that we do not understand carries
// over.
SchemaInfo MakeSchema(std::int32_t id, const std::vector<Field>& columns, const SchemaInfo* previous,
                      const std::vector<FieldId>& identifier_fields = {});

SpecInfo ParseSpec(const Json& json);
// Spec 0, from its array of fields.
SpecInfo ParseSpecFields(const Json& json);
SpecInfo MakeSpec(std::int32_t id, const PartitionSpec& fields, const std::vector<std::int32_t>& field_ids);
// No transform of `spec` is unknown.
std::string SpecFieldsJson(const SpecInfo& spec);

SortOrderInfo ParseSortOrder(const Json& json);
// No transform of `fields` is unknown.
SortOrderInfo MakeSortOrder(std::int32_t id, const SortOrder& fields);

}  // namespace lochan::iceberg

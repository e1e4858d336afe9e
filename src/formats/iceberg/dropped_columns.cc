#include "formats/iceberg/dropped_columns.h"

namespace lochan::iceberg {

Schema SchemaHolding(FieldId id, const Schema& schema, const TableMetadata& metadata) {
  if (schema.FindField(id) != nullptr) return schema;
  for (std::size_t i = metadata.schemas.size(); i > 0; --i) {
    Schema older{.columns = metadata.schemas[i - 1].columns};
    if (older.FindField(id) != nullptr) return older;
  }
  return schema;
}

Schema SourcesOf(const SpecInfo& spec, const Schema& schema, const TableMetadata& metadata) {
  Schema sources;
  for (const PartitionField& field : spec.fields) {
    const Schema holder = SchemaHolding(field.source, schema, metadata);
    if (const Field* source = holder.FindField(field.source)) sources.columns.push_back(*source);
  }
  return sources;
}

}  // namespace lochan::iceberg

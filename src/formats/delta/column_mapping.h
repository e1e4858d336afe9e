// The names and ids that a table's fields have in its data files, by "Column Mapping" in the protocol.
#pragma once

#include <functional>
#include <string_view>

#include "base/ids.h"
#include "formats/delta/actions.h"
#include "table/snapshot.h"

namespace lochan::delta {

// Only icebergCompatV2 stores ids for the parts of lists and maps. Other parts have ids above any that is
// stored.
inline constexpr std::int32_t kFirstPartId = 1 << 30;
inline bool IsStoredId(FieldId id) { return id < FieldId{kFirstPartId}; }

// Gives those parts ids that follow from that of the field that holds them. The ids go into data files, where
// an Iceberg mirror's readers go by them, so they must not change as other columns come and go.
void NumberParts(std::vector<Field>& fields, const std::function<bool(FieldId)>& keeps_id);

// Whether a column may have this name in a table without column mapping.
bool IsPlainName(std::string_view name);

// If `definition` has column mapping, gives a stored name to each field that lacks one: that which it has in
// `before`, or else one that no field has had. It also numbers the parts.
void AssignStoredNames(const TableDefinition* before, TableDefinition& definition, IdSource& ids);

// `schema` is that of a table with this configuration.
ColumnMapping MappingOf(const Schema& schema, const TextMap& configuration);

}  // namespace lochan::delta

// Translates between a table's definition and the `metaData` action that records it.
#pragma once

#include "formats/delta/actions.h"
#include "table/snapshot.h"

namespace lochan::delta {

// `schema` is the metadata's own, parsed. Throws kCorrupt or kUnsupported.
TableDefinition ReadDefinition(const Metadata& metadata, Schema schema);

// The metadata that records `definition`, and keeps all else that `previous` holds. Throws kUnsupported or
// kInvalid, with the way round it, for what Delta or Lochan cannot express.
Metadata MakeMetadata(const TableDefinition& definition, Metadata previous);

// Throws kUnsupported unless the files of a table with the definition `before` still fit it as `after`.
void CheckEvolution(const TableDefinition& before, const TableDefinition& after);

// Whether a column may have this name in a table without column mapping.
bool IsPlainName(std::string_view name);

// The columns that data files hold: all but the partition columns.
std::vector<Field> DataColumns(const TableDefinition& definition);

ColumnMapping MappingByName(const Schema& schema);

}  // namespace lochan::delta

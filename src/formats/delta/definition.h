// Translates between a table's definition and the `metaData` action that records it.
#pragma once

#include "base/ids.h"
#include "formats/delta/actions.h"
#include "lochan/error.h"
#include "table/snapshot.h"

namespace lochan::delta {

// `schema` is the metadata's own, parsed. Throws kCorrupt or kUnsupported.
TableDefinition ReadDefinition(const Metadata& metadata, Schema schema);

// See Format::Complete.
void CompleteDefinition(const TableDefinition* before, TableDefinition& definition, IdSource& ids);

// The metadata that records `definition`, and keeps all else that `previous` holds. Throws kUnsupported or
// kInvalid, with the way round it, for what Delta or Lochan cannot express.
Metadata MakeMetadata(const TableDefinition& definition, Metadata previous);

Error NoWriteOrder();

// The partition columns, and all the others, which are those that data files hold.
std::vector<Field> PartitionFields(const TableDefinition& definition);
std::vector<Field> DataColumns(const TableDefinition& definition);
// The same of a table's metadata, under the names that files and the log have for them.
std::vector<Field> StoredPartitionColumns(const Metadata& metadata);
std::vector<Field> StoredColumns(const Metadata& metadata);

}  // namespace lochan::delta

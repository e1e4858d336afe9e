// t.snapshots, t.files and t.partitions, for every format, with Iceberg's column names.
#pragma once

#include <string>

#include "commands/resolver.h"
#include "engine/relation.h"

namespace lochan::commands {

// `kind` is in lower case. It may be one of Iceberg's that Lochan lacks, which MetadataTable then refuses by
// name.
bool IsMetadataTable(const std::string& kind);
engine::ListedRelation MetadataTable(const OpenTable& table, const std::string& kind);

// "region=north/sold_on_month=2026-02".
std::string PartitionLabel(const DataFile& file, const Schema& schema);

}  // namespace lochan::commands

// Finds a metadata table. Every format has snapshots, files and partitions; some have more of their own.
#pragma once

#include <string>

#include "commands/resolver.h"
#include "engine/relation.h"

namespace lochan::commands {

// `kind` is one of sql::kMetadataTables. Throws kUnsupported if the table's format lacks it.
engine::Relation MetadataTable(const OpenTable& table, const std::string& kind, const engine::AsOf& as_of);

// Whether the name is no table or view, and ends as that of a metadata table does.
bool NamesMetadataTable(Resolver& resolver, const sql::Name& name);

// "region=north/sold_on_month=2026-02".
std::string PartitionLabel(const DataFile& file, const Schema& schema);

}  // namespace lochan::commands

// The properties in which a table keeps its data contract, so that setting one is a commit like any other.
// Pure.
#pragma once

#include <string>
#include <string_view>

#include "table/snapshot.h"

namespace lochan {

inline constexpr std::string_view kContractPrefix = "odcs.";
// Its YAML, and which of the objects there describes this table.
inline constexpr const char* kContractKey = "odcs.contract";
inline constexpr const char* kContractObjectKey = "odcs.object";
// Holds the UUID of the table that the contract's references know by this name.
inline std::string ContractParentKey(const std::string& parent) { return "odcs.parent." + parent; }

inline bool HasContract(const TableDefinition& table) { return table.properties.contains(kContractKey); }
// Those of `properties` that belong to the contract.
Properties ContractOf(const Properties& properties);
// Gives `properties` the contract of `source`, or none if that has none.
void ImposeContract(const Properties& source, Properties& properties);

}  // namespace lochan

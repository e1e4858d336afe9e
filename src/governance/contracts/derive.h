// A first contract for a table that has none. Pure.
#pragma once

#include <string>

#include "table/snapshot.h"

namespace lochan::governance {

inline constexpr const char* kFirstVersion = "1.0.0";

struct ContractHeading {
  std::string id;
  std::string name;
  std::string object;
  std::string owner = {};
};

// YAML that states the table's columns, their types, NOT NULL, comments, partitioning and identifier fields.
std::string DeriveContract(const ContractHeading& heading, const TableDefinition& table);

}  // namespace lochan::governance

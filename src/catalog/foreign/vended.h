// The credentials that an Iceberg REST catalog vends, under the names of ours. Pure.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "storage/lease.h"

namespace lochan {

// From the answer that loads or stages a table. Nullopt if it has none for that folder.
std::optional<Lease> VendedFor(const std::string& folder, const nlohmann::json& answer);

}  // namespace lochan

// Reads a Parquet file as if its footer had been through parquet::HideLogicalTypes, and any pages in the
// deprecated LZ4 through parquet::Unframe. Thread-safe.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "storage/object_store.h"

namespace lochan::engine {

std::unique_ptr<ObjectReader> MakePlainTypesReader(std::unique_ptr<ObjectReader> file, std::string location,
                                                   std::int64_t size_bytes);

}  // namespace lochan::engine

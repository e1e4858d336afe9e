// Iceberg as the format of a mirror. Thread-safe.
#pragma once

#include <memory>

#include "formats/iceberg/iceberg.h"
#include "table/mirror.h"

namespace lochan::iceberg {

// Borrows `format`, as do the tables that it gives.
std::unique_ptr<MirrorFormat> MakeMirrorFormat(const IcebergFormat& format, const Services& services);

}  // namespace lochan::iceberg

// Saves requests for a caller that reads an object from front to back, a little at a time.
#pragma once

#include <cstdint>
#include <memory>

#include "storage/object_store.h"

namespace lochan {

std::unique_ptr<ObjectReader> ReadingAhead(std::unique_ptr<ObjectReader> reader, std::int64_t size_bytes);

}  // namespace lochan

// The local disk as an object store. An object is written under a hidden name, synced, then linked into
// place.
#pragma once

#include <memory>

#include "storage/object_store.h"

namespace lochan {

std::unique_ptr<ObjectStore> MakeLocalStore();

}  // namespace lochan

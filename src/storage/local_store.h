// The local disk as an object store. An object is written under a hidden name, synced, then linked into
// place.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "storage/object_store.h"

namespace lochan {

std::unique_ptr<ObjectStore> MakeLocalStore();

// Makes a folder, and those above it, durably: for a file that does not go through the store. `path` is
// absolute. It is no error if the folder exists, or if another process removes it meanwhile.
void MakeLocalFolder(const std::string& path);

// A symbolic link on the way from `folder` to `path`, which lies in it, or anywhere below `path`.
std::optional<std::string> FindLocalLink(const std::string& folder, const std::string& path);

}  // namespace lochan

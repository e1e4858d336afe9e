// Another's shared table, which can only be read. Thread-safe.
#pragma once

#include <memory>
#include <string>

#include "catalog/foreign/share/client.h"

namespace lochan::share {

// What stands for the format of such a table, which a recipient is not told.
const Format& SharedFormat();

// `table` is its path below the endpoint. Makes no request.
std::shared_ptr<Table> OpenSharedTable(std::shared_ptr<Client> client, std::string table);

}  // namespace lochan::share

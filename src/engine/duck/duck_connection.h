// Connection on DuckDB.
#pragma once

#include <memory>

#include "engine/connection.h"
#include "storage/object_store.h"

namespace duckdb {
class ClientContext;
}

namespace lochan::engine {

// `utc` is an idle connection to the same database, whose time zone is never changed.
std::unique_ptr<Connection> MakeConnection(duckdb::ClientContext& utc, ObjectStore& store, Host& host);

}  // namespace lochan::engine

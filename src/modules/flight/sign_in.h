// Lets no call through without a token. It comes as a bearer token, or as the password of its user.
#pragma once

#include <arrow/flight/server.h>

#include "bridge.h"

namespace lochan::flight {

void RequireSignIn(arrow::flight::FlightServerOptions& options, server::SqlService& service);

// It borrows the context.
server::SqlClient ClientOf(const arrow::flight::ServerCallContext& context);

}  // namespace lochan::flight

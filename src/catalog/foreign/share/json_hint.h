// A filter, as the hint by which a sharing server may leave files out. Pure.
#pragma once

#include <string>

#include "table/predicate.h"

namespace lochan::share {

// Every row that passes the filter passes the hint. Empty if nothing of it can be said.
std::string JsonHint(const Predicate& filter, const Schema& schema);

}  // namespace lochan::share

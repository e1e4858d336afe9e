// Where the rows of a query come from. Plain values.
#pragma once

namespace lochan::engine {

struct Trace {};

}  // namespace lochan::engine

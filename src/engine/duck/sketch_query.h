// Sketches the distinct values of a query's columns, on all cores.
#pragma once

#include <vector>

#include "codec/theta_sketch.h"
#include "engine/duck/query_runner.h"

namespace lochan::engine {

// As Connection::Sketch.
std::vector<ThetaSketch> SketchQuery(QueryRunner& runner, const sql::SqlText& query);

}  // namespace lochan::engine

// The query of a step that is marked for Spark. Only its tables and its quotes are read here, so it may use
// any syntax and function that Spark has. Pure.
#pragma once

#include <string>
#include <string_view>

#include "sql/respell.h"
#include "sql/step.h"

namespace lochan::sql {

inline constexpr const char* kEngineProperty = "pipelines.engine";

// Throws kInvalid if it names an engine that is unknown.
bool IsForSpark(const Step& step);

// As typed, with its parameters filled in, and with what the watcher gives in place of tables and streams.
std::string WithStandIns(const Cursor& query, const TableWatcher& watcher);
std::string WithStandIns(std::string_view query, const TableWatcher& watcher);

// With its strings and quoted names spelled so that Spark reads in them what Lochan does.
std::string WithSparkQuotes(std::string_view query);

}  // namespace lochan::sql

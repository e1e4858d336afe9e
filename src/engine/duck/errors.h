// Errors on their way into and out of DuckDB, which keeps only an exception's text and a map of extra facts.
#pragma once

#include <cstddef>
#include <exception>
#include <optional>
#include <utility>

#include "lochan/error.h"

namespace duckdb {
class ErrorData;
}

namespace lochan::engine {

// Throws `error` in a form that comes out of DuckDB whole, and that leaves the database usable.
[[noreturn]] void ThrowThroughDuckDb(const Error& error, std::optional<std::size_t> position = std::nullopt);

// Runs our code for a DuckDB callback.
template <typename Work>
decltype(auto) CalledByDuckDb(Work&& work) {
  try {
    return std::forward<Work>(work)();
  } catch (const Error& error) {
    ThrowThroughDuckDb(error);
  }
}

bool IsOurs(const duckdb::ErrorData& error);
// What came out of DuckDB, be it our error or its own.
Error FromDuckDb(const duckdb::ErrorData& error);
Error FromDuckDb(const std::exception& exception);

// The offset in the query's text that the error points at.
std::optional<std::size_t> QueryOffset(const duckdb::ErrorData& error);

}  // namespace lochan::engine

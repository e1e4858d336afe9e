// Between Arrow's C++ classes and the server's SqlService. Thread-safe.
#pragma once

#include <arrow/api.h>
#include <arrow/c/abi.h>

#include <memory>
#include <string>
#include <vector>

#include "lochan/error.h"
#include "server/sql_service.h"

namespace lochan::flight {

using Values = std::vector<std::vector<Parameter>>;

arrow::Status ToStatus(const Error& error);

// What to ask a client for. Any type is taken, but JDBC's driver sends only this one.
std::shared_ptr<arrow::DataType> ParameterType(const Type& type);

// Gives what `work` does, which is a Status or a Result, or else the status for what it throws.
template <typename Work>
auto Guarded(const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const Error& error) {
    return ToStatus(error);
  } catch (const std::exception& failure) {
    return arrow::Status::UnknownError(failure.what());
  }
}

template <typename T>
T OrThrow(arrow::Result<T> result) {
  if (!result.ok()) throw Error(ErrorCode::kInvalid, {.what = result.status().message()});
  return std::move(result).ValueUnsafe();
}

// With no columns if the handle is empty.
std::shared_ptr<arrow::Schema> SchemaOf(server::SqlService& service, const std::string& user,
                                        const std::string& handle);
std::shared_ptr<arrow::RecordBatchReader> ReaderOf(server::SqlService& service,
                                                   const server::SqlClient& client,
                                                   const std::string& handle);
// Of SqlService::Try.
std::shared_ptr<arrow::Schema> TrySchema(server::SqlService& service, const server::SqlClient& client,
                                         const std::string& script);

// A set of values for each row.
void AppendValues(const arrow::RecordBatch& batch, Values& values);

}  // namespace lochan::flight

#include "engine/duck/text_columns.h"

#include "base/utf8.h"
#include "duckdb/common/vector_operations/unary_executor.hpp"
#include "duckdb/function/cast/cast_function_set.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/main/client_context_state.hpp"
#include "engine/duck/errors.h"

namespace lochan::engine {
namespace {

using duckdb::LogicalType;
using duckdb::string_t;

constexpr const char* kMarkKey = "lochan_bytes_as_text";

bool ToText(duckdb::Vector& source, duckdb::Vector& result, duckdb::idx_t count,
            duckdb::CastParameters& /*parameters*/) {
  duckdb::UnaryExecutor::Execute<string_t, string_t>(source, result, count, [&](string_t bytes) {
    if (!IsUtf8({bytes.GetData(), bytes.GetSize()}))
      ThrowThroughDuckDb(
          Error(ErrorCode::kCorrupt, {.what = "a STRING column holds bytes that are not UTF-8"}));
    return duckdb::StringVector::AddString(result, bytes);
  });
  return true;
}

// With no function, DuckDB goes on to its own cast.
duckdb::BoundCastInfo Bind(duckdb::BindCastInput& input, const LogicalType& /*from*/,
                           const LogicalType& /*to*/) {
  const bool is_marked =
      input.context && input.context->registered_state->Get<duckdb::ClientContextState>(kMarkKey);
  return {is_marked ? ToText : nullptr};
}

}  // namespace

void ReadBytesAsText(duckdb::ClientContext& files) {
  files.registered_state->GetOrCreate<duckdb::ClientContextState>(kMarkKey);
  duckdb::CastFunctionSet::Get(files).RegisterCastFunction(LogicalType::BLOB, LogicalType::VARCHAR, Bind);
}

}  // namespace lochan::engine

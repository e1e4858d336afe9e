#include "engine/duck/confinement.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp"
#include "duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/planner/expression/bound_constant_expression.hpp"
#include "duckdb/planner/expression/bound_function_expression.hpp"
#include "engine/duck/errors.h"
#include "engine/duck/statement_scope.h"

namespace lochan::engine {
namespace {

using duckdb::ClientContext;
using duckdb::Expression;
using duckdb::LogicalType;
using duckdb::unique_ptr;

// The last two go by the caller's own rights.
constexpr auto kHarmless = std::to_array<std::string_view>(
    {"range", "generate_series", "unnest", "repeat", "repeat_row", "json_each", "json_tree", "summary",
     "pg_timezone_names", "icu_calendar_names", "duckdb_keywords", "lochan_show", "table_changes"});

// Their first argument is a path, a pattern or a list of them.
constexpr auto kReaders = std::to_array<std::string_view>(
    {"read_parquet", "parquet_scan", "parquet_metadata", "parquet_schema", "parquet_file_metadata",
     "parquet_kv_metadata", "read_csv", "read_csv_auto", "sniff_csv", "read_json", "read_json_auto",
     "read_json_objects", "read_json_objects_auto", "read_ndjson", "read_ndjson_auto", "read_ndjson_objects",
     "read_text", "read_blob", "glob"});

// They show the bounds of hidden rows or the queries that we compose, or they act on the process.
constexpr std::array kIndiscreet = {"stats",           "json_serialize_plan", "current_query",
                                    "current_setting", "write_log",           "sleep_ms"};

Gate* GateIfConfined(ClientContext& context) {
  auto scope = StatementScope::Of(context);
  Gate* gate = scope ? &scope->GetHost().GetGate() : nullptr;
  return gate != nullptr && gate->GetCaller().is_confined ? gate : nullptr;
}

[[noreturn]] void Refuse(std::string_view function) {
  ThrowThroughDuckDb(
      {ErrorCode::kDenied, {.what = fmt::format("denied: only an admin may call {}", function)}});
}

void AdmitPaths(Gate& gate, const duckdb::Value& paths) {
  if (paths.IsNull()) return;
  if (paths.type().id() != duckdb::LogicalTypeId::LIST) return gate.AdmitPath(paths.ToString());
  for (const duckdb::Value& path : duckdb::ListValue::GetChildren(paths)) AdmitPaths(gate, path);
}

// DuckDB calls this before the function's own binding, which it goes on to when it gets no plan.
unique_ptr<duckdb::LogicalOperator> GuardTableFunction(ClientContext& context,
                                                       duckdb::TableFunctionBindInput& input,
                                                       duckdb::idx_t /*index*/,
                                                       duckdb::vector<std::string>& /*names*/) {
  Gate* gate = GateIfConfined(context);
  if (gate == nullptr) return nullptr;
  if (std::ranges::count(kReaders, input.table_function.name) == 0) Refuse(input.table_function.name);
  CalledByDuckDb([&] { AdmitPaths(*gate, input.inputs.at(0)); });
  return nullptr;
}

unique_ptr<Expression> GuardScalarFunction(duckdb::FunctionBindExpressionInput& input) {
  if (GateIfConfined(input.context) != nullptr)
    Refuse(fmt::format("any of {}", fmt::join(kIndiscreet, ", ")));
  return nullptr;
}

const Caller& CallerOf(ClientContext& context) {
  return StatementScope::Of(context)->GetHost().GetGate().GetCaller();
}

struct CallerNames final : duckdb::FunctionData {
  explicit CallerNames(std::set<std::string> held) : names(std::move(held)) {}

  unique_ptr<FunctionData> Copy() const override { return duckdb::make_uniq<CallerNames>(names); }
  bool Equals(const FunctionData& /*other*/) const override { return true; }

  std::set<std::string> names;
};

duckdb::ScalarFunction IsMember() {
  const auto run = [](duckdb::DataChunk& arguments, duckdb::ExpressionState& state, duckdb::Vector& result) {
    const auto& names =
        state.expr.Cast<duckdb::BoundFunctionExpression>().bind_info->Cast<CallerNames>().names;
    duckdb::UnaryExecutor::Execute<duckdb::string_t, bool>(
        arguments.data[0], result, arguments.size(),
        [&](duckdb::string_t role) { return names.contains(ToLower(role.GetString())); });
  };
  const auto bind = [](ClientContext& context, duckdb::ScalarFunction&,
                       duckdb::vector<unique_ptr<Expression>>&) -> unique_ptr<duckdb::FunctionData> {
    return duckdb::make_uniq<CallerNames>(CallerOf(context).names);
  };
  return {"is_member", {LogicalType::VARCHAR}, LogicalType::BOOLEAN, run, bind};
}

duckdb::ScalarFunction User() {
  duckdb::ScalarFunction user("lochan_user", {}, LogicalType::VARCHAR, nullptr);
  user.SetBindExpressionCallback([](duckdb::FunctionBindExpressionInput& input) -> unique_ptr<Expression> {
    return duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value(CallerOf(input.context).user));
  });
  return user;
}

duckdb::ScalarFunction Denied() {
  duckdb::ScalarFunction denied(
      std::string(kDeniedFunction), {LogicalType::VARCHAR, LogicalType::VARCHAR}, LogicalType::VARCHAR,
      [](duckdb::DataChunk& arguments, duckdb::ExpressionState&, duckdb::Vector&) {
        ThrowThroughDuckDb(
            {ErrorCode::kDenied,
             {.what = arguments.GetValue(0, 0).ToString(), .next = arguments.GetValue(1, 0).ToString()}});
      });
  denied.SetStability(duckdb::FunctionStability::VOLATILE);
  denied.SetFallible();
  return denied;
}

}  // namespace

void RegisterCallerFunctions(duckdb::DatabaseInstance& database) {
  duckdb::ExtensionLoader loader(database, "lochan");
  for (duckdb::ScalarFunction function : {IsMember(), User(), Denied()})
    loader.RegisterFunction(std::move(function));
}

void GuardFunctions(ClientContext& context) {
  context.RunFunctionInTransaction([&] {
    duckdb::Catalog& system = duckdb::Catalog::GetSystemCatalog(context);
    system.GetSchema(context, DEFAULT_SCHEMA)
        .Scan(context, duckdb::CatalogType::TABLE_FUNCTION_ENTRY, [](duckdb::CatalogEntry& entry) {
          if (entry.type != duckdb::CatalogType::TABLE_FUNCTION_ENTRY ||
              std::ranges::count(kHarmless, entry.name) > 0)
            return;
          for (auto& function : entry.Cast<duckdb::TableFunctionCatalogEntry>().functions.functions)
            function.bind_operator = GuardTableFunction;
        });
    for (const char* name : kIndiscreet) {
      auto& entry = system.GetEntry<duckdb::ScalarFunctionCatalogEntry>(context, DEFAULT_SCHEMA, name);
      for (auto& function : entry.functions.functions)
        function.SetBindExpressionCallback(GuardScalarFunction);
    }
  });
}

}  // namespace lochan::engine

// Spark's functions of VARIANT, its casts, and v.field, v['field'] and v[0].
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "duckdb/execution/expression_executor.hpp"
#include "engine/duck/errors.h"
#include "engine/duck/own_type_functions.h"
#include "engine/duck/own_types.h"
#include "engine/duck/stored_variants.h"
#include "engine/duck/variant_values.h"
#include "engine/variant/json.h"
#include "engine/variant/path.h"
#include "sql/tokenize.h"
#include "sql/types.h"

namespace lochan::engine {
namespace {

using duckdb::DataChunk;
using duckdb::ExpressionState;
using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::ScalarFunction;
using duckdb::Vector;
using Arguments = duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>;

constexpr const char* kPartFunction = "variant_part";

enum class OnBadValue : std::uint8_t { kFail, kNull };

template <OnBadValue kOnBadValue, typename Work>
void TryEachRow(DataChunk& arguments, Vector& result, const Work& work) {
  ForEachRow(arguments, result, [&](idx_t row) {
    try {
      work(row);
    } catch (const Error& error) {
      if (kOnBadValue == OnBadValue::kFail || error.Code() != ErrorCode::kBadValue) throw;
      FlatVector::SetNull(result, row, true);
    }
  });
}

template <OnBadValue kOnBadValue>
void ParseJson(DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
  variant::Builder builder;
  TryEachRow<kOnBadValue>(arguments, result, [&](idx_t row) {
    builder.Clear();
    variant::AddJson(BytesAt(arguments.data[0], row), builder);
    SetVariant(result, row, builder);
  });
}

void SetPart(ExpressionState& state, const std::optional<variant::View>& part, Vector& result, idx_t row) {
  part ? SetFromVariant(state.GetContext(), *part, result, row) : FlatVector::SetNull(result, row, true);
}

template <OnBadValue kOnBadValue>
void Get(DataChunk& arguments, ExpressionState& state, Vector& result) {
  variant::Path path("$");
  TryEachRow<kOnBadValue>(arguments, result, [&](idx_t row) {
    if (const std::string_view text = BytesAt(arguments.data[1], row); text != path.Text())
      path = variant::Path(text);
    SetPart(state, path.Follow(VariantAt(arguments.data[0], row)), result, row);
  });
}

std::string RespellType(const std::string& text) {
  try {
    sql::Lexer lexer(text);
    const std::vector<sql::Token> tokens = sql::Tokenize(lexer);
    sql::Cursor cursor(text, tokens);
    const sql::SqlText type = sql::ParseType(cursor, sql::TypePlace::kCast);
    cursor.ExpectEnd();
    return type.Text();
  } catch (const Error&) {
    throw Error(ErrorCode::kInvalid, {.what = "'" + text + "' is not a type"});
  }
}

duckdb::unique_ptr<duckdb::FunctionData> BindType(duckdb::ClientContext& context, ScalarFunction& function,
                                                  Arguments& arguments) {
  if (!arguments[2]->IsFoldable())
    throw duckdb::BinderException("%s takes its type as a constant", function.name);
  const std::string text = duckdb::ExpressionExecutor::EvaluateScalar(context, *arguments[2]).ToString();
  function.SetReturnType(
      duckdb::TransformStringToLogicalType(CalledByDuckDb([&] { return RespellType(text); }), context));
  return nullptr;
}

void Part(DataChunk& arguments, ExpressionState& state, Vector& result) {
  const Vector& keys = arguments.data[1];
  ForEachRow(arguments, result, [&](idx_t row) {
    const variant::View value = VariantAt(arguments.data[0], row);
    SetPart(state,
            keys.GetType().id() == LogicalTypeId::VARCHAR
                ? value.Field(BytesAt(keys, row))
                : value.Element(static_cast<std::size_t>(FlatVector::GetData<std::int64_t>(keys)[row])),
            result, row);
  });
}

// The optimizer takes a call by DuckDB's name for that of DuckDB's function.
duckdb::unique_ptr<duckdb::FunctionData> BindPart(duckdb::ClientContext& /*context*/,
                                                  ScalarFunction& function, Arguments& /*arguments*/) {
  function.name = kPartFunction;
  return nullptr;
}

void IsVariantNull(DataChunk& arguments, ExpressionState& /*state*/, Vector& result) {
  Vector answers(LogicalType::BOOLEAN, arguments.size());
  const idx_t count = arguments.size();
  ForEachRow(arguments, answers, [&](idx_t row) {
    FlatVector::GetData<bool>(answers)[row] = VariantAt(arguments.data[0], row).IsNull();
  });
  answers.Flatten(count);
  for (idx_t row = 0; row < count; ++row) {
    FlatVector::GetData<bool>(result)[row] =
        !FlatVector::IsNull(answers, row) && FlatVector::GetData<bool>(answers)[row];
  }
}

void ToVariant(Casting& casting) {
  if (IsStoredVariant(casting.source.GetType())) {
    ReadStoredVariants(casting);
    return;
  }
  variant::Builder builder;
  casting.ForEachRow([&](idx_t row) {
    builder.Clear();
    AddToVariant(casting.context, casting.source.GetValue(row), builder);
    SetVariant(casting.result, row, builder);
  });
}

void FromVariant(Casting& casting) {
  casting.ForEachRow([&](idx_t row) {
    SetFromVariant(casting.context, VariantAt(casting.source, row), casting.result, row);
  });
}

// With the stand-ins by which DuckDB finds a cast for every type of one kind.
std::vector<LogicalType> CastableTypes() {
  const LogicalType any = LogicalType::ANY;
  std::vector<LogicalType> types = {ZonedNanosType(),
                                    LogicalType::JSON(),
                                    LogicalType::LIST(any),
                                    LogicalType::LIST(LogicalType::JSON()),
                                    LogicalType::ARRAY(any, duckdb::optional_idx()),
                                    LogicalType::MAP(any, any),
                                    LogicalType::MAP(LogicalType::VARCHAR, any),
                                    LogicalType::STRUCT({{"any", any}}),
                                    LogicalType::TIMESTAMP_NS,
                                    LogicalType::TIMESTAMP_MS,
                                    LogicalType::TIMESTAMP_S};
  for (const LogicalType& type : LogicalType::AllTypes()) {
    if (!type.IsNested()) types.push_back(type);
  }
  return types;
}

}  // namespace

void RegisterVariantFunctions(duckdb::ExtensionLoader& loader) {
  const LogicalType& any_value = VariantType();
  const LogicalType text = LogicalType::VARCHAR;
  for (const LogicalType& type : CastableTypes()) {
    RegisterCast<ToVariant>(loader, type, any_value);
    // Functions of JSON take a variant too.
    RegisterCast<FromVariant>(loader, any_value, type, type.IsJSONType() ? 1 : -1);
  }
  // Or the stand-in for every struct would forbid it.
  RegisterCast<FromVariant>(loader, any_value, any_value, 0);
  // Dearer than the cast to a struct, or (NULL).field could mean either.
  RegisterCast<ToVariant>(loader, LogicalType::SQLNULL, any_value, 1000);
  // Files that are read by path yield DuckDB's own.
  RegisterCast<ToVariant>(loader, LogicalType::VARIANT(), any_value, 1);

  const auto add = [&](ScalarFunction function) {
    function.SetFallible();
    loader.TryGetFunction(function.name) ? loader.AddFunctionOverload(std::move(function))
                                         : loader.RegisterFunction(std::move(function));
  };
  add({"parse_json", {text}, any_value, ParseJson<OnBadValue::kFail>});
  add({"try_parse_json", {text}, any_value, ParseJson<OnBadValue::kNull>});
  for (const auto& [name, get] : {std::pair("variant_get", &Get<OnBadValue::kFail>),
                                  std::pair("try_variant_get", &Get<OnBadValue::kNull>)}) {
    add({name, {any_value, text}, any_value, get});
    add({name, {any_value, text, text}, LogicalType::ANY, get, BindType});
  }
  add({"struct_extract", {any_value, text}, any_value, Part, BindPart});
  for (const char* name : {"array_extract", kPartFunction}) {
    add({name, {any_value, text}, any_value, Part, BindPart});
    add({name, {any_value, LogicalType::BIGINT}, any_value, Part, BindPart});
  }
  ScalarFunction is_null("is_variant_null", {any_value}, LogicalType::BOOLEAN, IsVariantNull);
  is_null.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  add(std::move(is_null));
}

}  // namespace lochan::engine

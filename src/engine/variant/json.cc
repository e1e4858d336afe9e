#include "engine/variant/json.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/json_string.h"
#include "base/text.h"
#include "engine/result.h"

namespace lochan::engine::variant {
namespace {

namespace ondemand = simdjson::ondemand;

constexpr int kMaxDecimalDigits = 38;
constexpr std::size_t kMaxShownBytes = 60;

void AddNumber(ondemand::value& json, Builder& builder) {
  std::string_view text = json.raw_json_token();
  text = text.substr(0, text.find_first_of(" \t\r\n"));
  const std::size_t point = text.find('.');
  std::int64_t integer = 0;
  if (point == std::string_view::npos && json.get_int64().get(integer) == simdjson::SUCCESS) {
    builder.AddInteger(integer);
    return;
  }
  const double nearest = json.get_double();  // It checks the spelling too.
  const Type decimal{
      .kind = TypeKind::kDecimal,
      .precision = kMaxDecimalDigits,
      .scale = point == std::string_view::npos ? 0 : static_cast<int>(text.size() - point - 1)};
  const bool may_be_exact =
      text.find_first_of("eE") == std::string_view::npos && decimal.scale <= kMaxDecimalDigits;
  if (const std::optional<Value> exact = may_be_exact ? FromText(text, decimal) : std::nullopt) {
    builder.AddScalar(*exact, decimal);
  } else {
    builder.AddScalar(nearest, {.kind = TypeKind::kDouble});
  }
}

void AddValue(ondemand::value json, Builder& builder) {
  switch (json.type().value()) {
    case ondemand::json_type::object:
      builder.BeginObject();
      for (auto field : json.get_object()) {
        builder.Field(field.unescaped_key().value());
        AddValue(field.value().value(), builder);
      }
      builder.End();
      break;
    case ondemand::json_type::array:
      builder.BeginArray();
      for (auto element : json.get_array()) {
        builder.Element();
        AddValue(element.value(), builder);
      }
      builder.End();
      break;
    case ondemand::json_type::number: AddNumber(json, builder); break;
    case ondemand::json_type::string: builder.AddString(json.get_string().value()); break;
    case ondemand::json_type::boolean:
      builder.AddScalar(json.get_bool().value(), {.kind = TypeKind::kBoolean});
      break;
    default:
      if (!json.is_null().value()) throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
      builder.AddNull();
  }
}

Error NotJson(std::string_view text) {
  std::size_t shown = std::min(text.size(), kMaxShownBytes);
  while (shown < text.size() && (static_cast<unsigned char>(text[shown]) & 0xc0U) == 0x80) ++shown;
  return {ErrorCode::kBadValue,
          {.what = fmt::format("'{}{}' is not JSON", text.substr(0, shown), shown < text.size() ? "..." : ""),
           .next = "correct it, or use try_parse_json to get NULL"}};
}

void AppendScalar(const Scalar& scalar, std::string& out) {
  if (scalar.type.kind == TypeKind::kBinary) {
    AppendJsonString(ToBase64(std::get<std::string>(scalar.value)), out);
    return;
  }
  std::string text = ToText(scalar.value, scalar.type);
  if (scalar.type.scale > 0) {  // As in Spark, 1.50 and 1.5 are one number.
    text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
  }
  const auto* real = std::get_if<double>(&scalar.value);
  if (IsNull(scalar.value) ||
      (real != nullptr ? std::isfinite(*real) : scalar.type.kind <= TypeKind::kDecimal)) {
    out += text;
  } else {
    AppendJsonString(text, out);
  }
}

void AppendAtDepth(const View& value, int depth, std::string& out) {
  if (const auto text = value.AsString()) {
    AppendJsonString(*text, out);
  } else if (!value.IsObject() && !value.IsArray()) {
    AppendScalar(value.AsScalar(), out);
  } else {
    CheckDepth(depth);
    out += value.IsObject() ? '{' : '[';
    const std::size_t start = out.size();
    value.ForEachPart([&](std::string_view name, const View& part) {
      if (out.size() > start) out += ',';
      if (value.IsObject()) {
        AppendJsonString(name, out);
        out += ':';
      }
      AppendAtDepth(part, depth + 1, out);
    });
    out += value.IsObject() ? '}' : ']';
  }
}

}  // namespace

void AddJson(std::string_view json, Builder& builder) {
  thread_local ondemand::parser parser;
  // Within brackets a lone number or string is read like any other value.
  std::string wrapped;
  wrapped.reserve(json.size() + 2 + simdjson::SIMDJSON_PADDING);
  wrapped.append("[").append(json).append("]");
  try {
    ondemand::document document = parser.iterate(wrapped.data(), wrapped.size(), wrapped.capacity());
    int values = 0;
    for (auto element : document.get_array()) {
      AddValue(element.value(), builder);
      ++values;
    }
    if (values != 1 || !document.at_end()) throw NotJson(json);
  } catch (const simdjson::simdjson_error&) {
    throw NotJson(json);
  }
}

void AppendJson(const View& value, std::string& out) { AppendAtDepth(value, 1, out); }

}  // namespace lochan::engine::variant

#include "commands/contracts/conditions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <utility>

#include "engine/row_writer.h"
#include "governance/contracts/fit.h"

namespace lochan::commands::contracts {
namespace {

using governance::FollowPath;
using governance::IsEachStep;
using Kind = Clause::Kind;

std::string StepInto(const std::string& value, const Type& type, const Field& inner,
                     const std::string& step) {
  if (type.kind == TypeKind::kMap)
    return fmt::format("map_extract_value({}, {})", value, sql::QuoteString(step));
  return fmt::format("struct_extract({}, {})", value, sql::QuoteString(inner.name));
}

// For a path with one value a row.
std::string ValueAt(const std::string& row, const Schema& schema, const ValuePath& path) {
  const std::vector<const Field*> fields = FollowPath(schema, path);
  std::string value = row + "." + sql::QuoteName(fields.front()->name);
  for (std::size_t i = 1; i < path.size(); ++i)
    value = StepInto(value, fields[i - 1]->type, *fields[i], path[i]);
  return value;
}

// A stated number in the terms of a numeric type. Left to itself, the engine would compare the two in a third
// type, which may hold neither exactly.
struct Number {
  std::string literal = {};  // Cut off towards zero. Empty if it lies beyond all values of the type.
  bool is_negative = false;
  bool is_cut = false;
};

Number NumberOf(const std::string& text, const Type& type) {
  constexpr int kMaxDigits = 38;
  constexpr double kMaxExponent = 1e6;  // No contract has as many digits.
  Number number{.is_negative = text.starts_with('-')};
  if (type.IsFloatingPoint()) {
    const double value = std::get<double>(governance::StatedValue(text, type).value());
    const bool is_float =
        type.kind == TypeKind::kFloat && std::abs(value) <= std::numeric_limits<float>::max();
    number.literal = fmt::format("CAST('{}' AS {})", value, is_float ? "FLOAT" : "DOUBLE");
    return number;
  }
  const bool is_decimal = type.kind == TypeKind::kDecimal;
  const std::ptrdiff_t scale = is_decimal ? type.scale : 0;
  const std::size_t e = text.find_first_of("eE");
  const double exponent = e == std::string::npos ? 0 : std::strtod(text.substr(e + 1).c_str(), nullptr);
  std::string digits = text.substr(0, e);
  const std::size_t point = digits.find('.');
  // The number is `digits` times ten to this power, in units of the type's last place.
  std::ptrdiff_t shift =
      scale + static_cast<std::ptrdiff_t>(std::clamp(exponent, -kMaxExponent, kMaxExponent));
  if (point != std::string::npos) shift -= static_cast<std::ptrdiff_t>(digits.size() - point - 1);
  std::erase_if(digits, [](char c) { return c < '0' || c > '9'; });
  digits.erase(0, digits.find_first_not_of('0'));
  const auto kept =
      static_cast<std::size_t>(digits.empty() ? 0 : std::max<std::ptrdiff_t>(std::ssize(digits) + shift, 0));
  if (std::cmp_greater(kept, is_decimal ? type.precision : kMaxDigits)) return number;
  number.is_cut = digits.find_first_not_of('0', kept) != std::string::npos;
  digits.resize(kept, '0');
  digits = fmt::format("{}{:0>{}}", number.is_negative ? "-" : "", digits, scale + 1);
  if (scale > 0) digits.insert(digits.end() - scale, '.');
  number.literal =
      is_decimal ? fmt::format("CAST('{}' AS {})", digits, engine::EngineTypeName(type)) : "(" + digits + ")";
  return number;
}

// `relation` is <, <=, > or >=.
std::string Compared(const std::string& value, std::string_view relation, const std::string& bound,
                     const Type& type) {
  const Number number = NumberOf(bound, type);
  const bool is_less = relation.starts_with('<');
  if (number.literal.empty()) return is_less == number.is_negative ? "false" : "true";
  // No value lies between the literal and the bound, or at the bound.
  const char* equal = is_less == number.is_negative ? "" : "=";
  if (number.is_cut) return fmt::format("{} {}{} {}", value, relation.front(), equal, number.literal);
  return fmt::format("{} {} {}", value, relation, number.literal);
}

// For a type that is not numeric. It means the same in every session's time zone.
std::string LiteralOf(const std::string& text, const Type& type, const std::string& zone = {}) {
  const std::string stated = ToText(governance::StatedValue(text, type).value(), type);
  if (type.kind == TypeKind::kBinary || type.kind == TypeKind::kFixed)
    return "unhex(" + sql::QuoteString(stated) + ")";
  const Type zoneless{TypeKind::kTimestampNs};
  const std::optional<Value> local = governance::StatedValue(text, zoneless);
  const bool names_zone =
      text.find_first_of("Z+-", std::string_view("2000-01-01").size()) != std::string::npos;
  const std::string value = governance::IsInstant(type) && !zone.empty() && !names_zone && local
                                ? fmt::format("timezone({}, TIMESTAMP {})", sql::QuoteString(zone),
                                              sql::QuoteString(ToText(*local, zoneless)))
                                : sql::QuoteString(stated);
  return fmt::format("CAST({} AS {})", value, engine::EngineTypeName(type));
}

std::string IsListed(const std::string& value, const Clause& clause, const Type& type) {
  std::vector<std::string> literals;
  for (const auto& text : clause.values) {
    if (!text || !governance::StatedValue(*text, type)) continue;
    if (!type.IsNumber()) {
      literals.push_back(LiteralOf(*text, type));
    } else if (const Number number = NumberOf(*text, type); !number.literal.empty() && !number.is_cut) {
      literals.push_back(number.literal);
    }
  }
  return literals.empty() ? "false" : fmt::format("({} IN ({}))", value, fmt::join(literals, ", "));
}

std::string Mismatches(const std::string& value, std::string_view pattern) {
  return fmt::format("NOT regexp_matches(CAST({} AS VARCHAR), {})", value, sql::QuoteString(pattern));
}

std::string SizeOf(const std::string& value, const Type& type) {
  if (type.kind == TypeKind::kList) return "len(" + value + ")";
  if (type.kind == TypeKind::kMap) return "cardinality(" + value + ")";
  if (type.kind == TypeKind::kBinary || type.kind == TypeKind::kFixed) return "octet_length(" + value + ")";
  if (type.kind != TypeKind::kStruct) return "length(CAST(" + value + " AS VARCHAR))";
  std::string count = "0";
  for (const Field& field : type.children)
    count += fmt::format(" + CAST({} IS NOT NULL AS INTEGER)", StepInto(value, type, field, field.name));
  return "(" + count + ")";
}

std::string IsNoMultiple(const std::string& value, const std::string& step, const Type& type) {
  if (!type.IsFloatingPoint() && step.find_first_of("eE") == std::string::npos)
    return fmt::format("{} % {} <> 0", value, step);
  // Few decimal steps are exact in binary.
  const std::string times = fmt::format("(CAST({} AS DOUBLE) / {})", value, step);
  return fmt::format("abs({0} - round({0})) > {1} * abs({0}) OR NOT isfinite({0})", times,
                     type.kind == TypeKind::kFloat ? "2e-7" : "1e-15");
}

std::string LacksFormat(const std::string& value, const Clause& clause, const Type& type) {
  const governance::ValueFormat& format = *governance::FindFormat(clause.argument);
  if (format.pattern.empty()) {
    const std::string outside =
        fmt::format("({} OR {})", Compared(value, "<", std::string(format.least), type),
                    Compared(value, ">", std::string(format.greatest), type));
    return type.IsFloatingPoint() && format.name == "f32" ? fmt::format("isfinite({}) AND {}", value, outside)
                                                          : outside;
  }
  const bool is_text = type.kind == TypeKind::kString || type.kind == TypeKind::kUuid;
  return is_text ? Mismatches(value, format.pattern) : "false";
}

// For a value that is not NULL.
std::string IsWrong(const std::string& value, const Clause& clause, const Type& type) {
  const auto is = [&](const char* relation) {
    const std::string test = type.IsNumber() ? Compared(value, relation, clause.argument, type)
                                             : fmt::format("{} {} {}", value, relation,
                                                           LiteralOf(clause.argument, type, clause.zone));
    return type.IsFloatingPoint() ? fmt::format("{} OR isnan({})", test, value) : test;
  };
  switch (clause.kind) {
    case Kind::kNotMissing: return IsListed(value, clause, type);
    case Kind::kValid:
      return fmt::format("{} OR {}", clause.values.empty() ? "false" : "NOT " + IsListed(value, clause, type),
                         clause.argument.empty() ? "false" : Mismatches(value, clause.argument));
    case Kind::kMinimum: return is("<");
    case Kind::kAbove: return is("<=");
    case Kind::kMaximum: return is(">");
    case Kind::kBelow: return is(">=");
    case Kind::kMultipleOf: return IsNoMultiple(value, clause.argument, type);
    case Kind::kMinSize: return SizeOf(value, type) + " < " + clause.argument;
    case Kind::kMaxSize: return SizeOf(value, type) + " > " + clause.argument;
    case Kind::kUniqueItems: return fmt::format("len(list_distinct({0})) < list_count({0})", value);
    case Kind::kFormat: return LacksFormat(value, clause, type);
    default: return "false";
  }
}

// `value` is that of fields[depth].
std::string FailsFrom(const std::string& value, const Clause& clause, const std::vector<const Field*>& fields,
                      std::size_t depth) {
  const Type& type = fields[depth]->type;
  if (depth + 1 == fields.size()) {
    if (clause.kind == Kind::kRequired) return "(" + value + " IS NULL)";
    const bool minds_null = clause.kind == Kind::kNotMissing && !clause.values.front();
    return fmt::format("({} {} ({}))", value, minds_null ? "IS NULL OR" : "IS NOT NULL AND",
                       IsWrong(value, clause, type));
  }
  const std::string& step = clause.columns.front()[depth + 1];
  if (type.kind == TypeKind::kStruct || !IsEachStep(step)) {
    return fmt::format("({} IS NOT NULL AND {})", value,
                       FailsFrom(StepInto(value, type, *fields[depth + 1], step), clause, fields, depth + 1));
  }
  const char* listing =
      type.kind == TypeKind::kList ? "" : (step == governance::kEachKey ? "map_keys" : "map_values");
  const std::string item = fmt::format("__lochan_item_{}", depth);
  return fmt::format("coalesce(len(list_filter({}({}), lambda {}: {})) > 0, false)", listing, value, item,
                     FailsFrom(item, clause, fields, depth + 1));
}

}  // namespace

std::string Fails(const Clause& clause, const Schema& schema, const std::string& row) {
  const std::vector<const Field*> fields = FollowPath(schema, clause.columns.front());
  return FailsFrom(row + "." + sql::QuoteName(fields.front()->name), clause, fields, 0);
}

// A date is as recent as its last moment, and a time with no zone is taken as UTC.
std::string IsRecent(const Clause& clause, const Schema& schema, const std::string& row,
                     std::int64_t now_ms) {
  const Type& type = governance::FieldAt(schema, clause.columns.front())->type;
  std::string oldest = InstantText(now_ms - clause.max_age_ms);
  if (!governance::IsInstant(type)) oldest.erase(oldest.find(type.kind == TypeKind::kDate ? 'T' : 'Z'));
  return fmt::format("{} >= CAST('{}' AS {})", ValueAt(row, schema, clause.columns.front()), oldest,
                     engine::EngineTypeName(type));
}

std::string KeysIn(const std::string& from, const Schema& schema, const std::vector<ValuePath>& key) {
  std::vector<std::string> items;
  items.reserve(key.size());
  for (const ValuePath& path : key)
    items.push_back(fmt::format("{} AS k{}", ValueAt("keyed", schema, path), items.size()));
  return fmt::format("SELECT {} FROM {} AS keyed WHERE {}", fmt::join(items, ", "), from,
                     HasWholeKey("keyed", schema, key));
}

std::string HasKey(const std::string& row, const Schema& schema, const std::vector<ValuePath>& key,
                   const std::string& keys) {
  std::vector<std::string> tests;
  tests.reserve(key.size());
  for (const ValuePath& path : key)
    tests.push_back(fmt::format("{} = {}.k{}", ValueAt(row, schema, path), keys, tests.size()));
  return fmt::to_string(fmt::join(tests, " AND "));
}

std::string HasWholeKey(const std::string& row, const Schema& schema, const std::vector<ValuePath>& key) {
  std::vector<std::string> tests;
  tests.reserve(key.size());
  for (const ValuePath& path : key) tests.push_back(ValueAt(row, schema, path) + " IS NOT NULL");
  return fmt::to_string(fmt::join(tests, " AND "));
}

}  // namespace lochan::commands::contracts

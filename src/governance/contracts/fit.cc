#include "governance/contracts/fit.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "governance/contracts/physical_type.h"
#include "governance/contracts/quality.h"
#include "governance/contracts/yaml.h"

namespace lochan::governance {
namespace {

using enum TypeKind;
using Kind = Clause::Kind;

constexpr auto kFormats = std::to_array<ValueFormat>({
    {"email", R"(^[^@\s]+@[^@\s.]+(\.[^@\s.]+)+$)"},
    {"uuid", "^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$"},
    {"uri", R"(^[A-Za-z][A-Za-z0-9+.-]*:\S*$)"},
    {"hostname", R"(^(?i)[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?(\.[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?)*\.?$)"},
    {"ipv4", R"(^((25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\.){3}(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)$)"},
    {"ipv6",
     "^(?i)(([0-9a-f]{1,4}:){7}[0-9a-f]{1,4}|(([0-9a-f]{1,4}:){0,6}[0-9a-f]{1,4})?::"
     R"((([0-9a-f]{1,4}:){0,6}([0-9a-f]{1,4}|\d{1,3}(\.\d{1,3}){3}))?)$)"},
    {"byte", "^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$"},
    {"i8", "", "-128", "127"},
    {"i16", "", "-32768", "32767"},
    {"i32", "", "-2147483648", "2147483647"},
    {"i64", "", "-9223372036854775808", "9223372036854775807"},
    {"i128", "", "-1.7e38", "1.7e38"},
    {"u8", "", "0", "255"},
    {"u16", "", "0", "65535"},
    {"u32", "", "0", "4294967295"},
    {"u64", "", "0", "18446744073709551615"},
    {"u128", "", "0", "3.4e38"},
    {"f32", "", "-3.4028235e38", "3.4028235e38"},
});

bool IsTemporal(const Type& type) { return type.kind >= kDate && type.kind <= kTimestampTzNs; }
bool IsText(const Type& type) { return type.kind == kString || type.kind == kUuid; }
bool IsBytes(const Type& type) { return type.kind == kBinary || type.kind == kFixed; }

bool HasLogicalType(const Type& type, const std::string& name, const Contract& contract) {
  if (name.empty() || name == LogicalTypeOf(type)) return true;
  if (name == "number") return type.IsNumber();
  if (name == "integer") return type.kind == kDecimal && type.scale == 0;
  if (name == "date") return contract.has_loose_dates && IsTemporal(type);
  if (name == "vector") return type.kind == kList && type.children.front().type.IsNumber();
  return name == "map" && type.kind == kMap;
}

std::string Misfit(const Element& element, const Type& type, const Contract& contract) {
  const auto must_be = [&](const std::string& wanted) {
    return fmt::format("{} must be {}, and is {}", PathText(element.path), wanted, TypeName(type));
  };
  if (!HasLogicalType(type, element.logical_type, contract)) return must_be(element.logical_type);
  if (element.has_zone && *element.has_zone != IsInstant(type))
    return must_be(*element.has_zone ? "with a time zone" : "without a time zone");
  const std::optional<PhysicalType> physical = FindPhysicalType(element.physical_type);
  if (!physical || HasPhysicalType(type, *physical)) return {};
  return must_be(element.physical_type);
}

bool Suits(const Clause& clause, const Type& type) {
  const auto is_value = [&](const std::optional<std::string>& text) {
    return !text || StatedValue(*text, type);
  };
  switch (clause.kind) {
    case Kind::kRequired:
    case Kind::kRowCount:
    case Kind::kQuery:
    case Kind::kNotMissing: return true;
    case Kind::kValid:
      return (clause.argument.empty() || IsText(type)) && std::ranges::all_of(clause.values, is_value);
    case Kind::kMinimum:
    case Kind::kAbove:
    case Kind::kMaximum:
    case Kind::kBelow: return (type.IsNumber() || IsTemporal(type)) && is_value(clause.argument);
    case Kind::kMultipleOf: return type.IsNumber();
    case Kind::kMinSize:
    case Kind::kMaxSize: return IsText(type) || IsBytes(type) || type.IsNested();
    case Kind::kUniqueItems: return type.kind == kList && !HoldsVariant(type);
    case Kind::kFormat:
      return FindFormat(clause.argument)->pattern.empty()
                 ? type.IsNumber()
                 : IsText(type) || (IsBytes(type) && clause.argument == "byte");
    case Kind::kUnique:
    case Kind::kReference: return type.IsOrdered();
    case Kind::kFresh: break;
  }
  return IsTemporal(type) && type.kind != kTime;
}

Error Unfit(const Contract& contract, const std::string& table, std::vector<std::string> faults) {
  constexpr std::size_t kMaxFaults = 10;
  if (faults.size() > kMaxFaults) {
    faults[kMaxFaults] = fmt::format("and {} more", faults.size() - kMaxFaults);
    faults.resize(kMaxFaults + 1);
  }
  return {ErrorCode::kViolation,
          {.what = fmt::format("the columns of {} would not fit version {} of its contract:\n  {}", table,
                               contract.version, fmt::join(faults, "\n  ")),
           .next = "to change both at once, run ALTER TABLE and SET CONTRACT between BEGIN and COMMIT"}};
}

}  // namespace

bool IsInstant(const Type& type) { return type.kind == kTimestampTz || type.kind == kTimestampTzNs; }

bool IsLogicalType(std::string_view name) {
  return IsAmong(name, "string integer number boolean date timestamp time object array map vector");
}

std::string LogicalTypeOf(const Type& type) {
  if (type.IsNumber()) return type.IsInteger() ? "integer" : "number";
  if (IsText(type) || IsBytes(type)) return "string";
  switch (type.kind) {
    case kBoolean: return "boolean";
    case kDate: return "date";
    case kTime: return "time";
    case kList: return "array";
    case kStruct:
    case kMap:
    case kVariant: return "object";
    default: return IsTemporal(type) ? "timestamp" : "";
  }
}

const ValueFormat* FindFormat(std::string_view name) {
  const auto* found = std::ranges::find(kFormats, name, &ValueFormat::name);
  return found == kFormats.end() ? nullptr : found;
}

std::vector<const Field*> FollowPath(const Schema& schema, const ValuePath& path) {
  const auto inside = [](const Type& type, const std::string& step) -> const Field* {
    if (type.kind == kList) return step == kEachItem ? &type.children.front() : nullptr;
    if (type.kind == kMap && step == kEachKey) return &type.children.front();
    if (type.kind == kMap)
      return step == kEachValue || (!IsEachStep(step) && type.children.front().type.kind == kString)
                 ? &type.children.back()
                 : nullptr;
    const auto found = std::ranges::find_if(
        type.children, [&](const Field& field) { return EqualsIgnoreCase(field.name, step); });
    return found == type.children.end() ? nullptr : &*found;
  };
  std::vector<const Field*> fields;
  for (const std::string& step : path) {
    const Field* next = fields.empty() ? schema.FindColumn(step) : inside(fields.back()->type, step);
    if (next == nullptr) break;
    fields.push_back(next);
  }
  return fields;
}

const Field* FieldAt(const Schema& schema, const ValuePath& path) {
  const std::vector<const Field*> fields = FollowPath(schema, path);
  return fields.empty() || fields.size() < path.size() ? nullptr : fields.back();
}

std::optional<Value> StatedValue(const std::string& text, const Type& type) {
  if (type.IsNumber()) {
    const std::optional<double> number = YamlNumber(text);
    return number ? std::optional<Value>(*number) : std::nullopt;
  }
  std::optional<Value> value = FromText(type.kind == kBoolean ? ToLower(text) : text, type);
  return value || !IsTemporal(type) ? value : FromText(text + "T00:00:00", type);
}

void RequireFit(const Contract& contract, const Schema& schema, const std::string& table) {
  std::vector<std::string> faults;
  for (const Element& element : contract.elements) {
    const std::vector<const Field*> fields = FollowPath(schema, element.path);
    if (fields.size() + 1 == element.path.size()) faults.push_back(PathText(element.path) + " is missing");
    if (fields.size() < element.path.size()) continue;
    if (std::string misfit = Misfit(element, fields.back()->type, contract); !misfit.empty())
      faults.push_back(std::move(misfit));
  }
  if (!faults.empty()) throw Unfit(contract, table, std::move(faults));
  for (const Clause& clause : contract.clauses) {
    for (const ValuePath& path : clause.columns) {
      const Field* field = FieldAt(schema, path);
      if (field == nullptr) {
        faults.push_back(fmt::format("{} needs a column that is missing", clause.Text()));
      } else if (!Suits(clause, field->type)) {
        faults.push_back(fmt::format("{} makes no sense for {}", clause.Text(), TypeName(field->type)));
      }
    }
  }
  if (!faults.empty()) throw Unfit(contract, table, std::move(faults));
}

void RequireStillFits(const Contract& contract, const Schema& before, const Schema& after,
                      const std::string& table) {
  RequireFit(contract, after, table);
  const auto require_same_field = [&](const ValuePath& path) {
    const Field* old = FieldAt(before, path);
    if (old != nullptr && old->id != FieldAt(after, path)->id)
      throw Unfit(contract, table,
                  {PathText(path) + " would be another column, whose values nobody has checked"});
  };
  for (const Element& element : contract.elements) require_same_field(element.path);
  for (const Clause& clause : contract.clauses) {
    std::ranges::for_each(clause.columns, require_same_field);
    if (clause.kind != Kind::kRequired || clause.only_warns || !clause.thresholds.empty()) continue;
    const ValuePath& path = clause.columns.front();
    const Field* old = FieldAt(before, path);
    if (old != nullptr && old->required && !FieldAt(after, path)->required)
      throw Unfit(contract, table, {PathText(path) + " is required, so it must stay NOT NULL"});
  }
}

}  // namespace lochan::governance

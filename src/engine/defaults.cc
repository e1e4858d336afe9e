#include "engine/defaults.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "engine/row_writer.h"
#include "sql/spark_text.h"
#include "table/defaults.h"
#include "table/value.h"

namespace lochan::engine {
namespace {

std::string PrimitiveLiteral(const Value& value, const Type& type) {
  using enum TypeKind;
  if (IsNull(value)) return "NULL";
  std::string text = ToText(value, type);
  if (type.kind == kBoolean || type.IsInteger()) return text;
  if (type.kind == kBinary || type.kind == kFixed) return fmt::format("from_hex('{}')", text);
  if (type.kind == kString && text.find('\0') != std::string::npos)
    return fmt::format("decode({})", PrimitiveLiteral(value, {.kind = kBinary}));
  // The engine takes a year after 9999 with no sign.
  if (type.kind != kString && text.starts_with('+')) text.erase(0, 1);
  return sql::QuoteString(text);
}

std::string Typed(const Cell& value, const Field& field) {
  return StoreAs(Literal(value, field.type), field).Text();
}

void ListDefaults(const Type& type, std::vector<std::size_t>& places, std::string& arguments) {
  for (std::size_t i = 0; i < type.children.size(); ++i) {
    const Field& child = type.children[i];
    places.push_back(i);
    if (child.write_default) {
      arguments += fmt::format(", [{}], {}", fmt::join(places, ", "),
                               Typed(DefaultOf(child, DefaultKind::kWrite), child));
    }
    ListDefaults(child.type, places, arguments);
    places.pop_back();
  }
}

}  // namespace

std::string Literal(const Cell& value, const Type& type) {
  if (!value.items) return PrimitiveLiteral(value.value, type);
  const std::vector<Field>& parts = type.children;
  std::vector<std::string> items;
  for (const Cell& item : *value.items) {
    if (type.kind == TypeKind::kList) {
      items.push_back(Typed(item, parts[0]));
    } else if (type.kind == TypeKind::kMap) {
      items.push_back(Typed(item.items.value()[0], parts[0]) + ": " + Typed(item.items.value()[1], parts[1]));
    } else {
      const Field& field = parts.at(items.size());
      items.push_back(sql::QuoteString(field.name) + ": " + Typed(item, field));
    }
  }
  if (type.kind == TypeKind::kList) return fmt::format("[{}]", fmt::join(items, ", "));
  return fmt::format("{}{{{}}}", type.kind == TypeKind::kMap ? "MAP " : "", fmt::join(items, ", "));
}

sql::SqlText DefaultValue(const Field& field) {
  const std::string& stored = field.rules.default_sql;
  if (stored.empty()) return Literal(DefaultOf(field, DefaultKind::kWrite), field.type);
  try {
    return sql::TranslateSparkExpression(stored).text;
  } catch (const Error& error) {
    throw Error(error.Code(), {.what = fmt::format("the DEFAULT of {} ({}): {}", DisplayName(field.name),
                                                   stored, error.Text().what),
                               .next = "give the column a value, or another DEFAULT"});
  }
}

std::string InnerDefaults(const Type& type) {
  std::vector<std::size_t> places;
  std::string arguments;
  ListDefaults(type, places, arguments);
  return arguments;
}

}  // namespace lochan::engine

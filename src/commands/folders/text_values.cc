#include "commands/folders/text_values.h"

#include <fmt/format.h>
#include <simdjson.h>

#include "base/overloaded.h"
#include "commands/load/column_names.h"
#include "commands/load/shape.h"
#include "table/value.h"

namespace lochan::commands {
namespace {

namespace json = simdjson::ondemand;
using datafile::ColumnValues;

void AppendBytes(std::string_view bytes, ColumnValues& values) {
  values.bytes += bytes;
  values.ends.push_back(values.bytes.size());
}

Error Misfit(std::string_view text, const Field& column) {
  return load::DoesNotFit(text, column.name, column.type);
}

// Whether a number needs no conversion: it is no code such as 007, and too short to be rounded.
bool IsPlainNumber(std::string_view text) {
  constexpr std::size_t kExactDigits = 15;
  return text.size() <= kExactDigits && text.find_first_not_of("-.0123456789") == std::string_view::npos &&
         (!text.starts_with('0') || text.size() == 1 || text[1] == '.');
}

std::optional<Value> ConvertedValue(std::string_view text, const load::Conversion& conversion) {
  const std::string plain = load::Convert(text, conversion);
  std::optional<Value> value = FromText(plain, conversion.type);
  // A day stands for its start.
  return value ? value : FromText(plain + " 00:00:00", conversion.type);
}

}  // namespace

class TextValues::Json {
 public:
  explicit Json(const TextValues& scalars) : scalars_(scalars) {}

  void AppendRow(std::string& text, const std::vector<Field>& columns, std::vector<ColumnValues>& values) {
    try {
      json::document document = parser_.iterate(simdjson::pad(text));
      AppendFields(document.get_object(), columns, values);
    } catch (const simdjson::simdjson_error& error) {
      throw Error(ErrorCode::kBadValue, {.what = fmt::format("the row is not valid JSON: {}", error.what())});
    }
  }

 private:
  void AppendFields(json::object object, const std::vector<Field>& fields,
                    std::vector<ColumnValues>& values) {
    std::vector<bool> filled(fields.size());
    for (json::field member : object) {
      const Field* field = load::FindByKey(fields, member.unescaped_key().value());
      if (field == nullptr) continue;
      const auto place = static_cast<std::size_t>(field - fields.data());
      if (filled[place])
        throw Error(ErrorCode::kBadValue,
                    {.what = fmt::format("an object has {} twice", DisplayName(field->name))});
      filled[place] = true;
      Append(member.value(), *field, values[place]);
    }
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (!filled[i]) AppendNull(fields[i].type, values[i]);
    }
  }

  void Append(json::value value, const Field& field, ColumnValues& values) {
    const json::json_type given = value.type();
    const std::vector<Field>& parts = field.type.children;
    if (given == json::json_type::null && value.is_null().value()) return AppendNull(field.type, values);
    if (given == json::json_type::string)
      return scalars_.AppendText(value.get_string().value(), field, values);
    if (given == json::json_type::object && field.type.kind == TypeKind::kStruct) {
      AppendFields(value.get_object(), parts, values.children);
    } else if (given == json::json_type::object && field.type.kind == TypeKind::kMap) {
      for (json::field member : value.get_object()) {
        const std::string_view key = member.unescaped_key();
        scalars_.AppendText(key, parts[0], values.children[0]);
        if (values.children[0].is_present.back() == 0) throw Misfit(key, parts[0]);
        Append(member.value(), parts[1], values.children[1]);
      }
      values.ends.push_back(values.children[0].is_present.size());
    } else if (given == json::json_type::array && field.type.kind == TypeKind::kList) {
      for (json::value element : value.get_array()) Append(element, parts[0], values.children[0]);
      values.ends.push_back(values.children[0].is_present.size());
    } else {
      const std::string_view text = value.raw_json();
      return scalars_.AppendLiteral(text.substr(0, text.find_last_not_of(" \t\r\n") + 1), field, values);
    }
    values.is_present.push_back(1);
  }

  const TextValues& scalars_;
  json::parser parser_;
};

TextValues::TextValues(const load::Spelling& spelling, load::Origin origin)
    : spelling_(spelling), origin_(origin), json_(std::make_unique<Json>(*this)) {}
TextValues::~TextValues() = default;

void TextValues::AppendNull(const Type& type, ColumnValues& values) {
  values.is_present.push_back(0);
  if (type.kind != TypeKind::kStruct) return;
  for (std::size_t i = 0; i < type.children.size(); ++i)
    AppendNull(type.children[i].type, values.children[i]);
}

void TextValues::AppendText(std::string_view text, const Field& column, ColumnValues& values) const {
  Append(text, column, spelling_.readings, values);
}

void TextValues::AppendLiteral(std::string_view text, const Field& column, ColumnValues& values) const {
  Append(text, column, load::kDecimalPoint | load::kDateReadings, values);
}

void TextValues::Append(std::string_view text, const Field& column, load::Readings readings,
                        ColumnValues& values) const {
  const Type& type = column.type;
  if (type.kind == TypeKind::kString || type.kind == TypeKind::kBinary) {
    values.is_present.push_back(1);
    return AppendBytes(text, values);
  }
  if (load::Trim(text).empty()) return AppendNull(type, values);
  if (type.IsNested()) throw Misfit(text, column);
  const bool point_is_clear =
      (readings & load::kNumberReadings) == load::kDecimalPoint || text.find('.') == std::string_view::npos;
  const bool is_plain = type.kind <= TypeKind::kDecimal && point_is_clear && IsPlainNumber(text);
  std::optional<Value> value = is_plain ? FromText(text, type) : std::nullopt;
  if (!value) value = ConvertedValue(text, {column.name, type, origin_, readings, spelling_});
  if (!value) throw Misfit(text, column);
  values.is_present.push_back(1);
  std::visit(Overloaded{[](std::monostate) {}, [&](bool flag) { values.integers.push_back(flag ? 1 : 0); },
                        [&](std::int64_t integer) { values.integers.push_back(integer); },
                        [&](double real) { values.reals.push_back(real); },
                        [&](Int128 decimal) { values.decimals.push_back(decimal); },
                        [&](const std::string& bytes) { AppendBytes(bytes, values); }},
             *value);
}

void TextValues::AppendObject(std::string& object, const std::vector<Field>& columns,
                              std::vector<ColumnValues>& values) {
  json_->AppendRow(object, columns, values);
}

}  // namespace lochan::commands

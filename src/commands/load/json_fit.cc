// The quick test of JSON Lines against columns that are known. It looks only at keys and at how values are
// spelled. Bad syntax, ranges and the calendar are left to the engine, whose failure brings a survey.
#include <fmt/format.h>

#include <algorithm>
#include <bitset>

#include "base/text.h"
#include "commands/load/json_rows.h"

namespace lochan::commands::load {
namespace {

constexpr std::size_t kMaxFields = 512;
constexpr std::size_t kMaxLineBytes = 1 << 20;

// These two take what they find off the front of `text`.
int TakeDigits(std::string_view& text) {
  const auto count = std::ranges::find_if_not(text, IsDigit) - text.begin();
  text.remove_prefix(count);
  return static_cast<int>(count);
}

// In `pattern`, 0 stands for any digit.
bool Take(std::string_view& text, std::string_view pattern) {
  const auto matches = [](char c, char wanted) { return wanted == '0' ? IsDigit(c) : c == wanted; };
  if (!std::ranges::equal(text.substr(0, pattern.size()), pattern, matches)) return false;
  text.remove_prefix(pattern.size());
  return true;
}

bool NumberFits(std::string_view token, const Type& type) {
  Take(token, "-");
  const int whole = TakeDigits(token);
  const int places = Take(token, ".") ? TakeDigits(token) : 0;
  if (whole == 0) return false;
  if (type.IsFloatingPoint()) return whole <= kExactDigits && token.empty();
  if (type.kind == TypeKind::kDecimal && whole + type.scale > kExactDigits) return false;
  return token.empty() && places <= type.scale;
}

bool MomentFits(std::string_view token, TypeKind kind) {
  if (!Take(token, "\"0000-00-00")) return false;
  if (kind != TypeKind::kDate && (Take(token, "T") || Take(token, " "))) {
    if (token.starts_with("24") || !Take(token, "00:00:00")) return false;
    if (Take(token, ".") && TakeDigits(token) > 6) return false;
    if (kind == TypeKind::kTimestampTz && !Take(token, "Z") && !Take(token, "+00:00")) Take(token, "-00:00");
  }
  return token == "\"";
}

bool ObjectFits(json::object object, const std::vector<Field>& fields);

bool Fits(json::value value, const Type& type) {
  using enum TypeKind;
  const std::string_view token = Token(value);
  if (token == "null") return true;
  switch (type.kind) {
    case kString: return token.starts_with('"');
    case kBoolean: return token == "true" || token == "false";
    case kByte:
    case kShort:
    case kInt:
    case kLong:
    case kFloat:
    case kDouble:
    case kDecimal: return NumberFits(token, type);
    case kDate:
    case kTimestamp:
    case kTimestampTz: return MomentFits(token, type.kind);
    case kStruct: return token == "{" && ObjectFits(value.get_object(), type.children);
    case kList:
      if (token != "[") return false;
      // NOLINTNEXTLINE(readability-use-anyofallof): the parser's iterators are not the standard's.
      for (json::value element : value.get_array()) {
        if (!Fits(element, type.children.front().type)) return false;
      }
      return true;
    default: return false;
  }
}

bool ObjectFits(json::object object, const std::vector<Field>& fields) {
  std::bitset<kMaxFields> seen;
  auto field = fields.begin();
  for (json::field member : object) {
    const std::string_view key = member.escaped_key();
    if (field == fields.end() || field->name != key) field = std::ranges::find(fields, key, &Field::name);
    if (field == fields.end() || seen[field - fields.begin()]) return false;
    seen[field - fields.begin()] = true;
    if (!Fits(member.value(), field++->type)) return false;
  }
  return true;
}

// The engine does not tell a key that is absent from one that is null, which matters for a default.
bool ArePlain(const std::vector<Field>& fields) {
  return fields.size() <= kMaxFields && std::ranges::all_of(fields, [](const Field& field) {
           return !field.write_default && field.rules.default_sql.empty() &&
                  field.name.find('\\') == std::string::npos && ArePlain(field.type.children);
         });
}

// False too if there are no rows.
bool LinesFit(ByteInput& input, const std::vector<Field>& columns) {
  json::parser parser;
  std::string text;
  bool has_rows = false;
  for (bool at_end = false; !at_end;) {
    const std::string_view bytes = input.Read();
    at_end = bytes.empty();
    text += at_end ? "\n" : bytes;
    if (text.size() > kMaxLineBytes) return false;
    text.reserve(text.size() + simdjson::SIMDJSON_PADDING);
    std::size_t start = 0;
    for (std::size_t end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1) {
      if (end == start) continue;
      if (text[start] != '{') return false;
      json::document row = parser.iterate(text.data() + start, end - start, text.capacity() - start);
      if (!ObjectFits(row.get_object(), columns) || !row.at_end()) return false;
      has_rows = true;
    }
    text.erase(0, start);
  }
  return has_rows;
}

}  // namespace

std::string PlainlyFits(const SourceFile& file, const std::vector<Field>& columns, const Options& options,
                        const Cancellation& cancellation) {
  if (columns.empty() || options.encoding != "UTF-8" || !ArePlain(columns)) return {};
  ByteInput input = file.Open(cancellation);
  try {
    if (!LinesFit(input, columns)) return {};
  } catch (const simdjson::simdjson_error&) {
    return {};
  }
  return fmt::format(", format = 'newline_delimited', compression = '{}'", input.Compression());
}

}  // namespace lochan::commands::load

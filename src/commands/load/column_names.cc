#include "commands/load/column_names.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "codec/code_points.h"
#include "commands/load/spelling.h"
#include "sql/sql_text.h"

namespace lochan::commands::load {
namespace {

constexpr auto kSignWords = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"€", "euro"}, {"$", "dollar"}, {"£", "pound"}, {"%", "percent"}, {"#", "number"}});

bool IsWordCharacter(char c) { return IsLetter(c) || IsDigit(c) || c == '_'; }

// With its continuation bytes.
std::string_view FirstCharacter(std::string_view text) {
  std::size_t size = 1;
  while (size < text.size() && !StartsCodePoint(text[size])) ++size;
  return text.substr(0, size);
}

// Names that differ must go on differing: `Price (€)` is not `Price ($)`, nor `a.b` a_b.
void SpellOut(std::string_view sign, bool follows_letter, bool ends_name, std::string& name) {
  const auto* const word = std::ranges::find(kSignWords, sign, [](const auto& pair) { return pair.first; });
  if (word != kSignWords.end()) {
    if (!name.empty() && !name.ends_with('_')) name += '_';
    name.append(word->second).append(ends_name ? "" : "_");
  } else if (follows_letter && sign.find_first_of("-./:?'") == 0) {
    name += "__";
  } else {
    name += "_x" + ToUpper(ToHex(sign));
  }
}

// In ASCII's letters, digits and `_`, and those other characters that `is_kept`.
std::string InWords(std::string_view name, const auto& is_kept) {
  std::string words = !name.empty() && IsDigit(name.front()) && !is_kept(name.substr(0, 1)) ? "_" : "";
  for (bool follows_letter = false; !name.empty();) {
    const std::string_view character = FirstCharacter(name);
    name.remove_prefix(character.size());
    if (IsWordCharacter(character.front()) || is_kept(character)) {
      words += character;
    } else {
      SpellOut(character, follows_letter, name.empty() || name.front() == '_', words);
    }
    follows_letter = IsLetter(character.front());
  }
  return words;
}

}  // namespace

std::string PortableName(std::string_view name) {
  constexpr std::string_view kForbidden = " ,;{}()\n\r\t=";
  std::string portable;
  while (true) {
    name.remove_prefix(std::min(name.find_first_not_of(kForbidden), name.size()));
    if (name.empty()) break;
    const std::string_view piece = name.substr(0, name.find_first_of(kForbidden));
    portable.append(portable.empty() ? "" : "_").append(piece);
    name.remove_prefix(piece.size());
  }
  std::ranges::replace(portable, '\0', '_');
  return portable.empty() ? "_" : portable;
}

std::string ColumnKey(std::string_view name) {
  if (!name.empty() && !IsDigit(name.front()) && std::ranges::all_of(name, IsWordCharacter))
    return ToLower(name);
  return ToLower(InWords(PortableName(Trim(name)), [](std::string_view /*character*/) { return false; }));
}

const Field* FindByKey(const std::vector<Field>& fields, std::string_view name) {
  auto found = std::ranges::find(fields, name, &Field::name);
  if (found == fields.end()) {
    found =
        std::ranges::find(fields, ColumnKey(name), [](const Field& field) { return ColumnKey(field.name); });
  }
  return found == fields.end() ? nullptr : &*found;
}

void Respell(std::vector<Field>& fields, const std::vector<Field>& existing, const Format* format) {
  for (Field& field : fields) {
    const Field* known = FindByKey(existing, field.name);
    if (known != nullptr) {
      field.name = known->name;
    } else if (format != nullptr && !format->AllowsName(field.name)) {
      field.name = InWords(PortableName(Trim(field.name)),
                           [&](std::string_view character) { return format->AllowsName(character); });
    }
    Respell(field.type.children, known != nullptr ? known->type.children : std::vector<Field>(), format);
  }
}

std::string Renamed(const std::string& value, const Type& from, const Type& to) {
  if (from == to) return value;
  const auto child = [&](const std::string& part, std::size_t i) {
    return Renamed(part, from.children[i].type, to.children[i].type);
  };
  if (from.kind == TypeKind::kList)
    return fmt::format("list_transform({}, lambda item: {})", value, child("item", 0));
  if (from.kind == TypeKind::kMap) {
    return fmt::format("map_from_entries(list_transform(map_entries({}), lambda pair: row({}, {})))", value,
                       child("pair['key']", 0), child("pair['value']", 1));
  }
  std::vector<std::string> fields;
  fields.reserve(from.children.size());
  for (std::size_t i = 0; i < from.children.size(); ++i) {
    fields.push_back(sql::QuoteName(to.children[i].name) +
                     " := " + child(fmt::format("struct_extract_at({}, {})", value, i + 1), i));
  }
  return fmt::format("CASE WHEN {} IS NOT NULL THEN struct_pack({}) END", value, fmt::join(fields, ", "));
}

}  // namespace lochan::commands::load

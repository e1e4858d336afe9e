#include "catalog/foreign/hive_types.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/amounts.h"
#include "base/text.h"
#include "lochan/error.h"

namespace lochan {
namespace {

using enum TypeKind;
using Spelling = std::pair<std::string_view, TypeKind>;

// Both ways, the first that fits counts.
constexpr auto kSpellings = std::to_array<Spelling>({
    {"boolean", kBoolean},
    {"tinyint", kByte},
    {"smallint", kShort},
    {"int", kInt},
    {"integer", kInt},
    {"bigint", kLong},
    {"float", kFloat},
    {"double", kDouble},
    {"decimal", kDecimal},
    {"date", kDate},
    {"timestamp", kTimestampTz},
    {"timestamp", kTimestamp},
    {"timestamp", kTimestampNs},
    {"timestamp", kTimestampTzNs},
    {"string", kString},
    {"varchar", kString},
    {"char", kString},
    {"binary", kBinary},
    {"binary", kFixed},
    {"binary", kGeometry},
    {"binary", kGeography},
    {"array", kList},
    {"map", kMap},
    {"struct", kStruct},
});

class TypeReader {
 public:
  explicit TypeReader(std::string_view text) : whole_(text), rest_(text) {}

  Type ReadAll() {
    Type type = Read(0);
    if (!rest_.empty()) throw Unknown();
    return type;
  }

 private:
  Type Read(int depth) {
    const std::string word = ToLower(Word());
    const auto* spelling = std::ranges::find(kSpellings, word, &Spelling::first);
    if (spelling == kSpellings.end() || depth > kMaxTypeDepth) throw Unknown();
    Type type{.kind = spelling->second};
    if (type.kind == kDecimal) type.precision = 10;
    if (Accept('(')) ReadSize(type);
    if (!type.IsNested()) return type;
    Expect('<');
    if (type.kind == kList) type.children.push_back({.name = "element", .type = Read(depth + 1)});
    if (type.kind == kMap) {
      type.children.push_back({.name = "key", .type = Read(depth + 1), .required = true});
      Expect(',');
      type.children.push_back({.name = "value", .type = Read(depth + 1)});
    }
    while (type.kind == kStruct && (type.children.empty() || Accept(','))) {
      const std::string name = Word();
      Expect(':');
      type.children.push_back({.name = name, .type = Read(depth + 1)});
    }
    Expect('>');
    return type;
  }

  void ReadSize(Type& type) {
    const std::int64_t size = ParseInteger(Word()).value_or(0);
    const std::int64_t scale = Accept(',') ? ParseInteger(Word()).value_or(-1) : 0;
    Expect(')');
    if (type.kind != kDecimal) return;
    if (size < 1 || size > 38 || scale < 0 || scale > size) throw Unknown();
    type.precision = static_cast<int>(size);
    type.scale = static_cast<int>(scale);
  }

  std::string Word() {
    const std::string_view word = rest_.substr(0, rest_.find_first_of("<>(),:"));
    rest_.remove_prefix(word.size());
    const std::size_t first = word.find_first_not_of(" `");
    if (first == std::string_view::npos) throw Unknown();
    return std::string(word.substr(first, word.find_last_not_of(" `") + 1 - first));
  }

  bool Accept(char mark) {
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' ', 1), rest_.size()));
    return true;
  }

  void Expect(char mark) {
    if (!Accept(mark)) throw Unknown();
  }

  Error Unknown() const {
    return {ErrorCode::kUnsupported, {.what = fmt::format("the Hive type {} is not supported", whole_)}};
  }

  std::string_view whole_;
  std::string_view rest_;
};

}  // namespace

std::string HiveTypeName(const Type& type) {
  if (type.kind == kDecimal) return fmt::format("decimal({},{})", type.precision, type.scale);
  const auto* spelling = std::ranges::find(kSpellings, type.kind, &Spelling::second);
  if (!type.IsNested()) return spelling == kSpellings.end() ? "string" : std::string(spelling->first);
  std::string inner;
  for (const Field& child : type.children) {
    if (!inner.empty()) inner += ',';
    inner += (type.kind == kStruct ? child.name + ':' : "") + HiveTypeName(child.type);
  }
  return fmt::format("{}<{}>", spelling->first, inner);
}

Type ParseHiveType(std::string_view text) { return TypeReader(text).ReadAll(); }

}  // namespace lochan

#include "sql/types.h"

#include <fmt/format.h>

#include <array>
#include <optional>
#include <string>
#include <utility>

#include "sql/columns.h"
#include "sql/refusals.h"

namespace lochan::sql {
namespace {

constexpr int kMaxDepth = 100;
constexpr int kMicrosecondDigits = 6;
constexpr int kNanosecondDigits = 9;

constexpr auto kSynonyms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"STRING", "VARCHAR"},
    {"LONG", "BIGINT"},
    {"SHORT", "SMALLINT"},
    {"BYTE", "TINYINT"},
    {"BINARY", "BLOB"},
    {"VARBINARY", "BLOB"},
    {"TIMESTAMP_NTZ", "TIMESTAMP"},
    {"TIMESTAMP_LTZ", "TIMESTAMPTZ"},
    {"TIMESTAMP_NTZ_NS", "TIMESTAMP_NS"},
    {"TIMESTAMP_LTZ_NS", "TIMESTAMPTZ_NS"},
    {"UNKNOWN", "VOID"},
    {"DOUBLE PRECISION", "DOUBLE"},
});

void CheckDepth(const Cursor& cursor, int depth) {
  if (depth > kMaxDepth)
    cursor.Fail(ErrorCode::kLimit, fmt::format("a type is nested more than {} deep", kMaxDepth));
}

class TypeParser {
 public:
  TypeParser(TypePlace place, int depth, std::vector<FieldOptions>* options)
      : place_(place), depth_(depth), options_(options) {}

  SqlText Parse(Cursor& cursor) const {
    CheckDepth(cursor, depth_);
    SqlText type = ParseBase(cursor);
    for (int depth = depth_ + 1; cursor.Peek().IsAny({"[", "array"}); ++depth) {
      CheckDepth(cursor, depth);
      const bool sized = !cursor.Accept("ARRAY") || cursor.Peek().Is("[");
      type += sized ? "[" + Constants(cursor.TakeGroup()) + "]" : "[]";
    }
    return type;
  }

 private:
  TypeParser Inner() const { return {place_, depth_ + 1, options_}; }

  SqlText ParseBase(Cursor& cursor) const {
    if (cursor.Peek().IsAny({"array", "map", "struct", "row", "union"}) && cursor.Peek(1).IsAny({"<", "("})) {
      return ParseNested(cursor);
    }
    const std::size_t offset = cursor.Offset();
    return SqlText::From(offset, ParsePrimitive(cursor));
  }

  SqlText ParseNested(Cursor& cursor) const {
    const Token& kind = cursor.Take();
    if (cursor.Accept("<")) {
      SqlText type = ParseMembers(kind, cursor);
      cursor.Expect(">");
      return type;
    }
    Cursor members = cursor.TakeGroup();
    SqlText type = ParseMembers(kind, members);
    members.ExpectEnd();
    return type;
  }

  SqlText ParseMembers(const Token& kind, Cursor& cursor) const {
    if (kind.Is("array")) return Inner().Parse(cursor) + "[]";
    if (kind.Is("map")) {
      const SqlText key = Inner().Parse(cursor);
      cursor.Expect(",");
      return "MAP(" + key + ", " + Inner().Parse(cursor) + ")";
    }
    SqlText type = kind.Is("union") ? "UNION(" : "STRUCT(";
    type += ParseField(cursor);
    while (cursor.Accept(",") && !cursor.AtEnd()) type += ", " + ParseField(cursor);
    return type + ")";
  }

  SqlText ParseField(Cursor& cursor) const {
    const std::string name = cursor.ExpectIdentifier("a field's name");
    cursor.Accept(":");
    const std::size_t place = options_ != nullptr ? options_->size() : 0;
    if (options_ != nullptr) options_->emplace_back();
    const SqlText type = Inner().Parse(cursor);
    if (options_ != nullptr) (*options_)[place] = ParseFieldOptions(cursor, ">");
    RefuseAny(cursor, "a cast to a struct with ",
              {{"NOT NULL", "leave it out"}, {"COMMENT", "leave it out"}});
    return QuoteName(name) + " " + type;
  }

  std::string ParsePrimitive(Cursor& cursor) const {
    if (!cursor.Peek().IsName() || cursor.Peek().use == WordUse::kKeyword) cursor.FailExpecting("a type");
    if (cursor.Accept("TIMESTAMP")) return ParseTimestamp(cursor);
    if (cursor.Accept("TIME")) return ParseTime(cursor);
    if (cursor.Accept("INTERVAL")) return ParseInterval(cursor);
    for (const auto& [synonym, type] : kSynonyms) {
      if (cursor.Accept(synonym)) return std::string(type);
    }
    const bool decimal = cursor.Peek().IsAny({"decimal", "dec", "numeric"});
    std::string type = ParseTypeName(cursor);
    if (cursor.Peek().Is("(")) return type + "(" + Constants(cursor.TakeGroup()) + ")";
    return decimal && place_ != TypePlace::kCast ? "DECIMAL(10,0)" : type;
  }

  static std::string ParseTypeName(Cursor& cursor) {
    const Cursor start = cursor;
    cursor.Accept("NATIONAL");
    cursor.ExpectName("a type");
    cursor.Accept("VARYING");
    return Constants(cursor.Since(start));
  }

  std::string ParseTimestamp(Cursor& cursor) const {
    const Cursor start = cursor;
    const std::optional<int> digits = ParsePrecision(cursor);
    if (digits > kNanosecondDigits)
      start.Refuse("a timestamp with more than 9 fraction digits", "use TIMESTAMP(9)");
    const std::string unit = digits > kMicrosecondDigits ? "_NS" : "";
    if (cursor.AcceptAny({"WITH TIME ZONE", "WITH LOCAL TIME ZONE"})) return "TIMESTAMPTZ" + unit;
    const bool zoneless = cursor.Accept("WITHOUT TIME ZONE");
    if (digits && place_ == TypePlace::kCast) return fmt::format("TIMESTAMP({})", *digits);
    return (place_ == TypePlace::kInstantColumn && !zoneless ? "TIMESTAMPTZ" : "TIMESTAMP") + unit;
  }

  static std::string ParseTime(Cursor& cursor) {
    const Cursor start = cursor;
    if (ParsePrecision(cursor) > kMicrosecondDigits) start.Refuse("a time with more than 6 fraction digits");
    if (cursor.Accept("WITH TIME ZONE")) return "TIMETZ";
    cursor.Accept("WITHOUT TIME ZONE");
    return "TIME";
  }

  // The engine has one type of interval, whatever its units.
  static std::string ParseInterval(Cursor& cursor) {
    ParsePrecision(cursor);
    if (IsIntervalUnit(cursor.Peek())) cursor.Take();
    if (cursor.Peek().Is("to") && IsIntervalUnit(cursor.Peek(1))) {
      cursor.Take();
      cursor.Take();
    }
    return "INTERVAL";
  }

  static std::optional<int> ParsePrecision(Cursor& cursor) {
    if (!cursor.Peek().Is("(")) return std::nullopt;
    Cursor inside = cursor.TakeGroup();
    const int digits = inside.ExpectInteger("a number of digits");
    inside.ExpectEnd();
    return digits;
  }

  // Names, numbers and strings, such as a decimal's precision or an enum's values.
  static std::string Constants(Cursor cursor) {
    std::string text;
    while (!cursor.AtEnd()) {
      const Token& token = cursor.Take();
      if (!text.empty() && token.spaced) text += ' ';
      if (token.IsString()) {
        text += QuoteString(token.Value());
      } else {
        text += token.kind == TokenKind::kQuotedName ? QuoteName(token.Value()) : std::string(token.text);
      }
    }
    return text;
  }

  TypePlace place_;
  int depth_;
  std::vector<FieldOptions>* options_;
};

}  // namespace

SqlText ParseType(Cursor& cursor, TypePlace place, std::vector<FieldOptions>* options) {
  return TypeParser(place, 0, options).Parse(cursor);
}

bool IsIntervalUnit(const Token& token) {
  return token.IsAny({"year",        "years",        "quarter", "quarters", "month",       "months",
                      "week",        "weeks",        "day",     "days",     "hour",        "hours",
                      "minute",      "minutes",      "second",  "seconds",  "millisecond", "milliseconds",
                      "microsecond", "microseconds", "decade",  "decades",  "century",     "centuries",
                      "millennium",  "millennia"});
}

}  // namespace lochan::sql

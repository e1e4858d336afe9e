// Respells casts, and the calls that a macro cannot stand for: those whose name DuckDB reserves or uses for
// something else, that take any number of arguments or a date pattern, or that aggregate. A name that begins
// with spark_ is a macro of the engine's.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "sql/date_pattern.h"
#include "sql/respeller.h"
#include "sql/types.h"

namespace lochan::sql {
namespace {

struct PatternFunction {
  std::string_view name;
  std::string_view macro;
  PatternUse use;
};

// Each takes a value and a date pattern.
constexpr auto kPatternFunctions = std::to_array<PatternFunction>({
    {"date_format", "spark_date_format", PatternUse::kFormat},
    {"from_unixtime", "spark_from_unixtime", PatternUse::kFormat},
    {"to_date", "spark_to_date", PatternUse::kParse},
    {"to_timestamp", "spark_to_timestamp", PatternUse::kParse},
    {"try_to_timestamp", "spark_try_to_timestamp", PatternUse::kParse},
    {"unix_timestamp", "spark_unix_timestamp", PatternUse::kParse},
    {"to_unix_timestamp", "spark_unix_timestamp", PatternUse::kParse},
    {"date_parse", "strptime", PatternUse::kParse},
});

bool IsLoneString(const Cursor& argument) { return argument.Size() == 1 && argument.Peek().IsString(); }

bool IsLoneNumber(Cursor argument) {
  argument.Accept("-");
  return argument.Size() == 1 && !argument.Peek().Digits().empty();
}

bool HasAlias(Cursor arguments) {
  arguments.TakeUntil({"as"});
  return !arguments.AtEnd();
}

// A name and a bracket may also be an alias with its columns, a common table, or the type of a literal.
bool LooksAtCall(Cursor cursor) {
  const Token& name = cursor.Take();
  if (name.kind != TokenKind::kWord || name.dotted || !cursor.Peek().Is("(")) return false;
  if (name.IsAny({"cast", "try_cast", "array", "extract", "trim", "substring", "overlay"})) return true;
  if (name.Previous().Is("as")) return false;
  cursor.Skip();
  return !cursor.Peek().IsString() && !cursor.AcceptAny({"AS (", "WITH TIME ZONE", "WITHOUT TIME ZONE"});
}

// One call. Each method that returns a bool writes all of it and returns true, or writes nothing.
class Call {
 public:
  // Takes the name and the arguments from `rest`.
  Call(Cursor& rest, Respeller& respeller)
      : name_(rest.Take()),
        inside_(rest.TakeGroup()),
        rest_(rest),
        respeller_(respeller),
        out_(respeller.Out()) {}

  bool Respell() {
    return RespellKeywordSyntax() || RespellConversion() || RespellConstructor() || RespellAggregate() ||
           RespellText() || RespellPattern() || RespellDatePart() || RespellDateTrunc() ||
           RespellDateArithmetic();
  }

 private:
  std::vector<Cursor> Arguments() const { return Cursor(inside_).TakeList(); }

  bool Rename(std::string_view function, Context context = Context::kAny) {
    out_.Replace(name_, fmt::format("{}(", function));
    respeller_.Respell(inside_, context);
    out_.Write(")");
    return true;
  }

  bool RespellKeywordSyntax() {
    if (name_.IsAny({"extract", "trim", "substring", "overlay"})) {
      return Rename(name_.text, Context::kKeywordArguments);
    }
    if (!name_.IsAny({"cast", "try_cast"})) return false;
    Cursor inside = inside_;
    out_.Replace(name_, fmt::format("{}(", name_.text));
    respeller_.Respell(inside.TakeUntil({"as"}));
    inside.Expect("AS");
    out_.Write(" AS " + ParseType(inside, TypePlace::kCast) + ")");
    inside.ExpectEnd();
    return true;
  }

  // int(x), string(x) and so on.
  bool RespellConversion() {
    if (!name_.IsAny({"boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "decimal",
                      "string", "binary", "timestamp"})) {
      return false;
    }
    if (Arguments().size() != 1)
      inside_.Fail(ErrorCode::kSyntax, fmt::format("{} takes one value", name_.text));
    out_.Replace(name_, "CAST(");
    respeller_.Respell(inside_);
    out_.Write(
        fmt::format(" AS {})", name_.Is("decimal") ? "DECIMAL(10,0)" : QuoteName(ToUpper(name_.text))));
    return true;
  }

  bool RespellConstructor() {
    if (name_.Is("array")) return !inside_.LooksAtQuery() && Rename("list_value");
    if (name_.Is("explode")) return Rename("unnest");
    if (name_.Is("transform")) return Rename("list_transform");
    if (name_.Is("named_struct")) return RespellNamedStruct();
    if (name_.Is("struct")) return RespellStruct();
    return name_.Is("map") && RespellMap();
  }

  std::vector<Cursor> Pairs() const {
    std::vector<Cursor> arguments = Arguments();
    if (arguments.size() % 2 != 0) {
      arguments.back().Fail(ErrorCode::kSyntax, fmt::format("{} takes its arguments in pairs", name_.text));
    }
    return arguments;
  }

  void WriteField(std::size_t index, const std::string& name, const Cursor& value) {
    out_.Write(fmt::format("{}{} := ", index == 0 ? "" : ", ", QuoteName(name)));
    respeller_.Respell(value);
  }

  bool RespellNamedStruct() {
    std::vector<Cursor> arguments = Pairs();
    out_.Replace(name_, "struct_pack(");
    for (std::size_t i = 0; i < arguments.size(); i += 2) {
      const std::string field = arguments[i].ExpectString("a field's name");
      arguments[i].ExpectEnd();
      WriteField(i, field, arguments[i + 1]);
    }
    out_.Write(")");
    return true;
  }

  // A field is named by its alias, else by the column that it is, else by its place.
  bool RespellStruct() {
    out_.Replace(name_, "struct_pack(");
    if (inside_.Size() == 1 && inside_.Peek().Is("*")) {
      out_.Write("*COLUMNS(*))");
      return true;
    }
    std::size_t index = 0;
    for (Cursor argument : Arguments()) {
      const Cursor value = argument.TakeUntil({"as"});
      std::string field = ColumnName(value).value_or(fmt::format("col{}", index + 1));
      if (argument.Accept("AS")) field = argument.ExpectIdentifier("a field's name");
      argument.ExpectEnd();
      WriteField(index++, field, value);
    }
    out_.Write(")");
    return true;
  }

  static std::optional<std::string> ColumnName(Cursor value) {
    while (value.Peek().IsName() && value.Peek(1).Is(".")) {
      value.Take();
      value.Take();
    }
    if (value.Size() != 1 || !value.Peek().IsName() || value.Peek().use == WordUse::kKeyword)
      return std::nullopt;
    return value.Peek().Value();
  }

  // DuckDB's map takes a list of keys and a list of values.
  bool RespellMap() {
    const std::vector<Cursor> arguments = Pairs();
    if (arguments.empty()) return false;
    if (arguments.size() == 2 && !IsLoneString(arguments[0]) && !IsLoneNumber(arguments[0])) return false;
    out_.Replace(name_, "MAP {");
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (i > 0) out_.Write(i % 2 == 0 ? ", " : ": ");
      respeller_.Respell(arguments[i]);
    }
    out_.Write("}");
    return true;
  }

  bool RespellAggregate() {
    if (name_.Is("approx_distinct")) return Rename("approx_count_distinct");
    if (name_.Is("every")) return Rename("bool_and");
    if (name_.IsAny({"any", "some"})) return !FollowsComparison() && Rename("bool_or");
    if (!name_.IsAny({"collect_list", "collect_set"})) return false;
    const bool add_distinct = name_.Is("collect_set") && !inside_.Peek().Is("distinct");
    out_.Replace(name_, add_distinct ? "spark_without_nulls(list(DISTINCT " : "spark_without_nulls(list(");
    respeller_.Respell(inside_);
    out_.Write(")");
    const Cursor start = rest_;
    if (rest_.LooksAt("FILTER (") && rest_.Accept("FILTER")) rest_.Skip();
    if (rest_.Accept("OVER")) rest_.Skip();
    respeller_.Respell(rest_.Since(start));
    out_.Write(")");
    return true;
  }

  bool RespellText() {
    if (name_.Is("format_string")) return Rename("printf");
    // DuckDB's `* REPLACE (x AS a, y AS b)` is no call.
    return name_.Is("replace") && Arguments().size() == 2 && !HasAlias(inside_) && Rename("spark_remove");
  }

  bool FollowsComparison() const {
    const Token& before = name_.Previous();
    if (before.kind == TokenKind::kSymbol) return !before.Opens() && !before.Is(",");
    return before.IsAny({"like", "ilike", "glob"});
  }

  bool RespellPattern() {
    const auto* const function = std::ranges::find_if(
        kPatternFunctions, [this](const PatternFunction& candidate) { return name_.Is(candidate.name); });
    if (function == kPatternFunctions.end()) return false;
    const std::vector<Cursor> arguments = Arguments();
    if (arguments.size() == 1 && name_.Is("to_timestamp")) return Rename(function->macro);
    if (arguments.size() != 2) return false;
    out_.Replace(name_, fmt::format("{}(", function->macro));
    respeller_.Respell(arguments[0]);
    out_.Write(", " + QuoteString(TranslateDatePattern(arguments[1], function->use)) + ")");
    return true;
  }

  // DuckDB cannot choose a type for a string here.
  void RespellAsTimestamp(const Cursor& argument) {
    if (IsLoneString(argument)) out_.Write(HasZone(argument.Peek().Value()) ? "TIMESTAMPTZ " : "TIMESTAMP ");
    respeller_.Respell(argument);
  }

  bool RespellDatePart() {
    if (!IsLoneString(inside_) ||
        !name_.IsAny({"year", "quarter", "month", "day", "hour", "minute", "second", "dayofmonth",
                      "dayofweek", "dayofyear", "weekday", "weekofyear", "last_day"})) {
      return false;
    }
    out_.Replace(name_, fmt::format("{}(", name_.text));
    RespellAsTimestamp(inside_);
    out_.Write(")");
    return true;
  }

  // Spark also names a unit by its letters in a date pattern.
  bool RespellDateTrunc() {
    if (!name_.Is("date_trunc")) return false;
    const std::vector<Cursor> arguments = Arguments();
    if (arguments.size() != 2 || !IsLoneString(arguments[0])) return false;
    std::string unit = ToLower(arguments[0].Peek().Value());
    if (unit == "yyyy" || unit == "yy") unit = "year";
    if (unit == "mm") unit = "month";
    if (unit == "dd") unit = "day";
    out_.Replace(name_, fmt::format("date_trunc({}, ", QuoteString(unit)));
    RespellAsTimestamp(arguments[1]);
    out_.Write(")");
    return true;
  }

  bool RespellDateArithmetic() {
    if (!name_.IsAny({"date_add", "dateadd", "timestampadd", "date_sub", "datediff", "date_diff",
                      "timestampdiff", "trunc"})) {
      return false;
    }
    const std::vector<Cursor> arguments = Arguments();
    if (arguments.size() == 2) return RespellWithDays(arguments[0], arguments[1]);
    return arguments.size() == 3 && RespellWithUnit(arguments);
  }

  bool RespellWithDays(const Cursor& date, const Cursor& amount) {
    if (name_.IsAny({"datediff", "date_diff"})) return Rename("spark_datediff");
    if (name_.Is("trunc")) return IsLoneString(amount) && Rename("spark_trunc");
    if (!name_.IsAny({"date_add", "dateadd", "date_sub"})) return false;
    const bool subtracts = name_.Is("date_sub");
    if (amount.Peek().Is("interval") && amount.Size() > 1) {
      out_.Replace(name_, IsLoneString(date) ? "((TIMESTAMP " : "((");
      respeller_.Respell(date);
      out_.Write(subtracts ? ") - (" : ") + (");
      respeller_.Respell(amount);
      out_.Write("))");
      return true;
    }
    if (subtracts) return Rename("spark_date_sub");
    // DuckDB's date_add is `+`, and its second argument may be a column of intervals.
    return (name_.Is("dateadd") || IsLoneString(date) || IsLoneNumber(amount)) && Rename("spark_date_add");
  }

  // timestampadd(DAY, 3, d) and timestampdiff(DAY, a, b), under any of their names.
  bool RespellWithUnit(const std::vector<Cursor>& arguments) {
    const Cursor& unit = arguments[0];
    const bool bare = unit.Size() == 1 && IsIntervalUnit(unit.Peek());
    const bool adds = name_.IsAny({"date_add", "dateadd", "timestampadd"});
    if (name_.IsAny({"date_sub", "trunc"}) || (!bare && !adds)) return false;
    out_.Replace(name_, adds ? "spark_timestampadd(" : "spark_timestampdiff(");
    if (bare) {
      out_.Write(QuoteString(unit.Peek().text));
    } else {
      respeller_.Respell(unit);
    }
    out_.Write(", ");
    respeller_.Respell(arguments[1]);
    out_.Write(IsLoneString(arguments[2]) ? ", TIMESTAMP " : ", ");
    respeller_.Respell(arguments[2]);
    out_.Write(")");
    return true;
  }

  const Token& name_;
  Cursor inside_;
  Cursor& rest_;
  Respeller& respeller_;
  Writer& out_;
};

// Iceberg's system.bucket(16, id) and its kin, in any catalog.
bool RespellTransform(Cursor& cursor, Respeller& respeller) {
  if (!cursor.Peek().dotted || cursor.Peek().Previous().Is(".")) return false;
  const std::size_t space = cursor.Peek(3).Is(".") ? 2 : 0;
  const std::string function = ToLower(cursor.Peek(space + 2).text);
  const Words transforms = {"bucket", "truncate", "years", "months", "days", "hours"};
  if (!cursor.Peek(1).Is(".") || !EqualsIgnoreCase(cursor.Peek(space).text, "system") ||
      !cursor.Peek(space + 3).Is("(") || std::ranges::count(transforms, function) == 0) {
    return false;
  }
  respeller.Out().Replace(cursor.Peek(), "iceberg_" + function);
  cursor.ExpectName("a function");
  return true;
}

}  // namespace

bool RespellCall(Cursor& cursor, Respeller& respeller) {
  if (RespellTransform(cursor, respeller)) return true;
  if (!LooksAtCall(cursor)) return false;
  Cursor rest = cursor;
  if (!Call(rest, respeller).Respell()) return false;
  cursor = rest;
  return true;
}

}  // namespace lochan::sql

// The functions and casts of Spark's whose meaning we can keep, and for which types.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "sql/spark_translator.h"

namespace lochan::sql {
namespace {

constexpr std::size_t kMany = 1'000;
// What both engines spell alike as text.
constexpr std::string_view kPrintable = "idsbD";

struct Function {
  std::string_view name;
  std::size_t min_arguments;
  std::size_t max_arguments;
  std::string_view first_kinds = {};  // Empty for any.
  // With {} for the arguments. Empty if the function has the same name here.
  std::string_view spelling = {};
};

constexpr auto kFunctions = std::to_array<Function>({
    {"abs", 1, 1},
    {"add_months", 2, 2, "Dt"},
    {"array", 0, kMany, {}, "[{}]"},
    {"array_contains", 2, 2, "L", "spark_array_contains({})"},
    {"array_size", 1, 1, "L"},
    {"cardinality", 1, 1, "L", "array_size({})"},
    {"ceil", 1, 1, "idf"},
    {"ceiling", 1, 1, "idf"},
    {"char_length", 1, 1, "s", "length({})"},
    {"character_length", 1, 1, "s", "length({})"},
    {"coalesce", 1, kMany},
    {"contains", 2, 2, "s"},
    {"current_date", 0, 0, {}, "current_date"},
    {"current_timestamp", 0, 0, {}, "now()"},
    {"date", 1, 1, "Dt", "CAST({} AS DATE)"},
    {"date_add", 2, 2, "Dt"},
    {"date_format", 2, 2, "Dt"},
    {"date_sub", 2, 2, "Dt"},
    {"datediff", 2, 2, "Dt"},
    {"day", 1, 1, "Dt"},
    {"dayofmonth", 1, 1, "Dt"},
    {"dayofweek", 1, 1, "Dt", "(dayofweek({}) + 1)"},
    {"dayofyear", 1, 1, "Dt"},
    {"endswith", 2, 2, "s"},
    {"exp", 1, 1},
    {"floor", 1, 1, "idf"},
    {"greatest", 2, kMany},
    {"hour", 1, 1, "Dt"},
    {"if", 3, 3},
    {"ifnull", 2, 2},
    {"instr", 2, 2, "s"},
    {"isnan", 1, 1, "fw", "coalesce(isnan({}), false)"},
    {"isnotnull", 1, 1},
    {"isnull", 1, 1},
    {"last_day", 1, 1, "Dt"},
    {"lcase", 1, 1, "s", "spark_lower({})"},
    {"least", 2, kMany},
    {"left", 2, 2, "s", "spark_left({})"},
    {"len", 1, 1, "s", "length({})"},
    {"length", 1, 1, "s"},
    {"ln", 1, 1},
    {"log", 1, 1, {}, "ln({})"},
    {"lower", 1, 1, "s", "spark_lower({})"},
    {"lpad", 3, 3, "s"},
    {"ltrim", 1, 1, "s", "ltrim({}, ' ')"},
    {"make_date", 3, 3, "i"},
    {"map", 0, 0},
    {"md5", 1, 1, "sx"},
    {"minute", 1, 1, "Dt"},
    {"month", 1, 1, "Dt"},
    {"named_struct", 2, kMany},
    {"now", 0, 0},
    {"nullif", 2, 2},
    {"nvl", 2, 2},
    {"nvl2", 3, 3},
    {"pow", 2, 2},
    {"power", 2, 2},
    {"quarter", 1, 1, "Dt"},
    {"replace", 3, 3, "s"},
    {"right", 2, 2, "s", "spark_right({})"},
    {"round", 1, 2, "id"},
    {"rpad", 3, 3, "s"},
    {"rtrim", 1, 1, "s", "rtrim({}, ' ')"},
    {"second", 1, 1, "Dt"},
    {"sha1", 1, 1, "sx"},
    {"sha2", 2, 2, "sx"},
    {"size", 1, 1, "L"},
    {"sqrt", 1, 1},
    {"startswith", 2, 2, "s"},
    {"substr", 2, 3, "s", "spark_substr({})"},
    {"substring", 2, 3, "s", "spark_substr({})"},
    {"to_date", 1, 1, "Dt"},
    {"trim", 1, 1, "s", "trim({}, ' ')"},
    {"ucase", 1, 1, "s", "spark_upper({})"},
    {"unix_date", 1, 1, "D"},
    {"unix_timestamp", 0, 1, "Dt"},
    {"upper", 1, 1, "s", "spark_upper({})"},
    {"weekday", 1, 1, "Dt", "(isodow({}) - 1)"},
    {"weekofyear", 1, 1, "Dt"},
    {"year", 1, 1, "Dt"},
});

bool IsPositive(const std::string& literal) {
  return !literal.starts_with('0') && literal.find_first_not_of("0123456789") == std::string::npos;
}

std::string AsText(const std::string& value, std::string_view operation) {
  return fmt::format("CAST({} AS VARCHAR)", Guarded(value, kPrintable, operation));
}

// Empty if `literal` is not one that trunc and date_trunc take.
std::string TruncationUnit(const std::string& literal) {
  std::string unit = ToLower(literal);
  if (unit == "'yyyy'" || unit == "'yy'") return "'year'";
  if (unit == "'mm'" || unit == "'mon'") return "'month'";
  if (unit == "'dd'") return "'day'";
  const Words units = {"'year'", "'quarter'", "'month'", "'week'", "'day'", "'hour'", "'minute'", "'second'"};
  return std::ranges::count(units, unit) > 0 ? unit : "";
}

// Empty unless it is one of those whose two arguments both need a look.
std::string CallOfTwo(const std::string& name, const std::string& first, const std::string& second,
                      const Cursor& at) {
  if (name == "rlike" || name == "regexp" || name == "regexp_like") return SparkRegexTest(first, second, at);
  if (name == "mod" || name == "pmod")
    return fmt::format("{}({}, {})", name, Guarded(first, "i", name), Guarded(second, "i", name));
  if (name == "date_trunc" && !TruncationUnit(first).empty()) {
    return fmt::format("date_trunc({}, CAST({} AS TIMESTAMPTZ))", TruncationUnit(first),
                       Guarded(second, "Dt", name));
  }
  const Words of_dates = {"'year'", "'quarter'", "'month'", "'week'"};
  if (name == "trunc" && std::ranges::count(of_dates, TruncationUnit(second)) > 0)
    return fmt::format("spark_trunc({}, {})", Guarded(first, "Dt", name), TruncationUnit(second));
  return "";
}

// The engine's give a BIGINT.
bool GivesInt(std::string_view name) {
  const Words names = {"char_length", "character_length", "day",     "dayofmonth",
                       "dayofweek",   "dayofyear",        "hour",    "instr",
                       "len",         "length",           "minute",  "month",
                       "quarter",     "second",           "weekday", "weekofyear",
                       "year"};
  return std::ranges::count(names, name) > 0;
}

}  // namespace

std::string SparkScalarCall(const std::string& name, std::vector<std::string> arguments, const Cursor& at) {
  if ((name == "concat" || name == "concat_ws") && !arguments.empty()) {
    for (std::string& argument : arguments) argument = AsText(argument, name);
    return name == "concat" ? fmt::format("({})", fmt::join(arguments, " || "))
                            : fmt::format("concat_ws({})", fmt::join(arguments, ", "));
  }
  if ((name == "substr" || name == "substring") && arguments.size() >= 2 &&
      std::all_of(arguments.begin() + 1, arguments.end(), IsPositive)) {
    arguments[0] = Guarded(arguments[0], "s", name);
    return fmt::format("substr({})", fmt::join(arguments, ", "));
  }
  if (arguments.size() == 2) {
    if (std::string call = CallOfTwo(name, arguments[0], arguments[1], at); !call.empty()) return call;
  }

  const auto* function = std::ranges::find(kFunctions, name, &Function::name);
  if (function == kFunctions.end()) RefuseSpark(at, "the function " + name);
  if (arguments.size() < function->min_arguments || arguments.size() > function->max_arguments)
    RefuseSpark(at, fmt::format("{} with these arguments", name));
  if (!function->first_kinds.empty() && !arguments.empty())
    arguments[0] = Guarded(arguments[0], function->first_kinds, name);
  const std::string spelling = function->spelling.empty() ? name + "({})" : std::string(function->spelling);
  const std::string call = fmt::format(fmt::runtime(spelling), fmt::join(arguments, ", "));
  return GivesInt(name) ? "CAST(" + call + " AS INTEGER)" : call;
}

std::string SparkCast(const std::string& value, Cursor type) {
  const Cursor at = type;
  const auto from = [&](std::string_view kinds) {
    return Guarded(value, kinds, "a cast to " + ToUpper(at.Peek().text));
  };
  const auto to = [&](std::string_view kinds, std::string_view name) {
    return fmt::format("CAST({} AS {})", from(kinds), name);
  };
  std::string cast;
  if (type.AcceptAny({"TINYINT", "SMALLINT", "INT", "INTEGER", "BIGINT", "LONG"})) {
    // This cast drops a fraction, as Spark's does.
    cast = fmt::format("lochan_store({}, 'CAST', CAST(NULL AS {}))", from("idfwsB"), at.Peek().text);
  } else if (type.AcceptAny({"DECIMAL", "DEC", "NUMERIC"})) {
    Cursor digits = type.Peek().Is("(") ? type.TakeGroup() : type;
    const int precision = digits.AtEnd() ? 10 : digits.ExpectInteger("a precision");
    const int scale = digits.Accept(",") ? digits.ExpectInteger("a scale") : 0;
    // Spark rounds a double as it is printed.
    cast = fmt::format("CAST({} AS DECIMAL({}, {}))", to("idfws", "VARCHAR"), precision, scale);
  } else if (type.Accept("STRING")) {
    cast = to(kPrintable, "VARCHAR");
  } else if (type.Accept("DOUBLE")) {
    cast = to("idfwsb", "DOUBLE");
  } else if (type.AcceptAny({"FLOAT", "REAL"})) {
    cast = fmt::format("CAST({} AS FLOAT)", to("idfws", "DOUBLE"));
  } else if (type.Accept("BOOLEAN")) {
    cast = to("isb", "BOOLEAN");
  } else if (type.Accept("DATE")) {
    cast = to("sDt", "DATE");
  } else if (type.AcceptAny({"TIMESTAMP", "TIMESTAMP_LTZ"})) {
    cast = to("sDt", "TIMESTAMPTZ");
  } else if (type.Accept("TIMESTAMP_NTZ")) {
    cast = to("sDt", "TIMESTAMP");
  }
  if (cast.empty() || !type.AtEnd()) RefuseSpark(at, "a cast to " + at.Source());
  return cast;
}

}  // namespace lochan::sql

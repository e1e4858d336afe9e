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
    {"ceil", 1, 1, "idf"},
    {"ceiling", 1, 1, "idf"},
    {"char_length", 1, 1, "s", "length({})"},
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
    {"isnotnull", 1, 1},
    {"isnull", 1, 1},
    {"last_day", 1, 1, "Dt"},
    {"least", 2, kMany},
    {"length", 1, 1, "s"},
    {"ln", 1, 1},
    {"log", 1, 1, {}, "ln({})"},
    {"lower", 1, 1, "s"},
    {"ltrim", 1, 1, "s", "ltrim({}, ' ')"},
    {"minute", 1, 1, "Dt"},
    {"month", 1, 1, "Dt"},
    {"now", 0, 0},
    {"nullif", 2, 2},
    {"nvl", 2, 2},
    {"pow", 2, 2},
    {"power", 2, 2},
    {"quarter", 1, 1, "Dt"},
    {"replace", 3, 3, "s"},
    {"round", 1, 2, "id"},
    {"rtrim", 1, 1, "s", "rtrim({}, ' ')"},
    {"sqrt", 1, 1},
    {"startswith", 2, 2, "s"},
    {"to_date", 1, 1, "Dt"},
    {"trim", 1, 1, "s", "trim({}, ' ')"},
    {"upper", 1, 1, "s"},
    {"weekday", 1, 1, "Dt", "(isodow({}) - 1)"},
    {"year", 1, 1, "Dt"},
});

bool IsPositive(const std::string& literal) {
  return !literal.starts_with('0') && literal.find_first_not_of("0123456789") == std::string::npos;
}

std::string AsText(const std::string& value, std::string_view operation) {
  return fmt::format("CAST({} AS VARCHAR)", Guarded(value, kPrintable, operation));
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
  const Words units = {"'year'", "'quarter'", "'month'", "'week'", "'day'", "'hour'", "'minute'"};
  if (name == "date_trunc" && arguments.size() == 2 && std::ranges::count(units, ToLower(arguments[0])) > 0)
    return fmt::format("date_trunc({}, CAST({} AS TIMESTAMPTZ))", arguments[0],
                       Guarded(arguments[1], "Dt", name));

  const auto* function = std::ranges::find(kFunctions, name, &Function::name);
  if (function == kFunctions.end()) RefuseSpark(at, "the function " + name);
  if (arguments.size() < function->min_arguments || arguments.size() > function->max_arguments)
    RefuseSpark(at, fmt::format("{} with these arguments", name));
  if (!function->first_kinds.empty()) arguments[0] = Guarded(arguments[0], function->first_kinds, name);
  if (function->spelling.empty()) return fmt::format("{}({})", name, fmt::join(arguments, ", "));
  return fmt::format(fmt::runtime(function->spelling), fmt::join(arguments, ", "));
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

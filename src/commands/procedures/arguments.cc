#include "commands/procedures/arguments.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "sql/parser.h"
#include "table/value.h"

namespace lochan::commands {
namespace {

using Kind = Parameter::Kind;

std::string_view Expected(Kind kind) {
  switch (kind) {
    case Kind::kTable: return "a table's name in quotes";
    case Kind::kString: return "a string";
    case Kind::kLong: return "a whole number";
    case Kind::kBoolean: return "true or false";
    case Kind::kTimestamp: return "a timestamp";
    case Kind::kStrings: return "an array of strings, such as array('a', 'b')";
    case Kind::kLongs: return "an array of whole numbers, such as array(1, 2)";
    case Kind::kMap: return "a map, such as map('key', 'value')";
  }
  return {};
}

// "the arguments are table, [ref]".
std::string Usage(const std::vector<Parameter>& parameters) {
  std::vector<std::string> names;
  names.reserve(parameters.size());
  for (const Parameter& parameter : parameters) {
    names.push_back(parameter.need == Parameter::Need::kOptional ? fmt::format("[{}]", parameter.name)
                                                                 : std::string(parameter.name));
  }
  return fmt::format("the arguments are {}", fmt::join(names, ", "));
}

class Evaluator {
 public:
  Evaluator(Context& context, const sql::Argument& argument, const Parameter& parameter)
      : context_(context), argument_(argument), parameter_(parameter), value_("(" + argument.value + ")") {}

  // Nullopt for NULL.
  std::optional<Arguments::Evaluated> Evaluate() const {
    const engine::TextRow row =
        context_.engine.Fetch("SELECT v, typeof(v) FROM (SELECT " + value_ + " AS v)").at(0);
    if (!row[0]) return std::nullopt;
    const std::string& text = *row[0];
    const std::string& type = *row[1];
    const bool is_array = type.ends_with(']');
    const bool is_map = !is_array && type.starts_with("MAP");
    if (is_array != (parameter_.kind == Kind::kStrings || parameter_.kind == Kind::kLongs) ||
        is_map != (parameter_.kind == Kind::kMap)) {
      throw Mismatch(text);
    }
    switch (parameter_.kind) {
      case Kind::kTable: return ToName(text);
      case Kind::kString: return text;
      case Kind::kLong: return ToLong(text);
      case Kind::kBoolean: return Convert("TRY_CAST(" + value_ + " AS BOOLEAN)", text) == "true";
      case Kind::kTimestamp:
        return ToLong(Convert("epoch_ms(TRY_CAST(" + value_ + " AS TIMESTAMPTZ))", text));
      case Kind::kStrings: return Items(value_);
      case Kind::kLongs: return LongItems();
      case Kind::kMap: return Entries();
    }
    return std::nullopt;
  }

 private:
  Error Mismatch(const std::string& text) const {
    return {ErrorCode::kInvalid,
            {.what = fmt::format("the argument {} cannot be '{}'", parameter_.name, text),
             .where = context_.resolver.Locate({.offset = argument_.offset}),
             .next = fmt::format("give {}", Expected(parameter_.kind))}};
  }

  std::string Convert(const sql::SqlText& conversion, const std::string& text) const {
    if (const auto converted = context_.engine.Fetch("SELECT " + conversion).at(0).at(0)) return *converted;
    throw Mismatch(text);
  }

  sql::Name ToName(const std::string& text) const {
    try {
      return {.parts = sql::ParseName(text).parts, .offset = argument_.offset};
    } catch (const Error&) {
      throw Mismatch(text);
    }
  }

  // From the text, since a cast would round.
  std::int64_t ToLong(const std::string& text) const {
    if (const std::optional<Value> number = FromText(text, {TypeKind::kLong}))
      return std::get<std::int64_t>(*number);
    throw Mismatch(text);
  }

  std::vector<std::string> Items(const sql::SqlText& array) const {
    std::vector<std::string> items;
    for (const engine::TextRow& row : context_.engine.Fetch("SELECT unnest(" + array + ")")) {
      if (!row[0]) throw Mismatch("NULL");
      items.push_back(*row[0]);
    }
    return items;
  }

  std::vector<std::int64_t> LongItems() const {
    std::vector<std::int64_t> numbers;
    for (const std::string& item : Items(value_)) numbers.push_back(ToLong(item));
    return numbers;
  }

  Properties Entries() const {
    const std::vector<std::string> keys = Items("map_keys" + value_);
    const std::vector<std::string> values = Items("map_values" + value_);
    Properties entries;
    for (std::size_t i = 0; i < keys.size(); ++i) entries[keys[i]] = values.at(i);
    return entries;
  }

  Context& context_;
  const sql::Argument& argument_;
  const Parameter& parameter_;
  const sql::SqlText value_;
};

}  // namespace

Arguments::Arguments(Context& context, const sql::CallProcedure& call,
                     const std::vector<Parameter>& parameters) {
  const auto misuse = [&](std::string what, std::size_t offset) {
    return Error(ErrorCode::kInvalid, {.what = std::move(what),
                                       .where = context.resolver.Locate({.offset = offset}),
                                       .next = Usage(parameters)});
  };
  std::set<std::string_view> given;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const sql::Argument& argument = call.arguments[i];
    const auto parameter = argument.name.empty()
                               ? parameters.begin() + std::min(i, parameters.size())
                               : std::ranges::find(parameters, argument.name, &Parameter::name);
    if (parameter == parameters.end()) throw misuse("this argument is not expected", argument.offset);
    if (!given.insert(parameter->name).second)
      throw misuse(fmt::format("the argument {} is given twice", parameter->name), argument.offset);
    if (auto value = Evaluator(context, argument, *parameter).Evaluate())
      values_.emplace(parameter->name, *std::move(value));
  }
  for (const Parameter& parameter : parameters) {
    if (parameter.need == Parameter::Need::kOptional || Has(parameter.name)) continue;
    throw misuse(fmt::format("the argument {} {}", parameter.name,
                             given.contains(parameter.name) ? "may not be NULL" : "is missing"),
                 call.procedure.offset);
  }
}

std::vector<std::string> Arguments::Strings(std::string_view name) const {
  return Get<std::vector<std::string>>(name).value_or(std::vector<std::string>());
}

std::vector<std::int64_t> Arguments::Longs(std::string_view name) const {
  return Get<std::vector<std::int64_t>>(name).value_or(std::vector<std::int64_t>());
}

}  // namespace lochan::commands

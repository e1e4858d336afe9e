#include "commands/upkeep/erase_condition.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace lochan::commands {
namespace {

using sql::SqlText;

constexpr const char* kRecordsAlias = "__lochan_records";
constexpr const char* kRecord = "__lochan_records.record";

// A JSON pointer.
std::string MemberOfRecord(const std::string& name) {
  std::string pointer = "/";
  for (const char c : name) pointer += c == '~' ? "~0" : c == '/' ? "~1" : std::string(1, c);
  return fmt::format("CASE WHEN json_valid({0}) THEN {0} END, {1}", kRecord, sql::QuoteString(pointer));
}

// NULL if it does not fit. A cast would round 4.9 to the key 5.
std::string Parsed(const std::string& text, const Type& type) {
  return fmt::format(
      "TRY_CAST({} AS {})",
      type.IsInteger() ? fmt::format(R"(regexp_extract({}, '^([+-]?\d+)(\.0*)?$', 1))", text) : text,
      engine::EngineTypeName(type));
}

SqlText PassesAny(const ErasureCondition& condition, const SqlText& rows) {
  return "EXISTS (SELECT 1 FROM (" + rows + ") AS " + sql::QuoteName(condition.alias) + " WHERE (" +
         condition.text + "))";
}

SqlText HasMembers(const ErasureCondition& condition) {
  std::vector<SqlText> tests;
  tests.reserve(condition.columns.size());
  for (const auto& column : condition.columns)
    tests.emplace_back("json_exists(" + MemberOfRecord(column.own.name) + ")");
  return "coalesce(" + Join(tests, " AND ") + ", false)";
}

// By whichever separator gives the most.
std::string FieldsOfRecord() {
  constexpr std::string_view kSplit =
      R"x(regexp_extract_all({0} || '{1}', '("(?:[^"]|"")*"|[^{1}]*)[{1}]', 1), )x";
  std::string splits;
  for (const char separator : {',', ';', '\t', '|'}) splits += fmt::format(kSplit, kRecord, separator);
  return "list_reduce([" + splits + "], lambda a, b: CASE WHEN len(b) > len(a) THEN b ELSE a END)";
}

// Of a JSON object that is cut off, or otherwise broken.
std::string BrokenMember(const std::string& name) {
  constexpr std::string_view kValue = R"x("\s*:\s*("[^"]*"|[^,}\s]+))x";
  return fmt::format(R"(regexp_extract({}, '(?i)' || chr(34) || regexp_escape({}) || '{}', 1))", kRecord,
                     sql::QuoteString(name), kValue);
}

// `field` is an item of a SELECT list, which may give many rows.
SqlText FieldPasses(const ErasureCondition& lookup, const std::string& field) {
  const ErasureCondition::Column& column = lookup.columns[0];
  return PassesAny(lookup,
                   fmt::format("SELECT {} AS {} FROM (SELECT {} AS __lochan_field)",
                               Parsed(R"(trim(__lochan_field, ' "' || chr(13) || chr(10)))", column.own.type),
                               sql::QuoteName(column.name), field));
}

}  // namespace

SqlText ErasureCondition::Naming(const std::vector<Field>& given) const {
  SqlText plain = " AS " + sql::QuoteName(alias);
  if (std::ranges::all_of(columns,
                          [](const Column& one) { return EqualsIgnoreCase(one.name, one.own.name); }))
    return plain;
  std::vector<SqlText> names;
  names.reserve(given.size());
  for (const Field& field : given) {
    const auto column =
        std::ranges::find_if(columns, [&](const Column& one) { return one.own.name == field.name; });
    names.emplace_back(column != columns.end() ? sql::QuoteName(column->name)
                                               : fmt::format("__lochan_other_{}", names.size()));
  }
  return plain + "(" + Join(names, ", ") + ")";
}

ErasureCondition ErasureCondition::OnRecords() const {
  std::vector<SqlText> members;
  members.reserve(columns.size());
  for (const auto& [name, own, place] : columns) {
    members.emplace_back(Parsed("json_extract_string(" + MemberOfRecord(own.name) + ")", own.type) + " AS " +
                         sql::QuoteName(name));
  }
  SqlText test = HasMembers(*this) + " AND " + PassesAny(*this, "SELECT " + Join(members, ", "));
  if (!is_lookup) return {kRecordsAlias, test};
  const std::string field =
      fmt::format("CASE WHEN starts_with(ltrim({}), '{{') THEN {} ELSE {}[{}] END", kRecord,
                  BrokenMember(columns[0].own.name), FieldsOfRecord(), columns[0].place + 1);
  return {kRecordsAlias, test + " OR NOT " + HasMembers(*this) + " AND " + FieldPasses(*this, field)};
}

SqlText ErasureCondition::IsDoubtful() const {
  SqlText is_unparsed = "NOT " + HasMembers(*this);
  if (!is_lookup) return is_unparsed;
  constexpr std::string_view kSeparators = R"([,;|:"{}\[\]\t\r\n])";
  const std::string any_field =
      fmt::format("unnest(list_concat({1}, regexp_split_to_array({0}, '{2}'), string_split({0}, chr(34))))",
                  kRecord, FieldsOfRecord(), kSeparators);
  return is_unparsed + " AND NOT (" + OnRecords().text + ") AND " + FieldPasses(*this, any_field);
}

bool ErasureCondition::PassesNulls(Context& context) const {
  std::vector<SqlText> nulls;
  nulls.reserve(columns.size());
  for (const auto& [name, own, place] : columns)
    nulls.emplace_back(fmt::format("NULL::{} AS {}", engine::EngineTypeName(own.type), sql::QuoteName(name)));
  return !context.engine.Fetch("SELECT 1 WHERE " + PassesAny(*this, "SELECT " + Join(nulls, ", "))).empty();
}

}  // namespace lochan::commands

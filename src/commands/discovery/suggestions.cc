#include "commands/discovery/suggestions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/text.h"
#include "commands/listing.h"
#include "governance/tags.h"

namespace lochan::commands {
namespace {

constexpr int kSampledValues = 500;
constexpr int kLongestValue = 254;  // That of an e-mail address.
constexpr std::size_t kProbesInOneQuery = 200;

// One place in a row that may hold such a value.
struct Probe {
  const Field* column;
  std::string name;
  std::string sql;
};

// Of a list it takes the first item.
void AddProbes(const Probe& probe, const Type& type, std::vector<Probe>& probes) {
  using enum TypeKind;
  if (type.kind == kStruct) {
    for (const Field& field : type.children)
      AddProbes({probe.column, probe.name + '.' + field.name,
                 fmt::format("({}).{}", probe.sql, sql::QuoteName(field.name))},
                field.type, probes);
  } else if (type.kind == kList) {
    AddProbes({probe.column, probe.name, probe.sql + "[1]"}, type.children.at(0).type, probes);
  } else if (type.kind == kString || type.kind == kInt || type.kind == kLong ||
             (type.kind == kDecimal && type.scale == 0)) {
    probes.push_back(probe);
  }
}

// Each is drawn from the rows that have a value there, so that a column that is mostly NULL gets enough.
std::vector<std::set<std::string>> SampleValues(Context& context, const sql::SqlText& rows,
                                                std::span<const Probe> probes) {
  std::vector<std::string> samples;
  samples.reserve(probes.size());
  for (const Probe& probe : probes) {
    samples.push_back(
        fmt::format("unnest(min_by(left(CAST({0} AS VARCHAR), {1}), draw, {2}) "
                    "FILTER (WHERE CAST({0} AS VARCHAR) <> ''))",
                    probe.sql, kLongestValue + 1, kSampledValues));
  }
  std::vector<std::set<std::string>> values(probes.size());
  for (const engine::TextRow& row :
       context.engine.Fetch(fmt::format("SELECT {} FROM ", fmt::join(samples, ", ")) + rows)) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      std::string value = row[i].value_or("");
      value.erase(value.find_last_not_of(' ') + 1);
      value.erase(0, value.find_first_not_of(' '));
      if (!value.empty()) values[i].insert(std::move(value));
    }
  }
  return values;
}

}  // namespace

std::string Suggestion::Statement(const OpenTable& table) const {
  return fmt::format("ALTER TABLE {} ALTER COLUMN {} SET TAGS ('{}' = '{}')", table.label,
                     DisplayName(column->name), governance::kPersonalTag, found.kind);
}

std::map<const Field*, std::string> PersonalTagsOf(Context& context, const OpenTable& table) {
  std::map<const Field*, std::string> values;
  const std::optional<Subject> subject = table.name ? context.catalog.Examine(*table.name) : std::nullopt;
  if (!subject || subject->is_attached) return values;
  for (const governance::Tag& tag :
       governance::TagsOf(context.catalog.GetLedger().Cards(), governance::TableWith(subject->uuid))) {
    const Field* column = tag.column ? tag.column->FindHeirIn(*table.snapshot) : nullptr;
    if (column != nullptr && EqualsIgnoreCase(tag.name, governance::kPersonalTag)) values[column] = tag.value;
  }
  return values;
}

std::vector<Suggestion> SuggestTags(Context& context, const OpenTable& table, const std::set<FieldId>& fields,
                                    std::optional<std::int64_t> max_rows) {
  const Schema& schema = table.snapshot->Definition().schema;
  const std::map<const Field*, std::string> tagged = PersonalTagsOf(context, table);
  std::vector<Probe> probes;
  std::vector<std::string> inputs;
  for (const Field& column : schema.columns) {
    inputs.push_back(fmt::format("c{}", inputs.size()));
    const auto is_in_it = [&](FieldId field) { return schema.PathTo(field).at(0) == &column; };
    if (!tagged.contains(&column) && (fields.empty() || std::ranges::any_of(fields, is_in_it)))
      AddProbes({&column, column.name, inputs.back()}, column.type, probes);
  }
  const sql::SqlText rows = "(SELECT *, random() AS draw FROM " +
                            context.engine.Lend(engine::StoredRelation{table.label, table.snapshot}) +
                            fmt::format(" AS t({}){})", fmt::join(inputs, ", "),
                                        max_rows ? fmt::format(" LIMIT {}", *max_rows) : "");
  std::vector<Suggestion> suggestions;
  for (std::span<const Probe> rest = probes; !rest.empty();) {
    const std::span<const Probe> some = rest.first(std::min(kProbesInOneQuery, rest.size()));
    rest = rest.subspan(some.size());
    const std::vector<std::set<std::string>> values = SampleValues(context, rows, some);
    for (std::size_t i = 0; i < some.size(); ++i) {
      const auto found = governance::FindPersonalData(some[i].name, values[i]);
      if (found && (suggestions.empty() || suggestions.back().column != some[i].column))
        suggestions.push_back({some[i].column, *found, std::ssize(values[i])});
    }
  }
  return suggestions;
}

void ShowSuggestions(Context& context, const OpenTable& table, const std::vector<Suggestion>& suggestions) {
  using enum TypeKind;
  std::vector<Row> rows;
  rows.reserve(suggestions.size());
  for (const Suggestion& suggestion : suggestions) {
    rows.push_back({Cell{suggestion.column->name}, Cell{std::string(suggestion.found.kind)},
                    Cell{suggestion.found.matches}, Cell{suggestion.sampled},
                    Cell{suggestion.Statement(table)}});
  }
  if (rows.empty()) return;
  ShowOutcome(context,
              Listing({Column("column_name", kString), Column("pii", kString), Column("matched", kLong),
                       Column("sampled", kLong), Column("statement", kString)},
                      std::move(rows)));
}

}  // namespace lochan::commands

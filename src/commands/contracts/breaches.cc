#include "commands/contracts/breaches.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "commands/count_rows.h"
#include "commands/rules/rule.h"

namespace lochan::commands::contracts {
namespace {

constexpr int kMaxBreaches = 5;
constexpr std::size_t kSampleRows = 5;
constexpr std::size_t kSampleColumns = 6;

// Those of the clause first, and then some by which to know the row.
std::vector<const Field*> SampleColumns(const Clause& clause, const Schema& schema) {
  std::vector<const Field*> columns;
  const auto add = [&](const Field* column) {
    if (std::ranges::count(columns, column) == 0) columns.push_back(column);
  };
  for (const ValuePath& path : clause.columns) add(schema.FindColumn(path.front()));
  for (const Field& column : schema.columns) {
    if (columns.size() < kSampleColumns && column.type.IsOrdered()) add(&column);
  }
  return columns;
}

std::string Samples(Context& context, const Clause& clause, const Suspects& suspects) {
  std::vector<std::string> parts;
  for (const Field* column : SampleColumns(clause, suspects.schema))
    parts.push_back(sql::QuoteString(DisplayName(column->name) + " = ") + " || " +
                    Shown(sql::QuoteName(column->name)).Text());
  std::string text;
  for (const engine::TextRow& row :
       context.engine.Fetch(fmt::format("SELECT concat_ws(', ', {}) FROM ({}) LIMIT {}",
                                        fmt::join(parts, ", "), suspects.query, kSampleRows))) {
    std::string line = row.at(0).value();
    std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
    text += "\n    " + line;
  }
  return text;
}

}  // namespace

bool ReadsAllOf(Context& context, const OpenTable& table) {
  // A path opens only for one who may read all that lies there.
  if (context.gate.Own().IsAdmin() || !table.name) return true;
  const std::optional<Subject> subject = context.catalog.Examine(*table.name);
  return subject && context.gate.Own().Has(governance::Right::kSelect, *subject) &&
         !context.gate.VeilOf(*subject, *table.table, *table.snapshot, Privilege::kQuery);
}

bool Breaches::IsFull() const { return count_ > kMaxBreaches; }

void Breaches::Add(const std::string& text, bool only_warns) {
  if (only_warns) return warnings_.push_back(fmt::format("{} warns of {}", heading_, text));
  if (IsFull()) return;
  if (++count_ > kMaxBreaches) {
    text_ += "\n  and more";
    return;
  }
  if (heading_ != last_heading_)
    text_ += fmt::format("{}{} is violated:", text_.empty() ? "" : "\n", heading_);
  last_heading_ = heading_;
  text_ += "\n  " + text;
}

void Breaches::AddRows(const std::string& text, const Clause& clause, const Suspects& suspects) {
  if (IsFull()) return;
  const std::int64_t count = CountRows(context_, suspects.query);
  if (count == 0) return;
  if (!suspects.may_show)
    return Add(text + ", in rows that only one who may read them all is shown", clause.only_warns);
  Add(fmt::format("{}, in {}{}", text, Counted(count, "row"), Samples(context_, clause, suspects)),
      clause.only_warns);
}

void Breaches::ThrowIfAny(const std::string& next) const {
  if (count_ > 0) throw Error(ErrorCode::kViolation, {.what = text_, .next = next});
}

}  // namespace lochan::commands::contracts

#include "governance/contracts/quality.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <climits>
#include <cmath>
#include <set>
#include <sstream>
#include <utility>

#include "base/amounts.h"
#include "base/text.h"

namespace lochan::governance {
namespace {

using Kind = Clause::Kind;
using Op = Threshold::Op;

// In the order of Op.
constexpr std::array kOperators = {
    "mustBe",         "mustNotBe",           "mustBeGreaterThan", "mustBeGreaterOrEqualTo",
    "mustBeLessThan", "mustBeLessOrEqualTo", "mustBeBetween",     "mustNotBeBetween"};

constexpr std::string_view kRuleKeys =
    "id name description type metric rule query arguments validValues unit severity dimension method "
    "businessImpact "
    "schedule scheduler tags customProperties authoritativeDefinitions mustBe mustNotBe mustBeGreaterThan "
    "mustBeGreaterOrEqualTo mustBeLessThan mustBeLessOrEqualTo mustBeBetween mustNotBeBetween";

std::vector<Threshold> ReadThresholds(const Yaml& rule) {
  std::vector<Threshold> thresholds;
  for (std::size_t i = 0; i < kOperators.size(); ++i) {
    const Yaml* given = rule.Find(kOperators.at(i));
    const auto op = static_cast<Op>(i);
    if (given == nullptr) continue;
    if (op < Op::kBetween) {
      const bool is_flag = IsAmong(ToLower(given->text), "true false");
      thresholds.push_back({op, is_flag ? static_cast<double>(rule.FlagAt(given->key)) : given->Number()});
      continue;
    }
    const std::span<const Yaml> ends = given->List();
    if (ends.size() != 2 || ends[0].Number() >= ends[1].Number())
      throw given->Invalid(given->key + " must be two numbers, the smaller first");
    thresholds.push_back({op, ends[0].Number(), ends[1].Number()});
  }
  return thresholds;
}

bool AdmitsOnlyZero(const Clause& clause) {
  if (clause.thresholds.size() != 1) return false;
  const auto [op, low, high] = clause.thresholds.front();
  if (op == Op::kBelow) return !clause.is_percent && low > 0 && low <= 1;
  return (op == Op::kIs || op == Op::kAtMost) && low == 0;
}

// Version 3.0 of the standard calls a metric a rule, and has other names for some.
std::optional<Clause> ReadMetric(const Yaml& rule, const std::string& metric, const ValuePath& path,
                                 const ColumnFinder& find, Contract& contract) {
  const Yaml none{.kind = Yaml::Kind::kMap};
  const Yaml& arguments = rule.Find("arguments") != nullptr ? rule.At("arguments") : none;
  const auto takes = [&](std::string_view names) { NoteUnknownKeys(arguments, names, path, contract); };
  if (metric == "rowCount") {
    takes("");
    return Clause{.kind = Kind::kRowCount, .keyword = metric};
  }
  if (IsAmong(metric, "duplicateValues duplicateCount") && std::ranges::none_of(path, IsEachStep)) {
    takes(path.empty() ? "properties" : "");
    if (!path.empty()) return Clause{.kind = Kind::kUnique, .keyword = "unique", .columns = {path}};
    Clause unique{.kind = Kind::kUnique, .keyword = "unique"};
    for (const Yaml& name : arguments.ListAt("properties")) {
      const std::optional<ValuePath> column = find(name, name.Text());
      if (!column) throw name.Invalid(name.Text() + " is a property of another object");
      unique.columns.push_back(*column);
    }
    return unique.columns.empty() ? std::nullopt : std::optional(unique);
  }
  if (path.empty()) return std::nullopt;
  if (IsAmong(metric, "nullValues nullCheck")) {
    takes("");
    return Clause{.kind = Kind::kRequired, .keyword = "required", .columns = {path}};
  }
  if (metric == "missingValues") {
    takes("missingValues");
    Clause missing{
        .kind = Kind::kNotMissing, .keyword = "none of", .columns = {path}, .values = {std::nullopt, ""}};
    if (const Yaml* values = arguments.Find(metric)) missing.values = ReadValues(*values);
    return missing;
  }
  if (!IsAmong(metric, "invalidValues validValues")) return std::nullopt;
  takes("validValues pattern");
  Clause valid{
      .kind = Kind::kValid, .keyword = "one of", .columns = {path}, .argument = arguments.TextAt("pattern")};
  if (const Yaml* values = (rule.Find("validValues") != nullptr ? rule : arguments).Find("validValues"))
    valid.values = ReadValues(*values);
  if (!valid.values.empty()) return valid;
  if (valid.argument.empty()) throw rule.Invalid(metric + " needs validValues or a pattern");
  valid.keyword = "pattern";
  return valid;
}

std::optional<Clause> ReadQuery(const Yaml& rule, const ValuePath& path) {
  if (std::ranges::any_of(path, IsEachStep)) return std::nullopt;
  Clause clause{.kind = Kind::kQuery, .keyword = "query", .argument = rule.At("query").Text()};
  clause.argument.erase(clause.argument.find_last_not_of(" \n;") + 1);
  if (!path.empty()) clause.columns = {path};
  return clause;
}

// The verdict of such a query changes with no commit.
bool ReadsClock(const std::string& query) {
  const std::vector<std::string> words = QueryWords(query);
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (IsAmong(words[i], "current_date current_time current_timestamp localtime localtimestamp"))
      return true;
    if (i > 0 && words[i] == "(" &&
        IsAmong(words[i - 1],
                "now today curdate getdate get_current_time get_current_timestamp current_localtime "
                "current_localtimestamp transaction_timestamp"))
      return true;
  }
  return false;
}

bool OnlyWarns(const Yaml& rule) {
  return std::ranges::any_of(rule.items, [](const Yaml& entry) {
    return entry.key == "severity" && IsAmong(ToLower(entry.text), "info warn warning");
  });
}

// Neither the order of keys nor white space counts, nor what is among `asides`.
std::string TermsOf(const Yaml& node, std::string_view asides = {}) {
  std::vector<std::string> parts;
  if (node.key == "query") parts = QueryWords(node.text);
  std::istringstream text(parts.empty() ? node.text : "");
  for (std::string word; text >> word;) parts.push_back(word);
  for (const Yaml& item : node.items) {
    if (!IsAmong(item.key, asides)) parts.push_back(fmt::format("{}({})", item.key, TermsOf(item)));
  }
  if (node.kind == Yaml::Kind::kMap) std::ranges::sort(parts);
  return fmt::to_string(fmt::join(parts, " "));
}

void NoteGap(const Yaml& place, const ValuePath& path, std::string_view what, Contract& contract) {
  contract.unenforced.push_back(
      fmt::format("{}{} (line {})", path.empty() ? "" : PathText(path) + ": ", what, place.line));
}

void NotePromise(const Yaml& place, const ValuePath& path, std::string_view what, bool is_prose,
                 Contract& contract) {
  NoteGap(place, path, what, contract);
  if (OnlyWarns(place)) return;
  const std::string asides = "id tags businessImpact customProperties authoritativeDefinitions";
  contract.promises.push_back(
      {path, std::string(what), TermsOf(place, asides + (is_prose ? "" : " description"))});
}

std::optional<std::int64_t> AgeMs(const Yaml& level) {
  using Unit = std::pair<std::string_view, std::int64_t>;
  constexpr std::array kUnits = {Unit{"ms millisecond milliseconds", 1},
                                 Unit{"s sec second seconds", 1000},
                                 Unit{"min minute minutes", 60'000},
                                 Unit{"h hr hour hours", kHourMs},
                                 Unit{"d day days", kDayMs},
                                 Unit{"w wk week weeks", 7 * kDayMs},
                                 Unit{"mo month months", 31 * kDayMs},
                                 Unit{"y yr year years", 366 * kDayMs}};
  constexpr double kMaxAgeMs = 1000.0 * 366 * kDayMs;
  const std::string unit = ToLower(level.TextAt("unit"));
  const auto* known =
      std::ranges::find_if(kUnits, [&](const Unit& names) { return IsAmong(unit, names.first); });
  if (known == kUnits.end()) return std::nullopt;
  const double age_ms = level.At("value").Number() * static_cast<double>(known->second);
  if (age_ms < 1 || age_ms > kMaxAgeMs)
    throw level.Invalid("an age must lie between a millisecond and 1,000 years");
  return std::llround(age_ms);
}

}  // namespace

bool IsAmong(std::string_view word, std::string_view words) {
  return std::ranges::count(SplitAt(words, ' '), word) > 0;
}

void RequireFewRules(const Contract& contract) {
  constexpr std::size_t kMaxRules = 5000;
  if (contract.clauses.size() + contract.unenforced.size() > kMaxRules)
    throw Error(ErrorCode::kLimit,
                {.what = fmt::format("it has more than {} rules for one table", kMaxRules)});
}

std::vector<std::string> QueryWords(std::string_view query) {
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c > SCHAR_MAX; };
  const auto through = [&](std::string_view end, std::size_t from) {
    return std::min(query.find(end, from), query.size() - end.size()) + end.size();
  };
  std::vector<std::string> words;
  for (std::size_t length = 1; !query.empty(); query.remove_prefix(std::exchange(length, 1))) {
    const char first = query.front();
    if (query.starts_with("--") || query.starts_with("/*")) {
      length = through(first == '-' ? "\n" : "*/", 2);
    } else if (first == '\'' || first == '"' || first == '`' || query.starts_with("$$")) {
      const std::string_view mark = query.substr(0, first == '$' ? 2 : 1);
      length = through(mark, mark.size());
      words.emplace_back(query.substr(0, length));
    } else if (is_letter(first)) {
      length = static_cast<std::size_t>(std::ranges::find_if_not(query, is_letter) - query.begin());
      words.push_back(ToLower(query.substr(0, length)));
    } else if (std::isspace(first) == 0 && !query.starts_with("${")) {
      words.emplace_back(1, first);
    }
  }
  return words;
}

void NoteUnenforced(const Yaml& place, const ValuePath& path, std::string_view what, Contract& contract) {
  NotePromise(place, path, what, false, contract);
}

void NoteUnknownKeys(const Yaml& map, std::string_view known, const ValuePath& path, Contract& contract) {
  for (const Yaml& entry : map.Entries()) {
    if (!IsAmong(entry.key, known))
      NoteGap(entry, path, fmt::format("{}, a key that Lochan does not know here", entry.key), contract);
  }
}

std::vector<std::optional<std::string>> ReadValues(const Yaml& list) {
  std::set<std::optional<std::string>> values;
  for (const Yaml& item : list.List()) {
    const Yaml* value = item.kind == Yaml::Kind::kMap ? item.Find("value") : &item;
    values.insert(value == nullptr || value->kind == Yaml::Kind::kNull ? std::nullopt
                                                                       : std::optional(value->Text()));
  }
  if (values.empty()) throw list.Invalid(list.key + " lists no values");
  return {values.begin(), values.end()};
}

void ReadQualityRule(const Yaml& rule, const ValuePath& path, const ColumnFinder& find, Contract& contract) {
  const std::string metric = rule.TextAt("metric", rule.TextAt("rule"));
  const std::string type =
      rule.TextAt("type", !metric.empty() ? "library" : (rule.Find("query") != nullptr ? "sql" : "text"));
  std::optional<Clause> clause =
      type == "library" ? ReadMetric(rule, metric, path, find, contract) : std::nullopt;
  if (type == "sql") clause = ReadQuery(rule, path);
  // A query works out its own unit.
  const std::string unit = type == "sql" ? "rows" : ToLower(rule.TextAt("unit", "rows"));
  const bool is_percent = IsAmong(unit, "percent %");
  const auto skip = [&](const std::string& reason) {
    const std::string name = rule.TextAt("name", rule.TextAt("id", metric));
    NotePromise(rule, path,
                fmt::format("the {} quality rule{}{}{}", type, name.empty() ? "" : " ", name, reason),
                type == "text", contract);
  };
  if (!clause) return skip("");
  if (!IsAmong(unit, "rows row") && (!is_percent || clause->kind == Kind::kRowCount))
    return skip(" in " + unit);
  if (clause->kind == Kind::kQuery && ReadsClock(clause->argument)) return skip(", which reads the clock");
  NoteUnknownKeys(rule, kRuleKeys, path, contract);
  clause->thresholds = ReadThresholds(rule);
  clause->is_percent = is_percent;
  clause->only_warns = OnlyWarns(rule);
  if (clause->MeasuresTable() && clause->thresholds.empty())
    throw rule.Invalid("the rule needs an operator, such as mustBeGreaterThan");
  if (!clause->MeasuresTable() && AdmitsOnlyZero(*clause)) clause->thresholds.clear();
  contract.clauses.push_back(*std::move(clause));
}

void ReadServiceLevels(const Yaml& document, const ColumnFinder& find, Contract& contract) {
  std::set<std::string> described;
  for (const Element& element : contract.elements) described.insert(PathKey(element.path));
  for (const Yaml& level : document.ListAt("slaProperties")) {
    const std::string property = level.At("property").Text();
    const bool is_latency = IsAmong(ToLower(property), "latency ly freshness");
    const bool is_frequency = IsAmong(ToLower(property), "frequency fy");
    const std::optional<std::int64_t> age_ms = is_latency || is_frequency ? AgeMs(level) : std::nullopt;
    if (!age_ms) {
      const char* reason =
          is_latency || is_frequency ? ", whose unit is none of ms, s, min, h, d, w, mo and y" : "";
      NoteUnenforced(level, {}, fmt::format("the service level {}{}", property, reason), contract);
      continue;
    }
    Clause fresh{
        .kind = Kind::kFresh, .keyword = is_latency ? "latency" : "frequency", .max_age_ms = *age_ms};
    std::string elements = level.TextAt("element", document.TextAt("slaDefaultElement"));
    if (elements.empty()) contract.clauses.push_back(fresh);
    for (const std::string& name : SplitList(elements)) {
      const std::optional<ValuePath> column = find(level, name);
      if (!column) continue;
      RequireFewRules(contract);
      if (!column->empty() && !described.contains(PathKey(*column))) {
        NoteUnenforced(level, {}, fmt::format("the {} of {}, which the schema lacks", property, name),
                       contract);
        continue;
      }
      fresh.columns.assign(is_latency && !column->empty() ? 1 : 0, *column);
      contract.clauses.push_back(fresh);
    }
  }
}

}  // namespace lochan::governance

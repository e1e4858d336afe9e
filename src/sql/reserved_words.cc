#include "sql/reserved_words.h"

#include <string>
#include <unordered_map>
#include <utility>

#include "base/text.h"

namespace lochan::sql {
namespace {

// When a reserved word is a keyword. No rule makes a name of a keyword in a query that DuckDB accepts.
enum class Rule : std::uint8_t {
  kAlways,
  kNever,  // It belongs to statements that never reach the engine.
  kBeforeBracket,
  kInJoin,
  kBeforeBy,
  kAt,
  kUnlessOperandIsDue,  // It can only follow an operand.
  kUnlessWholeOperand,  // It begins a phrase, so something must follow it.
};

std::unordered_map<std::string_view, Rule> MakeRules() {
  std::unordered_map<std::string_view, Rule> rules;
  const auto add = [&rules](Rule rule, Words words) {
    for (const std::string_view word : words) rules.emplace(word, rule);
  };
  add(Rule::kAlways,
      {"all",    "and",    "as",   "by",        "case",  "distinct", "else",  "except", "false", "from",
       "having", "ilike",  "in",   "intersect", "is",    "join",     "like",  "not",    "null",  "on",
       "or",     "select", "then", "true",      "union", "when",     "where", "with"});
  add(Rule::kNever,
      {"analyse",      "analyze",    "authorization", "binary",     "check",      "collation", "column",
       "concurrently", "constraint", "create",        "default",    "deferrable", "do",        "foreign",
       "freeze",       "initially",  "primary",       "references", "returning",  "unique",    "verbose"});
  add(Rule::kBeforeBracket, {"any", "array", "cast", "some", "try_cast", "unpack"});
  add(Rule::kInJoin,
      {"anti", "asof", "cross", "full", "inner", "left", "natural", "outer", "positional", "right", "semi"});
  add(Rule::kBeforeBy, {"cluster", "distribute", "group", "order", "sort"});
  add(Rule::kAt, {"at"});
  add(Rule::kUnlessOperandIsDue, {"asc", "end", "to"});
  add(Rule::kUnlessWholeOperand,
      {"asymmetric",  "both",     "collate", "desc",     "describe",  "fetch",        "for",
       "glob",        "into",     "isnull",  "lambda",   "lateral",   "leading",      "limit",
       "notnull",     "offset",   "only",    "overlaps", "pivot",     "pivot_longer", "pivot_wider",
       "placing",     "qualify",  "show",    "similar",  "summarize", "symmetric",    "table",
       "tablesample", "trailing", "unpivot", "using",    "variadic",  "window"});
  return rules;
}

bool OperandIsDue(const Token& word) {
  const Token& before = word.Previous();
  if (before.Is("*")) return before.Previous().EndsOperand();  // Else it is all columns.
  if (before.kind == TokenKind::kSymbol) return !before.Closes() && !before.Is("!");
  return before.IsKeyword({"select", "distinct", "from", "join", "on",   "where", "by",
                           "having", "qualify",  "as",   "and",  "or",   "not",   "between",
                           "like",   "ilike",    "case", "when", "then", "else"});
}

bool OperandEndsAfter(const Token& word) {
  const Token& after = word.Next();
  if (after.kind == TokenKind::kEnd) return true;
  if (after.kind == TokenKind::kSymbol) {
    return !after.Opens() && !after.IsAny({"-", "+", "*", "~", "@", "#", "$", "?", ":"});
  }
  if (after.Is("from")) return !word.Previous().Is("(");  // As in trim(BOTH FROM x) and (SUMMARIZE FROM t).
  return after.IsAny({"as",    "is",    "in",    "like",   "ilike", "between", "and",
                      "or",    "when",  "then",  "else",   "end",   "asc",     "desc",
                      "nulls", "where", "group", "having", "order", "limit",   "union"});
}

bool IsKeyword(const Token& word, Rule rule) {
  const Token& after = word.Next();
  switch (rule) {
    case Rule::kAlways: return true;
    case Rule::kNever: return false;
    case Rule::kBeforeBracket: return after.Opens();
    case Rule::kInJoin:
      return after.IsAny({"(", "join", "outer", "inner", "left", "right", "full", "semi", "anti"});
    case Rule::kBeforeBy:
      return after.Is("by") || (word.Is("group") && word.Previous().IsAny({"within", "exclude"}));
    case Rule::kAt: return after.IsAny({"(", "time"});
    case Rule::kUnlessOperandIsDue: return !OperandIsDue(word);
    case Rule::kUnlessWholeOperand: return !OperandIsDue(word) || !OperandEndsAfter(word);
  }
  return true;
}

}  // namespace

WordUse UseOf(const Token& word) {
  static const std::unordered_map<std::string_view, Rule> kRules = MakeRules();
  const auto found = kRules.find(ToLower(word.text));
  if (found == kRules.end()) return WordUse::kUnreserved;
  return !word.dotted && IsKeyword(word, found->second) ? WordUse::kKeyword : WordUse::kName;
}

}  // namespace lochan::sql

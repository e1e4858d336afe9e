#include "sql/parser.h"

#include <fmt/format.h>

#include <array>
#include <utility>
#include <vector>

#include "base/text.h"
#include "sql/columns.h"
#include "sql/contract_statement.h"
#include "sql/cursor.h"
#include "sql/lexer.h"
#include "sql/parse_access.h"
#include "sql/parse_discovery.h"
#include "sql/parse_sharing.h"
#include "sql/refusals.h"
#include "sql/respell.h"
#include "sql/statements.h"
#include "sql/step.h"
#include "sql/tokenize.h"

namespace lochan::sql {
namespace {

constexpr auto kParsers = std::to_array<std::pair<std::string_view, Statement (*)(Cursor&)>>({
    {"CREATE", ParseCreate},     {"DROP", ParseDrop},       {"ALTER", ParseAlter},
    {"TRUNCATE", ParseTruncate}, {"COMMENT", ParseComment}, {"COPY", ParseCopy},
    {"RESTORE", ParseRestore},   {"CONVERT", ParseConvert}, {"MSCK REPAIR", ParseRepair},
    {"REPAIR", ParseRepair},     {"CALL", ParseCall},       {"ANALYZE", ParseAnalyze},
    {"OPTIMIZE", ParseOptimize}, {"VACUUM", ParseVacuum},   {"ERASE", ParseErase},
    {"SET", ParseSet},           {"RESET", ParseReset},     {"USE", ParseUse},
    {"EXPLAIN", ParseExplain},   {"GRANT", ParseGrant},     {"REVOKE", ParseRevoke},
    {"ATTACH", ParseAttach},     {"DETACH", ParseDetach},
});

// The statements that may begin with WITH.
Statement ParseQueryOrChange(Cursor& cursor) {
  const Cursor start = cursor;
  const std::optional<Cursor> common_tables = AcceptCommonTables(cursor);
  const auto ctes = [&] { return common_tables ? RespellExpression(*common_tables) : SqlText(); };
  if (cursor.Accept("INSERT")) return ParseInsert(cursor, ctes());
  if (cursor.Accept("UPDATE")) return ParseUpdate(cursor, ctes());
  if (cursor.Accept("DELETE")) return ParseDelete(cursor, ctes());
  if (cursor.Accept("MERGE")) return ParseMerge(cursor, ctes());
  if (!common_tables && !cursor.Peek().IsAny({"(", "select", "values"}) && !cursor.LooksAtQuery()) {
    cursor.FailExpecting("a statement, such as SELECT, INSERT or CREATE");
  }
  cursor.TakeRest();
  return Query{RespellQuery(start)};
}

Statement ParseStatement(Cursor& cursor) {
  if (auto step = AcceptStep(cursor)) return *std::move(step);
  if (auto change = AcceptLoneTagChange(cursor)) return *std::move(change);
  if (auto sharing = AcceptSharing(cursor)) return *std::move(sharing);
  for (const auto& [word, parse] : kParsers) {
    if (cursor.Accept(word)) return parse(cursor);
  }
  if (cursor.Accept("REPLACE TABLE")) return ParseCreateTable(cursor, IfExists::kReplace);
  if (cursor.Accept("EXPORT CONTRACT")) return ParseExportContract(cursor);
  if (cursor.Accept("VALIDATE CONTRACT")) return ParseValidateContract(cursor);
  if (cursor.Peek().Is("search")) return ParseSearch(cursor);
  if (LooksAtShow(cursor)) return ParseShow(cursor);
  if (const auto control = AcceptTransactionControl(cursor)) return *control;
  RefuseKnownStatement(cursor);
  return ParseQueryOrChange(cursor);
}

// The tokens of a text that may not hold a second statement.
std::vector<Token> TokenizeAlone(std::string_view text) {
  Lexer lexer(text);
  std::vector<Token> tokens = Tokenize(lexer);
  const std::vector<Token> more = Tokenize(lexer);
  Cursor(text, more).ExpectEnd();
  if (!more.back().text.empty()) Cursor(text, more).FailExpecting("nothing more");
  return tokens;
}

// Before any statement runs, since a value that is missing moves all those after it.
void CheckCount(std::string_view script, std::size_t given) {
  const std::size_t marks = CountPlaceholders(script);
  if (marks == given) return;
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("the SQL has {} but got {}", Counted(marks, "placeholder"),
                                   Counted(given, "value")),
               .next = "write one ? for each value, with no quotes around it"});
}

}  // namespace

struct ScriptParser::State {
  Lexer lexer;
  Bindings bindings;
  std::size_t statement_offset = 0;
  std::size_t statement_end = 0;
};

ScriptParser::ScriptParser(std::string_view script, const Parameters& parameters)
    : state_(std::make_unique<State>(Lexer(script), Bindings{parameters})) {
  if (!parameters.positional.empty()) CheckCount(script, parameters.positional.size());
}

ScriptParser::~ScriptParser() = default;

std::optional<Statement> ScriptParser::Next() {
  while (true) {
    const std::vector<Token> tokens = Tokenize(state_->lexer, state_->bindings);
    Cursor cursor(state_->lexer.Text(), tokens);
    if (!cursor.AtEnd()) {
      state_->statement_offset = cursor.Offset();
      state_->statement_end = cursor.Last(1).Peek().EndOffset();
      Statement statement = ParseStatement(cursor);
      cursor.ExpectEnd();
      return statement;
    }
    if (tokens.back().text.empty()) return std::nullopt;
  }
}

bool ScriptParser::AtEnd() const {
  Lexer ahead = state_->lexer;
  Token token = ahead.Next();
  while (token.Is(";")) token = ahead.Next();
  return token.kind == TokenKind::kEnd;
}

std::size_t ScriptParser::StatementOffset() const { return state_->statement_offset; }

std::string_view ScriptParser::StatementText() const {
  return state_->lexer.Text().substr(0, state_->statement_end).substr(state_->statement_offset);
}

std::size_t CountPlaceholders(std::string_view script) {
  Lexer lexer(script);
  std::size_t marks = 0;
  for (Token token = lexer.Next(); token.kind != TokenKind::kEnd; token = lexer.Next())
    marks += token.Is("?");
  return marks;
}

std::string ParseExpression(std::string_view text) {
  const std::vector<Token> tokens = TokenizeAlone(text);
  return RespellExpression(Cursor(text, tokens)).Text();
}

SqlText ParseQuery(std::string_view text, const Qualifier& qualify) {
  const std::vector<Token> tokens = TokenizeAlone(text);
  return RespellQuery(Cursor(text, tokens), {.qualify = qualify});
}

SqlText ParseQueryReplacing(std::string_view text, const std::function<std::string(const Name&)>& replace) {
  const std::vector<Token> tokens = TokenizeAlone(text);
  // Offsets in it mean nothing in the running script.
  return RespellQuery(Cursor(text, tokens), {.table = replace}).Text();
}

Name ParseName(std::string_view text) {
  const std::vector<Token> tokens = TokenizeAlone(text);
  Cursor cursor(text, tokens);
  Name name = cursor.ExpectName("a name");
  if (!cursor.AtEnd()) {
    cursor.Fail(ErrorCode::kSyntax, "this is not a name",
                "put backticks around a part that is not a plain word");
  }
  return name;
}

SqlText ParseFilterArgument(std::string_view text) {
  std::string typed;
  for (const Token& token : TokenizeAlone(text)) {
    if (token.kind == TokenKind::kEnd) continue;
    if (token.spaced) typed += ' ';
    typed += token.text.starts_with('"') ? QuoteString(token.Value()) : token.text;
  }
  const std::vector<Token> tokens = TokenizeAlone(typed);
  // Offsets in it mean nothing in the running script.
  return RespellExpression(Cursor(typed, tokens)).Text();
}

OrderArgument ParseOrderArgument(std::string_view text) {
  const std::vector<Token> tokens = TokenizeAlone(text);
  Cursor cursor(text, tokens);
  OrderArgument order;
  if (cursor.LooksAt("ZORDER (")) {
    cursor.Take();
    order.zorder = ParseNames(cursor);
  } else {
    order.terms = ParseSortTerms(cursor);
  }
  cursor.ExpectEnd();
  return order;
}

bool StaysInBrackets(std::string_view text) {
  Lexer lexer(text);
  int depth = 0;
  for (Token token = lexer.Next(); token.kind != TokenKind::kEnd && depth >= 0; token = lexer.Next())
    depth += token.Opens() ? 1 : token.Closes() ? -1 : 0;
  return depth >= 0;
}

bool EndsStatement(std::string_view text) {
  Lexer lexer(text);
  bool ended = false;
  for (Token token = lexer.Next(); token.kind != TokenKind::kEnd; token = lexer.Next()) ended = token.Is(";");
  return ended;
}

}  // namespace lochan::sql

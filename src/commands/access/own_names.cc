#include "commands/access/own_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "lochan/error.h"
#include "sql/lexer.h"
#include "sql/sql_text.h"

namespace lochan::commands {
namespace {

using governance::Formula;

// A place in the body that has a parameter's bare name.
struct Mention {
  sql::Token token;
  std::size_t parameter = 0;
  bool is_selected = false;  // As in: r IN (SELECT r FROM ...)
};

std::vector<Mention> MentionsIn(const Formula& formula) {
  std::vector<sql::Token> tokens(1);
  sql::Lexer lexer(formula.body);
  do tokens.push_back(lexer.Next());
  while (tokens.back().kind != sql::TokenKind::kEnd);
  std::vector<Mention> mentions;
  for (std::size_t i = 1; i + 1 < tokens.size(); ++i) {
    if (!tokens[i].IsName() || tokens[i - 1].Is(".") || tokens[i + 1].Is("(")) continue;
    const auto found = std::ranges::find_if(formula.parameters, [&](const std::string& name) {
      return EqualsIgnoreCase(name, tokens[i].Value());
    });
    if (found == formula.parameters.end()) continue;
    mentions.push_back({tokens[i], static_cast<std::size_t>(found - formula.parameters.begin()),
                        tokens[i - 1].IsAny({"select", "distinct"}) && tokens[i + 1].Is("from")});
  }
  return mentions;
}

}  // namespace

Formula WithOwnNames(const governance::Function& function, const std::function<bool(const Formula&)>& binds) {
  const std::vector<Mention> mentions = MentionsIn(function.typed);
  const auto renamed = [&](const std::function<bool(const Mention&)>& stays) {
    Formula formula = function.typed;
    for (std::string& name : formula.parameters)
      name = fmt::format("#{}.{}.{}", function.space, function.name, name);
    for (const Mention& mention : std::views::reverse(mentions)) {
      if (!stays(mention))
        formula.body.replace(mention.token.offset, mention.token.text.size(),
                             sql::QuoteName(formula.parameters[mention.parameter]));
    }
    return formula;
  };
  std::vector<const Mention*> columns;
  for (const Mention& mention : mentions) {
    if (!binds(renamed([&](const Mention& other) { return &other == &mention; }))) continue;
    if (!mention.is_selected) {
      throw Error(ErrorCode::kInvalid,
                  {.what = fmt::format("{} could be the parameter, or a column of a table that {} reads",
                                       mention.token.text, function.name),
                   .next = "give the parameter another name"});
    }
    columns.push_back(&mention);
  }
  return renamed([&](const Mention& mention) { return std::ranges::count(columns, &mention) > 0; });
}

}  // namespace lochan::commands

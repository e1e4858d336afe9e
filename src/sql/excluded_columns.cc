#include "sql/excluded_columns.h"

#include <utility>

#include "sql/lexer.h"

namespace lochan::sql {

std::vector<std::string> ExcludedColumns(std::string_view query) {
  std::vector<std::string> names;
  Lexer lexer(query);
  Token before;
  for (Token token = lexer.Next(); token.kind != TokenKind::kEnd; token = lexer.Next()) {
    if (!std::exchange(before, token).Is("*") || !token.IsAny({"exclude", "except"})) continue;
    Token item = lexer.Next();
    const bool is_list = item.Is("(");
    for (; item.kind != TokenKind::kEnd && !item.Is(")"); item = lexer.Next()) {
      if (item.IsName()) names.push_back(item.Value());
      if (!is_list) break;
    }
  }
  return names;
}

}  // namespace lochan::sql

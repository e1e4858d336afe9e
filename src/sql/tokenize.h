// Gathers one statement's tokens and works out what their neighbours make of them. Pure.
#pragma once

#include <cstddef>
#include <vector>

#include "sql/lexer.h"
#include "sql/parser.h"
#include "sql/token.h"

namespace lochan::sql {

inline constexpr std::size_t kMaxStatementTokens = 10'000'000;
inline constexpr std::size_t kMaxBracketDepth = 200;

// A script's parameters, and how many of the positional ones its statements have taken so far.
struct Bindings {
  const Parameters& parameters;
  std::size_t taken = 0;
};

// Reads up to and past the next `;`. The result begins and ends with a kEnd; the last one's text is the `;`,
// or empty at the end of the script. Brackets are paired, parameters bound and the uses of words known.
std::vector<Token> Tokenize(Lexer& lexer, Bindings& bindings);
// For a text that has no parameters.
std::vector<Token> Tokenize(Lexer& lexer);

}  // namespace lochan::sql

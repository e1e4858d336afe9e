// Shorthands for the parser's tests.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <string_view>
#include <variant>

#include "lochan/error.h"
#include "sql/parser.h"

namespace lochan::sql {

template <typename Kind>
Kind Parse(std::string_view text, const Parameters& parameters = {}) {
  return std::get<Kind>(ScriptParser(text, parameters).Next().value());
}

inline Error ErrorOf(std::string_view script) {
  const Parameters none;
  ScriptParser parser(script, none);
  try {
    while (parser.Next()) {
    }
  } catch (const Error& error) {
    return error;
  }
  ADD_FAILURE() << "parsed: " << script;
  return Error(ErrorCode::kInternal, {.what = "none"});
}

inline void ExpectError(std::string_view script, ErrorCode code, const std::string& message) {
  const Error error = ErrorOf(script);
  EXPECT_EQ(error.Code(), code) << error.what();
  EXPECT_THAT(error.Text().what + "; " + error.Text().next, testing::HasSubstr(message)) << script;
  EXPECT_THAT(error.Text().where, testing::StartsWith("line ")) << script;
}

}  // namespace lochan::sql

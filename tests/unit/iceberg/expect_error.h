// Checks that a call throws an Error with a given code and words.
#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>

#include "support/error_code.h"

namespace lochan::testing {

inline void ExpectError(ErrorCode code, const std::string& words, const std::function<void()>& call) {
  const std::optional<Error> error = ErrorOf(call);
  ASSERT_TRUE(error) << "no error, though one was due that says: " << words;
  EXPECT_EQ(error->Code(), code) << error->what();
  EXPECT_THAT(error->what(), ::testing::HasSubstr(words));
}

}  // namespace lochan::testing

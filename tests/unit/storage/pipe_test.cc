#include "base/pipe.h"

#include <gtest/gtest.h>

#include <stdexcept>

namespace lochan {
namespace {

using Give = std::function<void(int)>;

TEST(Pipe, ItemsComeInOrderAndBeforeAFailureToMakeMore) {
  int next = 0;
  const auto produce = [](const Give& give) {
    for (int i = 0; i < 1000; ++i) give(i);
    throw std::length_error("planted");
  };
  EXPECT_THROW(Pipe<int>(produce, [&](int item) { EXPECT_EQ(item, next++); }), std::length_error);
  EXPECT_EQ(next, 1000);
}

TEST(Pipe, AFailureToUseOneEndsTheMaking) {
  int made = 0;
  const auto produce = [&](const Give& give) {
    for (; made < 1000; ++made) give(made);
  };
  EXPECT_THROW(Pipe<int>(produce, [](int /*item*/) { throw std::length_error("planted"); }),
               std::length_error);
  EXPECT_LT(made, 10);
}

}  // namespace
}  // namespace lochan

// One line on standard error for a statement that takes a while, if that is a terminal. One thread at a time.
#pragma once

#include <chrono>

namespace lochan::cli {

class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { Reset(); }

  // The fraction is negative if it is unknown.
  void Update(double fraction);
  // Clears the line for other output, and starts the clock again.
  void Reset();

 private:
  bool on_terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point start_;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace lochan::cli

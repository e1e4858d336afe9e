// A request to stop the running statement. Safe to set from another thread or a signal handler.
#pragma once

#include <atomic>

#include "lochan/error.h"

namespace lochan {

class Cancellation {
 public:
  void Request() { requested_ = true; }
  void Reset() { requested_ = false; }
  bool Requested() const { return requested_; }

  void ThrowIfRequested() const {
    if (requested_) throw AsError();
  }

  static Error AsError() {
    return {ErrorCode::kCancelled, {.what = "cancelled; the statement committed nothing"}};
  }

 private:
  std::atomic<bool> requested_ = false;
};

}  // namespace lochan

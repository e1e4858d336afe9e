// Long work, as Python expects it: without the GIL, with signals handled, and with its progress shown.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <memory>

#include "api/answer.h"

namespace lochan::python {

namespace nb = nanobind;

// Call it with the GIL. `work` runs on another thread, while this one gives `show` the monitor's progress now
// and then. If that or a signal handler raises, as Ctrl-C's does, the monitor is cancelled and `stop` is
// called until the work has ended, and then the exception is thrown.
void Wait(const std::function<void()>& work, api::Monitor& monitor, nb::handle show,
          const std::function<void()>& stop = {});

// The same object, but its last owner lets go of the GIL to destroy it, since that waits for threads which
// may need the GIL. In a forked process, which lacks those threads, it is never destroyed.
std::shared_ptr<void> Guard(std::shared_ptr<void> object);

template <typename T>
std::shared_ptr<T> Guarded(std::shared_ptr<T> object) {
  T* const plain = object.get();
  return {Guard(std::move(object)), plain};
}

}  // namespace lochan::python

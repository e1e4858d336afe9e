#include "waiting.h"

#include <unistd.h>

#include <chrono>
#include <future>
#include <optional>

namespace lochan::python {
namespace {

constexpr std::chrono::milliseconds kTick(50);

bool Ends(const std::future<void>& work) {
  const nb::gil_scoped_release unlocked;
  return work.wait_for(kTick) == std::future_status::ready;
}

}  // namespace

void Wait(const std::function<void()>& work, api::Monitor& monitor, nb::handle show,
          const std::function<void()>& stop) {
  std::future<void> running = std::async(std::launch::async, work);
  std::exception_ptr raised;
  while (!Ends(running)) {
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (!raised && show.is_valid() && !show.is_none()) show(monitor.progress.load());
    } catch (const nb::python_error&) {
      raised = std::current_exception();
      monitor.cancellation.Request();
    }
    if (stop && monitor.cancellation.Requested()) stop();
  }
  if (raised) std::rethrow_exception(raised);
  running.get();
}

std::shared_ptr<void> Guard(std::shared_ptr<void> object) {
  return {new std::shared_ptr<void>(std::move(object)), [owner = getpid()](std::shared_ptr<void>* held) {
            if (getpid() != owner) return;
            std::optional<nb::gil_scoped_release> unlocked;
            if (Py_IsInitialized() != 0 && PyGILState_Check() != 0) unlocked.emplace();
            delete held;
          }};
}

}  // namespace lochan::python

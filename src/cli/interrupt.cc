#include "cli/interrupt.h"

#include <atomic>
#include <csignal>
#include <cstdlib>

#include "api/runner.h"
#include "lochan/error.h"

namespace lochan::cli {
namespace {

// A signal handler can reach nothing but globals.
std::atomic<api::Runner*> running_session = nullptr;
std::atomic<int> caught_signal = 0;
std::atomic<int> signal_count = 0;

// The way out of a call that never looks for cancellation. Commits are atomic, so dying is safe.
constexpr int kSignalsThatKill = 3;

void OnSignal(int signal) {
  if (++signal_count >= kSignalsThatKill) DieBy(signal);
  caught_signal = signal;
  if (api::Runner* session = running_session) session->Cancel();
}

}  // namespace

void CatchSignals() {
  struct sigaction action = {};  // Without SA_RESTART, so that a blocked read or write returns.
  action.sa_handler = OnSignal;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

InterruptScope::InterruptScope(api::Runner& session) { running_session = &session; }

InterruptScope::~InterruptScope() { running_session = nullptr; }

void ThrowIfInterrupted() {
  if (caught_signal != 0) throw Error(ErrorCode::kCancelled, {.what = "cancelled"});
}

void ForgetCtrlC() {
  int ctrl_c = SIGINT;
  if (caught_signal.compare_exchange_strong(ctrl_c, 0)) signal_count = 0;
}

void DieBy(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  std::_Exit(128 + signal);  // A container's first process survives its own signals.
}

void DieIfInterrupted() {
  if (caught_signal != 0) DieBy(caught_signal);
}

}  // namespace lochan::cli

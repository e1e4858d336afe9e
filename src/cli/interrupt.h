// Turns Ctrl-C and SIGTERM into a cancelled statement. The state is the process's; use it on the main thread.
#pragma once

namespace lochan::api {
class Runner;
}

namespace lochan::cli {

// From here on, those signals break a wait for input or output, and a closed pipe or a limit on file size is
// a failed write rather than sudden death.
void CatchSignals();

// While this lives, the signals also cancel what `session` is running.
class InterruptScope {
 public:
  explicit InterruptScope(api::Runner& session);
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();
};

// Throws kCancelled if a signal came.
void ThrowIfInterrupted();
// Forgets a Ctrl-C, for a shell that carries on. SIGTERM is never forgotten.
void ForgetCtrlC();

// Ends the process as the signal would have, which is how a calling script knows to stop too.
[[noreturn]] void DieBy(int signal);
void DieIfInterrupted();

}  // namespace lochan::cli

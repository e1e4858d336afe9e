#include "cli/progress_bar.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <string>

#include "cli/streams.h"

namespace lochan::cli {
namespace {

constexpr std::chrono::milliseconds kFirstDrawDelay(500);
constexpr std::chrono::milliseconds kRedrawInterval(100);
constexpr int kBarWidth = 30;
constexpr std::string_view kClearLine = "\r\x1b[K";

std::string KnownProgress(double fraction) {
  const std::string filled(static_cast<std::size_t>(fraction * kBarWidth), '=');
  return fmt::format("[{:<{}}] {:3}%", filled, kBarWidth, static_cast<int>(fraction * 100));
}

// A marker that moves, to show that work goes on.
std::string UnknownProgress(std::int64_t step) {
  constexpr std::string_view kMarker = "<=>";
  const std::string offset(step % (kBarWidth - kMarker.size() + 1), ' ');
  return fmt::format("[{:<{}}]", offset + std::string(kMarker), kBarWidth);
}

}  // namespace

ProgressBar::ProgressBar() : on_terminal_(isatty(STDERR_FILENO) != 0) { Reset(); }

void ProgressBar::Update(double fraction) {
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal_ || now < next_draw_) return;
  const auto elapsed = now - start_;
  const std::string bar =
      fraction >= 0 ? KnownProgress(std::min(fraction, 1.0)) : UnknownProgress(elapsed / kRedrawInterval);
  WriteToStderr(
      fmt::format("{}{} {:.1f} s", kClearLine, bar, std::chrono::duration<double>(elapsed).count()));
  drawn_ = true;
  next_draw_ = now + kRedrawInterval;
}

void ProgressBar::Reset() {
  if (drawn_) WriteToStderr(kClearLine);
  drawn_ = false;
  start_ = std::chrono::steady_clock::now();
  next_draw_ = start_ + kFirstDrawDelay;
}

}  // namespace lochan::cli

#include "cli/streams.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <memory>
#include <utility>

#include "cli/display_text.h"
#include "cli/interrupt.h"
#include "lochan/error.h"

namespace lochan::cli {
namespace {

constexpr std::size_t kBufferBytes = 64 * 1024;

// After a failed call: whether to make it again. A stream that another program left non-blocking is awaited.
bool ShouldRetry(pollfd stream) {
  if (errno != EAGAIN) return errno == EINTR;
  poll(&stream, 1, -1);
  return true;
}

Error ReadError(const std::string& name) {
  const std::string reason = std::strerror(errno);
  return Error(ErrorCode::kIo, {.what = "cannot read " + name + ": " + reason});
}

std::string ReadToEnd(int descriptor, const std::string& name) {
  std::string text;
  std::array<char, kBufferBytes> buffer;
  while (true) {
    ThrowIfInterrupted();
    const ssize_t count = read(descriptor, buffer.data(), buffer.size());
    if (count == 0) return text;
    if (count > 0) {
      text.append(buffer.data(), count);
    } else if (!ShouldRetry({.fd = descriptor, .events = POLLIN})) {
      throw ReadError(name);
    }
  }
}

}  // namespace

void ReserveStandardStreams() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // Opened the wrong way round, so that using the stream still fails.
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

std::string ReadInput(const std::string& path) {
  if (path == "-") return ReadToEnd(STDIN_FILENO, "standard input");
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "r"), std::fclose);
  if (!file) throw ReadError(path);
  return ReadToEnd(fileno(file.get()), path);
}

std::string ReadScript(const std::string& path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string script = ReadInput(path);
  if (script.starts_with(kByteOrderMark)) script.erase(0, kByteOrderMark.size());
  return script;
}

void WriteFile(const std::string& path, std::string_view text) {
  if ((std::ofstream(path) << text).flush()) return;
  throw Error(ErrorCode::kIo, {.what = std::string("cannot write: ") + std::strerror(errno), .where = path});
}

void Output::Write(std::string_view text) {
  buffer_ += text;
  if (buffer_.size() >= kBufferBytes) Flush();
}

void Output::Flush() {
  if (buffer_.empty()) return;
  const std::string text = std::exchange(buffer_, {});
  if (stream_ == Stream::kError) return WriteToStderr(HarmlessLines(text));
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t count = write(STDOUT_FILENO, rest.data(), rest.size());
    if (count >= 0) {
      rest.remove_prefix(count);
    } else if (!ShouldRetry({.fd = STDOUT_FILENO, .events = POLLOUT})) {
      reader_left_ = errno == EPIPE;
      const std::string reason = std::strerror(errno);
      throw Error(ErrorCode::kIo, {.what = "cannot write to standard output: " + reason,
                                   .next = "the statements that ran, up to this one, stay committed"});
    }
    if (!rest.empty()) ThrowIfInterrupted();
  }
}

void WriteToStderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

void Report(std::string_view label, std::string_view message) {
  WriteToStderr(std::string(label) + ": " + HarmlessLines(message));
}

}  // namespace lochan::cli

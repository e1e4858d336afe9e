// The standard streams. A read or write that is waiting gives up on Ctrl-C. One thread at a time.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lochan::cli {

// Fills the place of any standard stream that the caller closed. Otherwise a table's file could be opened
// under that number, and be written over with messages.
void ReserveStandardStreams();

// The whole of a file or pipe; "-" is standard input.
std::string ReadInput(const std::string& path);
// The same, without a byte order mark.
std::string ReadScript(const std::string& path);

// In place of what the file held. Throws kIo.
void WriteFile(const std::string& path, std::string_view text);

// Standard output or standard error, buffered. Throws kIo if standard output cannot be written.
class Output {
 public:
  enum class Stream : std::uint8_t { kOutput, kError };

  explicit Output(Stream stream = Stream::kOutput) : stream_(stream) {}

  void Write(std::string_view text);
  void Flush();
  void Discard() { buffer_.clear(); }

  // Whether a write failed because nothing reads the pipe any more.
  bool ReaderLeft() const { return reader_left_; }

 private:
  Stream stream_;
  std::string buffer_;
  bool reader_left_ = false;
};

// Writes to standard error. A failure there has nowhere to be reported, so is ignored.
void WriteToStderr(std::string_view text);
// "LABEL: MESSAGE" on standard error, made harmless, since messages quote data.
void Report(std::string_view label, std::string_view message);

}  // namespace lochan::cli

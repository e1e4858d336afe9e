// A file as UTF-8 text, with a count of its lines. One thread at a time.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "commands/load/byte_input.h"
#include "commands/load/source_file.h"

namespace lochan::commands::load {

// The most that one row may take. It bounds memory when a quote or bracket is never closed.
inline constexpr std::size_t kMaxRowBytes = std::size_t{64} << 20;

// The bytes at which TextInput::TakeUntil stops. Line ends are always among them.
class Stops {
 public:
  explicit Stops(std::string_view bytes);
  bool Has(char c) const { return has_[static_cast<unsigned char>(c)]; }

 private:
  std::array<bool, 256> has_ = {};
};

// Reading throws kInvalid, with the line, at bytes that the encoding does not have.
class TextInput {
 public:
  // A byte-order mark overrides `encoding`. Borrows the file.
  TextInput(const SourceFile& file, std::string encoding, const Cancellation& cancellation);

  bool AtEnd() { return unread_.empty() && !Decode(); }
  bool At(char c) { return !AtEnd() && unread_.front() == c; }
  // Not at the end.
  char Take();
  bool TakeIf(char c);
  // Appends to `out`, but stops early once that is longer than kMaxRowBytes.
  void TakeUntil(const Stops& stops, std::string& out);
  // Puts the rest of the line in `line`, and takes its end too. False at the end. Throws kLimit.
  bool TakeLine(std::string& line);
  // From now on, all that is taken is also appended to `echo`, which it borrows.
  void EchoTo(std::string& echo) { echo_ = &echo; }

  // That of the next byte, from 1. LF, CRLF and CR each end a line.
  std::int64_t Line() const { return line_; }
  bool Utf8() const { return encoding_ == "UTF-8"; }
  bool HasByteOrderMark() const { return has_byte_order_mark_; }
  std::string_view Compression() const { return bytes_.Compression(); }

 private:
  bool Decode();

  const SourceFile& file_;
  ByteInput bytes_;
  std::string encoding_;
  std::unique_ptr<void, int (*)(void*)> converter_;
  std::string undecoded_;
  std::string decoded_;
  std::string_view unread_;
  std::string* echo_ = nullptr;
  std::int64_t line_ = 1;
  bool after_return_ = false;
  bool has_byte_order_mark_ = false;
};

}  // namespace lochan::commands::load

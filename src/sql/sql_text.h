// SQL in the engine's spelling that remembers which of its bytes came from where in the user's script, so
// that an error in a query that we composed still points at the user's own text.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lochan::sql {

class SqlText {
 public:
  SqlText() = default;
  // Text of our own. Users' names and values go through QuoteName and QuoteString first.
  SqlText(std::string text) : text_(std::move(text)) {}  // NOLINT(google-explicit-constructor)
  SqlText(const char* text) : text_(text) {}             // NOLINT(google-explicit-constructor)

  // Text that stands for what the user typed at `source_offset`.
  static SqlText From(std::size_t source_offset, std::string text);

  SqlText& operator+=(const SqlText& other);
  friend SqlText operator+(SqlText left, const SqlText& right) { return std::move(left += right); }

  // With `to` in place of each `from`, and its other bytes still traced to the script.
  SqlText Replaced(std::string_view from, const std::string& to) const;

  const std::string& Text() const { return text_; }
  bool Empty() const { return text_.empty(); }
  // Where in the script the byte at `offset` came from; for text of our own, where the user's next piece did.
  std::optional<std::size_t> SourceOffset(std::size_t offset) const;

 private:
  struct Origin {
    std::size_t offset;
    std::size_t length;
    std::size_t source_offset;
  };

  std::string text_;
  std::vector<Origin> origins_;
};

SqlText Join(const std::vector<SqlText>& parts, std::string_view separator);

std::string QuoteName(std::string_view name);
std::string QuoteString(std::string_view text);

}  // namespace lochan::sql

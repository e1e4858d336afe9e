#include "sql/sql_text.h"

#include <algorithm>

namespace lochan::sql {
namespace {

std::string Quote(std::string_view text, char mark) {
  std::string quoted(1, mark);
  for (const char c : text) {
    quoted += c;
    if (c == mark) quoted += mark;
  }
  return quoted + mark;
}

}  // namespace

SqlText SqlText::From(std::size_t source_offset, std::string text) {
  SqlText result(std::move(text));
  result.origins_.push_back({.offset = 0, .length = result.text_.size(), .source_offset = source_offset});
  return result;
}

SqlText& SqlText::operator+=(const SqlText& other) {
  for (Origin origin : other.origins_) {
    origin.offset += text_.size();
    origins_.push_back(origin);
  }
  text_ += other.text_;
  return *this;
}

SqlText SqlText::Replaced(std::string_view from, const std::string& to) const {
  SqlText result = *this;
  for (std::size_t at = 0; (at = result.text_.find(from, at)) != std::string::npos; at += to.size()) {
    result.text_.replace(at, from.size(), to);
    for (Origin& origin : result.origins_) {
      if (origin.offset > at) {
        origin.offset += to.size() - from.size();
      } else if (origin.offset + origin.length >= at + from.size()) {
        origin.length += to.size() - from.size();
      }
    }
  }
  return result;
}

std::optional<std::size_t> SqlText::SourceOffset(std::size_t offset) const {
  if (origins_.empty()) return std::nullopt;
  const auto found = std::ranges::find_if(
      origins_, [&](const Origin& origin) { return offset < origin.offset + origin.length; });
  if (found == origins_.end()) return origins_.back().source_offset + origins_.back().length;
  return found->source_offset + (offset > found->offset ? offset - found->offset : 0);
}

SqlText Join(const std::vector<SqlText>& parts, std::string_view separator) {
  SqlText joined;
  for (const SqlText& part : parts) {
    if (&part != parts.data()) joined += std::string(separator);
    joined += part;
  }
  return joined;
}

std::string QuoteName(std::string_view name) { return Quote(name, '"'); }
std::string QuoteString(std::string_view text) { return Quote(text, '\''); }

}  // namespace lochan::sql

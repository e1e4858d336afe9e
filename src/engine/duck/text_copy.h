// Copies many short strings into one buffer, quickly.
#pragma once

#include <cstddef>
#include <cstring>

#include "duckdb/common/types/vector.hpp"

namespace lochan::engine {

// The room that a buffer needs past its last string.
inline constexpr std::size_t kCopySlack = duckdb::string_t::INLINE_LENGTH;

// Returns the end of the copy. A fixed length takes no call, and the next string covers what was too much.
inline char* CopyText(const duckdb::string_t& text, char* to) {
  text.IsInlined() ? std::memcpy(to, text.GetData(), kCopySlack)
                   : std::memcpy(to, text.GetData(), text.GetSize());
  return to + text.GetSize();
}

// Of the strings that are not NULL.
inline std::size_t TextBytes(const duckdb::UnifiedVectorFormat& texts, duckdb::idx_t count) {
  const auto* values = duckdb::UnifiedVectorFormat::GetData<duckdb::string_t>(texts);
  std::size_t bytes = 0;
  for (duckdb::idx_t row = 0; row < count; ++row) {
    const duckdb::idx_t index = texts.sel->get_index(row);
    if (texts.validity.RowIsValid(index)) bytes += values[index].GetSize();
  }
  return bytes;
}

}  // namespace lochan::engine

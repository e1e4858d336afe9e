// Splits delimited text into records, as RFC 4180 has them, and knows the line of each. One thread at a time.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "commands/load/text_input.h"

namespace lochan::commands::load {

class CsvRecords {
 public:
  // Borrows its arguments.
  CsvRecords(const SourceFile& file, const Options& options, char delimiter,
             const Cancellation& cancellation);

  // Passes over lines whatever quotes they have.
  void SkipLines(std::int64_t count);
  // Moves to the next record that is not blank. False at the end. Throws kBadValue for bad quoting.
  bool Next();

  std::size_t Size() const { return cells_.size(); }
  std::string_view Text(std::size_t index) const;
  bool IsQuoted(std::size_t index) const { return cells_[index].quoted; }
  // A record may span lines.
  std::int64_t Line(std::size_t index = 0) const { return cells_[index].line; }
  // The number of fields up to the last that is not blank.
  std::size_t Extent() const;
  std::size_t Bytes() const { return text_.size() + cells_.size(); }

  // Whether the engine's reader would have split the text so far in the same way.
  bool Tidy() const { return tidy_; }
  // That of the first line.
  std::string_view LineEnd() const { return line_end_; }
  std::string_view Compression() const { return input_.Compression(); }

 private:
  struct Cell {
    std::size_t start = 0;
    std::int64_t line = 0;
    bool quoted = false;
  };

  void ReadField();
  void ReadQuoted();
  void ReadLineEnd();
  [[noreturn]] void FailQuoting(std::string_view what) const;

  const SourceFile& file_;
  const Options& options_;
  char delimiter_;
  TextInput input_;
  Stops plain_stops_;
  Stops quoted_stops_;
  std::string text_;
  std::vector<Cell> cells_;
  std::string_view line_end_;
  bool tidy_ = true;
};

}  // namespace lochan::commands::load

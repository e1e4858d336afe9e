// Splits delimited text into records, as RFC 4180 has them, and knows the line of each. One thread at a time.
#pragma once

#include <cstdint>
#include <string_view>

#include "commands/load/records.h"
#include "commands/load/text_input.h"

namespace lochan::commands::load {

class CsvRecords final : public Records {
 public:
  // Borrows its arguments.
  CsvRecords(const SourceFile& file, const Options& options, char delimiter,
             const Cancellation& cancellation);

  void SkipLines(std::int64_t count) override;
  bool Next() override;

  // From now on, a line of delimiters alone is a record.
  void KeepEmptyRows() { keeps_empty_rows_ = true; }

  bool IsAtRowEnd() const override { return true; }
  std::string AsWritten() const override { return written_.substr(0, written_.find_last_not_of("\r\n") + 1); }

  bool Tidy() const override { return tidy_; }
  std::string_view LineEnd() const override { return line_end_; }
  std::string_view Compression() const override { return input_.Compression(); }

 private:
  void ReadField();
  void ReadQuoted();
  void ReadLineEnd();
  [[noreturn]] void FailQuoting(std::string_view what);

  const SourceFile& file_;
  const Options& options_;
  char delimiter_;
  TextInput input_;
  Stops plain_stops_;
  Stops quoted_stops_;
  std::string_view line_end_;
  std::string written_;  // Kept only for a quarantine.
  bool tidy_ = true;
  bool keeps_empty_rows_ = false;
};

}  // namespace lochan::commands::load

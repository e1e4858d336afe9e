#include <algorithm>
#include <string>
#include <string_view>

#include "cli/result_writer.h"

namespace lochan::cli {
namespace {

bool NeedsQuotes(std::string_view text) {
  return text.empty() ||
         std::ranges::any_of(text, [](char c) { return c == ',' || c == '"' || c == '\n' || c == '\r'; });
}

void AppendField(std::string_view text, std::string& line) {
  if (!NeedsQuotes(text)) {
    line += text;
    return;
  }
  line += '"';
  for (const char c : text) line.append(c == '"' ? 2 : 1, c);
  line += '"';
}

class CsvWriter : public ResultWriter {
 public:
  CsvWriter(const std::vector<ResultColumn>& columns, Output& out)
      : column_count_(columns.size()), out_(out) {
    WriteLine([&](std::size_t column) { AppendField(columns[column].name, line_); });
  }

  void Write(const RowBatch& batch) override {
    for (std::size_t row = 0; row < batch.RowCount(); ++row) {
      WriteLine([&](std::size_t column) {
        if (!batch.IsNull(row, column)) AppendField(batch.Text(row, column), line_);
      });
    }
  }

 private:
  void WriteLine(const auto& append_field) {
    line_.clear();
    for (std::size_t column = 0; column < column_count_; ++column) {
      if (column > 0) line_ += ',';
      append_field(column);
    }
    line_ += '\n';
    out_.Write(line_);
  }

  std::size_t column_count_;
  Output& out_;
  std::string line_;
};

}  // namespace

std::unique_ptr<ResultWriter> MakeCsvWriter(const std::vector<ResultColumn>& columns, Output& out) {
  return std::make_unique<CsvWriter>(columns, out);
}

}  // namespace lochan::cli

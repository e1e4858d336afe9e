// Widths are measured a page at a time. They only grow, and the header is repeated when they do.

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "cli/display_text.h"
#include "cli/result_writer.h"

namespace lochan::cli {
namespace {

constexpr std::size_t kPageRows = 10'000;
constexpr std::size_t kPageBytes = 4 << 20;
// A longer value is shown whole, but the other rows are not padded to match it.
constexpr std::size_t kMaxWidth = 120;

using Cell = std::vector<DisplayLine>;
using Row = std::vector<Cell>;

class TableWriter : public ResultWriter {
 public:
  TableWriter(const std::vector<ResultColumn>& columns, Output& out)
      : columns_(columns), out_(out), widths_(columns.size()) {
    for (const ResultColumn& column : columns) header_.push_back(DisplayLines(column.name));
    Widen(header_);
  }

  void Write(const RowBatch& batch) override {
    for (std::size_t row = 0; row < batch.RowCount(); ++row) {
      Row& cells = page_.emplace_back();
      for (std::size_t column = 0; column < columns_.size(); ++column) {
        const std::string_view text = batch.IsNull(row, column) ? "NULL" : batch.Text(row, column);
        cells.push_back(DisplayLines(text));
        page_bytes_ += text.size() + sizeof(DisplayLine);
      }
      Widen(cells);
      if (page_.size() >= kPageRows || page_bytes_ >= kPageBytes) WritePage();
    }
    row_count_ += batch.RowCount();
  }

  void Finish() override {
    WritePage();
    out_.Write(fmt::format("({} {})\n", row_count_, row_count_ == 1 ? "row" : "rows"));
  }

 private:
  void Widen(const Row& row) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      for (const DisplayLine& line : row[column]) {
        widths_[column] = std::max(widths_[column], std::min(line.width, kMaxWidth));
      }
    }
  }

  void WritePage() {
    if (widths_ != header_widths_) WriteHeader();
    for (const Row& row : page_) WriteRow(row);
    page_.clear();
    page_bytes_ = 0;
  }

  void WriteHeader() {
    WriteRow(header_);
    std::string rule;
    for (const std::size_t width : widths_) rule += (rule.empty() ? "" : "+") + std::string(width + 2, '-');
    out_.Write(rule + '\n');
    header_widths_ = widths_;
  }

  void WriteRow(const Row& row) {
    std::size_t height = 0;
    for (const Cell& cell : row) height = std::max(height, cell.size());
    for (std::size_t line = 0; line < height; ++line) {
      std::string text;
      for (std::size_t column = 0; column < row.size(); ++column) {
        text += column == 0 ? " " : "| ";
        text += Padded(line < row[column].size() ? row[column][line] : DisplayLine{}, column);
        text += line + 1 < row[column].size() ? '+' : ' ';  // As in psql: the value goes on below.
      }
      text.erase(text.find_last_not_of(' ') + 1);
      out_.Write(text + '\n');
    }
  }

  std::string Padded(const DisplayLine& line, std::size_t column) const {
    const std::string padding(widths_[column] - std::min(line.width, widths_[column]), ' ');
    return columns_[column].numeric ? padding + line.text : line.text + padding;
  }

  std::vector<ResultColumn> columns_;
  Output& out_;
  Row header_;
  std::vector<std::size_t> widths_;
  std::vector<std::size_t> header_widths_;  // When the header was last written.
  std::vector<Row> page_;
  std::size_t page_bytes_ = 0;
  std::size_t row_count_ = 0;
};

}  // namespace

std::unique_ptr<ResultWriter> MakeTableWriter(const std::vector<ResultColumn>& columns, Output& out) {
  return std::make_unique<TableWriter>(columns, out);
}

}  // namespace lochan::cli

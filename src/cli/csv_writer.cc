#include <string>

#include "api/csv_lines.h"
#include "cli/result_writer.h"

namespace lochan::cli {
namespace {

class CsvWriter : public ResultWriter {
 public:
  CsvWriter(const std::vector<ResultColumn>& columns, Output& out)
      : lines_(columns, api::CsvLines::Reader::kProgram), out_(out) {
    lines_.AppendHeader(line_);
    out_.Write(line_);
  }

  void Write(const RowBatch& batch) override {
    for (std::size_t row = 0; row < batch.RowCount(); ++row) {
      line_.clear();
      lines_.AppendRow(batch, row, line_);
      out_.Write(line_);
    }
  }

 private:
  api::CsvLines lines_;
  Output& out_;
  std::string line_;
};

}  // namespace

std::unique_ptr<ResultWriter> MakeCsvWriter(const std::vector<ResultColumn>& columns, Output& out) {
  return std::make_unique<CsvWriter>(columns, out);
}

}  // namespace lochan::cli

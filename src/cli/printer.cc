#include "cli/printer.h"

#include <algorithm>
#include <string>

#include "base/json_string.h"
#include "cli/display_text.h"

namespace lochan::cli {
namespace {

// The lines of a text, as the rows of one column.
class LineBatch : public RowBatch {
 public:
  explicit LineBatch(std::string_view text) {
    while (!text.empty()) {
      lines_.push_back(text.substr(0, text.find('\n')));
      text.remove_prefix(std::min(lines_.back().size() + 1, text.size()));
    }
  }

  std::size_t RowCount() const override { return lines_.size(); }
  bool IsNull(std::size_t, std::size_t) const override { return false; }
  std::string_view Text(std::size_t row, std::size_t) const override { return lines_[row]; }
  void AppendJson(std::size_t row, std::size_t, std::string& out) const override {
    AppendJsonString(lines_[row], out);
  }

 private:
  std::vector<std::string_view> lines_;
};

}  // namespace

void Printer::Begin(const std::vector<ResultColumn>& columns) { BeginOn(out_, columns); }

void Printer::BeginOutcome(const std::vector<ResultColumn>& columns) {
  BeginOn(format_ == OutputFormat::kTable ? out_ : errors_, columns);
}

void Printer::BeginOn(Output& out, const std::vector<ResultColumn>& columns) {
  switch (format_) {
    case OutputFormat::kTable: writer_ = MakeTableWriter(columns, out); break;
    case OutputFormat::kCsv: writer_ = MakeCsvWriter(columns, out); break;
    case OutputFormat::kJsonl: writer_ = MakeJsonlWriter(columns, out); break;
  }
}

void Printer::Rows(const RowBatch& batch) {
  progress_.Reset();
  writer_->Write(batch);
  out_.Flush();
}

void Printer::End() {
  progress_.Reset();
  writer_->Finish();
  out_.Flush();
  errors_.Flush();
}

void Printer::Plan(std::string_view text) {
  if (format_ == OutputFormat::kTable) return ShowLines(text);
  Begin({{.name = "plan", .type = "VARCHAR"}});
  Rows(LineBatch(text));
  End();
}

void Printer::Outcome(std::string_view text) {
  if (format_ == OutputFormat::kTable) return ShowLines(text);
  progress_.Reset();
  WriteToStderr(HarmlessLines(text));
}

void Printer::Warning(std::string_view text) {
  progress_.Reset();
  Report("warning", text);
}

void Printer::Progress(double fraction) { progress_.Update(fraction); }

void Printer::ShowLines(std::string_view text) {
  progress_.Reset();
  out_.Write(HarmlessLines(text));
  out_.Flush();
}

}  // namespace lochan::cli

// Prints the results of one script or load. Rows go to standard output, and warnings and progress to standard
// error. Outcomes join the rows for people, and the warnings for programs. One thread at a time.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "cli/progress_bar.h"
#include "cli/result_writer.h"
#include "cli/streams.h"
#include "engine/result.h"

namespace lochan::cli {

class Printer : public ResultSink {
 public:
  Printer(OutputFormat format, Output& out) : format_(format), out_(out) {}
  ~Printer() override { out_.Discard(); }  // What a failed statement left unwritten.

  void Begin(const std::vector<ResultColumn>& columns) override;
  void Rows(const RowBatch& batch) override;
  void End() override;
  void BeginOutcome(const std::vector<ResultColumn>& columns) override;
  void Plan(std::string_view text) override;
  void Outcome(std::string_view text) override;
  void Warning(std::string_view text) override;
  void Progress(double fraction) override;

 private:
  void BeginOn(Output& out, const std::vector<ResultColumn>& columns);
  void ShowLines(std::string_view text);

  OutputFormat format_;
  Output& out_;
  Output errors_{Output::Stream::kError};
  ProgressBar progress_;
  std::unique_ptr<ResultWriter> writer_;
};

}  // namespace lochan::cli

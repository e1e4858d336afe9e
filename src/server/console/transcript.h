// What a script gave, as the web console shows it: its messages, and the last rows that it returned. Values
// travel as text, since a browser would round numbers. One thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/csv_lines.h"
#include "api/runner.h"

namespace lochan::server {

class Transcript final : public ResultSink {
 public:
  // A page has the first rows, and says if there are more. A download has them all, or fails with kLimit.
  enum class Form : std::uint8_t { kPage, kPageAndCsv, kDownload };

  explicit Transcript(Form form) : form_(form) {}

  // Runs the script. Its last query is stopped once the page is full.
  void Record(api::Runner& runner, std::string_view script);

  // As JSON. A failure has the messages of the statements that ran before it.
  std::string Page() const;
  std::string Failure(const Error& error) const;
  std::string Csv() && { return std::move(result_.csv); }

  void Begin(const std::vector<ResultColumn>& columns) override;
  void BeginOutcome(const std::vector<ResultColumn>& columns) override;
  void Rows(const RowBatch& batch) override;
  void End() override {}
  void Plan(std::string_view text) override { Say("plan", text); }
  void Outcome(std::string_view text) override { Say("outcome", text); }
  void Warning(std::string_view text) override { Say("warning", text); }
  void Progress(double /*fraction*/) override {}

 private:
  struct Result {
    std::vector<ResultColumn> columns = {};
    std::optional<api::CsvLines> lines = {};  // If CSV is wanted.
    std::string json = {};                    // The rows, with commas between them.
    std::string csv = {};
    std::size_t row_count = 0;
    bool can_stop = false;  // Nothing would be left undone.
    bool is_cut = false;
  };

  // Returns false if the row does not fit.
  bool Keep(const RowBatch& batch, std::size_t row);
  void Say(std::string_view kind, std::string_view text);
  std::string Messages() const;

  const Form form_;
  bool is_last_statement_ = false;
  Result result_;
  std::string messages_;  // As JSON, with commas between them.
  std::int64_t unsaid_ = 0;
};

}  // namespace lochan::server

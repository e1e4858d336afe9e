// Gathers an Answer. One thread.
#pragma once

#include <memory>
#include <string>

#include "api/answer.h"
#include "api/open_query.h"

namespace lochan::api {

class AnswerSink final : public ResultSink {
 public:
  explicit AnswerSink(Monitor& monitor) : monitor_(monitor) {}

  // Until this call only warnings are kept. With `query`, the rows stay there, to be streamed.
  void StartLastStatement(std::unique_ptr<OpenQuery> query);
  // A query that gives the lines of the plan, if the statement showed one.
  const std::string& PlanQuery() const { return plan_query_; }
  Answer Finish() &&;

  void Begin(const std::vector<ResultColumn>& /*columns*/) override {}
  void Rows(const RowBatch& /*batch*/) override {}
  void End() override {}
  bool TakesArrow() const override { return is_last_; }
  void Arrow(const std::vector<ResultColumn>& columns, std::unique_ptr<ArrowSource>&& rows) override;
  void Plan(std::string_view text) override;
  void Outcome(std::string_view text) override;
  void Wrote(const RowCounts& counts) override;
  void Vacuumed(const std::string& location) override;
  void Warning(std::string_view text) override { answer_.warnings.emplace_back(text); }
  void Progress(double fraction) override { monitor_.progress = fraction; }

 private:
  Monitor& monitor_;
  bool is_last_ = false;
  std::unique_ptr<OpenQuery> query_;
  std::string plan_query_;
  Answer answer_;
};

}  // namespace lochan::api

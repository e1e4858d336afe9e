#include "api/answer_sink.h"

#include <utility>

#include "sql/sql_text.h"

namespace lochan::api {

void AnswerSink::StartLastStatement(std::unique_ptr<OpenQuery> query) {
  is_last_ = true;
  query_ = std::move(query);
}

Answer AnswerSink::Finish() && {
  if (query_) {
    query_->Detach();
    answer_.rows = std::make_shared<ArrowReplay>(std::move(query_));
  }
  return std::move(answer_);
}

void AnswerSink::Arrow(const std::vector<ResultColumn>& columns, std::unique_ptr<ArrowSource>&& rows) {
  answer_.columns = columns;
  if (query_) return query_->Keep(std::move(rows));
  answer_.rows = std::make_shared<ArrowReplay>(std::move(rows));
  answer_.rows->Load();
}

void AnswerSink::Plan(std::string_view text) {
  if (!is_last_) return;
  plan_query_ =
      "SELECT unnest(string_split(rtrim(" + sql::QuoteString(text) + ", chr(10)), chr(10))) AS plan";
}

void AnswerSink::Outcome(std::string_view text) {
  if (is_last_) answer_.outcomes.emplace_back(text);
}

// Any write after the statement's own is that of upkeep.
void AnswerSink::Wrote(const RowCounts& counts) {
  if (is_last_ && !answer_.counts) answer_.counts = counts;
}

void AnswerSink::Vacuumed(const std::string& location) {
  if (is_last_) answer_.vacuumed.push_back(location);
}

}  // namespace lochan::api

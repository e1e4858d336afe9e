// Where the results of statements go. All calls come on the thread that runs the statement.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace lochan {

struct ResultColumn {
  std::string name;
  std::string type;  // As the engine spells it, so it can stand in a CAST.
  bool numeric = false;
};

// Some rows of a result, lent for the length of a call.
class RowBatch {
 public:
  virtual ~RowBatch() = default;

  virtual std::size_t RowCount() const = 0;
  virtual bool IsNull(std::size_t row, std::size_t column) const = 0;
  // As a cast to STRING gives it, in the session's time zone. Empty for NULL.
  virtual std::string_view Text(std::size_t row, std::size_t column) const = 0;
  // Numbers exact; NaN and infinities as strings; dates and times in ISO 8601, instants in UTC; binary as
  // hex; structs as objects; lists as arrays; maps as arrays of [key, value].
  virtual void AppendJson(std::size_t row, std::size_t column, std::string& out) const = 0;
};

class ResultSink {
 public:
  virtual ~ResultSink() = default;

  // A statement that returns rows calls these in order. If it fails on the way, End is not called.
  virtual void Begin(const std::vector<ResultColumn>& columns) = 0;
  virtual void Rows(const RowBatch& batch) = 0;
  virtual void End() = 0;
  // In place of Begin, for rows that tell what a statement did, as those of CALL do.
  virtual void BeginOutcome(const std::vector<ResultColumn>& columns) { Begin(columns); }

  // Text to show as it is, line by line: a query plan. To programs it is rows of the one column `plan`.
  virtual void Plan(std::string_view text) = 0;
  // What a statement with no rows did: "inserted 3 rows into bronze.sales".
  virtual void Outcome(std::string_view text) = 0;
  virtual void Warning(std::string_view text) = 0;
  // Called now and then while a statement runs. The fraction is negative if it is unknown.
  virtual void Progress(double fraction) = 0;
};

// Appends `text` as a JSON string, quotes included.
void AppendJsonString(std::string_view text, std::string& out);

}  // namespace lochan

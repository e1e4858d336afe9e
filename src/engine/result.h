// Where the results of statements go. All calls come on the thread that runs the statement.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lochan {

class ArrowSource;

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

// What a write did, for programs.
struct RowCounts {
  std::int64_t inserted = 0;
  std::int64_t updated = 0;
  std::int64_t deleted = 0;

  std::int64_t Total() const { return inserted + updated + deleted; }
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

  // A sink that says so gets one call of Arrow in place of those. Until it lets go of the rows, which it
  // reads at its own pace, their connection can run nothing else.
  virtual bool TakesArrow() const { return false; }
  virtual void Arrow(const std::vector<ResultColumn>& /*columns*/, std::unique_ptr<ArrowSource>&& /*rows*/) {}

  // Text to show as it is, line by line: a query plan. To programs it is rows of the one column `plan`.
  virtual void Plan(std::string_view text) = 0;
  // What a statement with no rows did: "inserted 3 rows into bronze.sales".
  virtual void Outcome(std::string_view text) = 0;
  // The same for programs: each write to a table, and each file that VACUUM deleted or would.
  virtual void Wrote(const RowCounts& /*counts*/) {}
  virtual void Vacuumed(const std::string& /*location*/) {}
  virtual void Warning(std::string_view text) = 0;
  // Called now and then while a statement runs. The fraction is negative if it is unknown.
  virtual void Progress(double fraction) = 0;
};

namespace engine {
// Each value as text; nullopt for NULL.
using TextRow = std::vector<std::optional<std::string>>;
}  // namespace engine

}  // namespace lochan

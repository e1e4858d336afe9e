#include "commands/listing.h"

namespace lochan::commands {
namespace {

// Passes a query's rows on as those that tell what a statement did.
class OutcomeRows final : public ResultSink {
 public:
  explicit OutcomeRows(ResultSink& sink) : sink_(sink) {}

  void Begin(const std::vector<ResultColumn>& columns) override { sink_.BeginOutcome(columns); }
  void Rows(const RowBatch& batch) override { sink_.Rows(batch); }
  void End() override { sink_.End(); }
  bool TakesArrow() const override { return sink_.TakesArrow(); }
  void Arrow(const std::vector<ResultColumn>& columns, std::unique_ptr<ArrowSource>&& rows) override {
    sink_.Arrow(columns, std::move(rows));
  }
  void Plan(std::string_view text) override { sink_.Plan(text); }
  void Outcome(std::string_view text) override { sink_.Outcome(text); }
  void Warning(std::string_view text) override { sink_.Warning(text); }
  void Progress(double fraction) override { sink_.Progress(fraction); }

 private:
  ResultSink& sink_;
};

}  // namespace

engine::ListedRelation CountsListing(const std::vector<std::pair<const char*, std::int64_t>>& counts) {
  std::vector<Field> columns;
  Row row;
  for (const auto& [name, count] : counts) {
    columns.push_back(Column(name, TypeKind::kLong));
    row.push_back({count});
  }
  return Listing(std::move(columns), {std::move(row)});
}

void ShowOutcome(Context& context, engine::ListedRelation rows) {
  OutcomeRows sink(context.sink);
  context.engine.Query("SELECT * FROM " + context.engine.Lend(std::move(rows)), sink);
}

}  // namespace lochan::commands

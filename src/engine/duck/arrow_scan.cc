#include "engine/duck/arrow_scan.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <mutex>
#include <optional>

#include "base/text.h"
#include "duckdb/main/client_context.hpp"
#include "duckdb/parser/parsed_data/create_table_info.hpp"
#include "engine/duck/arrow_import.h"
#include "engine/duck/errors.h"
#include "engine/duck/listed_scan.h"
#include "engine/duck/table_scan.h"

namespace lochan::engine {
namespace {

using duckdb::ClientContext;
using duckdb::unique_ptr;

// What a thread takes at a time, however the rows are cut into batches. So a few rows make one file, in
// order.
constexpr std::int64_t kShareRows = 122'880;
constexpr std::size_t kShareBytes = kReplayedBytes / 8;

struct ArrowRows final : duckdb::TableFunctionData {
  ArrowRows(duckdb::TableCatalogEntry& entry, const ArrowColumns& described, ArrowReplay& replay)
      : table(entry), columns(described), rows(replay) {}

  duckdb::TableCatalogEntry& table;
  const ArrowColumns& columns;
  ArrowReplay& rows;
};

struct Share final : duckdb::LocalTableFunctionState {
  duckdb::idx_t number = 0;
  std::deque<BatchRange> ranges;
  std::optional<ArrowSlice> slice;
};

class Dealer final : public duckdb::GlobalTableFunctionState {
 public:
  Dealer(ArrowReplay& rows, duckdb::vector<duckdb::column_t> chosen)
      : rows_(rows), chosen_(std::move(chosen)) {}

  duckdb::idx_t MaxThreads() const override { return MAX_THREADS; }
  const duckdb::vector<duckdb::column_t>& Chosen() const { return chosen_; }
  std::int64_t DealtRows() const { return dealt_rows_; }

  // False if no rows are left.
  bool Deal(Share& share) {
    const std::scoped_lock lock(mutex_);
    std::int64_t wanted = kShareRows;
    for (std::size_t bytes = 0; wanted > 0 && bytes < kShareBytes;) {
      if (rest_.begin == rest_.end) {
        const ArrowBatch batch = rows_.At(next_batch_);
        if (!batch) break;
        ++next_batch_;
        rest_ = {batch, 0, batch->length};
        bytes += BytesOf(*rows_.GetSchema(), *batch);
      }
      const std::int64_t count = std::min(wanted, rest_.end - rest_.begin);
      share.ranges.push_back({rest_.batch, rest_.begin, rest_.begin + count});
      rest_.begin += count;
      wanted -= count;
    }
    dealt_rows_ += kShareRows - wanted;
    share.number = shares_++;
    return !share.ranges.empty();
  }

 private:
  ArrowReplay& rows_;
  const duckdb::vector<duckdb::column_t> chosen_;
  std::mutex mutex_;
  BatchRange rest_;
  std::size_t next_batch_ = 0;
  duckdb::idx_t shares_ = 0;
  std::atomic<std::int64_t> dealt_rows_ = 0;
};

void Scan(ClientContext& context, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  auto& dealer = input.global_state->Cast<Dealer>();
  auto& share = input.local_state->Cast<Share>();
  CalledByDuckDb([&] {
    while (!share.slice || !share.slice->Read(input.bind_data->Cast<ArrowRows>().columns, output)) {
      if (share.ranges.empty() && !dealer.Deal(share)) return;
      share.slice.emplace(context, share.ranges.front(), dealer.Chosen());
      share.ranges.pop_front();
    }
  });
}

duckdb::TableFunction ArrowScan() {
  duckdb::TableFunction scan("lochan_arrow", {}, Scan);
  scan.projection_pushdown = true;
  scan.init_global =
      [](ClientContext&,
         duckdb::TableFunctionInitInput& input) -> unique_ptr<duckdb::GlobalTableFunctionState> {
    return duckdb::make_uniq<Dealer>(input.bind_data->Cast<ArrowRows>().rows, input.column_ids);
  };
  scan.init_local = [](duckdb::ExecutionContext&, duckdb::TableFunctionInitInput&,
                       duckdb::GlobalTableFunctionState*) -> unique_ptr<duckdb::LocalTableFunctionState> {
    return duckdb::make_uniq<Share>();
  };
  scan.get_partition_data = [](ClientContext&, duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(input.local_state->Cast<Share>().number);
  };
  scan.cardinality = [](ClientContext&, const duckdb::FunctionData* data) {
    // A stream is taken to be long, so that a join does not hold it.
    constexpr std::int64_t kGuessedRows = 10'000'000;
    return duckdb::make_uniq<duckdb::NodeStatistics>(
        data->Cast<ArrowRows>().rows.RowCount().value_or(kGuessedRows));
  };
  scan.table_scan_progress = [](ClientContext&, const duckdb::FunctionData* data,
                                const duckdb::GlobalTableFunctionState* state) {
    const std::int64_t all = data->Cast<ArrowRows>().rows.RowCount().value_or(0);
    return all == 0 ? -1.0 : 100.0 * state->Cast<Dealer>().DealtRows() / all;
  };
  scan.get_bind_info = [](const duckdb::optional_ptr<duckdb::FunctionData> data) {
    return duckdb::BindInfo(data->Cast<ArrowRows>().table);
  };
  ForbidSerializing(scan);
  return scan;
}

class ArrowEntry final : public ForeignTableEntry {
 public:
  ArrowEntry(duckdb::SchemaCatalogEntry& space, duckdb::CreateTableInfo& info, ArrowColumns described,
             std::shared_ptr<ArrowReplay> rows)
      : ForeignTableEntry(space, info), described_(std::move(described)), rows_(std::move(rows)) {}

  duckdb::TableFunction GetScanFunction(ClientContext& /*context*/,
                                        unique_ptr<duckdb::FunctionData>& bind_data) override {
    bind_data = duckdb::make_uniq<ArrowRows>(*this, described_, *rows_);
    return ArrowScan();
  }
  using TableCatalogEntry::GetScanFunction;

  duckdb::virtual_column_map_t GetVirtualColumns() const override { return {}; }

 private:
  ArrowColumns described_;
  std::shared_ptr<ArrowReplay> rows_;
};

}  // namespace

unique_ptr<duckdb::CatalogEntry> MakeArrowEntry(ClientContext& context, duckdb::SchemaCatalogEntry& space,
                                                const std::string& name, std::shared_ptr<ArrowReplay> rows) {
  ArrowColumns columns(context, *rows->GetSchema());
  duckdb::CreateTableInfo info(space, name);
  for (std::size_t i = 0; i < columns.names.size(); ++i) {
    if (info.columns.ColumnExists(columns.names[i])) {
      throw Error(ErrorCode::kInvalid,
                  {.what = fmt::format("the data has two columns named {}", DisplayName(columns.names[i])),
                   .next = "rename one; letter case does not tell names apart"});
    }
    info.columns.AddColumn({columns.names[i], columns.types[i]});
  }
  return duckdb::make_uniq<ArrowEntry>(space, info, std::move(columns), std::move(rows));
}

}  // namespace lochan::engine

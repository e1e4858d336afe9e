#include "engine/duck/decoded_reader.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <numeric>
#include <set>
#include <utility>

#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/planner/table_filter_state.hpp"
#include "duckdb/storage/table/column_segment.hpp"
#include "engine/duck/decoded_columns.h"
#include "engine/duck/file_errors.h"
#include "engine/duck/legacy_dates.h"
#include "engine/duck/opened_file.h"

namespace lochan::engine {
namespace {

using duckdb::ClientContext;
using duckdb::DataChunk;
using duckdb::GlobalTableFunctionState;
using duckdb::idx_t;
using duckdb::LocalTableFunctionState;

// One thread's place in a part of the file.
struct Cursor {
  std::unique_ptr<datafile::FilePart> part;
  std::int64_t row = 0;
  std::int64_t end_row = 0;
  std::vector<datafile::ColumnValues> values = {};  // One for each wanted column.
  // These go by the place of a column in the chunk.
  std::map<idx_t, duckdb::ExpressionExecutor> conversions = {};
  std::map<idx_t, duckdb::unique_ptr<duckdb::TableFilterState>> filter_states = {};
};

class DecodedReader final : public duckdb::BaseFileReader {
 public:
  DecodedReader(ClientContext& context, const DataFile& data, const duckdb::OpenFileInfo& info,
                std::unique_ptr<datafile::FileDecoder> decoder)
      : BaseFileReader(info),
        data_(data),
        input_(context, info),
        decoder_(decoder ? std::move(decoder) : datafile::OpenDecoder(data.format, input_, data.size_bytes)),
        calendar_(decoder_->Calendar()) {
    for (const datafile::FileColumn& column : decoder_->Columns()) columns.push_back(ToDuckColumn(column));
  }

  std::string GetReaderType() const override { return "Lochan"; }

  // The only one is the row's number, which DuckDB has put after the file's columns.
  void AddVirtualColumn(duckdb::column_t /*id*/) override {}

  bool TryInitializeScan(ClientContext& /*context*/, GlobalTableFunctionState& /*global*/,
                         LocalTableFunctionState& thread) override {
    if (!wanted_) wanted_ = WantedColumns();
    std::unique_ptr<datafile::FilePart> part;
    ReadingFile(data_, [&] {
      part = decoder_->NextPart(*wanted_);
      if (!part) CheckRowCount(rows_given_, data_.record_count.value_or(rows_given_));
    });
    if (!part) return false;
    const std::int64_t first_row = std::exchange(rows_given_, rows_given_ + part->RowCount());
    const std::scoped_lock lock(mutex_);
    cursors_[&thread] = {.part = std::move(part), .row = first_row, .end_row = rows_given_};
    return true;
  }

  void PrepareScan(ClientContext& context, GlobalTableFunctionState& /*global*/,
                   LocalTableFunctionState& thread) override {
    Cursor& cursor = CursorOf(thread);
    cursor.values.resize(wanted_->size());
    for (idx_t i = 0; i < column_ids.size(); ++i) {
      if (const auto conversion = expression_map.find(ColumnAt(i)); conversion != expression_map.end())
        cursor.conversions.try_emplace(i, context, *conversion->second);
    }
    if (!filters) return;
    for (const auto& [place, filter] : filters->filters)
      cursor.filter_states[place] = duckdb::TableFilterState::Initialize(context, *filter);
  }

  duckdb::AsyncResult Scan(ClientContext& context, GlobalTableFunctionState& /*global*/,
                           LocalTableFunctionState& thread, DataChunk& chunk) override {
    Cursor& cursor = CursorOf(thread);
    const idx_t rows = Decode(cursor);
    if (rows == 0) {
      const std::scoped_lock lock(mutex_);
      cursors_.erase(&thread);
      return duckdb::SourceResultType::FINISHED;
    }
    chunk.SetCardinality(rows);
    for (idx_t place = 0; place < chunk.ColumnCount(); ++place) FillColumn(context, cursor, place, chunk);
    Filter(cursor, chunk);
    cursor.row += static_cast<std::int64_t>(rows);
    rows_read_ += rows;
    return duckdb::SourceResultType::HAVE_MORE_OUTPUT;
  }

  double GetProgressInFile(ClientContext& /*context*/) override {
    return data_.record_count > 0
               ? 100 * static_cast<double>(rows_read_) / static_cast<double>(*data_.record_count)
               : 0;
  }

 private:
  idx_t ColumnAt(idx_t place) { return column_ids[duckdb::MultiFileLocalIndex(place)]; }

  std::vector<std::size_t> WantedColumns() {
    std::set<std::size_t> wanted;
    for (idx_t place = 0; place < column_ids.size(); ++place) {
      if (ColumnAt(place) < decoder_->Columns().size()) wanted.insert(ColumnAt(place));
    }
    return {wanted.begin(), wanted.end()};
  }

  // The scan's own states are Parquet's, so they serve only to tell threads apart.
  Cursor& CursorOf(const LocalTableFunctionState& thread) {
    const std::scoped_lock lock(mutex_);
    return cursors_.at(&thread);
  }

  idx_t Decode(Cursor& cursor) const {
    idx_t rows = 0;
    for (std::size_t i = 0; i < wanted_->size(); ++i)
      datafile::Reset(cursor.values[i], decoder_->Columns()[(*wanted_)[i]]);
    ReadingFile(data_, [&] {
      rows = cursor.part->Read(STANDARD_VECTOR_SIZE, cursor.values);
      if (rows == 0) CheckRowCount(cursor.row, cursor.end_row);
    });
    return rows;
  }

  void FillColumn(ClientContext& context, Cursor& cursor, idx_t place, DataChunk& chunk) {
    const idx_t column = ColumnAt(place);
    const auto conversion = cursor.conversions.find(place);
    if (conversion == cursor.conversions.end())
      return FillStored(cursor, column, chunk.size(), chunk.data[place]);
    DataChunk stored;
    stored.Initialize(context, {columns[column].type});
    stored.SetCardinality(chunk);
    FillStored(cursor, column, chunk.size(), stored.data[0]);
    conversion->second.ExecuteExpression(stored, chunk.data[place]);
  }

  void FillStored(const Cursor& cursor, idx_t column, idx_t rows, duckdb::Vector& vector) const {
    const auto wanted = std::ranges::lower_bound(*wanted_, column);
    if (wanted == wanted_->end()) {
      auto* numbers = duckdb::FlatVector::GetData<std::int64_t>(vector);
      return std::iota(numbers, numbers + rows, cursor.row);
    }
    ReadingFile(data_, [&] {
      FillVector(decoder_->Columns()[column], cursor.values[wanted - wanted_->begin()], vector);
      RefuseLegacyDates(vector, rows, calendar_);
    });
  }

  void Filter(const Cursor& cursor, DataChunk& chunk) {
    duckdb::SelectionVector kept;
    idx_t count = deletion_filter ? deletion_filter->Filter(cursor.row, chunk.size(), kept) : chunk.size();
    for (const auto& [place, state] : cursor.filter_states) {
      if (count == 0) break;
      duckdb::UnifiedVectorFormat values;
      chunk.data[place].ToUnifiedFormat(chunk.size(), values);
      duckdb::ColumnSegment::FilterSelection(kept, chunk.data[place], values, *filters->filters.at(place),
                                             *state, chunk.size(), count);
    }
    if (count != chunk.size()) chunk.Slice(kept, count);
  }

  const DataFile& data_;
  OpenedFile input_;
  const std::unique_ptr<datafile::FileDecoder> decoder_;
  const datafile::LegacyCalendar calendar_;
  // DuckDB hands out parts under a lock of its own, which guards these two.
  std::optional<std::vector<std::size_t>> wanted_;
  std::int64_t rows_given_ = 0;
  std::atomic<idx_t> rows_read_ = 0;
  std::mutex mutex_;
  std::map<const LocalTableFunctionState*, Cursor> cursors_;
};

}  // namespace

duckdb::shared_ptr<duckdb::BaseFileReader> MakeDecodedReader(ClientContext& context, const DataFile& file,
                                                             const duckdb::OpenFileInfo& info,
                                                             std::unique_ptr<datafile::FileDecoder> decoder) {
  return duckdb::make_shared_ptr<DecodedReader>(context, file, info, std::move(decoder));
}

}  // namespace lochan::engine

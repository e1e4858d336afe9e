#include "engine/duck/decoded_reader.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <numeric>
#include <utility>

#include "engine/duck/decoded_columns.h"
#include "engine/duck/file_errors.h"
#include "engine/duck/legacy_dates.h"
#include "engine/duck/opened_file.h"
#include "engine/duck/reader_steps.h"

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
  std::unique_ptr<ReaderSteps> steps = {};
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
    if (!wanted_) wanted_ = WantedColumns(*this, decoder_->Columns().size());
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
    cursor.steps = std::make_unique<ReaderSteps>(context, *this);
  }

  duckdb::AsyncResult Scan(ClientContext& /*context*/, GlobalTableFunctionState& /*global*/,
                           LocalTableFunctionState& thread, DataChunk& chunk) override {
    Cursor& cursor = CursorOf(thread);
    const idx_t rows = Decode(cursor);
    if (rows == 0) {
      const std::scoped_lock lock(mutex_);
      cursors_.erase(&thread);
      return duckdb::SourceResultType::FINISHED;
    }
    chunk.SetCardinality(rows);
    const auto fill = [&](idx_t column, duckdb::Vector& vector) { FillStored(cursor, column, rows, vector); };
    cursor.steps->Run(fill, cursor.row, chunk);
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

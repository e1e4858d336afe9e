#include "engine/duck/log_reader.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "base/text.h"
#include "duckdb/common/types/column/column_data_collection.hpp"
#include "engine/duck/decoded_columns.h"
#include "engine/duck/delete_loader.h"
#include "engine/duck/direct_scan.h"
#include "engine/duck/errors.h"
#include "engine/duck/reader_steps.h"
#include "engine/duck/types.h"
#include "table/file_groups.h"

namespace lochan::engine {
namespace {

using duckdb::ClientContext;
using duckdb::DataChunk;
using duckdb::GlobalTableFunctionState;
using duckdb::idx_t;
using duckdb::LocalTableFunctionState;
using Rows = duckdb::unique_ptr<duckdb::ColumnDataCollection>;

datafile::FileColumn AsFileColumn(const Field& field) {
  datafile::FileColumn column{.name = field.name, .type = field.type};
  column.type.children.clear();
  for (const Field& child : field.type.children) column.children.push_back(AsFileColumn(child));
  return column;
}

// Gathers some columns of the records that count, and last their positions, in a buffer that spills to disk.
class Gathering {
 public:
  Gathering(const ScanContext& scans, const ScanTask& task, std::vector<Field> fields,
            const ColumnMapping& mapping)
      : scans_(scans),
        group_(task.file),
        fields_(std::move(fields)),
        mapping_(mapping),
        deleted_(scans.deletes.DeletedByPosition(task)) {
    duckdb::vector<duckdb::LogicalType> types = ToDuckTypes(fields_);
    types.emplace_back(duckdb::LogicalType::BIGINT);
    rows_ = duckdb::make_uniq<duckdb::ColumnDataCollection>(scans.utc, types);
    for (const auto& [position, sources] : merged_.pieced) {
      for (const std::int64_t source : sources) parts_[source];
    }
  }

  Rows Run() {
    std::int64_t next_position = kFirstLogPosition;
    group_.logs->Read([&](const LogPiece& piece) {
      if (piece.records) next_position += Take(*piece.records, next_position, piece.only_columns);
    });
    if (!parts_.empty() && parts_.begin()->first < kFirstLogPosition) Take(group_, 0, std::nullopt);
    PieceTogether();
    return std::move(rows_);
  }

 private:
  using Names = std::optional<std::vector<std::string>>;

  // Returns the file's number of rows.
  std::int64_t Take(const DataFile& file, std::int64_t first_position, const Names& only_columns) {
    std::int64_t count = 0;
    ScanWithPositions(scans_, AloneOf(file, group_), fields_, mapping_,
                      [&](DataChunk& rows, std::int64_t* positions) {
                        duckdb::SelectionVector kept(rows.size());
                        idx_t kept_count = 0;
                        for (idx_t row = 0; row < rows.size(); ++row, ++count) {
                          const std::int64_t position = positions[row] += first_position;
                          if (merged_.whole.Contains(position) && !deleted_.Contains(position))
                            kept.set_index(kept_count++, row);
                          if (const auto part = parts_.find(position); part != parts_.end())
                            part->second = ValuesOf(rows, row, only_columns);
                        }
                        rows.Slice(kept, kept_count);
                        rows_->Append(rows);
                      });
    return count;
  }

  std::map<idx_t, duckdb::Value> ValuesOf(const DataChunk& rows, idx_t row, const Names& only_columns) const {
    std::map<idx_t, duckdb::Value> values;
    for (idx_t i = 0; i < fields_.size(); ++i) {
      const auto is_it = [&](const std::string& name) { return EqualsIgnoreCase(name, fields_[i].name); };
      if (!only_columns || std::ranges::any_of(*only_columns, is_it))
        values.emplace(i, rows.GetValue(i, row));
    }
    return values;
  }

  void PieceTogether() {
    DataChunk rows;
    rows.Initialize(scans_.utc, rows_->Types());
    for (const auto& [position, sources] : merged_.pieced) {
      if (deleted_.Contains(position)) continue;
      std::map<idx_t, duckdb::Value> values = {{fields_.size(), duckdb::Value::BIGINT(position)}};
      for (const std::int64_t source : sources) values.merge(parts_.at(source));
      for (idx_t i = 0; i < rows.ColumnCount(); ++i) rows.SetValue(i, rows.size(), values[i]);
      rows.SetCardinality(rows.size() + 1);
      if (rows.size() < STANDARD_VECTOR_SIZE) continue;
      rows_->Append(rows);
      rows.Reset();
    }
    rows_->Append(rows);
  }

  const ScanContext& scans_;
  const DataFile& group_;
  const std::vector<Field> fields_;
  const ColumnMapping& mapping_;
  const PositionSet deleted_;
  const MergedLogs& merged_ = scans_.deletes.Merged(group_);
  // Of the rows that partial records are made whole from: the values that each has, by column.
  std::map<std::int64_t, std::map<idx_t, duckdb::Value>> parts_;
  Rows rows_;
};

// One thread reads all of it.
class LogReader final : public duckdb::BaseFileReader {
 public:
  LogReader(const ScanContext& scans, const ScanTask& task, const std::vector<Field>& fields,
            const ColumnMapping& mapping, const duckdb::OpenFileInfo& info)
      : BaseFileReader(info), scans_(scans), task_(task), fields_(fields), mapping_(mapping) {
    for (const Field& field : fields) columns.push_back(ToDuckColumn(AsFileColumn(field)));
  }

  std::string GetReaderType() const override { return "Lochan logs"; }
  void AddVirtualColumn(duckdb::column_t /*id*/) override {}

  bool TryInitializeScan(ClientContext& /*context*/, GlobalTableFunctionState& /*global*/,
                         LocalTableFunctionState& /*thread*/) override {
    return !std::exchange(is_taken_, true);
  }

  void PrepareScan(ClientContext& context, GlobalTableFunctionState& /*global*/,
                   LocalTableFunctionState& /*thread*/) override {
    wanted_ = WantedColumns(*this, fields_.size());
    if (wanted_.empty()) wanted_ = {0};
    std::vector<Field> fields;
    fields.reserve(wanted_.size());
    for (const std::size_t column : wanted_) fields.push_back(fields_[column]);
    rows_ = CalledByDuckDb([&] { return Gathering(scans_, task_, std::move(fields), mapping_).Run(); });
    rows_->InitializeScan(place_, duckdb::ColumnDataScanProperties::DISALLOW_ZERO_COPY);
    rows_->InitializeScanChunk(stored_);
    steps_.emplace(context, *this);
  }

  duckdb::AsyncResult Scan(ClientContext& /*context*/, GlobalTableFunctionState& /*global*/,
                           LocalTableFunctionState& /*thread*/, DataChunk& chunk) override {
    if (!rows_->Scan(place_, stored_)) return duckdb::SourceResultType::FINISHED;
    const auto fill = [&](idx_t column, duckdb::Vector& vector) {
      vector.Reference(stored_.data[std::ranges::lower_bound(wanted_, column) - wanted_.begin()]);
    };
    chunk.SetCardinality(stored_);
    steps_->Run(fill, 0, chunk);
    return duckdb::SourceResultType::HAVE_MORE_OUTPUT;
  }

 private:
  const ScanContext& scans_;
  const ScanTask& task_;
  const std::vector<Field>& fields_;
  const ColumnMapping& mapping_;
  bool is_taken_ = false;
  std::vector<std::size_t> wanted_;
  Rows rows_;
  duckdb::ColumnDataScanState place_;
  DataChunk stored_;
  std::optional<ReaderSteps> steps_;
};

}  // namespace

duckdb::shared_ptr<duckdb::BaseFileReader> MakeLogReader(const ScanContext& scans, const ScanTask& task,
                                                         const std::vector<Field>& fields,
                                                         const ColumnMapping& mapping,
                                                         const duckdb::OpenFileInfo& info) {
  return duckdb::make_shared_ptr<LogReader>(scans, task, fields, mapping, info);
}

}  // namespace lochan::engine

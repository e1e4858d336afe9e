#include "engine/duck/reader_steps.h"

#include <set>

#include "duckdb/storage/table/column_segment.hpp"

namespace lochan::engine {
namespace {

using duckdb::idx_t;

idx_t ColumnAt(duckdb::BaseFileReader& reader, idx_t place) {
  return reader.column_ids[duckdb::MultiFileLocalIndex(place)];
}

}  // namespace

std::vector<std::size_t> WantedColumns(duckdb::BaseFileReader& reader, std::size_t count) {
  std::set<std::size_t> wanted;
  for (idx_t place = 0; place < reader.column_ids.size(); ++place) {
    if (ColumnAt(reader, place) < count) wanted.insert(ColumnAt(reader, place));
  }
  return {wanted.begin(), wanted.end()};
}

ReaderSteps::ReaderSteps(duckdb::ClientContext& context, duckdb::BaseFileReader& reader)
    : context_(context), reader_(reader) {
  for (idx_t place = 0; place < reader.column_ids.size(); ++place) {
    const auto conversion = reader.expression_map.find(ColumnAt(reader, place));
    if (conversion != reader.expression_map.end())
      conversions_.try_emplace(place, context, *conversion->second);
  }
  if (!reader.filters) return;
  for (const auto& [place, filter] : reader.filters->filters)
    filter_states_[place] = duckdb::TableFilterState::Initialize(context, *filter);
}

void ReaderSteps::Run(const Fill& fill, std::int64_t first_row, duckdb::DataChunk& chunk) {
  for (idx_t place = 0; place < chunk.ColumnCount(); ++place) FillColumn(fill, place, chunk);
  duckdb::SelectionVector kept;
  idx_t count =
      reader_.deletion_filter ? reader_.deletion_filter->Filter(first_row, chunk.size(), kept) : chunk.size();
  for (const auto& [place, state] : filter_states_) {
    if (count == 0) break;
    duckdb::UnifiedVectorFormat values;
    chunk.data[place].ToUnifiedFormat(chunk.size(), values);
    duckdb::ColumnSegment::FilterSelection(kept, chunk.data[place], values,
                                           *reader_.filters->filters.at(place), *state, chunk.size(), count);
  }
  if (count != chunk.size()) chunk.Slice(kept, count);
}

void ReaderSteps::FillColumn(const Fill& fill, idx_t place, duckdb::DataChunk& chunk) {
  const idx_t column = ColumnAt(reader_, place);
  const auto conversion = conversions_.find(place);
  if (conversion == conversions_.end()) return fill(column, chunk.data[place]);
  duckdb::DataChunk stored;
  stored.Initialize(context_, {reader_.columns[column].type});
  stored.SetCardinality(chunk);
  fill(column, stored.data[0]);
  conversion->second.ExecuteExpression(stored, chunk.data[place]);
}

}  // namespace lochan::engine

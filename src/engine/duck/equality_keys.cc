#include "engine/duck/equality_keys.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include "duckdb/function/create_sort_key.hpp"
#include "engine/duck/direct_scan.h"

namespace lochan::engine {
namespace {

// A field of a NULL struct is NULL, as the spec has it.
void AddLeaves(duckdb::Vector& column, duckdb::idx_t rows, duckdb::DataChunk& leaves) {
  if (column.GetType().id() != duckdb::LogicalTypeId::STRUCT) {
    leaves.data.emplace_back(column);
    return;
  }
  column.Flatten(rows);
  for (const auto& field : duckdb::StructVector::GetEntries(column)) AddLeaves(*field, rows, leaves);
}

// Two rows have the same key just when their values are the same, NULL being the same as NULL.
template <typename Visit>
void ForEachKey(duckdb::DataChunk& rows, const Visit& visit) {
  duckdb::DataChunk leaves;
  for (duckdb::Vector& column : rows.data) AddLeaves(column, rows.size(), leaves);
  leaves.SetCardinality(rows.size());
  const duckdb::vector<duckdb::OrderModifiers> orders(
      leaves.ColumnCount(), {duckdb::OrderType::ASCENDING, duckdb::OrderByNullType::NULLS_FIRST});
  duckdb::Vector keys(duckdb::LogicalType::BLOB);
  duckdb::CreateSortKeyHelpers::CreateSortKey(leaves, orders, keys);
  keys.Flatten(rows.size());
  for (const duckdb::string_t& key :
       std::span(duckdb::FlatVector::GetData<duckdb::string_t>(keys), rows.size()))
    visit(std::string_view(key.GetData(), key.GetSize()));
}

}  // namespace

void EqualityKeys::Match(const ScanContext& scans, const ColumnMapping& mapping, const DataFile& data,
                         std::span<const DeleteFile* const> files, PositionSet& deleted) {
  std::vector<std::uint32_t> applying;
  for (const DeleteFile* file : files) applying.push_back(Load(scans, mapping, *file));
  std::ranges::sort(applying);
  const auto applies = [&](const auto& entry) { return std::ranges::binary_search(applying, entry.second); };

  std::int64_t position = 0;
  ScanDirectly(scans, data, *files.front()->key_columns, mapping, [&](duckdb::DataChunk& rows) {
    const std::shared_lock lock(mutex_);
    ForEachKey(rows, [&](std::string_view key) {
      const auto [first, last] = files_by_key_.equal_range(key);
      if (std::any_of(first, last, applies)) deleted.Add(position);
      ++position;
    });
  });
}

std::uint32_t EqualityKeys::Load(const ScanContext& scans, const ColumnMapping& mapping,
                                 const DeleteFile& file) {
  const std::scoped_lock lock(mutex_);
  const auto known = numbers_by_location_.find(file.file.location);
  if (known != numbers_by_location_.end()) return known->second;
  const std::uint32_t number = next_number_++;
  ScanDirectly(scans, file.file, *file.key_columns, mapping, [&](duckdb::DataChunk& rows) {
    ForEachKey(rows, [&](std::string_view key) { files_by_key_.emplace(key, number); });
  });
  numbers_by_location_.emplace(file.file.location, number);
  return number;
}

}  // namespace lochan::engine

#include "engine/duck/delete_loader.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "codec/deletion_vector.h"
#include "duckdb/main/client_context.hpp"
#include "duckdb/main/database.hpp"
#include "duckdb/storage/object_cache.hpp"
#include "engine/duck/direct_scan.h"
#include "engine/duck/errors.h"
#include "engine/duck/store_file_system.h"
#include "lochan/error.h"
#include "table/file_groups.h"
#include "table/position_deletes.h"

namespace lochan::engine {
namespace {

// The format keeps the length in 31 bits.
constexpr std::int64_t kMaxVectorBytes = std::int64_t{1} << 31;
// More than a file has whose metadata does not count them.
constexpr std::int64_t kMaxUncountedRows = std::int64_t{1} << 32;

Error Damaged(std::string problem) {
  return {ErrorCode::kCorrupt, {.what = std::move(problem), .next = "restore this file from a backup"}};
}

}  // namespace

struct DeleteLoader::KeptMerge final : duckdb::ObjectCacheEntry {
  explicit KeptMerge(MergedLogs logs) : merged(std::move(logs)) {}

  static std::string KeyOf(const DataFile& group) {
    const MergeRule& rule = group.logs->Rule();
    std::string key =
        fmt::format("{} {} {} {}", ObjectType(), group.location, group.key, group.logs->Version());
    for (const FieldId field : rule.ordering) key += ' ' + rule.columns.DottedName(field);
    return key;
  }

  static std::string ObjectType() { return "lochan_merged_logs"; }
  std::string GetObjectType() override { return ObjectType(); }
  duckdb::optional_idx GetEstimatedCacheMemory() const override {
    return 1024 + (2 * (merged.hidden.Count() + merged.whole.Count())) + (128 * merged.pieced.size());
  }

  const MergedLogs merged;
};

PositionSet DeleteLoader::Deleted(const ScanTask& task, const ColumnMapping& mapping) {
  PositionSet deleted = DeletedByPosition(task);
  std::map<EqualityKeys*, std::vector<const DeleteFile*>> by_columns;
  for (const auto& file : task.deletes) {
    if (file->kind == DeleteFile::Kind::kEquality)
      by_columns[&KeysOf(*file->key_columns)].push_back(file.get());
  }
  for (const auto& [keys, files] : by_columns) keys->Match(scans_, mapping, task.file, files, deleted);
  if (task.file.logs) deleted.AddAll(Merged(task.file).hidden);
  if (task.except)
    deleted.AddAllBut(Deleted(*task.except, mapping), task.file.record_count.value_or(kMaxUncountedRows));
  return deleted;
}

PositionSet DeleteLoader::DeletedByPosition(const ScanTask& task) {
  PositionSet deleted;
  if (task.pending_deletes) deleted.AddAll(*task.pending_deletes);
  for (const auto& file : task.deletes) {
    if (file->kind == DeleteFile::Kind::kVector) deleted.AddAll(ReadVector(*file));
    if (file->kind != DeleteFile::Kind::kPositions) continue;
    const std::shared_ptr<const PositionsByFile> positions = Positions(*file);
    if (const auto own = positions->find(task.file.key); own != positions->end()) deleted.AddAll(own->second);
  }
  return deleted;
}

const MergedLogs& DeleteLoader::Merged(const DataFile& group) {
  std::unique_lock all(mutex_);
  Merging& merging = merged_by_key_[group.key];
  all.unlock();
  const std::scoped_lock lock(merging.mutex);
  if (merging.result) return merging.result->merged;
  duckdb::ObjectCache& cache = scans_.utc.db->GetObjectCache();
  const std::string key = KeptMerge::KeyOf(group);
  merging.result = cache.Get<KeptMerge>(key);
  if (!merging.result) {
    merging.result = duckdb::make_shared_ptr<KeptMerge>(MergeLogs(scans_, group));
    cache.Put(key, merging.result);
  }
  return merging.result->merged;
}

PositionSet DeleteLoader::ReadVector(const DeleteFile& vector) const {
  try {
    if (vector.length > std::min(kMaxVectorBytes, vector.file.size_bytes))
      throw Damaged("a deletion vector is said to be longer than its file");
    std::string bytes = vector.held_bytes;
    if (bytes.empty()) {
      bytes.resize(vector.length);
      duckdb::FileSystem::GetFileSystem(*scans_.utc.db)
          .OpenFile(ImmutableFile(vector.file.location, vector.file.size_bytes),
                    duckdb::FileFlags::FILE_FLAGS_READ)
          ->Read(bytes.data(), bytes.size(), vector.offset);
    }
    PositionSet positions = DecodeDeletionVector(bytes);
    // Counts are answered from the metadata, so the two must agree.
    if (vector.file.record_count && vector.file.record_count != positions.Count()) {
      throw Damaged(fmt::format("a deletion vector has {} rows, where the table's metadata says {}",
                                positions.Count(), *vector.file.record_count));
    }
    return positions;
  } catch (const std::exception& exception) {
    throw FromDuckDb(exception).At(vector.file.location);
  }
}

DeleteLoader::PositionsByFile DeleteLoader::ReadPositions(const DataFile& file) const {
  const std::vector<Field> columns = PositionDeleteColumns();
  ColumnMapping mapping;
  for (const Field& column : columns) mapping.names.push_back({column.id, {column.name}});
  PositionsByFile positions;
  auto current = positions.end();
  ScanDirectly(scans_, file, columns, mapping, [&](duckdb::DataChunk& rows) {
    rows.Flatten();
    const auto* paths = duckdb::FlatVector::GetData<duckdb::string_t>(rows.data[0]);
    const auto* numbers = duckdb::FlatVector::GetData<std::int64_t>(rows.data[1]);
    for (duckdb::idx_t row = 0; row < rows.size(); ++row) {
      if (duckdb::FlatVector::IsNull(rows.data[0], row) || duckdb::FlatVector::IsNull(rows.data[1], row) ||
          numbers[row] < 0) {
        throw Damaged("a row of a position delete file has no path or no position");
      }
      const std::string_view path(paths[row].GetData(), paths[row].GetSize());
      if (current == positions.end() || current->first != path)
        current = positions.try_emplace(std::string(path)).first;
      current->second.Add(numbers[row]);
    }
  });
  return positions;
}

std::shared_ptr<const DeleteLoader::PositionsByFile> DeleteLoader::Positions(const DeleteFile& file) {
  const auto read = [&] { return std::make_shared<const PositionsByFile>(ReadPositions(file.file)); };
  if (file.is_for_one_file) return read();
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const PositionsByFile>& shared = shared_positions_[file.file.location];
  if (!shared) shared = read();
  return shared;
}

// With their types, since two versions of a table may give one column two.
EqualityKeys& DeleteLoader::KeysOf(const std::vector<Field>& columns) {
  std::string signature;
  ForEachLeaf(columns, [&](const Field& leaf) {
    signature += fmt::format("{} {},", fmt::underlying(leaf.id), TypeName(leaf.type));
  });
  const std::scoped_lock lock(mutex_);
  return keys_by_columns_[signature];
}

}  // namespace lochan::engine

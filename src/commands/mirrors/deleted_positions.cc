#include "commands/mirrors/deleted_positions.h"

#include <fmt/format.h>

#include "codec/arrow_reader.h"
#include "codec/deletion_vector.h"
#include "table/mirror.h"
#include "table/position_deletes.h"

namespace lochan::commands {
namespace {

Error Unsupported(std::string what, const DeleteFile& file) {
  return {
      ErrorCode::kUnsupported,
      {.what = std::move(what), .where = file.file.location, .next = fmt::format("first {}", kRewriteFiles)}};
}

Error Damaged(std::string what) {
  return {ErrorCode::kCorrupt, {.what = std::move(what), .next = "restore this file from a backup"}};
}

}  // namespace

Error MergesLogs() {
  return {ErrorCode::kUnsupported,
          {.what = "it is a merge-on-read table, whose logs no other format can read",
           .next = "copy the rows to a copy-on-write table with CREATE TABLE ... AS SELECT"}};
}

PositionSet DeletedPositions::Of(const ScanTask& task) {
  if (task.file.logs) throw MergesLogs();
  PositionSet deleted;
  if (task.pending_deletes) deleted.AddAll(*task.pending_deletes);
  for (const auto& file : task.deletes) {
    if (file->kind == DeleteFile::Kind::kEquality) throw Unsupported("it has equality deletes", *file);
    if (file->kind == DeleteFile::Kind::kPositions && file->file.format != FileFormat::kParquet)
      throw Unsupported("it has a delete file that is not Parquet", *file);
    const std::string& location = file->file.location;
    try {
      if (file->kind == DeleteFile::Kind::kVector) {
        deleted.AddAll(ReadVector(*file));
        continue;
      }
      if (!position_files_.contains(location)) position_files_.emplace(location, ReadPositions(location));
      deleted.AddAll(position_files_.at(location)[task.file.key]);
    } catch (const Error& error) {
      throw error.At(location);
    }
  }
  return deleted;
}

PositionSet DeletedPositions::ReadVector(const DeleteFile& vector) const {
  if (!vector.held_bytes.empty()) return DecodeDeletionVector(vector.held_bytes);
  if (vector.length < 0 || vector.length > std::min<std::int64_t>(vector.file.size_bytes, INT32_MAX))
    throw Damaged("a deletion vector is said to be longer than its file");
  std::string bytes(vector.length, '\0');
  services_.store.OpenReader(vector.file.location)->ReadAt(vector.offset, bytes);
  return DecodeDeletionVector(bytes);
}

DeletedPositions::ByFile DeletedPositions::ReadPositions(const std::string& location) const {
  const std::vector<Field> columns = PositionDeleteColumns();
  ByFile positions;
  auto current = positions.end();
  const auto add_batch = [&](const ArrowSchema& schema, const ArrowArray& batch) {
    for (std::int64_t i = 0; i < batch.length; ++i) {
      const ArrowValue row(schema, batch, i);
      const std::string_view path = row.Field(columns[0].name).Text();
      const std::int64_t position = row.Field(columns[1].name).Integer();
      if (position < 0) throw Damaged("a row of a position delete file has no position");
      if (current == positions.end() || current->first != path)
        current = positions.try_emplace(std::string(path)).first;
      current->second.Add(position);
    }
  };
  services_.parquet.Read(location, {columns[0].name, columns[1].name}, add_batch);
  return positions;
}

}  // namespace lochan::commands

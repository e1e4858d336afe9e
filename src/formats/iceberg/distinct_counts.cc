#include "formats/iceberg/distinct_counts.h"

#include <fmt/format.h>

#include <utility>

#include "codec/puffin.h"
#include "formats/iceberg/edit.h"
#include "formats/iceberg/properties.h"
#include "formats/iceberg/spelling.h"
#include "lochan/error.h"
#include "storage/location.h"

namespace lochan::iceberg {
namespace {

constexpr const char* kThetaBlobType = "apache-datasketches-theta-v1";
constexpr const char* kCountKey = "ndv";

std::optional<std::int64_t> CountIn(const BlobMetadata& blob, FieldId column) {
  if (blob.type != kThetaBlobType || blob.fields != std::vector{fmt::underlying(column)}) return std::nullopt;
  return ParseCount(ValueOf(blob.properties, kCountKey));
}

EditPlan Setting(StatisticsFile file) {
  return [file = std::move(file)](const TableMetadata& metadata) -> std::vector<Update> {
    if (metadata.FindSnapshot(file.snapshot_id) != nullptr) return {SetStatistics{file}};
    throw Error(ErrorCode::kConflict,
                {.what = fmt::format("version {} expired while its values were counted", file.snapshot_id)});
  };
}

}  // namespace

StoredSketches WriteSketches(const TableMetadata& metadata, const SnapshotInfo& snapshot,
                             const Sketches& sketches, const Services& services) {
  metadata.CheckWritable();
  StatisticsFile file{.snapshot_id = snapshot.id,
                      .path = JoinLocation(MetadataFolder(metadata.properties, metadata.location),
                                           fmt::format("{}-{}.stats", snapshot.id, services.ids.NewUuid()))};
  puffin::Writer writer;
  for (const auto& [column, sketch] : sketches) {
    const puffin::Blob blob{.type = kThetaBlobType,
                            .fields = {fmt::underlying(column)},
                            .snapshot_id = snapshot.id,
                            .sequence_number = snapshot.sequence_number,
                            .properties = {{kCountKey, std::to_string(sketch.Estimate())}}};
    writer.Add(blob, sketch.Serialize());
    file.blobs.push_back({blob.type, blob.snapshot_id, blob.sequence_number, blob.fields, blob.properties});
  }
  const puffin::File written = std::move(writer).Finish();
  file.size_bytes = std::ssize(written.bytes);
  file.footer_bytes = written.footer_bytes;
  StoredSketches stored{file.path, NewEdit(metadata, Setting(file))};
  services.store.Put(stored.location, written.bytes, PutMode::kOverwrite);
  return stored;
}

// It is only an estimate, so it does not matter that the earlier snapshot may be on another branch.
std::optional<std::int64_t> FindDistinctCount(const TableMetadata& metadata, const SnapshotInfo& snapshot,
                                              FieldId column) {
  std::optional<std::int64_t> latest;
  std::int64_t latest_sequence = 0;
  for (const StatisticsFile& file : metadata.statistics) {
    for (const BlobMetadata& blob : file.blobs) {
      const std::optional<std::int64_t> count = CountIn(blob, column);
      if (!count) continue;
      if (file.snapshot_id == snapshot.id) return count;
      if (blob.sequence_number < latest_sequence || blob.sequence_number > snapshot.sequence_number) continue;
      latest = count;
      latest_sequence = blob.sequence_number;
    }
  }
  return latest;
}

}  // namespace lochan::iceberg

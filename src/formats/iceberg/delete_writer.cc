#include "formats/iceberg/delete_writer.h"

#include <string>
#include <utility>

#include "base/parallel.h"
#include "codec/arrow_builder.h"
#include "codec/deletion_vector.h"
#include "codec/puffin.h"
#include "formats/iceberg/write_layout.h"
#include "table/position_deletes.h"

namespace lochan::iceberg {
namespace {

constexpr std::int64_t kBatchRows = 8'192;
constexpr std::int64_t kTargetPuffinBytes = std::int64_t{64} << 20;
// The reserved id of `_pos`, which a vector is said to be of.
constexpr std::int32_t kRowPositionId = 2147483645;

ManifestEntry EntryFor(const DeletedRows& rows) {
  return {.content = Content::kPositionDeletes,
          .file = DataFile{.record_count = rows.positions->Count(),
                           .spec = rows.file.spec,
                           .spec_id = rows.file.spec_id,
                           .partition = rows.file.partition},
          .referenced_data_file = rows.file.key};
}

// Delete files lie among the data files, though not in the folders of partitions.
std::string NewLocation(const WriteLayout& layout, std::string_view extension) {
  std::string location = layout.new_location({});
  return location.replace(location.rfind('.'), std::string::npos, std::string("-deletes.").append(extension));
}

void WritePositions(const DeletedRows& rows, const WriteLayout& layout, const Services& services,
                    DataFile& file) {
  const std::vector<Field> columns = PositionDeleteColumns();
  const ParquetLayout parquet{
      {static_cast<std::int32_t>(columns[0].id), static_cast<std::int32_t>(columns[1].id)},
      layout.compression};
  ArrowBuilder batch =
      ArrowBuilder::Struct("", {ArrowBuilder::Primitive(columns[0].name, ArrowBuilder::Kind::kString),
                                ArrowBuilder::Primitive(columns[1].name, ArrowBuilder::Kind::kLong)});
  ArrowBuilder& paths = batch.Child(columns[0].name);
  ArrowBuilder& positions = batch.Child(columns[1].name);
  services.parquet.Write(file.location, parquet, [&](const BatchVisitor& write) {
    rows.positions->ForEach([&](std::int64_t position) {
      if (batch.Length() == kBatchRows) batch.Flush(write);
      paths.AppendText(rows.file.key);
      positions.AppendInteger(position);
      batch.Close();
    });
    batch.Flush(write);
  });
  file.size_bytes = services.store.Stat(file.location).value().size_bytes;
  // Older readers know by these bounds that it is for one data file.
  file.stats = {{.field = columns[0].id, .lower = rows.file.key, .upper = rows.file.key}};
}

// As many as fit in one file. Returns how many they were.
std::size_t WriteVectors(std::span<const DeletedRows> deleted, std::span<ManifestEntry> entries,
                         const std::string& location, AttemptFiles& files) {
  puffin::Writer writer;
  std::size_t count = 0;
  for (; count < deleted.size() && writer.Size() < kTargetPuffinBytes; ++count) {
    const DeletedRows& rows = deleted[count];
    const std::string bytes = EncodeDeletionVector(*rows.positions);
    const puffin::Blob blob{.type = "deletion-vector-v1",
                            .fields = {kRowPositionId},
                            .properties = {{"referenced-data-file", rows.file.key},
                                           {"cardinality", std::to_string(rows.positions->Count())}}};
    entries[count].vector = {.offset = writer.Add(blob, bytes), .length = std::ssize(bytes)};
  }
  std::string bytes = std::move(writer).Finish().bytes;
  for (ManifestEntry& entry : entries.first(count)) {
    entry.file.location = location;
    entry.file.size_bytes = std::ssize(bytes);
  }
  files.Add(location, std::move(bytes));
  return count;
}

}  // namespace

std::vector<ManifestEntry> WriteDeletes(std::span<const DeletedRows> deleted, const TableMetadata& metadata,
                                        const Services& services, AttemptFiles& files) {
  std::vector<ManifestEntry> entries;
  if (deleted.empty()) return entries;
  for (const DeletedRows& rows : deleted) entries.push_back(EntryFor(rows));
  const WriteLayout layout =
      MakeWriteLayout(metadata, {.properties = metadata.properties}, metadata.location, services.ids);
  if (metadata.format_version >= 3) {
    for (std::size_t done = 0; done < deleted.size();)
      done += WriteVectors(deleted.subspan(done), std::span(entries).subspan(done),
                           NewLocation(layout, "puffin"), files);
    return entries;
  }
  for (ManifestEntry& entry : entries) {
    entry.file.location = NewLocation(layout, "parquet");
    files.Reserve(entry.file.location);
  }
  ParallelFor(entries.size(),
              [&](std::size_t i) { WritePositions(deleted[i], layout, services, entries[i].file); });
  return entries;
}

}  // namespace lochan::iceberg

#include "engine/duck/file_ending.h"

#include <utility>

#include "codec/parquet_footer.h"

namespace lochan::engine {
namespace {

void MarkTypes(const std::vector<Field>& fields, parquet::Footer& footer) {
  for (const Field& field : fields) {
    const Type& type = field.type;
    const auto column = static_cast<std::int32_t>(field.id);
    if (type.kind == TypeKind::kTimestampTzNs) footer.MarkAsZonedNanoseconds(column);
    if (type.kind == TypeKind::kGeometry) footer.MarkAsGeometry(column, type.crs);
    if (type.kind == TypeKind::kGeography) footer.MarkAsGeography(column, type.crs, type.edges);
    MarkTypes(type.children, footer);
  }
}

void Describe(const parquet::Footer& footer, DataFile& file) {
  file.split_offsets = footer.SplitOffsets();
  const auto sizes = footer.ColumnSizes();
  for (ColumnStats& stats : file.stats) {
    const auto size = sizes.find(static_cast<std::int32_t>(stats.field));
    if (size != sizes.end()) stats.size_bytes = size->second;
  }
}

}  // namespace

FileEnding::FileEnding(const WriteLayout& layout, std::unique_ptr<ObjectWriter> output)
    : layout_(layout), output_(std::move(output)) {}

void FileEnding::Append(std::string_view bytes) {
  if (file_ == nullptr) {
    Store(bytes);
  } else {
    tail_ += bytes;
  }
}

PutResult FileEnding::Finish() {
  parquet::Footer footer = parquet::Footer::CutFrom(tail_);
  Store(tail_);
  for (std::size_t group = 0; group < filters_.size(); ++group) {
    for (PendingFilter& filter : filters_[group]) {
      footer.SetBloomFilter(group, static_cast<std::int32_t>(filter.Column()), stored_bytes_,
                            static_cast<std::int32_t>(filter.Size()));
      Store(filter.Bytes());
    }
  }
  MarkTypes(layout_.columns, footer);
  Store(footer.Encode());
  file_->size_bytes = stored_bytes_;
  Describe(footer, *file_);
  return output_->Finish();
}

void FileEnding::Store(std::string_view bytes) {
  output_->Append(bytes);
  stored_bytes_ += std::ssize(bytes);
}

}  // namespace lochan::engine

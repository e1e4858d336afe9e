#include "engine/duck/file_ending.h"

#include <utility>

#include "codec/parquet_footer.h"

namespace lochan::engine {
namespace {

void Describe(const parquet::Footer& footer, DataFile& file) {
  file.split_offsets = footer.SplitOffsets();
  const auto sizes = footer.ColumnSizes();
  for (ColumnStats& stats : file.stats) {
    const auto size = sizes.find(static_cast<std::int32_t>(stats.field));
    if (size != sizes.end()) stats.size_bytes = size->second;
  }
}

}  // namespace

FileEnding::FileEnding(const StoredForm& form, std::unique_ptr<ObjectWriter> output)
    : form_(form), output_(std::move(output)) {}

void FileEnding::Append(std::string_view bytes) {
  if (file_ == nullptr && form_.FixedFields().empty()) {
    Store(bytes);
  } else {
    tail_ += bytes;
  }
}

PutResult FileEnding::Finish() {
  parquet::Footer footer = parquet::Footer::CutFrom(tail_);
  for (const Field* field : form_.FixedFields())
    footer.FixLength(static_cast<std::int32_t>(field->id), field->type.length, tail_);
  Store(tail_);
  for (std::size_t group = 0; group < filters_.size(); ++group) {
    for (PendingFilter& filter : filters_[group]) {
      footer.SetBloomFilter(group, static_cast<std::int32_t>(filter.Column()), stored_bytes_,
                            static_cast<std::int32_t>(filter.Size()));
      Store(filter.Bytes());
    }
  }
  form_.Restore(footer);
  footer.AddMetadata(metadata_);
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

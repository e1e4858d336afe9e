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

FileEnding::FileEnding(const StoredForm& form, duckdb::BufferManager& buffers,
                       std::unique_ptr<ObjectWriter> output)
    : form_(form), buffers_(buffers), output_(std::move(output)) {}

void FileEnding::Append(std::string_view bytes) {
  constexpr std::size_t kPieceBytes = 1 << 20;
  if (file_ == nullptr && !form_.RewritesPages()) return Store(bytes);
  tail_ += bytes;
  if (file_ == nullptr && tail_.size() >= kPieceBytes)
    held_bytes_ += held_.emplace_back(buffers_, std::exchange(tail_, {})).Size();
}

// DuckDB keeps its own start of the file in a buffer, until it has more to write.
void FileEnding::StoreRowGroup(std::vector<parquet::EncodedChunk> chunks) {
  if (stored_bytes_ == 0) Store(parquet::kMagic);
  auto& [columns, offset] = own_groups_.emplace_back();
  offset = stored_bytes_;
  for (parquet::EncodedChunk& chunk : chunks) {
    Store(chunk.pages);
    columns.push_back(std::move(chunk.metadata));
  }
}

PutResult FileEnding::Finish() {
  std::string body;
  body.reserve(held_bytes_ + tail_.size());
  for (SpillableBytes& piece : std::exchange(held_, {})) body += piece.Bytes();
  parquet::Footer footer = parquet::Footer::CutFrom(body.append(tail_));
  form_.RewritePages(footer, body);
  if (own_groups_.empty()) Store(body);
  for (auto& [columns, offset] : own_groups_) footer.AddRowGroup(std::move(columns), offset);
  for (std::size_t group = 0; group < filters_.size(); ++group) {
    for (PendingFilter& filter : filters_[group]) {
      footer.SetBloomFilter(group, static_cast<std::int32_t>(filter.column), stored_bytes_,
                            static_cast<std::int32_t>(filter.bytes.Size()));
      Store(filter.bytes.Bytes());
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

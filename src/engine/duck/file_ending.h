// Ends a data file in DuckDB's place, with what DuckDB cannot write: Bloom filters and some types.
// One thread at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "codec/parquet_encoder.h"
#include "engine/duck/bloom_filters.h"
#include "engine/duck/stored_form.h"
#include "storage/object_store.h"
#include "table/snapshot.h"

namespace lochan::engine {

// Stands between DuckDB's Parquet writer and the store.
class FileEnding final : public ObjectWriter {
 public:
  // Borrows `form` and `buffers`.
  FileEnding(const StoredForm& form, duckdb::BufferManager& buffers, std::unique_ptr<ObjectWriter> output);

  // For each row group, in the file's order.
  void AddRowGroup(std::vector<PendingFilter> filters) { filters_.push_back(std::move(filters)); }
  // Stores a row group that DuckDB did not encode. Then DuckDB may be given none.
  void StoreRowGroup(std::vector<parquet::EncodedChunk> chunks);
  // Call it before DuckDB writes its footer. Finish then completes `file` with its sizes and offsets.
  void ExpectFooter(DataFile& file, Properties metadata) {
    file_ = &file;
    metadata_ = std::move(metadata);
  }

  std::int64_t Size() const { return stored_bytes_ + held_bytes_ + std::ssize(tail_); }

  void Append(std::string_view bytes) override;
  PutResult Finish() override;

 private:
  void Store(std::string_view bytes);

  const StoredForm& form_;
  duckdb::BufferManager& buffers_;
  const std::unique_ptr<ObjectWriter> output_;
  std::vector<std::vector<PendingFilter>> filters_;
  std::vector<std::pair<std::vector<thrift::Struct>, std::int64_t>>
      own_groups_;  // As Footer::AddRowGroup takes them.
  std::int64_t stored_bytes_ = 0;
  DataFile* file_ = nullptr;
  Properties metadata_;
  std::vector<SpillableBytes> held_;  // All before the tail, if pages are to be rewritten.
  std::int64_t held_bytes_ = 0;
  std::string tail_;
};

}  // namespace lochan::engine

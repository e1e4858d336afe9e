// Lends our own decoders a file that DuckDB has been told to read. Thread-safe.
#pragma once

#include "duckdb/common/file_system.hpp"
#include "storage/object_store.h"

namespace lochan::engine {

class OpenedFile final : public ObjectReader {
 public:
  OpenedFile(duckdb::ClientContext& context, const duckdb::OpenFileInfo& file)
      : handle_(
            duckdb::FileSystem::GetFileSystem(context).OpenFile(file, duckdb::FileFlags::FILE_FLAGS_READ)) {}

  void ReadAt(std::int64_t offset, std::span<char> buffer) override {
    handle_->Read(buffer.data(), buffer.size(), offset);
  }

 private:
  duckdb::unique_ptr<duckdb::FileHandle> handle_;
};

}  // namespace lochan::engine

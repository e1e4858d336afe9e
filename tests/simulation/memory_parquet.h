// Parquet I/O with no engine. A file in the store holds only a number, under which its batches are kept in
// memory.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "codec/parquet_io.h"
#include "storage/object_store.h"

namespace lochan::simulation {

// A deep copy, of the types that checkpoints have.
class KeptBatch {
 public:
  KeptBatch(const ArrowSchema& from_schema, const ArrowArray& from)
      : format_(from_schema.format), name_(from_schema.name), schema_(from_schema), array_(from) {
    for (std::int64_t i = 0; i < from.n_buffers; ++i) {
      const auto* bytes = static_cast<const char*>(from.buffers[i]);
      buffers_.push_back(bytes == nullptr ? nullptr
                                          : held_.emplace_back(bytes, bytes + BufferBytes(from, i)).data());
    }
    for (std::int64_t i = 0; i < from.n_children; ++i) {
      KeptBatch& child =
          *children_.emplace_back(std::make_unique<KeptBatch>(*from_schema.children[i], *from.children[i]));
      child_schemas_.push_back(&child.schema_);
      child_arrays_.push_back(&child.array_);
    }
    schema_.format = format_.c_str();
    schema_.name = name_.c_str();
    schema_.children = child_schemas_.data();
    array_.buffers = buffers_.data();
    array_.children = child_arrays_.data();
  }

  void Show(const BatchVisitor& visit) const { visit(schema_, array_); }

 private:
  std::int64_t BufferBytes(const ArrowArray& from, std::int64_t buffer) const {
    if (buffer == 0 || format_ == "b") return (from.length + 7) / 8;
    if (buffer == 2) return static_cast<const std::int32_t*>(from.buffers[1])[from.length];
    return format_ == "l" ? 8 * from.length : 4 * (from.length + (format_ == "i" ? 0 : 1));
  }

  std::string format_;
  std::string name_;
  ArrowSchema schema_;
  ArrowArray array_;
  std::deque<std::vector<char>> held_;
  std::vector<const void*> buffers_;
  std::vector<std::unique_ptr<KeptBatch>> children_;
  std::vector<ArrowSchema*> child_schemas_;
  std::vector<ArrowArray*> child_arrays_;
};

using ParquetFiles = std::deque<std::vector<std::unique_ptr<KeptBatch>>>;

class MemoryParquet final : public ParquetIo {
 public:
  MemoryParquet(ObjectStore& store, ParquetFiles& files) : store_(store), files_(files) {}

  void Read(const std::string& location, const std::vector<std::string>& /*columns*/,
            const BatchVisitor& visit) override {
    for (const auto& batch : files_.at(std::stoul(store_.Read(location)))) batch->Show(visit);
  }

  void Write(const std::string& location, const ParquetLayout& /*layout*/,
             const std::function<void(const BatchVisitor&)>& produce) override {
    const std::string number = std::to_string(files_.size());
    auto& batches = files_.emplace_back();
    produce([&](const ArrowSchema& schema, const ArrowArray& batch) {
      batches.push_back(std::make_unique<KeptBatch>(schema, batch));
    });
    store_.Put(location, number, PutMode::kOverwrite);
  }

 private:
  ObjectStore& store_;
  ParquetFiles& files_;
};

}  // namespace lochan::simulation

// One set of new files, and the way of rows into them.
#pragma once

#include <atomic>
#include <memory>

#include "engine/duck/partition_router.h"
#include "storage/object_store.h"

namespace lochan::engine {

class QueryRunner;

// Destroying it deletes its files, unless Keep was called.
class TableOutput {
 public:
  // Rows have the definition's columns, and then `hidden`, which files hold too.
  TableOutput(QueryRunner& runner, ObjectStore& store, TableDefinition definition, WriteLayout layout,
              const std::vector<Field>& hidden);
  ~TableOutput();

  // For one thread. It checks rows, and fills in NULL for the hidden columns that they lack. Thread-safe.
  std::unique_ptr<ChunkConsumer> NewConsumer();
  // How many rows its consumers have taken.
  std::int64_t Count() const { return count_; }

  std::vector<DataFile> Finish();
  void Keep() { keep_ = true; }

 private:
  QueryRunner& runner_;
  ObjectStore& store_;
  const TableDefinition definition_;
  FileFactory files_;
  PartitionRouter router_;
  std::atomic<std::int64_t> count_ = 0;
  bool keep_ = false;
};

}  // namespace lochan::engine

// Hudi's log files. Thread-safe. A file is a run of blocks, each laid out so, with numbers as Java writes
// them:
//
//   "#HUDI#", the size of the rest (8 bytes), version (4), type (4),
//   header: a count (4), and for each entry a key (4), a size (4) and text,
//   the size of the content (8), content,
//   footer: as the header, the size of all before this field (8)
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/hudi/delete_list.h"
#include "storage/object_store.h"

namespace lochan::hudi {

struct LogBlock {
  enum class Kind : std::uint8_t { kAvro, kParquet, kDelete, kRollback };

  Kind kind = Kind::kAvro;
  std::string instant;
  std::string target_instant;  // Of a rollback: the instant whose blocks it cancels.
  std::string schema_json;
  bool is_partial = false;                      // Its records have only the columns that changed.
  std::vector<std::string> compacted_instants;  // Those whose blocks it stands for, after a log compaction.
  // In the file. The content of a Parquet block is a whole Parquet file.
  std::int64_t content_offset = 0;
  std::int64_t content_length = 0;
};

// In the file's order, with about one read for each large block. As Hudi does, it passes over what a writer
// left torn. It also leaves out the blocks of a change feed. Throws kCorrupt or kUnsupported.
std::vector<LogBlock> ListLogBlocks(ObjectStore& store, const std::string& location, std::int64_t size_bytes);

// The records of an Avro block as a container file. Throws kCorrupt or kUnsupported.
std::string AvroContainerOf(const LogBlock& block, std::string_view content);

// Gives each ordering as a value of `ordering_type`, or all as NULL if that is null. Throws kCorrupt or
// kUnsupported.
std::vector<DeletedKey> ReadDeleteBlock(std::string_view content, const Type* ordering_type,
                                        const std::string& where);

// What goes before and after a Parquet file to make it a block.
std::string ParquetBlockHead(const std::string& instant, const std::string& schema_json,
                             std::int64_t content_bytes);
std::string BlockTail(std::int64_t head_bytes, std::int64_t content_bytes);

// A whole block, of deletes that win whatever the rows have.
std::string DeleteBlock(const std::string& instant, const std::string& schema_json,
                        const std::string& partition_path, const std::vector<std::string>& keys);

}  // namespace lochan::hudi

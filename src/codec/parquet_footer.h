// Reads and edits the footer of a Parquet file that is being written. Plain values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "codec/parquet_pages.h"
#include "codec/thrift.h"

namespace lochan::parquet {

// A file starts and ends with it.
inline constexpr std::string_view kMagic = "PAR1";

// All that ends a file: the footer, its length and the magic number.
std::string EndingOf(const thrift::Struct& footer);

// Columns go by the field id of their leaf. Methods throw kCorrupt if the footer is damaged or lacks the
// column.
class Footer {
 public:
  // Takes the footer off the last bytes of a file, which must hold all of it.
  static Footer CutFrom(std::string& tail);
  // As EndingOf.
  std::string Encode() const;

  // Where each row group starts.
  std::vector<std::int64_t> SplitOffsets() const;
  // The bytes that each column takes. Leaves with no id count for the group above them.
  std::map<std::int32_t, std::int64_t> ColumnSizes() const;

  // For a column of 64-bit integers.
  void MarkAsZonedNanoseconds(std::int32_t column);
  // For a column of well-known binary. `crs` and `edges` are empty for the defaults.
  void MarkAsGeometry(std::int32_t column, std::string_view crs);
  void MarkAsGeography(std::int32_t column, std::string_view crs, std::string_view edges);
  // Turns a binary column into a variant: it gives the `metadata`, and the last column, which goes, the
  // `value`. The two must have the same levels.
  void JoinVariant(std::int32_t column);
  // Leaves out those bounds of a column of UUIDs by which Spark would skip rows that match.
  void DropMisleadingBounds(std::int32_t column);
  // Makes a binary column one of this fixed length. `body`, which is all before the footer, changes with it.
  void FixLength(std::int32_t column, std::int32_t length, std::string& body);
  // Stores every decimal in the fewest bytes that its precision needs. `body` changes with it.
  void PackDecimals(std::string& body);

  // For a schema with no nesting. `columns` has the metadata of EncodedChunks, which lie from `offset` on.
  void AddRowGroup(std::vector<thrift::Struct> columns, std::int64_t offset);
  void AddMetadata(const std::map<std::string, std::string>& entries);
  void SetBloomFilter(std::size_t row_group, std::int32_t column, std::int64_t offset, std::int32_t length);

 private:
  struct Leaf {
    std::size_t element = 0;  // In the schema.
    std::optional<std::int32_t> column;
    bool is_repeated = false;
  };

  explicit Footer(std::string_view bytes);

  // Rewrites the pages of some leaves as FIXED_LEN_BYTE_ARRAY.
  void MakeFixed(const std::map<std::size_t, Recode>& recodes, std::string& body);
  std::size_t FindLeaves(Leaf place);
  std::size_t LeafOf(std::int32_t column) const;
  void SetLogicalType(std::int32_t column, thrift::Struct::Id kind, const thrift::Struct& parameters);
  void EditChunk(thrift::Struct& row_group, std::int32_t column,
                 const std::function<void(thrift::Struct& metadata)>& edit) const;

  thrift::Struct file_;
  std::vector<thrift::Struct> schema_;
  std::vector<thrift::Struct> row_groups_;
  std::vector<Leaf> leaves_;
};

}  // namespace lochan::parquet

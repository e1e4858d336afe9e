#include "codec/parquet_footer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "codec/parquet_fields.h"
#include "codec/uuid_order.h"
#include "lochan/error.h"

namespace lochan::parquet {
namespace {

using thrift::Struct;

constexpr std::array<std::string_view, 5> kEdgeAlgorithms = {"spherical", "vincenty", "thomas", "andoyer",
                                                             "karney"};

Error Damaged(std::string_view why) {
  return {ErrorCode::kCorrupt, {.what = fmt::format("a Parquet footer is damaged: {}", why)}};
}

std::vector<Struct> ChunksOf(const Struct& row_group, std::size_t leaf_count) {
  std::vector<Struct> chunks = row_group.Children(kRowGroupChunks);
  if (chunks.size() != leaf_count) throw Damaged("a row group does not match the schema");
  return chunks;
}

Struct ShapeType(std::string_view crs) { return crs.empty() ? Struct() : Struct().SetString(kShapeCrs, crs); }

// Shapes and variants have no order, so they may have no bounds.
void KeepOnlyNullCount(Struct& metadata) {
  const std::optional<std::int64_t> nulls = metadata.Child(kColumnStatistics).Integer(kStatisticsNullCount);
  metadata.Erase(kColumnStatistics);
  if (nulls) metadata.SetChild(kColumnStatistics, Struct().SetI64(kStatisticsNullCount, *nulls));
}

void RecodeBounds(const Recode& recode, Struct& chunk) {
  Struct metadata = chunk.Child(kChunkMetadata);
  const Struct old = metadata.Child(kColumnStatistics);
  KeepOnlyNullCount(metadata);
  for (const Struct::Id id : {kStatisticsMin, kStatisticsMax}) {
    if (const std::optional<std::string> bound = old.String(id))
      metadata.SetChild(kColumnStatistics, metadata.Child(kColumnStatistics).SetString(id, recode(*bound)));
  }
  chunk.SetChild(kChunkMetadata, metadata);
}

void MoveBelow(std::vector<std::string> path, std::string_view name, Struct& chunk) {
  path.emplace_back(name);
  Struct metadata = chunk.Child(kChunkMetadata);
  KeepOnlyNullCount(metadata.SetStrings(kColumnPath, path));
  chunk.SetChild(kChunkMetadata, metadata);
}

// Appends a chunk's pages to `body`, and has its metadata say so.
void Place(std::string_view pages, std::int64_t dictionary_bytes, Struct& metadata, std::string& body) {
  if (metadata.Has(kColumnDictionaryOffset)) metadata.SetI64(kColumnDictionaryOffset, std::ssize(body));
  metadata.SetI64(kColumnDataOffset, std::ssize(body) + dictionary_bytes)
      .SetI64(kColumnStoredBytes, std::ssize(pages));
  body += pages;
}

Struct RequiredBinary(std::string_view name) {
  return Struct()
      .SetI32(kElementType, kTypeByteArray)
      .SetI32(kElementRepetition, kRepetitionRequired)
      .SetString(kElementName, name);
}

}  // namespace

Footer Footer::CutFrom(std::string& tail) {
  std::uint32_t length = 0;
  if (tail.size() < sizeof length + kMagic.size() || !tail.ends_with(kMagic))
    throw Damaged("it is cut short");
  const std::size_t end = tail.size() - sizeof length - kMagic.size();
  std::memcpy(&length, &tail[end], sizeof length);
  if (length > end) throw Damaged("it is longer than its file");
  Footer footer(std::string_view(tail).substr(end - length, length));
  tail.resize(end - length);
  return footer;
}

Footer::Footer(std::string_view bytes)
    : file_(Struct::Parse(bytes)),
      schema_(file_.Children(kFileSchema)),
      row_groups_(file_.Children(kFileRowGroups)) {
  file_.Erase(kFileSchema).Erase(kFileRowGroups);
  FindLeaves({});
}

std::string EndingOf(const Struct& footer) {
  std::string bytes = footer.Encode();
  const auto length = static_cast<std::uint32_t>(bytes.size());
  bytes.append(reinterpret_cast<const char*>(&length), sizeof length).append(kMagic);
  return bytes;
}

std::string Footer::Encode() const {
  return EndingOf(Struct(file_).SetChildren(kFileSchema, schema_).SetChildren(kFileRowGroups, row_groups_));
}

std::vector<std::int64_t> Footer::SplitOffsets() const {
  std::vector<std::int64_t> offsets;
  offsets.reserve(row_groups_.size());
  for (const Struct& row_group : row_groups_) {
    offsets.push_back(StartOfChunk(ChunksOf(row_group, leaves_.size()).front().Child(kChunkMetadata)));
  }
  return offsets;
}

std::map<std::int32_t, std::int64_t> Footer::ColumnSizes() const {
  std::map<std::int32_t, std::int64_t> sizes;
  for (const Struct& row_group : row_groups_) {
    const std::vector<Struct> chunks = ChunksOf(row_group, leaves_.size());
    for (std::size_t i = 0; i < chunks.size(); ++i) {
      if (const std::optional<std::int32_t> column = leaves_[i].column)
        sizes[*column] += chunks[i].Child(kChunkMetadata).Integer(kColumnStoredBytes).value_or(0);
    }
  }
  return sizes;
}

void Footer::MarkAsZonedNanoseconds(std::int32_t column) {
  const Struct unit = Struct().SetChild(kUnitNanoseconds, {});
  SetLogicalType(column, kLogicalTimestamp,
                 Struct().SetBool(kTimestampIsUtc, true).SetChild(kTimestampUnit, unit));
}

void Footer::MarkAsGeometry(std::int32_t column, std::string_view crs) {
  SetLogicalType(column, kLogicalGeometry, ShapeType(crs));
  for (Struct& row_group : row_groups_) EditChunk(row_group, column, KeepOnlyNullCount);
}

void Footer::MarkAsGeography(std::int32_t column, std::string_view crs, std::string_view edges) {
  Struct type = ShapeType(crs);
  if (!edges.empty()) {
    const auto* algorithm = std::ranges::find(kEdgeAlgorithms, edges);
    if (algorithm == kEdgeAlgorithms.end()) {
      throw Error(ErrorCode::kUnsupported, {.what = fmt::format("Parquet has no '{}' edges", edges)});
    }
    type.SetI32(kShapeEdges, static_cast<std::int32_t>(algorithm - kEdgeAlgorithms.begin()));
  }
  SetLogicalType(column, kLogicalGeography, type);
  for (Struct& row_group : row_groups_) {
    // A curved edge can leave the box that holds its ends.
    EditChunk(row_group, column,
              [](Struct& metadata) { KeepOnlyNullCount(metadata.Erase(kColumnShapeStatistics)); });
  }
}

void Footer::JoinVariant(std::int32_t column) {
  const std::size_t leaf = LeafOf(column);
  if (leaf + 1 >= leaves_.size()) throw Damaged("a variant has no value");
  for (Struct& row_group : row_groups_) {
    std::vector<Struct> chunks = ChunksOf(row_group, leaves_.size());
    std::rotate(chunks.begin() + static_cast<std::ptrdiff_t>(leaf) + 1, chunks.end() - 1, chunks.end());
    const std::vector<std::string> path = chunks[leaf].Child(kChunkMetadata).Strings(kColumnPath);
    MoveBelow(path, "metadata", chunks[leaf]);
    MoveBelow(path, "value", chunks[leaf + 1]);
    row_group.SetChildren(kRowGroupChunks, chunks);
  }

  schema_.resize(leaves_[leaves_.size() - 2].element + 1);
  schema_.front().SetI32(
      kElementChildCount,
      static_cast<std::int32_t>(schema_.front().Integer(kElementChildCount).value_or(0) - 1));
  SetLogicalType(column, kLogicalVariant, Struct().SetByte(kVariantVersion, 1));
  const auto group = schema_.begin() + static_cast<std::ptrdiff_t>(leaves_[leaf].element);
  group->Erase(kElementType).SetI32(kElementChildCount, 2);
  schema_.insert(group + 1, {RequiredBinary("metadata"), RequiredBinary("value")});
  leaves_.clear();
  FindLeaves({});
}

void Footer::DropMisleadingBounds(std::int32_t column) {
  for (Struct& row_group : row_groups_) {
    EditChunk(row_group, column, [](Struct& metadata) {
      const std::optional<std::string> lower = metadata.Child(kColumnStatistics).String(kStatisticsMin);
      const std::optional<std::string> upper = metadata.Child(kColumnStatistics).String(kStatisticsMax);
      if (lower && upper && MisleadJava(*lower, *upper)) KeepOnlyNullCount(metadata);
    });
  }
}

void Footer::FixLength(std::int32_t column, std::int32_t length, std::string& body) {
  const std::size_t leaf = LeafOf(column);
  schema_[leaves_[leaf].element].SetI32(kElementType, kTypeFixed).SetI32(kElementLength, length);
  MakeFixed({{leaf, WithoutLengths}}, body);
  // A bound that was cut short has the wrong length.
  for (Struct& row_group : row_groups_) EditChunk(row_group, column, KeepOnlyNullCount);
}

void Footer::PackDecimals(std::string& body) {
  std::map<std::size_t, Recode> recodes;
  for (std::size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
    Struct& element = schema_[leaves_[leaf].element];
    if (element.Integer(kElementConvertedType) != kConvertedDecimal) continue;
    const std::int64_t type = element.Integer(kElementType).value();
    const std::size_t old_length =
        type == kTypeFixed ? element.Integer(kElementLength).value() : (type == kTypeInt32 ? 4 : 8);
    const std::int32_t length = DecimalLength(static_cast<int>(element.Integer(kElementPrecision).value()));
    element.SetI32(kElementType, kTypeFixed).SetI32(kElementLength, length);
    recodes[leaf] = [=](std::string_view values) { return ShortenDecimals(values, old_length, length); };
  }
  if (recodes.empty()) return;
  MakeFixed(recodes, body);
  for (Struct& row_group : row_groups_) {
    std::vector<Struct> chunks = ChunksOf(row_group, leaves_.size());
    for (const auto& [leaf, recode] : recodes) RecodeBounds(recode, chunks[leaf]);
    row_group.SetChildren(kRowGroupChunks, chunks);
  }
}

void Footer::MakeFixed(const std::map<std::size_t, Recode>& recodes, std::string& body) {
  const std::string old_body = std::exchange(body, std::string(kMagic));
  body.reserve(old_body.size());
  for (Struct& row_group : row_groups_) {
    const std::int64_t start = std::ssize(body);
    std::vector<Struct> chunks = ChunksOf(row_group, leaves_.size());
    for (std::size_t i = 0; i < chunks.size(); ++i) {
      Struct metadata = chunks[i].Child(kChunkMetadata);
      const std::string_view pages = std::string_view(old_body).substr(
          StartOfChunk(metadata), metadata.Integer(kColumnStoredBytes).value());
      if (recodes.contains(i)) {
        const Pages fixed =
            RecodePages(pages, metadata.Integer(kColumnCodec).value(), leaves_[i].is_repeated, recodes.at(i));
        Place(fixed.bytes, fixed.dictionary_bytes, metadata, body);
        metadata.SetI32(kColumnType, kTypeFixed).SetI64(kColumnUncompressedBytes, fixed.uncompressed_bytes);
      } else {
        Place(pages, metadata.Integer(kColumnDataOffset).value() - StartOfChunk(metadata), metadata, body);
      }
      chunks[i].SetChild(kChunkMetadata, metadata);
    }
    row_group.SetChildren(kRowGroupChunks, chunks)
        .SetI64(kRowGroupOffset, start)
        .SetI64(kRowGroupStoredBytes, std::ssize(body) - start);
  }
}

void Footer::AddRowGroup(std::vector<Struct> columns, std::int64_t offset) {
  if (columns.size() != leaves_.size()) throw Damaged("a row group does not match the schema");
  const std::int64_t rows = columns.front().Integer(kColumnValueCount).value();
  const std::int64_t start = offset;
  std::int64_t uncompressed_bytes = 0;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    Struct& metadata = columns[i];
    const Struct& element = schema_[leaves_[i].element];
    metadata.SetI32(kColumnType, element.Integer(kElementType).value())
        .SetStrings(kColumnPath, {element.String(kElementName).value()});
    for (const Struct::Id id : {kColumnDataOffset, kColumnDictionaryOffset}) {
      if (const auto within = metadata.Integer(id)) metadata.SetI64(id, offset + *within);
    }
    offset += metadata.Integer(kColumnStoredBytes).value();
    uncompressed_bytes += metadata.Integer(kColumnUncompressedBytes).value();
    metadata = Struct().SetI64(kChunkOffset, 0).SetChild(kChunkMetadata, metadata);
  }
  row_groups_.emplace_back()
      .SetChildren(kRowGroupChunks, columns)
      .SetI64(kRowGroupUncompressedBytes, uncompressed_bytes)
      .SetI64(kRowGroupRowCount, rows)
      .SetI64(kRowGroupOffset, start)
      .SetI64(kRowGroupStoredBytes, offset - start);
  file_.SetI64(kFileRowCount, file_.Integer(kFileRowCount).value_or(0) + rows);
}

void Footer::AddMetadata(const std::map<std::string, std::string>& entries) {
  if (entries.empty()) return;
  std::vector<Struct> all = file_.Children(kFileMetadata);
  for (const auto& [key, value] : entries)
    all.push_back(Struct().SetString(kEntryKey, key).SetString(kEntryValue, value));
  file_.SetChildren(kFileMetadata, all);
}

void Footer::SetBloomFilter(std::size_t row_group, std::int32_t column, std::int64_t offset,
                            std::int32_t length) {
  EditChunk(row_groups_.at(row_group), column, [&](Struct& metadata) {
    metadata.SetI64(kColumnBloomOffset, offset).SetI32(kColumnBloomLength, length);
  });
}

// The schema lists a tree, parents first. Returns the element after those of this subtree.
std::size_t Footer::FindLeaves(Leaf place) {
  if (place.element >= schema_.size()) throw Damaged("its schema is cut short");
  const Struct& element = schema_[place.element];
  if (const auto id = element.Integer(kElementFieldId)) place.column = static_cast<std::int32_t>(*id);
  place.is_repeated |= element.Integer(kElementRepetition) == kRepetitionRepeated;
  const std::int64_t children = element.Integer(kElementChildCount).value_or(0);
  if (children <= 0) leaves_.push_back(place);
  ++place.element;
  for (std::int64_t i = 0; i < children; ++i) place.element = FindLeaves(place);
  return place.element;
}

std::size_t Footer::LeafOf(std::int32_t column) const {
  const auto leaf = std::ranges::find(leaves_, std::optional(column), &Leaf::column);
  if (leaf == leaves_.end()) throw Damaged(fmt::format("it has no column with the id {}", column));
  return leaf - leaves_.begin();
}

void Footer::SetLogicalType(std::int32_t column, Struct::Id kind, const Struct& parameters) {
  schema_[leaves_[LeafOf(column)].element]
      .Erase(kElementConvertedType)
      .SetChild(kElementLogicalType, Struct().SetChild(kind, parameters));
}

void Footer::EditChunk(Struct& row_group, std::int32_t column,
                       const std::function<void(Struct& metadata)>& edit) const {
  std::vector<Struct> chunks = ChunksOf(row_group, leaves_.size());
  Struct& chunk = chunks[LeafOf(column)];
  Struct metadata = chunk.Child(kChunkMetadata);
  edit(metadata);
  chunk.SetChild(kChunkMetadata, metadata);
  row_group.SetChildren(kRowGroupChunks, chunks);
}

}  // namespace lochan::parquet

// The numbers that parquet.thrift gives to fields, struct by struct, and to some values.
#pragma once

#include <cstdint>

#include "codec/thrift.h"

namespace lochan::parquet {

inline constexpr thrift::Struct::Id kFileSchema = 2;
inline constexpr thrift::Struct::Id kFileRowCount = 3;
inline constexpr thrift::Struct::Id kFileRowGroups = 4;
inline constexpr thrift::Struct::Id kFileMetadata = 5;

inline constexpr thrift::Struct::Id kEntryKey = 1;
inline constexpr thrift::Struct::Id kEntryValue = 2;

inline constexpr thrift::Struct::Id kElementType = 1;
inline constexpr thrift::Struct::Id kElementLength = 2;
inline constexpr thrift::Struct::Id kElementRepetition = 3;
inline constexpr thrift::Struct::Id kElementName = 4;
inline constexpr thrift::Struct::Id kElementChildCount = 5;
inline constexpr thrift::Struct::Id kElementConvertedType = 6;
inline constexpr thrift::Struct::Id kElementPrecision = 8;
inline constexpr thrift::Struct::Id kElementFieldId = 9;
inline constexpr thrift::Struct::Id kElementLogicalType = 10;

inline constexpr thrift::Struct::Id kLogicalTimestamp = 8;
inline constexpr thrift::Struct::Id kLogicalVariant = 16;
inline constexpr thrift::Struct::Id kLogicalGeometry = 17;
inline constexpr thrift::Struct::Id kLogicalGeography = 18;

inline constexpr thrift::Struct::Id kTimestampIsUtc = 1;
inline constexpr thrift::Struct::Id kTimestampUnit = 2;
inline constexpr thrift::Struct::Id kUnitNanoseconds = 3;

inline constexpr thrift::Struct::Id kVariantVersion = 1;

inline constexpr thrift::Struct::Id kShapeCrs = 1;
inline constexpr thrift::Struct::Id kShapeEdges = 2;

inline constexpr thrift::Struct::Id kRowGroupChunks = 1;
inline constexpr thrift::Struct::Id kRowGroupUncompressedBytes = 2;
inline constexpr thrift::Struct::Id kRowGroupRowCount = 3;
inline constexpr thrift::Struct::Id kRowGroupOffset = 5;
inline constexpr thrift::Struct::Id kRowGroupStoredBytes = 6;
inline constexpr thrift::Struct::Id kChunkOffset = 2;
inline constexpr thrift::Struct::Id kChunkMetadata = 3;

inline constexpr thrift::Struct::Id kColumnType = 1;
inline constexpr thrift::Struct::Id kColumnEncodings = 2;
inline constexpr thrift::Struct::Id kColumnPath = 3;
inline constexpr thrift::Struct::Id kColumnCodec = 4;
inline constexpr thrift::Struct::Id kColumnValueCount = 5;
inline constexpr thrift::Struct::Id kColumnUncompressedBytes = 6;
inline constexpr thrift::Struct::Id kColumnStoredBytes = 7;
inline constexpr thrift::Struct::Id kColumnDataOffset = 9;
inline constexpr thrift::Struct::Id kColumnDictionaryOffset = 11;
inline constexpr thrift::Struct::Id kColumnStatistics = 12;
inline constexpr thrift::Struct::Id kColumnBloomOffset = 14;
inline constexpr thrift::Struct::Id kColumnBloomLength = 15;
inline constexpr thrift::Struct::Id kColumnShapeStatistics = 17;

inline constexpr thrift::Struct::Id kStatisticsNullCount = 3;
inline constexpr thrift::Struct::Id kStatisticsMax = 5;
inline constexpr thrift::Struct::Id kStatisticsMin = 6;
inline constexpr thrift::Struct::Id kStatisticsMaxIsExact = 7;
inline constexpr thrift::Struct::Id kStatisticsMinIsExact = 8;

inline constexpr thrift::Struct::Id kPageType = 1;
inline constexpr thrift::Struct::Id kPageUncompressedBytes = 2;
inline constexpr thrift::Struct::Id kPageStoredBytes = 3;
inline constexpr thrift::Struct::Id kPageChecksum = 4;
inline constexpr thrift::Struct::Id kPageOfData = 5;
inline constexpr thrift::Struct::Id kPageOfDictionary = 7;
inline constexpr thrift::Struct::Id kPageOfData2 = 8;

// A dictionary's page has the first two too.
inline constexpr thrift::Struct::Id kDataCount = 1;
inline constexpr thrift::Struct::Id kDataEncoding = 2;
inline constexpr thrift::Struct::Id kDataDefinitionEncoding = 3;
inline constexpr thrift::Struct::Id kDataRepetitionEncoding = 4;
inline constexpr thrift::Struct::Id kData2DefinitionBytes = 5;
inline constexpr thrift::Struct::Id kData2RepetitionBytes = 6;
inline constexpr thrift::Struct::Id kData2IsCompressed = 7;

inline constexpr std::int32_t kDataPage = 0;
inline constexpr std::int32_t kDictionaryPage = 2;
inline constexpr std::int32_t kEncodingPlain = 0;
inline constexpr std::int32_t kEncodingDictionary = 2;
inline constexpr std::int32_t kEncodingHybrid = 3;
inline constexpr std::int32_t kCodecNone = 0;
inline constexpr std::int32_t kCodecSnappy = 1;
inline constexpr std::int32_t kCodecGzip = 2;
inline constexpr std::int32_t kCodecZstd = 6;
inline constexpr std::int32_t kCodecFramedLz4 = 5;
inline constexpr std::int32_t kCodecRawLz4 = 7;
inline constexpr std::int32_t kTypeInt32 = 1;
inline constexpr std::int32_t kTypeByteArray = 6;
inline constexpr std::int32_t kTypeFixed = 7;
inline constexpr std::int32_t kRepetitionRequired = 0;
inline constexpr std::int32_t kRepetitionRepeated = 2;
inline constexpr std::int32_t kConvertedList = 3;
inline constexpr std::int32_t kConvertedDecimal = 5;
inline constexpr std::int32_t kConvertedUnsignedLong = 14;

// Takes a ColumnMetaData. Some writers put a missing dictionary at 0.
inline std::int64_t StartOfChunk(const thrift::Struct& metadata) {
  const std::int64_t dictionary = metadata.Integer(kColumnDictionaryOffset).value_or(0);
  return dictionary > 0 ? dictionary : metadata.Integer(kColumnDataOffset).value_or(0);
}

}  // namespace lochan::parquet

// The ids that the spec gives the fields of a manifest entry, and the values of its enumerations.
#pragma once

#include <cstdint>

namespace lochan::iceberg {

enum class EntryStatus : std::uint8_t { kExisting, kAdded, kDeleted };
enum class Content : std::uint8_t { kData, kPositionDeletes, kEqualityDeletes };

namespace entry_field {

inline constexpr std::int32_t kStatus = 0;
inline constexpr std::int32_t kSnapshotId = 1;
inline constexpr std::int32_t kDataFile = 2;
inline constexpr std::int32_t kSequenceNumber = 3;
inline constexpr std::int32_t kFileSequenceNumber = 4;

}  // namespace entry_field

namespace file_field {

inline constexpr std::int32_t kPath = 100;
inline constexpr std::int32_t kFormat = 101;
inline constexpr std::int32_t kPartition = 102;
inline constexpr std::int32_t kRecordCount = 103;
inline constexpr std::int32_t kSize = 104;
// Version 1's block size, file ordinal and sort columns, which version 2 forbids.
inline constexpr std::int32_t kFirstRetired = 105;
inline constexpr std::int32_t kLastRetired = 107;
inline constexpr std::int32_t kColumnSizes = 108;
inline constexpr std::int32_t kValueCounts = 109;
inline constexpr std::int32_t kNullCounts = 110;
inline constexpr std::int32_t kLowerBounds = 125;
inline constexpr std::int32_t kUpperBounds = 128;
inline constexpr std::int32_t kKeyMetadata = 131;
inline constexpr std::int32_t kSplitOffsets = 132;
inline constexpr std::int32_t kContent = 134;
inline constexpr std::int32_t kEqualityIds = 135;
inline constexpr std::int32_t kNanCounts = 137;
inline constexpr std::int32_t kSortOrderId = 140;
inline constexpr std::int32_t kFirstRowId = 142;
inline constexpr std::int32_t kReferencedDataFile = 143;
inline constexpr std::int32_t kContentOffset = 144;
inline constexpr std::int32_t kContentSize = 145;

}  // namespace file_field

}  // namespace lochan::iceberg

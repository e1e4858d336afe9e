// How Hive and Spark lay files out in folders: region=eu/day=2026-02-01/part-0. Thread-safe.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "storage/object_store.h"
#include "table/value.h"

namespace lochan::hive {

// As a folder's value, it means NULL.
inline constexpr std::string_view kNullText = "__HIVE_DEFAULT_PARTITION__";

// As _SUCCESS, _temporary and .part-0.crc are.
bool IsHidden(std::string_view name);

// The folders of a relative path, and last the file's name.
std::vector<std::string_view> Segments(std::string_view path);

// What the name of one folder says, decoded.
struct PartitionName {
  std::string column;
  std::string text;
};

// Nullopt unless the name is column=value.
std::optional<PartitionName> ReadPartitionName(std::string_view folder_name);
// Throws kBadValue if the column cannot hold it.
Value ReadPartitionValue(const std::string& text, const Field& column);
// Whether the type holds all that the text says. Codes such as 007 and 1.10 are no numbers, but 02 is a
// month.
bool SpellsExactly(const std::string& text, const Type& type);
// BIGINT, DOUBLE, DATE, TIMESTAMP with no zone, or else STRING.
Type InferPartitionType(const std::set<std::string>& texts);

// What lies directly in a folder, in order of location, without what is hidden and without empty files.
struct FolderContents {
  std::vector<ObjectInfo> files;
  std::vector<std::string> folders;
};

FolderContents ListFolder(ObjectStore& store, const std::string& folder);
// The same files, at any depth.
std::vector<ObjectInfo> ListFilesBelow(ObjectStore& store, const std::string& folder);

// Throws kInvalid if the folder is that of a Delta, Iceberg or Hudi table, whose files are not its rows.
void RefuseTableFolder(ObjectStore& store, const std::string& folder);
// The same for each folder above it too.
void RefuseWithinTable(ObjectStore& store, const std::string& location);

}  // namespace lochan::hive

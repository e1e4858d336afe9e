// Where a Delta table keeps its files, and how its log names them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/delta/actions.h"

namespace lochan::delta {

std::string LogFolder(std::string_view table);
std::string CommitLocation(std::string_view table, std::int64_t version);
std::string CheckpointLocation(std::string_view table, std::int64_t version);
std::string ChecksumLocation(std::string_view table, std::int64_t version);
std::string LastCheckpointLocation(std::string_view table);
std::string SidecarFolder(std::string_view table);

// The location of an action's `path`, which is a relative or absolute URI.
std::string ResolvePath(std::string_view table, std::string_view path);
// The inverse. Relative where possible, so that the table can be moved.
std::string LogPath(std::string_view table, std::string_view location);
std::string AbsoluteUri(std::string_view location);

// What makes two actions speak of one logical file: the place, however it is spelled, and the deletion
// vector.
std::string FileIdentity(std::string_view table, const LogicalFile& file);

}  // namespace lochan::delta

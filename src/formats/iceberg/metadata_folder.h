// The names of metadata files, and how to tell the current one with no catalog to ask. Thread-safe.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "formats/iceberg/iceberg.h"
#include "formats/iceberg/table_files.h"

namespace lochan::iceberg {

bool IsMetadataFile(std::string_view location);

// A location for `metadata`, numbered one above the file `previous`.
std::string NewMetadataLocation(const TableMetadata& metadata, const std::optional<std::string>& previous,
                                IdSource& ids);

std::string VersionHintLocation(std::string_view table_location);
// Points the table's version-hint.text at the file that the catalog holds to be current.
void UpdateVersionHint(const TableFiles& files, CatalogLink& link, const TableMetadata& metadata);

// The current metadata of the table in `folder`. Null if there is none. Throws kInvalid, with the way out, if
// it cannot be told.
std::shared_ptr<const TableMetadata> FindCurrentMetadata(const TableFiles& files, const std::string& folder);

enum class Evidence : std::uint8_t {
  kProof,    // The hint names it, or another file follows it. Costs a read and a short listing.
  kAnySign,  // It is there, though it may be about to land, or never have. Lists the whole folder.
};

// A metadata file of the table that is no part of the history up to the file `known`. Nullopt if none is
// found.
std::optional<std::string> FindUnknownCommit(const TableFiles& files, const std::string& known,
                                             Evidence evidence);

// Whether the log of the file `later` shows that it does not descend from the file `known`.
bool HasForked(const TableFiles& files, const std::string& known, const std::string& later);

}  // namespace lochan::iceberg

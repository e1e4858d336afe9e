// The REST protocol's requests about views. Pure. They throw kCorrupt where the shape is wrong, kInvalid for
// an update that makes no sense, and kConflict for a requirement that fails.
#pragma once

#include <cstdint>

#include "formats/iceberg/json_reader.h"
#include "formats/iceberg/view_metadata.h"

namespace lochan::iceberg {

// A CreateViewRequest, for a view that has only its UUID and its location.
void ApplyViewCreation(ViewMetadata& view, const Json& request);
// A CommitViewRequest.
void ApplyViewCommit(ViewMetadata& view, const Json& request, std::int64_t now_ms);

}  // namespace lochan::iceberg

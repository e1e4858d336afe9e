// The metadata table `position_deletes`: the contents of position delete files and deletion vectors.
#pragma once

#include "engine/duck/delete_loader.h"
#include "table/metadata_tables.h"

namespace lochan::engine {

// `loader` must outlive the result.
ListedRelation ListPositionDeletes(const FileList& files, DeleteLoader& loader);

}  // namespace lochan::engine

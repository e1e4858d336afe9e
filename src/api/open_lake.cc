#include "api/open_lake.h"

#include "base/text.h"
#include "catalog/routing_catalog.h"
#include "catalog/sql_catalog.h"
#include "storage/location.h"

namespace lochan::api {
namespace {

std::string LakeFolder(const std::string& folder) {
  if (!IsRemote(folder)) return NormalizeLocation(folder);
  throw Error(ErrorCode::kInvalid,
              {.what = "a lake's folder holds its catalog, so it must be on the local disk",
               .where = folder,
               .next = "give this place as --warehouse, or in Python as warehouse="});
}

}  // namespace

OpenLake::OpenLake(const LakeOptions& options)
    : folder(LakeFolder(options.folder)),
      principal{.user = options.user.empty() ? governance::kLakeOwner : ToLower(options.user),
                .read_only = options.read_only},
      own_catalog(OpenSqlCatalog(
          {.database = options.catalog.empty() || AttachmentIn(options.catalog)
                           ? JoinLocation(folder, "catalog.db")
                           : options.catalog,
           .warehouse = options.warehouse.empty() ? folder : NormalizeLocation(options.warehouse),
           .read_only = options.read_only},
          formats, services)),
      catalog(RouteCatalogs(*own_catalog, AttachmentIn(options.catalog), formats, stores, services)) {}

}  // namespace lochan::api

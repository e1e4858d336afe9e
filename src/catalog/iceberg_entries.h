// The ability of a Catalog to take changes that other engines state in Iceberg's own terms. Thread-safe.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "formats/iceberg/iceberg.h"
#include "formats/iceberg/view_metadata.h"

namespace lochan {

using ViewEdit = std::function<void(iceberg::ViewMetadata&)>;

class IcebergEntries {
 public:
  virtual ~IcebergEntries() = default;

  // `name` is spelled as it is, or will be, stored.
  virtual std::shared_ptr<iceberg::CatalogLink> Link(const TableName& name) = 0;

  // These return the view's new metadata file, and `edit` may not use the catalog. The first gives it a view
  // that has only a free place.
  virtual std::string AddViewFile(const TableName& name, const ViewEdit& edit) = 0;
  virtual std::string EditViewFile(const TableName& name, const ViewEdit& edit) = 0;
};

}  // namespace lochan

// A catalog that has a place for its new tables. Thread-safe.
#pragma once

#include <string>

#include "catalog/catalog.h"

namespace lochan {

class HasWarehouse {
 public:
  virtual ~HasWarehouse() = default;

  // Normalized.
  virtual const std::string& Warehouse() const = 0;
};

// Of a lake's catalog, which always has one.
inline const std::string& WarehouseOf(const Catalog& catalog) {
  return dynamic_cast<const HasWarehouse&>(catalog).Warehouse();
}

}  // namespace lochan

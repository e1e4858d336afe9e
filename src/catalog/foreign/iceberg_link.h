// An Iceberg table's entry in a foreign catalog, which is kept open for as long as the table is.
#pragma once

#include <memory>
#include <utility>

#include "formats/iceberg/iceberg.h"

namespace lochan {

class HoldsIceberg : public Publisher {
 public:
  // The current metadata file. Nullopt if there is no such table.
  virtual std::optional<std::string> PointerOf(const TableName& name) = 0;
};

class ForeignLink final : public iceberg::CatalogLink {
 public:
  ForeignLink(std::shared_ptr<HoldsIceberg> catalog, TableName name)
      : catalog_(std::move(catalog)), name_(std::move(name)) {}

  const TableName& Name() const override { return name_; }
  std::optional<std::string> MetadataLocation() override { return catalog_->PointerOf(name_); }
  Publisher& GetPublisher() override { return *catalog_; }

 private:
  const std::shared_ptr<HoldsIceberg> catalog_;
  const TableName name_;
};

}  // namespace lochan

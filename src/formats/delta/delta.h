// Delta Lake: a table is a folder, and its `_delta_log` is both the record and the publisher of commits.
#pragma once

#include <memory>
#include <string>

#include "formats/delta/delta_expiry.h"
#include "formats/delta/delta_forgetting.h"
#include "table/changes.h"
#include "table/demands.h"
#include "table/format.h"
#include "table/mirror.h"

namespace lochan::delta {

class DeltaFormat final : public Format,
                          public HasChangeFeed,
                          public MakesMirrors,
                          public StatesDemands,
                          public DeltaExpiry,
                          public DeltaForgetting {
 public:
  explicit DeltaFormat(const Services& services)
      : DeltaExpiry(services), DeltaForgetting(services), services_(services) {}

  std::string_view Name() const override { return "delta"; }
  bool Rehome(Table& table, const NewPlace& new_place) const override;
  Type StoredType(const Type& primitive) const override;
  void Complete(const TableDefinition* before, TableDefinition& definition) const override;
  bool StoresRules() const override { return true; }
  bool WidensTo(const TableDefinition& table, const Type& column, const Type& values) const override;
  Isolation IsolationOf(const TableDefinition& table, Operation operation) const override;
  bool Clones() const override { return true; }
  bool AllowsName(std::string_view name) const override;
  TypeKind PlainTimestamp() const override { return TypeKind::kTimestampTz; }
  std::shared_ptr<Table> OpenByPath(const std::string& location) const override;
  std::shared_ptr<Table> StageByPath(const std::string& location,
                                     const TableDefinition& definition) const override;

  ChangeFeed ReadFeed(const std::shared_ptr<const Snapshot>& latest, VersionId first,
                      VersionId last) const override;
  Demands DemandsOf(const Snapshot* base, const TableDefinition& definition) const override;
  std::unique_ptr<MirrorFormat> AsMirror() const override;

 private:
  Services services_;
};

}  // namespace lochan::delta

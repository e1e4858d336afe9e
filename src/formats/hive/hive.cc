#include "formats/hive/hive.h"

#include <fmt/format.h>

#include <utility>

#include "formats/hive/discovery.h"
#include "formats/hive/folder_table.h"
#include "storage/location.h"

namespace lochan::hive {

Type FolderFormat::StoredType(const Type& primitive) const {
  if (primitive.IsOrdered()) return primitive;
  throw Error(ErrorCode::kUnsupported, {.what = fmt::format("a folder of {} files cannot have the type {}",
                                                            name_, TypeName(primitive)),
                                        .next = "load the files into a table with COPY INTO"});
}

// As in Spark. Text with no zone is then read as UTC.
TypeKind FolderFormat::PlainTimestamp() const { return TypeKind::kTimestampTz; }

std::shared_ptr<Table> FolderFormat::OpenByPath(const std::string& location) const {
  Folder folder = FolderAt(location);
  folder.basis = Extent::kSample;
  std::optional<TableDefinition> definition = Discover(folder, {}, folder.basis, Cancellation());
  return definition ? std::make_shared<FolderTable>(*this, std::move(folder), *std::move(definition))
                    : nullptr;
}

std::shared_ptr<Table> FolderFormat::StageByPath(const std::string& location,
                                                 const TableDefinition& /*definition*/) const {
  throw OnlyRead(location);
}

Folder FolderFormat::FolderAt(const std::string& location) const {
  return {store_, text_, files_, NormalizeLocation(location)};
}

std::shared_ptr<Table> FolderFormat::Open(const std::string& location, TableDefinition definition) const {
  return std::make_shared<FolderTable>(*this, FolderAt(location), std::move(definition));
}

}  // namespace lochan::hive

// Folders of plain files as tables that can only be read. Thread-safe.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "formats/hive/folder.h"
#include "table/format.h"

namespace lochan::hive {

// One for each kind of file.
class FolderFormat final : public Format {
 public:
  FolderFormat(std::string_view name, FileFormat files, ObjectStore& store, const TextFiles* text)
      : name_(name), files_(files), store_(store), text_(text) {}

  std::string_view Name() const override { return name_; }
  bool KeepsVersions() const override { return false; }
  bool IsPlainFolder() const override { return true; }
  Type StoredType(const Type& primitive) const override;
  TypeKind PlainTimestamp() const override;
  // Takes its columns from a sample.
  std::shared_ptr<Table> OpenByPath(const std::string& location) const override;
  std::shared_ptr<Table> StageByPath(const std::string& location,
                                     const TableDefinition& definition) const override;

  Folder FolderAt(const std::string& location) const;
  // Does no I/O.
  std::shared_ptr<Table> Open(const std::string& location, TableDefinition definition) const;

 private:
  std::string_view name_;
  FileFormat files_;
  ObjectStore& store_;
  const TextFiles* text_;
};

}  // namespace lochan::hive

// A foreign catalog under the names that the lake gives it, which match in any letter case. Thread-safe.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/foreign/foreign_catalog.h"

namespace lochan {

// Methods that Catalog has too do as it says.
class Mount {
 public:
  explicit Mount(const ForeignSetup& setup);

  bool IsOf(const Attachment& attachment, const std::optional<Credential>& credential) const {
    return attachment == setup_.attachment && credential == setup_.credential;
  }
  void RequireWritable() const;

  std::vector<std::string> ListNamespaces();
  std::optional<std::string> FindNamespace(const std::string& name);
  Properties NamespaceProperties(const std::string& name);
  void CreateNamespace(const std::string& name, const Properties& properties);
  void DropNamespace(const std::string& name);

  std::vector<CatalogEntry> List(const std::string& space);
  std::optional<CatalogEntry> Find(const TableName& name);
  std::shared_ptr<Table> OpenTable(CatalogEntry entry);
  std::shared_ptr<Table> StageTable(const TableName& name, const Format& format,
                                    const TableDefinition& definition,
                                    const std::optional<std::string>& location);
  void Rename(const TableName& from, const TableName& to);
  void Drop(const TableName& name);
  bool DropWithFiles(const TableName& name);

 private:
  // Empty for the attachment's own name.
  std::string Theirs(const std::string& space) const;
  std::string Ours(const std::string& space) const;
  std::string RequireNamespace(const std::string& space);
  TableName RequireEntry(const TableName& name);
  TableName RequireFree(const TableName& name);

  const ForeignSetup setup_;
  const std::shared_ptr<ForeignCatalog> catalog_;
};

}  // namespace lochan

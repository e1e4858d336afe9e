// Another system's catalog. Names are its own, in the letter case that it keeps. Thread-safe.
#pragma once

#include <fmt/format.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/attachment.h"
#include "catalog/catalog.h"
#include "catalog/formats.h"
#include "storage/stores.h"

namespace lochan {

// Methods that Catalog has too do as it says. Those that are not overridden refuse.
class ForeignCatalog {
 public:
  virtual ~ForeignCatalog() = default;

  virtual std::vector<std::string> ListNamespaces() = 0;
  virtual std::optional<Properties> FindNamespace(const std::string& name) = 0;
  virtual void CreateNamespace(const std::string& /*name*/, const Properties& /*properties*/) {
    throw NotThere("making a schema");
  }
  virtual void DropNamespace(const std::string& /*name*/) { throw NotThere("dropping a schema"); }

  // Only the tables that Lochan may be able to open.
  virtual std::vector<CatalogEntry> List(const std::string& space) = 0;
  // Throws kUnsupported, with the cause, for any other.
  virtual std::optional<CatalogEntry> Find(const TableName& name) = 0;
  virtual std::shared_ptr<Table> Open(const CatalogEntry& entry) = 0;
  virtual std::shared_ptr<Table> StageIceberg(const TableName& /*name*/,
                                              const TableDefinition& /*definition*/,
                                              const std::optional<std::string>& /*location*/) {
    throw NotThere("making a table");
  }
  virtual void Rename(const TableName& /*from*/, const TableName& /*to*/) {
    throw NotThere("renaming a table");
  }
  virtual void Drop(const TableName& /*name*/) { throw NotThere("dropping a table"); }
  virtual bool DropWithFiles(const TableName& /*name*/) { return false; }

  static Error NotThere(std::string_view work) {
    return {ErrorCode::kUnsupported,
            {.what = fmt::format("{} is not supported in this attached catalog", work),
             .next = "use the catalog's own tools"}};
  }
};

// All that a foreign catalog is opened with. It borrows the references.
struct ForeignSetup {
  Attachment attachment;
  std::optional<Credential> credential;
  const Formats& formats;
  Stores& stores;
  Services services;

  std::string Label() const {
    return attachment.name.empty() ? "the catalog" : "the catalog " + attachment.name;
  }
};

// These make no request.
std::shared_ptr<ForeignCatalog> OpenRestCatalog(const ForeignSetup& setup);
std::shared_ptr<ForeignCatalog> OpenGlue(const ForeignSetup& setup);
std::shared_ptr<ForeignCatalog> OpenHiveMetastore(const ForeignSetup& setup);
std::shared_ptr<ForeignCatalog> OpenUnity(const ForeignSetup& setup);
std::shared_ptr<ForeignCatalog> OpenShares(const ForeignSetup& setup);

// A table that a catalog knows only by its folder.
inline std::shared_ptr<Table> OpenInFolder(const CatalogEntry& entry) {
  if (std::shared_ptr<Table> table = entry.format->OpenByPath(entry.pointer)) return table;
  throw Error(ErrorCode::kCorrupt,
              {.what = fmt::format("the catalog has {} in a folder that holds no {} table",
                                   entry.name.ToString(), entry.format->Name()),
               .where = entry.pointer});
}

}  // namespace lochan

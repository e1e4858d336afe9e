#include "engine/duck/lake_catalog.h"

#include <fmt/format.h>

#include <mutex>

#include "duckdb/catalog/catalog.hpp"
#include "duckdb/main/attached_database.hpp"
#include "duckdb/main/connection.hpp"
#include "duckdb/parser/parsed_data/create_schema_info.hpp"
#include "duckdb/storage/database_size.hpp"
#include "duckdb/storage/storage_extension.hpp"
#include "duckdb/transaction/transaction.hpp"
#include "duckdb/transaction/transaction_manager.hpp"
#include "engine/duck/errors.h"
#include "engine/duck/statement_scope.h"
#include "sql/parser.h"

namespace lochan::engine {
namespace {

using duckdb::CatalogTransaction;
using duckdb::ClientContext;
using duckdb::PhysicalOperator;
using duckdb::PhysicalPlanGenerator;
using duckdb::unique_ptr;
using MaybeEntry = duckdb::optional_ptr<duckdb::CatalogEntry>;

[[noreturn]] void Refuse() { throw duckdb::NotImplementedException("a query cannot change the lake"); }

class NamespaceEntry final : public duckdb::SchemaCatalogEntry {
 public:
  using SchemaCatalogEntry::SchemaCatalogEntry;

  MaybeEntry LookupEntry(CatalogTransaction transaction, const duckdb::EntryLookupInfo& lookup) override {
    StatementScope& scope = *StatementScope::Of(transaction.GetContext());
    switch (lookup.GetCatalogType()) {
      case duckdb::CatalogType::TABLE_ENTRY:
        return scope.FindRelation(transaction.GetContext(), *this, lookup);
      case duckdb::CatalogType::SCALAR_FUNCTION_ENTRY: return scope.FindMacro(*this, lookup.GetEntryName());
      default: return nullptr;
    }
  }

  void Scan(ClientContext&, duckdb::CatalogType, const std::function<void(CatalogEntry&)>&) override {}
  void Scan(duckdb::CatalogType, const std::function<void(CatalogEntry&)>&) override {}
  MaybeEntry CreateTable(CatalogTransaction, duckdb::BoundCreateTableInfo&) override { Refuse(); }
  MaybeEntry CreateView(CatalogTransaction, duckdb::CreateViewInfo&) override { Refuse(); }
  MaybeEntry CreateIndex(CatalogTransaction, duckdb::CreateIndexInfo&, duckdb::TableCatalogEntry&) override {
    Refuse();
  }
  MaybeEntry CreateFunction(CatalogTransaction, duckdb::CreateFunctionInfo&) override { Refuse(); }
  MaybeEntry CreateSequence(CatalogTransaction, duckdb::CreateSequenceInfo&) override { Refuse(); }
  MaybeEntry CreateTableFunction(CatalogTransaction, duckdb::CreateTableFunctionInfo&) override { Refuse(); }
  MaybeEntry CreateCopyFunction(CatalogTransaction, duckdb::CreateCopyFunctionInfo&) override { Refuse(); }
  MaybeEntry CreatePragmaFunction(CatalogTransaction, duckdb::CreatePragmaFunctionInfo&) override {
    Refuse();
  }
  MaybeEntry CreateCollation(CatalogTransaction, duckdb::CreateCollationInfo&) override { Refuse(); }
  MaybeEntry CreateType(CatalogTransaction, duckdb::CreateTypeInfo&) override { Refuse(); }
  void DropEntry(ClientContext&, duckdb::DropInfo&) override { Refuse(); }
  void Alter(CatalogTransaction, duckdb::AlterInfo&) override { Refuse(); }
};

class LakeCatalog final : public duckdb::Catalog {
 public:
  using Catalog::Catalog;

  duckdb::optional_ptr<duckdb::SchemaCatalogEntry> LookupSchema(CatalogTransaction transaction,
                                                                const duckdb::EntryLookupInfo& lookup,
                                                                duckdb::OnEntryNotFound) override {
    auto scope = StatementScope::Of(transaction.GetContext());
    return scope ? &scope->Namespace(*this, lookup.GetEntryName()) : nullptr;
  }

  std::string GetCatalogType() override { return std::string(sql::kCatalogName); }
  bool SupportsTimeTravel() const override { return true; }
  bool CheckAmbiguousCatalogOrSchema(ClientContext&, const std::string&) override { return false; }
  bool InMemory() override { return false; }
  std::string GetDBPath() override { return {}; }
  duckdb::DatabaseSize GetDatabaseSize(ClientContext&) override { return {}; }
  void Initialize(bool) override {}
  using Catalog::Initialize;
  void ScanSchemas(ClientContext&, std::function<void(duckdb::SchemaCatalogEntry&)>) override {}

  MaybeEntry CreateSchema(CatalogTransaction, duckdb::CreateSchemaInfo&) override { Refuse(); }
  void DropSchema(ClientContext&, duckdb::DropInfo&) override { Refuse(); }
  PhysicalOperator& PlanCreateTableAs(ClientContext&, PhysicalPlanGenerator&, duckdb::LogicalCreateTable&,
                                      PhysicalOperator&) override {
    Refuse();
  }
  PhysicalOperator& PlanInsert(ClientContext&, PhysicalPlanGenerator&, duckdb::LogicalInsert&,
                               duckdb::optional_ptr<PhysicalOperator>) override {
    Refuse();
  }
  PhysicalOperator& PlanDelete(ClientContext&, PhysicalPlanGenerator&, duckdb::LogicalDelete&,
                               PhysicalOperator&) override {
    Refuse();
  }
  PhysicalOperator& PlanUpdate(ClientContext&, PhysicalPlanGenerator&, duckdb::LogicalUpdate&,
                               PhysicalOperator&) override {
    Refuse();
  }
  using Catalog::PlanDelete;
  using Catalog::PlanUpdate;
};

// Snapshots give isolation, so DuckDB's transactions need only exist.
class EmptyTransactions final : public duckdb::TransactionManager {
 public:
  using TransactionManager::TransactionManager;

  duckdb::Transaction& StartTransaction(ClientContext& context) override {
    auto transaction = duckdb::make_uniq<duckdb::Transaction>(*this, context);
    const std::scoped_lock lock(mutex_);
    return *(open_[transaction.get()] = std::move(transaction));
  }

  duckdb::ErrorData CommitTransaction(ClientContext&, duckdb::Transaction& transaction) override {
    RollbackTransaction(transaction);
    return {};
  }

  void RollbackTransaction(duckdb::Transaction& transaction) override {
    const std::scoped_lock lock(mutex_);
    open_.erase(&transaction);
  }

  void Checkpoint(ClientContext&, bool) override {}

 private:
  std::mutex mutex_;
  std::map<duckdb::Transaction*, unique_ptr<duckdb::Transaction>> open_;
};

}  // namespace

void AttachLakeCatalog(duckdb::Connection& connection) {
  using ExtensionInfo = duckdb::optional_ptr<duckdb::StorageExtensionInfo>;
  auto extension = duckdb::make_shared_ptr<duckdb::StorageExtension>();
  extension->attach = [](ExtensionInfo, ClientContext&, duckdb::AttachedDatabase& database,
                         const std::string&, duckdb::AttachInfo&,
                         duckdb::AttachOptions&) -> unique_ptr<duckdb::Catalog> {
    return duckdb::make_uniq<LakeCatalog>(database);
  };
  extension->create_transaction_manager = [](ExtensionInfo, duckdb::AttachedDatabase& database,
                                             duckdb::Catalog&) -> unique_ptr<duckdb::TransactionManager> {
    return duckdb::make_uniq<EmptyTransactions>(database);
  };
  duckdb::StorageExtension::Register(duckdb::DBConfig::GetConfig(*connection.context),
                                     std::string(sql::kCatalogName), std::move(extension));
  const auto attached = connection.Query(fmt::format("ATTACH '' AS {0} (TYPE {0})", sql::kCatalogName));
  if (attached->HasError()) throw FromDuckDb(attached->GetErrorObject());
}

unique_ptr<duckdb::SchemaCatalogEntry> MakeNamespaceEntry(duckdb::Catalog& catalog, const std::string& name) {
  duckdb::CreateSchemaInfo info;
  info.schema = name;
  return duckdb::make_uniq<NamespaceEntry>(catalog, info);
}

}  // namespace lochan::engine

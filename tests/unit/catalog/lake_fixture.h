// A catalog in a temporary folder, whose tables live in a store in memory that can be made to fail.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "catalog/database.h"
#include "catalog/sql_catalog.h"
#include "support/error_code.h"
#include "support/fake_clock.h"
#include "support/faulty_store.h"
#include "support/memory_store.h"
#include "support/no_parquet.h"
#include "support/temporary_folder.h"
#include "table/commit.h"

namespace lochan::testing {

class LakeTest : public ::testing::Test {
 protected:
  // Another process's view of the same lake.
  std::unique_ptr<Catalog> Connect() { return OpenSqlCatalog(options_, formats_, services_); }

  static TableDefinition OneColumn(const std::string& name = "id") {
    TableDefinition definition;
    definition.schema.AddColumn({.name = name, .type = {TypeKind::kLong}});
    return definition;
  }

  static std::shared_ptr<Table> Open(Catalog& catalog, const TableName& name) {
    return catalog.OpenTable(catalog.Find(name).value());
  }

  CommitReport Land(Table& table, std::shared_ptr<const Snapshot> base, Change change) {
    change.commit_id = ids_.NewUuid();
    clock_.SleepMs(1000);
    return Commit(table, std::move(base), change, services_, cancellation_);
  }

  // The first commit of a staged table.
  void Establish(Table& table, std::vector<DataFile> files = {}) {
    const std::shared_ptr<const Snapshot> base = table.Latest();
    Land(table, base,
         {.operation = Operation::kCreate, .definition = base->Definition(), .added = std::move(files)});
  }

  // All but the warehouse's own.
  std::vector<std::string> TableFiles() {
    std::vector<std::string> files = memory_.Locations();
    std::erase(files, lake_ + "/.lochan-catalog-id");
    return files;
  }

  // With LOCHAN_TEST_CATALOG, the URI of a PostgreSQL database, each test has a schema there.
  static std::string NewDatabase(const std::string& lake) {
    const char* server = std::getenv("LOCHAN_TEST_CATALOG");
    if (server == nullptr) return lake + "/catalog.db";
    const std::string schema = "s" + std::to_string(IdSource().Next());
    Database database({.database = server});
    SqlTransaction transaction(database, Access::kWrite);
    transaction.Execute("CREATE SCHEMA " + schema);
    transaction.Commit();
    return server + ("?options=-csearch_path%3D" + schema);
  }

  TemporaryFolder root_;
  std::string lake_ = root_ / "lake";
  FakeClock clock_;
  MemoryStore memory_{clock_};
  FaultyStore store_{memory_};
  NoParquet parquet_;
  IdSource ids_{7};
  Services services_{store_, parquet_, clock_, ids_};
  Formats formats_{services_};
  Cancellation cancellation_;
  SqlCatalogOptions options_{.database = NewDatabase(lake_), .warehouse = lake_};
  std::unique_ptr<Catalog> catalog_ = Connect();
  const TableName name_{"default", "t"};
};

// Runs once for each format.
class EachFormatTest : public LakeTest, public ::testing::WithParamInterface<std::string> {
 protected:
  std::shared_ptr<Table> Stage(const TableName& name,
                               const std::optional<std::string>& location = std::nullopt) {
    return catalog_->StageTable(name, format_, OneColumn(), location);
  }

  std::shared_ptr<Table> Create(const TableName& name,
                                const std::optional<std::string>& location = std::nullopt) {
    std::shared_ptr<Table> table = Stage(name, location);
    Establish(*table);
    return table;
  }

  const Format& format_ = *formats_.Find(GetParam());
};

inline auto EachFormat() { return ::testing::Values("iceberg", "delta", "hudi"); }
inline std::string FormatLabel(const ::testing::TestParamInfo<std::string>& test) { return test.param; }

}  // namespace lochan::testing

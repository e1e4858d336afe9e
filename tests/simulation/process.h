// One program that uses the table: its caches, and its own way through the network to the store and the
// catalog.
#pragma once

#include <memory>

#include "formats/delta/delta.h"
#include "formats/hudi/hudi.h"
#include "formats/iceberg/iceberg.h"
#include "storage/remote_store.h"
#include "world.h"

namespace lochan::simulation {

class Process final : private testing::Network, private Publisher {
 public:
  // One that is not `exposed` meets no fault, and never yields.
  Process(World& world, std::string name, bool is_exposed);

  const Services& GetServices() const { return services_; }
  std::shared_ptr<Table> Stage(const TableDefinition& definition);
  Table& Open();

  // Whatever commit it sends from here on is this statement's.
  void Begin(Statement& statement) {
    statement_ = &statement;
    has_met_fault_ = false;
  }
  bool HasMetFault() const { return has_met_fault_; }
  bool IsDead() const { return is_dead_; }

 private:
  class Link;

  void Carry(Call call, const std::string& key, const std::function<void()>& effect) override;
  std::size_t Arriving(std::size_t size) override;
  std::function<void()> OnLanding(const std::string& key) override;
  PublishResult Publish(std::span<PreparedCommit* const> commits) override;

  void Strike(const std::function<void()>& effect, bool is_http);
  std::optional<std::string> ReadPointer();

  World& world_;
  const std::string name_;
  const bool is_exposed_;
  Statement* statement_ = nullptr;
  bool has_met_fault_ = false;
  bool is_dead_ = false;
  int calls_while_cut_off_ = 0;

  const std::unique_ptr<ObjectStore> store_;
  MemoryParquet parquet_{*store_, world_.parquet};
  const Services services_{*store_, parquet_, world_.clock, world_.ids};
  const iceberg::IcebergFormat iceberg_{services_};
  const delta::DeltaFormat delta_{services_};
  const std::unique_ptr<Format> hudi_ = hudi::MakeHudiFormat(services_);
  const bool is_iceberg_ = world_.options.format == "iceberg";
  const Format& by_path_ = world_.options.format == "hudi" ? *hudi_ : static_cast<const Format&>(delta_);
  std::shared_ptr<Table> table_;
};

}  // namespace lochan::simulation

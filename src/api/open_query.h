// A query on a connection of its own, so that its session can go on while its rows are still being read. One
// thread at a time.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "api/answer.h"
#include "engine/connection.h"

namespace lochan::api {

struct OpenLake;

class OpenQuery final : public ArrowSource, private engine::Host {
 public:
  // Asks `session` for names, until Detach. It takes the settings of `like`.
  OpenQuery(std::shared_ptr<OpenLake> lake, engine::Host& session, engine::Connection& like,
            std::string_view script, std::shared_ptr<Monitor> monitor);

  engine::Connection& GetConnection() { return *connection_; }
  // The rows of a query that was started on that connection.
  void Keep(std::unique_ptr<ArrowSource> rows) { rows_ = std::move(rows); }
  void Detach() { session_ = nullptr; }

  SharedSchema GetSchema() const override { return rows_->GetSchema(); }
  ArrowBatch Next() override { return rows_->Next(); }

 private:
  engine::Host& Session() const;
  void Expect(const std::vector<engine::RelationName>& names) override { Session().Expect(names); }
  engine::Relation Resolve(const engine::RelationName& name, const engine::AsOf& as_of,
                           const engine::Authority& authority) override {
    return Session().Resolve(name, as_of, authority);
  }
  engine::Gate& GetGate() override { return Session().GetGate(); }
  engine::ListedRelation Show(const std::string& statement) override;
  engine::ViewRelation Changes(const std::string& table, const engine::AsOf& first,
                               const engine::AsOf& last) override;
  std::string Locate(std::size_t offset) const override;
  void ReportProgress(double fraction) override { monitor_->progress = fraction; }
  const Cancellation& GetCancellation() const override { return monitor_->cancellation; }

  const std::shared_ptr<OpenLake> lake_;
  const std::shared_ptr<Monitor> monitor_;
  const std::string script_;
  engine::Host* session_;
  const std::unique_ptr<engine::Connection> connection_;
  std::unique_ptr<ArrowSource> rows_;
};

}  // namespace lochan::api

// The root of a plan whose rows go to code of ours, so that DuckDB's own result is empty.
#pragma once

#include "duckdb/execution/operator/helper/physical_result_collector.hpp"
#include "duckdb/main/client_context.hpp"

namespace lochan::engine {

class OwnCollector : public duckdb::PhysicalResultCollector {
 public:
  OwnCollector(duckdb::PhysicalPlan& owner, duckdb::PreparedStatementData& data,
               duckdb::ClientContext& context)
      : PhysicalResultCollector(owner, data), context_(context) {}

  duckdb::unique_ptr<duckdb::QueryResult> GetResult(duckdb::GlobalSinkState& /*state*/) const override {
    return duckdb::make_uniq<duckdb::MaterializedQueryResult>(
        statement_type, properties, names, CreateCollection(context_), context_.GetClientProperties());
  }

 protected:
  duckdb::ClientContext& context_;
};

}  // namespace lochan::engine

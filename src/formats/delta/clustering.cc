#include "formats/delta/clustering.h"

#include <nlohmann/json.hpp>

#include "formats/delta/protocol.h"
#include "lochan/error.h"
#include "table/schema_evolution.h"

namespace lochan::delta {
namespace {

constexpr const char* kDomain = "delta.clustering";

using Paths = std::vector<std::vector<std::string>>;

// Spark gives each column as a list of names, and the protocol's example as one name.
Paths StoredPaths(const LogState& state) {
  const auto domain = state.Domains().find(kDomain);
  if (domain == state.Domains().end()) return {};
  try {
    const auto json = nlohmann::json::parse(domain->second.configuration);
    Paths paths;
    for (const auto& column : json.at("clusteringColumns"))
      paths.push_back(column.is_string() ? std::vector{column.get<std::string>()}
                                         : column.get<Paths::value_type>());
    return paths;
  } catch (const nlohmann::json::exception&) {
    throw Error(ErrorCode::kCorrupt,
                {.what = "the Delta log is damaged: its clustering columns make no sense"});
  }
}

}  // namespace

std::vector<FieldId> ReadClustering(const LogState& state, const Schema& schema) {
  std::vector<FieldId> fields;
  for (const std::vector<std::string>& path : StoredPaths(state)) {
    const Schema stored{.columns = UnderStoredNames(schema.columns)};
    if (const Field* field = path.empty() ? nullptr : FindFieldAt(stored, path)) fields.push_back(field->id);
  }
  return fields;
}

void RecordClustering(const LogState& base, const TableDefinition& definition, Actions& commit) {
  if (!definition.partitioning.empty() &&
      Supports(commit.protocol.value_or(base.GetProtocol()), "clustering")) {
    throw Error(ErrorCode::kUnsupported,
                {.what = "a Delta table that is or was clustered cannot be partitioned",
                 .next = "leave out PARTITIONED BY, or make a new table"});
  }
  Paths paths;
  for (const FieldId id : definition.clustering) {
    paths.emplace_back();
    for (const Field* step : definition.schema.PathTo(id)) paths.back().push_back(step->StoredName());
  }
  if (paths == StoredPaths(base)) return;
  const nlohmann::json configuration = {{"clusteringColumns", paths}, {"domainName", kDomain}};
  commit.domains.push_back({.domain = kDomain, .configuration = configuration.dump()});
}

}  // namespace lochan::delta

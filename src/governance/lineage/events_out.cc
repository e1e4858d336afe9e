#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "governance/lineage/open_lineage.h"
#include "table/value.h"

namespace lochan::governance {
namespace {

using nlohmann::json;

constexpr const char* kProducer = "urn:lochan";

json Facet(std::string_view release, std::string_view name, json members) {
  members["_producer"] = kProducer;
  members["_schemaURL"] =
      fmt::format("https://openlineage.io/spec/facets/{0}/{1}.json#/$defs/{1}", release, name);
  return members;
}

// By the standard's naming rules, so that a table is the dataset that Spark takes it for.
json NameOf(const Dataset& dataset) {
  const std::string& address = dataset.folder.empty() ? dataset.name.name : dataset.folder;
  const std::size_t scheme = address.find("://");
  if (dataset.kind == Dataset::Kind::kView || (scheme == std::string::npos && !address.starts_with('/')))
    return {{"namespace", kOwnNamespace}, {"name", dataset.Label()}};
  if (address.starts_with('/')) return {{"namespace", "file"}, {"name", address}};
  const std::size_t path = std::min(address.find('/', scheme + 3), address.size());
  std::string space = address.substr(0, path);
  if (space.starts_with("s3a:") || space.starts_with("s3n:")) space.erase(2, 1);
  const bool keeps_slash = space.starts_with("hdfs") || path == address.size();
  return {{"namespace", space}, {"name", address.substr(path + (keeps_slash ? 0 : 1))}};
}

json DatasetJson(const Dataset& dataset, const std::optional<std::int64_t>& version) {
  json described = NameOf(dataset);
  json& facets = described["facets"] = json::object();
  if (dataset.kind == Dataset::Kind::kTable) {
    const json name = {{"namespace", kOwnNamespace}, {"name", dataset.Label()}, {"type", "TABLE"}};
    facets["symlinks"] = Facet("1-0-1", "SymlinksDatasetFacet", {{"identifiers", json::array({name})}});
  }
  if (version)
    facets["version"] =
        Facet("1-0-1", "DatasetVersionDatasetFacet", {{"datasetVersion", std::to_string(*version)}});
  return described;
}

json TransformationOf(Bearing bearing) {
  if (bearing == Bearing::kCondition) return {{"type", "INDIRECT"}, {"subtype", "CONDITIONAL"}};
  if (bearing == Bearing::kMatch) return {{"type", "INDIRECT"}, {"subtype", "JOIN"}};
  return {{"type", "DIRECT"},
          {"subtype", bearing == Bearing::kCopy        ? "IDENTITY"
                      : bearing == Bearing::kAggregate ? "AGGREGATION"
                                                       : "TRANSFORMATION"}};
}

json OutputOf(const Making& making, const std::vector<Field>& columns) {
  json output = DatasetJson(making.target, making.version);
  json& facets = output["facets"];
  json fields = json::array();
  for (const Field& column : columns)
    fields.push_back({{"name", column.name}, {"type", TypeName(column.type)}});
  if (!fields.empty()) facets["schema"] = Facet("1-1-1", "SchemaDatasetFacet", {{"fields", fields}});
  json origins = json::object();
  for (const Input& input : making.inputs) {
    for (const ColumnLink& link : input.links) {
      json origin = NameOf(input.source);
      origin["field"] = link.source;
      origin["transformations"] = json::array({TransformationOf(link.bearing)});
      origins[link.target]["inputFields"].push_back(std::move(origin));
    }
  }
  if (!origins.empty())
    facets["columnLineage"] = Facet("1-2-0", "ColumnLineageDatasetFacet", {{"fields", origins}});
  if (making.effect == Making::Effect::kReplaces) {
    facets["lifecycleStateChange"] =
        Facet("1-0-1", "LifecycleStateChangeDatasetFacet", {{"lifecycleStateChange", "OVERWRITE"}});
  }
  return output;
}

}  // namespace

std::vector<std::string> EventsOf(const Making& making, const OwnRun& run) {
  json event = {{"producer", kProducer},
                {"schemaURL", "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent"},
                {"inputs", json::array()},
                {"outputs", json::array()}};
  event["run"]["runId"] = run.id;
  event["job"] = {{"namespace", run.job_namespace}, {"name", making.target.Label()}};
  event["job"]["facets"]["sql"] = Facet("1-0-1", "SQLJobFacet", {{"query", making.statement}});
  const json owner = {{"name", "user:" + making.user}};
  event["job"]["facets"]["ownership"] =
      Facet("1-0-1", "OwnershipJobFacet", {{"owners", json::array({owner})}});
  for (const Input& input : making.inputs)
    event["inputs"].push_back(DatasetJson(input.source, input.version));
  if (making.target.kind != Dataset::Kind::kExposure)
    event["outputs"].push_back(OutputOf(making, run.columns));

  const auto at = [&](const char* type, std::int64_t time_ms) {
    event["eventType"] = type;
    event["eventTime"] = InstantText(time_ms);
    return event.dump(-1, ' ', false, json::error_handler_t::replace);
  };
  return {at("START", run.started_ms), at("COMPLETE", making.time_ms)};
}

}  // namespace lochan::governance
